"""What git-crypt's files say, which a check or a worker may repeat once it has their plain text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from swarm_dao_cli.host.git.crypt import encrypted_files
from swarm_dao_cli.host.system.files import read_input
from swarm_dao_core.errors import InputError
from swarm_dao_core.secrets.files import SOURCE_ENDINGS

_LARGEST = 256 * 1024
_SETTING = re.compile(r"""(?:export |- )?["']?[\w.-]+["']? ?(?:=(?!=*$)|:(?: |$))(.*)""")
_QUOTED = re.compile(r"""(["'])(.*?)\1(?! ?:)""")


def encrypted_values(root: Path) -> Iterator[tuple[str, str]]:
    """Each value, with what to call it. The names of settings, and code, are what other files may well share."""
    for name in encrypted_files(root):
        with suppress(InputError):
            data = read_input(root / name, _LARGEST) if (root / name).is_file() else b""
            for line in () if b"\0" in data else data.decode("utf-8-sig", "replace").splitlines():
                values = _values(line.strip(), is_code=name.endswith(SOURCE_ENDINGS))
                yield from ((value, f"value in {name}, which is encrypted") for value in values)


def _values(line: str, *, is_code: bool) -> list[str]:
    quoted = [text for _, text in _QUOTED.findall(line)]
    if quoted or is_code or line.startswith(("#", "-----")):
        return quoted
    setting = _SETTING.fullmatch(line)
    return [(setting[1] if setting else line).strip()]
