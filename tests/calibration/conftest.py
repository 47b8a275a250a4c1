import pytest

from tests.support.repo import Repo


class Past(Repo):
    """A repository whose commits are a day apart, unless days are `skip`ped."""

    def __init__(self, root, monkeypatch):
        super().__init__(root)
        self._day, self._monkeypatch = 0, monkeypatch
        self.skip(0)

    def skip(self, days):
        self._day += days
        self._monkeypatch.setenv("GIT_COMMITTER_DATE", f"@{1_600_000_000 + self._day * 86_400} +0000")

    def change(self, message, files):
        self.skip(1)
        self.write(files)
        return self.commit(message)

    def add(self, name, lines=2, message=None):
        text = "".join(f"{name}_{number} = {number}\n" for number in range(lines))
        return self.change(message or f"Add {name}", {f"src/{name}.py": text})

    def revert(self, commit, message=None, *options):
        self.skip(1)
        self.git("revert", "--no-edit", *options, commit)
        if message:
            self.git("commit", "-q", "--amend", "-m", message)
        return self.git("rev-parse", "HEAD")

    def merge(self, branch, message):
        self.skip(1)
        self.git("switch", "-q", "main")
        self.git("merge", "-q", "--no-ff", "-m", message, branch)
        return self.git("rev-parse", "HEAD")

    def grow_old(self):
        self.skip(200)
        self.change("Say more", {"LATER.md": "Written afterwards.\n"})


@pytest.fixture
def past(tmp_path, monkeypatch):
    made = Past(tmp_path / "past", monkeypatch)
    made.root.mkdir()
    made.git("init", "-q")
    made.change("Start", {"README.md": "A shop.\n"})
    return made
