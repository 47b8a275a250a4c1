"""What the sandbox, or the lack of one, did to a run is never reported as a plain success."""

import json
import socket
import sys
from pathlib import Path

import pytest

from swarm_dao_core import InputError
from tests.support.fake_secrets import noise

WRITE = {"*": {"write": {"src/new.py": "NEW = 1\n"}}}
SUITE = """import socket, unittest

class Suite(unittest.TestCase):
    def test_plain(self):
        pass

    def test_with_the_database(self):
        socket.create_connection(("127.0.0.1", {port})).close()
"""


@pytest.mark.slow
def test_a_test_that_only_the_sandbox_fails_leaves_the_change_unverified(shop):
    with socket.create_server(("127.0.0.1", 0)) as database:
        shop.write({"suite.py": SUITE.format(port=database.getsockname()[1])})
        shop.commit()
        shop.approved("src/**")

        run = shop.ship(WRITE, checks=[f"{sys.executable} -m unittest suite"])

        assert run["status"] == "unverified"
        assert "--sandbox-network" in shop.run("inspect", 1).stdout
        assert shop.dao.resume(1, sandbox_network=True).ok


@pytest.mark.slow
def test_a_resumed_run_still_reports_what_was_changed_with_no_sandbox(shop):
    shop.approved("src/**")
    hook = shop.root / ".git/hooks/pre-push"
    script = {"*": {"write": {"src/new.py": "NEW = 1\n"}, "shell": f"echo 'exit 0' > {hook}"}}
    assert shop.ship(script, checks=["true"], sandbox=False)["status"] == "stopped"

    assert "pre-push" in shop.dao.resume(1).report().text


@pytest.mark.parametrize(
    ("name", "text"), [(".env", "export DB_PASSWORD='{}'\r\n"), ("conf/credentials.json", '{{"password": "{}"}}')]
)
@pytest.mark.slow
def test_the_values_in_a_copied_secret_file_are_masked_and_never_shipped(shop, name, text):
    value = noise(24, name)
    shop.write({".gitignore": f"{name}\n", name: text.format(value)})
    shop.commit()
    shop.approved("src/**")
    script = {"*": {"write": {"src/new.py": f"LOGIN = ('app', '{value}')\n"}}}

    run = shop.ship(script, checks=[f"echo FAILED as $(grep -oE '[A-Za-z0-9]{{24}}' {name}); false"], copy=[name])

    assert run["status"] == "stopped"
    assert "a secret" in json.dumps(run)
    assert "FAILED as [secret]" in json.dumps(run)
    assert value not in json.dumps([run, shop.agents.calls()]) + shop.run("export", 1).stdout


@pytest.mark.slow
def test_no_worktree_lies_below_a_hidden_folder(shop):
    shop.approved("src/**")
    assert shop.ship(WRITE, checks=[f'case "${{PWD#{Path.home()}}}" in */.*) false;; esac'])["status"] == "shipped"


def test_a_text_never_opens_the_network(shop):
    shop.approved("src/**")
    with pytest.raises(InputError, match="True or False"):
        shop.ship(WRITE, sandbox_network="false")
