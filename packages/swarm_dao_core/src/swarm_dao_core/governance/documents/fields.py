"""A proposal's title, problem and lists, from the sections that we and other tools give them."""

import posixpath
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from swarm_dao_core import limits
from swarm_dao_core.governance.prose import prose, without_comments
from swarm_dao_core.text import one_line

from .outline import UNANSWERED, Block, Kind, Section, name_of, split_label, unlinked
from .wording import forbids, opens_scope

# For each field, the headings that fill it, best first. Those of one rank add up, and a lower rank only stands in.
_HEADINGS = {
    "problem_statement": (
        r"(?:the )?problem(?: statement| description)?|motivation|why|context and problem(?: statement)?",
        r"what happened|describe the (?:bug|problem|issue)|bug description|(?:current|actual) behaviou?r|"
        r"is your feature request related to a problem.*|what problem .*",
        r"why (?:this|it) (?:matters|is|change)\b.*",
        r"context|background",
    ),
    "acceptance_criteria": (
        r"(?:acceptance )?criteria|definition of done|done when|acceptance scenarios",
        r"expected (?:behaviou?r|results?)|what (?:did )?you expect(?:ed)?(?: to happen)?|confirmation",
        r"success criteria",
        r"goals",
        r"verification",
    ),
    "success_metrics": (r"(?:success )?metrics|success criteria",),
    "rollback_conditions": (r"roll ?back(?: conditions| plan)?",),
}
_KNOWN = re.compile("|".join(rank for ranks in _HEADINGS.values() for rank in ranks))
_NOT_A_TITLE = re.compile(r"|summary|abstract|overview|introduction|description|(?:table of )?contents|proposal|plan")
_TEMPLATE_PREFIX = re.compile(r"(?i)^(?:feature specification|(?:implementation )?plan|change|proposal): +(?=\S)")
_NO_NAME = re.compile(r"(?i)\(.*|(?:n/?a|none|tbd|not applicable)\b.*|\W*")
_COMMON_FILE = {"", "proposal", "readme", "index", "spec", "plan", "design", "tasks", "issue", "stdin"}
_FORM_LEVEL = 3  # an issue form has no title, and heads each of its fields at this level


def read_fields(sections: list[Section]) -> dict[str, Any]:
    names = [name_of(section.heading) for section in sections]
    found: dict[str, Any] = {}
    for field, ranks in _HEADINGS.items():
        for rank in map(re.compile, ranks):
            parts = (_with_subsections(sections, at) for at, name in enumerate(names) if rank.fullmatch(name))
            if field == "problem_statement":
                value: Any = next(filter(None, map(_text, parts)), "")
            else:
                value = [item for part in parts for item in _items(part)]
            if value:
                found[field] = value
                break
    return found


def _is_known(section: Section) -> bool:
    heading = section.heading
    return bool(_KNOWN.fullmatch(name_of(heading))) or opens_scope(heading) or forbids(heading)


def _with_subsections(sections: list[Section], place: int) -> list[Section]:
    top, later = sections[place], (sections[index] for index in range(place + 1, len(sections)))

    def belongs(section: Section) -> bool:
        is_below = section.level > top.level or (section.is_label and top.bold and not section.bold)
        return is_below and not _is_known(section)

    return [top, *takewhile(belongs, later)]


def _text(sections: list[Section]) -> str:
    top, *below = (without_comments(section.source).strip() for section in sections)
    if sections[0].is_label and (label := split_label(top)):
        top = label[1]
    text = "\n\n".join(filter(None, (top, *below)))
    return re.sub(rf"(?m)^(?:\[[^\]\n]+\]: #\S+|{UNANSWERED}|---+)$", "", text).strip()


def _items(sections: list[Section]) -> list[str]:
    """The items of its lists and the rows of its tables or, with neither, its paragraphs."""
    blocks = [block for section in sections for block in section.blocks]
    listed = [item for block in blocks for item in _listed(block)]
    if not listed:
        for section in sections:
            if section.beside:
                listed.append(section.beside if section is sections[0] else f"{section.heading}: {section.beside}")
            listed += (block.text for block in section.blocks if block.kind is Kind.PARAGRAPH)
    elif sections[0].beside:
        listed.insert(0, sections[0].beside)
    return [" ".join(item.split()) for item in listed if item.strip()]


def _listed(block: Block) -> Iterator[str]:
    if block.kind is Kind.ITEM:
        yield _flat(block)
    elif block.kind is Kind.TABLE:
        yield from (" | ".join(cell.text for cell in row.children) for row in block.children[1:])


def _flat(block: Block) -> str:
    return " ".join([block.text, *(f"- {_flat(it)}" if it.kind is Kind.ITEM else _flat(it) for it in block.children)])


def read_title(sections: list[Section], where: str) -> str:
    """Its own title or else, as a form or an OpenSpec proposal has none, its file's name. It may be empty."""
    preamble = list(takewhile(lambda section: section.level == 0 or section.is_label, sections))
    headings = [section for section in sections[len(preamble) :] if not section.is_label]
    opening = prose("\n".join(section.source for section in preamble)).strip()
    if labelled := re.search(r"(?im)^(?:[-*] )?\**(?:title|feature name)\**:\** *(\S.*)", opening[:2000]):
        name = labelled[1].strip("`* ")
        if not _NO_NAME.fullmatch(name):
            return one_line(name, limits.TITLE_CHARACTERS)
    if not headings:
        return "" if opening else _from_file_name(where)
    first = headings[0]
    is_a_form = first.level >= _FORM_LEVEL and any(other.level <= first.level for other in headings[1:])
    is_common = _NOT_A_TITLE.fullmatch(name_of(first.heading)) and not re.search(r"\d{2}|\(", first.heading)
    if first.is_title or not (is_a_form or is_common or _is_known(first)):
        return _TEMPLATE_PREFIX.sub("", unlinked(first.heading) if "](" in first.heading else first.heading)
    if is_a_form and opening and "\n" not in opening:
        return one_line(opening, limits.TITLE_CHARACTERS)
    return _from_file_name(where)


def opening_words(sections: list[Section], problem: str) -> str:
    """The text to cut a title from, when nothing else gives one."""
    if all(section.level == 0 or section.is_label for section in sections):
        return prose("\n".join(section.source for section in sections))
    paragraphs = (block.text for section in sections for block in section.blocks if block.kind is Kind.PARAGRAPH)
    return " ".join((problem or next(paragraphs, sections[-1].heading)).split())


def _from_file_name(where: str) -> str:
    folder, file = posixpath.split(where.replace("\\", "/"))
    stem = posixpath.splitext(file)[0]
    if stem.casefold() in _COMMON_FILE and "-" in posixpath.basename(folder):
        stem = posixpath.basename(folder)
    name = re.sub(r"[-_]+", " ", re.sub(r"^(?:\d+(?:[-_]|$))+", "", stem)).strip()
    return "" if name.casefold() in _COMMON_FILE else name.capitalize()
