"""A Markdown document as sections of blocks, without its comments. This module alone knows the parser."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice

import attrs
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.prose import without_comments
from swarm_dao_core.text import uncoloured

LABEL_LEVEL = 7
_DEEPEST = 40
_LONGEST_NAME = 200
_BOLD_LABEL = re.compile(r"(\*\*|__)([^*_/\n][^*\n]{0,100}?)(?::\1|\1(?: ?\([^()\n]{0,60}\))?:|\1 *(?=\n|$))")
_PLAIN_LABEL = re.compile(r"([^\W_][^:`\n]{0,100}):(?=\s|$)")
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
UNANSWERED = "_No response_"  # what an issue form puts in a field that was left empty


class Kind(Enum):
    PARAGRAPH = auto()
    ITEM = auto()
    CODE = auto()
    TABLE = auto()
    ROW = auto()


_CONTAINERS = {"list_item_open": Kind.ITEM, "table_open": Kind.TABLE, "tr_open": Kind.ROW}


@attrs.define
class Block:
    """`text` is Markdown as written. An item holds what is nested in it, a table its rows, and a row its cells."""

    kind: Kind
    line: int
    text: str = ""
    children: list["Block"] = attrs.field(factory=list)


@attrs.define
class Section:
    """What follows a heading, up to the next. A paragraph that opens with a label is a heading of the lowest level.

    A title says nothing of what is below it. `beside` is what follows a label in its own paragraph,
    and `source` is the whole section as written.
    """

    level: int
    heading: str
    line: int
    beside: str = ""
    source: str = ""
    bold: bool = False
    is_title: bool = False
    blocks: list[Block] = attrs.field(factory=list)

    @property
    def is_label(self) -> bool:
        return self.level == LABEL_LEVEL


def _comment(state: StateBlock, line: int, end: int, silent: bool) -> bool:  # noqa: FBT001 - the parser's signature
    """Of all HTML, only a comment is a block. A `<details>` must not hide the list on its next line."""
    return state.src.startswith("<!--", state.bMarks[line] + state.tShift[line]) and html_block(
        state, line, end, silent
    )


def _label_ends_paragraph(state: StateBlock, line: int, _end: int, silent: bool) -> bool:  # noqa: FBT001
    """By the standard, "Out of scope:" right below a list would be more of its last item."""
    if not silent or state.sCount[line]:
        return False
    text = state.src[state.bMarks[line] : state.eMarks[line]].rstrip()
    plain = _PLAIN_LABEL.match(text)
    return bool(_BOLD_LABEL.match(text) or (plain and (state.blkIndent or text[0].isupper())))


# Blocks only: inline marks are parsed where they matter, and emphasis never, since globs are full of stars.
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable("table").disable(["inline", "reference"])
_BLOCKS.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "blockquote"]})
_BLOCKS.block.ruler.before("paragraph", "label", _label_ends_paragraph, {"alt": ["paragraph", "blockquote"]})
_INLINE = MarkdownIt("zero").enable(["backticks", "link", "escape"])


def unlinked(text: str) -> str:
    """A line with the words of its links in their place, and its escapes resolved."""
    if "](" not in text and "\\" not in text:
        return text
    # Its start decides what an entry is, and nested brackets are slow to parse.
    tokens = _INLINE.parseInline(text[:500])[0].children or []
    return "".join(f"`{it.content}`" if it.type == "code_inline" else it.content for it in tokens) + text[500:]


def split_label(text: str) -> tuple[str, str] | None:
    """The label that a text opens with, in bold or before a colon, and the rest."""
    if bold := _BOLD_LABEL.match(text):
        return bold[0].replace(bold[1], "").strip(": "), text[bold.end() :].strip()
    plain = _PLAIN_LABEL.match(text)
    return (plain[1], text[plain.end() :].strip()) if plain else None


def words(text: str) -> str:
    """Only the words of a heading, in lower case."""
    return " ".join(re.findall(r"[^\W\d_]+", re.sub("['\u2019]", "", text[:_LONGEST_NAME].casefold())))


def name_of(heading: str) -> str:
    """The words of a heading without its asides, such as "(mandatory)"."""
    return words(re.sub(r"\([^()]*\)|\{#[^{}]*\}", "", heading[:_LONGEST_NAME]))


def outline(body: str, where: str, first_line: int = 1) -> list[Section]:
    """The sections in order. The first, of level 0, is what comes before any heading."""
    lines = body.split("\n")
    as_meant = uncoloured(body).replace("\xa0", " ")  # pasted text: a no-break space would unmake a heading
    tokens = _BLOCKS.parse(re.sub(r"(?m)^( *)•(?=\s)", r"\1-", as_meant))
    _refuse_hidden_text(tokens, len(lines), where, first_line)
    sections, starts = [Section(0, "", first_line)], [0]
    stream = iter(tokens)
    for token in stream:
        start, end = token.map or (0, 0)
        if token.type == "heading_open":
            heading = " ".join(without_comments(next(stream).content).split())
            sections.append(Section(int(token.tag[1]), heading, start + first_line))
            starts += [start, end]
            continue
        for block in _blocks(token, stream, first_line):
            if block.kind is Kind.PARAGRAPH and (label := split_label(block.text)):
                sections.append(Section(LABEL_LEVEL, label[0], block.line, label[1], bold=block.text[0] in "*_"))
                starts += [start, start]
            else:
                sections[-1].blocks.append(block)
    for section, start, end in zip(sections, starts[::2], [*starts[1::2], len(lines)], strict=True):
        section.source = "\n".join(lines[start:end])
    tops = [section for section in sections if section.level == 1]
    if len(tops) == 1 and tops[0] is next(it for it in sections[1:] if not it.is_label):
        tops[0].is_title = len(words(tops[0].heading).split()) > 1  # "Remove files" is a title, and "Files" a section
    return sections


def _refuse_hidden_text(tokens: list[Token], lines: int, where: str, first_line: int) -> None:
    """What the parser would pass over may hold the scope."""
    for token in tokens:
        start, end = token.map or (0, 0)
        place = f"{where}, line {start + first_line}"
        if token.level >= _DEEPEST - 1:
            raise InputError(f"{place}: lists or quotes are nested too deeply.", "Flatten them.")
        open_comment = token.type == "html_block" and "-->" not in token.content
        open_fence = token.type == "fence" and end == lines and len(token.content.splitlines()) == end - start - 1
        if (open_comment or open_fence) and re.search(r"(?m)^(?:#{2,6} |\*\*\w)", token.content):
            what, mark = ("comment", "-->") if open_comment else ("code block", token.markup)
            raise InputError(f"{place}: a {what} is never closed, and hides the sections below.", f"End it with {mark}")


def _blocks(token: Token, stream: Iterator[Token], first_line: int) -> list[Block]:
    """The blocks that a token opens. Lists and quotes give way to what they hold."""
    line = first_line + (token.map[0] if token.map else 0)
    if token.type == "code_block" and _BULLET.match(token.content):  # a list that was indented too far
        items = enumerate(token.content.split("\n"), line)
        return [Block(Kind.ITEM, at, _BULLET.sub("", text, count=1)) for at, text in items if text.strip()]
    if token.type in {"fence", "code_block"}:
        return [Block(Kind.CODE, line + (token.type == "fence"), token.content)]
    if token.type in {"inline", "html_block"}:
        text = re.sub(r"</?(?:details|summary)\b[^<>]*>", "", without_comments(token.content)).strip()
        return [Block(Kind.PARAGRAPH, line, text)] if text and text != UNANSWERED else []
    if token.type in {"th_open", "td_open"}:
        content, _ = islice(stream, 2)
        return [Block(Kind.PARAGRAPH, line, without_comments(content.content).strip())]
    return [_container(token, stream, first_line)] if token.type in _CONTAINERS else []


def _container(token: Token, stream: Iterator[Token], first_line: int) -> Block:
    kind, line = _CONTAINERS[token.type], first_line + (token.map[0] if token.map else 0)
    inside: list[Block] = []
    while (inner := next(stream)).level > token.level:
        inside += _blocks(inner, stream, first_line)
    if kind is not Kind.ITEM:
        return Block(kind, line, children=inside)
    text = inside.pop(0).text if inside and inside[0].kind is Kind.PARAGRAPH else ""
    return Block(kind, line, re.sub(r"^\[[ xX]\](?:\s+|$)", "", text), inside)
