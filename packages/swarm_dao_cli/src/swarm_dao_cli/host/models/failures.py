"""Failures that every kind of runner can have."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from swarm_dao_cli.host.sandbox.agents import with_leave
from swarm_dao_core import limits
from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import ModelError, RateLimitedError
from swarm_dao_core.governance.ballot import total_usage
from swarm_dao_core.panel.question import BilledError, Question, billed, bills
from swarm_dao_core.text import one_line, uncoloured

_NO_CREDIT = re.compile(
    r"(?i)insufficient.quota|credit.balance|billing.error|spend(ing)?.?limit|Quota exceeded\. Check"
)
_BUSY = re.compile(
    r"(?i)(?<![\w:./-])(429|529)\b|rate.?limit|usage.?limit|too many requests|overloaded|high demand"
    r"|resource.{1,10}exhausted|hit your .{0,20}limit|exhausted your|quota (increase|exceeded for)"
)
_SIGNED_OUT = re.compile(r"(?i)(?<![\w:./-])401\b|unauthori[sz]ed|authenticat|auth method|log(ged)?.?in\b|api.?key")
_WAIT = re.compile(r"(?i)(?:again|retry|resets?) (?:in|after) ((?:[\d.]+ ?(?:ms|[hms])[a-z]* ?)+)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_CAUSE = re.compile(r"(?i)^\W*(\w*error|fatal|panic)\b.*:")


def timed_out(seconds: float) -> ModelError:
    return ModelError(
        f"No answer came in {seconds:g} s.", advise("Try again, or wait longer: {}.", command("models", timeout="S"))
    )


def too_long() -> ModelError:
    return ModelError(f"The reply is over the limit of {limits.DOCUMENT_BYTES // 1024} KiB.", "Use another model.")


def declined(words: str = "") -> ModelError:
    return ModelError(f"The model declined to answer. {words}".strip(), "Reword the request, or use another model.")


def last_words(output: str) -> str:
    """The end of what a failed program printed, where its reason usually is, unless a stack trace follows it."""
    lines = [line for line in uncoloured(output).splitlines() if line.strip()]
    if any(re.match(r"\s+at ", line) for line in lines) and (causes := list(filter(_CAUSE.match, lines))):
        return " ".join([causes[-1].strip(), *(f"({line})" for line in lines[-1:] if line.startswith("Node.js"))])
    return " ".join(map(str.strip, lines[-2:]))


def agent_failure(
    said: str, question: Question, sign_in: str = "Sign in to it", *, busy: bool = False, signed_out: bool = False
) -> ModelError:
    """Agents have no common codes, so the kind of failure is read from their words."""
    if _NO_CREDIT.search(said):
        return ModelError(said, "Add credit to its account, or use another model.")
    if busy or _BUSY.search(said):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|[hms])", found[1].lower()) if (found := _WAIT.search(said)) else []
        wait = sum(float(number) * _SECONDS[unit] for number, unit in parts) if parts else None
        return RateLimitedError(said, "Try again later.", retry_after=wait)
    step = sign_in if signed_out or _SIGNED_OUT.search(said) else "Run it by hand to see why"
    return ModelError(said, with_leave(f"{step}, then try again.", question))


def fit_to_keep(error: ModelError, mask: Callable[[str], str]) -> ModelError:
    """The error with a short cause. It is cut last, so that no part of a secret is left."""
    cause = one_line(mask(error.cause).replace(f"{Path.home()}{os.sep}", f"~{os.sep}"), 300)
    cause += "" if cause.endswith((".", "…", "!", "?")) else "."
    if isinstance(error, RateLimitedError):
        return billed(
            RateLimitedError(cause, error.next_step, retry_after=error.retry_after), total_usage(bills(error))
        )
    if isinstance(error, BilledError):
        return type(error)(cause, error.next_step, usage=error.usage)
    return ModelError(cause, error.next_step)
