"""The secrets that a change adds."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from swarm_dao_core.diff import Change
from swarm_dao_core.governance.config import LOG_FOLDER
from swarm_dao_core.governance.findings import Finding, Origin, Severity
from swarm_dao_core.secrets.masker import Masker

SCAN = "scan"


class Match(NamedTuple):
    """What the scan took for a secret. Its fingerprint stands for that value in that file, on whichever line."""

    fingerprint: str
    kind: str
    change: Change
    line: int

    @property
    def location(self) -> str:
        return f"{self.change.path}:{self.line}"

    @property
    def finding(self) -> Finding:
        description = f"a secret ({self.kind})"
        return Finding(
            id=self.fingerprint,
            by=SCAN,
            severity=Severity.HIGH,
            description=description,
            path=self.change.path,
            line=self.line,
        )


def scan(changes: Iterable[Change], masker: Masker) -> list[Match]:
    """The first added line of each secret in each file. No comment excuses one, since a worker could write that."""
    found: dict[str, Match] = {}
    for change in changes:
        is_a_record = change.path.startswith(f"{LOG_FOLDER}/")  # masked as it was written, and past mending
        for match in () if is_a_record else _matches(change, masker):
            found.setdefault(match.fingerprint, match)
    return list(found.values())


def _matches(change: Change, masker: Masker) -> Iterator[Match]:
    """The whole file is read, since a private key's new lines may follow an old opening."""
    if not (secrets := masker.find(change.new)):
        return
    added = {number for number, _ in change.added}
    starts = list(accumulate((len(line) + 1 for line in change.new.split("\n")), initial=0))
    for secret in secrets:
        lines = (bisect_right(starts, start) for start, _ in secret.spans)
        if line := next((number for number in lines if number in added), None):
            yield Match(Origin.SECRET.id_of(change.path, secret.value), secret.kind, change, line)
