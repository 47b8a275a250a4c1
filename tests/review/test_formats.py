"""A review for programs: SARIF, GitLab's Code Quality report, and the log of GitHub Actions."""

import json
import re

import jsonschema
import pytest

from swarm_dao_core.governance.findings import Finding, FindingState, Severity
from swarm_dao_core.review.remarks import code_quality, remarks, sarif
from tests.support.agents import CART, EMPTY_RAISES, PYTHON, finds

ODD = "src/a b,c%.py"


def printed(shop, *options, script=None, code=3, **more):
    shop.agents.play({"auditor": finds()} if script is None else script)
    return shop.run("review", "--no-run", "--model", shop.agents.runner, *options, code=code, **more)


def place(result):
    found = result["locations"][0]["physicalLocation"]
    return found["artifactLocation"]["uri"], found["region"]["startLine"]


@pytest.fixture
def mixed(branch):
    """A review with a finding in each state, one with no place, a fault and a gap."""
    found = branch.review({"auditor": finds(), "tracer": {"exit": 1}}, checks=["false"])
    low = {"severity": Severity.LOW, "description": "See [this](http://x.invalid).", "line": 3}
    others = [
        Finding(id="f-1", path=ODD, **low).waived("Maintainer (signed): It is known."),
        Finding(id="f-2", path="../../etc/passwd", **low),
        Finding(id="f-3", path=CART, state=FindingState.CLOSED, **low),
    ]
    return found._replace(findings=[*found.findings, *others])


def test_sarif_has_paths_from_the_top_and_fingerprints_that_outlive_a_moved_line(make_shop):
    shop = make_shop({f"my app/{path}": text for path, text in PYTHON.items()}, below="my app")
    shop.commit()
    shop.git("switch", "-qc", "work")
    results = []
    for above in ("", "# Totals.\n"):
        shop.write({CART: above + EMPTY_RAISES})
        results += json.loads(printed(shop, "--format", "sarif").stdout)["runs"][0]["results"]
    assert [place(it) for it in results] == [(f"my%20app/{CART}", 2), (f"my%20app/{CART}", 3)]
    [finding] = json.loads(printed(shop, "--format", "json").stdout)["findings"]
    assert {name for it in results for name in it["partialFingerprints"].values()} == {finding["id"]}


def test_waived_findings_are_suppressed_and_closed_ones_left_out(mixed):
    placed = remarks(mixed, str)
    results = {it["partialFingerprints"]["findingId/v1"]: it for it in sarif(mixed, placed)["runs"][0]["results"]}
    assert [name for name, it in results.items() if it["suppressions"]] == ["f-1"]
    assert (place(results["f-1"]), place(results["f-2"])) == (("src/a%20b%2Cc%25.py", 3), (CART, 1))
    assert ("f-3" in results, "](" in results["f-2"]["message"]["text"]) == (False, False)
    assert {it["fingerprint"] for it in code_quality(placed)} == results.keys() - {"f-1"}


def test_sarif_is_valid_by_its_schema(mixed, outside_data):
    if not (schema := outside_data / "sarif-schema-2.1.0.json").is_file():
        pytest.skip("the outside data lacks SARIF's schema")
    log = json.loads(json.dumps(sarif(mixed, remarks(mixed, str))))
    validator = jsonschema.Draft7Validator(json.loads(schema.read_text()), format_checker=jsonschema.FormatChecker())
    validator.validate(log)
    log["runs"][0]["results"][0]["level"] = "grave"
    assert not validator.is_valid(log)


def test_more_findings_than_github_keeps_are_counted(mixed):
    placed = remarks(mixed._replace(findings=mixed.findings[:1] * 6000), str)
    assert (len(placed), placed[-1].level) == (5000, "error")
    assert f"{6000 - sum(it.rule == 'finding' for it in placed[:-1]):,} more findings" in placed[-1].text


def test_a_review_that_did_not_pass_never_looks_clean(branch, tmp_path):
    [unread] = json.loads(branch.run("review", "--no-run", "--format", "sarif", code=3).stdout)["runs"]
    assert unread["invocations"][0]["executionSuccessful"] is False
    assert [(it["ruleId"], it["level"]) for it in unread["results"]] == [("unverified", "error")]
    failing = branch.run("review", "--check", "grep -q 'sum(prices)' " + CART, "--format", "codequality", code=3)
    assert [it["check_name"] for it in json.loads(failing.stdout)] == ["swarm-dao/fault"]

    branch.git("clean", "-qfd")  # or the failed check would still count
    file = tmp_path / "review.sarif"
    assert "Review passed" in printed(branch, "--format", "sarif", "--output", file, script={}, code=0).stdout
    assert json.loads(file.read_text())["runs"][0]["results"] == []
    branch.run("review", "--base", "nowhere", "--format", "sarif", "--output", file, code=1)
    assert file.read_text() == ""


@pytest.mark.parametrize("options", [("--format", "xml"), ("--json", "--format", "sarif"), ("--request", "x")])
def test_bad_options_are_refused_before_a_model_is_asked(branch, options):
    printed(branch, *options, code=1)
    assert branch.agents.calls() == []


@pytest.mark.parametrize("form", ["text", "json", "sarif"])
def test_on_github_the_only_commands_in_the_log_are_our_annotations(branch, form):
    words = "100%0A\n::add-mask::a\r::error::b ##[stop-commands]c"
    branch.write({ODD: "prices[0]\n", "##[group]d": "e\n"})
    branch.commit(f"##[error] {words}")
    script = {"auditor": finds(description=words, path=ODD), "tracer": {"say": words, "exit": 1}}

    done = printed(branch, "--format", form, script=script, env={"GITHUB_ACTIONS": "true"})

    log = done.stdout + done.stderr
    gap, finding = re.findall(r"(?m)^\s*::.*", log)
    assert gap.startswith("::error file=## [group]d,line=1,title=Swarm DAO::Not verified.")
    assert finding.startswith("::error file=src/a b%2Cc%25.py,line=1,title=Swarm DAO::High at")
    assert ("100%250A" in finding, "##[" in log) == (True, False)
    assert form == "text" or "##[stop-commands]c" in json.dumps(json.loads(done.stdout))


def test_on_github_an_error_is_no_command_either(branch):
    said = branch.run("review", "--head", "##[error]x", env={"GITHUB_ACTIONS": "true"}, code=1).stderr
    assert "## [error]x" in said
