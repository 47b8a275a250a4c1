"""Reading a proposal from a JSON file, from a Markdown document as its author wrote it, or from bare text."""

import re
from typing import cast

from swarm_dao_core import limits
from swarm_dao_core.inputs import decode, front_matter, parse_json, read_as

from .draft import Draft, Fields


def read_proposal_file(data: bytes, where: str, *, with_scope: bool = True) -> Fields:
    """The fields in a file. A document's whole text is the description; known sections fill the rest."""
    if where.casefold().endswith(".json") or re.match(rb"(\xef\xbb\xbf)?\s*\{\s*\"", data):
        return cast("Fields", read_as(Draft, parse_json(data, where), where).given())
    return _read_document(decode(data, where), where, with_scope=with_scope)


def _read_document(text: str, where: str, *, with_scope: bool) -> Fields:
    from .documents import fields, header, outline, scope  # noqa: PLC0415 - the parser is slow to load

    keys, body = front_matter(text, where)
    limits.check_size(where, body, limits.TEXT_BYTES)
    before = text.rstrip().removesuffix(body)
    own, foreign = header.split_header(keys, before.strip().removeprefix("---").removesuffix("---"), where)
    given = read_as(Draft, own, f"The front matter of {where}").given()
    sections = outline.outline(body, where, first_line=before.count("\n") + 1)
    found = fields.read_fields(sections)
    problem = found.get("problem_statement", "")
    found["title"] = fields.read_title(sections, where) or title_from(fields.opening_words(sections, problem))
    if with_scope and "affected_paths" not in given and (paths := scope.read_scope(sections, where)):
        found["affected_paths"] = paths
    description = "\n\n".join(filter(None, (given.get("description"), foreign, body)))
    return cast("Fields", found | given | {"description": description})


def first_sentence(text: str) -> str:
    return re.split(r"(?<=[.!?])\s|\n", text.strip(), maxsplit=1)[0].rstrip(".\r").replace("\t", " ")


def title_from(text: str) -> str:
    """A title for bare text: its first sentence, shortened."""
    first = first_sentence(text)
    return first if len(first) <= 100 else first[:100].rsplit(" ", 1)[0] + "…"  # noqa: PLR2004
