"""review."""

from typing import Annotated

import typer

from swarm_dao_cli.display.console import print_json, print_markdown
from swarm_dao_core.operations.review import review
from swarm_dao_core.operations.review.options import ReviewOptions

from .options import with_run_options
from .session import Json, answer_no, open_session


@with_run_options("model", "checks", "check_timeout", "install", "copy")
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
    as_json: Json = False,
) -> None:
    """Have three reviewers read a change and prove its faults, beside its checks. Exits 3 unless it passes."""
    found = review.review(open_session(create=True), ref, base=base, head=head, run=run, **options)
    if as_json:
        print_json(found.json())
    else:
        print_markdown(found.report())
    answer_no(when=found.result != "passed")
