"""What a page says about one proposal, in full and as a row of the DAO's list."""

from collections.abc import Sequence
from itertools import groupby

import attrs

from swarm_dao_core.codec import to_json
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import Ballot, Usage, total_usage
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.reports import Control
from swarm_dao_core.governance.scoring import one_decimal
from swarm_dao_core.governance.tally import Round, Verdict
from swarm_dao_core.governance.vocabulary import Position
from swarm_dao_core.panel.polling import model_label
from swarm_dao_core.record.audit import audit_rows
from swarm_dao_core.record.entry import NEWER
from swarm_dao_core.record.history import History
from swarm_dao_core.text import count, listing, one_line
from swarm_dao_core.views.rows import dry_run_rows, gate_rows
from swarm_dao_core.views.verdict import Voice, absences, dissent, facts, voices

from .drawing import View, stacked
from .review import finding_view, review_view
from .standing import Stage, is_over, leads, past_holds, stage, tone, verdict_words

_AXES = {
    "user_impact": ("User impact", True),
    "business_impact": ("Business impact", True),
    "confidence": ("Confidence", True),
    "effort": ("Effort", False),
    "security_risk": ("Security risk", False),
}
_ANSWERS = {"ballot-cast", "seat-absent"}
_ACTIONS = {"gates-ran": "Gates run", "dry-ran": "Dry run"}
_REASON_IN_A_ROW = 600


def verdict_view(proposal: Proposal) -> View:
    """The little that a list needs."""
    lines = [*facts(proposal), *past_holds(proposal)]
    if proposal.original:
        lines.append(("Origin", "Imported. The original tool kept no thresholds, so any shown are the defaults."))
    lines += [("Absent", f"{', '.join(seats)}: {reason}") for reason, seats in absences(proposal).items()]
    if not is_over(proposal):  # or it would still say that work may start
        lines += [
            ("Result", it.result) for it in proposal.happened(events.Executed) if it.commit or not proposal.landed
        ]
    return {
        "name": proposal.name,
        "uid": proposal.uid,
        "title": proposal.content.title,
        "headline": verdict_words(proposal),
        "stage": stage(proposal),
        "leads": leads(proposal),
        "tone": tone(proposal),
        "type": proposal.content.type,
        "zone": proposal.zone,
        "by": proposal.proposed_by,
        "date": proposal.created_at[:10],
        "facts": [line for line in lines if line[1]],
        "by_rules": proposal.by_rule_panel,
    }


def damaged_view(name: str, uid: str, faults: Sequence[str]) -> View:
    """Nothing is told from a record that cannot be trusted, not even its title."""
    return {
        "name": name,
        "uid": uid,
        "title": f"The record of proposal {name} cannot be read whole",
        "headline": "Needs a newer swarm-dao" if any(NEWER in fault for fault in faults) else "Damaged",
        "stage": Stage.WAITING,
        "tone": "bad",
        "facts": [("Fault", fault) for fault in faults],
    }


def decision_view(proposal: Proposal, history: History[events.Event]) -> View:
    """Everything on record, as plain data."""
    view, counted = verdict_view(proposal), counted_round(proposal)
    every = voices(proposal)
    opinions = every[len(proposal.ballots) :] if view["by_rules"] else every
    dissenters = [voice for voice in dissent(proposal) if voice in opinions or voice not in every]
    return (
        view
        | review_view(proposal)
        | {
            "hash": proposal.content.hash,
            "content": _content(proposal),
            "votes": counted and _votes(*counted, every) | {"carried": view["tone"] == "good"},
            "dissent": [_voice(voice, proposal) for voice in dissenters],
            "voices": [_voice(voice, proposal) for voice in opinions if voice not in dissenters],
            "rule_panel": [_observations(ballot) for ballot in proposal.ballots] if view["by_rules"] else [],
            "score": _score(proposal),
            "gates": proposal.control and _gates(proposal, proposal.control),
            "reach": dry_run_rows(proposal.dry_run, 12) if proposal.dry_run else [],
            "calls": _calls(history),
            "no_calls": "Unknown: the ballots came with no record of it."
            if proposal.ballots and not view["by_rules"]
            else "No model was asked.",
            "timeline": _timeline(proposal, history),
        }
    )


def counted_round(proposal: Proposal) -> tuple[Round, Verdict] | None:
    """The round and its count, unless there is none or it is the rule panel's, whose count decides nothing."""
    round_, verdict = proposal.model_round, proposal.verdict
    return (round_, verdict) if round_ and verdict else None


def _votes(round_: Round, verdict: Verdict, every: Sequence[Voice]) -> View:
    tally, needs = verdict.tally, round_.terms.thresholds
    sides = [
        {"name": v.name, "side": v.position, "weight": v.weight} for s in Position for v in every if v.position is s
    ]
    absent = [{"name": seat.id, "side": "absent", "weight": seat.weight} for seat in round_.missing]
    weights = {"for": tally.weighted_for, "against": tally.weighted_against, "abstain": tally.weighted_abstain}
    weights["absent"] = tally.total_weight - sum(weights.values())
    parts: list[View] = [*sides, *absent]
    if any(sum(part["weight"] for part in parts if part["side"] == side) != weights[side] for side in weights):
        # Ballots have arrived since the count, and the picture is of the count.
        parts = [{"name": side, "side": side, "weight": weight} for side, weight in weights.items() if weight]
    cast = tally.weighted_for + tally.weighted_against
    approval = {
        "label": "Approval",
        "means": f"{tally.weighted_for} for, of {cast} cast",
        "percent": one_decimal(tally.approval),
        "needs": needs.approval_percent,
        "met": tally.approval >= needs.approval_percent,
        "parts": stacked([part for part in parts if part["side"] in {"for", "against"}], cast),
    }
    quorum = {
        "label": "Quorum",
        "means": f"{cast} cast, of {tally.total_weight}",
        "percent": one_decimal(tally.quorum),
        "needs": needs.quorum_percent,
        "met": verdict.quorum_met,
        "parts": stacked(parts, tally.total_weight),
    }
    return {"weights": weights, "bars": [approval, quorum] if verdict.quorum_met else [quorum]}


def _voice(voice: Voice, proposal: Proposal) -> View:
    """With a seat's findings apart from its reasoning."""
    for ballot in (*proposal.ballots, *proposal.objections):
        words = [ballot.reasoning, *(fault.description for fault in ballot.faults)]
        if ballot.seat == voice.name and ballot.faults and all(it in voice.reasoning for it in words):
            # A seat's finding weighs through its vote. Only a review's is open or closed.
            found = [finding_view(fault) | {"state": "", "tone": "plain"} for fault in ballot.faults]
            return voice._asdict() | {"reasoning": ballot.reasoning, "findings": found}
    return voice._asdict() | {"findings": []}


def _observations(ballot: Ballot) -> View:
    faults = [finding for finding in ballot.findings if finding.fix]
    states = {Position.AGAINST: "bad", Position.ABSTAIN: "plain", Position.FOR: "warn" if faults else "good"}
    found = [(finding.text, finding.fix) for finding in ballot.findings] or [(ballot.reasoning, "")]
    return {"seat": ballot.seat, "tone": states[ballot.position], "found": found, "faults": len(faults)}


def _score(proposal: Proposal) -> View | None:
    if (score := proposal.score) is None:
        return None
    scored = [ballot for ballot in proposal.ballots if None not in attrs.astuple(ballot.scores)]
    axes = [
        {
            "label": label,
            "more_is_better": more_is_better,
            "mean": getattr(score.axes, axis),
            "seats": [(ballot.seat, getattr(ballot.scores, axis)) for ballot in scored],
        }
        for axis, (label, more_is_better) in _AXES.items()
    ]
    return {"weighted": score.weighted, "axes": axes, "of": count(len(scored), "ballot")}


def _gates(proposal: Proposal, control: Control) -> View:
    tones = {"blocker": "bad", "warning": "warn", "info": "warn", "waived": "warn", "passed": "good"}
    rows = sorted(gate_rows(proposal, full=True), key=lambda row: list(tones).index(row[0]))
    gates = [{"id": gate, "state": state, "tone": tones[state], "message": text} for state, gate, text in rows]
    passed = sum(state == "passed" for state, _, _ in rows)
    return {"all": gates, "passed": passed, "blocking": len(control.blockers)}


def _content(proposal: Proposal) -> View:
    content = proposal.content
    texts = {"Problem": content.added_problem, "Context": content.context}
    lists = {
        "Done when": content.acceptance_criteria,
        "Measured by": content.success_metrics,
        "Undone if": content.rollback_conditions,
        "Depends on": proposal.needs,
        "Supersedes": [proposal.follows] if proposal.follows else [],
    }
    return {
        "description": content.description,
        "paths": content.affected_paths,
        "texts": [(label, text) for label, text in texts.items() if text],
        "lists": [(label, items) for label, items in lists.items() if items],
    }


def _calls(history: History[events.Event]) -> View | None:
    """What the seats and the reviewers took in every round, those that an edit voided too."""
    models: dict[str, dict[str, None]] = {}
    spent: dict[str, list[Usage]] = {}
    for event in (event for entry in history.entries for event in entry.events):
        answer = getattr(event, "ballot", None) or getattr(event, "absence", None)
        if answer and answer.model:
            name, asked, usage = answer.seat, [model_label(answer.model) or ""], answer.usage
        elif isinstance(event, events.Reviewed) and event.usage != Usage():
            name, asked, usage = "the reviewers", [reader.model for reader in event.models], event.usage
        else:
            continue
        models.setdefault(name, {}).update(dict.fromkeys(asked))
        spent.setdefault(name, []).append(usage)
    rows = [
        {"name": name, "model": listing(models[name]), "usage": to_json(total_usage(spent[name]))} for name in spent
    ]
    total = total_usage(usage for calls in spent.values() for usage in calls)
    return {"rows": rows, "usage": to_json(total)} if rows else None


def _timeline(proposal: Proposal, history: History[events.Event]) -> list[View]:
    """The audit trail, with each spell of ballots as one step."""
    steps = []
    for are_answers, group in groupby(audit_rows(history, proposal), key=lambda row: row["action"] in _ANSWERS):
        rows = list(group)
        if are_answers:
            cast = sum(row["action"] == "ballot-cast" for row in rows)
            absent = f", {count(len(rows) - cast, 'seat')} absent" * (cast < len(rows))
            rows = [rows[-1] | {"action": "Seats answered", "details": count(cast, "ballot") + absent, "actor": ""}]
        for row in rows:
            action = _ACTIONS.get(row["action"]) or row["action"].replace("-", " ").replace("_", " ").capitalize()
            at = row["timestamp"][:19].replace("T", " ")
            steps.append({"at": at, "what": action, "by": row["actor"], "detail": row["details"]})
    return steps


def row_view(proposal: Proposal) -> View:
    """A decision in the list."""
    view = verdict_view(proposal)
    view["votes"] = "rule panel" * view["by_rules"]
    if counted := counted_round(proposal):
        round_, verdict = counted
        tally = verdict.tally
        origin = ", imported" if proposal.original else ", relayed" * round_.relayed
        view["votes"] = f"{tally.weighted_for} to {tally.weighted_against}{origin}"
        if verdict.quorum_met:
            view["bar"] = {"approval": one_decimal(tally.approval), "needs": round_.terms.thresholds.approval_percent}
        if dissenters := listing((f"{voice.name} ({voice.position})" for voice in dissent(proposal)), 7):
            view["facts"].append(("Dissent", dissenters))
    if paths := listing(proposal.content.affected_paths, 12):
        view["facts"].append(("Scope", paths))
    view["facts"] += [(f"Finding, {it.state}", one_line(str(it), _REASON_IN_A_ROW)) for it in proposal.findings]
    speakers: dict[str, list[str]] = {}
    for voice in dict.fromkeys((*dissent(proposal), *voices(proposal))) if not view["by_rules"] else ():
        speakers.setdefault(one_line(voice.reasoning, _REASON_IN_A_ROW), []).append(voice.name)
    view["facts"] += [(listing(names, 2), reason) for reason, names in speakers.items()]
    return view
