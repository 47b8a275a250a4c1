"""Running other programs so that none outlives its welcome.

Each gets a process group of its own, which is ended as a whole: when the program exits or times out, when the
jobs that started it are abandoned, and when we exit. A watchdog does it if we are killed outright.
"""

import atexit
import io
import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar, cast

from swarm_dao_core import limits

T = TypeVar("T")
Command = str | Sequence[str]
"""A line for the shell, or a program and its arguments."""

_GRACE_SECONDS = 2
_CHUNK = 64 * 1024
# Its input ends when we do, however that happens.
_WATCHDOG = f"read group || exit; read _; kill -TERM -$group && sleep {_GRACE_SECONDS} && kill -KILL -$group"


@dataclass(frozen=True)
class Launch:
    """A command with its whole environment, and the open files that it inherits."""

    command: Command
    env: Mapping[str, str] = field(repr=False)
    descriptors: tuple[int, ...] = ()


class Finished(NamedTuple):
    """How a command ended. `overflowed` says that only the end of its standard output was kept."""

    code: int
    stdout: str
    stderr: str
    seconds: float
    timed_out: bool = False
    overflowed: bool = False


class Family:
    """The programs that some jobs have started, and those of the jobs inside them."""

    def __init__(self) -> None:
        self._lineage: tuple[Family, ...] = (*_FAMILIES.get(), self)
        self._live: set[subprocess.Popen[bytes]] = set()
        self._ended = False
        self._clean_ups: list[Callable[[], object]] = []

    def run(self, job: Callable[[], T]) -> T:
        token = _FAMILIES.set(self._lineage)
        try:
            return job()
        finally:
            _FAMILIES.reset(token)

    def end(self) -> None:
        """End them all, and any that a job starts later."""
        self._ended = True
        _end(list(self._live))
        with suppress(IndexError):  # a late job may be emptying the list too
            while True:
                self._clean_ups.pop()()

    def at_end(self, clean_up: Callable[[], object]) -> None:
        """Do this once its programs have ended."""
        self._clean_ups.append(clean_up)
        if self._ended:
            self.end()

    def adopt(self, child: "subprocess.Popen[bytes]") -> None:
        self._live.add(child)
        if self._ended:
            _end([child])

    def forget(self, child: "subprocess.Popen[bytes]") -> None:
        self._live.discard(child)


_FAMILIES: ContextVar[tuple[Family, ...]] = ContextVar("families", default=())
_EVERYONE = Family()
_STARTING = threading.RLock()


@atexit.register
def _end_everyone() -> None:
    """The lock is never given back: a program that a job started as we left would be known to no watchdog."""
    _STARTING.acquire(timeout=2 * _GRACE_SECONDS)
    _EVERYONE.end()


def current_family() -> Family:
    """Whose end would end a program that was started now."""
    return (_EVERYONE, *_FAMILIES.get())[-1]


def round_family() -> Family | None:
    """That of the jobs which run side by side with this one. None outside any job."""
    return None if (family := current_family()) is _EVERYONE else family


def whole_folders() -> str:
    """Our PATH without its relative entries, which would lead into whatever folder a program starts in."""
    return os.pathsep.join(folder for folder in os.get_exec_path() if Path(folder).is_absolute())


@contextmanager
def started(
    command: Command | Launch, *, cwd: str | Path, env: Mapping[str, str] | None = None, merge_stderr: bool = False
) -> Iterator["subprocess.Popen[bytes]"]:
    """A running program with unbuffered pipes, which the caller closes. `env` replaces our own environment."""
    families = (_EVERYONE, *_FAMILIES.get())
    launch = command if isinstance(command, Launch) else Launch(command, os.environ if env is None else env)
    with _watchdog() as watch, ExitStack() as starting:
        starting.enter_context(_STARTING)
        child = _spawn(
            launch.command,
            shell=isinstance(launch.command, str),
            pass_fds=launch.descriptors,
            cwd=cwd,
            # Some programs believe an inherited PWD over their real folder.
            env={**launch.env, "PWD": str(Path(cwd).absolute())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        try:
            watch(child.pid)
            starting.close()
            for family in families:
                family.adopt(child)
            yield child
        finally:
            _end([child])
            for family in families:
                family.forget(child)


def _spawn(command: Command, **options: Any) -> "subprocess.Popen[bytes]":
    """A sandbox dies with the thread that started it, and an agent may outlive the job that first asked for it."""
    if not options["pass_fds"]:
        return subprocess.Popen(command, **options)
    result: Future[subprocess.Popen[bytes]] = Future()

    def parent() -> None:
        try:
            result.set_result(child := subprocess.Popen(command, **options))
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            result.set_exception(error)
        else:
            with suppress(ChildProcessError):
                os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)

    threading.Thread(target=parent, daemon=True).start()
    return result.result()


def run_command(
    command: Command | Launch,
    *,
    cwd: str | Path,
    timeout: float | None,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    limit: int = limits.DOCUMENT_BYTES,
    merge_stderr: bool = False,
    stop_at_limit: bool = False,
    each_line: Callable[[bytes], None] | None = None,
) -> Finished:
    """Run a command to its end, keeping the last `limit` bytes of each output. `OSError` if it cannot start.

    `each_line` is given standard output as it comes. A line over the limit comes in pieces.
    """
    began = time.monotonic()
    with started(command, cwd=cwd, env=env, merge_stderr=merge_stderr) as child:
        threading.Thread(target=_feed, args=(child.stdin, stdin.encode(errors="replace")), daemon=True).start()
        out = Tail(child.stdout, limit, (lambda: _end([child])) if stop_at_limit else None, each_line)
        err = Tail(child.stderr, limit)
        timed_out = not _ends_within(child, timeout)
    return Finished(child.returncode, out.text(), err.text(), time.monotonic() - began, timed_out, out.overflowed)


def _ends_within(child: "subprocess.Popen[bytes]", seconds: float | None) -> bool:
    with (
        suppress(AttributeError, OSError),  # only Linux can wake us, where `wait` looks ever more rarely
        os.fdopen(os.pidfd_open(child.pid), "rb", buffering=0) as process,
        selectors.PollSelector() as selector,
    ):
        selector.register(process, selectors.EVENT_READ)
        if not selector.select(seconds):
            return False
    try:
        child.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True


class Tail:
    """Drains a pipe in the background, keeping its last bytes."""

    def __init__(
        self,
        pipe: IO[bytes] | None,
        limit: int,
        on_overflow: Callable[[], None] | None = None,
        each_line: Callable[[bytes], None] | None = None,
    ) -> None:
        self._each_line = each_line
        self.overflowed = False
        self._kept = bytearray()
        self._reader = threading.Thread(target=self._drain, args=(pipe, limit, on_overflow), daemon=True)
        self._reader.start()

    def text(self) -> str:
        self._reader.join(_GRACE_SECONDS)  # a daemon that left the group may hold the pipe open
        return self._kept.decode(errors="replace")

    def _drain(self, pipe: IO[bytes] | None, limit: int, on_overflow: Callable[[], None] | None) -> None:
        if pipe is None:
            return
        with pipe:
            lines = self._each_line and io.BufferedReader(cast("io.RawIOBase", pipe))
            while chunk := lines.readline(limit) if lines else pipe.read(_CHUNK):
                if self._each_line:
                    self._each_line(chunk)
                self._kept += chunk
                if len(self._kept) > limit:
                    del self._kept[:-limit]
                    self.overflowed = True
                    if on_overflow:
                        on_overflow()
                        return


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:  # a program need not read its input
        rest = memoryview(data)
        while rest:
            rest = rest[pipe.write(rest) :]


@contextmanager
def _watchdog() -> Iterator[Callable[[int], object]]:
    if sys.platform == "win32":
        yield lambda _group: None
        return
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as dog:
        try:
            yield lambda group: dog.stdin and os.write(dog.stdin.fileno(), b"%d\n" % group)
        finally:
            dog.kill()


def _end(children: Sequence["subprocess.Popen[bytes]"]) -> None:
    """Ask each group to stop, so that it can clean up, and then insist."""
    deadline = time.monotonic() + _GRACE_SECONDS
    try:
        for child in children:
            _signal(child, insist=False)
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(deadline - time.monotonic(), 0))
    finally:
        for child in children:
            _signal(child, insist=True)
    for child in children:
        child.wait()


def _signal(child: "subprocess.Popen[bytes]", *, insist: bool) -> None:
    if sys.platform == "win32":
        if child.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL if insist else signal.SIGTERM)
