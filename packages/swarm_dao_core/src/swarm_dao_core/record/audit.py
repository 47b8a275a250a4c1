"""The audit trail: the log itself, an event a row."""

from collections.abc import Iterator
from typing import TypedDict

from swarm_dao_core.governance import events
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Hold
from swarm_dao_core.record.entry import event_name
from swarm_dao_core.record.history import History
from swarm_dao_core.text import count, listing, one_line


class AuditRow(TypedDict):
    """A row of `audit --json`. `id` is the hash of the log file that holds the event, or its old number."""

    id: str
    timestamp: str
    proposalId: int | None
    proposal: str | None
    layer: str
    action: str
    actor: str
    details: str


def audit_rows(history: History[events.Event], proposal: Proposal, *, with_imported: bool = True) -> Iterator[AuditRow]:
    for old in (proposal.original or {}).get("audit", ()) if with_imported else ():
        own = old.get("proposalId") == proposal.number
        yield {
            "id": str(old.get("id", "")),
            "timestamp": str(old.get("timestamp", "")),
            "proposalId": proposal.number if own else None,
            "proposal": proposal.name if own else None,
            "layer": str(old.get("layer", "")),
            "action": str(old.get("action", "")),
            "actor": str(old.get("actor", "")),
            "details": str(old.get("details", "")),
        }
    for entry in (write for file in history.entries for write in file.writes):
        for event in entry.events:
            if isinstance(event, events.Imported):
                continue  # it is told by the entries that it carries
            layer, details = _describe(event)
            yield {
                "id": entry.hash,
                "timestamp": entry.at,
                "proposalId": proposal.number,
                "proposal": proposal.name,
                "layer": layer,
                "action": event_name(type(event)),
                "actor": entry.by,
                "details": one_line(details),
            }


def _describe(event: events.Event) -> tuple[str, str]:  # noqa: C901, PLR0911, PLR0912
    match event:
        case events.Proposed(content=content) | events.Edited(content=content) | events.Imported(content=content):
            return "governance", f"{content.type}: {content.title}"
        case events.RoundOpened(terms=terms):
            return "intelligence", count(len(terms.roster), "seat") + ", rule panel" * terms.rule_panel
        case events.BallotCast(ballot=ballot):
            return "intelligence", f"{ballot.seat} {ballot.position} ({ballot.model or ballot.source})"
        case events.SeatAbsent(absence=absence):
            return "intelligence", f"{absence.seat}: {absence.reason}"
        case events.Voted(vote=vote):
            how = vote.confirmation.kind if vote.confirmation else "unconfirmed"
            return ("governance", f"{vote.voter} {vote.position}, weight {vote.weight} ({how}): {vote.reasoning}")
        case events.Tallied(verdict=verdict):
            holds = f" ({listing(verdict.holds)})" if verdict.holds else ""
            counted = f", {verdict.tally.weighted_for} to {verdict.tally.weighted_against}"
            # The rule panel's count decides nothing.
            return "governance", f"{verdict.outcome}{holds}{'' if Hold.NO_MODEL in verdict.holds else counted}"
        case events.Approved(confirmation=word):
            return "governance", f"{word.person} ({word.kind}){': ' * bool(word.reason)}{word.reason}"
        case events.ChangeApproved(files=files, confirmation=word, overrides=overrides):
            what = f"{word.person} ({word.kind}), {count(len(files), 'file')}, change {word.change_hash[:12]}"
            return "control", f"{what}{f', override of {listing(overrides)}: {word.reason}' * bool(overrides)}"
        case events.Reviewed(files=files, result=result):
            return "control", f"{result}, {count(len(files), 'file')}"
        case events.Waived(confirmation=word):
            return "control", f"{word.person} ({word.kind}), {listing(word.waivers)}: {word.reason}"
        case events.Widened(paths=paths, confirmation=word):
            return "control", f"{word.person} ({word.kind}), {listing(paths)}"
        case events.Vetoed(reason=reason) | events.Withdrawn(reason=reason):
            return "governance", reason
        case events.DryRan(report=report):
            return "control", f"{count(report.file_count, 'file')}, {report.critical_count} critical"
        case events.GatesRan(control=control):
            blockers = listing(gate.gate_id for gate in control.blockers)
            return "control", f"blocked by {blockers}" if blockers else "no blocker"
        case events.Executed(result=text) | events.RolledBack(result=text) | events.Failed(reason=text):
            return "delivery", text
        case events.Considered(options=options):
            return "intelligence", listing(option.get("title", "") for option in options)
        case events.Rated(score=score, comment=comment):
            return "delivery", f"{score} of 5. {comment}"
