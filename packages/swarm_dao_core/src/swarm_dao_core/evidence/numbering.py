"""Lines of code as a model sees them: numbered, so that it can cite them, and with nothing invisible."""

import re
from collections.abc import Iterable, Sequence

from swarm_dao_core.secrets.masker import Masker

GAP = "     ..."
_UNSEEN = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST = 1000


def visible(line: str) -> str:
    """One line or one path, with its control characters spelt out."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], line)


def numbered(number: int, line: str, width: int = _WIDEST) -> str:
    return f"{number:>5}   {visible(line[:width])}{'…' * (len(line) > width)}".rstrip()


def excerpt(lines: Sequence[str], numbers: Iterable[int]) -> str:
    """Those of the lines, with a mark wherever some are skipped."""
    rows: list[str] = []
    last = 0
    for number in sorted(set(numbers)):
        if 0 < number <= len(lines):
            rows += [GAP] * bool(rows and number > last + 1)
            rows.append(numbered(number, lines[number - 1]))
            last = number
    return "\n".join(rows)


def without_keys(text: str) -> str:
    """A whole file with its private keys masked. No masker could tell one in lines that are numbered or picked out."""
    return Masker().code(text) if "PRIVATE KEY" in text or "Private-Lines" in text else text
