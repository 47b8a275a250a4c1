"""A reviewer's proof runs in the sandbox, on the base and on the change."""

import json
from pathlib import Path

import pytest

from tests.support.agents import CART, CLEAN, EMPTY_RAISES, finds, proof

pytestmark = pytest.mark.confined
HARMLESS = proof("print('fine')\n")


@pytest.mark.slow
def test_a_proved_finding_closes_only_when_its_proof_passes(branch):
    [proved] = branch.review({"tracer": finds(proof=proof())}).findings
    branch.write({CART: f"{EMPTY_RAISES}# Mended.\n"})
    [claimed] = branch.review().findings
    branch.write({CART: "def total(prices):\n    return sum(prices, 0)\n"})
    [mended] = branch.review().findings

    assert (proved.evidence, claimed.state, mended.state) == ("proved", "open", "closed")
    assert "fails on the change" in claimed.note
    assert not (branch.root / "proof_cart.py").exists()
    branch.assert_nothing_left()


@pytest.mark.parametrize(
    ("second", "evidence", "result"),
    [
        (finds(proof=proof()), "proved", "failed"),
        (finds(proof=HARMLESS), "not-reproduced", "passed"),
        (CLEAN, "not-reproduced", "passed"),
        ({"exit": 1}, "quoted", "failed"),
    ],
)
def test_a_proof_that_passes_goes_back_once(branch, second, evidence, result):
    found = branch.review({"tracer": [finds(proof=HARMLESS), second]})

    assert (found.findings[0].evidence, found.result) == (evidence, result)
    assert "passed on the new code" in branch.agents.calls("tracer")[1]["prompt"]


def test_in_a_critical_file_a_claim_that_cannot_be_shown_still_blocks(branch):
    branch.write({"vault/lock.py": "LOCKED = False\n"})

    found = branch.review({"auditor": finds(path="vault/lock.py", quote="LOCKED = False", proof=HARMLESS)})

    assert (found.findings[0].evidence, found.result) == ("not-reproduced", "failed")
    assert len(branch.agents.calls("auditor")) == 2


@pytest.mark.slow
def test_a_proof_that_misbehaves_proves_nothing_and_its_finding_stands(branch):
    targets = [Path.home() / "escaped", branch.root / "escaped", branch.agents.folder / "escaped"]
    writes = "".join(f"try:\n    open({str(it)!r}, 'w')\nexcept OSError:\n    pass\n" for it in targets)
    proofs = {
        "def total": (proof(f"{writes}raise SystemExit(1)\n"), "fails on the base too"),
        "prices[0]": (proof("while True:\n    pass\n"), "never ended"),
        "one": (proof(path="../outside.py"), "outside the project"),
        "two": (proof(path=CART), "is there already"),
    }
    findings = [json.loads(finds(quote=quote, proof=it)["say"])["findings"][0] for quote, (it, _) in proofs.items()]

    found = branch.review({"tracer": {"say": json.dumps({"findings": findings})}}, check_timeout=1.5)

    for finding in found.findings:
        assert proofs.pop(finding.quote)[1] in finding.note
        assert finding.blocks
        assert finding.evidence != "proved"
    assert not proofs
    assert not any(path.exists() for path in targets)


@pytest.mark.parametrize("options", [{"sandbox": False}, {"run": False}])
def test_no_proof_runs_without_a_sandbox_or_in_ci(branch, options):
    marker = branch.agents.folder / "ran"

    [finding] = branch.review({"tracer": finds(proof=proof(f"open({str(marker)!r}, 'w')"))}, **options).findings

    assert (finding.evidence, finding.blocks) == ("quoted", True)
    assert "not run" in finding.note
    assert not marker.exists()


@pytest.mark.slow
def test_a_proof_runs_on_each_later_version_but_never_closes_its_finding_alone(branch):
    branch.review({"tracer": finds(proof=proof())})
    branch.write({CART: "def total(prices):\n    return sum(prices, 0)\n"})
    unread = branch.dao.review(checks=["true"])
    assert branch.review().result == "passed"
    branch.write({CART: f"{EMPTY_RAISES}# Back again.\n"})

    assert (unread.result, "--model" in unread.next_step) == ("failed", True)
    assert "Its proof now passes" in unread.findings[0].note
    assert branch.dao.review(checks=["true"]).result == "failed"
