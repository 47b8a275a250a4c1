"""What the core asks of a forge, and of the host that reaches one."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple, Protocol
from urllib.parse import urlsplit

from swarm_dao_core.errors import ForgeError

from .settings import ForgeName, Target

Kind = Literal["issue", "request"]


class DeniedError(ForgeError):
    """The token may not do that, or may not know whether the thing exists. Other calls may still work."""


class RejectedError(ForgeError):
    """The forge understood the call, and found fault with it. Other calls may still work."""


class LostReplyError(ForgeError):
    """A write got no answer, so it may or may not have happened."""


def no_commits(branch: str, base: str) -> ForgeError:
    return ForgeError(f"Branch {branch} has no commits that {base} lacks.", "Commit the change to it and push.")


class Repository(NamedTuple):
    """A repository under its present name. `no_issues` says why it cannot have issues, if it cannot."""

    name: str
    url: str
    default_branch: str
    no_issues: str = ""


class Person(NamedTuple):
    """An account. `handles` are the names that only it can have, in lower case; `key` is the API's own."""

    name: str
    key: str
    handles: frozenset[str]
    bot: bool = False


class Merge(NamedTuple):
    """When a request was merged, and the last commit that it put on its base, of which a forge may give the start."""

    commit: str
    at: datetime


class Thread(NamedTuple):
    """An issue, or a pull or merge request.

    `stamp` changes whenever it or its comments do, and is empty if the forge cannot promise that.
    `vouched` says that something other than its author's rights shows that no stranger made it.
    """

    kind: Kind
    number: int
    url: str
    body: str
    author: Person
    closed: bool
    stamp: str
    silent: bool = False  # known to have no comments
    vouched: bool = False
    labels: frozenset[str] = frozenset()
    branch: str = ""
    commit: str = ""
    merge: Merge | None = None


class Comment(NamedTuple):
    """What someone wrote under a thread. `edited` is exact for a command, and may overstate for the rest."""

    id: int
    author: Person
    body: str
    at: datetime
    edited: bool


class Listing(NamedTuple):
    """Threads, and the forge's own time when it began to list them."""

    threads: list[Thread]
    at: datetime


class IssueState(StrEnum):
    """Whether an issue is open, and if not, why."""

    OPEN = "open"
    DONE = "done"
    DROPPED = "dropped"


class Light(StrEnum):
    """What a commit status shows."""

    PENDING = "pending"
    SUCCESS = "success"
    FAILURE = "failure"


class Forge(Protocol):
    """One repository on one forge. Text is sent as given; every failure is a `ForgeError`."""

    target: Target
    body_bytes: int
    request_noun: str

    @property
    def repository(self) -> Repository: ...

    def threads(self, since: datetime) -> Listing:
        """At least every issue and request that changed or was commented on since then."""

    def thread(self, kind: Kind, number: int) -> Thread | None:
        """None if it was deleted or has moved to another repository."""

    def create_issue(self, title: str, body: str, labels: Collection[str]) -> Thread: ...

    def update_issue(
        self, issue: Thread, title: str, body: str, state: IssueState, *, add: Collection[str], remove: Collection[str]
    ) -> Thread:
        """Other labels stay. The body is written last, or with the rest."""

    def comments(self, thread: Thread) -> Iterable[Comment]:
        """What people wrote, oldest first."""

    def post_comment(self, thread: Thread, body: str) -> None: ...

    def may_have_written(self, comment: Comment) -> bool:
        """Whether it is by the token's own account or, where a forge will not name that, by an app.

        Such a forge lets nobody edit another's comment.
        """

    def edit_comment(self, request: Thread, comment: Comment, body: str) -> None: ...

    def can_write(self, person: Person) -> bool:
        """Whether they may push. `DeniedError` if the token may not ask."""

    def branch_head(self, branch: str) -> str | None: ...

    def create_branch(self, branch: str, commit: str) -> None: ...

    def find_request(self, branch: str) -> Thread | None:
        """The open request from this branch of this repository."""

    def open_request(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Thread: ...

    def update_request(self, request: Thread, body: str) -> Thread: ...

    def set_status(self, request: Thread, light: Light, description: str) -> None:
        """Show the verdict on the request's last commit or, where any status counts as a build, only a failure.

        Safe to repeat.
        """


class Remote(NamedTuple):
    """A git remote: its name, the address of its site, and the repository's path there."""

    name: str
    site: str
    path: str

    def is_on(self, api_base: str) -> bool:
        return urlsplit(self.site).hostname in {host := urlsplit(api_base).hostname, str(host).removeprefix("api.")}

    def repository(self, api_base: str) -> str:
        """The path without what a server puts before it: its own folder, and Data Center's `scm`."""
        path = self.path.strip("/").removesuffix(".git")
        if api_base.endswith("/api/v4"):
            return path.removeprefix(urlsplit(api_base).path.removesuffix("api/v4").lstrip("/"))
        return "/".join(path.split("/")[-2:])


class Job(NamedTuple):
    """The repository and the request that a CI job is for, as far as its variables say."""

    target: Target | None
    request: int | None


class ForgeAccess(Protocol):
    """The host's side: tokens, git remotes, and a disposable memory of what was synced."""

    def connect(self, target: Target) -> AbstractContextManager[Forge]: ...

    def address(self, name: ForgeName, api_base: str) -> str:
        """The address that is really used: the user's environment can replace the project's."""

    def knows(self, name: ForgeName, api_base: str) -> bool:
        """Whether this address is the vendor's, or one that the user has named."""

    def token_source(self, name: ForgeName, api_base: str) -> str | None:
        """Where the token for this address would come from, in words."""

    def remember(self, name: ForgeName, api_base: str, token: str | None, *, trust: bool) -> None:
        """Keep a token for this address outside the project. With `trust`, the environment's may go there too."""

    def ci_job(self) -> Job: ...

    def remotes(self) -> list[Remote]:
        """The git remotes that are on other machines, `origin` first."""

    def push(self, target: Target, branch: str) -> None:
        """Push a local branch to the remote that is this repository."""

    def load_notes(self, key: str) -> bytes | None: ...

    def save_notes(self, key: str, data: bytes) -> None: ...
