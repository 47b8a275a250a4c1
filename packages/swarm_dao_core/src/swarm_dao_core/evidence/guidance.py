"""What a project says about itself: its principles, and the platforms that it supports."""

import re

from .file_kinds import BADGE, licence_lines
from .numbering import visible
from .source import Source, lines_of

PRINCIPLE_FILES = (
    *(".dao/principles.md", "PRINCIPLES.md", "AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"),
    *("CONTRIBUTING.md", "CONTRIBUTING.rst", ".github/CONTRIBUTING.md", "docs/CONTRIBUTING.md", "docs/contributing.md"),
)
_README = "README.md"
_GUIDING = re.compile(r"(?i)principles|philosophy|conventions|guidelines|\bgoals\b|design|compatib|code style")
_NO_GUIDANCE = re.compile(r"(?i)licen[sc]|copyright|code of conduct|sponsors|contributors|table of contents|\bCLA\b")
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_MOST_FILES, _CHARACTERS = 2, 5000
_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "package.json", "go.mod", "Cargo.toml", "pom.xml")
_PLATFORM = re.compile(
    r"""requires-python|python_requires|^python *=|"(?:node|bun|deno)": *"[\d<>=^~]|^go \d|^rust-version|^edition"""
    r"|maven\.compiler\.(?:release|target)"
)


def guidance(source: Source) -> dict[str, str]:
    """The text of the files that guide contributors. Of a README, only the sections that do."""
    texts = source.texts([*PRINCIPLE_FILES, _README])
    found: dict[str, str] = {}
    room = _CHARACTERS
    for path in (*PRINCIPLE_FILES, _README):
        text = _guiding(texts.get(path, ""), everything=path != _README)
        is_pointer = len(text.split()) == 1 and text.endswith(".md")  # as `@AGENTS.md` is
        if text and not is_pointer and text not in found.values() and len(found) < _MOST_FILES and room > 0:
            cut = text[:room].rpartition("\n" if "\n" in text[:room] else " ")[0]
            found[path] = text if len(text) <= room else f"{cut}\n(The rest is left out.)"
            room -= len(text)
    return found


def _guiding(text: str, *, everything: bool) -> str:
    kept: list[str] = []
    open_sections, fenced = [(0, everything)], False
    header = licence_lines(text) if text.startswith("<!--") else 0
    for line in lines_of(text)[header:]:
        fenced ^= line.startswith("```")
        if not fenced and (heading := _HEADING.match(line)):
            open_sections = [section for section in open_sections if section[0] < len(heading[1])]
            guides = open_sections[-1][1] or (len(heading[1]) > 1 and bool(_GUIDING.search(heading[2])))
            open_sections.append((len(heading[1]), guides and not _NO_GUIDANCE.search(heading[2])))
        if open_sections[-1][1] and not BADGE.match(line[:500]):
            kept.append(line)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()


def platforms(source: Source) -> str:
    """The lines of the project's manifests that say which versions it must run on."""
    return "\n".join(
        f"{path}:{number}: {visible(line.strip())}"
        for path, text in source.texts(_MANIFESTS).items()
        for number, line in [it for it in enumerate(lines_of(text), 1) if _PLATFORM.search(it[1])][:3]
        if len(line) < _CHARACTERS // 20
    )
