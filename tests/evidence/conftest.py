import pytest

from swarm_dao_cli import open_dao
from swarm_dao_core.operations.evidence import change_evidence
from tests.support.repo import Repo


@pytest.fixture
def changed(tmp_path):
    """Commits `before`, then `after` (None deletes), and gives the evidence. `prepare` may stage more."""

    def change(before, after, *, prepare=lambda repo: None, below="", **options):
        repo = Repo.create(tmp_path / "project", before)
        for path in [path for path, text in after.items() if text is None]:
            (repo.root / path).unlink()
        repo.write({path: text for path, text in after.items() if text is not None})
        repo.git("add", "-A")
        prepare(repo)
        repo.git("commit", "-qm", "Change")
        repo.write({f"{below or '.'}/.dao/config.json": "{}"})
        return change_evidence(open_dao(repo.root / below), *repo.git("rev-parse", "HEAD^", "HEAD").split(), **options)

    return change
