"""git-crypt in a worktree: plain text on the disk, and cipher text in every commit."""

from pathlib import Path

from swarm_dao_cli.host.git.crypt import CIPHER_MARK, KEYS, filtered, filtering
from swarm_dao_cli.host.git.run import split_paths

from .leftovers import WorktreeGit, is_plain_file


def lend_keys(keys: Path, own: Path) -> None:
    """git-crypt looks in the worktree's own git folder. No sandbox shows that, or what this link leads to."""
    (own / KEYS).symlink_to(keys.resolve())


def stage_encrypted(git: WorktreeGit, top: Path, keys: Path) -> list[str]:
    """Stage what the index has encrypted, where plain `git add` would go wrong. Gives the paths that it must leave."""
    listed = split_paths(git("ls-files", "-z"))
    before, now = (filtered(git, keys, listed, *where) for where in (["--cached"], []))
    present = [path for path in before if is_plain_file(top / path)]
    for path in present:
        # The stand-in for git has no key, so a worker's stash or checkout leaves cipher text.
        with (top / path).open("rb") as file:
            is_cipher = file.read(len(CIPHER_MARK)) == CIPHER_MARK
        if is_cipher and git("hash-object", "--no-filters", "--", path) == git("rev-parse", f":0:{path}"):
            git("checkout-index", "--force", "--", path)
    exposed = [path for path in present if path not in now]  # by a change to .gitattributes
    for path in exposed:
        with filtering(before[path]) as folder:
            hashing = ("hash-object", "-w", "--stdin", "--path=file")
            blob = git(*hashing, stdin=(top / path).read_bytes(), folder=folder)
        git("update-index", "--cacheinfo", git("ls-files", "--stage", "--", f":(literal){path}").split()[0], blob, path)
    return exposed
