"""A document's scope. Each entry is read as it is written, or named in an error."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import attrs

from swarm_dao_core import limits
from swarm_dao_core.advice import advise, option, sentences
from swarm_dao_core.errors import InputError
from swarm_dao_core.paths import checked_scope, covers, normalise
from swarm_dao_core.text import listing, one_line

from .entries import Entry, is_surely_a_path, mentions_a_path, read_entry, says_more
from .outline import UNANSWERED, Block, Kind, Section, name_of, split_label, unlinked, words
from .wording import (
    Stance,
    changes_nothing,
    doubts,
    forbids,
    is_background,
    leaves_out,
    makes_an_exception,
    opens_scope,
    opens_with_a_ban,
    speaks_of_files,
    stance_of,
    warns,
)

_ELSEWHERE = advise("Or give the whole scope with {}, or as `paths:` in front matter.", option("path"))
_FEW_WORDS = re.compile(r"[^.!?\n]{1,60}")
_TREE = re.compile(r"[\s│├└─|]*(?:[`+]?-- |[-*] )?")


class _Under(NamedTuple):
    """What stands over an entry. Where `prose` is allowed, an entry that names no path is not one of the scope."""

    stance: Stance
    label: str
    prose: bool = False
    folder: str = ""


def read_scope(sections: list[Section], where: str) -> list[str]:
    reader = _Reader()
    for section, under in _in_a_scope(sections):
        reader.section(section, under)
    if reader.unread:
        raise InputError(
            f"{where} has entries in its scope that cannot be read: {listing(reader.unread)}.",
            sentences('Start each with its path in backticks, under "Paths" or "Out of scope".', _ELSEWHERE),
        )
    paths = list(dict.fromkeys(reader.paths))
    if not paths and (sign := reader.opened or _unknown_list(sections)):
        raise InputError(
            f"{where} speaks of a scope {sign}, but gives no path to change, and an empty scope is the whole tree.",
            sentences('List the paths under "Paths".', _ELSEWHERE),
        )
    scope = checked_scope(paths)
    for path in list(reader.spared)[: limits.SCOPE_PATTERNS]:
        if covers(scope, normalise(path)):
            raise InputError(
                f'{where} leaves out "{path}" (line {reader.spared[path]}), but its scope covers that.',
                sentences("A scope has no exceptions, so list narrower paths.", _ELSEWHERE),
            )
    return paths


def _in_a_scope(sections: list[Section]) -> Iterator[tuple[Section, _Under]]:
    """The sections that say what may change, or what may not."""
    is_openspec = any(name_of(section.heading) == "what changes" for section in sections)
    above: list[tuple[int, _Under | None]] = []
    ban: Section | None = None
    after_label = False
    for section in map(_with_paths_beside, sections):
        while above and above[-1][0] >= section.level:
            above.pop()
        parent = above[-1][1] if above else None
        ban = ban if section.is_label else None
        under = None if section.is_title else _on_its_own(section.heading, is_openspec=is_openspec)
        if parent and parent.stance is not Stance.IN and name_of(section.heading) != "in scope":
            under = parent
        elif parent and not under and (entry := _as_entry(section)):
            item = Block(Kind.ITEM, section.line, entry, section.blocks)
            yield Section(0, "", section.line, blocks=[item]), _Under(Stance.OUT, ban.heading) if ban else parent
        elif parent and not under and not _is_beside_the_scope(section.heading, parent):
            under = _Under(stance_of(section.heading), section.heading, parent.prose)
        elif not (parent or under) and after_label and section.is_label and _lists_paths(section):
            under = _Under(stance_of(section.heading), section.heading)
        if under and under.stance is Stance.IN and ban and _may_belong_to(ban, section):
            under = under._replace(stance=Stance.UNCLEAR)
        elif under and section.is_label:
            ban = section if forbids(section.heading) else None
        after_label = bool(under) and section.is_label
        above.append((section.level, under))
        if under:
            yield (section if parent or not section.is_label else _only_its_list(section)), under


def _may_belong_to(ban: Section, label: Section) -> bool:
    """Labels have no levels, so "Backend:" after "Out of scope:" may be a part of it."""
    starts_afresh = opens_scope(label.heading) and bool(ban.beside or ban.blocks)
    return not starts_afresh and name_of(label.heading) != "in scope"


def _with_paths_beside(section: Section) -> Section:
    """A heading may hold its own entries, as in "Scope: `a.py`"."""
    label, rest = split_label(section.heading) or ("", "")
    holds_entries = (opens_scope(label) or forbids(label)) and mentions_a_path(rest)
    return attrs.evolve(section, heading=label, beside=rest) if holds_entries else section


def _on_its_own(heading: str, *, is_openspec: bool) -> _Under | None:
    if forbids(heading):
        return _Under(Stance.OUT, heading)
    if opens_with_a_ban(heading):
        return _Under(Stance.UNCLEAR, heading, prose=True)
    if opens_scope(heading):
        return _Under(stance_of(heading), heading)
    return _Under(Stance.IN, heading, prose=True) if is_openspec and name_of(heading) == "impact" else None


def _as_entry(section: Section) -> str:
    """A file may be a heading or a label, with what to do to it below."""
    text = re.sub(r"^\d+[.)] ", "", section.heading)
    return f"{text}: {section.beside}".rstrip(": ") if mentions_a_path(text) else ""


def _is_beside_the_scope(label: str, under: _Under) -> bool:
    """OpenSpec lists capabilities, which it writes like paths, and spec-kit gives the reasons for its tree."""
    is_of_specs = under.prose and re.search(r"\b(?:specs?|capabilit\w+)\b", words(label))
    return bool(is_of_specs) or name_of(label) == "structure decision"


def _lists_paths(section: Section) -> bool:
    texts = [section.beside, *(block.text for block in section.blocks[:1] if block.kind is Kind.ITEM)]
    return any(is_surely_a_path(path) for text in texts for path in read_entry(_line(text)).paths)


def _only_its_list(label: Section) -> Section:
    """A label reaches no further than its list. In a plan, the steps follow in that same list."""
    blocks: list[Block] = []
    for block in label.blocks:
        is_step = re.match(r"\W*Step \d", block.text)
        if is_step or (block.kind is not Kind.ITEM and (blocks or label.beside)):
            break
        blocks.append(block)
    return Section(label.level, label.heading, label.line, label.beside, blocks=blocks)


def _unknown_list(sections: list[Section]) -> str:
    lists = (it for it in sections[1:] if it.level > 1 and speaks_of_files(it.heading) and _lists_paths(it))
    return next((_place(section.heading, section.line) for section in lists), "")


def _place(heading: str, line: int) -> str:
    return f'under "{one_line(heading, 60)}" (line {line})'


class _Reader:
    """Sorts entries into paths to change, paths to leave alone, and what is neither."""

    def __init__(self) -> None:
        self.paths: list[str] = []
        self.spared: dict[str, int] = {}
        self.unread: list[str] = []
        self.opened = ""

    def section(self, section: Section, under: _Under) -> None:
        if under.stance is not Stance.OUT and not under.prose and section.source.strip() != UNANSWERED:
            self.opened = self.opened or _place(under.label, section.line)
        if section.beside:
            self._paragraph(Block(Kind.PARAGRAPH, section.line, section.beside), under)
        self._blocks(section.blocks, under)

    def _blocks(self, blocks: list[Block], under: _Under) -> None:
        is_open = under.stance is Stance.IN  # below "Out of scope", no label lets anything in again
        for block in blocks:
            if is_open and _is_a_label(block):
                under = under._replace(stance=stance_of(block.text), label=block.text)
            elif block.kind is Kind.ITEM:
                self._item(block, under)
            elif block.kind is Kind.TABLE:
                self._table(block, under)
            elif block.kind is Kind.CODE:
                self._blocks(_tree(block), under)
            elif not self._paragraph(block, under) and under.stance is Stance.IN and doubts(block.text):
                under = under._replace(stance=Stance.OUT if forbids(block.text) else Stance.UNCLEAR, label=block.text)

    def _paragraph(self, block: Block, under: _Under) -> bool:
        """Read its paths, if it is more than prose."""
        lines = block.text.split("\n")
        if all(read_entry(_line(line)).paths for line in lines):
            self._blocks([Block(Kind.ITEM, at, text) for at, text in enumerate(lines, block.line)], under)
        elif not mentions_a_path(block.text):
            return False
        elif forbids(block.text):
            self._spare(re.findall(r"`([^`]+)`", block.text), block, under)
            return not block.text.endswith(":")
        else:
            self._item(block, under)
        return True

    def _item(self, item: Block, under: _Under) -> None:
        text = _line(item.text)
        entry = read_entry(text)
        labelled = split_label(text) or _split_verb(text)
        if not entry.paths and (labelled or (item.children and not mentions_a_path(text))):
            label, text = labelled or (text, "")
            if _is_beside_the_scope(label, under):
                return
            if under.stance is Stance.IN:
                prose = under.prose and not (opens_scope(label) or words(label) == "code")
                under = under._replace(stance=stance_of(label), label=label, prose=prose)
                if under.stance is Stance.UNCLEAR and not prose and not mentions_a_path(text):
                    self._refuse(item)
                    return
            entry = read_entry(text)
        if entry.paths and (not under.prose or mentions_a_path(text)):
            self._entry(entry, item, under)
        elif under.stance is Stance.OUT or not text or (changes_nothing(text) and not mentions_a_path(text)):
            self._blocks(item.children, under)
        elif mentions_a_path(text) or (under.stance is Stance.IN and not under.prose):
            self._refuse(item)

    def _entry(self, entry: Entry, item: Block, under: _Under) -> None:
        paths = [path if path.startswith(under.folder) else under.folder + path for path in entry.paths]
        first, *later = [*filter(words, re.split(r"[(),;:.|\u2013\u2014]| - ", entry.note)), ""]
        spared = under.stance is Stance.OUT or (leaves_out(first) and len(paths) == 1)
        inside = [child for child in item.children if child.kind is Kind.ITEM]
        is_folder = len(paths) == 1 and not re.search(r"[^/]\.\w+$", paths[0])
        if is_folder and any(mentions_a_path(it.text) or read_entry(_line(it.text)).paths for it in inside):
            folder = paths[0].rstrip("*").rstrip("/") + "/"
            self._blocks(inside, under._replace(folder=folder, stance=Stance.OUT if spared else under.stance))
        elif spared:
            self._spare(paths, item, under)
        elif under.stance is Stance.UNCLEAR:
            self._refuse(item, f' under "{one_line(under.label, 40)}"')
        elif says_more(entry.note) or warns(first) or any(map(_is_a_ban, later)) or _has_an_exception(entry, inside):
            self._refuse(item)
        else:
            self.paths += paths
            for child in inside:  # notes on the file, unless they name another or take this one back
                if _is_a_ban(child.text) or any(map(is_surely_a_path, read_entry(_line(child.text)).paths)):
                    self._refuse(child)

    def _table(self, table: Block, under: _Under) -> None:
        head, *rows = ([cell.text for cell in row.children] for row in table.children)
        if any(map(mentions_a_path, head)):
            self._refuse(Block(Kind.ROW, table.line, " | ".join(head)), " as a table's heading")
        has_sides = any(map(forbids, head))
        column = next((index for index, name in enumerate(head) if speaks_of_files(name)), 0)
        for row, cells in zip(table.children[1:], rows, strict=True):
            if has_sides:
                items = [f"{name}: {cell}" for name, cell in zip(head, cells, strict=True) if cell]
            else:
                items = [" | ".join([cells[column], *cells[:column], *cells[column + 1 :]])]
            self._blocks([Block(Kind.ITEM, row.line, text) for text in items], under)

    def _spare(self, paths: list[str], block: Block, under: _Under) -> None:
        if is_background(under.label):
            return
        for path in paths:
            self.spared.setdefault(path, block.line)
        names_files = "goal" not in words(under.label)  # a non-goal often opens with the name of an API
        if names_files and any("/" in path or is_surely_a_path(path) for path in paths):
            self.opened = self.opened or _place(under.label, block.line)

    def _refuse(self, block: Block, aside: str = "") -> None:
        self.unread.append(f'"{one_line(block.text, 80)}"{aside} (line {block.line})')


def _split_verb(text: str) -> tuple[str, str] | None:
    """As in "Modify `a.py`" or "Do not touch `b.py`"."""
    found = re.match(r"([^`]{1,20}) (`.*)", text)
    is_verb = found and (leaves_out(found[1]) or opens_scope(f"files to {words(found[1])}"))
    return (found[1], found[2]) if found and is_verb else None


def _is_a_label(block: Block) -> bool:
    """A few words alone, which head the entries after them as a heading would."""
    if block.children or mentions_a_path(block.text) or read_entry(_line(block.text)).paths:
        return False
    if block.kind is Kind.ITEM:
        return bool(re.search(r":\W*$|^\*\*.*\*\*$", block.text)) and (
            leaves_out(block.text) or opens_scope(block.text)
        )
    return block.kind is Kind.PARAGRAPH and bool(_FEW_WORDS.fullmatch(block.text))


def _line(text: str) -> str:
    """An entry on one line. A tick or a file icon is decoration, but a cross may mean "delete" or "leave alone"."""
    return re.sub("^[✅✓✔📄📁📝✏✨]\ufe0f? ", "", unlinked(" ".join(text.split())))


def _has_an_exception(entry: Entry, notes: list[Block]) -> bool:
    """As in "`src/`, but not the parser", which a scope cannot say."""
    is_wide = any("*" in path or not re.search(r"\.\w+$|file$", path) for path in entry.paths)
    return is_wide and any(map(makes_an_exception, [entry.note, *(note.text for note in notes)]))


def _is_a_ban(clause: str) -> bool:
    return warns(clause) and leaves_out(clause)


def _tree(code: Block) -> list[Block]:
    """A listing of files, one to a line, perhaps drawn as a tree."""
    top: list[Block] = []
    above: list[tuple[int, Block]] = []
    for line, text in enumerate(code.text.split("\n"), code.line):
        entry = _TREE.sub("", text, count=1)
        if entry and not entry.startswith("#"):
            depth, item = len(text) - len(entry), Block(Kind.ITEM, line, entry)
            while above and (above[-1][0] >= depth or len(above) > limits.JSON_DEPTH):
                above.pop()
            (above[-1][1].children if above else top).append(item)
            above.append((depth, item))
    return top
