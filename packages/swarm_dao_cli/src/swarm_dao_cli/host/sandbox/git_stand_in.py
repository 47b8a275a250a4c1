"""A throwaway git folder for a worktree: its commits, branches and index, with none of the user's settings or hooks.

Inside, git can add, commit, stash and install hooks as usual, and the real repository never hears of it.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from swarm_dao_cli.host.git.run import try_git
from swarm_dao_cli.host.system.files import delete_tree
from swarm_dao_core.sandbox.excerpts import without_credentials

_SHARED_REFS = ("refs/heads/", "refs/tags/", "refs/remotes/")  # a stash or a snapshot may hold anything
_SHA1_DIGITS = 40
_CONFIG = "[user]\nname = Swarm DAO\nemail = swarm-dao@localhost\n[gc]\nauto = 0\n"


class StandIn(NamedTuple):
    """`files` take the place of the git folder `own`. A name that ends in a slash is a folder.

    They borrow the `objects` folders, which must be readable.
    """

    own: Path
    files: Mapping[str, bytes]
    objects: tuple[Path, ...]


def own_git_folder(common: Path, top: Path) -> Path | None:
    """A linked worktree's git folder, by the repository's word and never by the worktree's own."""
    for note in common.glob("worktrees/*/gitdir"):
        with suppress(OSError):  # another worktree is being removed
            if os.path.normpath(note.parent / os.fsdecode(note.read_bytes().rstrip(b"\n"))) == f"{top}/.git":
                return note.parent
    return None


def stand_in(common: Path, top: Path) -> StandIn | None:
    if (own := own_git_folder(common, top)) is None:
        return None
    files, objects = _repository(common, own, with_origin=os.path.lexists(top / ".gitmodules"))
    for path in (own / "index", *own.glob("sharedindex.*")):
        files |= _copy(own, path.name)
    for module in fetched_modules(common):
        inner, borrowed = _repository(module, module, with_origin=True)
        files |= {f"{module.relative_to(common)}/{name}": data for name, data in inner.items()}
        objects += borrowed
    return StandIn(own, files, tuple(objects))


def point_at(top: Path, git_folder: Path) -> None:
    """Make the worktree's `.git` a file that names this folder, whatever is there now."""
    pointer, wanted = top / ".git", b"gitdir: %s\n" % os.fsencode(git_folder)
    if pointer.is_symlink() or not pointer.is_file() or pointer.read_bytes() != wanted:
        delete_tree(pointer)
        pointer.write_bytes(wanted)


@contextmanager
def on_disk(git: StandIn | None, top: Path, folder: Path) -> Iterator[None]:
    """For a back end with no mounts: write the stand-in to `folder`, and turn the worktree to it for a while."""
    if git is None:
        yield
        return
    delete_tree(folder)
    for name, data in git.files.items():
        (folder / name if name.endswith("/") else (folder / name).parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            (folder / name).write_bytes(data)
    try:
        point_at(top, folder)
        yield
    finally:
        with suppress(FileNotFoundError):  # an abandoned job's worktree may be gone
            point_at(top, git.own)
        delete_tree(folder)


def _repository(common: Path, own: Path, *, with_origin: bool) -> tuple[dict[str, bytes], list[Path]]:
    there = {"GIT_DIR": str(own), "GIT_WORK_TREE": str(own)}
    rows = [row.split(" ", 1) for row in (try_git(own, "show-ref", "--head", env=there) or "").splitlines()]
    head = next((commit for commit, name in rows if name == "HEAD"), "ref: refs/heads/main")
    config = _CONFIG
    if len(head) > _SHA1_DIGITS:
        config += "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
    else:
        config += "[core]\nrepositoryformatversion = 0\n"
    if with_origin and (url := try_git(own, "config", "remote.origin.url", env=there)):  # for relative submodules
        quoted = re.sub(r'["\\\n]', "", without_credentials(url))
        config += f'[remote "origin"]\nurl = "{quoted}"\nfetch = +refs/heads/*:refs/remotes/origin/*\n'
    objects = _with_alternates(common / "objects")
    texts = {
        **dict.fromkeys(("refs/", "hooks/"), ""),
        "HEAD": f"{head}\n",
        "config": config,
        "packed-refs": "".join(f"{commit} {name}\n" for commit, name in rows if name.startswith(_SHARED_REFS)),
        "objects/info/alternates": f"{common / 'objects'}\n",
    }
    files = {name: os.fsencode(text) for name, text in texts.items()}
    return files | _copy(common, "shallow") | _copy(common, "info/exclude"), objects


def _with_alternates(objects: Path) -> list[Path]:
    found = [objects]
    for folder in found:
        lines = os.fsdecode(b"".join(_copy(folder, "info/alternates").values())).splitlines()
        others = (Path(os.path.normpath(folder / line)) for line in lines if line and not line.startswith("#"))
        found += [other for other in others if other not in found]
    return found


def fetched_modules(common: Path) -> Iterator[Path]:
    """The submodules that the user has fetched, which then need no network or key."""
    for folder, folders, names in os.walk(common / "modules"):
        if "HEAD" in names and "objects" in folders:
            folders[:] = {"modules"} & set(folders)
            yield Path(folder)


def _copy(folder: Path, name: str) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes()} if (folder / name).is_file() else {}
