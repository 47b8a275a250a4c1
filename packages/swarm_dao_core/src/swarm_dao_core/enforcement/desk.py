"""What `status` and `inbox` need of this machine: who sits at it, and notes that spare asking again."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from swarm_dao_core.diff import Change


class Gained(NamedTuple):
    """Every edit by a branch's new commits, and the tips of the branches that share any of those commits."""

    changes: Sequence[Change]
    shared_with: Collection[str]


class Desk:
    """This base class is for a project with no disk, no runs and no keys."""

    def noted(self, subject: str) -> Any:  # noqa: ARG002
        """The JSON value that this same installation last noted, or None."""
        return None

    def note(self, subject: str, value: object) -> None:
        """Keep a JSON value, if that can be done."""

    def own_keys(self) -> Collection[str]:
        """The user's public SSH keys."""
        return ()

    def runs_version(self) -> str:
        """Empty with no runs. It stays equal only while no run is written to."""
        return ""

    def gained(self, old: str, new: str) -> Gained | None:  # noqa: ARG002
        """None unless the commit `new` follows from `old`."""
        return None
