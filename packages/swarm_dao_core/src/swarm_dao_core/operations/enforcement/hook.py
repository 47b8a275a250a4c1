"""`check --staged`: what may be committed. It is looser than CI, so work can be committed before it is approved."""

from collections.abc import Iterator

from swarm_dao_core.advice import advise, command, sentences
from swarm_dao_core.enforcement.check.approvals import brought_approvals
from swarm_dao_core.enforcement.check.cover import matched
from swarm_dao_core.enforcement.check.landing import landing_of
from swarm_dao_core.enforcement.check.part import DAMAGED_RECORD, Critical, Part
from swarm_dao_core.enforcement.guard import Grants, Ruling, judge, needs_grant
from swarm_dao_core.enforcement.owners import places
from swarm_dao_core.governance.change import ChangedFile
from swarm_dao_core.governance.config import LOG_FOLDER, Config
from swarm_dao_core.governance.events import Reviewed
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations.context import Context
from swarm_dao_core.record.summary import Query
from swarm_dao_core.text import listing

from . import parts
from .guard import Guard
from .place import unsaved_proposals

_APPROVE = advise("An approver can approve what is staged: {}.", command("approve", reason="TEXT"))
_REVIEW = advise("To commit now and have it approved afterwards, run {}.", command("review"))


def commit_rulings(caller: Context, part: Part) -> list[Ruling]:
    dao = caller
    if part.prefix != part.landing.clone.prefix:
        store, project = caller.project.beside(part.prefix)
        dao = Context(store, caller.host, project)
    with dao.store.steady():
        return list(_rulings(dao, part))


def _rulings(dao: Context, part: Part) -> Iterator[Ruling]:
    clone = part.landing.clone
    grants = Guard(dao).grants_now(part.config, [it.name for it in part.critical.values()])
    ruled = [_granted(it, part.config, grants) for it in part.critical.values()]
    if not any(ruling.refused for ruling in ruled):
        yield from ruled
        return
    default = clone.default_branch()
    base = default.tip if default and default.name != clone.current_branch() else None
    base = base if base and clone.merge_base(base, "HEAD") else None
    excused = _as_on_base(part, base) if base else {}
    if clone.resolve("HEAD") and dao.store.find(Query(has_change=True, limit=1)).rows:
        excused |= _excused(dao, part, base)
    others = sentences(_REVIEW if base else "", _APPROVE, "Or begin with a proposal.")
    steps: dict[str | None, str] = {}  # one for all the files that no proposal covers
    for ruling in ruled:
        if ruling.refused and ruling.path in excused:
            yield Ruling(ruling.path, ruling.rule, proposal=excused[ruling.path])
        elif ruling.refused:
            steps[ruling.proposal] = steps.get(ruling.proposal) or sentences(others, ruling.next_step)
            yield ruling._replace(next_step=steps[ruling.proposal])
        else:
            yield ruling


def _granted(file: Critical, config: Config, grants: Grants) -> Ruling:
    rule, governance, _ = file.protection
    if file.protection is DAMAGED_RECORD or (names := places(file.name, file.change, config)) == [file.name]:
        return needs_grant(file.name, rule, grants, governance=governance)._replace(path=file.change.path)
    rulings = filter(None, (judge(name, config, grants) for name in names))
    return max(rulings, key=lambda ruling: ruling.refused)._replace(path=file.change.path)


def _as_on_base(staged: Part, base: str) -> dict[str, str | None]:
    on_base = staged.landing.clone.blobs(base, staged.critical)
    return {path: None for path, it in staged.critical.items() if on_base.get(path) == it.change.after}


def _excused(dao: Context, staged: Part, base: str | None) -> dict[str, str | None]:
    """The staged paths that were reviewed or approved, each with its proposal.

    `base` is the default branch, if this is another.
    """
    clone, changes = staged.landing.clone, {path: it.change for path, it in staged.critical.items()}
    landing = landing_of(clone, base or staged.landing.base, clone.next_commit())
    whole = parts.part_of(dao, landing, staged.prefix, staged.config, parts.on_this_machine)
    excused: dict[str, str | None] = {}

    def allow(files: tuple[ChangedFile, ...], proposal: str | None) -> None:
        excused.update(
            {it.path: proposal for it in files if it.path in changes and it.change.after == changes[it.path].after}
        )

    if base:
        brought: list[Proposal] = [folded.proposal for folded in whole.records.brought() if folded.proposal]
        unsaved = unsaved_proposals(dao, whole)
        for proposal in (*brought, *unsaved):
            for review in () if proposal.ending else proposal.happened(Reviewed):
                allow(review.files, proposal.name)
        if left_out := [it.name for it in unsaved if it.name in excused.values()]:
            dao.note(
                f"The review of proposal {listing(left_out)} is not in this commit, so no approver will see it or its "
                f"findings. Commit it too: `git add {LOG_FOLDER}`."
            )
    approvals = [approval for approval in brought_approvals(whole, dao.project.watch) if not approval.lack]
    for approval in approvals:  # its files may be committed one at a time
        allow(approval.files, approval.proposal)
    for approval in matched(whole, approvals):
        excused |= {} if approval.lack else {file.path: approval.proposal for file in approval.files}
    return excused
