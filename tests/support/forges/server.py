"""One repository's state, and the HTTP server that each API's routes share."""

import hashlib
import itertools
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

TOKEN = "token-of-the-robot"
HANG_UP = object()


class Reply(Exception):  # noqa: N818
    def __init__(self, status, body=None, headers=None):
        self.status, self.body, self.headers = status, body, headers or {}


class Call(NamedTuple):
    method: str
    path: str
    pairs: list
    body: object
    headers: dict

    @property
    def query(self):
        return dict(self.pairs)


@dataclass
class Note:
    id: int
    author: str
    body: str
    created: datetime
    updated: datetime
    edited: bool = False
    app: str = ""  # the one that wrote it in its author's name


@dataclass
class Item:
    kind: str
    number: int
    title: str
    body: str
    author: str
    updated: datetime
    labels: set = field(default_factory=set)
    closed: bool = False
    notes: list = field(default_factory=list)
    branch: str = ""
    base: str = ""
    draft: bool = False
    fork: bool = False
    reviewers: list = field(default_factory=list)
    version: int = 0
    merge_commit: str = ""
    merged: datetime | None = None


def route(method, pattern):
    def mark(function):
        function.route = (method, pattern)
        return function

    return mark


class FakeForge:
    """`acme/shop`, where `robot` holds the token, `maintainer` can write, and everyone else is a stranger."""

    has_issues, shared_numbers, prefix = True, False, ""

    def __init__(self):
        self.path, self.old_paths = "acme/shop", set()
        self.tokens, self.writers = {TOKEN: "robot"}, {"robot", "maintainer"}
        self.bots = set()
        self.history = {"main": [self._sha("start")]}
        self.items, self.statuses, self.calls, self.faults = {}, [], [], []
        self.ahead, self.page_size, self.link_origin = timedelta(), 100, None
        self._ids, self._lock = itertools.count(1001), threading.Lock()
        self._routes = [(*f.route, f) for name in dir(type(self)) if hasattr(f := getattr(type(self), name), "route")]
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def api_base(self):
        return self.url + self.prefix

    # What people do on the forge's web site.

    def now(self):
        return datetime.now(UTC) + self.ahead

    def wait(self, **span):
        self.ahead += timedelta(**span)

    def push(self, branch):
        commits = self.history.setdefault(branch, list(self.history.get("main", ())))
        commits.append(self._sha(next(self._ids)))
        return commits[-1]

    def add(self, kind, title, body, author, **more):
        number = 1 + sum(self.shared_numbers or other == kind for other, _ in self.items)
        self.items[kind, number] = Item(kind, number, title, body, author, self.now(), **more)
        return self.items[kind, number]

    def comment(self, item, body, author="maintainer"):
        item.updated = self.now()
        item.notes.append(Note(next(self._ids), author, body, item.updated, item.updated))
        return item.notes[-1]

    def edit(self, item, note, body):
        self.wait(seconds=5)
        note.body, note.edited, note.updated, item.updated = body, True, self.now(), self.now()

    def react(self, note):
        self.wait(seconds=5)
        note.updated = self.now()

    def change(self, item, **fields):
        vars(item).update(fields, updated=self.now(), version=item.version + 1)

    def merge(self, item, commit):
        self.change(item, closed=True, merge_commit=commit, merged=self.now())

    def rename(self, path):
        self.old_paths.add(self.path)
        self.path = path

    def handle(self, user):
        """How the `voters` setting names a user."""
        return user

    def all(self, kind):
        return [item for item in self.items.values() if item and item.kind == kind]

    @property
    def writes(self):
        return [call for call in self.calls if call.method != "GET" and not call.path.endswith("/graphql")]

    def fail(self, method, pattern, reply=HANG_UP, *, times=1, after_doing=False):
        """Answer the next matching calls with `reply`, or hang up; with `after_doing`, once they took effect."""
        self.faults += [(method, pattern, reply, after_doing)] * times

    # For the routes.

    def item(self, kind, number):
        if found := self.items.get((kind, int(number))):
            return found
        raise self.error(404, "Not Found")

    def note_of(self, node):
        """The comment that a GraphQL id names."""
        notes = {str(note.id): note for item in self.items.values() if item for note in item.notes}
        return notes[node.rpartition("/")[2]]

    def rewritten(self, number, body, *, by_anyone=False):
        """GitHub lets any writer edit a comment. We take GitLab to do so too, which is the worse case."""
        note = self.note_of(number)
        if note.author != self.user and not by_anyone:
            raise self.error(403, "Only its author may edit a comment")
        self.edit(next(item for item in self.items.values() if item and note in item.notes), note, body)
        return self.note(note)

    def head(self, branch):
        if branch not in self.history:
            raise self.error(404, "Branch not found")
        return self.history[branch][-1]

    def start_branch(self, branch, commit):
        self.history[branch] = next(list(h[: h.index(commit) + 1]) for h in self.history.values() if commit in h)

    def new_commits(self, branch, base):
        return [commit for commit in self.history[branch] if commit not in self.history[base]]

    def open_from(self, branch):
        return [item for item in self.all("request") if item.branch == branch and not item.closed and not item.fork]

    def page(self, call, rows, size_key, default):
        """One numbered page of `rows`, and the address of the next."""
        size, number = min(int(call.query.get(size_key, default)), self.page_size), int(call.query.get("page", 1))
        following = urlencode([*((k, v) for k, v in call.pairs if k != "page"), ("page", number + 1)])
        more = f"{self.link_origin or self.url}{call.path}?{following}" if number * size < len(rows) else None
        return rows[(number - 1) * size : number * size], more

    def linked(self, call, rows, show, default):
        rows, more = self.page(call, rows, "per_page", default)
        return Reply(200, list(map(show, rows)), {"Link": f'<{more}>; rel="next"'} if more else {})

    def error(self, status, message):
        return Reply(status, {"message": message})

    def user_of(self, call):
        return self.tokens.get(call.headers.get("authorization", "").removeprefix("Bearer "))

    def locate(self, call, path):
        """The path below the repository, as the routes spell it."""
        raise NotImplementedError

    def _sha(self, seed):
        return hashlib.sha1(str(seed).encode()).hexdigest()

    def serve(self, call):
        with self._lock:
            self.calls.append(call)
            fault = next((f for f in self.faults if f[0] == call.method and re.search(f[1], call.path)), None)
            if fault is None:
                return self._answer(call)
            self.faults.remove(fault)
            if fault[3]:
                self._answer(call)
        return fault[2]() if callable(fault[2]) else fault[2]

    def _answer(self, call):
        try:
            self.user = self.user_of(call)
            if self.user is None:
                return self.error(401, f"Bad credentials: {call.headers.get('authorization')}")
            if call.path == "/api/graphql":
                return Reply(200, {"data": {"found": self.graphql(call.body["query"], call.body["variables"]["id"])}})
            if not call.path.startswith(self.prefix):
                raise self.error(404, "Not Found")
            path = self.locate(call, call.path.removeprefix(self.prefix))
            for method, pattern, function in self._routes:
                if method == call.method and (found := re.fullmatch(pattern, path)):
                    if method != "GET" and self.user not in self.writers:
                        return self.error(403, "Resource not accessible")
                    result = function(self, call, *map(unquote, found.groups()))
                    return result if isinstance(result, Reply) else Reply(201 if method == "POST" else 200, result)
            return self.error(404, "No such route")
        except Reply as reply:
            return reply


def _handler(forge):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self):
            url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            reply = forge.serve(Call(self.command, url.path, parse_qsl(url.query), json.loads(sent or "null"), headers))
            if not isinstance(reply, Reply):
                self.close_connection = True
                return
            data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            data = b"" if reply.body is None else data
            with suppress(ConnectionError):
                self.send_response_only(reply.status)
                usual = {"Date": format_datetime(forge.now(), usegmt=True), "Content-Length": len(data)}
                for name, value in (usual | reply.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    return Handler
