"""Starting `swarm-dao` as a fork of a process that has loaded it, since loading is most of a short command's time.

The fork is a process of its own, with the given folder, environment and pipes, and it runs the real `main`.
SWARM_DAO_TEST_COLD=1 starts the installed program every time instead.
"""

import atexit
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

# Read before any test scrubs the environment.
ALWAYS_COLD = bool(os.environ.get("SWARM_DAO_TEST_COLD"))
# Python reads these as it starts, so a fork would miss a change.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "LD_")
_SERVERS_OWN = {"LANG": "C.UTF-8"}
_STARTING = threading.Lock()


def run(command, folder, stdin, env):
    """As `run_cold`, which it falls back on where a fork would differ."""
    at_start = {name: value for name, value in env.items() if name.startswith(_READ_AT_START)}
    return (run_cold if ALWAYS_COLD or at_start != _SERVERS_OWN else run_forked)(command, folder, stdin, env)


def run_cold(command, folder, stdin, env):
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True, env=env, check=False)


def run_forked(command, folder, stdin, env):
    request = json.dumps([command, str(Path(folder).absolute()), env], default=os.fspath)
    with _STARTING:
        _, server = _server()
    line, far_end = socket.socketpair()
    (child_in, into), (out, child_out), (err, child_err) = os.pipe(), os.pipe(), os.pipe()
    theirs = [far_end.detach(), child_in, child_out, child_err]
    socket.send_fds(server, [b"!"], theirs)
    for descriptor in theirs:
        os.close(descriptor)
    with line, line.makefile("rb") as told:
        line.sendall(f"{request}\n".encode())
        child = int(told.readline())
        pool = ThreadPoolExecutor(3)
        try:
            jobs = [pool.submit(_feed, into, stdin), pool.submit(_read, out), pool.submit(_read, err)]
            code = int(told.readline())
        except BaseException:  # such as the test's time limit
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            pool.shutdown(wait=False)
    _, stdout, stderr = (job.result() for job in jobs)
    return subprocess.CompletedProcess(command, code, stdout, stderr)


def _read(pipe):
    with os.fdopen(pipe) as file:
        return file.read()


def _feed(pipe, text):
    with suppress(BrokenPipeError), os.fdopen(pipe, "w") as file:
        file.write(text)


@cache
def _server():
    """It ends when we do. Its streams are pipes, since Python notes at the start what kind they are."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-m", "tests.support.warm_server", str(theirs.fileno())]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            command, cwd=Path(__file__).parents[2], env=_SERVERS_OWN, pass_fds=[theirs.fileno()], **pipes
        )
    assert ours.recv(1), process.communicate()[1].decode()
    atexit.register(process.communicate)
    atexit.register(ours.close)
    return process, ours
