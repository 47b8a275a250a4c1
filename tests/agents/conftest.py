import pytest

from tests.support.governed import Governed, make_key


@pytest.fixture
def shop(repo, tmp_path):
    return Governed.over(repo, make_key(tmp_path / "keys/maintainer"))
