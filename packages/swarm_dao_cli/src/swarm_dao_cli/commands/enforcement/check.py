"""check, hooks."""

import os
from typing import Annotated

import typer

from swarm_dao_cli.commands.session import Json, answer_no, open_session
from swarm_dao_cli.display.actions_log import defused, on_actions
from swarm_dao_cli.display.check import annotations, check_lines
from swarm_dao_cli.display.console import next_lines, print_json, say
from swarm_dao_cli.host.ci_job import request_number
from swarm_dao_cli.host.git import pre_commit_framework, pre_commit_hook
from swarm_dao_cli.host.places import Places
from swarm_dao_core.errors import InputError
from swarm_dao_core.operations.enforcement import check
from swarm_dao_core.text import printable

hooks = typer.Typer(help="Check every commit with a git hook.", no_args_is_help=True)


def check_command(
    staged: Annotated[bool, typer.Option("--staged", help="Judge the next commit by the rules in HEAD.")] = False,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Judge this branch by the rules in REF, as CI does.")
    ] = None,
    head: Annotated[str | None, typer.Option(metavar="REF", help="With --base: the branch, if not HEAD.")] = None,
    request: Annotated[
        str | None,
        typer.Option(metavar="N", help="With --base: the pull request whose comments count. Else SWARM_DAO_REQUEST."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Judge a diff: in enforce mode, a critical file lands only as part of an approved change.

    It asks no model and runs no test, where `review` asks whether the code is right.
    """
    if staged == (base is not None) or (staged and head):
        raise InputError("Say which diff to judge.", "Give --staged, or --base REF such as --base origin/main.")
    if base is not None and not base.strip():
        raise InputError("--base is empty.", "Name the branch to merge into, such as origin/main.")

    if request is None and not staged:
        number = request_number(os.environ.get("SWARM_DAO_REQUEST", ""), "SWARM_DAO_REQUEST")
    else:
        number = request_number(request or "", "--request")

    dao = open_session(create=True, adopt=False)
    found = check.check(dao, base=base, head="HEAD" if head is None else head, request=number)
    if as_json:
        print_json(found.json())
    elif on_actions():
        say(*annotations(found), *map(defused, check_lines(found)))
    else:
        say(*check_lines(found))
    answer_no(when=not found.passed)


@hooks.command()
def install(as_json: Json = False) -> None:
    """Run `check --staged` before each commit. A hook that you already have is kept, and runs first."""
    hook = pre_commit_hook.install(Places.around(".").root)
    if as_json:
        print_json({"hook": str(hook.path), "kept": hook.kept and str(hook.kept)})
        return
    say(
        printable(f"Installed {hook.path}."),
        *([printable(f"Your own hook is now {hook.kept}, and still runs first.")] if hook.kept else []),
        *next_lines("A hook can be skipped, so also run `swarm-dao check --base` in CI: see docs/ci.md."),
    )


@hooks.command("pre-commit")
def pre_commit(
    files: Annotated[list[str] | None, typer.Argument(help="The files that the framework lists.")] = None,
    as_json: Json = False,
) -> None:
    """Run `check` for the pre-commit framework: on its --from-ref and --to-ref, or else on what is staged."""
    if refs := pre_commit_framework.asked_range():
        check_command(base=refs[0], head=refs[1], as_json=as_json)
    else:
        pre_commit_framework.require_staged(Places.around(".").root, files or [])
        check_command(staged=True, as_json=as_json)


@hooks.command()
def uninstall(as_json: Json = False) -> None:
    """Remove the hook, and put back the one that you had."""
    removed = pre_commit_hook.uninstall(Places.around(".").root)
    if as_json:
        print_json({"removed": removed and str(removed)})
    else:
        say(printable(f"Removed our hook from {removed}.") if removed else "Our hook is not installed.")
