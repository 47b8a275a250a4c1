"""decide, and its steps: deliberate, record, dry-run, control."""

import re
from pathlib import Path
from typing import Annotated

import typer

from swarm_dao_cli.commands.options import with_fields
from swarm_dao_cli.commands.session import (
    Id,
    Json,
    Model,
    answer_no,
    conclude,
    open_session,
    print_proposal,
    read_argument,
)
from swarm_dao_cli.display.console import next_lines, print_json, say
from swarm_dao_cli.display.verdict import dry_run_lines, gate_lines, heading
from swarm_dao_core import limits
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.draft import Fields
from swarm_dao_core.governance.guidance import next_step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Outcome
from swarm_dao_core.inputs import parse_json
from swarm_dao_core.operations.decisions import decide, deliberate, gates, relay
from swarm_dao_core.text import printable
from swarm_dao_core.views.proposal_json import proposal_json


def names_a_proposal(subject: str) -> bool:
    """Whether an `ID | "text"` argument is an id."""
    return bool(re.fullmatch(r"#?(\d+(-[0-9a-f]+)?|[0-9a-f]{16})", subject.strip().casefold()))


@with_fields
def decide_command(
    fields: Fields,
    subject: Annotated[
        str | None,
        typer.Argument(metavar='[ID | "TEXT"]', help="A proposal, or what should change.", show_default=False),
    ] = None,
    model: Model = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 0 only if it is approved.")] = False,
    as_json: Json = False,
) -> None:
    """Decide a proposal: the seats vote, code counts, and the gates run. The main job.

    It does the work of `propose`, `deliberate` and `control` in one step.
    """
    ref = subject if subject and names_a_proposal(subject) else None
    if subject and not ref:
        if "description" in fields:
            fields.setdefault("title", subject)
        else:
            fields["description"] = subject
        if subject not in fields.values():
            raise InputError("The proposal is given twice.", 'Give "TEXT", or --file, or --title and --description.')
        if re.fullmatch(r"\S+\.(md|json|rst|txt)", subject):
            raise InputError(f"{subject} looks like a file, not a request.", f"Use --file {subject}.")
    proposal = decide.decide(open_session(create=ref is None), ref, model=model, **fields)
    conclude(proposal, as_json=as_json)
    answer_no(when=strict and (proposal.outcome is not Outcome.APPROVED or proposal.ending))


def deliberate_command(
    ref: Id,
    model: Model = None,
    manual: Annotated[bool, typer.Option("--manual", help="Print the prompts, to ask the seats yourself.")] = False,
    as_json: Json = False,
) -> None:
    """Run only the round. Seats that have already voted are not asked again.

    Unlike `decide`, it opens no proposal and runs no gates.
    """
    dao = open_session()
    if not manual:
        conclude(deliberate.deliberate(dao, ref, model=model), as_json=as_json)
        return
    plan = relay.dispatch_plan(dao, ref)
    if as_json:
        dispatch = [{"agentId": seat, "prompt": f"{plan.brief}\n\n{role}"} for seat, role in plan.roles.items()]
        print_json(proposal_json(plan.proposal) | {"dispatch": dispatch})
        return
    say(
        "Ask each seat separately. Its prompt is the brief, followed by its own part.",
        *(printable(f"\n===== {name} =====\n{text}") for name, text in {"brief": plan.brief, **plan.roles}.items()),
        *next_lines(
            'Save the replies as [{"agentId": "critic", "content": "..."}, ...] and run '
            f"`swarm-dao record {plan.proposal.name} --outputs FILE`."
        ),
    )


def record_command(
    ref: Id,
    outputs: Annotated[
        Path, typer.Option(help="JSON: a list of {agentId, content, durationMs?, error?}; - is standard input.")
    ],
    as_json: Json = False,
) -> None:
    """Hand in the seats' replies and count them. They are marked as relayed."""
    given = parse_json(read_argument(outputs, limits.OUTPUTS_BYTES), str(outputs), limit=limits.OUTPUTS_BYTES)
    conclude(relay.record(open_session(), ref, given), as_json=as_json)


def dry_run_command(ref: Id, as_json: Json = False) -> None:
    """Show what a proposal would touch: files, critical paths, overlaps and dependencies."""
    proposal = gates.dry_run(open_session(), ref)
    _print_step(proposal, dry_run_lines(proposal, full=True), as_json)


def control_command(ref: Id, as_json: Json = False) -> None:
    """Run the gates on an approved proposal. Exits 3 if one blocks.

    It judges a proposal before the work; `review` and `check` judge code, and `verify` the record.
    """
    proposal = gates.control(open_session(), ref)
    _print_step(proposal, gate_lines(proposal, full=True), as_json)
    answer_no(when=proposal.control and proposal.control.blockers)


def _print_step(proposal: Proposal, lines: list[str], as_json: bool) -> None:
    if as_json:
        print_proposal(proposal, as_json=True)
    else:
        say(*heading(proposal), *lines, *next_lines(next_step(proposal)))
