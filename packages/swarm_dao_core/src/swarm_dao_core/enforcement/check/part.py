"""One project's part of a change: its critical files, its records, and what no approval could excuse."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from swarm_dao_core.diff import Change
from swarm_dao_core.enforcement.findings import Against, findings_against, unmended_ids
from swarm_dao_core.enforcement.guard import Ruling, project_path
from swarm_dao_core.enforcement.owners import Protection, places, protection_of
from swarm_dao_core.enforcement.trust import Trust
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.change import ChangedFile, change_hash, listed
from swarm_dao_core.governance.config import CONFIG_PATH, LOG_FOLDER, Config, only_enrols
from swarm_dao_core.record.entry import UID

from .landing import Landing
from .log_changes import added_records, is_log, log_rulings, removes_damage
from .records import Records, Tree

DAMAGED_RECORD = Protection("a damaged record", governance=True)


class Critical(NamedTuple):
    """A critical file of a change. `name` is its path in the project."""

    change: Change
    name: str
    protection: Protection


class Part:
    """`config` is the base's, for the project in the folder `prefix`."""

    def __init__(
        self,
        landing: Landing,
        prefix: str,
        config: Config,
        *,
        read_config: Callable[[bytes], Config],
        trust: Trust,
        now: datetime,
    ) -> None:
        self.landing, self.prefix, self.config, self._read_config = landing, prefix, config, read_config
        self.log_folder = prefix + LOG_FOLDER
        own = [(name, change) for change in landing.changes if (name := project_path(prefix, change.path))]
        self._others = [(name, it) for name, it in own if not is_log(name) and it.path not in landing.arriving]
        self._logged = [(name, change) for name, change in own if is_log(name)]
        added = added_records([change._replace(path=name) for name, change in self._logged])
        self.records = Records(Tree(landing.clone, self.log_folder, landing.base), added, trust, now)

    @cached_property
    def log_changes(self) -> list[Change]:
        """By their paths in the project."""
        return [it._replace(path=name) for name, it in self._logged if it.path not in self.landing.arriving]

    @cached_property
    def critical(self) -> dict[str, Critical]:
        """What needs an approval, by its path from the top of the repository."""
        found = {}
        for name, change in self._others:
            protection = protection_of(places(name, change, self.config), self.config)
            if protection and not (name == CONFIG_PATH and self.enrols):
                found[change.path] = Critical(change, name, protection)
        for change in self.log_changes:
            if removes_damage(change, self.records):
                whole = change._replace(path=self.prefix + change.path)
                found[whole.path] = Critical(whole, change.path, DAMAGED_RECORD)
        return found

    def protects(self, change: Change) -> bool:
        name = project_path(self.prefix, change.path)
        return name is not None and protection_of(places(name, change, self.config), self.config) is not None

    @cached_property
    def files(self) -> tuple[ChangedFile, ...]:
        return listed(it.change for it in self.critical.values())

    @property
    def change_hash(self) -> str:
        return change_hash(self.config.project_id, self.files, unmended_ids(self.findings))

    @cached_property
    def findings(self) -> list[Against]:
        """What the records that it brings hold against it."""
        changes, log = [change for _, change in self._others], self.records.merged
        brought = filter(None, (folded.proposal for folded in self.records.brought())) if changes else ()
        linked = (
            it.with_predecessors(lambda uid: log.verified(uid).proposal if UID.fullmatch(uid) else None)
            for it in brought
        )
        return findings_against(linked, changes, self.records.trust)

    @property
    def enrols(self) -> bool:
        return isinstance(self._new_config, Config) and only_enrols(self.config, self._new_config)

    @cached_property
    def _new_config(self) -> Config | InputError | None:
        blob = next((change.after for name, change in self._others if name == CONFIG_PATH), None)
        try:
            config = blob and self._read_config(self.landing.clone.read([blob.id])[0] if blob.is_file else b"")
            if config:
                protection_of([CONFIG_PATH], config)  # a pattern is only read when it is first used
        except InputError as error:
            return error
        return config

    def obstacles(self, base_name: str) -> Iterator[Ruling]:
        """What is wrong with the critical files themselves. Nobody can approve these."""
        if isinstance(error := self._new_config, InputError):
            yield Ruling(
                self.prefix + CONFIG_PATH,
                f"/{CONFIG_PATH}",
                f"would be unreadable: {error.cause[:-1]}",
                error.next_step,
            )
        for path in sorted(self.landing.conflicts):
            name = project_path(self.prefix, path)
            critical = self.critical.get(path)
            protection = critical.protection if critical else name and protection_of([name], self.config)
            if protection:
                reason = f"is critical (rule {protection.rule}), and conflicts with {base_name}"
                yield Ruling(path, protection.rule, reason, f"Merge or rebase on {base_name}, then have that approved.")

    def log_refusals(self, base_name: str) -> Iterator[Ruling]:
        for ruling in log_rulings(self.log_changes, self.records, base_name):
            if self.prefix + ruling.path not in self.landing.arriving:
                yield ruling._replace(path=self.prefix + ruling.path)
