"""Which sandbox a run uses, and how far its user has widened it."""

from collections.abc import Container
from typing import NamedTuple

import attrs

NO_SANDBOX = "none"


@attrs.frozen(kw_only=True)
class Leave:
    """What the user allows besides the usual: paths, variables by name, and the network for checks."""

    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    network: bool = False

    def __or__(self, other: "Leave") -> "Leave":
        return Leave(
            read=tuple(dict.fromkeys(self.read + other.read)),
            write=tuple(dict.fromkeys(self.write + other.write)),
            env=tuple(dict.fromkeys(self.env + other.env)),
            network=self.network or other.network,
        )

    def unset(self, variables: Container[str]) -> list[str]:
        return [name for name in self.env if name not in variables]

    def __str__(self) -> str:
        given = (("to read", self.read), ("to write", self.write), ("the variables", self.env))
        parts = [f"{what} {', '.join(items)}" for what, items in given if items]
        return "; ".join([*parts, *["the network for checks"] * self.network])


@attrs.frozen(kw_only=True)
class Sandbox:
    """`name` is a back end's, or `NO_SANDBOX`.

    `typed` are the checks and installs that the user gave. Unlike a project's, these may read the files they name.
    """

    name: str = NO_SANDBOX
    leave: Leave = Leave()
    typed: tuple[str, ...] = ()

    @property
    def is_off(self) -> bool:
        return self.name == NO_SANDBOX

    def __str__(self) -> str:
        widened = str(self.leave)
        return f"{self.name} (also allowed {widened})" if widened and not self.is_off else self.name


class Confinement(NamedTuple):
    """A sandbox around one folder. `top` is never found from inside, where an agent could have left a link."""

    sandbox: Sandbox
    top: str
