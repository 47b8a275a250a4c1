"""One log file: written once, named by its own hash, linked to what its writer had seen."""

import hashlib
import json
import pkgutil
import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, Generic, TypeVar, get_args

import attrs

from swarm_dao_core.codec import from_stored, to_stored

FORMAT = 2
NEWER = "a newer swarm-dao wrote it"
FILE_NAME = re.compile(r"(\d{4,})-([0-9a-f]{64})\.json")
UID = re.compile(r"[0-9a-f]{16}")
E = TypeVar("E")


@attrs.frozen(kw_only=True)
class Span:
    """Who wrote the next so many `events` of a file, and when."""

    at: str
    by: str
    events: int


@attrs.frozen(kw_only=True)
class Entry(Generic[E]):
    """One file. `stream` is a proposal's uid or `rules`; `clock` is one past its parents' highest.

    `carried` are the earlier entries that it holds copies of. Their `carrier` is its name.
    """

    hash: str
    stream: str
    clock: int
    parents: tuple[str, ...]
    at: str
    by: str
    events: tuple[E, ...]
    spans: tuple[Span, ...] = ()
    carried: "tuple[Entry[E], ...]" = ()
    carrier: str = ""
    place: int = 0

    @property
    def file(self) -> str:
        return self.carrier or f"{self.clock:04d}-{self.hash}.json"

    @property
    def id(self) -> str:
        """Tells the writes of one file apart."""
        return f"{self.hash}.{self.place}" if self.place else self.hash

    @property
    def writes(self) -> "list[Entry[E]]":
        """What it gathers, each as an entry with its own events, `at` and `by`."""
        rest = iter(self.events)
        return [
            attrs.evolve(self, at=it.at, by=it.by, events=tuple(islice(rest, it.events)), spans=(), place=place)
            for place, it in enumerate(self.spans)
        ] or [self]


@attrs.frozen(kw_only=True)
class _Envelope:
    format: int
    stream: str
    clock: int
    parents: tuple[str, ...]
    at: str
    by: str
    events: tuple[dict[str, Any], ...]
    writes: tuple[Span, ...] = ()
    carries: tuple[str, ...] = ()


def event_name(kind: type) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "-", kind.__name__).lower()


def event_kinds(union: object) -> dict[str, type]:
    """The events that a stream may hold, by their stored names."""
    return {event_name(kind): kind for kind in get_args(union) or (union,)}


def digest(data: bytes) -> str:
    # JSON never holds a raw carriage return, so any here came from git's line-end conversion.
    return hashlib.sha256(data.replace(b"\r", b"")).hexdigest()


def write_entry(
    stream: str, heads: Sequence[Entry[Any]], events: Sequence[E], *, at: str, by: str, indented: bool = True
) -> tuple[Entry[E], bytes]:
    """The entry that follows `heads`, and the bytes of its file.

    It says format 1 unless it holds anything newer. One that is not `indented` still has a value a line, and
    is written several times quicker.
    """
    clock = max((head.clock for head in heads), default=0) + 1
    parents = tuple(sorted(head.hash for head in heads))
    entry = Entry(hash="", stream=stream, clock=clock, parents=parents, at=at, by=by, events=tuple(events))
    return _written(entry, indented=indented)


def extend_entry(draft: Entry[E], events: Sequence[E], *, at: str, by: str) -> tuple[Entry[E], bytes]:
    """The entry that takes the place of `draft`, with one more write."""
    earlier = draft.spans or (Span(at=draft.at, by=draft.by, events=len(draft.events)),)
    spans = (*earlier, Span(at=at, by=by, events=len(events)))
    return _written(attrs.evolve(draft, at=max(draft.at, at), by=by, events=(*draft.events, *events), spans=spans))


def carrying(draft: Entry[E], files: Sequence[bytes]) -> tuple[str, bytes]:
    """The name and bytes of `draft` with copies of earlier files inside, so that it is whole without them."""
    entry, data = _written(draft, carries=[file.decode(errors="surrogateescape") for file in files])
    return entry.file, data


def _written(entry: Entry[E], *, indented: bool = True, carries: Sequence[str] = ()) -> tuple[Entry[E], bytes]:
    stored = [(event_name(type(event)), to_stored(event)) for event in entry.events]
    is_plain = not entry.spans and not carries and all(_fits({name: data}, _format_1()) for name, data in stored)
    body = {
        "format": 1 if is_plain else FORMAT,
        "stream": entry.stream,
        "clock": entry.clock,
        "parents": entry.parents,
        "at": entry.at,
        "by": entry.by,
        **({"writes": [attrs.asdict(span) for span in entry.spans]} if entry.spans else {}),
        "events": [{"event": name, **data} for name, data in stored],
        **({"carries": carries} if carries else {}),
    }
    layout: dict[str, Any] = {"indent": 2} if indented else {"separators": (",\n", ": ")}
    # A lone surrogate cannot be UTF-8; backslashreplace happens to spell it as JSON does.
    data = (json.dumps(body, ensure_ascii=False, **layout) + "\n").encode(errors="backslashreplace")
    return attrs.evolve(entry, hash=digest(data), carried=()), data


def name_for(data: bytes) -> str | None:
    """The name that a file with these bytes must have, if they give a clock."""
    try:
        return f"{json.loads(data)['clock']:04d}-{digest(data)}.json"
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


@cache
def _format_1() -> Any:
    """Every event and key of format 1. A list holds a key's possible values, and null allows any. It never changes."""
    return json.loads(pkgutil.get_data(__name__, "format_1.json") or b"")


def _fits(data: Any, shape: Any) -> bool:
    if shape is None or data is None:
        return True
    if isinstance(data, list):
        return all(_fits(item, shape) for item in data)
    return all(key in shape and _fits(data[key], shape[key]) for key in data) if type(data) is dict else data in shape


def read_entry(stream: str, file: str, data: bytes, kinds: Mapping[str, type]) -> Entry[Any]:
    """The entry in a file. A `ValueError` says why it cannot be used: `NEWER`, or how it is damaged."""
    named = FILE_NAME.fullmatch(file)
    if not named:
        raise ValueError("its name is not CLOCK-HASH.json")
    if digest(data) != named[2]:
        raise ValueError("its content does not match the hash in its name")
    version = 1
    try:
        body = json.loads(data)
        version = int(body["format"]) if all(event["event"] in kinds for event in body["events"]) else FORMAT + 1
        stored = from_stored(body, _Envelope)
        events: tuple[Any, ...] = tuple(from_stored(event, kinds[event.pop("event")]) for event in stored.events)
    except Exception as error:  # any shape can be hashed, and each fails in its own way
        # Its hash is right, so what a later format holds and we cannot read is news to us, not damage.
        reason = NEWER if version > 1 else f"it is not a log entry ({type(error).__name__}: {str(error)[:100]})"
        raise ValueError(reason) from error
    if version > FORMAT:
        raise ValueError(NEWER)
    entry = Entry(
        hash=named[2],
        stream=stored.stream,
        clock=stored.clock,
        parents=stored.parents,
        at=stored.at,
        by=stored.by,
        events=events,
        spans=stored.writes,
        carried=tuple(it for text in stored.carries for it in _carried(stream, file, text, kinds)),
    )
    if not all(at.isascii() for at in (entry.at, *(span.at for span in entry.spans))):
        raise ValueError("its time is not a time")
    if version < FORMAT and (stored.writes or stored.carries):
        raise ValueError("it says format 1, and has a key of format 2")
    if entry.spans and not _adds_up(entry):
        raise ValueError("its writes do not add up to its events and its time")
    if entry.stream != stream or entry.file != file:
        raise ValueError("it belongs in another folder, or under another name")
    return entry


def _adds_up(entry: Entry[Any]) -> bool:
    counts = [span.events for span in entry.spans]
    return min(counts) > 0 and sum(counts) == len(entry.events) and max(span.at for span in entry.spans) == entry.at


def _carried(stream: str, carrier: str, text: str, kinds: Mapping[str, type]) -> list[Entry[Any]]:
    try:
        data = text.encode(errors="surrogateescape")
        entry = read_entry(stream, name_for(data) or "", data, kinds)
    except ValueError as error:
        raise ValueError(NEWER if str(error) == NEWER else "it carries a file that cannot be used") from error
    return [attrs.evolve(it, carrier=carrier, carried=()) for it in (entry, *entry.carried)]
