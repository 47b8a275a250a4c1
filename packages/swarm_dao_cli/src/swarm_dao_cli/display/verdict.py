"""A proposal for the terminal: the verdict first, the reasons next, the way forward last."""

from collections.abc import Sequence

from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.governance.checklist import checklist
from swarm_dao_core.governance.findings import Finding, FindingState
from swarm_dao_core.governance.guidance import next_step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Position
from swarm_dao_core.text import one_line
from swarm_dao_core.views.findings import finding_head, finding_notes, obligation_rows, shows_obligations, standing_word
from swarm_dao_core.views.rows import dry_run_rows, gate_rows, gates_summary
from swarm_dao_core.views.verdict import Voice, absences, dissent, facts, headline, voices

from .console import next_lines, paint, width, wrapped

_LABELS, _SEATS, _MOST_FILES = 10, 16, 200


def verdict_lines(proposal: Proposal, *, full: bool = False) -> list[str]:
    """What to read in five seconds or, with `full`, everything on record."""
    blocks = [
        [
            *heading(proposal),
            *finding_lines(proposal.findings),
            *(line for label, text in facts(proposal) for line in _fact(label, text)),
        ],
        _obligations(proposal) if shows_obligations(proposal) else [],
        _content(proposal) if full else [],
        _observations(proposal, full=full) if proposal.by_rule_panel else [],
        _votes(proposal, full=full),
        [*dry_run_lines(proposal, full=full), *gate_lines(proposal, full=full)],
    ]
    lines = [line for block in blocks if block for line in ("", *block)]
    return [*lines[1:], *next_lines(next_step(proposal))]


def heading(proposal: Proposal) -> list[str]:
    blocked = proposal.control and proposal.control.blockers
    meaning = "red" if proposal.ending or proposal.void else "warning" if blocked else proposal.outcome
    meaning = {"Landed": "landed", "Blocked by a finding": "red"}.get(headline(proposal), meaning)
    title = f"#{proposal.name} {proposal.content.title}"
    return [f"{paint(headline(proposal).upper(), meaning, bold=True)}  {paint(title, bold=True)}"]


def _fact(label: str, text: str) -> list[str]:
    warns = label in {"Hold", "Override"}
    return wrapped(paint(f"  {label}", "held" if warns else None, dim=not warns), text, _LABELS)


def _content(proposal: Proposal) -> list[str]:
    content = proposal.content
    fields = {
        "Type": f"{content.type}, by {proposal.proposed_by} on {proposal.created_at[:10]}; uid {proposal.uid}",
        "Status": proposal.status,
        "Text": content.description,
        "Problem": content.added_problem,
        "Context": content.context,
        "Paths": ", ".join(content.affected_paths) or "none",
        "Done if": "\n".join(content.acceptance_criteria),
        "Metrics": "\n".join(content.success_metrics),
        "Undo if": "\n".join(content.rollback_conditions),
        "Needs": ", ".join(proposal.needs),
        "Follows": proposal.follows or "",
    }
    return [line for label, text in fields.items() if text for line in _fact(label, text)]


def finding_lines(findings: Sequence[Finding]) -> list[str]:
    lines = []
    for finding in findings:
        meaning = "red" if finding.blocks else "ok" if finding.state is FindingState.CLOSED else "warning"
        notes = (f"{label}: {text}" for label, text in finding_notes(finding))
        text = "\n".join([finding_head(finding), finding.description, *notes])
        lines += wrapped(paint(f"  {standing_word(finding).capitalize()}", meaning), text, _LABELS)
    return lines


def _obligations(proposal: Proposal) -> list[str]:
    marks = {"met": ("✓", "ok"), "unmet": ("✗", "red"), "unanswered": ("?", "warning")}
    rows = ((*marks[word], word, text) for word, text in obligation_rows(proposal))
    return [
        line for mark, meaning, word, text in rows for line in wrapped(paint(f"  {mark} {word}", meaning), text, _SEATS)
    ]


def _observations(proposal: Proposal, *, full: bool) -> list[str]:
    lines = []
    for ballot in proposal.ballots:
        faults = [finding for finding in ballot.findings if finding.fix]
        shown = ballot.findings if full else faults or ballot.findings[:1]
        mark, meaning = (
            ("✗", "red") if ballot.position is Position.AGAINST else ("!", "warning") if faults else ("✓", "ok")
        )
        text = "\n".join(f"{f.text}\n→ {f.fix}" if f.fix else f.text for f in shown) or ballot.reasoning
        lines += wrapped(paint(f"  {mark} {ballot.seat}", meaning), text, _SEATS + 1)
    return lines


def _votes(proposal: Proposal, *, full: bool) -> list[str]:
    skipped = voices(proposal)[: len(proposal.ballots)] if proposal.by_rule_panel else []
    against = dissent(proposal)
    lines = []
    for voice in dict.fromkeys([*against, *voices(proposal)]):
        if voice not in skipped:
            lines += _voice(voice, whole=full or (voice in against and voice.position is Position.AGAINST))
    for reason, seats in absences(proposal).items():
        lines += wrapped(paint("  absent", "absent"), f"{', '.join(seats)}: {reason}", _LABELS + 1)
    if proposal.round and (spent := usage_words(proposal.round.usage)):
        lines.append(paint(f"  {spent}", dim=True))
    return lines


def usage_words(usage: Usage) -> str:
    """Tokens and cost, or nothing if the runner counts no tokens."""
    if usage.input_tokens is None:
        return ""
    cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}"
    return f"{usage.input_tokens:,} tokens in, {usage.output_tokens or 0:,} out; {cost}"


def _voice(voice: Voice, *, whole: bool) -> list[str]:
    name = f"{voice.name} ×{voice.weight}" if voice.weight else voice.name  # noqa: RUF001
    label = f"{paint(f'  {voice.position:<9}', voice.position)}{paint(name, bold=True)}"
    indent = _LABELS + _SEATS + 1
    note = f"({voice.note}) " if voice.note and (whole or "risk" not in voice.note) else ""
    text = f"{note}{voice.reasoning}"
    return wrapped(label, text if whole else one_line(text, max(width() - indent, 30)), indent)


def dry_run_lines(proposal: Proposal, *, full: bool) -> list[str]:
    rows = dry_run_rows(proposal.dry_run, _MOST_FILES if full else 3) if proposal.dry_run else []
    return [line for row in rows for line in _fact(*row)]


def gate_lines(proposal: Proposal, *, full: bool) -> list[str]:
    if (control := proposal.control) is None:
        return []
    lines = _fact("Gates", gates_summary(control))
    for state, gate, message in gate_rows(proposal, full=full):
        word = state.replace("passed", "ok")
        lines += wrapped(paint(f"    {word}", word), f"{gate}: {message}", _LABELS + 2)
    if full:
        items = (
            f"[{'x' if i.checked else ' '}] {i.label}{': ' * i.checked}{one_line(i.evidence, 60)}"
            for i in checklist(proposal)
        )
        lines += _fact("Checks", "\n".join(items))
    return lines
