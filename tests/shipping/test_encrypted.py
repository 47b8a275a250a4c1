"""With git-crypt a worktree has plain text, and no commit, prompt or record has."""

import pytest

from tests.support.checkouts import QUICK, WORK, either_way, needs, sh

pytestmark = needs("git-crypt")
PHRASE = "the quiet harbour opens at dawn"
FILE = "src/conf/db.txt"


@pytest.fixture(params=["default"])
def shop(make_shop, request):
    shop, named = make_shop(), request.param != "default"
    sh(shop, "git-crypt init" + f" -k {request.param}" * named)
    rule = "src/conf/** filter=git-crypt" + f"-{request.param}" * named
    shop.write({".gitattributes": f"{rule}\n", FILE: f"phrase = {PHRASE}\n"})
    shop.commit()
    shop.approved("src/**", FILE, ".gitattributes")
    return shop


def ship(shop, turns, **options):
    return shop.ship({"T1": turns}, tasks=[{"id": "T1", "title": "All of it"}], **QUICK | options)


def is_encrypted(shop, commit, path):
    return sh(shop, f"git cat-file blob {commit}:{path}").startswith("\0GITCRYPT")


@either_way
@pytest.mark.parametrize("shop", ["default", "team"], indirect=True)
def test_old_and_new_files_are_plain_on_the_disk_and_encrypted_in_the_commit(shop, sandbox):
    turn = {"shell": f"echo more >> {FILE}; echo new > src/conf/new.txt"}
    run = ship(shop, turn, checks=[f"grep -q harbour {FILE}"], sandbox=sandbox)
    assert (run["status"], run["baseline"][0]["result"]) == ("shipped", "passed")
    assert [is_encrypted(shop, run["branch"], path) for path in run["changes"]] == [True, True]
    shop.dao.merge(1)
    assert (shop.root / FILE).read_text() == f"phrase = {PHRASE}\nmore\n"


@pytest.mark.confined
def test_the_key_is_not_in_the_sandbox(shop):
    places = f'"$(git rev-parse --git-dir)/git-crypt" {shop.root}/.git/git-crypt'
    run = ship(shop, {"shell": f"ls -d {places} > src/seen.txt; echo none >> src/seen.txt"})
    assert shop.git("show", f"{run['branch']}:src/seen.txt") == "none"


def test_a_workers_own_checkout_does_not_get_a_file_encrypted_twice(shop):
    run = ship(shop, {"shell": f"echo a > src/a.txt; rm {FILE}; git checkout {FILE}"}, checks=[f"grep -q dawn {FILE}"])
    assert (run["status"], run["changes"]) == ("shipped", ["src/a.txt"])


def test_a_file_stays_encrypted_when_a_worker_drops_its_attribute(shop):
    run = ship(shop, {"shell": f": > .gitattributes; echo more >> {FILE}"})
    assert FILE in run["changes"]
    assert is_encrypted(shop, run["branch"], FILE)


@pytest.mark.slow
def test_plain_text_that_is_copied_or_printed_reaches_no_branch_prompt_or_record(shop):
    turns = [
        {"shell": f"cp {FILE} src/a.txt; cat {FILE}"},
        {"write": {"src/a.txt": None, "src/broken": ""}},
        {"write": {"src/broken": None} | WORK["T1"]["write"]},
    ]
    run = ship(shop, turns, checks=[f"cat {FILE}; test ! -e src/broken"], reviewed=True)
    shop.dao.decide(
        title="Change the phrase", description=f"See {FILE}.", affected_paths=[FILE], model=shop.agents.runner
    )

    assert (run["status"], run["tasks"][0]["rounds"]) == ("shipped", 3)
    prompts = "".join(call["prompt"] for call in shop.agents.calls())
    assert "phrase = [secret]" in prompts
    assert "phrase = " not in shop.agents.calls()[-1]["prompt"], "the seats' brief does not quote the file"
    assert "harbour" not in prompts + sh(shop, f"git log -p --text {run['branch']}")
    assert sh(shop, "grep -rl harbour .dao/log .git/swarm-dao || true") == ""
