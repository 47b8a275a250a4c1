"""No commit can hold a submodule's uncommitted edits, so a review of the working tree says that it missed them."""

import pytest

from swarm_dao_core import InputError
from tests.support.repo import Repo

NOTE = "Uncommitted edits in these submodules were not reviewed: src/rate."


@pytest.fixture
def shop(make_shop, tmp_path):
    shop, rate = make_shop(), Repo.create(tmp_path / "rate", {"rate.txt": "7\n"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(rate.root), "src/rate")
    shop.git("config", "submodule.src/rate.ignore", "all")
    shop.commit()
    return shop


@pytest.mark.parametrize("edit", [{"src/rate/rate.txt": "8\n"}, {"src/rate/new.txt": "9\n"}, {}])
def test_the_report_names_a_submodule_only_if_it_has_edits(shop, edit):
    shop.write({"src/one.py": "ONE = 1\n", **edit})
    found = shop.dao.review(checks=["true"])
    assert found.changes == ["src/one.py"]
    assert (NOTE in " ".join(found.notes)) == bool(edit)


def test_it_says_so_when_those_edits_are_all_that_there_is(shop):
    shop.write({"src/rate/rate.txt": "8\n"})
    with pytest.raises(InputError, match=f"adds nothing.*{NOTE}"):
        shop.dao.review(checks=["true"])
