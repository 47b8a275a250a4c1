"""A change as reviewers are shown it."""

from collections.abc import Sequence
from typing import NamedTuple

from swarm_dao_core.evidence.numbering import visible
from swarm_dao_core.evidence.parts import Material
from swarm_dao_core.text import listing

from .prompting import quoted

_OTHERS_LISTED, _OTHERS_WIDTH = 40, 2500


class Part(NamedTuple):
    """One prompt's worth of a change. `paths` are the files whose diff it shows, with both names of a renamed one."""

    paths: tuple[str, ...]
    text: str


class ChangeEvidence(NamedTuple):
    """`left_out` is what nobody would read. `not_shown` is what should have been read and cannot be. Both say why."""

    parts: list[Part]
    left_out: dict[str, str]
    not_shown: dict[str, str]


def part_text(materials: Sequence[Material], index: int, platforms: str) -> str:
    material = materials[index]
    parts = ["# The change" + f", part {index + 1} of {len(materials)}" * (len(materials) > 1)]
    if material.diff:
        key = "Lines carry their numbers after the change. + is added, - is removed, and the rest is unchanged."
        parts += [key, quoted("diff", material.diff)]
    if material.unread:
        parts += ["These files changed too, and are not shown.", quoted("files", material.unread)]
    own = set(material.paths)
    if others := dict.fromkeys(path for other in materials for path in other.paths if path not in own):
        names = visible(listing(others, _OTHERS_LISTED))[:_OTHERS_WIDTH]
        parts += ["The other parts, which are read separately, change these files.", quoted("files", names)]
    if material.related:
        heading = "# Code around the change\nFound by name, as it stands after the change. It may not be all."
        parts += [heading, quoted("code", material.related)]
    if platforms:
        parts += ["# What the project must run on", quoted("file", platforms)]
    return "\n\n".join(parts)
