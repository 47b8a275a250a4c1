"""Running a reviewer's proof in the sandbox, on the change and on its base."""

import posixpath
import shlex
from enum import Enum, auto
from typing import NamedTuple

import attrs

from swarm_dao_core.errors import DaoError
from swarm_dao_core.governance.findings import Proof
from swarm_dao_core.review.ran import TIMED_OUT, Ran
from swarm_dao_core.sandbox.policy import Kind
from swarm_dao_core.text import one_line

from .case import Case

_SECONDS, _CHARACTERS, _OUTPUT_KEPT = 120, 20_000, 3000


class Shows(Enum):
    """What a proof shows of its finding."""

    THE_FAULT = auto()  # it passes on the base, and fails on the change
    NO_FAULT = auto()  # it passes on the change
    NOTHING = auto()


class Trial(NamedTuple):
    """`note` is for people. `output` is the end of what it printed on the change."""

    shows: Shows
    note: str
    output: str = ""


def try_proof(case: Case, proof: Proof) -> Trial:
    try:
        after = _run(case, proof, case.head)
        output = case.dao.masked(after.output, "a proof's output", once=True)[-_OUTPUT_KEPT:]
        if after.code == 0:
            return Trial(Shows.NO_FAULT, "Its proof passes on the change.", output)
        if after.code == TIMED_OUT:
            return Trial(Shows.NOTHING, "Its proof never ended, which proves nothing.")
        if _run(case, proof, case.base).code:
            return Trial(Shows.NOTHING, "Its proof fails on the base too, which proves nothing.")
    except DaoError as error:
        return Trial(Shows.NOTHING, f"Its proof was not run. {error.cause}")
    return Trial(Shows.THE_FAULT, "Its proof passes on the base, and fails on the change.", output)


def _run(case: Case, proof: Proof, commit: str) -> Ran:
    """Each run has a copy of its own, so that no proof can prepare the ground for another, or for a check."""
    if (checker := case.checker) is None:
        raise DaoError("This review runs none of the change's code.")
    if checker.setup.sandbox.is_off:
        raise DaoError("There is no sandbox.")
    path = _checked_path(proof)
    # A model wrote it, so what the user opened for their own checks stays shut.
    leave = attrs.evolve(checker.setup.sandbox.leave, write=(), network=False)
    limits = (
        min(_SECONDS, checker.setup.check_timeout),
        Kind.CHECK,
        attrs.evolve(checker.setup.sandbox, leave=leave, typed=()),
    )
    worktree = checker.open(f"_proof-{case.dao.host.new_uid()[:8]}", commit)
    try:
        # It is written from inside the sandbox, where no link in the change can lead it out. -C keeps it new.
        folder, text = shlex.quote(posixpath.dirname(path) or "."), shlex.quote(proof.content)
        if worktree.run(f"set -C && mkdir -p -- {folder} && printf %s {text} > {shlex.quote(path)}", *limits).code:
            raise DaoError(f"{one_line(path)} is there already, or cannot be written.")
        return worktree.run(proof.command, *limits)
    finally:
        worktree.remove()


def _checked_path(proof: Proof) -> str:
    path = posixpath.normpath(proof.path)
    if len(proof.content) + len(proof.command) > _CHARACTERS or "\0" in proof.path + proof.content + proof.command:
        raise DaoError(f"A proof is plain text, of at most {_CHARACTERS:,} characters.")
    if path.startswith(("/", "~")) or {"..", ".git"} & set(path.casefold().split("/")):
        raise DaoError(f"{one_line(path)} is outside the project.")
    return path
