"""review."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from swarm_dao_cli.display.actions_log import annotate, annotation, guard_log, on_actions
from swarm_dao_cli.display.console import print_markdown
from swarm_dao_cli.host.ci_job import request_number
from swarm_dao_core.errors import InputError
from swarm_dao_core.inputs import choose
from swarm_dao_core.operations.review import review
from swarm_dao_core.operations.review.options import ReviewOptions
from swarm_dao_core.review.outcome import Review
from swarm_dao_core.review.remarks import Remark, code_quality, remarks, sarif
from swarm_dao_core.text import printable

from .options import with_run_options
from .session import Json, answer_no, open_session

_ANNOTATED = 50  # as many as GitHub shows for a job


class Format(StrEnum):
    """What `review` can print."""

    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    CODE_QUALITY = "codequality"


@with_run_options("model", "checks", "check_timeout", "install", "copy", "forge")
def review_command(
    options: ReviewOptions,
    ref: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID]", help="A proposal, a branch or BASE..HEAD. Else the working tree.", show_default=False
        ),
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="What the work will be merged into. Else the default branch.")
    ] = None,
    head: Annotated[
        str | None, typer.Option(metavar="REF", help="The branch to review. Else the working tree.")
    ] = None,
    run: Annotated[bool, typer.Option(" /--no-run", help="Run none of the change's code, as in CI.")] = True,
    post: Annotated[bool, typer.Option("--post", help="Keep one comment on the pull request up to date.")] = False,
    request: Annotated[
        str | None, typer.Option(metavar="N", help="With --post: the pull request. Else CI's, or the branch's.")
    ] = None,
    form: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="text (the default), json, sarif, or codequality for GitLab.",
            autocompletion=lambda: list(Format),
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write that format here, and print the text.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Have three reviewers read a change and prove its faults, beside its checks. Exits 3 unless it passes.

    It asks whether the code is right, where `check` asks whether it was approved.
    """
    if on_actions():
        guard_log()
    chosen = choose(Format, form, "format") if form is not None else Format.JSON if as_json else Format.TEXT
    if as_json and (chosen is not Format.JSON or output):
        raise InputError("--json prints JSON and nothing else.", "Leave it out, and choose with --format.")
    number = request_number(request or "", "--request")
    if output:
        output.write_bytes(b"")  # before any model is paid, and so that no earlier pass outlives an error
    dao = open_session(create=True, adopt=run)
    found = review.review(dao, ref, base=base, head=head, run=run, post=post, request=number, **options)
    is_shared = on_actions() or chosen in {Format.SARIF, Format.CODE_QUALITY}
    placed = remarks(found, dao.sharing("a report")) if is_shared else []
    if output or chosen is Format.TEXT:
        print_markdown(found.report())
    if output:
        output.write_text(f"{_written(found, placed, chosen)}\n", encoding="utf-8")
    elif chosen is not Format.TEXT:
        typer.echo(_written(found, placed, chosen))
    if on_actions():
        annotate(_annotations(found, placed))
    answer_no(when=found.result != "passed")


def _written(found: Review, placed: list[Remark], form: Format) -> str:
    if form is Format.TEXT:
        return printable(str(found.report()))
    value = (
        found.json() if form is Format.JSON else sarif(found, placed) if form is Format.SARIF else code_quality(placed)
    )
    # The same value, spelt so that GitHub's runner finds no command in it.
    return json.dumps(value, indent=2 if sys.stdout.isatty() else None).replace("##[", "#\\u0023[")


def _annotations(found: Review, placed: list[Remark]) -> list[str]:
    unposted = [annotation("warning", note) for note in found.notes if note.startswith(review.NOT_POSTED)]
    shown = [it for it in placed if not it.waiver][:_ANNOTATED]
    return unposted + [
        annotation("notice" if it.level == "note" else it.level, it.text, file=it.path, line=it.line) for it in shown
    ]
