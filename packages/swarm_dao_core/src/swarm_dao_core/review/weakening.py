"""What a diff weakens in one file."""

from typing import NamedTuple


class Weakening(NamedTuple):
    """`text` is a whole sentence that names the file and says what was weakened there."""

    path: str
    text: str
