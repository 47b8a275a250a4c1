"""GitHub and GitHub Enterprise Server."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from swarm_dao_core.forge.commands import is_addressed
from swarm_dao_core.forge.port import (
    Comment,
    DeniedError,
    IssueState,
    Kind,
    Light,
    Listing,
    Merge,
    Person,
    RejectedError,
    Repository,
    Thread,
    no_commits,
)
from swarm_dao_core.forge.posts import LABEL, digest

from ._http import Api, MissingError
from ._shared import NOBODY, STATUS_NAME, outsider, segment, was_touched

_PATHS = {"issue": "issues", "request": "pulls"}
_LAST_EDIT = "query($id: ID!) { found: node(id: $id) { ... on IssueComment { lastEditedAt } } }"
_IS_OURS = "query($id: ID!) { found: node(id: $id) { ... on IssueComment { viewerDidAuthor } } }"
_STATES = {
    IssueState.OPEN: {"state": "open"},
    IssueState.DONE: {"state": "closed", "state_reason": "completed"},
    IssueState.DROPPED: {"state": "closed", "state_reason": "not_planned"},
}


class GitHub:
    """A `Forge`. GitHub creates a label when it is first used."""

    body_bytes = 65_536
    request_noun = "pull request"

    def __init__(self, api: Api) -> None:
        self._api, self.target = api, api.target
        self._nodes: dict[int, str] = {}
        api.client.headers.update({"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"})
        if self.target.api_base == self.target.name.vendor_api:
            api.write_gap = 1.0  # as GitHub asks; Enterprise Server has no limits unless its operator sets them

    @cached_property
    def _found(self) -> Any:
        return self._api.repository(f"/repos/{self.target.repository}", "html_url")

    @cached_property
    def _is_outsider(self) -> bool:
        """Whether the token is that of a person who cannot push. An app has no user, and other rights."""
        return not self._found.get("permissions", {}).get("push", True) and self._me is not None

    @cached_property
    def _me(self) -> Person | None:
        try:
            return _person(self._api.get("/user"))
        except DeniedError:
            return None

    @property
    def repository(self) -> Repository:
        found = self._found
        no_issues = "" if found.get("has_issues", True) else "Issues are turned off in this repository"
        return Repository(found["full_name"], found["html_url"], found["default_branch"], no_issues)

    @property
    def _root(self) -> str:
        return f"/repos/{self.repository.name}"

    def threads(self, since: datetime) -> Listing:
        root, began = self._root, self._api.clock
        # Oldest first by creation, so that an edit made while we page cannot hide an issue.
        moment = since.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        issues = self._api.pages(
            f"{root}/issues", state="all", since=moment, sort="created", direction="asc", per_page=100
        )
        pulls = self._api.pages(f"{root}/pulls", state="all", sort="updated", direction="desc", per_page=100)
        recent = takewhile(lambda pull: datetime.fromisoformat(pull["updated_at"]) >= since, pulls)
        listed = () if self.repository.no_issues else issues
        threads = [_thread("issue", issue) for issue in listed if "pull_request" not in issue]
        return Listing([*threads, *(_thread("request", pull) for pull in recent)], began)

    def thread(self, kind: Kind, number: int) -> Thread | None:
        found = self._api.find(f"{self._root}/{_PATHS[kind]}/{number}")
        here = found and found["html_url"].startswith(f"{self.repository.url}/")  # a transfer redirects
        return _thread(kind, found) if here else None

    def create_issue(self, title: str, body: str, labels: Collection[str]) -> Thread:
        if self._is_outsider:
            raise outsider("write access")
        issue = {"title": title, "body": body, "labels": list(labels)}
        return _thread("issue", self._api.send("POST", f"{self._root}/issues", issue))

    def update_issue(
        self, issue: Thread, title: str, body: str, state: IssueState, *, add: Collection[str], remove: Collection[str]
    ) -> Thread:
        path = f"{self._root}/issues/{issue.number}"
        # One by one, since `labels` on the issue itself would drop any that someone has just added.
        if add:
            self._api.send("POST", f"{path}/labels", {"labels": list(add)})
        for label in remove:
            with suppress(MissingError):
                self._api.send("DELETE", f"{path}/labels/{segment(label)}")
        return _thread("issue", self._api.send("PATCH", path, {"title": title, "body": body, **_STATES[state]}))

    def comments(self, thread: Thread) -> Iterator[Comment]:
        for found in self._api.pages(f"{self._root}/issues/{thread.number}/comments", per_page=100):
            at, updated = datetime.fromisoformat(found["created_at"]), datetime.fromisoformat(found["updated_at"])
            text, edited = found["body"] or "", was_touched(at, updated)
            if edited and is_addressed(text):  # `updated_at` moves without an edit too, as when a comment is hidden
                edited = self._api.look_up(_LAST_EDIT, found["node_id"]) != {"lastEditedAt": None}
            author = _person(found["user"])
            if found.get("performed_via_github_app"):  # an app that acts for a person writes under their name
                author = author._replace(bot=True)
            self._nodes[found["id"]] = found["node_id"]
            yield Comment(found["id"], author, text, at, edited)

    def post_comment(self, thread: Thread, body: str) -> None:
        self._api.send("POST", f"{self._root}/issues/{thread.number}/comments", {"body": body})

    def may_have_written(self, comment: Comment) -> bool:
        # GitHub lets any writer edit anyone's comment, and only GraphQL knows an app's own.
        if self._me:
            return comment.author.handles == self._me.handles
        return comment.author.bot and self._api.look_up(_IS_OURS, self._nodes[comment.id]) == {"viewerDidAuthor": True}

    def edit_comment(self, request: Thread, comment: Comment, body: str) -> None:  # noqa: ARG002 - its id is enough
        self._api.send("PATCH", f"{self._root}/issues/comments/{comment.id}", {"body": body})

    def can_write(self, person: Person) -> bool:
        # Not `author_association`, which misreports private members. Any stranger has `read` on a public repository.
        found = self._api.find(f"{self._root}/collaborators/{segment(person.key)}/permission")
        return bool(found) and found["permission"] in {"admin", "maintain", "write", "push"}

    def branch_head(self, branch: str) -> str | None:
        try:
            found = self._api.find(f"{self._root}/git/ref/heads/{quote(branch)}")
        except RejectedError as error:
            if "is empty" in error.cause:
                return None
            raise
        return str(found["object"]["sha"]) if found else None

    def create_branch(self, branch: str, commit: str) -> None:
        self._api.send("POST", f"{self._root}/git/refs", {"ref": f"refs/heads/{branch}", "sha": commit})

    def find_request(self, branch: str) -> Thread | None:
        head = f"{self.repository.name.partition('/')[0]}:{branch}"
        pulls = self._api.pages(f"{self._root}/pulls", state="open", head=head, per_page=100)
        return next((_thread("request", pull) for pull in pulls if pull["head"]["ref"] == branch), None)

    def open_request(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Thread:
        pull = {"head": branch, "base": base, "title": title, "body": body, "draft": draft}
        try:
            return _thread("request", self._api.send("POST", f"{self._root}/pulls", pull))
        except RejectedError as error:
            if "No commits between" in error.cause:
                raise no_commits(branch, base) from error
            raise

    def update_request(self, request: Thread, body: str) -> Thread:
        return _thread("request", self._api.send("PATCH", f"{self._root}/pulls/{request.number}", {"body": body}))

    def set_status(self, request: Thread, light: Light, description: str) -> None:
        status = {"state": light, "context": STATUS_NAME, "description": description[:140], "target_url": request.url}
        self._api.send("POST", f"{self._root}/statuses/{request.commit}", status)


def _person(user: Any) -> Person:
    if not user:
        return NOBODY
    return Person(user["login"], user["login"], frozenset({user["login"].casefold()}), user.get("type") == "Bot")


def _thread(kind: Kind, found: Any) -> Thread:
    author, labels = _person(found["user"]), frozenset(label["name"] for label in found.get("labels", ()))
    head, issue, merged = found.get("head", {}), kind == "issue", found.get("merged_at")
    return Thread(
        kind=kind,
        number=found["number"],
        url=found["html_url"],
        body=found["body"] or "",
        author=author,
        closed=found["state"] != "open",
        # Times are whole seconds, and a list of pull requests has no count of comments to make up for it.
        stamp=digest(found["updated_at"], found["state"], found["comments"], found["body"]) if issue else "",
        silent=issue and found["comments"] == 0,
        # Only an installed app is a bot, and only a collaborator can label.
        vouched=author.bot or LABEL in labels,
        labels=labels,
        branch=head.get("ref", ""),
        commit=head.get("sha", ""),
        merge=Merge(found.get("merge_commit_sha") or head["sha"], datetime.fromisoformat(merged)) if merged else None,
    )
