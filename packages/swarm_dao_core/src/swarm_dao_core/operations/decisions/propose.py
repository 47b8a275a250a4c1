"""Making, editing and retracting a proposal."""

from typing import Any, Unpack

import attrs

from swarm_dao_core.advice import advise, option, sentences
from swarm_dao_core.errors import InputError, offer
from swarm_dao_core.governance import events
from swarm_dao_core.governance.content import Content, checked
from swarm_dao_core.governance.draft import Draft, Fields
from swarm_dao_core.governance.guidance import require
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.text_gates import preview
from swarm_dao_core.governance.vocabulary import ProposalType
from swarm_dao_core.inputs import read_as
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.paths import critical_reach
from swarm_dao_core.text import checked_line, checked_text, count, listing, one_line

_NEEDED = ("title", "type", "description")
_LISTS = {
    "affected_paths": "path",
    "acceptance_criteria": "criterion",
    "success_metrics": "metric",
    "rollback_conditions": "rollback-condition",
}


def propose(dao: Context, **fields: Unpack[Fields]) -> Proposal:
    """Open a proposal. It needs a title, a type and a description, or else takes them from the one it supersedes."""
    return open_proposal(dao, *content_from(dao, fields))


def content_from(dao: Context, fields: Fields) -> tuple[Content, str]:
    """Checked content, and who proposes it."""
    given = _resolved(dao, fields)
    by = checked_line("The proposer's name", given.pop("proposed_by", None) or dao.host.user())
    if "supersedes" in given and not given.keys() >= set(_NEEDED):
        earlier = ledger.show(dao, given["supersedes"])
        if not earlier.content.amendment_payload:
            dao.note(f"What you left out is taken from proposal {earlier.name}.")
            return checked(attrs.evolve(earlier.content, **given)), by
    for name in _NEEDED:
        if name not in given:
            choices = offer("", ProposalType) if name == "type" else ""
            raise InputError(f"A proposal needs a {name}.", sentences(advise("Give {}.", option(name)), choices))
    return checked(Content(**given)), by


def open_proposal(dao: Context, content: Content, by: str, *, from_change: bool = False) -> Proposal:
    critical = critical_reach(content.affected_paths, settings.config(dao).all_critical_paths)
    proposed = events.Proposed(
        number=dao.store.next_number(), content=content, critical=critical, from_change=from_change
    )
    return ledger.begin(dao, [proposed], by=by)


def update(dao: Context, ref: Ref, **fields: Unpack[Fields]) -> Proposal:
    """Edit an undecided proposal. A given list replaces the old one. Its ballots and votes become void."""
    given = _resolved(dao, fields)
    by = given.pop("proposed_by", None)
    if not given:
        raise InputError(
            "Nothing to change was given.",
            advise("Name a field, such as {} or {}.", option("description"), option("path")),
        )
    critical_paths = settings.config(dao).all_critical_paths
    voided = 0

    def edit(proposal: Proposal) -> list[events.Event]:
        nonlocal voided
        require(proposal, Step.EDIT)
        content = checked(attrs.evolve(proposal.content, **given))
        if content == proposal.content:  # or an empty edit would buy a fresh vote
            dao.note("That changes nothing, so its ballots stand.")
            return []
        if content.amendment_payload and content.type is not ProposalType.GOVERNANCE_CHANGE:
            raise InputError("An amendment is always a governance-change.", advise("Leave out {}.", option("type")))
        _refuse_cycle(dao, proposal, content)
        for field, flag in _LISTS.items():
            kept = set(getattr(content, field))
            if dropped := [one_line(item, 60) for item in getattr(proposal.content, field) if item not in kept]:
                gone = f"replaces the whole list, so this is gone: {listing(dropped)}. Repeat what stays."
                dao.note(sentences(option(flag), gone))
        voided = len(proposal.votes) + (0 if proposal.by_rule_panel else len(proposal.ballots))
        return [events.Edited(content=content, critical=critical_reach(content.affected_paths, critical_paths))]

    updated = ledger.change(dao, ref, edit, by=by and checked_line("The name", by))
    if voided:
        dao.note(f"The edit voids {count(voided, 'vote')} on the old text.")
    return updated


def withdraw(dao: Context, ref: Ref, *, reason: str = "") -> Proposal:
    """Retract a proposal that has not been executed."""
    withdrawn = events.Withdrawn(reason=checked_text("The reason", reason))
    return ledger.change(dao, ref, lambda _proposal: [withdrawn])


def warn_before_round(dao: Context, proposal: Proposal) -> None:
    for warning in preview(proposal.content):
        dao.note(warning)


def without_secrets(dao: Context, given: dict[str, Any]) -> dict[str, Any]:
    """A proposal's fields, masked before they are compared, cut or hashed. A masked path would name another file."""
    scope = given.get("affected_paths")
    if scope and dao.project.masker().value(scope) is not scope:
        raise InputError("A path in the scope looks like a secret.", "Write that part of it as `*`.")
    return dao.masked(given, "the proposal")


def _resolved(dao: Context, fields: Fields) -> dict[str, Any]:
    given = without_secrets(dao, read_as(Draft, dict(fields), "The proposal").given())
    if "depends_on" in given:
        refs = [ref for item in given["depends_on"] for ref in str(item).split(",") if ref.strip()]
        given["depends_on"] = tuple(ledger.resolve(dao, ref) for ref in refs)
    if "supersedes" in given:
        given["supersedes"] = ledger.resolve(dao, given["supersedes"])
    return given


def _refuse_cycle(dao: Context, proposal: Proposal, content: Content) -> None:
    if content.supersedes == proposal.uid:
        raise InputError(f"Proposal {proposal.name} cannot supersede itself.", "Name an earlier one.")
    waiting, seen = list(content.depends_on), set()
    while waiting:
        uid = waiting.pop()
        if uid == proposal.uid:
            raise InputError(
                f"Proposal {proposal.name} would wait for itself through its dependencies.",
                advise("Take one {} out of the circle.", option("depends-on")),
            )
        if uid not in seen and (other := ledger.read_folder(dao, uid).proposal):
            seen.add(uid)
            waiting += other.content.depends_on
