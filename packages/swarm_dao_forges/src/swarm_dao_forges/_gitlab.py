"""GitLab, hosted and self-managed."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any

from swarm_dao_core.forge.commands import is_addressed
from swarm_dao_core.forge.directory import Voters
from swarm_dao_core.forge.port import (
    Comment,
    DeniedError,
    IssueState,
    Kind,
    Listing,
    Merge,
    Person,
    RejectedError,
    Repository,
    Thread,
    no_commits,
)
from swarm_dao_core.forge.posts import LABEL
from swarm_dao_core.text import one_line

from ._http import Api
from ._shared import NOBODY, STATUS_NAME, OnlyFailures, outsider, segment, was_touched

_PATHS: dict[Kind, str] = {"issue": "issues", "request": "merge_requests"}
_GUEST, _DEVELOPER = 10, 30
_LAST_EDIT = "query($id: NoteID!) { found: note(id: $id) { lastEditedBy { id } } }"
_TOKEN_USER = re.compile(r"(project|group)_\d+_bot\w*|ghost\d*")


class GitLab(OnlyFailures):
    """A `Forge`. A moved project refuses writes under its old path, so it is addressed by its number."""

    body_bytes = 1_000_000
    request_noun = "merge request"

    def __init__(self, api: Api) -> None:
        self._api, self.target = api, api.target
        self._members: dict[str, Any] = {}
        self._bots: dict[str, object] = {}

    @cached_property
    def _project(self) -> Any:
        return self._api.repository(f"/projects/{_dotless(self.target.repository)}", "path_with_namespace")

    @cached_property
    def _me(self) -> Any:
        return self._api.get("/user")

    @cached_property
    def _is_outsider(self) -> bool:
        return not self._me.get("is_admin") and self._member(_person(self._me))["access_level"] <= _GUEST

    def _member(self, person: Person) -> Any:
        if person.key not in self._members:
            self._members[person.key] = person.key and self._api.find(f"{self._root}/members/all/{segment(person.key)}")
        return self._members[person.key] or {"access_level": 0}

    @property
    def _root(self) -> str:
        return f"/projects/{self._project['id']}"

    @property
    def repository(self) -> Repository:
        found = self._project
        no_issues = "" if found.get("issues_enabled", True) else "Issues are turned off in this project"
        return Repository(found["path_with_namespace"], found["web_url"], found.get("default_branch") or "", no_issues)

    def threads(self, since: datetime) -> Listing:
        root, began = self._root, self._api.clock
        query = {"updated_after": since.isoformat(), "order_by": "created_at", "sort": "asc", "per_page": 100}
        kinds = [kind for kind in _PATHS if kind == "request" or not self.repository.no_issues]
        found = [(kind, item) for kind in kinds for item in self._api.pages(f"{root}/{_PATHS[kind]}", **query)]
        return Listing([self._thread(kind, item) for kind, item in found], began)

    def _path(self, kind: Kind, number: int) -> str:
        return f"{self._root}/{_PATHS[kind]}/{number}"

    def thread(self, kind: Kind, number: int) -> Thread | None:
        found = self._api.find(self._path(kind, number))
        return self._thread(kind, found) if found else None

    def create_issue(self, title: str, body: str, labels: Collection[str]) -> Thread:
        if self._is_outsider:
            raise outsider("the Developer role")
        issue = {"title": title, "description": body, "labels": list(labels)}
        return self._thread("issue", self._api.send("POST", f"{self._root}/issues", issue))

    def update_issue(
        self, issue: Thread, title: str, body: str, state: IssueState, *, add: Collection[str], remove: Collection[str]
    ) -> Thread:
        changes = {"title": title, "description": body, "add_labels": list(add), "remove_labels": list(remove)}
        if issue.closed == (state is IssueState.OPEN):
            changes["state_event"] = "reopen" if issue.closed else "close"
        return self._thread("issue", self._api.send("PUT", self._path("issue", issue.number), changes))

    def comments(self, thread: Thread) -> Iterator[Comment]:
        path = f"{self._path(thread.kind, thread.number)}/notes"
        for note in self._api.pages(path, order_by="created_at", sort="asc", per_page=100):
            if not note["system"]:
                at, updated = datetime.fromisoformat(note["created_at"]), datetime.fromisoformat(note["updated_at"])
                text, edited = note["body"] or "", was_touched(at, updated)
                if edited and is_addressed(text):  # anyone's reaction moves `updated_at`, and so does resolving
                    edited = self._api.look_up(_LAST_EDIT, f"gid://gitlab/Note/{note['id']}") != {"lastEditedBy": None}
                author = _person(note["author"])
                if is_addressed(text) and not author.bot:
                    author = author._replace(bot=self._may_be_a_bot(author))
                yield Comment(note["id"], author, text, at, edited)

    def _may_be_a_bot(self, person: Person) -> bool:
        """A service account can have any name, and only its own record tells."""
        if person.key not in self._bots:
            self._bots[person.key] = None
            with suppress(DeniedError, RejectedError):
                self._bots[person.key] = person.key and self._api.get(f"/users/{segment(person.key)}").get("bot")
        if isinstance(bot := self._bots[person.key], bool):
            return bot
        # To pass over a voter could lose a veto. A stranger must not be able to stop the reading.
        if Voters(self).include(person):
            raise DeniedError(
                f"GitLab does not say whether {one_line(person.name, 100)} is a bot, so their comment is unread.",
                f"Give the token the read_api or api scope, and see that /users/{person.key} is not blocked.",
            )
        return True

    def post_comment(self, thread: Thread, body: str) -> None:
        self._api.send("POST", f"{self._path(thread.kind, thread.number)}/notes", {"body": body})

    def may_have_written(self, comment: Comment) -> bool:
        return comment.author.key == _person(self._me).key

    def edit_comment(self, request: Thread, comment: Comment, body: str) -> None:
        self._api.send("PUT", f"{self._path(request.kind, request.number)}/notes/{comment.id}", {"body": body})

    def can_write(self, person: Person) -> bool:
        found = self._member(person)
        return bool(found["access_level"] >= _DEVELOPER and found.get("state", "active") == "active")

    def branch_head(self, branch: str) -> str | None:
        found = self._api.find(f"{self._root}/repository/branches/{_dotless(branch)}")
        return str(found["commit"]["id"]) if found else None

    def create_branch(self, branch: str, commit: str) -> None:
        self._api.send("POST", f"{self._root}/repository/branches", {"branch": branch, "ref": commit})

    def find_request(self, branch: str) -> Thread | None:
        found = self._api.pages(f"{self._root}/merge_requests", state="opened", source_branch=branch, per_page=100)
        ours = (item for item in found if item["source_project_id"] == self._project["id"])
        return next((self._thread("request", item) for item in ours), None)

    def open_request(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Thread:
        # GitLab alone would accept an empty request.
        if not self._api.get(f"{self._root}/repository/compare", **{"from": base, "to": branch})["commits"]:
            raise no_commits(branch, base)
        request = {
            "source_branch": branch,
            "target_branch": base,
            "title": f"Draft: {title}" if draft else title,
            "description": body,
        }
        opened = self._thread("request", self._api.send("POST", f"{self._root}/merge_requests", request))
        return opened._replace(commit=opened.commit or self.branch_head(branch) or "")  # it is filled in later

    def update_request(self, request: Thread, body: str) -> Thread:
        path = self._path("request", request.number)
        return self._thread("request", self._api.send("PUT", path, {"description": body}))

    def _post_failure(self, request: Thread, description: str) -> None:
        status = {
            "state": "failed",
            "name": STATUS_NAME,
            "ref": request.branch,
            "description": description,
            "target_url": request.url,
        }
        self._api.send("POST", f"{self._root}/statuses/{request.commit}", status)

    def _thread(self, kind: Kind, found: Any) -> Thread:
        author, labels = _person(found["author"]), frozenset(found["labels"])
        return Thread(
            kind=kind,
            number=found["iid"],
            url=found["web_url"],
            body=found["description"] or "",
            author=author,
            closed=found["state"] != "opened",
            stamp=f"{found['updated_at']} {found['user_notes_count']} {found.get('sha')}",
            silent=found["user_notes_count"] == 0,
            # Only a member can label, so the label stands after its author has left. A guest's is too little.
            vouched=LABEL in labels and (author.bot or not 0 < self._member(author)["access_level"] <= _GUEST),
            labels=labels,
            branch=found.get("source_branch", ""),
            commit=found.get("sha") or "",
            merge=_merge(found) if found["state"] == "merged" else None,
        )


def _merge(found: Any) -> Merge:
    """A fast-forward makes no merge commit."""
    commit = found.get("merge_commit_sha") or found.get("squash_commit_sha") or found.get("sha") or ""
    return Merge(commit, datetime.fromisoformat(found.get("merged_at") or found["updated_at"]))


def _dotless(text: str) -> str:
    """GitLab reads what follows a dot as a format, such as `.json`."""
    return segment(text).replace(".", "%2E")


def _person(user: Any) -> Person:
    if not user:
        return NOBODY
    name = user["username"]
    return Person(name, str(user["id"]), frozenset({name.casefold()}), bool(_TOKEN_USER.fullmatch(name)))
