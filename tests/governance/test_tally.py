"""The tally against a second statement of its rules, in whole numbers. Both directions count: no hold more or less."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from swarm_dao_core import Confirmation, ConfirmedBy, Position, ProposalType
from swarm_dao_core.governance.ballot import Ballot, Source, Vote
from swarm_dao_core.governance.content import Content
from swarm_dao_core.governance.rules import Thresholds
from swarm_dao_core.governance.tally import Counting, Member, Round, Terms, count_round
from swarm_dao_core.governance.vocabulary import HumanApproval

WORD = Confirmation(kind=ConfirmedBy.TERMINAL, person="p", at="", content_hash="")
SIDES = ["for", "for", "against", "abstain"]
USUAL = {"votes": [], "quorum": 50, "approval": 50, "critical": False, "never": False, "relayed": False}
USUAL |= {"objected": False, "governance": False, "counting": "v2"}
OUTAGE = USUAL | {"seats": [(3, "against"), (2, "for"), (1, None)]}
rounds = st.fixed_dictionaries(
    {
        "seats": st.lists(st.tuples(st.integers(1, 3), st.sampled_from([*SIDES, None])), min_size=3, max_size=6),
        "votes": st.lists(st.tuples(st.integers(1, 10), st.sampled_from(SIDES), st.booleans()), max_size=3),
        "counting": st.sampled_from(["v1", "v2"]),
        "quorum": st.sampled_from([50, 60, 75]),
        "approval": st.sampled_from([50, 60, 75]),
        **dict.fromkeys(("critical", "never", "relayed", "objected", "governance"), st.booleans()),
    }
)


def counted(case):
    """The first seat is the critic."""
    names = ["critic", *(f"seat{number}" for number in range(1, len(case["seats"])))]
    seats = dict(zip(names, case["seats"], strict=True))
    terms = Terms(
        content_hash="",
        roster=tuple(Member(id=name, name=name, weight=weight) for name, (weight, _) in seats.items()),
        thresholds=Thresholds(quorum_percent=case["quorum"], approval_percent=case["approval"]),
        risk_threshold=7,
        human_approval=HumanApproval.NEVER if case["never"] else HumanApproval.RED_ZONE,
        critical=("vault",) * case["critical"],
        counting=Counting(case["counting"]),
    )
    source = Source.RELAYED if case["relayed"] else Source.MODEL
    ballots = {
        name: Ballot(seat=name, position=Position(side), reasoning="", source=source)
        for name, (_, side) in seats.items()
        if side
    }
    votes = [
        Vote(
            voter="p", position=Position(side), reasoning="", weight=weight, at="", confirmation=WORD if sure else None
        )
        for weight, side, sure in case["votes"]
    ]
    kind = ProposalType.GOVERNANCE_CHANGE if case["governance"] else ProposalType.BUG_FIX
    content = Content(title="A", type=kind, description="B")
    verdict = count_round(content, Round(id="", terms=terms, ballots=ballots), votes, objected=case["objected"])
    return verdict.outcome, set(verdict.holds)


def by_the_manual(case, votes):
    """The outcome with these votes, and the holds that would apply if it passed."""
    cast = [*case["seats"], *(vote[:2] for vote in votes)]
    yes, no, absent = (sum(weight for weight, side in cast if side == it) for it in ("for", "against", None))
    relayed = case["relayed"] and any(side for _, side in case["seats"])
    left_to_seats = case["never"] and not case["governance"] and not relayed
    holds = {"objection"} if case["objected"] else set()
    if (case["critical"] or case["governance"]) and not left_to_seats:
        holds.add("red-zone")
    if case["seats"][0][1] is None or (absent and 100 * yes < case["approval"] * (yes + no + absent)):
        holds.add("absent-seats")
    if 100 * (yes + no) < case["quorum"] * sum(weight for weight, _ in cast):
        return "no-quorum", holds
    if 100 * yes < case["approval"] * (yes + no):
        could_pass = 100 * (yes + absent) >= case["approval"] * (yes + no + absent)
        return "no-quorum" if could_pass and case["counting"] == "v2" else "rejected", holds
    return "held" if holds else "approved", holds


def confirmed_only(case):
    return case | {"votes": [vote for vote in case["votes"] if vote[2]]}


def expected(case):
    old = case["counting"] == "v1"
    outcome, holds = by_the_manual(case, [vote for vote in case["votes"] if old or vote[1:] != ("abstain", False)])
    tipped = outcome != by_the_manual(case, confirmed_only(case)["votes"])[0]
    if tipped and not (old and outcome == "no-quorum"):
        return "held", holds | {"unconfirmed-votes"}
    return outcome, holds if outcome == "held" else set()


@settings(max_examples=1200)
@given(rounds)
@example(USUAL | {"seats": [(1, "for"), (1, "for"), (2, "against")]}).via("exactly at the threshold")
@example(USUAL | {"seats": [(1, "for"), (1, "for"), (2, None)]}).via("the absent could only bring it to the threshold")
@example(USUAL | {"seats": [(1, "for")] * 3, "critical": True, "never": True, "relayed": True}).via("relayed autonomy")
@example(USUAL | {"seats": [(1, "against")] * 3, "votes": [(9, "for", False)], "objected": True}).via("both holds")
@example(OUTAGE).via("the absent could just turn it")
@example(OUTAGE | {"counting": "v1"}).via("an old rejection")
@example(OUTAGE | {"seats": [(3, "against"), (2, "for"), (1, "abstain")]}).via("an abstainer is not absent")
@example(OUTAGE | {"votes": [(1, "against", True)]}).via("the absent fall just short")
@example(OUTAGE | {"votes": [(1, "against", False)]}).via("an unconfirmed vote ends the wait")
@example(USUAL | {"seats": [(1, "for"), (1, "for"), (1, None)], "votes": [(3, "against", False)]}).via("or begins it")
@example(USUAL | {"seats": [(1, "for")] * 3, "votes": [(9, "abstain", False)]}).via("an unconfirmed abstention")
@example(USUAL | {"seats": [(1, "for")] * 3, "votes": [(9, "abstain", False)], "counting": "v1"}).via("an old one")
@pytest.mark.slow
def test_the_tally_gives_exactly_the_manuals_outcome_and_holds(case):
    assert counted(case) == expected(case)


@settings(max_examples=600)
@given(rounds)
def test_neither_an_outage_nor_an_unconfirmed_vote_is_why_a_new_round_fails(case):
    case = case | {"counting": "v2"}
    outcome, _ = counted(case)
    all_back = case | {"seats": [(weight, side or "for") for weight, side in case["seats"]]}

    if outcome == "rejected":
        assert counted(all_back)[0] == counted(confirmed_only(all_back))[0] == "rejected"
    if outcome == "no-quorum":
        assert counted(confirmed_only(case))[0] == "no-quorum"
