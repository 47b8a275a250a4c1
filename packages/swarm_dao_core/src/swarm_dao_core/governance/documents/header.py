"""Telling our front matter from that of another process, which may use some of the same keys."""

import difflib
import re
from typing import Any

from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.draft import Draft
from swarm_dao_core.governance.vocabulary import ProposalType
from swarm_dao_core.inputs import field_names
from swarm_dao_core.text import one_line, squash

from .entries import as_path, mentions_a_path

_NAMES = field_names(Draft)
_TYPES = [squash(kind) for kind in ProposalType]
_LISTS = {"acceptance_criteria", "success_metrics", "rollback_conditions", "affected_paths", "depends_on"}
# A slip in one of these would lose something that no heading makes up for.
_GUARDED = [name for name, field in _NAMES.items() if field in _LISTS or field == "type"]


def split_header(header: dict[str, Any], source: str, where: str) -> tuple[dict[str, Any], str]:
    """Our keys, and the other lines as they were written. A slip in one of ours counts as ours, and so is refused."""
    has_our_type = any(squash(key) == "type" and squash(str(value)) in _TYPES for key, value in header.items())
    has_others = any(_field(key) is None for key in header)
    foreign = any(squash(key) == "id" for key in header) or (has_others and not has_our_type)
    own = {key: value for key, value in header.items() if _is_ours(key, value, foreign=foreign)}
    entries = re.split(r"(?m)^(?=[^\s#-])", source)
    others = "".join(entry for entry in entries if entry.partition(":")[0].strip("\"' ") not in own)
    return {key: _shaped(key, value, where) for key, value in own.items()}, others.strip()


def _nearest(word: str, known: list[str], cutoff: float) -> str:
    return next(iter(difflib.get_close_matches(squash(word[:100]), known, n=1, cutoff=cutoff)), "")


def _field(key: str) -> str | None:
    return _NAMES.get(squash(key)) or _NAMES.get(_nearest(key, _GUARDED, 0.75))


def _is_ours(key: str, value: Any, *, foreign: bool) -> bool:
    field = _field(key)
    values = value if isinstance(value, list) else [value]
    if field == "type":
        return squash(str(value)) in _TYPES if foreign else bool(_nearest(str(value), _TYPES, 0.6))
    if field in {"depends_on", "supersedes"}:  # other processes number their documents too, as in ADR-003
        return not foreign and all(re.fullmatch(r"[#0-9a-f, -]+", str(ref)) for ref in values)
    if field is None or not foreign:
        return field is not None
    if field == "affected_paths":  # unlike `scope: backend`, or a web page's `path: /blog/a`
        return squash(key) in {"paths", "affectedpaths"} or (squash(key) != "path" and mentions_a_path(_text(values)))
    is_text = all(isinstance(item, str) for item in values) and (field in _LISTS or isinstance(value, str))
    return is_text and squash(key) in _NAMES and squash(key) != "by"


def _text(values: list[Any]) -> str:
    return " ".join(map(str, values))


def _shaped(key: str, value: Any, where: str) -> Any:
    field = _NAMES.get(squash(key))
    if field == "affected_paths" and isinstance(value, str):
        paths = [path.strip() for path in re.split(r"[,\n]", value) if path.strip()]
        if odd := [path for path in paths if re.search(r"[\s{}]", path) and not as_path(path, quoted=True)]:
            raise InputError(
                f'The front matter of {where} has "{one_line(odd[0], 80)}" in its {key}, which is not one path.',
                f"Write a list, as in {key}: [src/a.py, docs/].",
            )
        return paths or None
    if field == "affected_paths" and value == []:
        return None
    return [value] if field in _LISTS and isinstance(value, str | int) else value
