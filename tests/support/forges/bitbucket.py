import re
from base64 import b64decode
from datetime import datetime, timedelta
from urllib.parse import quote

from .server import FakeForge, Reply, route

_STATES = {"INPROGRESS": "pending", "SUCCESSFUL": "success", "FAILED": "failure"}


def _state(item):
    return "MERGED" if item.merged else "DECLINED" if item.closed else "OPEN"


class BitbucketCloud(FakeForge):
    name, spec, prefix, has_issues = "bitbucket", "bitbucket-cloud.json", "/2.0", False
    body_limit = 250_000
    token_is_admin = True

    @property
    def settings(self):
        return {"workspace": "acme", "repo": "shop", "api_base": self.api_base}

    def handle(self, user):
        return f"557058:{user}"

    def error(self, status, message):
        return Reply(status, {"type": "error", "error": {"message": message}})

    def user_of(self, call):
        scheme, _, given = call.headers.get("authorization", "").partition(" ")
        if scheme == "Basic":
            email, _, given = b64decode(given).decode().partition(":")
            return self.tokens.get(given) if "@" in email else None
        return self.tokens.get(given)

    def locate(self, call, path):
        if path == "/user":
            is_app = self.user in self.bots
            raise self.error(403, "Not for this kind of token") if is_app else Reply(200, self.person(self.user))
        if path == "/workspaces/{}/permissions/repositories/{}".format(*self.path.split("/")):
            return "/permissions"
        found = re.fullmatch(r"/repositories/([^/]+/[^/]+)(.*)", path)
        if found and found[1] in self.old_paths:
            raise Reply(301, None, {"Location": f"{self.api_base}/repositories/{self.path}{found[2]}"})
        if not found or found[1] != self.path:
            raise self.error(404, "Repository not found")
        return found[2]

    def person(self, name):
        name, kind = name.lower(), "app_user" if name in self.bots else "user"
        return {"type": kind, "uuid": f"{{{name}}}", "account_id": self.handle(name), "nickname": "maintainer"}

    def paged(self, call, rows, show):
        rows, more = self.page(call, rows, "pagelen", 10)
        return {"values": list(map(show, rows))} | ({"next": more} if more else {})

    def pull(self, item):
        return {
            "id": item.number,
            "title": item.title,
            "links": {"html": {"href": f"{self.url}/{self.path}/pull-requests/{item.number}"}},
            "description": item.body,
            "author": self.person(item.author),
            "state": _state(item),
            "merge_commit": {"hash": item.merge_commit[:12]} if item.merged else None,
            "updated_on": item.updated.isoformat(),
            "comment_count": len(item.notes),
            "source": {
                "branch": {"name": item.branch},
                "commit": {"hash": self.head(item.branch)[:12]},
                "repository": {"full_name": "stranger/shop" if item.fork else self.path},
            },
        }

    @route("GET", "")
    def repository(self, call):
        links, main = {"html": {"href": f"{self.url}/{self.path}"}}, {"name": "main"} if self.history else None
        return {"full_name": self.path, "links": links, "mainbranch": main}

    @route("GET", "/permissions")
    def permissions(self, call):
        if not self.token_is_admin:
            raise self.error(403, "Access denied. You must have admin access.")
        grants = [*((name, "write") for name in sorted(self.writers)), ("reader", "read")]
        return self.paged(call, grants, lambda grant: {"user": self.person(grant[0]), "permission": grant[1]})

    @route("GET", "/refs/branches/(.+)")
    def get_branch(self, call, branch):
        return {"target": {"hash": self.head(branch)}}

    @route("POST", "/refs/branches")
    def create_branch(self, call):
        if call.body["name"] in self.history:
            raise self.error(400, "BRANCH_ALREADY_EXISTS")
        self.start_branch(call.body["name"], call.body["target"]["hash"])
        return call.body

    @route("GET", "/pullrequests")
    def list_pulls(self, call):
        if int(call.query.get("pagelen", 10)) > 50:
            raise self.error(400, "Invalid pagelen")
        rows = [i for i in self.all("request") if ("state", _state(i)) in call.pairs or not i.closed]
        if since := re.search(r"updated_on >= (\S+)", call.query.get("q", "")):
            rows = [i for i in rows if i.updated >= datetime.fromisoformat(since[1])]
        if branch := re.search(r'source.branch.name = "(.*?)"', call.query.get("q", "")):
            rows = [i for i in rows if i.branch == branch[1]]
        return self.paged(call, rows, self.pull)

    @route("POST", "/pullrequests")
    def create_pull(self, call):
        sent = call.body
        branch, base = sent["source"]["branch"]["name"], sent["destination"]["branch"]["name"]
        if not self.new_commits(branch, base):
            raise self.error(400, "There are no changes to be pulled")
        if found := self.open_from(branch):  # the worse of the two reported behaviours
            self.change(found[0], title=sent["title"], body=sent["description"])
            return self.pull(found[0])
        ends = {"branch": branch, "base": base, "draft": sent["draft"]}
        return self.pull(self.add("request", sent["title"], sent["description"], self.user, **ends))

    @route("GET", r"/pullrequests/(\d+)")
    def get_pull(self, call, number):
        item = self.item("request", number)
        return self.pull(item) | {"reviewers": [self.person(name) for name in item.reviewers]}

    @route("PUT", r"/pullrequests/(\d+)")
    def update_pull(self, call, number):
        item, sent = self.item("request", number), call.body
        if item.closed:
            raise self.error(400, "Only open pull requests can be modified")
        reviewers = [user["uuid"].strip("{}") for user in sent.get("reviewers", ())]
        self.change(item, title=sent["title"], body=sent["description"], reviewers=reviewers)
        return self.pull(item)

    def note(self, note):
        updated = note.updated + timedelta(microseconds=40)
        times = {"created_on": note.created.isoformat(), "updated_on": updated.isoformat()}
        return {"id": note.id, "user": self.person(note.author), "content": {"raw": note.body}, **times}

    @route("GET", r"/pullrequests/(\d+)/comments")
    def list_comments(self, call, number):
        return self.paged(call, self.item("request", number).notes, self.note)

    @route("POST", r"/pullrequests/(\d+)/comments")
    def create_comment(self, call, number):
        return self.note(self.comment(self.item("request", number), call.body["content"]["raw"], self.user))

    @route("PUT", r"/pullrequests/\d+/comments/(\d+)")
    def update_comment(self, call, number):
        return self.rewritten(number, call.body["content"]["raw"])

    @route("POST", r"/commit/(\w+)/statuses/build")
    def create_status(self, call, commit):
        if len(call.body["key"]) > 40 or not call.body.get("url"):
            raise self.error(400, "key: Ensure this value has at most 40 characters")
        whole = next(sha for commits in self.history.values() for sha in commits if sha.startswith(commit))
        self.statuses.append((whole, _STATES[call.body["state"]]))
        return call.body


def _milliseconds(moment):
    return int(moment.timestamp() * 1000)


class BitbucketDataCenter(FakeForge):
    name, spec, prefix, has_issues = "bitbucket", "bitbucket-datacenter-9.4.json", "/stash/rest/api/latest", False
    body_limit = 32_768

    @property
    def settings(self):
        return {"workspace": "acme", "repo": "shop", "api_base": f"{self.url}/stash"}

    def error(self, status, message, exception=None):
        return Reply(status, {"errors": [{"message": message, "exceptionName": exception}]})

    def _answer(self, call):
        reply = super()._answer(call)
        reply.headers = reply.headers | ({"X-AUSERNAME": quote(self.user)} if self.user else {})
        return reply

    def comment(self, item, body, author="maintainer"):
        untouched, note = item.updated, super().comment(item, body, author)
        item.updated = untouched
        return note

    def locate(self, call, path):
        if path == "/users":
            return path
        found = re.fullmatch(r"/projects/([^/]+)/repos/([^/]+)(.*)", path)
        named = found and f"{found[1]}/{found[2]}"
        if named in self.old_paths:
            moved = "{}/projects/{}/repos/{}".format(self.api_base, *self.path.split("/"))
            raise Reply(307, None, {"Location": moved + found[3]})
        if named != self.path:
            raise self.error(404, "Repository does not exist.")
        if isinstance(call.body, dict) and len(call.body.get("description", "")) > self.body_limit:
            raise self.error(400, "The description is too long.")
        return found[3]

    def paged(self, call, rows, show):
        start = int(call.query.get("start", 0))
        end = start + min(int(call.query.get("limit", 25)), self.page_size)
        more = {"nextPageStart": end} if end < len(rows) else {}
        return {"values": list(map(show, rows[start:end])), "isLastPage": not more, **more}

    def pull(self, item):
        source = {"displayId": item.branch, "latestCommit": self.head(item.branch)}
        counted = {"commentCount": len(item.notes)} if item.notes else {}
        return {
            "id": item.number,
            "version": item.version,
            "title": item.title,
            "links": {"self": [{"href": f"{self.url}/stash/{self.path}/pull-requests/{item.number}"}]},
            "description": item.body,
            "author": {"user": {"name": item.author}},
            "reviewers": [{"user": {"name": name}} for name in item.reviewers],
            "state": _state(item),
            "updatedDate": _milliseconds(item.updated),
            "properties": counted | ({"mergeCommit": {"id": item.merge_commit}} if item.merge_commit else {}),
            **({"closedDate": _milliseconds(item.merged)} if item.merged else {}),
            "fromRef": source | {"repository": {"id": 8 if item.fork else 7}},
            "toRef": {"repository": {"id": 7}},
        }

    @route("GET", "")
    def repository(self, call):
        key, slug = self.path.split("/")
        return {"id": 7, "slug": slug, "project": {"key": key}, "links": {"self": [{"href": f"{self.url}/stash"}]}}

    @route("GET", "/default-branch")
    def default_branch(self, call):
        return {"id": "refs/heads/main", "displayId": "main"}

    @route("GET", "/users")
    def users(self, call):
        assert (call.query["permission.1"], call.query["permission.1.repositoryId"]) == ("REPO_WRITE", "7")
        names = [name for name in sorted(self.writers) if call.query["filter"].lower() in name]
        return self.paged(call, names, lambda name: {"name": name})

    @route("GET", "/branches")
    def list_branches(self, call):
        names = sorted((name for name in self.history if call.query["filterText"] in name), reverse=True)
        return self.paged(call, names, lambda name: {"displayId": name, "latestCommit": self.head(name)})

    @route("POST", "/branches")
    def create_branch(self, call):
        if call.body["name"] in self.history:
            raise self.error(409, "Branch already exists.")
        self.start_branch(call.body["name"], call.body["startPoint"])
        return Reply(200, call.body)

    @route("GET", "/pull-requests")
    def list_pulls(self, call):
        rows = [i for i in self.all("request") if call.query.get("state") == "ALL" or not i.closed]
        if at := call.query.get("at"):
            outgoing = call.query.get("direction") == "OUTGOING"
            rows = [i for i in rows if f"refs/heads/{i.branch if outgoing else i.base}" == at]
        return self.paged(call, sorted(rows, key=lambda i: i.updated, reverse=True), self.pull)

    @route("POST", "/pull-requests")
    def create_pull(self, call):
        sent = call.body
        branch, base = (sent[end]["id"].removeprefix("refs/heads/") for end in ("fromRef", "toRef"))
        if self.open_from(branch):
            raise self.error(409, "Only one may be open.", "com.atlassian.bitbucket.pull.DuplicatePullRequestException")
        if not self.new_commits(branch, base):
            raise self.error(409, "Already up-to-date.", "com.atlassian.bitbucket.pull.EmptyPullRequestException")
        ends = {"branch": branch, "base": base, "draft": sent["draft"]}
        return self.pull(self.add("request", sent["title"], sent["description"], self.user, **ends))

    @route("GET", r"/pull-requests/(\d+)")
    def get_pull(self, call, number):
        return self.pull(self.item("request", number))

    @route("PUT", r"/pull-requests/(\d+)")
    def update_pull(self, call, number):
        item, sent = self.item("request", number), call.body
        if sent.get("version") != item.version:
            raise self.error(409, "The pull request is out of date.")
        reviewers = [reviewer["user"]["name"] for reviewer in sent.get("reviewers", ())]
        self.change(item, title=sent["title"], body=sent["description"], reviewers=reviewers)
        return self.pull(item)

    def note(self, note):
        author = {"name": note.author, "type": "SERVICE" if note.author in self.bots else "NORMAL"}
        said = {"id": note.id, "author": author, "text": note.body, "comments": []}
        return said | {"createdDate": _milliseconds(note.created), "version": int(note.updated != note.created)}

    @route("GET", r"/pull-requests/(\d+)/activities")
    def activities(self, call, number):
        notes = self.item("request", number).notes
        said = [{"action": "COMMENTED", "commentAction": "ADDED", "comment": self.note(note)} for note in notes]
        return self.paged(call, [*said[::-1], {"action": "OPENED"}], dict)

    @route("POST", r"/pull-requests/(\d+)/comments")
    def create_comment(self, call, number):
        return self.note(self.comment(self.item("request", number), call.body["text"], self.user))

    @route("GET", r"/pull-requests/\d+/comments/(\d+)")
    def get_comment(self, call, number):
        return self.note(self.note_of(number))

    @route("PUT", r"/pull-requests/\d+/comments/(\d+)")
    def update_comment(self, call, number):
        if call.body.get("version") != self.get_comment(call, number)["version"]:
            raise self.error(409, "The comment is out of date.")
        return self.rewritten(number, call.body["text"])

    @route("POST", r"/commits/(\w+)/builds")
    def create_status(self, call, commit):
        self.statuses.append((commit, _STATES[call.body["state"]]))
        return Reply(204)
