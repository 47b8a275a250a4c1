"""With no sandbox nothing is prevented, so what matters most is compared before and after."""

from collections.abc import Collection

from swarm_dao_core.governance.config import LOG_FOLDER
from swarm_dao_core.operations.context import Context
from swarm_dao_core.sandbox.choice import Sandbox
from swarm_dao_core.text import listing


class Watchman:
    """Notes git's hooks and settings and the record, while work on one proposal runs with the user's own rights."""

    def __init__(self, dao: Context, proposal: str, sandbox: Sandbox) -> None:
        self._space, self._proposal, self._since = dao.project.workspace(), proposal, dao.now()
        self._before = self._space.fingerprints() if sandbox.is_off else None

    def tampering(self) -> str:
        """What has changed, in a sentence, or nothing. It is asked once, before we write the record ourselves."""
        before, self._before, runs = self._before, None, self._space.runs
        if before is None:
            return ""
        now = self._space.fingerprints()
        changed = sorted(name for name in {*before, *now} if before.get(name) != now.get(name))
        if changed:  # another run that was at work may have added to its own record
            others = (runs.load(setup) for setup in runs.setups() if setup.proposal != self._proposal)
            busy = (other for other in others if other.live or (other.journal and other.journal[-1].at >= self._since))
            theirs = tuple(f"{LOG_FOLDER}/{other.setup.proposal}/" for other in busy)
            changed = [name for name in changed if not (name.startswith(theirs) and _only_grew(name, before, now))]
        if not changed:
            return ""
        return f"While this ran with no sandbox, something changed {listing(changed)}. Undo that, unless it was you."


def _only_grew(path: str, before: Collection[str], now: Collection[str]) -> bool:
    """A new file, a draft, or one that was set aside once its branch had it."""
    folder, _, name = path.rpartition("/")
    return path not in before or name == ".draft" or (path not in now and f"{folder}/.{name}" in now)
