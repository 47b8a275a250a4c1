"""What running a command gives."""

from typing import NamedTuple


class Ran(NamedTuple):
    """How a command ended. `code` is `checks.TIMED_OUT` if it was stopped."""

    code: int
    output: str
    seconds: float
