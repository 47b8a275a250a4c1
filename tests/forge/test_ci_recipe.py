"""The recipes' own shell lines, on real clones and with a forge. The CI services themselves cannot run here."""

import re

import pytest

from tests.support.ci import ActionJob, Job, load, pull_request, shell
from tests.support.forges import TOKEN
from tests.support.governed import LOGIN


def run_action(shop, tmp_path, event):
    job = ActionJob(shop, tmp_path, event, token=TOKEN, api=shop.server.api_base)
    done = job.step("Check")
    assert job.checkout.git("status", "--porcelain") == ""
    return done.returncode, done.stdout + done.stderr


@pytest.mark.slow
def test_the_action_takes_the_comment_that_it_prints_and_counts_those_that_nobody_has_committed(shop, tmp_path):
    github = shop.server
    shop.held()
    head, request = shop.change_login(), shop.request()
    token = {"DAO_GITHUB_TOKEN": TOKEN, "DAO_GITHUB_API_BASE": github.api_base}
    sync = load("examples/ci/github-sync.yml")["jobs"]["sync"]["steps"][-1]
    assert (sync["env"].keys(), shell(sync["run"], shop.root, **token).returncode) == (token.keys(), 0)
    (issue,) = github.all("issue")
    github.calls.clear()
    event = pull_request(head, request.number)

    github.comment(issue, re.search("`(/dao approve .*)`", issue.body)[1])  # so the action adds a commit to the head
    code, said = run_action(shop, tmp_path, event)
    assert (code, "1 recorded" in said) == (3, True), said
    github.comment(request, re.search(r"`(/dao approve \w+) REASON`", said)[1])
    assert (result := run_action(shop, tmp_path, event))[0] == 0, result
    github.comment(issue, "/dao veto Not after all.")
    code, said = run_action(shop, tmp_path, event)
    assert (code, "proposal 1 was vetoed" in said) == (3, True), said
    assert (github.writes, shop.git("rev-parse", "HEAD")) == ([], head)


def squashed_in_a_queue(shop, ref):
    """An approved request, behind one that edits the same file. Only `ref` still leads to its own commit."""
    shop.edit(0, "mine")
    request = shop.request()
    shop.approve(request)
    shop.git("update-ref", ref.format(request.number), "work")
    shop.git("switch", "-qc", "queue", "main")
    base = shop.edit(-1, "theirs")
    shop.git("merge", "--squash", "work")
    return request.number, base, shop.commit()


def test_a_comment_counts_in_a_merge_queue_that_squashes(shop, tmp_path):
    number, base, head = squashed_in_a_queue(shop, "refs/pull/{}/head")
    group = {"base_sha": base, "head_sha": head, "head_ref": f"refs/heads/gh-readonly-queue/main/pr-{number}-{base}"}
    assert (result := run_action(shop, tmp_path, {"merge_group": group}))[0] == 0, result


def test_a_comment_counts_in_a_merge_train_that_squashes(hosted, gitlab, tmp_path):
    shop = hosted(gitlab)
    number, base, _ = squashed_in_a_queue(shop, "refs/merge-requests/{}/head")
    train = {
        "CI_MERGE_REQUEST_EVENT_TYPE": "merge_train",
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": base,
        "CI_MERGE_REQUEST_IID": str(number),
        "CI_API_V4_URL": gitlab.api_base,
    }
    job, (_install, *lines) = (
        Job(shop, tmp_path, "--single-branch"),
        load("examples/ci/gitlab.yml")["swarm-dao"]["script"],
    )
    assert job.run(lines, **train, SWARM_DAO_READ_TOKEN=TOKEN).returncode == 0
    refused = job.run(lines, **train)
    assert (refused.returncode, LOGIN in refused.stdout, "no GitLab token" in refused.stdout) == (3, True, True)
