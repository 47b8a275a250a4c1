"""One log file a command.

A command's writes to a proposal gather in a draft, which every reader sees and git does not. Each write replaces the
draft whole, so a kill loses nothing, and whoever writes next takes it over. The command's end makes it a log file.
"""

from collections.abc import Callable, Collection, Mapping
from contextvars import ContextVar
from functools import partial, wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from swarm_dao_core.ports import Store
from swarm_dao_core.record.entry import carrying, digest
from swarm_dao_core.record.fold import PROPOSAL_EVENTS
from swarm_dao_core.record.history import History, read_history

if TYPE_CHECKING:
    from swarm_dao_core.governance.events import Event
    from swarm_dao_core.record.branch_store import Reader

P = ParamSpec("P")
T = TypeVar("T")
# Not kept on a `Context`, which threads share, and of which one command may make several.
_unsettled: ContextVar[set[tuple[Store, str]] | None] = ContextVar("unsettled", default=None)


def one_file(operation: Callable[P, T]) -> Callable[P, T]:
    """Have an operation add one file to each proposal that it writes to, however it ends. These may be nested."""

    @wraps(operation)
    def gathering(*args: P.args, **options: P.kwargs) -> T:
        if _unsettled.get() is not None:
            return operation(*args, **options)
        folders: set[tuple[Store, str]] = set()
        outside = _unsettled.set(folders)
        try:
            return operation(*args, **options)
        finally:
            _unsettled.reset(outside)
            for store, uid in folders:
                settle(store, uid)

    return gathering


def settle_later(store: Store, uid: str) -> bool:
    """Leave a folder's draft to the operation that is gathering writes, if there is one."""
    if (folders := _unsettled.get()) is not None:
        folders.add((store, uid))
    return folders is not None


def settle(store: Store, uid: str, *, whole: bool = True) -> None:
    """Make a folder's draft a log file. To be `whole` in any commit, it carries the files that git does not see."""
    with store.lock():
        if (name := store.draft(uid)) is None:
            return
        if whole and (unseen := unseen_files(store, uid)):
            history: History[Event] = read_history(uid, store.read(uid), PROPOSAL_EVENTS)
            if draft := next((it for it in history.entries if it.file == name and not it.carrier), None):
                name, data = carrying(draft, list(unseen.values()))
                store.redraft(uid, name, data)
        store.settle(uid, name)


def settled_files(store: Store, uid: str, *, whole: bool = True) -> Mapping[str, bytes]:
    """A folder's files, none of which will change."""
    with store.lock():
        settle(store, uid, whole=whole)
        return store.read(uid)


def unseen_files(store: Store, uid: str) -> dict[str, bytes]:
    """The sound files that are set aside, and that a commit of this checkout's log would hold in no form."""
    if not (aside := store.aside(uid)):
        return {}
    files, draft = store.read(uid), store.draft(uid)
    seen = {name: data for name, data in files.items() if name not in aside and name != draft}
    sound, held = ({it.hash for it in read_history(uid, some, PROPOSAL_EVENTS).entries} for some in (files, seen))  # type: ignore[var-annotated]
    return {name: data for name, data in sorted(files.items()) if name in aside and digest(data) in sound - held}


def with_branch(store: Store, branch: "Reader", own: Collection[str]) -> Store:
    """A checkout's log together with a branch's. What is added to it goes to neither."""
    from swarm_dao_core.record.branch_store import BranchStore, Checkout  # noqa: PLC0415 - few commands read a branch

    checkout = Checkout(store.read, partial(settled_files, store), store.numbered, store.next_number)
    return BranchStore(checkout, branch, own)
