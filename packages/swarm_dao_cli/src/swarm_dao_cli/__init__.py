"""The `swarm-dao` command, and using a project's DAO from Python."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from swarm_dao_core import Dao, HostAdapter

    from .agents.setup import Outcome

__all__ = ["install", "open_dao", "uninstall"]


def open_dao(
    path: str | PathLike[str] = ".", *, host: "HostAdapter | None" = None, key: str | PathLike[str] | None = None
) -> "Dao":
    """The DAO of the project that holds `path`. It creates nothing, unless it finds an old record to import.

    With an approver's SSH `key`, approvals and vetoes are signed with it, and nobody is asked.
    """
    from swarm_dao_core import Dao, InputError
    from swarm_dao_core.operations.legacy.first_use import adopt_original

    from .host.enforcement.key_host import KeyHost
    from .host.places import Places
    from .wiring import wire

    if host and key:
        raise InputError("Your own host does its own signing.", "Give `host` or `key`, not both.")
    places = Places.around(path)
    dao = wire(Dao, places, KeyHost(places, str(key)) if key else host)
    adopt_original(dao)
    return dao


def install(
    path: str | PathLike[str] = ".", hosts: Iterable[str] = (), *, source: str | None = None, dry_run: bool = False
) -> "list[Outcome]":
    """Set up these hosts, or whichever are found, in the project that holds `path`. CI installs from `source`."""
    from .agents import setup
    from .host.places import Places

    return setup.install(Places.around(path), hosts, source=source, dry_run=dry_run)


def uninstall(path: str | PathLike[str] = ".", hosts: Iterable[str] = (), *, dry_run: bool = False) -> "list[Outcome]":
    """Take out what `install` put in, for these hosts or for all."""
    from .agents import setup
    from .host.places import Places

    return setup.uninstall(Places.around(path), hosts, dry_run=dry_run)
