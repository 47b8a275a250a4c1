"""A fault that a reviewer, a seat or one of our own rules found in a change."""

import hashlib
from enum import StrEnum

import attrs


class Severity(StrEnum):
    """How bad a finding is, worst first. The first two block."""

    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"

    @classmethod
    def _missing_(cls, value: object) -> "Severity | None":
        return {"moderate": cls.MEDIUM, "info": cls.LOW, "informational": cls.LOW}.get(str(value))

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Evidence(StrEnum):
    """What code could confirm of a finding."""

    PROVED = "proved"  # its test passes on the base and fails on the change
    QUOTED = "quoted"
    NOT_FOUND = "not-found"
    NOT_REPRODUCED = "not-reproduced"


class FindingState(StrEnum):
    """A closed finding was mended. A waived one was not."""

    OPEN = "open"
    CLOSED = "closed"
    WAIVED = "waived"


class Origin(StrEnum):
    """The start of a finding's id. All but the first are worked out afresh by each review."""

    REVIEWER = "f"
    SECRET = "secret"
    WEAKENING = "weakens"
    UNMET = "unmet"

    def id_of(self, *facts: object) -> str:
        """It is part of the file format, since a person signs the ids that they waive."""
        digest = hashlib.sha256("\0".join(map(str, facts)).encode(errors="replace")).hexdigest()
        return f"{self}-{digest[: 20 if self is Origin.SECRET else 12]}"


@attrs.frozen(kw_only=True)
class Proof:
    """A test in one new file, and the command that runs it from the project's root."""

    path: str
    content: str
    command: str


@attrs.frozen(kw_only=True)
class Finding:
    """`path` is from the project's root. `note` says why the evidence or the state is what it is.

    `change` names the version of the change in which it was last reported. A secret's finding never has its value.
    """

    id: str = ""
    by: str = ""
    severity: Severity
    description: str
    path: str = ""
    line: int = 0
    quote: str = ""
    proof: Proof | None = None
    evidence: Evidence = Evidence.QUOTED
    state: FindingState = FindingState.OPEN
    note: str = ""
    in_critical_file: bool = False
    change: str = ""

    def is_from(self, origin: Origin) -> bool:
        return self.id.startswith(f"{origin}-")

    def waived(self, why: str) -> "Finding":
        return attrs.evolve(self, state=FindingState.WAIVED, note=f"Waived by {why}")

    @property
    def is_open(self) -> bool:
        return self.state is FindingState.OPEN

    @property
    def is_grave(self) -> bool:
        return self.severity in {Severity.CRITICAL, Severity.HIGH}

    @property
    def blocks(self) -> bool:
        stands = self.evidence is not Evidence.NOT_REPRODUCED or self.in_critical_file
        return self.is_open and self.is_grave and stands

    @property
    def weight(self) -> tuple[int, ...]:
        """Sorts what matters most first."""
        return (not self.blocks, not self.is_open, self.evidence is not Evidence.PROVED, self.severity.rank)

    @property
    def location(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    def __str__(self) -> str:
        return f"{self.severity.capitalize()}{f' at {self.location}' if self.location else ''}: {self.description}"


@attrs.frozen(kw_only=True)
class Answered:
    """The verifier's word on one criterion or condition, whose words are `text`."""

    id: str
    text: str = ""
    met: bool
    evidence: str


@attrs.frozen(kw_only=True)
class Reader:
    """A role in a review, and its model by a name that can be shared."""

    role: str
    model: str
