"""What waits on one branch, in a form that can be remembered."""

import zlib
from collections.abc import Iterable
from typing import Literal, TypedDict

from swarm_dao_core.diff import Change
from swarm_dao_core.operations.context import Context


class Item(TypedDict):
    """One thing that waits. `approvers` has the key of each whose word would help, or is None if anyone's would."""

    kind: Literal["change", "proposal"]
    proposal: str | None
    uid: str | None
    title: str
    waits: str
    approvers: dict[str, str] | None


class Verdict(TypedDict):
    """A branch's items, and what they rest on besides the two tips.

    That is the base's files in `reach`; these `folders` of the log, here and in the base; the proposals that share
    these `numbers`; and the clock, from `since` to `until`. `plain` says that the merge only repeats the branch's diff.
    """

    items: list[Item]
    reach: list[str]
    plain: bool
    folders: dict[str, int]
    numbers: list[tuple[int, list[str]]]
    since: float
    until: float | None


def reach_of(changes: Iterable[Change]) -> set[str]:
    """The paths whose merge these edits could alter. A removal may be part of any folder's move."""
    return {it.path if it.after else it.path.partition("/")[0] for it in changes}


def folder_stamp(dao: Context, uid: str) -> int:
    """Of all that this clone knows of a proposal."""
    files = sorted(dao.store.read(uid).items())
    return zlib.crc32(repr((files, dao.project.watch.noted_end(uid))).encode())
