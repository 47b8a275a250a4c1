"""Submodules come from the user's clone, and work that no commit can hold is kept, named and never passed over."""

import os
import shutil
import tarfile

import pytest

from swarm_dao_core.shipping.written import is_output_folder, is_written_source
from tests.support.agents import PYTHON
from tests.support.checkouts import QUICK, WORK, either_way, sh
from tests.support.repo import Repo

ADD = ("-c", "protocol.file.allow=always", "submodule", "add", "-q")
BOTH = "grep -q 7 src/rate/rate.txt && grep -q 9 src/rate/deep/deep.txt"


@pytest.fixture
def shop(make_shop, tmp_path):
    """It has a submodule with one of its own, and neither's remote is there any more."""
    shop = make_shop(PYTHON | {".gitignore": "lib/\nbuild/\n*.log\n"})
    deep = Repo.create(tmp_path / "remotes/deep", {"deep.txt": "9\n"})
    rate = Repo.create(tmp_path / "remotes/rate", {"rate.txt": "7\n", "old.txt": "", ".gitignore": "*.o\n"})
    rate.git(*ADD, str(deep.root), "deep")
    rate.commit()
    shop.git(*ADD, str(rate.root), "src/rate")
    shop.git(*ADD[:3], "update", "-q", "--init", "--recursive")
    shop.commit()
    (tmp_path / "remotes").rename(tmp_path / "gone")
    shop.approved("src/**")
    return shop


def kept(shop):
    """The files of the one archive, which the report names."""
    [archive] = shop.root.glob(".git/swarm-dao/kept/*.tar")
    assert archive.name in shop.run("inspect", 1).stdout
    with tarfile.open(archive) as tar:
        return {it.name: tar.extractfile(it).read() for it in tar if it.isfile()}


@either_way
@pytest.mark.parametrize("install", [None, ["true"]])
def test_nested_submodules_need_no_remote_and_no_install(shop, sandbox, install):
    shop.write({"src/rate/rate.txt": "my own edit\n"})
    run = shop.ship(WORK, checks=[BOTH], install=install, sandbox=sandbox)
    assert (run["status"], run["changes"], run["baseline"][0]["result"]) == ("shipped", ["src/a.txt"], "passed")
    assert shop.git("-C", "src/rate", "status", "--porcelain") == "M rate.txt"


@either_way
def test_a_projects_own_update_of_its_submodules_works_and_is_no_work(shop, sandbox):
    update = "git submodule update --init --recursive --force"
    turn = {"shell": f"echo a > src/a.txt; {update} || true"}
    run = shop.ship({"T1": turn}, checks=[BOTH], install=[update], sandbox=sandbox)
    assert (run["status"], run["changes"], run["baseline"][0]["result"]) == ("shipped", ["src/a.txt"], "passed")


def test_a_submodule_that_the_clone_lacks_is_fetched_beside_those_that_it_has(shop, tmp_path):
    other = Repo.create(tmp_path / "other", {"other.txt": "5\n"})
    shop.git(*ADD, str(other.root), "src/other")
    shop.commit()
    shop.git("submodule", "deinit", "-f", "src/other")
    shutil.rmtree(shop.root / ".git/modules/src/other")
    shop.git("config", "--global", "protocol.file.allow", "always")
    run = shop.ship(WORK, checks=[f"{BOTH} && grep 5 src/other/other.txt"], sandbox=False)
    assert (run["status"], run["baseline"][0]["result"]) == ("shipped", "passed")


@pytest.mark.parametrize("fetched", [True, False])
def test_a_review_never_checks_a_moved_submodule_on_its_old_files(shop, fetched):
    shop.commit()
    shop.git("switch", "-qc", "bump")
    sh(shop, "cd src/rate && echo 8 > rate.txt && git commit -qam Eight")
    moved = shop.git("-C", "src/rate", "rev-parse", "HEAD") if fetched else "1" * 40
    shop.git("update-index", "--cacheinfo", f"160000,{moved},src/rate")
    shop.git("commit", "-qm", "Move the submodule")
    review = shop.dao.review(1, base="main", head="bump", checks=[BOTH], install=["true"])
    assert review.result == "failed"
    assert [check.standing for check in review.checks] == ["failed"]


@either_way
@pytest.mark.parametrize("then", ["true", "git commit -qam Mine", "git init -q && git add -A && git commit -qm Mine"])
def test_work_in_a_submodule_stops_the_run_and_outlasts_it(shop, sandbox, then):
    edits = "echo 8 > rate.txt; echo 1 > deep/new.txt; rm old.txt; touch built.o"
    run = shop.ship({"T1": {"shell": f"echo a > src/a.txt; cd src/rate; {edits}; {then}"}}, sandbox=sandbox, **QUICK)
    shop.dao.prune()
    assert (run["status"], shop.branches(), len(shop.agents.calls())) == ("stopped", [], 1)
    gone = {"swarm-dao-deleted.txt": b"src/rate/old.txt\n"}
    assert kept(shop) == {"src/rate/rate.txt": b"8\n", "src/rate/deep/new.txt": b"1\n"} | gone


def test_a_resume_goes_on_without_that_work_and_still_names_it(shop):
    shop.ship({"T1": {"shell": "echo a > src/a.txt; echo 8 > src/rate/rate.txt"}}, **QUICK)
    report = shop.dao.resume(1).report().text
    assert all(words in report for words in ("Shipped", "Not on the branch", "src/rate/rate.txt"))
    assert "src/rate/rate.txt cannot be committed" in shop.agents.calls()[1]["prompt"]


def test_the_work_of_an_interrupted_worker_is_kept_and_stops_the_resumed_run(shop):
    worker = (
        f"exec:echo a > src/a.txt; echo 8 > src/rate/rate.txt; kill -KILL $(cat {shop.agents.folder}/pid); sleep 60"
    )
    line = f"echo $$ > {shop.agents.folder}/pid; exec swarm-dao ship 1 --no-sandbox --check true --worker '{worker}'"
    assert os.system(f"cd {shop.root}; {line} >/dev/null 2>&1")
    assert shop.dao.resume(1, worker="exec:echo done").run.outcome == "stopped"
    assert kept(shop) == {"src/rate/rate.txt": b"8\n"}


def test_a_repository_that_a_worker_made_is_kept_with_its_history(shop, tmp_path):
    made = (
        "git init -q src/tool; cd src/tool; echo 1 > a; git add a; git -c user.name=W -c user.email=w@x commit -qm Mine"
    )
    run = shop.ship({"T1": {"shell": f"echo a > src/a.txt; {made}; ln -s {shop.root}/pyproject.toml link"}}, **QUICK)
    assert (run["status"], "src/tool/.git/config" in kept(shop), "src/tool/link" in kept(shop)) == ("stopped", 0, 0)
    assert (
        sh(shop, f"tar -xf .git/swarm-dao/kept/*.tar -C {tmp_path}; git -C {tmp_path}/src/tool log --format=%s")
        == "Mine"
    )


def test_source_that_gitignore_hides_is_kept_and_output_is_not(shop):
    output = dict.fromkeys(("build/lib/shop.py", "src/run.log", "node_modules/lib/a.js", ".venv/lib/a.py"), "")
    turn = {"write": output | {"src/a.txt": "a", "src/shop/lib/tax.py": "TAX = 1\n"}}
    run = shop.ship({"T1": turn}, install=["mkdir -p src/lib && touch src/lib/installed.py"], **QUICK)
    assert (run["status"], kept(shop)) == ("stopped", {"src/shop/lib/tax.py": b"TAX = 1\n"})


@pytest.mark.parametrize(
    ("path", "beside", "inside", "is_output"),
    [
        ("dist", [], [], True),
        ("packages/ui/lib", ["package.json"], [], True),
        ("env", [], ["pyvenv.cfg"], True),
        ("lib", ["pyproject.toml"], [], False),
        ("src/shop/build", ["cart.py"], [], False),
    ],
)
def test_an_output_folder_is_known_by_where_it_lies(path, beside, inside, is_output):
    assert is_output_folder(path, beside, inside) is is_output


def test_compiled_and_generated_files_are_not_written_source():
    assert is_written_source("cart.js", ["tax.ts"], "let a")
    assert not is_written_source("cart.js", ["cart.ts"], "let a")
    assert not is_written_source("_version.py", [], "# file generated by a build tool")
