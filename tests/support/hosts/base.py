"""What the real hosts share: a home, a scripted model, and scripts of tool calls."""

import json
import os
import re
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.model_server import ModelServer, Reply, _Handler
from tests.support.panel import reply
from tests.support.repo import make_home, scrubbed_environment

_INSTALLED = Path(__file__).parents[3] / ".cache" / "hosts"


@dataclass
class Script:
    """One agent's calls. A step is a (tool, arguments) pair, or a function from the request to one."""

    prompt: str
    steps: tuple
    requests: list = field(default_factory=list)
    done: subprocess.CompletedProcess | None = None

    @property
    def results(self):
        assert self.requests, "the prompt never reached the model"
        return self.requests[-1].tool_results


class Host:
    """A subclass gives `request_type`, `headless`, `prepare`, `events`, and the calls in its own tools' terms."""

    def __init__(self, root, home, others=None, *, env=None):
        self.root, self.home = Path(root), make_home(Path(home))
        self.others = others or (lambda _request: reply())
        self.model = ModelServer(self._answer)
        self.model.RequestHandlerClass, self.model.host = _HostHandler, self
        self._scripts = []
        programs = _INSTALLED.resolve() / self.name / "node_modules" / ".bin"
        assert (programs / self.name).exists(), "run .ci/install/hosts.sh"
        (self.home / "tmp").mkdir(exist_ok=True)
        scrubbed = scrubbed_environment(self.home)
        own = {"PATH": f"{programs}{os.pathsep}{scrubbed['PATH']}", "TMPDIR": str(self.home / "tmp")}
        self.program = str(programs / self.name)
        self.env = scrubbed | own | self.prepare() | (env or {})

    def __enter__(self):
        self.model.__enter__()
        return self

    def __exit__(self, *error):
        self.model.__exit__(*error)

    def keep(self, name, text):
        """Write one of the user's own settings files."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def script(self, *steps):
        self._scripts.append(Script(f"Go on. [script {len(self._scripts)}]", steps))
        return self._scripts[-1]

    def run(self, *steps, words=None, more=(), cwd=None, code=0):
        """Run the host until the steps are taken. `words` replaces its usual options, and `more` adds to them."""
        script = self.script(*steps)
        options = [*(self.headless if words is None else words), *more]
        script.done = self.command(*options, stdin=script.prompt, cwd=cwd, code=code)
        return script

    def command(self, *words, stdin="", cwd=None, code=0):
        """Run the host's program, and check its exit code unless that is None."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            [self.program, *words], cwd=cwd or self.root, env=self.env, text=True, start_new_session=True, **pipes
        ) as process:
            try:
                out, err = process.communicate(stdin, timeout=240)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        assert code in {None, process.returncode}, f"exit {process.returncode}\n{out}{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def _answer(self, request):
        if not (marks := re.findall(r"\[script (\d+)\]", request.said)):
            return self.others(request)
        script = self._scripts[int(marks[-1])]
        script.requests.append(request)
        return next_step(request, script.steps)


def next_step(request, steps, then="Done."):
    """The reply that takes the first step which has no result yet, or `then` after the last."""
    taken = len(request.tool_results)
    if taken >= len(steps):
        return then
    return Reply(tool_calls=[steps[taken](request) if callable(steps[taken]) else steps[taken]])


class _HostHandler(_Handler):
    def do_POST(self):  # noqa: N802 - the name that http.server calls
        host = self.server.host
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if re.search(r"count_?tokens", self.path, re.IGNORECASE):
            self._send(Reply(), {"input_tokens": 1, "totalTokens": 1})
            return
        request = host.request_type(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        said = self.server.answer(request)
        self.server.closing.wait(said.delay)
        if said.body is not None or said.status != 200:
            self._send(said, said.body or b"")
        elif ":generateContent" in self.path:
            self._send(said, *host.events(request, said))
        else:
            self._begin(said, {"content-type": "text/event-stream", "connection": "close"})
            for event in host.events(request, said):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
