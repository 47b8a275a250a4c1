"""A panel's measurement, result first."""

from collections.abc import Iterator

from swarm_dao_core.calibration.cases import Label
from swarm_dao_core.calibration.marks import Calibration, Decision, Marks, Rate, Result
from swarm_dao_core.operations.calibration.calibrate import BUILT_IN
from swarm_dao_core.text import count, listing, one_line

from .console import next_lines, paint, table, wrapped
from .verdict import usage_words

_INDENT = 11
_MOST_LISTED = 5
_MEANING = {Result.PASSED: "ok", Result.FAILED: "failed", Result.INCONCLUSIVE: "warning"}


def calibration_lines(measured: Calibration) -> list[str]:
    panel = measured.panel
    heading = paint(measured.result.upper(), _MEANING[measured.result], bold=True)
    header = ("", "defects caught", "sound stopped", "undecided", "model")
    return [
        *wrapped(heading, f"The panel {panel.words}.", len(measured.result) + 2),
        "",
        *table(header, map(_row, (panel, measured.baseline, *measured.seats))),
        paint("In brackets: 95% Wilson intervals.", dim=True),
        "",
        *(line for label, text in _facts(measured) if text for line in wrapped(paint(label, dim=True), text, _INDENT)),
        *next_lines(_next_step(measured)),
    ]


def _row(marks: Marks) -> tuple[str, ...]:
    return (
        marks.name,
        rate_words(marks.caught),
        rate_words(marks.stopped),
        str(marks.undecided),
        listing(marks.models, 2),
    )


def rate_words(rate: Rate) -> str:
    return f"{rate.hits}/{rate.total} ({100 * rate.low:.0f}-{rate.high:.0%})"


def _facts(measured: Calibration) -> Iterator[tuple[str, str]]:
    yield "Rule", measured.rule
    yield "Cases", "Built-in pairs, model-labelled." if measured.source == BUILT_IN else "Your own."
    yield "Caught", ", ".join(f"{kind} {rate.hits}/{rate.total}" for kind, rate in measured.kinds.items())
    wrong = [case for case in measured.cases if not case.right and case.decision is not Decision.UNDECIDED]
    missed = [case for case in wrong if case.label is Label.DEFECTIVE]
    yield "Missed", _some([f"{case.title}: {case.defect}".removesuffix(": ") for case in missed])
    stopped = [case for case in wrong if case.label is Label.SOUND]
    yield "Stopped", _some([f"{case.title}, by {listing(case.against, 3)}" for case in stopped])
    yield "Absent", _some([f"{count(times, 'time')}: {reason}" for reason, times in measured.absences.items()])
    if measured.agreement is not None:
        yield "Agreement", f"Two seats voted alike {measured.agreement:.0%} of the time."
    calls = f"{count(measured.asked, 'question')} put now, {count(measured.reused, 'answer')} kept from before."
    spent = [(marks.name, usage_words(marks.usage)) for marks in (measured.panel, measured.baseline)]
    yield "Cost", "\n".join([calls, *(f"{name.capitalize()}: {words}" for name, words in spent if words)])


def _some(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED} more, in --json"] if len(lines) > _MOST_LISTED else []
    return "\n".join([*(one_line(line, 300) for line in lines[:_MOST_LISTED]), *more])


def _next_step(measured: Calibration) -> str:
    if measured.unanswered:
        return (
            f"{count(measured.unanswered, 'call')} got no reply. Mend the cause and run it again: it asks only those."
        )
    if measured.result is Result.INCONCLUSIVE:
        return "So few cases cannot rule out luck. Run it on more."
    if measured.result is Result.FAILED:
        return "Do not rely on this panel. Try another model with `swarm-dao calibrate --model MODEL`."
    return "Measure it again when a model, a seat or the rules change; `swarm-dao doctor` says when."
