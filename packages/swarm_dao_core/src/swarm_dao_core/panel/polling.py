"""Getting a usable answer from a model: ask, serve its look-ups, and ask once more if the reply was unclear."""

from collections.abc import Callable
from typing import Generic, TypeVar

import attrs

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import ModelError
from swarm_dao_core.evidence.source import Source as Files
from swarm_dao_core.governance.ballot import Absence, Ballot, Source, Usage, total_usage
from swarm_dao_core.text import one_line

from .ballot_parser import Reading
from .lookups import Desk, LookUp, barest, lookups_in, without_lookups
from .question import Answer, BilledError, Question

T = TypeVar("T")
_UNUSABLE_REPLY_KEPT = 4000


@attrs.frozen(kw_only=True)
class Polled(Generic[T]):
    """What was read from the last reply, or the error that explains why nothing was.

    `call_failed` tells a call that gave no reply from a reply that could not be used.
    """

    value: T | None = None
    error: ModelError | None = None
    reply: str = ""
    usage: Usage = Usage()
    call_failed: bool = False
    calls: int = 0
    lookups: tuple[LookUp, ...] = ()


def poll(
    ask: Callable[[Question], Answer], question: Question, read: Callable[[str], T], source: Files | None = None
) -> Polled[T]:
    """Put a question, and serve any look-ups from `source`. `read` raises `ModelError` for an unusable reply."""
    desk = Desk(source)
    usages: list[Usage] = []
    reply, calls, retried = "", 0, False

    def polled(value: T | None = None, error: ModelError | None = None) -> Polled[T]:
        billed = [error.usage] if isinstance(error, BilledError) else []
        usage, failed, lookups = total_usage([*usages, *billed]), calls > len(usages), tuple(desk.served)
        return Polled(
            value=value, error=error, reply=reply, usage=usage, call_failed=failed, calls=calls, lookups=lookups
        )

    while True:
        calls += 1
        try:
            answer = ask(question)
        except ModelError as error:  # the runner has already retried what was worth retrying
            return polled(error=error)
        usages.append(answer.usage)
        reply = answer.text
        try:
            if not (asked := _asked_for(answer, desk)):
                return polled(read(reply))
            more = desk.serve(asked)
        except ModelError as error:
            if retried:
                return polled(error=error)
            retried = True
            more = f"Your last reply was not usable. {error.cause} Answer briefly, in the form asked for."
        schema = question.schema if desk.is_open else without_lookups(question.schema)
        schema = barest(question.schema) if answer.cut_off else schema
        question = question._replace(own=f"{question.own}\n\n{more}", schema=schema)
        question = question._replace(needs_room=question.needs_room or answer.cut_off)


def _asked_for(answer: Answer, desk: Desk) -> list[LookUp]:
    """A reply with look-ups is never a verdict, even when they cannot be served."""
    if answer.cut_off:
        raise ModelError(
            "The reply was cut off before it ended.",
            advise("Use another model, or give one on a server more room: {}.", command("models", reply_tokens="N")),
        )
    if (asked := lookups_in(answer.text)) and not desk.is_open:
        raise ModelError("The reply asked for look-ups when there were none left.")
    return asked


def as_ballot(seat: str, polled: Polled[Reading], source: Source, model: str | None) -> Ballot | Absence:
    label = model_label(model)
    if polled.value is None:
        reason = one_line(str(polled.error), 500)
        reply = polled.reply[:_UNUSABLE_REPLY_KEPT]
        return Absence(seat=seat, reason=reason, model=label, usage=polled.usage, reply=reply)
    return Ballot(
        seat=seat, source=source, model=label, usage=polled.usage, reply=polled.reply, **polled.value._asdict()
    )


def model_label(model: str | None) -> str | None:
    """A model's name for others to read. A command line can hold a key or a private path."""
    if not model or not model.startswith(("exec:", "acp:")):
        return model
    kind, _, command = model.partition(":")
    words = [word for word in command.replace("\\", "/").split() if "=" not in word] or [""]
    return f"{kind}:{words[0].rpartition('/')[2].strip(chr(34) + chr(39))}"
