"""Judging a branch that someone wrote by hand, as `ship` judges its workers."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

import attrs

from swarm_dao_core.advice import Reply, advise, command, option, sentences
from swarm_dao_core.diff import Change, project_changes
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import total_usage
from swarm_dao_core.governance.change import ReviewResult, listed
from swarm_dao_core.governance.config import CONFIG_PATH, LOG_FOLDER, Mode, in_a_log
from swarm_dao_core.governance.from_change import scope_of
from swarm_dao_core.governance.guidance import standing
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Outcome
from swarm_dao_core.markdown import titled_list
from swarm_dao_core.operations import landed, ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.enforcement.approve import changed_paths, open_for
from swarm_dao_core.operations.enforcement.branch_record import add_to_checkout, record_files
from swarm_dao_core.operations.enforcement.place import place_of
from swarm_dao_core.operations.enforcement.waiting import Waiting
from swarm_dao_core.operations.shipping.options import Options, reviewers, setup_for
from swarm_dao_core.operations.shipping.run_context import RunContext
from swarm_dao_core.paths import critical_reach
from swarm_dao_core.review.checks import failed
from swarm_dao_core.review.secret_files import untracked_secret_files
from swarm_dao_core.shipping.run import Milestone, RoleModels, Run
from swarm_dao_core.shipping.run_json import audit_json, caveats, check_json
from swarm_dao_core.shipping.run_report import cost, judgement_lines
from swarm_dao_core.shipping.workspace import REVIEW_PREFIX
from swarm_dao_core.text import listing
from swarm_dao_core.views.proposal_json import proposal_json

_READY = "It is ready to merge, with its record in .dao/log."


class Review(NamedTuple):
    """`faults` are what fails the branch. `unverified` says why the checks prove nothing, if so.

    `approval` says how to get the one that it still needs.
    """

    proposal: Proposal
    run: Run
    faults: Sequence[str]
    unverified: str
    notes: Sequence[str]
    approval: str = ""

    @property
    def result(self) -> ReviewResult:
        if self.faults:
            return ReviewResult.FAILED
        return ReviewResult.UNVERIFIED if self.unverified else ReviewResult.PASSED

    def report(self) -> Reply:
        run, name, verified = self.run, self.proposal.name, self.run.on_head(Milestone.VERIFIED)
        facts = [f"Changes: {listing(run.latest[Milestone.CHECKED].files, 12)}", *judgement_lines(run)]
        facts += [f"Verifier: {verified.detail}"] if verified and not verified.error else []
        facts += [f"Cost: {cost(total_usage(run.calls))}"] if run.calls else []
        step = {
            "failed": "Mend that, and review it again.",
            "unverified": advise("Review it again with {} COMMAND.", option("check")),
            "passed": self.approval or ("It has landed." if self.proposal.landed else _READY),
        }[self.result]
        return Reply(
            "\n\n".join(
                [
                    f"**Review {self.result}: proposal {name}, {run.setup.title}**",
                    *titled_list("What fails it", self.faults),
                    *titled_list(f"Commit {run.head[:7]}, against {run.setup.base[:7]}", facts),
                    *titled_list("Needs a person", [*filter(None, [self.unverified]), *self.notes]),
                ]
            ),
            step,
        )

    def json(self) -> dict[str, Any]:
        checked = self.run.latest[Milestone.CHECKED]
        review: dict[str, Any] = {"result": self.result, "base": self.run.setup.base, "commit": self.run.head}
        review |= {"unverified": self.unverified or None, "sandbox": self.run.sandbox}
        return proposal_json(self.proposal) | {
            "result": self.result,
            "nextStep": self.report().next_step,
            "review": {
                **review,
                "faults": self.faults,
                "changes": checked.files,
                "checks": [check_json(result) for result in checked.checks],
                "audit": audit_json(self.run.latest[Milestone.AUDITED]),
                "needsPerson": self.notes,
            },
        }


def review(
    dao: Context,
    ref: Ref | None = None,
    *,
    base: str | None = None,
    head: str | None = None,
    **options: Unpack[Options],
) -> Review:
    """Run the scope rules, the checks, the verifier and the security gate on a change, and record the result.

    The base is the default branch and the head is the working tree, unless the proposal has landed. With no `ref`
    it uses the branch's proposal, or opens one.
    """
    space, change = dao.project.workspace(), _change(dao, ref, base, head)
    place = change.place
    start = space.merge_base(place.base, place.head) or place.base
    changes = [it for it in project_changes(space, start, place.head) if not _is_record(it)]
    if not changes:
        raise InputError(
            f"{place.head_name} adds nothing to {place.base_name}.",
            advise("Give as {} the branch that the work will be merged into.", option("base")),
        )
    verifier, auditor = reviewers(dao, options.get("model"))
    proposal = _proposal(dao, change)
    crew = RoleModels(verifier=verifier, auditor=auditor)
    setup = setup_for(dao, proposal, options, base=start, crew=crew, tasks=())
    run = Run(attrs.evolve(setup, id=REVIEW_PREFIX + proposal.uid))
    run.head = place.head
    context = RunContext(dao, proposal, run, stored=False)
    with space.runs.claim(proposal.uid):
        context.checker.remove_worktrees()  # of a review that was killed
        try:
            faults = _judge(context, changes)
        finally:
            context.checker.remove_worktrees()
    notes = caveats(run)
    if proposal.ending or not (proposal.outcome is Outcome.APPROVED or proposal.from_change or proposal.landed):
        notes.append(f"Proposal {proposal.name} is {standing(proposal)}, so it does not authorise this change.")
    if head == "HEAD" and (unsaved := space.uncommitted()):
        notes.append(f"Your uncommitted changes to {listing(unsaved)} were not reviewed.")
    if (
        head is None
        and change.place.checked_out
        and (secret := untracked_secret_files(change.clone, change.clone.unstaged()))
    ):
        notes.append(f"These untracked secret files were left out: {listing(secret)}. Stage any that belongs.")
    notes += [f"{word.person} ({word.kind}) waived {name}: {word.reason}" for name, word in context.waived.items()]
    found = Review(proposal, run, faults, "" if faults else context.why_unverified(), notes)
    return _recorded(dao, change, found)


def _change(dao: Context, ref: Ref | None, base: str | None, head: str | None) -> Waiting:
    clone = dao.project.clone()
    named = None if ref is None else ledger.show(dao, ref)
    if named and base is None and head is None and (arrived := landed.landing(dao, named)):
        base, head = f"{arrived.first[:12]}^", arrived.commit
    working = None if head else [path for path in clone.unstaged() if not in_a_log(path)]
    return Waiting(dao, clone, place_of(clone, base, head, uncommitted=working), named.uid if named else None)


def _proposal(dao: Context, change: Waiting) -> Proposal:
    """One that was opened for a change has its scope follow the diff, until someone votes on it."""
    if (proposal := change.proposal) is None:
        return open_for(change.dao, change)
    if proposal.from_change and not (proposal.round or proposal.votes or proposal.landed or proposal.ending):
        content = attrs.evolve(proposal.content, affected_paths=scope_of(changed_paths(change)))
        critical = critical_reach(content.affected_paths, settings.config(dao).all_critical_paths)
        edits = [events.Edited(content=content, critical=critical)] * (content != proposal.content)
        return ledger.change(change.dao, proposal.uid, lambda _latest: edits)
    return proposal


def _recorded(dao: Context, change: Waiting, found: Review) -> Review:
    """The record goes into this checkout, unstaged, whichever branch was reviewed."""
    start, uid = found.run.setup.base, found.proposal.uid
    files = (it for it in change.clone.changes(start, found.run.head) if not in_a_log(it.path))
    reviewed = events.Reviewed(files=listed(files), result=found.result, base=start)
    proposal = ledger.change(change.dao, uid, lambda _latest: [reviewed])
    add_to_checkout(dao, record_files(change.dao, proposal))
    after = Waiting(dao, change.clone, change.place, uid)
    if proposal.landed or after.part.config.mode is not Mode.ENFORCE or not after.needs:
        return found._replace(proposal=proposal)
    approve = command("approve", proposal.name, **after.refs())
    step = advise("Its critical files need the approval of {}: {}.", " and ".join(after.needs), approve)
    return found._replace(proposal=proposal, approval=sentences("Commit it." * change.place.checked_out, step))


def _judge(context: RunContext, changes: Sequence[Change]) -> list[str]:
    model = context.setup.crew.verifier
    context.begin()
    context.step("baseline", context.baseline)
    checked = context.step("checks", lambda: context.check_head(changes))
    faults = [*context.diff_faults(changes, ()), *(result.complaint for result in failed(checked.checks))]
    faults += [checked.detail] if checked.error and not checked.checks else []
    audited = context.step("security gate", context.audit)
    faults += [
        sentences(f"{it}{'.' * bool(it.id)}", context.how_to_waive([it])) for it in audited.findings if it.blocks
    ]
    if model and not any(finding.id for finding in audited.findings):
        verified = context.step("verifier", lambda: context.verify_head(model))
        faults += [verified.feedback] if verified.error else []
    return [*faults, *filter(None, [context.tampering()])]


def _is_record(change: Change) -> bool:
    """A branch may carry its decision, and a project's first settings."""
    return change.before is None and (change.path.startswith(f"{LOG_FOLDER}/") or change.path == CONFIG_PATH)
