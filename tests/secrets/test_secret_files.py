"""An untracked secret file is never given to git, and is never lost for that reason."""

import subprocess

import pytest

from tests.support.agents import CART, PYTHON
from tests.support.fake_secrets import token

SECRET = {".env": "A=planted\n", "deploy/tls.pem": "planted too\n", "notes.txt": f"{token(1)}\n"}


def in_git(shop, path):
    blob = shop.git("hash-object", path)
    return subprocess.run(["git", "cat-file", "-e", blob], cwd=shop.root, check=False).returncode == 0


def read(shop, paths):
    return {path: (shop.root / path).read_text() for path in paths}


def test_a_snapshot_and_a_rollback_store_none_and_lose_none(make_shop):
    shop = make_shop(PYTHON | {".env.defaults": "A=1\n"})
    shop.write(SECRET | {"src/secrets.py": "import os\n", "later.txt": "plain\n"})
    executed = shop.dao.execute(shop.approved()).acts[-1].event
    assert "leaves out untracked files with secrets: .env, deploy/tls.pem, notes.txt." in executed.result
    assert not any(in_git(shop, path) for path in SECRET)

    since = {".env": "A=changed\n", "id_rsa": "new\n", "later.txt": f"{token(2)}\n", "notes.txt": "none now\n"}
    shop.write(since | {CART: "broken\n", ".env.defaults": "A=2\n", "src/secrets.py": "broken\n"})
    result = shop.dao.rollback(1, paths=["."]).acts[-1].event.result

    assert read(shop, SECRET | since) == SECRET | since
    assert not any(in_git(shop, path) for path in SECRET | since)
    assert "left as they are: .env, deploy/tls.pem, id_rsa, later.txt." in result
    back = {CART: PYTHON[CART], ".env.defaults": "A=1\n", "src/secrets.py": "import os\n"}
    assert read(shop, back) == back


def test_a_rollback_with_nothing_else_to_undo_does_not_claim_that_all_is_as_it_was(shop):
    shop.dao.execute(shop.approved())
    shop.write({".env": "A=new\n"})
    result = shop.dao.rollback(1).acts[-1].event.result
    assert result == "No file changed. Untracked files with secrets were left as they are: .env."


@pytest.mark.parametrize("staged", [False, True])
def test_a_review_of_the_working_tree_leaves_one_out_and_says_so_unless_it_is_staged(shop, staged):
    shop.write({"src/tls.key": "planted\n", "src/shop/secrets.py": "def load():\n    return 1\n"})
    if staged:
        shop.git("add", "src/tls.key")

    review = shop.dao.review(model=shop.agents.runner, checks=["true"])

    prompt = shop.agents.calls("auditor")[0]["prompt"]
    assert "+ def load():" in prompt
    assert "planted" not in prompt
    assert in_git(shop, "src/tls.key") == ("src/tls.key" in review.not_reviewed) == staged
    assert ("secret files were left out: src/tls.key" in review.report().text) != staged


def test_approving_a_change_stores_none(repo):
    repo.run("init")
    repo.commit()
    repo.write({"src/auth/login.py": "x = 1\n"})
    repo.git("add", "-A")
    repo.write({".env": "A=planted\n"})
    repo.at_terminal("approve", "--reason", "A hotfix.")
    assert not in_git(repo, ".env")
