"""Loads `swarm-dao` once, and forks a process that runs it for each request. See `tests.support.warm`."""

import atexit
import gc
import json
import os
import pkgutil
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module
from unittest import mock

PACKAGES = ("swarm_dao_core", "swarm_dao_cli", "swarm_dao_forges")
# Either these are programs, or they load so much that every fork would be slower.
LEFT_OUT = ("reporters", "mcp_server", "bridge", "acp")


def load(name):
    for found in pkgutil.iter_modules(getattr(import_module(name), "__path__", ())):
        if not found.name.startswith(LEFT_OUT):
            load(f"{name}.{found.name}")


def warm_up():
    """Only what no project or setting can change. Gives the clean-ups that the modules asked for at exit."""
    sys.modules["httpx._main"] = None  # as `main` does
    with mock.patch("atexit.register") as register:
        for name in PACKAGES:
            load(name)
        import_module("pathspec")
        prepare_parser()
        prepare_core()
    gc.freeze()  # or a collection would copy every page
    return register.call_args_list


def prepare_parser():
    """Typer loads much only when it first reads an option."""
    import typer

    from swarm_dao_cli.main import build_app

    typer.main.get_command(build_app()).commands["decide"].make_context("decide", ["Anything"])


def prepare_core():
    """The core has no I/O, so a decision in memory leaves only compiled patterns and what cattrs generates."""
    from swarm_dao_core import codec
    from swarm_dao_core.record import entry, fold, rulebook
    from tests.support.panel import PROPOSAL, make_dao

    for dao in (make_dao(), make_dao(model=None)):
        dao.decide(**PROPOSAL)
    stored, shown = (codec._converter(sparse=sparse) for sparse in (True, False))  # noqa: SLF001
    for kind in (entry._Envelope, *fold.PROPOSAL_EVENTS.values(), *rulebook.RULES_EVENTS.values()):  # noqa: SLF001
        stored.get_structure_hook(kind)
        stored.get_unstructure_hook(kind)
        shown.get_unstructure_hook(kind)


def serve(line):
    """It returns only in a child, with a request's own socket and streams."""
    with line:
        line.sendall(b"!")
        while request := socket.recv_fds(line, 1, 4)[1]:
            if not os.fork():
                return request
            for descriptor in request:
                os.close(descriptor)
            reap(os.WNOHANG)
    reap(0)
    sys.exit()


def reap(options):
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def start(line, *streams):
    """It returns only in a further child, which is to run the command. Its parent tells its id and exit code."""
    with socket.socket(fileno=line) as caller, caller.makefile("rb") as asked:
        sys.argv, folder, env = json.loads(asked.readline())
        if child := os.fork():
            try:
                for stream in streams:
                    os.close(stream)
                caller.sendall(b"%d\n" % child)
                caller.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            finally:
                os._exit(0)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()


if __name__ == "__main__":
    clean_ups = warm_up()
    del sys.path[0]  # this checkout, which the installed program cannot see
    start(*serve(socket.socket(fileno=int(sys.argv[1]))))
    try:
        import_module("swarm_dao_cli.__main__").main()
    finally:  # as in a new process, they come after `main`'s own, which ends the process
        for call in clean_ups:
            atexit.register(*call.args, **call.kwargs)
