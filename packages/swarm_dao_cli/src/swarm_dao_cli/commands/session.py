"""What every command shares: common options, the project's DAO, and how a result is printed."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swarm_dao_cli.display.console import diff_lines, print_json, print_markdown, say
from swarm_dao_cli.display.progress import BOARD
from swarm_dao_cli.host.enforcement.key_host import KeyHost
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.system.files import read_input
from swarm_dao_cli.wiring import wire
from swarm_dao_core import limits
from swarm_dao_core.errors import BlockedError, NotFoundError, RefusedError
from swarm_dao_core.governance.ballot import Confirmation, ConfirmedBy
from swarm_dao_core.governance.config import Mode
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.legacy.first_use import adopt_original
from swarm_dao_core.ports import ConfirmationRequest, Progress
from swarm_dao_core.text import printable, timestamp

if TYPE_CHECKING:
    from swarm_dao_cli.host.enforcement.signatures import Signer
    from swarm_dao_core.governance.proposal import Proposal

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="A proposal's number or uid.", show_default=False)]
IdOrBranch = Annotated[
    str, typer.Argument(metavar="ID | BRANCH", help="A proposal, or a local or fetched branch.", show_default=False)
]
Model = Annotated[
    str | None,
    typer.Option(
        help="claude, codex, gemini, PROVIDER/MODEL, acp:COMMAND or exec:COMMAND. Else SWARM_DAO_MODEL or settings."
    ),
]
Key = Annotated[
    str | None,
    typer.Option(metavar="SSH_KEY", help="Sign with this approver's key: its file, or its .pub if ssh-agent holds it."),
]
_CHECKED_IN_CI = ("approve", "approve change", "rollback")


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def agrees(question: str) -> bool:
    typer.echo(f"{printable(question)} [y/N] ", err=True, nl=False)
    return sys.stdin.readline().strip().casefold() in {"y", "yes"}


class TerminalHost(KeyHost):
    """The local host with a person at a terminal, when there is one, or with the SSH `key` that they named."""

    def report(self, progress: Progress) -> None:
        BOARD.show(progress)

    def attended(self) -> bool:
        return at_terminal()

    def confirm(self, request: ConfirmationRequest) -> Confirmation | None:
        if not at_terminal():
            return super().confirm(request)
        BOARD.close()
        signer = self._signer(request) if self.key is not None or request.action in _CHECKED_IN_CI else None
        # Typing a veto is confirmation enough: it only takes authority away.
        if request.action != "veto":
            if request.details:
                print_markdown(f"{request.details}\n", err=True)
            if request.diff:
                say(*diff_lines(request.diff), "", err=True)
            if not agrees(request.question + (f" It will be signed with {signer.key.label}." if signer else "")):
                raise RefusedError("You did not say yes, so nothing was recorded.")
        at = timestamp(self.now())
        if signer:
            return signer.confirm(request, at)
        return request.word(ConfirmedBy.TERMINAL, self.user(), at)

    def _signer(self, request: ConfirmationRequest) -> "Signer | None":
        config = self.approvers_for(request)
        signer = self.signer(config)
        if signer is None and config.mode is Mode.ENFORCE:
            warning = "No approver's key is at hand, so this will count on this machine but not in CI. See --key."
            say(warning, err=True)
        return signer


def open_session(*, create: bool = False, key: str | None = None, adopt: bool = True) -> Context:
    """The DAO around the working folder. Only commands that may `create` one run without it."""
    places = Places.around(".")
    if not create and not places.dao.is_dir():
        raise NotFoundError(
            f"There is no DAO in {places.root}.", 'Start one with `swarm-dao init` or `swarm-dao decide "TEXT"`.'
        )
    dao = wire(Context, places, TerminalHost(places, key))
    if adopt:
        adopt_original(dao)
    return dao


def read_argument(path: Path, limit: int = limits.DOCUMENT_BYTES) -> bytes:
    """A file named on the command line, where `-` is standard input."""
    return sys.stdin.buffer.read(limit + 1) if str(path) == "-" else read_input(path, limit)


def print_proposal(proposal: "Proposal", *, as_json: bool, full: bool = False) -> None:
    if as_json:
        from swarm_dao_core.views.proposal_json import proposal_json

        print_json(proposal_json(proposal))
    else:
        from swarm_dao_cli.display.verdict import verdict_lines

        say(*verdict_lines(proposal, full=full))


def answer_no(*, when: object) -> None:
    """Exit with 3, after the result has been printed."""
    if when:
        raise typer.Exit(BlockedError.exit_code)


def conclude(proposal: "Proposal", *, as_json: bool) -> None:
    """Print a verdict, and exit with 3 if quorum was missed or a gate blocks."""
    print_proposal(proposal, as_json=as_json)
    blocked = proposal.status == "approved" and proposal.control and proposal.control.blockers
    answer_no(when=blocked or proposal.outcome == "no-quorum")
