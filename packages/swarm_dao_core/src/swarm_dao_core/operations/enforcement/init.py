"""`init`: giving a project its settings, and critical paths that fit what it holds."""

from typing import NamedTuple

from swarm_dao_core.enforcement.sensitive_paths import SensitivePlace, sensitive_places
from swarm_dao_core.governance.config import CONFIG_PATH, GOVERNANCE_PATHS, Config, Mode
from swarm_dao_core.inputs import choose
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.paths import is_critical, matches_any
from swarm_dao_core.text import listing, one_line

from .configure import configure

_SHOWN = 20


class PathFit(NamedTuple):
    """How the project's own patterns fit its files: which match some, which match none, and what they miss."""

    matched: list[str]
    unmatched: list[str]
    proposed: list[SensitivePlace]

    @property
    def unmatched_words(self) -> str:
        return f"No file matches {listing(self.unmatched, _SHOWN)}." if self.unmatched else ""

    @property
    def proposed_words(self) -> str:
        places = [f"{one_line(place.pattern)} ({place.kind})" for place in self.proposed]
        return f"These look sensitive, and are not critical: {listing(places, _SHOWN)}." if places else ""


def init(dao: Context, *, mode: str | None = None, accept_paths: bool = False) -> Config:
    """Create the project's settings, or change their mode. It is safe to repeat, and writes nothing to the log.

    `accept_paths` adds what `path_fit` proposes to the critical paths. The settings of the project's fixers are
    edited, to keep them off the log.
    """
    wanted = choose(Mode, mode, "mode") if mode is not None else None
    proposed = [place.pattern for place in path_fit(dao).proposed] if accept_paths else []
    before = settings.config(dao)
    # With paths to add, the mode changes in the same write: once enforcing, a second would need an approval.
    config = settings.create(dao, None if proposed else wanted)
    changes: dict[str, object] = {"mode": wanted} if wanted and wanted is not config.mode else {}
    if proposed:  # they go first, so that the project's own exceptions still have the last word
        changes["criticalPaths"] = [*proposed, *config.critical_paths]
    config = configure(dao, changes) if changes else config
    _shield_log(dao, before.all_critical_paths if before.mode is Mode.ENFORCE else ())
    return config


def _shield_log(dao: Context, enforced: tuple[str, ...]) -> None:
    """Have forges fold the log, and the project's fixers pass over it. An `enforced` file changes only by approval."""
    for gap in dao.project.gaps():
        if gap.mended is None or is_critical(enforced, gap.path.replace("../", "")):
            dao.note(f"In {gap.path}, {gap.by_hand}, to keep {gap.tool} off the log.")
        else:
            dao.project.mend(gap.path, gap.mended)
            if not gap.path.startswith(".dao/"):
                dao.note(f"{gap.path} now keeps {gap.tool} off the log. Commit it.")


def how_to_accept(mode: Mode, accept: str) -> str:
    """`accept` is the caller's way to say `accept_paths`, which enforce mode would refuse without an approval."""
    if mode is Mode.ENFORCE:
        return f"To protect them, add them to criticalPaths in {CONFIG_PATH}. Once committed, it changes by approval."
    return f"To protect them, {accept}."


def path_fit(dao: Context) -> PathFit:
    """Compare the critical paths, owned ones included, with the files that git does not ignore."""
    critical, files = settings.config(dao).all_critical_paths, dao.project.files()
    own = [pattern for pattern in dict.fromkeys(critical) if pattern not in GOVERNANCE_PATHS and pattern[0] != "#"]
    matched = [pattern for pattern in own if matches_any(pattern.removeprefix("!"), files)]
    # What an exception names has been thought about too.
    considered = tuple(pattern.removeprefix("!") for pattern in critical)
    proposed = sensitive_places(files, lambda path: is_critical(considered, path))
    return PathFit(matched, [pattern for pattern in own if pattern not in matched], proposed)
