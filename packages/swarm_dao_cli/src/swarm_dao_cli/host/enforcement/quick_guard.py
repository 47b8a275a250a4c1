"""The guard for a process that lives for one edit, where loading the rules would take longer than judging.

It keeps the settings as the full reader last gave them, for as long as the file and this code stay the same.
"""

import json
import os
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from swarm_dao_core import paths
from swarm_dao_core.enforcement.effect import Effect, refuse_if_meant
from swarm_dao_core.enforcement.guard import refused_edits, require_none, spellings
from swarm_dao_core.errors import DaoError
from swarm_dao_core.governance import own_paths

from .watch import DiskWatch, GitPlaces

if TYPE_CHECKING:
    from swarm_dao_core.operations.context import Context

# ruff: noqa: PLC0415, PTH118, PTH120, PTH123 - an ordinary edit loads neither pathlib nor the rules

_SETTINGS = "guard-settings.json"


class Settings(NamedTuple):
    """What the guard needs of a project."""

    enforcing: bool
    all_critical_paths: tuple[str, ...]
    sieve: list[tuple[str, str]]
    git: GitPlaces | None


def project_around(place: str) -> str | None:
    return _project_at(os.path.realpath(place.replace("\0", "")))


@cache
def _project_at(folder: str) -> str | None:
    while not os.path.lexists(os.path.join(folder, own_paths.CONFIG_PATH)):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def config_of(root: str) -> bytes | None:
    with suppress(OSError), open(os.path.join(root, own_paths.CONFIG_PATH), "rb") as file:
        return file.read()
    return None


class Memo:
    """One file of `.dao/local`, which is believed only under the `stamp` that it was kept with."""

    def __init__(self, root: str, name: str, stamp: object) -> None:
        self._root, self._path, self._stamp = root, os.path.join(root, ".dao", "local", name), repr(stamp)

    def read(self) -> Any:
        with suppress(OSError, ValueError, TypeError), open(self._path, "rb") as file:
            stamp, value = json.load(file)
            return value if stamp == self._stamp else None
        return None

    def keep(self, value: object) -> None:
        from pathlib import Path

        from swarm_dao_cli.host.places import Places
        from swarm_dao_cli.host.system.files import write_atomically

        with suppress(OSError):  # a checkout that is only read is judged the slow way
            scratch = Places(Path(self._root)).local()
            write_atomically(Path(self._path), json.dumps([self._stamp, value]).encode(), scratch=scratch)


class QuickGuard:
    """Judges one tool call in the project at `root`."""

    def __init__(self, root: str) -> None:
        self._root = root

    @property
    def project(self) -> object:
        """The same in every worktree of a clone."""
        git = self._settings.git
        return (git[0], git[2]) if git else self._root

    def require_allowed(self, effect: Effect) -> None:
        """Refuse a tool call by raising `DaoError`."""
        settings = self._settings
        if not settings.enforcing:
            return
        effect.require_no_approval()
        watch = DiskWatch(self._root, settings.git)
        folders = list(filter(watch.is_folder, effect.paths))
        changed = [*effect.paths, *(self.dao.project.files_below(folders) if folders else ())]
        names = [
            name
            for path in changed
            for name in watch.names(path, None)
            if any(paths.may_be_critical(settings.sieve, spelling) for spelling in spellings(name))
        ]
        if names:
            from .kept_grants import KeptGrants

            with KeptGrants(self._root, settings.git, self._stamp, names).open() as grants:
                require_none(refused_edits(names, settings, grants))

    @cached_property
    def dao(self) -> "Context":
        from pathlib import Path

        from swarm_dao_cli.host.places import Places
        from swarm_dao_cli.wiring import wire
        from swarm_dao_core.operations.context import Context

        return wire(Context, Places(Path(self._root)))

    @cached_property
    def _stamp(self) -> object:
        """A clone cannot bring a memo with it, since nobody could foretell these times."""
        files = (os.path.join(self._root, own_paths.CONFIG_PATH), __file__, paths.__file__, own_paths.__file__)
        return self._root, config_of(self._root), [os.lstat(file).st_ctime_ns for file in files]

    @cached_property
    def _settings(self) -> Settings:
        memo = Memo(self._root, _SETTINGS, self._stamp)
        if kept := memo.read():
            enforcing, critical, *rest = kept
            return Settings(enforcing, tuple(critical), *rest)

        from swarm_dao_core.governance.config import Mode
        from swarm_dao_core.operations.settings import config

        try:
            read = config(self.dao)
        except DaoError as error:
            refuse_if_meant(config_of(self._root), error)
            return Settings(enforcing=False, all_critical_paths=(), sieve=[], git=None)
        sieve = paths.sieve_of((*read.all_critical_paths, *own_paths.OWN_STATE))
        memo.keep(
            found := Settings(read.mode is Mode.ENFORCE, read.all_critical_paths, sieve, DiskWatch(self._root).git)
        )
        return found
