"""The project that a case is surveyed in. It must give the same brief twice, or no run could resume."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from swarm_dao_core.calibration.cases import built_in_cases, bundled
from swarm_dao_core.evidence.source import Source
from swarm_dao_core.ports import Project
from swarm_dao_core.secrets.masker import Masker

if TYPE_CHECKING:
    from swarm_dao_core.graph.code_graph import CodeGraph

_PRINCIPLES = "PRINCIPLES.md"


class SampleProject(Project):
    """The imaginary service that the built-in pairs change. In any other, the sound ones would be out of place."""

    def files(self) -> Sequence[str]:
        return sorted({_PRINCIPLES, *(path for case in built_in_cases() for path in case.content.affected_paths)})

    def excerpts(self, paths: Sequence[str], size: int) -> Mapping[str, str]:
        return {_PRINCIPLES: bundled("principles.md")[:size]} if _PRINCIPLES in paths else {}


class StillProject(Project):
    """The user's repository without what changes by the minute: agents' signals, and a half-built code graph."""

    def __init__(self, real: Project) -> None:
        super().__init__(real.config())
        self._real, self._files = real, real.files()

    def files(self) -> Sequence[str]:
        return self._files

    def excerpts(self, paths: Sequence[str], size: int) -> Mapping[str, str]:
        return self._real.excerpts(paths, size)

    def source(self, commit: str | None) -> Source:
        return self._real.source(commit)

    def masker(self) -> Masker:
        return self._real.masker()

    def recent_commits(self, paths: Sequence[str]) -> Sequence[str]:
        return self._real.recent_commits(paths)

    def code_graph(self, files: Sequence[str], patience: float | None = None) -> "CodeGraph | None":  # noqa: ARG002
        return self._real.code_graph(files)
