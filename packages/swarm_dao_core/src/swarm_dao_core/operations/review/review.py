"""`review`: any change, on a branch, in a range of commits or in the working tree."""

import re
from collections.abc import Sequence
from typing import Unpack

import attrs

from swarm_dao_core.advice import advise, command, option, sentences
from swarm_dao_core.diff import Change, with_texts
from swarm_dao_core.enforcement.findings import how_to_waive
from swarm_dao_core.errors import DaoError, InputError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.change import ReviewResult
from swarm_dao_core.governance.config import CONFIG_PATH, LOG_FOLDER, Mode
from swarm_dao_core.governance.findings import Evidence, Finding, Origin
from swarm_dao_core.governance.from_change import content_of_change
from swarm_dao_core.governance.guidance import standing
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Outcome, ProposalType
from swarm_dao_core.operations import landed, ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.drafts import one_file
from swarm_dao_core.operations.enforcement import parts
from swarm_dao_core.operations.enforcement.approve import changed_paths, open_for
from swarm_dao_core.operations.enforcement.branch_record import leave_in_checkout
from swarm_dao_core.operations.enforcement.place import place_of
from swarm_dao_core.operations.enforcement.waiting import Waiting
from swarm_dao_core.operations.evidence import require_reviewable
from swarm_dao_core.operations.models import offer_agent
from swarm_dao_core.paths import critical_reach
from swarm_dao_core.ports import Progress
from swarm_dao_core.review.check_report import check_caveats
from swarm_dao_core.review.checks import CheckResult, failed
from swarm_dao_core.review.outcome import Review
from swarm_dao_core.review.secret_files import untracked_secret_files
from swarm_dao_core.shipping.workspace import REVIEW_PREFIX
from swarm_dao_core.text import listing

from .case import Case
from .checker import Baseline, Checker, InstallError
from .judge import Judgement, judge, keep
from .options import ReviewOptions, check_setup, reviewer_models, unrun_checks
from .tampering import Watchman
from .unrun import asking_from, require_unsteered

NOT_POSTED = "The review was not posted, so any comment there is out of date."
_ID = re.compile(r"[a-z]+-[0-9a-f]+")


@one_file
def review(
    dao: Context,
    ref: Ref | None = None,
    *,
    base: str | None = None,
    head: str | None = None,
    run: bool = True,
    post: bool = False,
    request: int | None = None,
    forge: str | None = None,
    **options: Unpack[ReviewOptions],
) -> Review:
    """Run the checks, the secret scan and the diff rules on a change, have the reviewers read it, and record that.

    `ref` is a proposal, a branch or `BASE..HEAD`. The base is the default branch and the head is the working tree,
    unless the proposal has landed. With no proposal named it uses the branch's, or opens one. With `run=False` it runs
    none of the change's code, takes its settings from the base, and believes only signed waivers.

    `post` keeps one comment up to date on the pull request: `request`, or else CI's or the branch's. If that fails, the
    result stands, and its last note says why.
    """
    if (request is not None or forge) and not post:
        raise InputError("A request or a forge is named only to post there.", advise("Add {}.", option("post")))
    if request is not None and request < 1:
        raise InputError(f"There is no request {request}.", "Give its number.")
    change, unstaged = _change(dao, ref, base, head)
    space, place, part = dao.project.workspace(), change.place, change.part
    start = space.merge_base(place.base, place.head) or place.base
    unread = _not_reviewed(change, head, unstaged)
    changes = _changes(change, start, unread)
    require_reviewable(dao, start, place.head, changes)
    config = settings.config(dao) if run else part.config
    models = reviewer_models(
        dao, options.get("model"), (settings.rules(dao) if run else part.records.rules).default_model
    )
    if not models:
        offer_agent(dao)
    if not run:
        require_unsteered(change, start, models)
    setup = check_setup(dao, options, "", start) if run else None
    proposal = _proposal(dao, change)
    checker = Checker(dao, attrs.evolve(setup, id=REVIEW_PREFIX + proposal.uid), Baseline()) if setup else None
    case = Case(
        dao=dao,
        proposal=ledger.with_predecessors(change.dao, proposal),
        base=start,
        head=place.head,
        changes=changes,
        models=models,
        ask=dao.ask if run else asking_from(dao, place.base),
        commands=setup.checks if setup else unrun_checks(dao, options, place.base, config),
        checker=checker,
        critical=tuple(dict.fromkeys((*part.config.all_critical_paths, *config.all_critical_paths))),
        trust=(parts.on_this_machine if run else parts.in_ci)(dao, config),
        elsewhere=[it.finding for it in change.findings if it.proposal.uid != proposal.uid and it.finding.is_open],
        guided_by=start if run else place.base,
    )
    checks, judgement = _run_and_judge(case, checker) if checker else ((), judge(case))
    # The record goes into this checkout, unstaged, whichever branch was reviewed.
    proposal = keep(change.dao, proposal, judgement)
    leave_in_checkout(dao, change.dao, proposal)
    notes = [*judgement.notes, *check_caveats(checks), *_caveats(proposal), *unread]
    notes += filter(None, [checker.sandbox_advice()]) if checker and any(it.exit_code for it in checks) else ()
    found = Review(
        proposal=proposal,
        recorded=judgement.event,
        head=place.head,
        prefix=space.prefix,
        changes=[it.path for it in changes],
        findings=judgement.findings,
        checks=checks,
        sandbox=setup.sandbox if setup else None,
        calls=judgement.calls,
        notes=notes,
    )
    found = found._replace(next_step=_next_step(dao, change, found, here=run or place.checked_out))
    if not post:
        return found
    from swarm_dao_core.operations.forge.post_review import post_review  # noqa: PLC0415 - only with a forge

    step, branch = _next_step(dao, change, found, here=False), place.branch.name if place.branch else None
    try:
        url = post_review(dao, found, step, config=config, branch=branch, request=request, forge=forge)
    except DaoError as error:
        dao.note(unposted := sentences(NOT_POSTED, error.message))
        return found._replace(notes=[*notes, unposted])
    return found._replace(next_step=sentences(found.next_step, f"The review is posted on {url}"))


def _change(dao: Context, ref: Ref | None, base: str | None, head: str | None) -> tuple[Waiting, Sequence[str]]:
    """With the paths that it took from the working tree."""
    clone = dao.project.clone()
    if ref is not None and head is None and ledger.names_a_branch(dao, ref):
        first, dots, last = str(ref).replace("...", "..").rpartition("..")
        ref, base, head = None, (first or "HEAD") if dots and not base else base, last or "HEAD"
    named = None if ref is None else ledger.show(dao, ref)
    if named and base is None and head is None and (arrived := landed.landing(dao, named)):
        base, head = f"{arrived.first[:12]}^", arrived.commit
    working = None if head else clone.unstaged()
    place = place_of(clone, base, head, uncommitted=working)
    return Waiting(dao, clone, place, named.uid if named else None), working or ()


def _changes(change: Waiting, start: str, unread: Sequence[str]) -> list[Change]:
    """Without what a branch may carry besides: its decision, and a project's first settings."""
    clone, place = change.clone, change.place

    def is_record(it: Change) -> bool:
        path = it.path.removeprefix(clone.prefix)
        return it.before is None and (path.startswith(f"{LOG_FOLDER}/") or path == CONFIG_PATH)

    if changes := [it for it in clone.changes(start, place.head) if not is_record(it)]:
        return with_texts(clone, changes)
    raise InputError(
        sentences(f"{place.head_name} adds nothing to {place.base_name}.", *unread),
        advise("Give as {} the branch that the work will be merged into.", option("base")),
    )


def _proposal(dao: Context, change: Waiting) -> Proposal:
    """One that was opened for a change has its scope follow the diff, until someone votes on it."""
    if (proposal := change.proposal) is None:
        return open_for(change.dao, change)
    if proposal.from_change and not (proposal.round or proposal.votes or proposal.landed or proposal.ending):
        now = content_of_change(changed_paths(change), ())
        kind = now.type if now.type is ProposalType.GOVERNANCE_CHANGE else proposal.content.type
        content = attrs.evolve(proposal.content, affected_paths=now.affected_paths, type=kind)
        critical = critical_reach(content.affected_paths, settings.config(dao).all_critical_paths)
        edits = [events.Edited(content=content, critical=critical)] * (content != proposal.content)
        return ledger.change(change.dao, proposal.uid, lambda _latest: edits)
    return proposal


def _run_and_judge(case: Case, checker: Checker) -> tuple[Sequence[CheckResult], Judgement]:
    space = case.dao.project.workspace()
    with space.runs.claim(case.proposal.uid):
        checker.remove_worktrees()  # of a review that was killed
        watchman = Watchman(case.dao, case.proposal.uid, checker.setup.sandbox)
        try:
            checks, faults = _checked(case, checker)
            unverified = "" if faults else checker.why_unverified(checks, must_mend=case.must_mend)
            return checks, judge(case, faults=[*faults, *filter(None, [watchman.tampering()])], unverified=unverified)
        finally:
            checker.remove_worktrees()


def _checked(case: Case, checker: Checker) -> tuple[Sequence[CheckResult], list[str]]:
    """The checks on the change, and what they have against it. As jobs, the host can interrupt them."""
    host = case.dao.host
    host.report(Progress("baseline", "working"))
    [taken] = host.each([checker.take_baseline])
    host.report(Progress("baseline", "done", taken.summary))
    host.report(Progress("checks", "working"))
    try:
        [checks] = host.each([lambda: checker.check_commit(case.head, case.changes)])
        faults = [result.complaint for result in failed(checks)]
    except InstallError as error:
        checks, faults = (), [error.cause]
    clean = "no new failure" if checks else "there are none"
    host.report(Progress("checks", "failed" if faults else "done", listing(faults) or clean))
    return checks, faults


def _caveats(proposal: Proposal) -> list[str]:
    if proposal.ending or not (proposal.outcome is Outcome.APPROVED or proposal.from_change or proposal.landed):
        return [f"Proposal {proposal.name} is {standing(proposal)}, so it does not authorise this change."]
    return []


def _not_reviewed(change: Waiting, head: str | None, unstaged: Sequence[str]) -> list[str]:
    """Notes on what the working tree has and the change lacks."""
    notes, clone = [], change.clone
    if head == "HEAD" and (unsaved := clone.unstaged()):
        notes.append(f"Your uncommitted changes to {listing(unsaved)} were not reviewed.")
    if secret := untracked_secret_files(clone, unstaged):
        notes.append(f"These untracked secret files were left out: {listing(secret)}. Stage any that belongs.")
    if inside := clone.edited_submodules(unstaged):
        notes.append(f"Uncommitted edits in these submodules were not reviewed: {listing(inside)}. Review them there.")
    return notes


def _next_step(dao: Context, change: Waiting, found: Review, *, here: bool) -> str:
    """Unless it is followed `here`, it is for a clone that lacks this review's record, and so its proposal's number."""
    proposal, recorded = found.proposal, found.recorded
    if found.result is ReviewResult.FAILED:
        blocking = [finding for finding in found.findings if finding.blocks]
        signed = recorded.checks_skipped or bool(change.part.config.approvers)
        waive = how_to_waive(proposal.name, blocking, signed=signed) if here else _waiving_elsewhere(found, blocking)
        unread = not recorded.models and any(it.is_from(Origin.REVIEWER) or it.is_from(Origin.UNMET) for it in blocking)
        closing = advise("Only a reviewer can close its finding, so give {}.", option("model")) if unread else ""
        return sentences("Mend that, and review it again.", closing, waive)
    if found.result is ReviewResult.UNVERIFIED:
        return _after_unverified(recorded)
    if proposal.landed:
        return "It has landed."
    enforces = change.part.config.mode is Mode.ENFORCE
    after = Waiting(dao, change.clone, change.place, proposal.uid) if enforces else None
    if after and after.blocking:
        unsigned = [it.finding for it in after.findings if it.finding.blocks]
        return sentences("CI believes only a signed waiver.", how_to_waive(proposal.name, unsigned, signed=True))
    if not after or not after.needs:
        return "It is ready to merge" + (
            " once its checks pass." if recorded.checks_skipped else ", with its record in .dao/log."
        )
    branch = change.place.branch.name if change.place.branch else "BRANCH"
    approve = command("approve", proposal.name, **after.refs()) if here else command("approve", branch)
    step = advise("Its critical files need the approval of {}: {}.", " and ".join(after.needs), approve)
    # Once it is committed on the default branch, it is no longer a change.
    on_the_base = change.place.base_name == "HEAD"
    commit = (
        "Stage it with .dao/log, and commit it only once it is approved."
        if on_the_base
        else "Commit it, with .dao/log."
    )
    return sentences(commit * (here and change.place.checked_out and not recorded.checks_skipped), step)


def _waiving_elsewhere(found: Review, blocking: Sequence[Finding]) -> str:
    """With no model, another clone finds again what code found, and knows a reviewer's finding by its changed line."""

    def is_found_again(it: Finding) -> bool:
        on_a_line = it.is_from(Origin.REVIEWER) and it.evidence is not Evidence.NOT_FOUND and it.path in found.changes
        return on_a_line or not it.is_from(Origin.REVIEWER)

    # The branch's own record could give any text as an id.
    named = [it for it in blocking if _ID.fullmatch(it.id)]
    if not named:
        return ""
    others = listing(it.id for it in named if not is_found_again(it))
    return sentences(
        advise("Or check out the branch and run {}, which gives its proposal's ID.", command("review", no_run=True)),
        how_to_waive("ID", named, signed=True),
        f"It takes an approver's key. Commit {LOG_FOLDER}, and push.",
        others and f"With no changed line to go by, {others} can be waived only once a review there reports it.",
    )


def _after_unverified(recorded: events.Reviewed) -> str:
    if recorded.not_reviewed or (recorded.models and not recorded.asked):
        return advise("Review it again, or read what is named yourself. {} chooses another model.", option("model"))
    if recorded.checks_skipped:
        return advise("Set SWARM_DAO_MODEL and its provider's key, or review it again with {} MODEL.", option("model"))
    return advise("Review it again with {} COMMAND.", option("check"))
