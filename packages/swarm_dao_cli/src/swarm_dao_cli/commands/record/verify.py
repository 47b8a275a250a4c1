"""verify."""

from typing import TYPE_CHECKING

from swarm_dao_cli.commands.session import Json, answer_no, open_session
from swarm_dao_cli.display.console import next_lines, paint, print_result, wrapped
from swarm_dao_core.operations.record import verify
from swarm_dao_core.text import count

if TYPE_CHECKING:
    from swarm_dao_core.operations.record.verify import Problem

_SHOWN = 50


def verify_command(as_json: Json = False) -> None:
    """Check every hash and link in the record, and count every tally again. Exits 3 if it is damaged.

    It reads the record alone; `review` and `check` judge code, and `control` a proposal.
    """
    # The whole of .dao may be what was removed, so it need not exist.
    report = verify.verify(open_session(create=True))
    if report["ok"] and not report["files"]:
        open_session()
    problems = report["problems"]
    verdict = paint(
        count(len(problems), "problem").upper() if problems else "VERIFIED", "red" if problems else "ok", bold=True
    )
    print_result(
        report,
        f"{verdict}  {count(report['proposals'], 'proposal')}, {count(report['files'], 'file')}, "
        f"{count(report['tallies'], 'tally', 'tallies')} counted again, "
        f"{count(report['amendments'], 'amendment')} in force.",
        *([] if report["git"] else ["There is no git history here, so a removed last file would not show."]),
        *_findings("problem", "red", problems),
        *_findings("note", "warning", report["notes"]),
        *(next_lines("Mend these, then run `swarm-dao verify` again.") if problems else []),
        as_json=as_json,
    )
    answer_no(when=not report["ok"])


def _findings(label: str, meaning: str, findings: "list[Problem]") -> list[str]:
    lines = []
    for finding in findings[:_SHOWN]:
        reason = f"{finding['reason'][:1].upper()}{finding['reason'][1:]}."
        lines += ["", *wrapped(paint(label, meaning), finding["file"], 9), *wrapped("", reason, 9)]
        lines += [" " * 9 + paint(finding["nextStep"], dim=True)] if finding["nextStep"] else []
    if len(findings) > _SHOWN:
        lines += ["", f"And {len(findings) - _SHOWN:,} more; --json lists them all."]
    return lines
