"""How the core reaches the world. A host implements these; nothing else in the core does I/O."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeVar

from .errors import UnsupportedError
from .governance.ballot import Confirmation, ConfirmedBy
from .panel.question import Answer, Question
from .record.summary import Page, Query

if TYPE_CHECKING:
    from .calibration.notebook import Notebook
    from .enforcement.clone import Clone
    from .enforcement.desk import Desk
    from .enforcement.file_history import FileHistory
    from .enforcement.watch import Watch
    from .evidence.source import Source
    from .forge.port import ForgeAccess
    from .governance.config import Config
    from .graph.code_graph import CodeGraph
    from .legacy.folder import StateFolder
    from .panel.routing import Policy, Route
    from .planning.snapshots import Snapshots
    from .record.shields import Gap
    from .record.verify import LogHistory
    from .secrets.masker import Masker
    from .shipping.workspace import Workspace
    from .signals.metrics import UsageLog
    from .signals.signal import SignalLedger

T = TypeVar("T")
_WHOLE_FILE = 16 * 1024 * 1024


class Progress(NamedTuple):
    """News of one seat or task while an operation runs, or a note about the whole."""

    subject: str
    state: Literal["working", "done", "failed", "note"]
    detail: str = ""


class ConfirmationRequest(NamedTuple):
    """What a person is asked to stand behind. `action` is a command, such as `approve change` or `vote for 1`.

    `details` is Markdown. `gist` is its few most telling lines in plain text, for a host with little room. `diff` is
    plain text, to be shown whole. `config` names the approvers whose keys count, if they are not the project's own.
    """

    action: str
    uid: str
    content_hash: str
    question: str
    details: str = ""
    gist: str = ""
    diff: str = ""
    reason: str = ""
    change_hash: str = ""
    base: str = ""
    config: "Config | None" = None
    waivers: tuple[str, ...] = ()

    def word(self, kind: ConfirmedBy, person: str, at: str, proof: str = "") -> Confirmation:
        """A yes to all of this."""
        asked = {name: getattr(self, name) for name in ("content_hash", "reason", "change_hash", "base", "waivers")}
        return Confirmation(kind=kind, person=person, at=at, proof=proof, **asked)


class HostAdapter(Protocol):
    """The clock, the models and the person. Subclass it to inherit the plain defaults."""

    def now(self) -> datetime:
        """The time, with its zone."""

    def new_uid(self) -> str:
        """Sixteen random lower-case hexadecimal digits."""

    def ask(self, question: Question) -> Answer:
        """Get one reply, or raise `ModelError`. The jobs given to `each` call it, perhaps all at once."""

    def model_for(self, role: str, *, asked: str | None, wanted: str | None) -> str | None:  # noqa: ARG002
        """The model for a seat or other role, or None if the user has chosen none.

        `asked` is the caller's choice for this operation. `wanted` is only the project's wish.
        """
        return asked

    def can_edit(self, model: str) -> bool:  # noqa: ARG002
        """Whether this model is an agent that can change files, and so can be a worker."""
        return False

    def agent_at_hand(self) -> str | None:
        """A coding agent that is installed here, and that the user could choose as their model."""
        return None

    def each(self, jobs: Sequence[Callable[[], T]], *, at_once: int | None = None) -> Iterator[T]:  # noqa: ARG002
        """Run the jobs and yield each result as it arrives. Closing the iterator abandons the rest.

        A job that the caller adds to `jobs` between two results is run too.
        """
        return (job() for job in jobs)

    def repeating(self, job: Callable[[], object], seconds: float) -> AbstractContextManager[object]:  # noqa: ARG002
        """Run `job` every so often until the block ends, if this host can."""
        return nullcontext()

    def user(self) -> str:
        """The name recorded for what the caller does."""
        return "user"

    def confirm(self, request: ConfirmationRequest) -> Confirmation | None:  # noqa: ARG002
        """Ask a person. Return None if nobody can be asked; raise `RefusedError` if they say no."""
        return None

    def attended(self) -> bool:
        """Whether `confirm` shows a person the whole diff. If not, a change is approved only by its expected hash."""
        return False

    def report(self, progress: Progress) -> None:  # noqa: ARG002
        """Show progress."""
        return


class Store(Protocol):
    """The log, as folders of files that are only ever added to, and an index of it.

    A folder may also hold what git does not see: one draft, and copies set aside. They are read like its other files.
    """

    def streams(self) -> Sequence[str]:
        """The name of every folder: each proposal's uid, and `rules` if it has entries."""

    def names(self, stream: str) -> Sequence[str]:
        """The names of a folder's files, in order."""

    def read(self, stream: str) -> Mapping[str, bytes]:
        """A folder's files by name. An unknown folder has none."""

    def lock(self) -> AbstractContextManager[object]:
        """Keep other writers out between a read and the write that depends on it. It may be nested."""

    def add(self, stream: str, file: str, data: bytes) -> None:
        """Keep a new file atomically and durably, or raise `RecordError` having kept nothing."""

    def draft(self, stream: str) -> str | None:
        """The name of the file that is still gathering writes. Ask under the lock, before reading in order to write."""

    def redraft(self, stream: str, file: str, data: bytes) -> None:
        """As `add`, but the file is the folder's draft, in place of any other."""

    def settle(self, stream: str, file: str) -> None:
        """Turn the draft, which has this name, into an ordinary file in one step."""

    def aside(self, stream: str) -> Collection[str]:
        """The names of the files that are here only as copies set aside."""

    def set_aside(self, stream: str, files: Mapping[str, bytes]) -> None:
        """Keep copies of files that a branch carries, where they cannot stand in git's way."""

    def hurried(self) -> AbstractContextManager[object]:
        """A span of writes, each as safe as any, that may leave updating the index to the next query."""

    def add_all(self, files: Sequence[tuple[str, str, bytes]]) -> None:
        """As `add` for each (stream, file, data), but quicker."""

    def next_number(self) -> int:
        """Reserve a number that no proposal here has had."""

    def numbered(self, number: int) -> Sequence[str]:
        """The uids of the proposals with this number: several if two clones chose it."""

    def find(self, query: Query) -> Page:
        """The proposals that match."""

    def counts(self) -> Mapping[str, int]:
        """How many proposals have each status, and how many are `held`."""

    def totals(self) -> Mapping[str, int]:
        """The sum of `measures_of` over every sound proposal."""

    def steady(self) -> AbstractContextManager[object]:
        """A brief span whose queries need not each look for other processes' writes. It may be nested."""

    def flag(self, faults: Mapping[str, Sequence[str]]) -> None:
        """List these proposals as damaged until their folders change, in place of any flagged before."""


class Project:
    """The repository under governance. This base class is a project with settings and no files."""

    def __init__(self, config: bytes | None = None) -> None:
        self._config = config

    def config(self) -> bytes | None:
        """The bytes of `.dao/config.json`, if it exists."""
        return self._config

    def save_config(self, data: bytes) -> None:
        self._config = data

    def gaps(self) -> "Sequence[Gap]":
        """What other tools' settings lack, to keep them off the log."""
        return ()

    def mend(self, path: str, text: str) -> None:
        """Replace the file that one of `gaps` names."""

    @cached_property
    def watch(self) -> "Watch":
        """What the guard needs: where a path really leads, the ends of grants, and signatures."""
        from .enforcement.watch import Watch

        return Watch()

    def original_state(self) -> "StateFolder | None":
        """The original tool's files, if this project has any."""
        return None

    @cached_property
    def notebook(self) -> "Notebook":
        """Where `calibrate` keeps its answers and marks."""
        from .calibration.notebook import Notebook

        return Notebook()

    def log_history(self) -> "LogHistory | None":
        """What version control remembers of the log, if there is any."""
        return None

    def clone(self) -> "Clone":
        """The git repository, or else `UnsupportedError`. It remembers what it reads, so do not keep it."""
        raise UnsupportedError("This needs a git repository.", "Open the project with `open_dao(PATH)`.")

    def file_history(self) -> "FileHistory":
        """As `clone`, for the past of single files."""
        raise UnsupportedError("This needs a git repository.", "Open the project with `open_dao(PATH)`.")

    def desk(self) -> "Desk":
        """The user's keys, and the notes that keep `status` and `inbox` quick."""
        from .enforcement.desk import Desk

        return Desk()

    def beside(self, prefix: str) -> "tuple[Store, Project]":  # noqa: ARG002
        """Another project of the same repository, by its folder from the top."""
        raise UnsupportedError("This project has no repository.", "Open one with `open_dao(PATH)`.")

    def workspace(self) -> "Workspace":
        """The repository and the machine that `ship` works on."""
        raise UnsupportedError("This project has no repository to work in.", "Open one with `open_dao(PATH)`.")

    def seat_files(self) -> Mapping[str, bytes]:
        """The Markdown files in `.dao/agents`, by name."""
        return {}

    def files(self) -> Sequence[str]:
        """The path of every file that git does not ignore, apart from the log."""
        return ()

    def files_below(self, folders: Sequence[str]) -> Sequence[str]:  # noqa: ARG002
        """Those of `files` that lie in any of these absolute folders."""
        return ()

    def excerpts(self, paths: Sequence[str], size: int) -> Mapping[str, str]:  # noqa: ARG002
        """The first `size` bytes of those paths that are plain text files, neither ignored nor links."""
        return {}

    def source(self, commit: str | None) -> "Source":
        """All the files of a commit, or of the working tree. Models are given `source_at`, which holds some back."""
        from .evidence.source import ListedSource

        if commit:
            raise UnsupportedError("This project has no repository.", "Open one with `open_dao(PATH)`.")
        return ListedSource(self.files, self.whole_texts)

    def whole_texts(self, paths: Sequence[str]) -> Mapping[str, str]:
        return self.excerpts(paths, _WHOLE_FILE)

    def snapshots(self) -> "Snapshots | None":
        """What keeps and restores the files, or None if nothing here can."""
        return None

    def recent_commits(self, paths: Sequence[str]) -> Sequence[str]:  # noqa: ARG002
        """The date and subject of the last few commits that touched these paths."""
        return ()

    def code_graph(self, files: Sequence[str], patience: float | None = None) -> "CodeGraph | None":  # noqa: ARG002
        """The graph of `files`, brought up to date for at most `patience` seconds. None if there is no such thing."""
        return None

    def signals(self) -> "SignalLedger":
        """The ledger that agents share."""
        raise UnsupportedError("This project keeps no signals.", "Open one on disk with `swarm_dao_cli.open_dao`.")

    def forges(self) -> "ForgeAccess":
        """Tokens, git remotes and the clients that reach a forge."""
        raise UnsupportedError("This project cannot reach a forge.", "Open one on disk with `swarm_dao_cli.open_dao`.")

    def masker(self) -> "Masker":
        """What finds secrets. This one knows them only by their shape; a host's also knows the user's own."""
        from .secrets.masker import Masker

        return Masker()

    def note_copies(self, paths: Collection[str]) -> None:
        """Agents and checks will read these files, so from now on the masker must know the secrets in them."""

    def routing_policy(self) -> "Policy":
        from .panel.routing import Policy

        return Policy()

    def route(self, role: str) -> "Route":
        """What the routing policy wishes for a role, and whether that policy is the user's own."""
        return self.routing_policy().route(role)

    def usage_log(self, path: str | None = None) -> "UsageLog | None":  # noqa: ARG002
        """The metrics log at `path`, or else the one being kept, if any."""
        return None
