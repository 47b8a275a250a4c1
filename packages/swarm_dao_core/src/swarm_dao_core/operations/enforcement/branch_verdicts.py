"""What waits on each unmerged branch. A verdict is remembered with all that it rests on, and lasts as long as that."""

import zlib
from collections.abc import Sequence
from functools import cache, cached_property, partial

from swarm_dao_core.enforcement.clone import Branch, Clone
from swarm_dao_core.governance.config import CONFIG_PATH, LOG_FOLDER
from swarm_dao_core.operations.context import Context
from swarm_dao_core.record.summary import RULES

from .waiting_items import Item, Verdict, folder_stamp, reach_of

_SUBJECT, _AT_ONCE, _QUICKLY_JUDGED = "branches", 4, 50
_RULING_ALL = (CONFIG_PATH, ".gitattributes")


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
