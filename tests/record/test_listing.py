"""The project's files, though git's index is seldom read."""

from swarm_dao_cli.host.git.listing import listed_files
from tests.support.repo import FILES, Repo


def test_the_list_follows_the_disk_and_the_index(repo):
    assert listed_files(repo.root) == sorted(FILES)
    repo.write({".gitignore": "*.gen\n", "kept.gen": "", "left.gen": "", ".dao/log/a/b.json": ""})
    (repo.root / "README.md").unlink()
    now = {*FILES, ".gitignore"} - {"README.md"}
    assert listed_files(repo.root) == sorted(now)
    Repo.create(repo.root / "module")
    repo.git("add", "-f", "kept.gen", "module", ".dao/log")
    assert listed_files(repo.root) == sorted({*now, "kept.gen", "module"})
