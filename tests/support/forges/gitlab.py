import re
import zlib
from datetime import datetime, timedelta
from urllib.parse import unquote

from .server import FakeForge, Reply, route

_KINDS = {"issues": "issue", "merge_requests": "request"}
_QUICK_ACTION = re.compile(r"^/(close|reopen|merge|assign|label)\b.*$", re.MULTILINE | re.IGNORECASE)


def _user(name):
    return {"id": zlib.crc32(name.lower().encode()) % 100_000, "username": name}


class GitLab(FakeForge):
    name, spec, prefix = "gitlab", "gitlab.json", "/api/v4"
    body_limit = 1_000_000

    def __init__(self):
        super().__init__()
        self.quick_actions = []

    @property
    def settings(self):
        return {"project_id": "acme/shop", "api_base": self.url}

    def graphql(self, query, node):
        assert "note(id: $id) { lastEditedBy { id } }" in query
        assert node.startswith("gid://gitlab/Note/")
        return {"lastEditedBy": {"id": "gid://gitlab/User/1"} if self.note_of(node).edited else None}

    def locate(self, call, path):
        if path == "/user" or path.startswith("/users/"):
            return path
        found = re.fullmatch(r"/projects/([^/]+)(.*)", path)
        project = found and unquote(found[1])
        if project in self.old_paths and "." not in found[1]:
            moved = Reply(301, None, {"Location": f"{self.api_base}/projects/7{found[2]}"})
            raise (
                moved if call.method == "GET" else self.error(405, "Non GET methods are not allowed for moved projects")
            )
        if project not in {self.path, "7"}:
            raise self.error(404, "404 Project Not Found")
        if isinstance(call.body, dict) and len(call.body.get("title", "")) > 255:
            raise Reply(400, {"message": {"title": ["is too long (maximum is 255 characters)"]}})
        return found[2]

    def stored(self, text):
        text = text.replace("\r", "")
        self.quick_actions += _QUICK_ACTION.findall(text)
        return _QUICK_ACTION.sub("", text).rstrip()

    def show(self, item):
        request = {
            "source_branch": item.branch,
            "source_project_id": 8 if item.fork else 7,
            "merged_at": item.merged and item.merged.isoformat(timespec="milliseconds"),
            "merge_commit_sha": item.merge_commit or None,
        }
        return {
            "iid": item.number,
            "web_url": f"{self.url}/{self.path}/-/{item.kind}s/{item.number}",
            "description": item.body or None,
            "author": _user(item.author),
            "state": "merged" if item.merged else "closed" if item.closed else "opened",
            "updated_at": item.updated.isoformat(timespec="milliseconds"),
            "user_notes_count": len(item.notes),
            "labels": sorted(item.labels),
        } | (request | {"sha": self.head(item.branch)} if item.branch else {})

    @route("GET", "/user")
    def me(self, call):
        return _user(self.user)

    @route("GET", r"/users/(\d+)")
    def get_user(self, call, number):
        """The one place that says who is a bot: a note's author and a member have no such field."""
        names = (note.author for item in self.items.values() if item for note in item.notes)
        name = next(name for name in names if _user(name)["id"] == int(number))
        return _user(name) | {"bot": name in self.bots}

    @route("GET", "")
    def project(self, call):
        return {
            "id": 7,
            "path_with_namespace": self.path,
            "web_url": f"{self.url}/{self.path}",
            "default_branch": "main" if self.history else None,
            "issues_enabled": self.has_issues,
        }

    @route("GET", "/(issues|merge_requests)")
    def list_items(self, call, kind):
        since = datetime.fromisoformat(call.query.get("updated_after", "2000-01-01T00:00Z"))
        rows = [i for i in self.all(_KINDS[kind]) if i.updated >= since]
        rows = [i for i in rows if call.query.get("source_branch", i.branch) == i.branch]
        rows = [i for i in rows if call.query.get("state") != "opened" or not i.closed]
        return self.linked(call, rows if call.query.get("sort") == "asc" else rows[::-1], self.show, 20)

    @route("POST", "/issues")
    def create_issue(self, call):
        sent, body = call.body, self.stored(call.body["description"])
        return self.show(self.add("issue", sent["title"], body, self.user, labels=set(sent["labels"])))

    @route("GET", r"/(issues|merge_requests)/(\d+)")
    def get_item(self, call, kind, number):
        return self.show(self.item(_KINDS[kind], number))

    @route("PUT", r"/(issues|merge_requests)/(\d+)")
    def update_item(self, call, kind, number):
        item, sent = self.item(_KINDS[kind], number), call.body
        labels = {*sent.get("labels", item.labels), *sent.get("add_labels", ())} - {*sent.get("remove_labels", ())}
        closed = {"close": True, "reopen": False}.get(sent.get("state_event"), item.closed)
        body = self.stored(sent["description"])
        self.change(item, title=sent.get("title", item.title), body=body, labels=labels, closed=closed)
        return self.show(item)

    def note(self, note):
        times = {"created_at": note.created, "updated_at": note.updated + timedelta(milliseconds=3)}
        times = {key: moment.isoformat(timespec="milliseconds") for key, moment in times.items()}
        return {"id": note.id, "author": _user(note.author), "body": note.body, "system": False, **times}

    @route("GET", r"/(issues|merge_requests)/(\d+)/notes")
    def list_notes(self, call, kind, number):
        notes = [self.note(note) for note in self.item(_KINDS[kind], number).notes]
        system = [notes[0] | {"id": 1, "body": "/dao veto as a system note", "system": True}] if notes else []
        rows, more = self.page(call, (system + notes)[:: 1 if call.query.get("sort") == "asc" else -1], "per_page", 20)
        return Reply(200, rows, {"X-Next-Page": int(call.query.get("page", 1)) + 1 if more else ""})

    @route("POST", r"/(issues|merge_requests)/(\d+)/notes")
    def create_note(self, call, kind, number):
        return self.note(self.comment(self.item(_KINDS[kind], number), self.stored(call.body["body"]), self.user))

    @route("PUT", r"/merge_requests/\d+/notes/(\d+)")
    def update_note(self, call, number):
        return self.rewritten(number, self.stored(call.body["body"]), by_anyone=True)

    @route("GET", r"/members/all/(\d+)")
    def member(self, call, user):
        levels = {_user(name)["id"]: 30 for name in self.writers} | {
            _user("reader")["id"]: 20,
            _user("guest")["id"]: 10,
        }
        if int(user) not in levels:
            raise self.error(404, "404 Not found")
        return {"access_level": levels[int(user)], "state": "active"}

    @route("GET", "/repository/branches/([^/.]+)")
    def get_branch(self, call, branch):
        return {"commit": {"id": self.head(branch)}}

    @route("POST", "/repository/branches")
    def create_branch(self, call):
        if call.body["branch"] in self.history:
            raise self.error(400, "Branch already exists")
        self.start_branch(call.body["branch"], call.body["ref"])
        return self.get_branch(call, call.body["branch"])

    @route("GET", "/repository/compare")
    def compare(self, call):
        return {"commits": [{"id": commit} for commit in self.new_commits(call.query["to"], call.query["from"])]}

    @route("POST", "/merge_requests")
    def create_request(self, call):
        sent = call.body
        if found := self.open_from(sent["source_branch"]):
            raise self.error(409, [f"Another open merge request already exists: !{found[0].number}"])
        ends = {"branch": sent["source_branch"], "base": sent["target_branch"], "draft": sent["title"][:6] == "Draft:"}
        item = self.add("request", sent["title"], self.stored(sent["description"]), self.user, **ends)
        return self.show(item) | {"sha": None}

    @route("POST", r"/statuses/(\w+)")
    def create_status(self, call, commit):
        self.statuses.append((commit, call.body["state"].replace("failed", "failure")))
        return call.body
