"""One entry of a scope: the paths that it opens with, and the note after them."""

import re
from typing import NamedTuple

from swarm_dao_core import limits

_WORD = re.compile(
    r"(?:\*\*)?`(?P<code>[^`]+)`(?:\*\*)?|(?P<mark>\*\*|[\"'])(?P<marked>[^*/\"'][^*\"']*?):?(?P=mark)(?![\w/*.])"
    r"|(?P<bare>[^\s,;`]+?)(?=[.:]?(?:[\s,;]|$))"
)
_BETWEEN = re.compile(r"(?: ?(\([^()]{0,200}\)))?(?:,? (?:and|and/or|[&+/·→]|to|->|=>) |[,;] ?| (?=`))")
_LINES = re.compile(r"(?::L?\d[-\dL,\u2013]{0,60}|#L\d[-\dL]{0,20}|::\w{1,100})$")
_NAME = re.compile(r"(?![/~!-]|\.\.)[\w.@+*?\[\]/\\$%=()-]+")
_FILE = re.compile(
    r"\.(?:py|pyi|[cm]?[jt]sx?|json|ya?ml|toml|md|mdx|rst|txt|sh|go|rs|rb|java|kt|swift|c|h|cpp|cs|php|vue|css|html|"
    r"sql|nix|lock|cfg|ini|xml)$"
)
_ALONE = re.compile(r"(?!Profile)[A-Z][a-z]+file|LICEN[CS]E|CODEOWNERS|NOTICE|\.[a-z][\w.-]{2,}")
_NOTE_OPENS = re.compile(r"\.?$|\s?[:(#|←\u2013\u2014]|\s--?\s|\.\s")


class Entry(NamedTuple):
    paths: list[str]
    note: str


def is_surely_a_path(word: str) -> bool:
    """Unlike `user.name` or "and/or"."""
    has_the_shape = _FILE.search(word) or _ALONE.fullmatch(word) or re.search(r"\w/(?:$|\*)|\w/.*[./]\w", word)
    return bool(has_the_shape and _NAME.fullmatch(word))


def mentions_a_path(text: str) -> bool:
    candidates = (_LINES.sub("", word).rstrip(".:") for word in re.findall(r"[^\s`,;()]{1,300}", text))
    return bool(re.search(r"`[\w.-]+/[^\s`]{1,300}`", text)) or any(map(is_surely_a_path, candidates))


def as_path(word: str, *, quoted: bool) -> str | None:
    """The path that a word is, without its line numbers. In quotes it may have spaces, or be a bare folder's name."""
    if len(word) > limits.TITLE_CHARACTERS:
        return None
    path = _LINES.sub("", word)
    if quoted and " " in path:
        first, *rest = path.split(" ")
        is_one_name = "/" in first and not _FILE.search(first) and is_surely_a_path(path.replace(" ", "_"))
        return path if is_one_name and all(part[:1].isalnum() for part in rest) else None
    if not _NAME.fullmatch(path) or re.search(r"\.\.\.(?!\w)|\)$|\w\(|\w\.$", path) or path.casefold() == "n/a":
        return None
    is_plain_name = quoted and re.fullmatch(r"[a-z][a-z\d_-]*", path)
    return path if re.search(r"[./*\\]", path) or _ALONE.fullmatch(path) or is_plain_name else None


def read_entry(text: str) -> Entry:
    """The paths that a line opens with. It has none if it is prose."""
    paths, asides, at, end = [], [], 0, 0
    while word := _WORD.match(text, at):
        path = as_path(word["code"] or word["marked"] or word["bare"], quoted=bool(word["code"]))
        if path is None:
            break
        between = _BETWEEN.match(text, word.end())
        stands_apart = between or _NOTE_OPENS.match(text, word.end()) or ("/" in path and is_surely_a_path(path))
        if not (word["code"] or stands_apart):  # as in "Node.js support"
            break
        if path.replace("_", "").isalpha() and path.islower() and not between and word.end() < len(text):
            break  # with a note, `copy` is likelier a function than a folder
        paths.append(path)
        end = word.end()
        if not between:
            break
        asides.append(between[1] or "")
        at = between.end()
    return Entry(paths, " ".join([text[end:], *asides[: len(paths) - 1]]).rstrip())


def says_more(note: str) -> bool:
    """Whether a note goes on with the list in words."""
    beyond_asides = re.sub(r"^ ?\([^()]*\)", "", note)
    goes_on = re.match(r"[,;] (?!(?:which|where|to|for|so|because)\b)", beyond_asides)
    return bool(goes_on or (not _NOTE_OPENS.match(beyond_asides) and mentions_a_path(beyond_asides)))
