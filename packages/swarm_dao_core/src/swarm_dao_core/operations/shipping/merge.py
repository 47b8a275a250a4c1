"""Merging a shipped branch into the checkout: only what was judged and, in enforce mode, approved."""

from collections.abc import Iterator

import attrs

from swarm_dao_core.advice import advise, command, sentences
from swarm_dao_core.diff import Repository, in_project
from swarm_dao_core.errors import BlockedError, NotFoundError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.change import ChangedFile, ReviewResult, listed
from swarm_dao_core.governance.config import LOG_FOLDER, in_a_log
from swarm_dao_core.governance.guidance import next_step, standing
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.enforcement import offers
from swarm_dao_core.planning.branches import branch_name
from swarm_dao_core.planning.snapshots import where_kept
from swarm_dao_core.record.fold import fold_files
from swarm_dao_core.text import listing

from . import runs

Files = frozenset[ChangedFile]


def merge(dao: Context, ref: Ref) -> Proposal:
    """Merge a shipped branch into the checkout. In enforce mode it must pass `check`."""
    proposal, space = ledger.show(dao, ref), dao.project.workspace()
    _require_standing(proposal)
    if proposal.landed and space.merge_base(proposal.landed, "HEAD") != proposal.landed:
        cause = f"Proposal {proposal.name} has already landed on the default branch, in {proposal.landed[:12]}."
        raise RefusedError(cause, "Get it from there, with `git pull` or `git merge`.")
    branch = branch_name(proposal)
    _require_judged(dao, proposal, branch, judged := _tip(dao, proposal, branch))
    offers.require_approved(dao, proposal, branch)
    with dao.store.lock():
        _require_standing(ledger.read_folder(dao, proposal.uid).proposal or proposal)  # a person may have taken long
        tip = _tip(dao, proposal, branch)
        if tip != judged and _files(space, judged, tip):  # an approval adds only log files
            raise RefusedError(f"{branch} has just moved, so it is not merged.", "Merge it again.")
        merged = space.merge(branch, tip, proposal.uid)
    if merged.saved:
        dao.note(f"It replaced ignored files. {where_kept(merged.saved)}")
    if merged.submodules:
        dao.note(f"Run `git submodule update --init` to get the new code of {listing(merged.submodules)}.")
    if merged.detached:
        dao.note("HEAD is detached, so no branch has this merge. `git switch -c NAME` makes one.")
    return ledger.show(dao, proposal.uid)


def _require_standing(proposal: Proposal) -> None:
    if proposal.ending:
        raise RefusedError(
            f"Proposal {proposal.name} is {standing(proposal)}, so it is not merged.", next_step(proposal)
        )


def _tip(dao: Context, proposal: Proposal, branch: str) -> str:
    if (tip := dao.project.workspace().resolve(f"refs/heads/{branch}")) is None:
        is_stopped = any(run.resumable for run in runs.of_proposal(dao, proposal.uid)[-1:])
        step = advise(
            "Its run has not finished: {}." if is_stopped else "Fetch it, or run {}.",
            command("resume" if is_stopped else "ship", proposal.name),
        )
        raise NotFoundError(f"There is no branch {branch} here.", step)
    return tip


def _require_judged(dao: Context, proposal: Proposal, branch: str, tip: str) -> None:
    space, whole = dao.project.workspace(), _with_branch_record(dao, proposal, tip)
    _require_standing(whole)
    if (fork := space.merge_base("HEAD", tip)) is None:
        raise RefusedError(f"{branch} shares no history with your checkout.", "Fetch more of it, or switch branches.")
    brought, judged = _files(space, fork, tip), list(_judged(space, whole))
    if not brought or any(files == brought for _, files in judged):
        return
    review = command("review", proposal.name, base="HEAD", head=branch)
    for base, files in reversed(judged):
        if space.resolve(base) and space.merge_base(base, tip) == base and _files(space, base, tip) == files:
            # What the run started from comes along, and only a dependency's part of that was judged.
            if carried := _carried(dao, whole, base, tip):
                raise BlockedError(
                    f"{branch} is not merged. It started from commit {base[:12]}, which your branch lacks, "
                    f"and nothing has judged what that does to {_named(space, carried)}.",
                    advise("Merge that first, or have the whole judged with {}.", review),
                )
            return
    since = _named(space, brought ^ judged[-1][1] if judged else brought)
    cause = f"Since it was judged, it has changed {since}." if judged else f"No run or review has passed {since}."
    raise BlockedError(sentences(f"{branch} is not merged.", cause), advise("Have it judged with {}.", review))


def _with_branch_record(dao: Context, proposal: Proposal, tip: str) -> Proposal:
    """A branch that someone else shipped has entries which this checkout lacks."""
    space, uid = dao.project.workspace(), proposal.uid
    blobs = space.files(tip, space.prefix + LOG_FOLDER, [uid])
    theirs = dict(
        zip((path.partition("/")[2] for path in blobs), space.read(it.id for it in blobs.values()), strict=True)
    )
    found = fold_files(uid, {**theirs, **dao.store.read(uid)}).proposal
    return attrs.evolve(found, name=proposal.name) if found else proposal


def _judged(repository: Repository, proposal: Proposal) -> Iterator[tuple[str, Files]]:
    """The base and the files of each run or review that did not fail, oldest first."""
    for act in proposal.changes:
        match act.event:
            case events.Reviewed(files=files, base=base, result=result) if result is not ReviewResult.FAILED:
                yield base, frozenset(file for file in files if not in_a_log(file.path))
            case events.Executed(base=str(base), commit=str(commit)) if all(map(repository.resolve, (base, commit))):
                yield base, _files(repository, base, commit)


def _carried(dao: Context, proposal: Proposal, base: str, tip: str) -> Files:
    """What merging `base` would change here, but for the judged work of the dependencies that still stand."""
    space, seen, waiting = dao.project.workspace(), {proposal.uid}, list(proposal.content.depends_on)
    known: set[tuple[str, str | None]] = set()
    while waiting:
        if (uid := waiting.pop()) not in seen and (found := ledger.read_folder(dao, uid).proposal):
            seen.add(uid)
            if not (other := _with_branch_record(dao, found, tip)).ending:
                known |= {(file.path, file.after) for _, files in _judged(space, other) for file in files}
                waiting += other.content.depends_on
    clone = dao.project.clone()
    head = clone.commit_named("HEAD")
    if not _files(space, head, clone.merged(head, base).tree):  # it is here, if only by a squash
        return frozenset()
    arriving = _files(space, space.merge_base(head, base) or head, base)
    return frozenset(file for file in arriving if (file.path, file.after) not in known)


def _files(repository: Repository, old: str, new: str) -> Files:
    return frozenset(listed(change for change in repository.changes(old, new) if not in_a_log(change.path)))


def _named(repository: Repository, files: Files) -> str:
    return listing(sorted({in_project(repository, file.path) for file in files}))
