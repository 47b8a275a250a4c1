"""What `check` found, for a person and for GitHub."""

from collections.abc import Iterator

from swarm_dao_core.operations.enforcement.check import Check
from swarm_dao_core.text import count, listing, printable

from .actions_log import annotation
from .console import next_lines, paint, wrapped

_SHOWN, _STEPS = 20, 3


def check_lines(found: Check) -> list[str]:
    label = paint("refused", "red", bold=True) if found.refusals else paint("note", "warning")
    against = found.refusals or found.notices
    lines = [line for ruling in against[:_SHOWN] for line in wrapped(label, ruling.cause, 9)]
    if len(against) > _SHOWN:
        lines.append(f"…and {len(against) - _SHOWN:,} more; --json lists them all.")
    files = count(found.files, "changed file")
    if found.refusals:
        lines += ["", f"{paint('Failed:', 'red', bold=True)} {count(len(found.refusals), 'refusal')} in {files}."]
        for step in list(dict.fromkeys(ruling.next_step for ruling in found.refusals))[:_STEPS]:
            lines += next_lines(step)
        return lines
    names = dict.fromkeys(ruling.proposal for ruling in found.allowed if ruling.proposal)
    under = f" under proposal {listing(names)}" if names else ""
    critical = f"{len(found.allowed):,} critical and allowed{under}" if found.allowed else "none critical"
    if found.notices:
        critical = "and nothing is refused, since the base is not in enforce mode"
    return [*lines, f"{paint('Passed:', 'green', bold=True)} {files}, {printable(critical)}."]


def annotations(found: Check) -> Iterator[str]:
    """Workflow commands, which GitHub shows beside the files."""
    for level, rulings in (("error", found.refusals), ("warning", found.notices)):
        for ruling in rulings[:_SHOWN]:
            yield annotation(level, ruling.message, file=ruling.path)
