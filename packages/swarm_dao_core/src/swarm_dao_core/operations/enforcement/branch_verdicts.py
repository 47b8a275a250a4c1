"""What waits on each unmerged branch. A verdict is remembered with all that it rests on, and lasts as long as that."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from typing import Literal, TypedDict

from swarm_dao_core.diff import Change
from swarm_dao_core.enforcement.clone import Branch, Clone
from swarm_dao_core.governance.config import CONFIG_PATH, LOG_FOLDER
from swarm_dao_core.operations.context import Context
from swarm_dao_core.record.summary import RULES

_SUBJECT, _AT_ONCE, _QUICKLY_JUDGED = "branches", 4, 50
_RULING_ALL = (CONFIG_PATH, ".gitattributes")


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


def items_by_branch(dao: Context, clone: Clone, base: Branch, branches: Sequence[Branch]) -> dict[Branch, list[Item]]:
    if not branches:
        return {}
    memory = _Memory(dao, clone, base)
    found = {branch: verdict for branch in branches if (verdict := memory.recall(branch))}
    if unknown := [branch for branch in branches if branch not in found]:
        from .judge_branch import judge_branch  # noqa: PLC0415 - slow to load

        if len(unknown) > _QUICKLY_JUDGED:
            dao.note(f"Reading {len(unknown):,} branches. The next time is quicker.")
        jobs = [partial(judge_branch, dao, clone, base, branch) for branch in unknown]
        found |= dict(dao.host.each(jobs, at_once=_AT_ONCE))
    memory.keep(found)
    return {branch: found[branch]["items"] for branch in branches}


class _Memory:
    def __init__(self, dao: Context, clone: Clone, base: Branch) -> None:
        self._dao, self._clone, self._base = dao, clone, base
        self._now = dao.host.now().timestamp()
        self._settings = zlib.crc32(repr((dao.project.config(), sorted(dao.store.read(RULES).items()))).encode())
        settings, then, verdicts = dao.project.desk().noted(_SUBJECT) or (None, "", None)
        self._then: str = then
        self._verdicts: dict[str, Verdict] = verdicts if verdicts and settings == self._settings else {}
        self._numbered = cache(dao.store.numbered)

    def recall(self, branch: Branch) -> Verdict | None:
        verdict = self._verdicts.get(_key(branch))
        holds = (
            verdict
            and verdict["since"] <= self._now
            and (verdict["until"] is None or self._now < verdict["until"])
            and (self._then == self._base.tip or self._is_untouched(branch, verdict))
            and all(folder_stamp(self._dao, uid) == stamp for uid, stamp in verdict["folders"].items())
            and all(list(self._numbered(number)) == uids for number, uids in verdict["numbers"])
        )
        return verdict if holds else None

    def keep(self, found: dict[Branch, Verdict]) -> None:
        lasting = {_key(branch): it for branch, it in found.items() if it["until"] != it["since"]}
        is_news = (self._then, self._verdicts) != (self._base.tip, lasting)
        if is_news and not self._clone.is_shallow():  # more history can change any verdict
            self._dao.project.desk().note(_SUBJECT, [self._settings, self._base.tip, lasting])

    def _is_untouched(self, branch: Branch, verdict: Verdict) -> bool:
        """Whether all that the base has gained lies apart from this branch."""
        if self._gained is None:
            return False
        reach, above, adds, shared_with = self._gained
        own = [*verdict["reach"], *(f"{self._log}/{uid}" for uid in (RULES, *verdict["folders"]))]
        return (
            branch.tip not in shared_with
            and (verdict["plain"] or not adds)  # a new file may be taken for a renamed one
            and not any(path in above or not reach.isdisjoint(_with_folders(path)) for path in own)
        )

    @property
    def _log(self) -> str:
        return self._clone.prefix + LOG_FOLDER

    @cached_property
    def _gained(self) -> tuple[set[str], set[str], bool, set[str]] | None:
        gained = self._dao.project.desk().gained(self._then, self._base.tip)
        if gained is None or any(it.path.endswith(_RULING_ALL) for it in gained.changes):
            return None
        reach = reach_of(gained.changes)
        adds = any(not it.before and not it.path.startswith(f"{self._log}/") for it in gained.changes)
        return reach, {folder for path in reach for folder in _with_folders(path)}, adds, set(gained.shared_with)


def _key(branch: Branch) -> str:
    return f"{branch.name} {branch.tip}"


def _with_folders(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[: size + 1]) for size in range(len(parts))]
