"""Matching project paths: a proposal's scope, and the critical paths."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from itertools import accumulate, chain, starmap
from typing import TYPE_CHECKING

from . import limits
from .errors import InputError
from .text import checked_line

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_WILDCARD = re.compile(r"[*?\[]")
_STAR, _DOUBLE_STAR = re.escape("[^/]*"), re.escape("(?:/.+)?")
_BETWEEN_STARS = re.compile(rf"{_STAR}((?:\[\^/\]|[^/])*?)(?={_STAR})")
_BETWEEN_DOUBLE_STARS = re.compile(rf"{_DOUBLE_STAR}(.+?)(?={_DOUBLE_STAR})")


def normalise(path: str) -> str:
    """A path with forward slashes and without `./`, `x/..` or a trailing slash."""
    return posixpath.normpath(path.replace("\\", "/"))


def checked_scope(patterns: Iterable[str], most: int = limits.SCOPE_PATTERNS) -> tuple[str, ...]:
    scope: dict[str, None] = {}
    for given in filter(str.strip, patterns):
        pattern = normalise(checked_line("A path", given))
        if re.match(r"/|\.\.(/|$)|[A-Za-z]:/|~/|!", pattern):
            raise InputError(
                f'The path "{given}" is not a place inside the project, named from its root.',
                "Give it from the project's root, as in src/app/** or README.md.",
            )
        scope["**" if pattern == "." else pattern] = None
        if len(scope) > most:
            raise InputError(
                f"The list of paths is over the limit of {limits.SCOPE_PATTERNS:,} patterns.",
                "Name their folders instead, as in src/app/**.",
            )
    covers(tuple(scope), "")
    return tuple(scope)


@lru_cache(maxsize=1024)
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    return _spec(patterns).match_file if patterns else lambda _path: False


def _spec(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # noqa: PLC0415 - slow to load

    try:
        spec = GitIgnoreSpec.from_lines(patterns, backend="simple")
        for pattern in spec.patterns:
            if pattern.regex and (bounded := _without_backtracking(pattern.regex.pattern)) != pattern.regex.pattern:
                pattern.regex = re.compile(bounded)
    except (ValueError, re.error) as error:
        raise InputError(f"A path pattern cannot be read: {error}.", "Write it as in .gitignore.") from error
    return spec


def _without_backtracking(regex: str) -> str:
    """Pathspec's expression for a glob, which takes exponential time on `*?*?*?*?x` or `**/*/**/*/x`.

    What lies between two stars can always match as early as possible, so no other place is tried.
    """
    return _BETWEEN_DOUBLE_STARS.sub(r"(?>(?:/.+?)??\1(?=/))", _BETWEEN_STARS.sub(r"(?>[^/]*?\1)", regex))


def _readings(pattern: str) -> list[str]:
    """Brackets are also taken literally, because web frameworks put them in file names."""
    return [pattern, pattern.replace("[", r"\[")] if "[" in pattern else [pattern]


@lru_cache(maxsize=1024)
def _scope_matcher(scope: tuple[str, ...]) -> Callable[[str], bool]:
    return _matcher(tuple(f"/{reading}" for pattern in scope for reading in _readings(pattern)))


def covers(scope: tuple[str, ...], path: str) -> bool:
    """Whether a scope, whose globs are anchored at the project's root, includes a normalised path."""
    return _scope_matcher(scope)(path)


@lru_cache(maxsize=64)
def _critical_matcher(critical: tuple[str, ...]) -> Callable[[str], bool]:
    return _matcher(_critical_globs(critical))


def _critical_globs(critical: Iterable[str]) -> tuple[str, ...]:
    readings = (reading for pattern in critical for reading in _readings(_folded(pattern)))
    return tuple(reading for reading in readings if not _is_no_class(reading))


def _is_no_class(glob: str) -> bool:
    """Whether its brackets can only be part of a name, as in `[user-id]` or `[[...slug]]`."""
    inside = "".join(re.findall(r"(?<!\\)\[([^\]]*\])", glob))
    return "[." in inside or any(low > high for low, high in re.findall(r"([^\]])-([^\]])", inside))


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def is_critical(critical: tuple[str, ...], path: str) -> bool:
    """Match as .gitignore does, but in any letter case and either form of accents, since many disks ignore both."""
    return _critical_matcher(critical)(_folded(path))


def sieve_of(critical: Iterable[str]) -> list[tuple[str, str]]:
    """What `is_critical` tries, as text that can be kept: using it needs no pathspec, which is slow to load."""
    compiled = ((glob, pattern) for glob in _critical_globs(critical) for pattern in _spec((glob,)).patterns)
    return [(_plain_part(glob), it.regex.pattern) for glob, it in compiled if it.include and it.regex]


def may_be_critical(sieve: Iterable[Sequence[str]], path: str) -> bool:
    """True for every critical path, and otherwise only for one that an exception takes out again."""
    folded = _folded(path)
    return any(plain in folded and re.search(expression, folded) for plain, expression in sieve)


def _plain_part(glob: str) -> str:
    """The longest text that every match has. Looking for it is many times quicker than matching."""
    return max(re.split(r"[*?/\\ ]|\[.*", glob), key=len)


def matches_any(pattern: str, files: Iterable[str]) -> bool:
    """Whether a critical pattern matches one of the files, or names a place inside a submodule or link among them."""
    matches, start = _critical_matcher((pattern,)), _folded(pattern).lstrip("/")
    plain = _plain_part(start)
    return any((plain in path and matches(path)) or start.startswith(f"{path}/") for path in map(_folded, files))


def fixed_prefix(pattern: str) -> str:
    """What every path that matches an anchored pattern starts with."""
    return _WILDCARD.split(pattern, maxsplit=1)[0]


def few_places(paths: Iterable[str], most: int) -> set[str]:
    """The paths or, if they are too many, folders that hold them. Those at the top stay as they are."""
    places = set(paths)
    while len(places) > most and (deepest := max(place.count("/") for place in places)):
        places = {place.rpartition("/")[0] if place.count("/") == deepest else place for place in places}
    return places


def _could_meet(first: str, second: str) -> bool:
    """Whether two anchored patterns could match one path. A last name with a dot is a file, not a folder."""
    ours, theirs = first.strip("/").split("/"), second.strip("/").split("/")

    @cache
    def meet(i: int, j: int) -> bool:
        if i == len(ours) or j == len(theirs):
            ended, rest = (ours, theirs[j:]) if i == len(ours) else (theirs, ours[i:])
            return set(rest) <= {"**"} or "." not in ended[-1]
        if "**" in {ours[i], theirs[j]}:
            return meet(i + 1, j) or meet(i, j + 1)
        return _names_meet(ours[i], theirs[j]) and meet(i + 1, j + 1)

    return meet(0, 0)


def _names_meet(first: str, second: str) -> bool:
    if not (_WILDCARD.search(first) and _WILDCARD.search(second)):
        return fnmatchcase(first, second) or fnmatchcase(second, first)
    (start, *_, end), (other_start, *_, other_end) = (re.split(r"[*?\[\]]", name) for name in (first, second))
    starts_agree = start.startswith(other_start) or other_start.startswith(start)
    return starts_agree and (end.endswith(other_end) or other_end.endswith(end))


def overlap(first: tuple[str, ...], second: tuple[str, ...], files: Sequence[str] = ()) -> bool:
    """Whether two scopes share one of `files`, or could share a new file."""
    pairs = chain(_starting_alike(first, second), _starting_alike(second, first))
    return any(starmap(_could_meet, pairs)) or any(covers(first, path) and covers(second, path) for path in files)


def _starting_alike(first: tuple[str, ...], second: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The pairs in which the second's fixed start begins the first's. Trying all would be quadratic."""
    by_start = defaultdict(list)
    for pattern in second:
        by_start[fixed_prefix(pattern.strip("/"))].append(pattern)
    for ours in first:
        for start in accumulate(fixed_prefix(ours.strip("/")), initial=""):
            yield from ((ours, theirs) for theirs in by_start.get(start, ()))


def critical_reach(
    scope: tuple[str, ...], critical: tuple[str, ...], files_in_scope: Sequence[str] = ()
) -> tuple[str, ...]:
    """The critical files in a scope or, with none yet, the patterns by which it could create one.

    A rule that floats, such as `**/secrets/**`, could match below any folder. That alone is no reach,
    so such a rule is only tried at the root.
    """
    if existing := tuple(path for path in files_in_scope if is_critical(critical, path)):
        return existing
    named = [pattern for pattern in scope if _names_a_critical_place(pattern, critical)]
    enclosed = (
        rule.lstrip("/")
        for rule in critical
        if not rule.startswith("!")
        and any(_encloses(_folded(pattern), _folded(rule).removeprefix("**/")) for pattern in scope)
    )
    return tuple(named or enclosed)


def _names_a_critical_place(pattern: str, critical: tuple[str, ...]) -> bool:
    example = re.sub(r"\*+|\?", "\u2022", pattern)
    return is_critical(critical, example) or is_critical(critical, f"{example}/\u2022")


def _encloses(pattern: str, rule: str) -> bool:
    # `*.md` could match `.env.md`, but two globs that meet only in so odd a name say nothing.
    return _could_meet(pattern, rule if rule.endswith("**") else rule.replace("*", ""))
