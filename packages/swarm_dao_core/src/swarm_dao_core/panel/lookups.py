"""Look-ups: a model asks to read lines or to search before it answers, and we serve it within a budget."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from swarm_dao_core.errors import DaoError, ModelError
from swarm_dao_core.evidence.file_kinds import family_of, is_lock
from swarm_dao_core.evidence.numbering import numbered, visible
from swarm_dao_core.evidence.source import Source, lines_of
from swarm_dao_core.governance.survey import is_test
from swarm_dao_core.paths import normalise
from swarm_dao_core.text import count, listing, one_line

from .prompting import TEXT, closed_object, quoted
from .readable import refusal
from .replies import object_in, squashed_keys

ROUNDS, AT_ONCE, CHARACTERS = 3, 8, 48_000
_LINES, _ONE_RESULT, _HITS, _HITS_A_FILE, _HIT_WIDTH, _LONGEST_ASK = 400, 16_000, 40, 8, 200, 500
_NUMBER = {"type": "integer"}
_LOOKUPS = {"type": "array", "items": closed_object({"read": TEXT, "from": _NUMBER, "to": _NUMBER, "search": TEXT})}

HOW_TO_LOOK_UP = (
    "If your answer turns on code that you were not shown, look it up first. Reply with JSON such as "
    '{"lookups": [{"read": "src/cart.py", "from": 1, "to": 80}, {"search": "total("}]}, and you will be asked again '
    "with the results. A search is for exact text, in every file. Where a schema demands a key that you do not need, "
    f'give "" or 0. You have {ROUNDS} turns of up to {AT_ONCE} look-ups, so ask for all that you need at once. '
    "The rest of a reply with look-ups is ignored: when you give your answer, leave lookups empty."
)
ANSWER_NOW = "You have no look-ups left. Answer now, from what you have seen, with no lookups."


class LookUp(NamedTuple):
    """Lines of the file `read`, or else a `search`. With neither, it could not be understood."""

    read: str = ""
    first: int = 0
    last: int = 0
    search: str = ""

    def __str__(self) -> str:
        if self.read:
            span = f", lines {self.first or 1} to {self.last or 'the end'}" if self.first or self.last else ""
            return f"read {visible(self.read)}{span}"
        return f"search {visible(self.search)}" if self.search else "a look-up"


def with_lookups(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A reply's closed schema with the list added. It goes first, so that a model asks before it writes a verdict."""
    return {**schema, **closed_object({"lookups": _LOOKUPS, **schema["properties"]})}


def offers_lookups(schema: Mapping[str, Any] | None) -> bool:
    return schema is not None and "lookups" in schema.get("properties", ())


def without_lookups(schema: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
    if not (schema and offers_lookups(schema)):
        return schema
    return {**schema, **closed_object({key: it for key, it in schema["properties"].items() if key != "lookups"})}


def barest(schema: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
    """Without the lists that a reply can do without. A small model that is made to open one may never close it."""
    if not schema or "lookups" not in schema.get("properties", ()):
        return schema
    plain = {key: it for key, it in schema["properties"].items() if it.get("type") != "array"}
    return {**schema, **closed_object(plain)} if plain else without_lookups(schema)


def lookups_in(reply: str) -> list[LookUp]:
    """What a reply asks for. An entry that only fills in the schema asks for nothing."""
    try:
        given = object_in(reply).get("lookups")
    except ModelError:
        return []
    asked: list[LookUp] = []
    for item in given if isinstance(given, list) else [given]:
        fields = squashed_keys(item)
        read, search = (
            it[:_LONGEST_ASK] if isinstance(it := fields.get(key), str) else "" for key in ("read", "search")
        )
        asked += [LookUp(read.strip(), _line(fields.get("from")), _line(fields.get("to")))] if read.strip() else []
        asked += [LookUp(search=search)] if search.strip() else []
        if not (read or search) and (
            any(it for key, it in fields.items() if key not in {"from", "to"}) if fields else item
        ):
            asked.append(LookUp())
    return list(dict.fromkeys(asked))


def _line(given: object) -> int:
    return int(text[:9]) if (text := str(given).removesuffix(".0")).isdecimal() else 0


class Desk:
    """Serves one model's look-ups, and keeps count."""

    def __init__(self, source: Source | None) -> None:
        self._source = source
        self._rounds, self._room = ROUNDS, CHARACTERS
        self.served: list[LookUp] = []

    @property
    def is_open(self) -> bool:
        return self._source is not None and self._rounds > 0 and self._room > _HIT_WIDTH

    def serve(self, asked: Sequence[LookUp]) -> str:
        """The results, as the next part of the prompt."""
        results = [f"{lookup}\n{self._result(lookup)}" for lookup in asked[:AT_ONCE]]
        self._rounds -= 1
        rest = f"Only the first {AT_ONCE} were served. " * (len(asked) > AT_ONCE)
        left = f"Answer now, or look up more: you have {count(self._rounds, 'turn')} left."
        found = quoted("lookups", "\n\n".join(results))
        return f"# What you looked up\n\n{found}\n\n{rest}{left if self.is_open else ANSWER_NOW}"

    def _result(self, lookup: LookUp) -> str:
        if lookup in self.served:
            return "You have its result above."
        if self._source is None or not self.is_open:
            return "Not served: there is no room left."
        self.served.append(lookup)
        room = min(self._room, _ONE_RESULT)
        try:
            result = _read(self._source, lookup, room) if lookup.read else _search(self._source, lookup.search, room)
        except DaoError as error:
            result = f"It failed: {one_line(error.cause)}"
        self._room -= len(result)
        return result


def _read(source: Source, lookup: LookUp, room: int) -> str:
    path = normalise(lookup.read)
    if why := refusal(path):
        return f"Refused: {why}."
    if (text := source.texts([path]).get(path)) is None:
        return _instead(path, source.paths())
    lines, first = lines_of(text), max(lookup.first, 1)
    last = min(lookup.last if lookup.last >= first else len(lines), len(lines))
    rows = _fitting([numbered(n, lines[n - 1]) for n in range(first, min(last, first + _LINES - 1) + 1)], room)
    stopped = f"Stopped before line {first + len(rows)}. " * (first + len(rows) <= last)
    return "\n".join([*rows, f"({stopped}The file has {count(len(lines), 'line')}.)"])


def _instead(path: str, paths: Sequence[str]) -> str:
    if path in paths:
        return "Refused: it is a link, or is empty, ignored or not text."
    folder = "" if path == "." else f"{path}/"
    if inside := dict.fromkeys("".join(it[len(folder) :].partition("/")[:2]) for it in paths if it.startswith(folder)):
        return f"It is a folder, with {visible(listing(inside, _HITS))}."
    alike = [other for other in paths if f"/{other}".endswith(f"/{path.rpartition('/')[2]}")]
    return "There is no such file." + f" Did you mean {visible(listing(alike))}?" * bool(alike)


def _search(source: Source, text: str, room: int) -> str:
    needle = text.strip()
    if not needle or visible(needle) != needle:
        return 'Refused: give "read" with a path, or "search" with one line of text.'
    paths = dict.fromkeys(hit.path for hit in source.search([needle]))
    ranked = sorted(paths, key=lambda path: (is_lock(path), not family_of(path), is_test(path)))
    rows: list[str] = []
    unseen = ranked[_HITS:]
    # Read afresh, since only a whole file shows which lines are a private key.
    for path, whole in source.texts(ranked[:_HITS]).items():
        found = [numbered(n, line, _HIT_WIDTH) for n, line in enumerate(lines_of(whole), 1) if needle in line]
        most = max(_HITS_A_FILE, _HITS // len(ranked))
        block = "\n".join([visible(path), *found[:most], *([f"(and {len(found) - most} more)"] * (len(found) > most))])
        if found and len(block) > room // 2:
            unseen.append(path)
        elif found:
            rows.append(block)
            room -= len(block) * 2
    rows += [f"Also in {visible(listing(unseen, 10))}."] if unseen else []
    return "\n".join(rows) or "No file that may be read holds that text."


def _fitting(rows: list[str], room: int) -> list[str]:
    return [row for row in rows if (room := room - len(row) - 1) >= 0]
