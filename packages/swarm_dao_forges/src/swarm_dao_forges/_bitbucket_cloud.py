"""Bitbucket Cloud."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote

from swarm_dao_core.advice import advise, command
from swarm_dao_core.forge.port import (
    Comment,
    DeniedError,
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
from ._shared import NOBODY, STATUS_NAME, OnlyFailures, WithoutIssues, was_touched

_EVERY_STATE = ["OPEN", "MERGED", "DECLINED", "SUPERSEDED"]


class BitbucketCloud(OnlyFailures, WithoutIssues):
    """A `Forge`."""

    body_bytes = 32_000
    request_noun = "pull request"

    def __init__(self, api: Api) -> None:
        self._api, self.target = api, api.target

    @cached_property
    def repository(self) -> Repository:
        found = self._api.repository(f"/repositories/{quote(self.target.repository)}", "full_name")
        branch = (found.get("mainbranch") or {}).get("name", "")
        return Repository(found["full_name"], found["links"]["html"]["href"], branch, self.NO_ISSUES)

    @property
    def _root(self) -> str:
        return f"/repositories/{self.repository.name}"

    def threads(self, since: datetime) -> Listing:
        root, began = self._root, self._api.clock
        # A comment moves `updated_on`, even on a merged request.
        changed = f"updated_on >= {since.astimezone(UTC).isoformat(timespec='seconds')}"
        pulls = self._api.pages(f"{root}/pullrequests", state=_EVERY_STATE, q=changed, sort="id", pagelen=50)
        return Listing([self._thread(pull) for pull in pulls], began)

    def thread(self, kind: Kind, number: int) -> Thread | None:
        found = kind == "request" and self._api.find(f"{self._root}/pullrequests/{number}")
        return self._thread(found) if found else None

    def comments(self, thread: Thread) -> Iterator[Comment]:
        for found in self._api.pages(f"{self._root}/pullrequests/{thread.number}/comments", pagelen=100):
            if not (found.get("deleted") or found.get("pending")):
                at, updated = datetime.fromisoformat(found["created_on"]), datetime.fromisoformat(found["updated_on"])
                text = found["content"]["raw"]
                yield Comment(found["id"], _person(found["user"]), text, at, was_touched(at, updated))

    def post_comment(self, thread: Thread, body: str) -> None:
        self._api.send("POST", f"{self._root}/pullrequests/{thread.number}/comments", _comment(body))

    @cached_property
    def _me(self) -> Person | None:
        """An access token cannot ask who it is. It writes as an app."""
        try:
            return _person(self._api.get("/user"))
        except DeniedError:
            return None

    def may_have_written(self, comment: Comment) -> bool:
        return comment.author.key == self._me.key if self._me else comment.author.bot

    def edit_comment(self, request: Thread, comment: Comment, body: str) -> None:
        self._api.send("PUT", f"{self._root}/pullrequests/{request.number}/comments/{comment.id}", _comment(body))

    @cached_property
    def _writers(self) -> set[str]:
        workspace, _, slug = self.repository.name.partition("/")
        grants = self._api.pages(f"/workspaces/{workspace}/permissions/repositories/{slug}", pagelen=100)
        return {grant["user"]["uuid"] for grant in grants if grant["permission"] in {"admin", "write"}}

    def can_write(self, person: Person) -> bool:
        try:
            return person.key in self._writers
        except DeniedError as error:
            raise DeniedError(
                "Bitbucket tells only a repository's admins who has write access.",
                advise(
                    "If they may vote, name them: {}.", command("forge config", "bitbucket", voter=min(person.handles))
                ),
            ) from error

    def branch_head(self, branch: str) -> str | None:
        found = self._api.find(f"{self._root}/refs/branches/{quote(branch)}")
        return str(found["target"]["hash"]) if found else None

    def create_branch(self, branch: str, commit: str) -> None:
        self._api.send("POST", f"{self._root}/refs/branches", {"name": branch, "target": {"hash": commit}})

    def find_request(self, branch: str) -> Thread | None:
        wanted = f'source.branch.name = {json.dumps(branch, ensure_ascii=False)} AND state = "OPEN"'
        pulls = map(self._thread, self._api.pages(f"{self._root}/pullrequests", q=wanted, pagelen=50))
        return next((pull for pull in pulls if pull.vouched), None)

    def open_request(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Thread:
        ends = {"source": {"branch": {"name": branch}}, "destination": {"branch": {"name": base}}}
        pull = {"type": "pullrequest", "title": title, "description": body, "draft": draft, **ends}
        try:
            return self._thread(self._api.send("POST", f"{self._root}/pullrequests", pull))
        except RejectedError as error:
            if "no changes to be pulled" in error.cause:
                raise no_commits(branch, base) from error
            raise

    def update_request(self, request: Thread, body: str) -> Thread:
        path = f"{self._root}/pullrequests/{request.number}"
        now = self._api.get(path)  # an update that leaves the reviewers out removes them
        reviewers = [{"type": "user", "uuid": user["uuid"]} for user in now.get("reviewers", ())]
        pull = {"type": "pullrequest", "title": now["title"], "description": body, "reviewers": reviewers}
        return self._thread(self._api.send("PUT", path, pull))

    def _post_failure(self, request: Thread, description: str) -> None:
        status = {
            "type": "build",
            "key": STATUS_NAME,
            "state": "FAILED",
            "refname": request.branch,
            "description": description,
            "url": request.url,
        }
        self._api.send("POST", f"{self._root}/commit/{request.commit}/statuses/build", status)

    def _thread(self, found: Any) -> Thread:
        source = found["source"]
        commit = (source.get("commit") or {}).get("hash", "")
        return Thread(
            kind="request",
            number=found["id"],
            url=found["links"]["html"]["href"],
            body=found.get("description") or "",
            author=_person(found.get("author")),
            closed=found["state"] != "OPEN",
            stamp=f"{found['updated_on']} {found['comment_count']} {commit}",
            silent=found["comment_count"] == 0,
            vouched=(source.get("repository") or {}).get("full_name") == self.repository.name,  # not from a fork
            branch=source["branch"]["name"],
            commit=commit,
            merge=_merge(found, commit) if found["state"] == "MERGED" else None,
        )


def _comment(body: str) -> dict[str, object]:
    return {"type": "pullrequest_comment", "content": {"raw": body}}


def _merge(found: Any, last_commit: str) -> Merge:
    at = datetime.fromisoformat(found["updated_on"])  # it gives no time for the merge itself
    return Merge((found.get("merge_commit") or {}).get("hash", last_commit), at)


def _person(user: Any) -> Person:
    if not user:
        return NOBODY
    # Anyone can take any nickname, so only the ids name a voter.
    account = user.get("account_id") or user["uuid"]
    handles = frozenset({account.casefold(), user["uuid"].casefold()})
    return Person(account, user["uuid"], handles, user.get("type") == "app_user")
