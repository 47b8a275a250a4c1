"""The settings that keep other tools off the log: forges should fold its files, and no fixer may rewrite them.

Each is a small edit to the text of a tool's own file, which keeps its comments and layout.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

ATTRIBUTES = ".dao/.gitattributes"
_FOLD = "log/** linguist-generated gitlab-generated"
_PRE_COMMIT, _PRETTIER = ".pre-commit-config.yaml", ".prettierignore"
_CODESPELL = {".codespellrc": "codespell", "setup.cfg": "codespell", "pyproject.toml": "tool.codespell"}
# These fit a project in any folder, and need no escape in any kind of quotes.
_REGEX, _IGNORED, _GLOB = "(^|/)[.]dao/log/", "**/.dao/log/", "*.dao/log/*"
_NAMES_THE_LOG = re.compile(r"(?m)^[^#\n]*\.\]?dao(?:/log\b|/?(?![\w/.-]))")
_PRETTIER_SETTINGS = (".prettier", "prettier.config.")


class Gap(NamedTuple):
    """What `tool` lacks in the file at `path`. `mended` is that file's new text, or None if a person must edit it."""

    tool: str
    path: str
    by_hand: str
    mended: str | None


def is_read(name: str) -> bool:
    """Whether `gaps` wants a file of this name."""
    return name in {_PRE_COMMIT, "package.json", *_CODESPELL} or name.startswith(_PRETTIER_SETTINGS)


def folding_gap(attributes: str) -> Iterator[Gap]:
    """A project that sets these attributes in any way has made its choice."""
    if "linguist-generated" not in attributes and "gitlab-generated" not in attributes:
        yield Gap("pull requests", ATTRIBUTES, f"add the line `{_FOLD}`", _with_line(attributes, _FOLD))


def gaps(files: Mapping[str, str]) -> Iterator[Gap]:
    """The fixers that one folder's settings would run on the log. `files` are their texts, by name."""
    hooks = files.get(_PRE_COMMIT, "")
    if re.search(r"""(?m)^[^#\n]*\bid["']?: *["']?(?!swarm-dao\b)\w""", hooks):
        exclude = re.search(r"(?m)^exclude *:.*(?:\n(?:[ \t].*|\r?$))*", hooks)
        if not (exclude and _NAMES_THE_LOG.search(exclude[0])):
            by_hand = f"make the top-level `exclude` match `{_REGEX}`"
            yield Gap("pre-commit", _PRE_COMMIT, by_hand, _excluding(hooks, exclude))

    uses_prettier = any(name.startswith(_PRETTIER_SETTINGS) for name in files)
    ignored = files.get(_PRETTIER, "")
    if (uses_prettier or '"prettier"' in files.get("package.json", "")) and not _NAMES_THE_LOG.search(ignored):
        yield Gap("prettier", _PRETTIER, f"add the line `{_IGNORED}`", _with_line(ignored, _IGNORED))

    for name, heading in _CODESPELL.items():
        section = re.search(rf"(?ms)^\[{re.escape(heading)}\][^\n]*\n?(.*?)(?=^\[|\Z)", files.get(name, ""))
        if section and not _NAMES_THE_LOG.search(section[1]):
            yield Gap("codespell", name, f"add `{_GLOB}` to `skip`", _skipping(section, is_toml=name.endswith(".toml")))


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _with_line(text: str, line: str) -> str:
    end = _line_end(text)
    return text + end * (bool(text) and not text.endswith("\n")) + line + end


def _inserted(text: str, place: int, more: str) -> str:
    return text[:place] + more + text[place:]


def _excluding(hooks: str, exclude: re.Match[str] | None) -> str | None:
    if exclude is None:
        repos = re.search(r"(?m)^repos *:", hooks)
        return repos and _inserted(hooks, repos.start(), f"exclude: {_REGEX}{_line_end(hooks)}")
    # Flags must stay first, and an empty pattern must not become an alternative, which would match every file.
    start = re.match(r"""exclude *:\s*(?:(?:[|>]-?\s+|["'])?\(\?x\)|["']?(?!\(\?)(?=[\w^(\\./]))""", exclude[0])
    return start and _inserted(hooks, exclude.start() + start.end(), f"{_REGEX}|")


def _skipping(section: re.Match[str], *, is_toml: bool) -> str | None:
    text, skip = section.string, re.search(r"(?m)^[ \t]*skip *[=:] *", section[1])
    if skip is None:
        line = f'skip = "{_GLOB}"' if is_toml else f"skip = {_GLOB}"
        return _with_line(text[: section.start(1)], line) + text[section.start(1) :]
    place = section.start(1) + skip.end()
    if not is_toml:
        return _inserted(text, place, f"{_GLOB},")
    if text.startswith("[", place):
        return _inserted(text, place + 1, f'"{_GLOB}", ')
    return _inserted(text, place + 1, f"{_GLOB},") if re.match(r"""["'][^"']""", text[place:]) else None
