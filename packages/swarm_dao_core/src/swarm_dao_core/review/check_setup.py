"""How a project's checks are run."""

import attrs

from swarm_dao_core.sandbox.choice import Sandbox


@attrs.frozen(kw_only=True)
class CheckSetup:
    """Fixed from the commit `base`, so that no change can alter it. `id` names the folder of its worktrees."""

    id: str
    base: str
    checks: tuple[str, ...]
    check_timeout: float
    install: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()
    sandbox: Sandbox = Sandbox()
