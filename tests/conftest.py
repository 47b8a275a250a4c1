import gc
import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from swarm_dao_cli import open_dao
from swarm_dao_cli.host.places import Places
from swarm_dao_core.sandbox.choice import Leave
from tests.support.agents import PYTHON, Agents, allow
from tests.support.repo import Repo, has_bubblewrap, make_home, scrubbed_environment
from tests.support.shop import QuietHost, Shop

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Read before any test scrubs the environment.
_OUTSIDE_DATA = os.environ.get("SWARM_DAO_TEST_DATA")
_HOMES = itertools.count()  # pytest would list every earlier folder to find a number


def pytest_collection_finish():
    """All that is loaded by now stays, so looking through it for garbage would only cost time."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_runtest_setup(item):
    needs_it = item.path.parent.name == "sandbox" or item.get_closest_marker("confined")
    if not has_bubblewrap() and needs_it:
        pytest.skip("bubblewrap is missing, or does not work here")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test, and all that it starts, gets a scrubbed environment and its own HOME."""
    folder = make_home(tmp_path_factory.mktemp(f"home{next(_HOMES)}", numbered=False))
    scrubbed = scrubbed_environment(folder)
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in scrubbed.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def repo(tmp_path):
    """A small committed project, with no DAO yet."""
    return Repo.create(tmp_path / "project")


@pytest.fixture(scope="session")
def outside_data():
    """Test data that is not ours to ship. `.ci/run` points at it when it is there."""
    if not _OUTSIDE_DATA:
        pytest.skip("SWARM_DAO_TEST_DATA is not set")
    return Path(_OUTSIDE_DATA)


@pytest.fixture(scope="session")
def compiled_pytest(tmp_path_factory):
    """A sandbox cannot save bytecode, so unless we have, each project's suite would compile pytest anew."""
    if sys.dont_write_bytecode:
        folder = tmp_path_factory.mktemp("empty")
        env = {"HOME": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        subprocess.run([sys.executable, "-m", "pytest"], cwd=folder, env=env, capture_output=True, check=False)


@pytest.fixture
def make_shop(tmp_path, monkeypatch, compiled_pytest):
    """Every test that ships also shows that no worktree or process is left behind."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # the projects' own suites start quicker
    allow(Leave(env=("PYTEST_DISABLE_PLUGIN_AUTOLOAD",)))
    made = []

    def make(files=PYTHON, below=""):
        shop = Shop.create(tmp_path / f"shop{len(made)}", files)
        shop.root /= below
        shop.write({".dao/config.json": json.dumps({"criticalPaths": ["/vault/**"]})})
        shop.agents = Agents(tmp_path / f"agents{len(made)}")
        shop.dao = open_dao(shop.root, host=QuietHost(Places.around(shop.root)))
        made.append(shop)
        return shop

    yield make
    for shop in made:
        shop.assert_nothing_left()


@pytest.fixture
def shop(make_shop):
    return make_shop()
