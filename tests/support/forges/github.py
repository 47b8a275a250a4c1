import re
from datetime import datetime

from .server import FakeForge, Reply, route


def _time(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class GitHub(FakeForge):
    name, spec, shared_numbers, prefix = "github", "github.json", True, "/api"
    body_limit = 65_536

    @property
    def settings(self):
        return {"owner": "acme", "repo": "shop", "api_base": self.api_base}

    def graphql(self, query, node):
        note = self.note_of(node)
        if "node(id: $id) { ... on IssueComment { viewerDidAuthor } }" in query:
            return {"viewerDidAuthor": note.author == self.user}
        assert "node(id: $id) { ... on IssueComment { lastEditedAt } }" in query
        return {"lastEditedAt": _time(note.updated) if note.edited else None}

    def locate(self, call, path):
        if path == "/user":
            is_app = self.user.endswith("[bot]")
            raise self.error(403, "Resource not accessible by integration") if is_app else Reply(200, _user(self.user))
        found = re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/7)(.*)", path)
        if found and found[1] in self.old_paths:
            moved = {"Location": f"{self.api_base}/repositories/7{found[2]}"}
            raise Reply(301 if call.method == "GET" else 307, {"message": "Moved Permanently"}, moved)
        if not found or (found[1] or self.path).lower() != self.path:
            raise self.error(404, "Not Found")
        if isinstance(call.body, dict):
            for key, limit in (("title", 256), ("body", self.body_limit), ("description", 140)):
                if len(call.body.get(key, "")) > limit:
                    raise self.invalid(f"{key} is too long (maximum is {limit} characters)")
        return found[2]

    def invalid(self, message):
        return Reply(422, {"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]})

    def common(self, item):
        return {
            "number": item.number,
            "html_url": f"{self.url}/{self.path}/{'issues' if item.kind == 'issue' else 'pull'}/{item.number}",
            "body": item.body or None,
            "user": _user(item.author),
            "state": "closed" if item.closed else "open",
            "updated_at": _time(item.updated),
            "labels": [{"name": label} for label in item.labels],
        }

    def issue(self, item):
        return self.common(item) | {"comments": len(item.notes)} | ({"pull_request": {}} if item.branch else {})

    def pull(self, item):
        # An open request has a merge commit too: that of GitHub's trial.
        merge = {"merged_at": item.merged and _time(item.merged), "merge_commit_sha": item.merge_commit or "f" * 40}
        return self.common(item) | {"head": {"ref": item.branch, "sha": self.head(item.branch)}} | merge

    def either(self, number):
        return self.items.get(("request", int(number))) or self.item("issue", number)

    @route("GET", "")
    def repository(self, call):
        web = f"{self.url}/{self.path}"
        rights = {"permissions": {"push": self.user in self.writers and not self.user.endswith("[bot]")}}
        return {
            "full_name": self.path,
            "html_url": web,
            "default_branch": "main",
            "has_issues": self.has_issues,
        } | rights

    @route("GET", "/issues")
    def list_issues(self, call):
        since = datetime.fromisoformat(call.query.get("since", "2000-01-01T00:00Z"))
        rows = [i for i in self.items.values() if i and i.updated >= since]
        rows = [i for i in rows if call.query.get("state") == "all" or not i.closed]
        return self.linked(call, rows if call.query.get("direction") == "asc" else rows[::-1], self.issue, 30)

    @route("POST", "/issues")
    def create_issue(self, call):
        if not self.has_issues:
            raise self.error(410, "Issues are disabled for this repo")
        sent = call.body
        return self.issue(self.add("issue", sent["title"], sent["body"], self.user, labels=set(sent["labels"])))

    @route("GET", r"/issues/(\d+)")
    def get_issue(self, call, number):
        return self.issue(self.either(number))

    @route("PATCH", r"/issues/(\d+)")
    def update_issue(self, call, number):
        item, sent = self.either(number), call.body
        labels = set(sent.get("labels", item.labels))
        self.change(item, title=sent["title"], body=sent["body"], closed=sent["state"] == "closed", labels=labels)
        return self.issue(item)

    @route("POST", r"/issues/(\d+)/labels")
    def add_labels(self, call, number):
        self.either(number).labels.update(call.body["labels"])
        return Reply(200, [])

    @route("DELETE", r"/issues/(\d+)/labels/([^/]+)")
    def remove_label(self, call, number, label):
        if label not in self.either(number).labels:
            raise self.error(404, "Label does not exist")
        self.either(number).labels.remove(label)
        return []

    def note(self, note):
        times = {"created_at": _time(note.created), "updated_at": _time(note.updated)}
        who = {"user": _user(note.author), "performed_via_github_app": {"slug": note.app} if note.app else None}
        return {"id": note.id, "node_id": f"IC/{note.id}", "body": note.body, **who, **times}

    @route("GET", r"/issues/(\d+)/comments")
    def list_comments(self, call, number):
        return self.linked(call, self.either(number).notes, self.note, 30)

    @route("POST", r"/issues/(\d+)/comments")
    def create_comment(self, call, number):
        return self.note(self.comment(self.either(number), call.body["body"], self.user))

    @route("PATCH", r"/issues/comments/(\d+)")
    def update_comment(self, call, number):
        return self.rewritten(number, call.body["body"], by_anyone=True)

    @route("GET", "/collaborators/([^/]+)/permission")
    def permission(self, call, login):
        return {"permission": "write" if login.lower() in self.writers else "read"}

    @route("GET", "/git/ref/heads/(.+)")
    def get_ref(self, call, branch):
        if not self.history:
            raise self.error(409, "Git Repository is empty.")
        return {"object": {"sha": self.head(branch)}}

    @route("POST", "/git/refs")
    def create_ref(self, call):
        branch = call.body["ref"].removeprefix("refs/heads/")
        if branch in self.history:
            raise self.error(422, "Reference already exists")
        self.start_branch(branch, call.body["sha"])
        return {"ref": call.body["ref"]}

    @route("GET", "/pulls")
    def list_pulls(self, call):
        owner, _, branch = call.query.get("head", "").partition(":")
        rows = self.open_from(branch) if owner == self.path.partition("/")[0] else self.all("request")
        rows = [i for i in rows if call.query.get("state") == "all" or not i.closed]
        order = (lambda i: i.updated) if call.query.get("sort") == "updated" else (lambda i: i.number)
        return self.linked(call, sorted(rows, key=order, reverse=True), self.pull, 30)

    @route("POST", "/pulls")
    def create_pull(self, call):
        sent = call.body
        if self.open_from(sent["head"]):
            raise self.invalid(f"A pull request already exists for acme:{sent['head']}.")
        if not self.new_commits(sent["head"], sent["base"]):
            raise self.invalid(f"No commits between {sent['base']} and {sent['head']}")
        ends = {"branch": sent["head"], "base": sent["base"], "draft": sent["draft"]}
        return self.pull(self.add("request", sent["title"], sent["body"], self.user, **ends)) | {"comments": 0}

    @route("GET", r"/pulls/(\d+)")
    def get_pull(self, call, number):
        item = self.item("request", number)
        return self.pull(item) | {"comments": len(item.notes)}

    @route("PATCH", r"/pulls/(\d+)")
    def update_pull(self, call, number):
        self.change(self.item("request", number), body=call.body["body"])
        return self.get_pull(call, number)

    @route("POST", r"/statuses/(\w+)")
    def create_status(self, call, commit):
        self.statuses.append((commit, call.body["state"]))
        return call.body


class GitHubEnterprise(GitHub):
    spec, prefix = "github-enterprise-3.17.json", "/api/v3"
