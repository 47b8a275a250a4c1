"""The seven documents of a decision, made only from its record. What nobody said is marked unknown."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from swarm_dao_core.governance.checklist import checklist
from swarm_dao_core.governance.events import Executed, Rated, RolledBack
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import CRITIC
from swarm_dao_core.governance.survey import is_test
from swarm_dao_core.governance.vocabulary import Outcome, Position
from swarm_dao_core.markdown import code, document, inline, quote, section
from swarm_dao_core.panel.alternatives import option_text
from swarm_dao_core.panel.notes import Note
from swarm_dao_core.text import bullets, one_line
from swarm_dao_core.views.verdict import dissent, headline, objections, voices

from . import passages
from .passages import listed, noted, some_of
from .plan import Plan, PlanSource
from .planner import DELIVERY, plan_for

_NO_CRITERIA = "the proposal gives no acceptance criteria"
_NO_METRICS = "the proposal gives no success metrics"
_NO_DRY_RUN = "no dry run has looked at the files"
_NO_GATES = "the gates have not run"
PLAN_SOURCES = {
    PlanSource.SEAT: "From the delivery seat's answer.",
    PlanSource.DERIVED: "Derived from the scope and the acceptance criteria.",
    PlanSource.FILE: "From a plan file.",
}


class Kind(StrEnum):
    """Which document. It is also the name of its file."""

    DECISION_BRIEF = "decision-brief"
    ADR = "adr"
    RISK_REPORT = "risk-report"
    PRD = "prd"
    IMPLEMENTATION_PLAN = "implementation-plan"
    TEST_PLAN = "test-plan"
    RELEASE_PACKET = "release-packet"


class Artefact(NamedTuple):
    """One document."""

    kind: Kind
    markdown: str


def artefact(kind: Kind, proposal: Proposal) -> Artefact:
    return Artefact(kind, f"{_WRITERS[kind](proposal)}\n")


def decision_brief(proposal: Proposal) -> str:
    """The verdict, what it is about and who disagreed. Also the body of a pull request."""
    against = dissent(proposal)
    others = (f"{v.name}, {v.position}: {one_line(v.reasoning, 300)}" for v in voices(proposal) if v not in against)
    return document(
        passages.title("Decision brief", proposal),
        passages.byline(proposal),
        passages.verdict(proposal),
        section("Proposal", passages.purpose(proposal)),
        passages.scope(proposal),
        section("Acceptance criteria", listed(proposal.content.acceptance_criteria), or_unknown=_NO_CRITERIA),
        section("Dissent", objections(proposal)),
        section(
            "Other votes" if against else "Votes", listed(others), or_unknown="" if against else "nobody has voted"
        ),
    )


def _adr(proposal: Proposal) -> str:
    """MADR 4, with its headings and front matter."""
    import yaml  # noqa: PLC0415 - slow to load

    content, said = proposal.content, voices(proposal)
    accepted = proposal.outcome is Outcome.APPROVED
    status = "proposed" if proposal.outcome is not Outcome.REJECTED else "rejected"
    deciders = [*(voice.name for voice in said), *(word.person for word in proposal.approvals)]
    header = {
        "status": ("deprecated" if proposal.ending else "accepted") if accepted else status,
        "date": (proposal.decided_at or proposal.created_at)[:10],
        "decision-makers": list(dict.fromkeys(map(one_line, deciders))),
    }
    options = [*noted(proposal, Note.OPTION)]
    if weighed := proposal.considered:
        options += [
            *map(option_text, weighed.options),
            f"Their {'unverified ' * bool(weighed.fault)}synthesis, {weighed.synthesis}",
        ]
    outcome = f'Chosen option: "{inline(content.title)}".' if accepted else "No option is chosen."
    consequences = [
        *(f"Good, because {v.name} says: {v.reasoning}" for v in said if v.position is Position.FOR and v.reasoning),
        *(f"Bad, because {v.name} says: {v.reasoning}" for v in said if v.position is Position.AGAINST and v.reasoning),
        *(f"Bad, because of a risk: {risk}" for risk in noted(proposal, Note.RISK)),
    ]
    if proposal.by_rule_panel:  # its checks say nothing of merit
        consequences = []
    return document(
        f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True)}---",
        f"# {inline(content.title)}",
        section("Context and Problem Statement", passages.purpose(proposal)),
        section("Decision Drivers", listed(content.success_metrics)),
        section("Considered Options", listed([content.title, *options]), "" if options else "No seat named another."),
        section("Decision Outcome", f"{outcome} {headline(proposal)}.", passages.verdict(proposal)),
        section("Consequences", listed(consequences), or_unknown="no seat has weighed them", level=3),
        section("Confirmation", listed(content.acceptance_criteria), or_unknown=_NO_CRITERIA, level=3),
        section(
            "More Information",
            f"Proposal {proposal.name}, uid {code([proposal.uid])}.",
            f"It supersedes proposal {code([proposal.follows])}." if proposal.follows else "",
        ),
    )


def _risk_report(proposal: Proposal) -> str:
    scores = (f"{b.seat}: {b.risk_score:g} of 10" for b in proposal.ballots if b.risk_score is not None)
    faults = (f"{f.text} {f.fix} ({b.seat})" for b in proposal.ballots for f in b.findings if f.fix)
    looked = proposal.dry_run
    reach = (looked and some_of(looked.critical_files, looked.critical_count)) or code(proposal.critical)
    reach = reach or ("The dry run found none in scope." if looked else "")
    gates = proposal.control.gates if proposal.control else ()
    failed = listed(f"{g.gate_id} ({g.severity}): {g.message}" for g in gates if g.waived or not g.passed)
    critic_dissents = any(voice.name == CRITIC for voice in dissent(proposal))
    return document(
        passages.title("Risk report", proposal),
        passages.byline(proposal),
        passages.verdict(proposal),
        section("Risk scores", listed(scores), or_unknown="no seat gave one"),
        section("Risks named", listed([*noted(proposal, Note.RISK), *faults]), or_unknown="no seat listed any"),
        section("Dissent", objections(proposal)),
        "" if critic_dissents else passages.view_of(proposal, CRITIC),
        section("Critical paths", reach, or_unknown=_NO_DRY_RUN),
        section("Critical code that depends on the scope", code(looked.critical_dependants if looked else ())),
        section("Gates", failed or (f"All {len(gates)} passed." if gates else ""), or_unknown=_NO_GATES),
        passages.way_back(proposal),
    )


def _prd(proposal: Proposal) -> str:
    content = proposal.content
    requirements = (f"R{number}. {text}" for number, text in enumerate(content.acceptance_criteria, 1))
    return document(
        passages.title("Product requirements", proposal),
        passages.byline(proposal),
        section("Objective", passages.purpose(proposal)),
        section("Requirements", listed(requirements), or_unknown=_NO_CRITERIA),
        passages.scope(proposal),
        section("Success metrics", listed(content.success_metrics), or_unknown=_NO_METRICS),
        *(passages.view_of(proposal, seat) for seat in ("strategist", "researcher", "spec-writer")),
        section("Open questions", listed(noted(proposal, Note.QUESTION)), or_unknown="no seat listed any"),
    )


def plan_markdown(plan: Plan) -> str:
    tasks = []
    for task in plan.tasks:
        details = [f"Paths: {code(task.paths)}"]
        details += [f"After: {', '.join(task.depends_on)}"] if task.depends_on else []
        details += [f"Meets: {inline(criterion)}" for criterion in task.criteria]
        tasks.append(f"**{task.id}** {inline(task.title)}\n{bullets(details, '  -')}")
    return document(
        " ".join([PLAN_SOURCES[plan.source], *map(inline, plan.notes)]),
        bullets(tasks),
        f"No task claims these criteria:\n\n{listed(plan.unclaimed)}" if plan.unclaimed else "",
    )


def _implementation_plan(proposal: Proposal) -> str:
    effort = f"The seats' mean score is {proposal.score.axes.effort:g} of 10." if proposal.score else ""
    return document(
        passages.title("Implementation plan", proposal),
        passages.byline(proposal),
        section("Proposals that come first", code(proposal.needs)),
        section("Tasks", plan_markdown(plan_for(proposal))),
        section("Effort", effort, or_unknown="the seats gave no scores"),
        *(passages.view_of(proposal, seat) for seat in ("architect", DELIVERY)),
        passages.way_back(proposal),
    )


def _test_plan(proposal: Proposal) -> str:
    looked = proposal.dry_run
    in_scope = code(filter(is_test, looked.files if looked else ()))
    reaching = some_of(looked.tests, looked.test_count) if looked else ""
    existing = document(in_scope and f"In scope: {in_scope}.", reaching and f"Reaching the scope: {reaching}.")
    return document(
        passages.title("Test plan", proposal),
        passages.byline(proposal),
        section("Acceptance checks", listed(proposal.content.acceptance_criteria, "- [ ]"), or_unknown=_NO_CRITERIA),
        section("Tests that the seats ask for", listed(noted(proposal, Note.TEST), "- [ ]"), or_unknown="none listed"),
        section("Risks to cover", listed(noted(proposal, Note.RISK), "- [ ]")),
        section("Existing tests", existing or "The dry run listed none." * bool(looked), or_unknown=_NO_DRY_RUN),
    )


def _release_packet(proposal: Proposal) -> str:
    content = proposal.content
    checks = (
        f"[{'x' if item.checked else ' '}] {inline(item.label + f': {item.evidence}' * item.checked)}"
        for item in (checklist(proposal) if proposal.control else ())
    )
    events = [(f"{act.at[:10]}, {act.by}", act.event) for act in proposal.acts]
    delivered = (f"{when}: {event.result}" for when, event in events if isinstance(event, Executed | RolledBack))
    ratings = (f"{when}: {event.score} of 5. {event.comment}" for when, event in events if isinstance(event, Rated))
    return document(
        passages.title("Release packet", proposal),
        passages.byline(proposal),
        section("Version", or_unknown="the record names none"),
        section("Changelog entry", listed([f"{content.title} (proposal {proposal.name})"])),
        section("Release notes", quote(content.description)),
        section("Execution", listed(delivered) or "It has not been executed."),
        section("Checklist", bullets(checks), or_unknown=_NO_GATES),
        section("What to watch", listed(content.success_metrics), or_unknown=_NO_METRICS),
        passages.way_back(proposal),
        section("Ratings", listed(ratings)),
    )


_WRITERS: dict[Kind, Callable[[Proposal], str]] = {
    Kind.DECISION_BRIEF: decision_brief,
    Kind.ADR: _adr,
    Kind.RISK_REPORT: _risk_report,
    Kind.PRD: _prd,
    Kind.IMPLEMENTATION_PLAN: _implementation_plan,
    Kind.TEST_PLAN: _test_plan,
    Kind.RELEASE_PACKET: _release_packet,
}
