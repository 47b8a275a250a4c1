"""One prompt for a model, and its reply."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from swarm_dao_core.errors import ModelError, RateLimitedError
from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.sandbox.choice import Confinement, Sandbox


class UnderReview(NamedTuple):
    """The commit that a reviewer judges, what it started from, and the review's sandbox if it has chosen one."""

    base: str
    commit: str
    sandbox: Sandbox | None


class Question(NamedTuple):
    """One prompt. `shared` is the same for every seat and goes first, so that providers can cache it.

    An agent that `may_edit` changes files and runs commands in `folder`, inside its `confinement`. Any other reads a
    clean copy of the commit `under_review`, or else of the project.
    `timeout` is in seconds; None leaves it to the host. `needs_room` says that the last reply was cut off.
    An agent that can limit its own spending stops at `dollars_left`.
    """

    role: str
    model: str
    shared: str
    own: str
    schema: Mapping[str, Any] | None = None
    temperature: float | None = None
    folder: str | None = None
    may_edit: bool = False
    network: bool = True
    timeout: float | None = None
    confinement: Confinement | None = None
    under_review: UnderReview | None = None
    needs_room: bool = False
    dollars_left: float | None = None

    @property
    def prompt(self) -> str:
        return f"{self.shared}\n\n{self.own}"


class Answer(NamedTuple):
    """A model's reply. `cut_off` says that it ran out of room before it finished."""

    text: str
    usage: Usage = Usage()
    cut_off: bool = False


class BilledError(ModelError):
    """A call that gave no answer and still took tokens, as a refusal does."""

    def __init__(self, cause: str, next_step: str = "", *, usage: Usage | None = None) -> None:
        super().__init__(cause, next_step)
        self.usage = usage or Usage()


class SpentError(BilledError):
    """The agent stopped itself at `dollars_left`."""


class BilledRateLimitError(RateLimitedError, BilledError):
    """A rate limit that an agent met partway through its turn."""


def billed(error: ModelError, usage: Usage) -> ModelError:
    """The same failure, with what it took in all."""
    if not (usage.tokens or usage.cost):
        return error
    if isinstance(error, RateLimitedError):
        error = BilledRateLimitError(error.cause, error.next_step, retry_after=error.retry_after)
    elif not isinstance(error, BilledError):
        error = BilledError(error.cause, error.next_step)
    error.usage = usage
    return error


def bills(error: ModelError) -> list[Usage]:
    return [error.usage] if isinstance(error, BilledError) else []
