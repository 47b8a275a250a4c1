"""Tools that read the record."""

from collections.abc import Mapping
from typing import Any

import attrs

from swarm_dao_core.advice import Reply, advise, command
from swarm_dao_core.governance.vocabulary import ProposalType, Status
from swarm_dao_core.markdown import inline
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.record import audit, dashboard, list_status, why
from swarm_dao_core.panel.brief import proposal_text
from swarm_dao_core.record.health import MEASURE_NAMES
from swarm_dao_core.record.summary import Summary, marked_title, state_of
from swarm_dao_core.text import blockquote, bullets

from .results import verdict
from .tool import NoArguments, OneProposal, newest_needed, paged, tool

_AUDIT_PAGE, _TEXT_SHOWN = 50, 6000


@attrs.frozen(kw_only=True)
class Filters:
    status: Status | None = None
    type: ProposalType | None = None
    held: bool = False
    search: str | None = None
    page: int = 1


@attrs.frozen(kw_only=True)
class Trail:
    proposal_id: int | str | None = None
    page: int = 1


@attrs.frozen(kw_only=True)
class Spot:
    path: str
    line: int | None = None


@tool("The decision behind a file or line.", read_only=True)
def dao_why(dao: Context, args: Spot) -> Reply:
    return why.why(dao, args.path, args.line).report()


@tool("List proposals, newest last.", read_only=True)
def dao_list(dao: Context, args: Filters) -> Reply:
    found = list_status.proposals(
        dao, status=args.status, type=args.type, held=args.held, search=args.search, limit=newest_needed(args.page)
    )
    if not found.total:
        return Reply("No proposal matches.", "Put a change to the seats with `dao_decide`.")
    lines = [_line(row) for row in found.rows]
    return Reply(paged(lines, args.page), "Read one with `dao_show`.")


@tool("A proposal with its verdict, dissent and gates. Given a branch, its critical diff.", read_only=True)
def dao_show(dao: Context, args: OneProposal) -> Reply:
    if ledger.names_a_branch(dao, args.proposal_id):
        from swarm_dao_core.operations.enforcement.waiting import waiting_change  # noqa: PLC0415 - for a quick start

        return waiting_change(dao, args.proposal_id).report()
    proposal = ledger.show_in_full(dao, args.proposal_id)
    description = proposal.content.description
    if len(description) > _TEXT_SHOWN:
        description = advise("{}… (cut; {} prints it all)", description[:_TEXT_SHOWN], command("show", proposal.name))
    return verdict(
        proposal, blockquote(proposal_text(attrs.evolve(proposal.content, description=description)).splitlines())
    )


@tool("The audit trail, of all or one proposal.", read_only=True)
def dao_audit(dao: Context, args: Trail) -> Reply:
    trail = audit.audit(dao, args.proposal_id, limit=newest_needed(args.page, _AUDIT_PAGE))
    lines = [
        f"- {row['timestamp'][:19]} #{row['proposal']} {row['action']} by {row['actor']}: {row['details']}"
        for row in trail
    ]
    return Reply(paged(lines, args.page, _AUDIT_PAGE) or "Nothing is on record yet.", "Read one with `dao_show`.")


def _line(row: Summary) -> str:
    about = "; ".join(row.get("faults", ())[:1]) or row["type"]
    return f"- {row['name']} [{state_of(row)}] {marked_title(row)} ({about})"


def standing(board: Mapping[str, Any]) -> str:
    counts = ", ".join(f"{number:,} {name}" for name, number in board["byStatus"].items()) or "none"
    return f"Mode {board['mode']}. Proposals: {counts}. Held for a person: {board['held']:,}."


@tool("Status, health score, and each seat's dissent and absence.", read_only=True)
def dao_dashboard(dao: Context, _args: NoArguments) -> Reply:
    board = dashboard.dashboard(dao)
    measures = ", ".join(f"{MEASURE_NAMES[name]} {value:.0f}" for name, value in board["health"]["metrics"].items())
    header, *seats = (f"| {' | '.join(row)} |" for row in dashboard.seat_rows(board))
    waiting = (row for row in board["forYou"] if row["kind"] != "override")  # those are listed below
    parts = [
        bullets(inline(f"{it['branch'] or it['proposal']} waits: {it['title']} ({it['waits']})") for it in waiting),
        standing(board),
        f"{dashboard.health_line(board)} {measures}.",
        "\n".join([header, "|---" * (header.count("|") - 1) + "|", *seats]) if seats else "",
        "\n".join(
            map(
                _line, [*board["damaged"], *board["overridden"], *(r for r in board["live"] if "awaitsReview" not in r)]
            )
        ),
    ]
    return Reply("\n\n".join(filter(None, parts)), board["nextStep"])
