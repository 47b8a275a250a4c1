"""A decision in words. It is assembled from the count, leads with the verdict and keeps every dissent."""

from collections.abc import Iterable
from textwrap import wrap
from typing import NamedTuple

from swarm_dao_core.governance.ballot import Ballot, Source, Usage
from swarm_dao_core.governance.change import Override
from swarm_dao_core.governance.differences import payload_words
from swarm_dao_core.governance.events import ChangeApproved, Failed, Reviewed, RolledBack, Widened
from swarm_dao_core.governance.guidance import standing
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.rules import Thresholds
from swarm_dao_core.governance.scoring import mean_risk, one_decimal
from swarm_dao_core.governance.seat import CRITIC
from swarm_dao_core.governance.tally import Verdict
from swarm_dao_core.governance.vocabulary import Hold, Outcome, Position, Status
from swarm_dao_core.markdown import document, inline, quote
from swarm_dao_core.text import count, dollars, listing, one_line, printable

from .findings import finding_head, findings_markdown, obligations_markdown, shows_obligations, standing_word

RULE_PANEL_CAVEAT = "No model reviewed this. The rule panel ran its checks, and it cannot judge merit."
_LONGEST_FACT = 1000


class Voice(NamedTuple):
    """A seat or a person who voted."""

    name: str
    position: Position
    weight: int
    reasoning: str
    note: str = ""


def voices(proposal: Proposal) -> list[Voice]:
    seats = [
        Voice(
            seat.id,
            ballot.position,
            seat.weight,
            _said(ballot),
            _risk_note(ballot),
        )
        for seat, ballot in (proposal.round.cast if proposal.round else ())
    ]
    people = [
        Voice(v.voter, v.position, v.weight, v.reasoning, "person" if v.confirmation else "unconfirmed")
        for v in proposal.votes
    ]
    return [*seats, *people]


def _said(ballot: Ballot) -> str:
    faults = (f"{finding_head(it)}: {it.description}" for it in ballot.faults)
    return "\n\n".join(filter(None, (ballot.reasoning, *faults)))


def _risk_note(ballot: Ballot) -> str:
    return "" if ballot.risk_score is None else f"risk {ballot.risk_score:g}"


def headline(proposal: Proposal) -> str:  # noqa: PLR0911
    """The verdict in a few words."""
    if standing(proposal) == "landed":
        return "Landed"
    if proposal.outcome is Outcome.HELD:
        return "Held for a person"
    if proposal.outcome is Outcome.NO_QUORUM:
        return "No quorum"
    if proposal.control and proposal.control.blockers and not proposal.ending:
        return "Approved, but stopped by a gate"
    if not proposal.ending and proposal.status is not Status.REJECTED and any(it.blocks for it in proposal.findings):
        return "Blocked by a finding"
    if proposal.status is Status.OPEN and proposal.changes:
        reviews = [f"Review {it.result}" for it in proposal.happened(Reviewed)]
        return f"{'Change approved' if proposal.did(ChangeApproved) else reviews[-1]}, with no vote"
    words = standing(proposal)
    return {"controlled": "Approved", "open": "Open, not yet deliberated"}.get(words, words.capitalize())


def facts(proposal: Proposal) -> list[tuple[str, str]]:
    """The labelled lines under the headline: why it ended, the count, the risk, the panel and the holds."""
    lines = _amends(proposal)
    if proposal.void:
        lines.append(("Void", f"It changes no rule: {proposal.void}."))
    if act := proposal.ending:
        why = act.event.result if isinstance(act.event, RolledBack) else getattr(act.event, "reason", "")
        label = "Failed" if isinstance(act.event, Failed) else "Ended"
        lines.append((label, f"{act.at[:10]}, by {act.by}{': ' + why if why else '.'}"))
    if (round_ := proposal.model_round) and (verdict := proposal.verdict):
        left_out = "" if all(map(round_.counts, proposal.votes)) else " Unconfirmed abstentions are not counted."
        lines.append(("Votes", f"{_counted(verdict, round_.terms.thresholds)}{left_out}"))
    lines.append(("Risk", _risk(proposal)))
    if panel := _panel(proposal):
        lines.append(("Panel", panel))
    lines += [("Hold", f"{hold}: {_why_held(proposal, hold)}") for hold in proposal.holds]
    lines += [
        ("Person", f"{word.person} approved on {word.at[:10]} ({word.kind}).") for word in proposal.approvals[-1:]
    ]
    return [*lines, *change_facts(proposal)]


def change_facts(proposal: Proposal) -> list[tuple[str, str]]:
    """The latest review, who approved the latest change, where it landed, and every override."""
    lines = [("Review", _review_words(it)) for it in proposal.happened(Reviewed)[-1:]]
    lines += [
        ("Widened", f"{it.confirmation.person} ({it.confirmation.kind}) added {listing(it.paths, 20)} to the scope.")
        for it in proposal.happened(Widened)
    ]
    approved = proposal.happened(ChangeApproved)
    for last in approved[-1:]:
        name = last.confirmation.change_hash
        words = (it.confirmation for it in approved if it.confirmation.change_hash == name)
        who = listing(dict.fromkeys(f"{word.person} on {word.at[:10]} ({word.kind})" for word in words))
        lines.append(("Change", f"{name[:12]}, of {listing(file.path for file in last.files)}. Approved by {who}."))
    lines += [("Landed", f"The default branch holds it since {proposal.landed[:12]}.")] if proposal.landed else []
    for word, overrides in proposal.overridden:
        lines.append(("Override", f"{word.person} went past {override_words(overrides)}: {word.reason}"))
    return list(dict.fromkeys(lines))


def _review_words(review: Reviewed) -> str:
    skipped = "No check was run." * review.checks_skipped
    head = f"{review.result.capitalize()}, on {count(len(review.files), 'file')}. {readers_words(review)}."
    return " ".join(filter(None, (head, skipped, *review.faults, review.unverified)))


def readers_words(review: Reviewed) -> str:
    roles: dict[str, list[str]] = {}
    for reader in review.models:
        roles.setdefault(reader.model, []).append(reader.role)
    read = "; ".join(f"{model} as {', '.join(names)}" for model, names in roles.items())
    return f"Read by {read}" if read else "No model read it"


def override_words(overrides: Iterable[Override]) -> str:
    words = {
        Override.QUORUM: "a missed quorum",
        Override.UNREVIEWED: "the lack of a vote or a passed review",
        Override.FINDING: "an open finding",
    }
    return " and ".join(words[override] for override in overrides)


def _counted(verdict: Verdict, needs: Thresholds) -> str:
    tally = verdict.tally
    cast = f"{tally.weighted_for} for, {tally.weighted_against} against, of {tally.total_weight}."
    if verdict.absent_could_turn:
        return (
            f"{cast} A rejection has no quorum while absent seats could turn it: their weight of "
            f"{tally.weighted_absent} could raise approval from {one_decimal(tally.approval):g}% "
            f"to {one_decimal(tally.approval_at_best):g}% (needs {needs.approval_percent})."
        )
    quorum = f"Quorum {one_decimal(tally.quorum):g}% (needs {needs.quorum_percent})"
    approval = f", approval {one_decimal(tally.approval):g}% (needs {needs.approval_percent})"
    return f"{cast} {quorum}{approval if verdict.quorum_met else ''}."


def _amends(proposal: Proposal) -> list[tuple[str, str]]:
    """All of an amendment's payload, in parts short enough that nothing is cut from what a person approves."""
    if not proposal.content.amendment_payload:
        return []

    return [("Amends", part) for part in wrap(payload_words(proposal.content.amendment_payload), _LONGEST_FACT)]


def _risk(proposal: Proposal) -> str:
    score, risk = proposal.score, mean_risk(proposal.ballots)
    _, reasons = proposal.zone_and_reasons
    parts = [f"{proposal.zone.capitalize()} zone: {'; '.join(reasons)}."]
    if score and not any("composite" in reason for reason in reasons):
        parts.append(f"Composite score {score.weighted}.")
    if risk is not None:
        parts.append(f"Mean risk {one_decimal(risk):g} of 10.")
    return " ".join(parts)


def _panel(proposal: Proposal) -> str:
    round_ = proposal.round
    if round_ is None or not round_.ballots:
        return ""
    if round_.terms.rule_panel:
        return "" if Hold.NO_MODEL in proposal.holds else RULE_PANEL_CAVEAT
    parts = []
    if any(ballot.source is Source.IMPORTED for ballot in proposal.ballots):
        parts.append("Imported: the outcome is the one that the original tool recorded.")
    if round_.models:
        parts.append(f"{count(len(round_.models), 'distinct model')} voted: {listing(round_.models, 7)}.")
    if relayed := sum(ballot.source is Source.RELAYED for ballot in proposal.ballots):
        parts.append(f"{count(relayed, 'ballot')} relayed: one assistant may have written them all.")
    return " ".join(parts)


def _why_held(proposal: Proposal, hold: Hold) -> str:
    absent = [seat.id for seat in proposal.round.missing] if proposal.round else []
    objectors = listing(dict.fromkeys(ballot.seat for ballot in proposal.objections), 7)
    return {
        Hold.RED_ZONE: "a change in the red zone needs a person's approval.",
        Hold.OBJECTION: f"{objectors} voted against, with a grave finding or a risk score above the threshold.",
        Hold.ABSENT_SEATS: "the critic did not vote."
        if CRITIC in absent
        else f"{listing(absent, 7)} did not vote, and could have sunk it.",
        Hold.UNCONFIRMED_VOTES: "the outcome rests on people's votes that nobody confirmed.",
        Hold.NO_MODEL: RULE_PANEL_CAVEAT,
        Hold.DIVERGED: "two branches changed or decided it in different ways, and were merged.",
    }[hold]


def dissent(proposal: Proposal) -> list[Voice]:
    """Every vote against, with objections that outlived an edit; for a rejection, every vote for too."""
    current = [
        voice
        for voice in voices(proposal)
        if voice.position is Position.AGAINST
        or (voice.position is Position.FOR and proposal.outcome is Outcome.REJECTED and not proposal.ending)
    ]
    earlier = [
        Voice(ballot.seat, ballot.position, 0, _said(ballot), f"{_risk_note(ballot)}, earlier round".lstrip(", "))
        for ballot in proposal.objections
        if ballot not in proposal.ballots
    ]
    return sorted([*current, *earlier], key=lambda voice: voice.position is Position.FOR)


def absences(proposal: Proposal) -> dict[str, list[str]]:
    """The seats with no ballot, grouped by the reason."""
    grouped: dict[str, list[str]] = {}
    if round_ := proposal.round:
        for seat in round_.missing:
            absence = round_.absences.get(seat.id)
            grouped.setdefault(absence.reason if absence else "No answer yet.", []).append(seat.id)
    return grouped


def first_line(proposal: Proposal) -> str:
    return f"**{headline(proposal)}**: proposal {proposal.name}, {inline(proposal.content.title)}"


def synthesis(proposal: Proposal, *, with_findings: bool = True) -> str:
    """The decision as Markdown."""
    found = findings_markdown(proposal.findings) * with_findings
    lines = [document(first_line(proposal), found, "**The decision**" * bool(found)), ""]
    lines += [f"- {label}: {inline(one_line(text, _LONGEST_FACT))}" for label, text in facts(proposal)]
    lines += [f"- Absent: {', '.join(seats)}. {inline(reason)}" for reason, seats in absences(proposal).items()]
    lines += ["", obligations_markdown(proposal)] if shows_obligations(proposal) else []
    against = dissent(proposal)
    lines += ["", objections(proposal)] if against else []
    if others := [voice for voice in voices(proposal) if voice not in against]:
        lines += ["", "**Votes**"] if shows_obligations(proposal) and not against else [""]
        lines += [*(f"- {inline(f'{v.name}, {v.position}: {one_line(v.reasoning, 240)}')}" for v in others)]
    return printable("\n".join(lines))


def objections(proposal: Proposal) -> str:
    """Every dissent, whole."""
    return document(
        *(
            f"**{inline(voice.name)}, {voice.position}**{f' ({voice.note})' * bool(voice.note)}\n\n"
            f"{quote(voice.reasoning or 'No reason given.')}"
            for voice in dissent(proposal)
        )
    )


def gist(proposal: Proposal) -> list[str]:
    """The verdict, its facts and its dissent, a plain line each."""
    said = [(standing_word(it).capitalize(), str(it)) for it in proposal.findings if it.is_open]
    said += [*facts(proposal), *((f"{v.name}, {v.position}", v.reasoning) for v in dissent(proposal))]
    return [f"{headline(proposal)}: {proposal.content.title}", *(f"{who}: {one_line(text)}" for who, text in said)]


def cost_words(usage: Usage) -> str:
    return dollars(usage.cost) + (f" ({usage.tokens:,} tokens)" if usage.tokens else "")
