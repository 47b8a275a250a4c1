"""Where a change is: the commits that it lies between, the branch that it belongs to, and that branch's log."""

from collections.abc import Collection
from typing import NamedTuple

from swarm_dao_core.advice import advise, command
from swarm_dao_core.enforcement.check.part import Part
from swarm_dao_core.enforcement.clone import Branch, Clone
from swarm_dao_core.errors import NotFoundError
from swarm_dao_core.governance.events import Executed
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import drafts, ledger
from swarm_dao_core.operations.context import Context
from swarm_dao_core.record.summary import Query
from swarm_dao_core.text import one_line

_LATEST = 100


class Place(NamedTuple):
    """`base` and `head` are commits. `branch` is None for a bare commit, or a detached checkout."""

    base: str
    base_name: str
    head: str
    branch: Branch | None
    checked_out: bool

    @property
    def head_name(self) -> str:
        return self.branch.name if self.branch else "HEAD" if self.checked_out else self.head[:12]


def place_of(clone: Clone, base: str | None, head: str | None, *, uncommitted: Collection[str] | None = ()) -> Place:
    """With no `head`, the checkout. A checkout includes the index and the `uncommitted` paths, unless that is None.

    With no `base`, the default branch. On that branch itself it is the last commit or, if nothing has changed since
    that, the last one pushed.
    """
    current, here = clone.current_branch(), clone.resolve("HEAD")
    named = clone.branch(head) if head else None
    tip = named.tip if named else _commit(clone, head) if head else here
    checked_out = tip == here and (named is None or named.name == current)
    branch = named or (clone.branch(f"refs/heads/{current}") if current and checked_out else None)
    if tip is None or (checked_out and uncommitted is not None and (head is None or named)):
        tip = clone.next_commit(working=uncommitted or ())
    if base:
        return Place(clone.commit_named(base), base, tip, branch, checked_out)
    default = clone.default_branch()
    if checked_out and (default is None or default.name == current):
        pushed = clone.branch(f"refs/remotes/{default.remote}/{current}") if default and tip == here else None
        if pushed and pushed.tip != here and clone.merge_base(pushed.tip, tip) == pushed.tip:
            return Place(pushed.tip, pushed.ref, tip, branch, checked_out)
        return Place(clone.commit_named("HEAD"), "HEAD", tip, branch, checked_out)
    if default is None:
        raise NotFoundError("This clone has no default branch.", "Name the branch to merge into, with --base REF.")
    return Place(default.tip, default.ref, tip, branch, checked_out)


def _commit(clone: Clone, ref: str) -> str:
    if commit := clone.resolve(ref):
        return commit
    step = advise("See {}. For a new branch, run `git fetch` first.", command("list"))
    raise NotFoundError(f'There is no proposal, branch or commit "{one_line(ref, 60)}" here.', step)


def shipped_branch(clone: Clone, proposal: Proposal) -> str | None:
    """The branch that `ship` made for a proposal, while it waits to be merged here."""
    for name in filter(None, (done.branch for done in proposal.happened(Executed)[-1:])):
        if (branch := clone.branch(name)) and clone.merge_base(branch.tip, "HEAD") != branch.tip:
            return name
    return None


def unsaved_proposals(dao: Context, part: Part) -> list[Proposal]:
    """Those of the latest proposals that have log files which the change lacks. Git would be slow to list them."""
    latest = [row["uid"] for row in dao.store.find(Query(by_activity=True, limit=_LATEST)).rows]
    saved = part.records.merged.folders(latest)
    folders = (ledger.read_folder(dao, uid) for uid in latest if not set(dao.store.names(uid)) <= saved[uid].keys())
    return [folded.proposal for folded in folders if folded.proposal]


def on_branch(dao: Context, part: Part) -> Context:
    """The DAO with all that the base, the branch and this checkout know. It writes nothing to any of them."""
    store = drafts.with_branch(dao.store, part.records.merged.read, part.records.added)
    return Context(store, dao.host, dao.project)
