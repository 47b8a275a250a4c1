"""The one rule of what a model may read, as a source that keeps it."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from swarm_dao_core.evidence.numbering import without_keys
from swarm_dao_core.evidence.source import Hit, Source

from .remit import shareable


@lru_cache(maxsize=4096)
def refusal(path: str) -> str:
    """Why a path from the project's root may not be read, or nothing if it may."""
    folded = f"/{path.casefold()}/"
    if path.startswith(("/", "~/")) or path[1:3] == ":/" or "/../" in folded:
        return "it is outside the project"
    if any(place in folded for place in ("/.git/", "/.dao/log/", "/.dao/local/")):
        return "it belongs to git or to the record of decisions"
    return "" if shareable([path]) else "it is a secret file"


class Readable(Source):
    """A source without what no model may see."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def paths(self) -> Sequence[str]:
        return self._source.paths()

    def texts(self, paths: Collection[str]) -> Mapping[str, str]:
        found = self._source.texts([path for path in paths if not refusal(path)])
        return {path: without_keys(text) for path, text in found.items()}

    def search(self, needles: Collection[str], *, words: bool = False, endings: Collection[str] = ()) -> Sequence[Hit]:
        return [hit for hit in self._source.search(needles, words=words, endings=endings) if not refusal(hit.path)]
