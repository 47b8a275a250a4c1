"""Bitbucket Data Center, whose API shares nothing with Bitbucket Cloud's."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

from swarm_dao_core.forge.port import (
    Comment,
    Kind,
    Listing,
    Merge,
    Person,
    RejectedError,
    Repository,
    Thread,
    no_commits,
)

from ._http import Api
from ._shared import NOBODY, STATUS_NAME, OnlyFailures, WithoutIssues, segment

_EPOCH = datetime.fromtimestamp(0, UTC)


class BitbucketDataCenter(OnlyFailures, WithoutIssues):
    """A `Forge`. The setting `workspace` holds the project's key."""

    body_bytes = 30_000
    request_noun = "pull request"

    def __init__(self, api: Api) -> None:
        self._api, self.target = api, api.target

    @cached_property
    def _found(self) -> Any:
        return self._api.repository(_path(*self.target.repository.split("/")), "slug")

    @property
    def _root(self) -> str:
        return _path(self._found["project"]["key"], self._found["slug"])

    @cached_property
    def repository(self) -> Repository:
        name = f"{self._found['project']['key']}/{self._found['slug']}"
        branch = (self._api.find(f"{self._root}/default-branch") or {}).get("displayId", "")
        return Repository(name, self._found["links"]["self"][0]["href"], branch, self.NO_ISSUES)

    def threads(self, since: datetime) -> Listing:
        path, began = f"{self._root}/pull-requests", self._api.clock
        # There is no filter by time, and a comment may not touch its request, so every open one is listed.
        newest = self._api.pages(path, state="ALL", order="NEWEST", limit=100)
        recent = takewhile(lambda pull: _time(pull["updatedDate"]) >= since, newest)
        pulls = {pull["id"]: pull for pull in (*recent, *self._api.pages(path, state="OPEN", limit=1000))}
        return Listing([self._thread(pull) for pull in pulls.values()], began)

    def thread(self, kind: Kind, number: int) -> Thread | None:
        found = kind == "request" and self._api.find(f"{self._root}/pull-requests/{number}")
        return self._thread(found) if found else None

    def comments(self, thread: Thread) -> list[Comment]:
        activities = list(self._api.pages(f"{self._root}/pull-requests/{thread.number}/activities", limit=100))
        said = [(item["commentAction"], item["comment"]) for item in activities if item["action"] == "COMMENTED"]
        deleted = {comment["id"] for action, comment in said if action == "DELETED"}
        added = (comment for action, comment in said if action == "ADDED" and comment["id"] not in deleted)
        return sorted((found for comment in added for found in _with_replies(comment)), key=lambda found: found.id)

    def post_comment(self, thread: Thread, body: str) -> None:
        self._api.send("POST", f"{self._root}/pull-requests/{thread.number}/comments", {"text": body})

    def may_have_written(self, comment: Comment) -> bool:
        me = unquote(self._api.last_headers.get("x-ausername", ""))  # each reply names its caller
        return me.casefold() in comment.author.handles if me else comment.author.bot

    def edit_comment(self, request: Thread, comment: Comment, body: str) -> None:
        path = f"{self._root}/pull-requests/{request.number}/comments/{comment.id}"
        self._api.send("PUT", path, {"text": body, "version": self._api.get(path)["version"]})

    def can_write(self, person: Person) -> bool:
        query = {"filter": person.key, "permission.1": "REPO_WRITE", "permission.1.repositoryId": self._found["id"]}
        return any(user["name"] == person.key for user in self._api.pages("/users", **query, limit=100))

    def branch_head(self, branch: str) -> str | None:
        found = self._api.pages(f"{self._root}/branches", filterText=branch, boostMatches=True, limit=100)
        return next((ref["latestCommit"] for ref in found if ref["displayId"] == branch), None)

    def create_branch(self, branch: str, commit: str) -> None:
        self._api.send("POST", f"{self._root}/branches", {"name": branch, "startPoint": commit})

    def find_request(self, branch: str) -> Thread | None:
        found = self._api.pages(
            f"{self._root}/pull-requests", state="OPEN", direction="OUTGOING", at=f"refs/heads/{branch}"
        )
        return next((pull for pull in map(self._thread, found) if pull.vouched), None)

    def open_request(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Thread:
        ends = {"fromRef": {"id": f"refs/heads/{branch}"}, "toRef": {"id": f"refs/heads/{base}"}}
        pull = {"title": title, "description": body, "draft": draft, **ends}
        try:
            return self._thread(self._api.send("POST", f"{self._root}/pull-requests", pull))
        except RejectedError as error:
            if "EmptyPullRequestException" in error.cause:
                raise no_commits(branch, base) from error
            raise

    def update_request(self, request: Thread, body: str) -> Thread:
        path = f"{self._root}/pull-requests/{request.number}"
        now = self._api.get(path)  # an update needs the version, and removes any reviewers that it leaves out
        reviewers = [{"user": {"name": reviewer["user"]["name"]}} for reviewer in now["reviewers"]]
        pull = {"version": now["version"], "title": now["title"], "description": body, "reviewers": reviewers}
        return self._thread(self._api.send("PUT", path, pull))

    def _post_failure(self, request: Thread, description: str) -> None:
        status = {
            "key": STATUS_NAME,
            "state": "FAILED",
            "ref": f"refs/heads/{request.branch}",
            "description": description,
            "url": request.url,
        }
        self._api.send("POST", f"{self._root}/commits/{request.commit}/builds", status)

    def _thread(self, found: Any) -> Thread:
        source, comments = found["fromRef"], found.get("properties", {}).get("commentCount", 0)
        return Thread(
            kind="request",
            number=found["id"],
            url=found["links"]["self"][0]["href"],
            body=found.get("description") or "",
            author=_person(found["author"]["user"]),
            closed=found["state"] != "OPEN",
            stamp=f"{found['updatedDate']} {comments} {source['latestCommit']}",
            vouched=source["repository"]["id"] == found["toRef"]["repository"]["id"],  # not from a fork
            branch=source["displayId"],
            commit=source["latestCommit"],
            merge=_merge(found) if found["state"] == "MERGED" else None,
        )


def _merge(found: Any) -> Merge:
    """The API's description leaves `mergeCommit` out, so it may be missing."""
    commit = found.get("properties", {}).get("mergeCommit", {}).get("id", found["fromRef"]["latestCommit"])
    return Merge(commit, _time(found.get("closedDate") or found["updatedDate"]))


def _path(project: str, slug: str) -> str:
    return f"/projects/{segment(project)}/repos/{segment(slug)}"


def _time(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=milliseconds)


def _person(user: Any) -> Person:
    if not user:
        return NOBODY
    return Person(user["name"], user["name"], frozenset({user["name"].casefold()}), user.get("type") == "SERVICE")


def _with_replies(found: Any) -> Iterator[Comment]:
    yield Comment(
        found["id"], _person(found["author"]), found["text"], _time(found["createdDate"]), found["version"] > 0
    )
    for reply in found.get("comments", ()):
        yield from _with_replies(reply)
