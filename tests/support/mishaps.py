"""Running an operation in a process of its own, which is killed or made to fail at a chosen step."""

import errno
import os
import shutil
import signal
import sys
import traceback
import warnings
from typing import NamedTuple

from swarm_dao_core import DaoError

AT_GIT = ("kill", "kill-after", "fail")
AT_RENAME = ("kill-at-rename", "disk-full")
_GIT = """#!/bin/sh
read count <"{folder}/count"; count=$((count + 1)); echo $count >"{folder}/count"
[ "$count" = {step} ] || exec "{git}" "$@"
echo "git $*" >"{folder}/struck"
case {how} in
kill) kill -9 {victim};;
kill-after) "{git}" "$@"; kill -9 {victim};;
*) echo "fatal: it failed on purpose" >&2;;
esac
exit 128
"""


class Outcome(NamedTuple):
    """`ending` is done, refused, killed or crashed. `steps` counts git calls or renames, whichever was aimed at."""

    ending: str
    said: str
    steps: int
    struck: str


def struck(operation, folder, how, step):
    """Step 0 is never reached, so it only counts."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, text in {"count": "0\n", "said": "killed\n", "struck": ""}.items():
        (folder / name).write_text(text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # other tests' idle threads are not needed in the child
        child = os.fork()
    if not child:
        try:
            (_at_git if how in AT_GIT else _at_rename)(folder, how, step)
            (folder / "said").write_text(_ending(operation))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    ending, _, said = (folder / "said").read_text().partition("\n")
    return Outcome(ending, said, int((folder / "count").read_text() or 0), (folder / "struck").read_text().strip())


def _ending(operation):
    try:
        return f"done\n{operation()}"
    except (DaoError, OSError) as error:  # the command line words both
        return f"refused\n{error}"
    except Exception:  # noqa: BLE001 - the test reports it
        return f"crashed\n{traceback.format_exc()}"


def _at_git(folder, how, step):
    script = _GIT.format(folder=folder, git=shutil.which("git"), step=step, how=how, victim=os.getpid())
    (folder / "git").write_text(script)
    (folder / "git").chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


def _at_rename(folder, how, step):
    count = 0

    def hear(event, arguments):
        nonlocal count
        if event == "os.rename":
            count += 1
            (folder / "count").write_text(str(count))
            if count == step:
                (folder / "struck").write_text(f"rename to {arguments[1]}")
                if how == "disk-full":
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hear)
