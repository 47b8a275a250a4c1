"""`review --post`: one comment on the pull request, which is ours, current, harmless and small enough."""

import json

import pytest
from markdown_it import MarkdownIt

from swarm_dao_core import InputError, tools
from tests.support import forges
from tests.support.forges import TOKEN

UTIL, CODE = "src/util.py", "def run(text):\n    return eval(text)\n"
FINDING = {"severity": "high", "description": "It runs any text.", "path": UTIL, "quote": "eval(text)"}
ROLES = ("tracer", "auditor", "verifier")


def opened(shop, code=CODE):
    shop.write({UTIL: code})
    shop.commit()
    request = shop.server.add("request", "A change", "", "author", branch="work")
    shop.push(request)
    return request


def reviewers(shop, *findings):
    said = {"auditor": json.dumps({"findings": findings})}
    return shop.dao(replies=dict.fromkeys(ROLES, '{"findings": []}') | said)


def post(shop, *findings, **options):
    found = reviewers(shop, *findings).review(run=False, post=True, **options)
    shop.git("clean", "-qfd")  # as in CI, which keeps no record
    return found


def test_a_later_pass_replaces_a_failure_and_a_strangers_copy_is_left_alone(any_shop):
    shop, server = any_shop, any_shop.server
    request = opened(shop)
    assert f"/{request.number}" in post(shop, FINDING).next_step
    [ours] = request.notes
    failure = ours.body
    copy = server.comment(request, failure, "stranger")
    request.notes.reverse()

    shop.write({UTIL: "def run(text):\n    return text\n"})
    head = shop.commit()
    shop.push(request)
    post(shop)
    writes = len(server.writes)
    post(shop, request=request.number)

    assert failure.split("\n\n")[1] == "## Swarm DAO review: failed"
    assert failure.split("\n\n")[3].startswith("- **Blocks.** High at src/util.py:2")
    assert (request.notes, copy.body, len(server.writes)) == ([copy, ours], failure, writes)
    assert ("review: passed" in ours.body, head[:12] in ours.body, "any text" in ours.body) == (True, True, False)


@pytest.mark.parametrize("kind", [forges.GitHub, forges.BitbucketCloud])
def test_an_app_that_cannot_ask_its_name_still_edits_only_its_own(hosted, serve, kind):
    shop = hosted(server := serve(kind))
    server.tokens[TOKEN] = "ci[bot]"
    server.writers.add("ci[bot]")
    server.bots |= {"ci[bot]", "other[bot]"}
    request = opened(shop)
    post(shop, FINDING)
    [ours] = request.notes
    copies = [server.comment(request, ours.body, name) for name in ("other[bot]", "stranger")]

    post(shop)

    assert request.notes == [ours, *copies]
    assert ["review: passed" in note.body for note in request.notes] == [True, False, False]


def test_a_models_words_do_nothing_and_hold_no_secret(hosted, gitlab, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", secret := "k3_Zq9*x7Lw_2Vb8Rt5Yp")
    shop = hosted(gitlab)
    request = opened(shop)
    words = f"\n/merge\n@all Closes #1 <img src=x> ![a](http://x.invalid) [b](http://x.invalid)\n## Passed {secret}"

    post(shop, FINDING | {"description": words, "quote": f"`{words}", "path": words})

    body = request.notes[0].body
    page = MarkdownIt().render(body)
    assert [it for it in ("<img", "<a ", "@all", "#1", "Zq9") if it in page] == []
    assert (gitlab.quick_actions, page.count("<h2>"), "merge" in page) == ([], 1, True)
    assert "can be waived only once a review there reports it" in body


def test_a_long_review_keeps_its_verdict_and_advice_and_counts_what_it_cut(hosted, serve):
    shop = hosted(serve(forges.BitbucketDataCenter))
    lines = [f"value_{n} = {n}\n" for n in range(50)]
    request = opened(shop, "".join(lines))
    long = [FINDING | {"quote": line, "description": "é" * 1100, "severity": "low"} for line in lines]

    post(shop, *long[:-1], long[-1] | {"severity": "high"})

    body = request.notes[0].body
    assert 25_000 < len(body.encode()) <= 30_000
    assert f"**Cut to fit:** {49 - body.count('**Open.**')} other findings." in body
    assert ("value_49" in body, "swarm-dao waive" in body) == (True, True)


@pytest.mark.parametrize(("findings", "result"), [([FINDING], "failed"), ([], "passed")])
def test_a_token_that_cannot_write_is_reported_and_changes_no_result(any_shop, findings, result):
    request = opened(any_shop)
    any_shop.server.writers.remove("robot")
    found = post(any_shop, *findings)
    assert (found.result, request.notes, "is posted" in found.next_step) == (result, [], False)
    assert "The review was not posted" in str(found.report())
    assert "fork" in found.notes[-1]


def test_it_posts_nothing_about_code_that_the_request_does_not_have(shop):
    request = opened(shop)
    post(shop, FINDING)
    shop.write({UTIL: "MENDED = True\n"})
    assert "which is not what was reviewed" in post(shop).notes[-1]
    assert "no pull request 99" in post(shop, request=99).notes[-1]
    assert ["review: failed" in note.body for note in request.notes] == [True]
    with pytest.raises(InputError, match="--post"):
        shop.dao().review(request=1)


def test_the_tool_posts(shop):
    request = opened(shop)
    reply = tools.call(reviewers(shop, FINDING), "dao_review", {"post": True})
    assert ("The review is posted on" in str(reply), "It runs any text." in request.notes[0].body) == (True, True)
