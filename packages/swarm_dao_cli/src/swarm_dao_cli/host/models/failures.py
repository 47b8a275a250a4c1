"""Failures that every kind of runner can have."""

import os
from collections.abc import Callable
from pathlib import Path

from swarm_dao_core import limits
from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import ModelError, RateLimitedError
from swarm_dao_core.panel.question import BilledError
from swarm_dao_core.text import one_line, uncoloured


def timed_out(seconds: float) -> ModelError:
    return ModelError(
        f"No answer came in {seconds:g} s.", advise("Try again, or wait longer: {}.", command("models", timeout="S"))
    )


def too_long() -> ModelError:
    return ModelError(f"The reply is over the limit of {limits.DOCUMENT_BYTES // 1024} KiB.", "Use another model.")


def declined(words: str = "") -> ModelError:
    return ModelError(f"The model declined to answer. {words}".strip(), "Reword the request, or use another model.")


def last_words(output: str) -> str:
    """The end of what a failed program printed, where its reason usually is."""
    return " ".join(uncoloured(output).strip().splitlines()[-2:])


def fit_to_keep(error: ModelError, mask: Callable[[str], str]) -> ModelError:
    """The error with a short cause. It is cut last, so that no part of a secret is left."""
    cause = one_line(mask(error.cause).replace(f"{Path.home()}{os.sep}", f"~{os.sep}"), 300)
    cause += "" if cause.endswith((".", "…", "!", "?")) else "."
    if isinstance(error, RateLimitedError):
        return RateLimitedError(cause, error.next_step, retry_after=error.retry_after)
    if isinstance(error, BilledError):
        return BilledError(cause, error.next_step, usage=error.usage)
    return ModelError(cause, error.next_step)
