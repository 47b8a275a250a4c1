"""The forge as every operation has it: nothing is written there before it is masked."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime

from swarm_dao_core.errors import InputError

from .port import Comment, Forge, IssueState, Kind, Light, Listing, Person, Repository, Thread
from .posts import around_block, read_marker


class MaskedForge:
    """A `Forge`. It passes on no call by default, so a new way to write must be added here before it can be used."""

    def __init__(self, forge: Forge, mask: Callable[[str], str]) -> None:
        self._forge, self._mask = forge, mask
        self.target, self.body_bytes, self.request_noun = forge.target, forge.body_bytes, forge.request_noun

    def _body(self, body: str) -> str:
        """What people wrote around our block is theirs, and is there already."""
        if read_marker(body) is None:
            return self._mask(body)
        before, after = around_block(body)
        return before + self._mask(body[len(before) : len(body) - len(after)]) + after

    def create_issue(self, title: str, body: str, labels: Collection[str]) -> Thread:
        return self._forge.create_issue(self._mask(title), self._mask(body), labels)

    def update_issue(
        self, issue: Thread, title: str, body: str, state: IssueState, *, add: Collection[str], remove: Collection[str]
    ) -> Thread:
        return self._forge.update_issue(issue, self._mask(title), self._body(body), state, add=add, remove=remove)

    def post_comment(self, thread: Thread, body: str) -> None:
        self._forge.post_comment(thread, self._mask(body))

    def edit_comment(self, request: Thread, comment: Comment, body: str) -> None:
        self._forge.edit_comment(request, comment, self._mask(body))

    def create_branch(self, branch: str, commit: str) -> None:
        if self._mask(branch) != branch:
            raise InputError("That branch's name holds a secret.", "Give another name.")
        self._forge.create_branch(branch, commit)

    def open_request(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Thread:
        return self._forge.open_request(branch, base, self._mask(title), self._mask(body), draft=draft)

    def update_request(self, request: Thread, body: str) -> Thread:
        return self._forge.update_request(request, self._body(body))

    def set_status(self, request: Thread, light: Light, description: str) -> None:
        self._forge.set_status(request, light, self._mask(description))

    @property
    def repository(self) -> Repository:
        return self._forge.repository

    def threads(self, since: datetime) -> Listing:
        return self._forge.threads(since)

    def thread(self, kind: Kind, number: int) -> Thread | None:
        return self._forge.thread(kind, number)

    def comments(self, thread: Thread) -> Iterable[Comment]:
        return self._forge.comments(thread)

    def may_have_written(self, comment: Comment) -> bool:
        return self._forge.may_have_written(comment)

    def can_write(self, person: Person) -> bool:
        return self._forge.can_write(person)

    def branch_head(self, branch: str) -> str | None:
        return self._forge.branch_head(branch)

    def find_request(self, branch: str) -> Thread | None:
        return self._forge.find_request(branch)
