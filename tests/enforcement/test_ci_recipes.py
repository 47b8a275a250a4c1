"""The recipes' own shell lines, run against real clones. The CI services themselves cannot run here."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import threading
import zipfile
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from pathlib import Path

import pytest

from swarm_dao_core.enforcement.ci_jobs import BITBUCKET, WORKFLOWS, ci_jobs
from tests.support.ci import ROOT, ActionJob, Job, load, pull_request
from tests.support.governed import LOGIN, Governed
from tests.support.repo import Repo

ON_GITHUB = [ROOT / "action.yml", *ROOT.glob("examples/ci/github*.yml"), *ROOT.glob(".github/workflows/*")]
SCRIPTS = {
    "gitlab": load("examples/ci/gitlab.yml")["swarm-dao"]["script"],
    "bitbucket": load("examples/ci/bitbucket.yml")["pipelines"]["pull-requests"]["**"][0]["step"]["script"],
}
GIVEN = {
    "gitlab": {
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_EVENT_TYPE": "detached",
        "CI_API_V4_URL": "https://gitlab.invalid/api/v4",
    },
    "bitbucket": {"BITBUCKET_PR_DESTINATION_BRANCH": "main", "BITBUCKET_PR_ID": "7"},
}


def approve(shop):
    shop.dao().approve_change(expect=shop.dao().preview_change().change_hash, reason="It is urgent.")


def test_the_action_judges_a_pull_request_from_a_shallow_checkout_of_the_base(shop, tmp_path):
    job = ActionJob(shop, tmp_path, pull_request(shop.change_login("pulled")))
    failed = job.step("Check")
    assert failed.returncode == 3, failed.stderr
    assert f"::error file={LOGIN}," in failed.stdout
    assert "pulled" not in (job.checkout.root / LOGIN).read_text()
    assert (job.told["SWARM_DAO_REQUEST"], job.told["DAO_GITHUB_TOKEN"]) == ("7", "a-token")

    approve(shop)
    passed = ActionJob(shop, tmp_path, pull_request(shop.commit())).step("Check")
    assert (passed.returncode, passed.stderr) == (0, "")
    assert passed.stdout.startswith("Passed:")  # with no forge enabled, nothing is said of comments


def test_on_another_event_the_action_needs_its_inputs(shop, tmp_path):
    refused = ActionJob(shop, tmp_path, {}).step("Check")
    assert (refused.returncode, "Give the inputs base and head" in refused.stdout) == (1, True)
    job = ActionJob(shop, tmp_path, {}, base="main", head=shop.change_login())
    assert (job.step("Check").returncode, "SWARM_DAO_REQUEST" in job.told) == (3, False)


def test_the_action_passes_quietly_while_the_base_has_no_dao(repo, tmp_path):
    repo.git("switch", "-qc", "work")
    repo.run("init", "--mode", "enforce")
    done = ActionJob(repo, tmp_path, pull_request(repo.commit())).step("Check")
    assert (done.returncode, done.stderr, "could not be read" in done.stdout) == (0, "", False)


def test_the_action_hears_and_judges_a_project_in_a_subfolder(repo, key, tmp_path):
    (repo.root / "shop/.dao").mkdir(parents=True)
    Governed.over(Repo(repo.root / "shop"), key).change_login()
    job = ActionJob(repo, tmp_path, pull_request(repo.git("rev-parse", "HEAD")), **{"working-directory": "shop"})
    done = job.step("Check")
    assert (done.returncode, done.stderr, "could not be read" in done.stdout) == (3, "", False)


def queue(shop, *merging):
    """Three requests in line: only the second is critical. Each gets its commit, and the one that it stands on."""
    line = [shop.git("rev-parse", "main")]
    for number, path in enumerate(["README.md", LOGIN, "src/theme.py"], 1):
        shop.git("switch", "-qC", "work", "main")
        shop.write({path: f"request {number}\n"})
        shop.commit()
        shop.git("switch", "-qc", f"queue/{number}", line[-1])
        shop.git(*merging, "work")
        line.append(shop.git("rev-parse", "HEAD"))
    return list(pairwise(line))


merge_methods = pytest.mark.parametrize("merging", [("merge", "--no-ff", "--no-edit"), ("cherry-pick",)], ids=" ".join)


@merge_methods
@pytest.mark.slow
def test_in_a_merge_queue_each_request_is_judged_alone_against_its_groups_base(shop, tmp_path, merging):
    found = []
    for number, (base, head) in enumerate(queue(shop, *merging), 1):
        branch = f"refs/heads/gh-readonly-queue/old/pr-99-abc/pr-{number}-{base}"
        job = ActionJob(shop, tmp_path, {"merge_group": {"base_sha": base, "head_sha": head, "head_ref": branch}})
        done = job.step("Check")
        assert "1 changed file" in done.stdout, done.stderr
        found.append((job.told["SWARM_DAO_REQUEST"], done.returncode))
    assert found == [("1", 0), ("2", 3), ("3", 0)]

    odd = ActionJob(shop, tmp_path, {"merge_group": {"base_sha": base, "head_sha": head, "head_ref": "refs/heads/x"}})
    assert "names no pull request" in odd.step("Check").stdout


def test_the_workflow_reports_in_a_queue_and_may_read_comments_but_write_nothing():
    workflow = load("examples/ci/github.yml")
    assert workflow[True].keys() == {"pull_request_target", "merge_group"}  # YAML reads `on` as true
    assert workflow["jobs"]["swarm-dao"]["permissions"] == dict.fromkeys(
        ("contents", "issues", "pull-requests"), "read"
    )


@pytest.fixture
def private_server(shop):
    """The shop over HTTP, for the holder of `a-token` alone."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            if self.headers.get_all("authorization") != [f"Basic {b64encode(b'x-access-token:a-token').decode()}"]:
                self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            asked = {
                "PATH_TRANSLATED": f"{shop.root}{path}",
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers.get("content-type", ""),
                "GIT_PROTOCOL": self.headers.get("git-protocol", ""),
                "GIT_HTTP_EXPORT_ALL": "1",
            }
            reply = subprocess.check_output(["git", "http-backend"], input=sent, env=os.environ | asked)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

        do_GET = do_POST = answer

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_action_fetches_a_private_repository_and_leaves_the_token_nowhere(shop, tmp_path, home, private_server):
    shop.git("config", "--global", "credential.helper", "store")
    job = ActionJob(shop, tmp_path, pull_request(shop.change_login()))
    job.checkout.git("remote", "set-url", "origin", f"{private_server}/.git")
    assert job.step("Check", GIT_TERMINAL_PROMPT="0").returncode == 128  # the token is for GitHub's server only
    assert job.step("Check", GITHUB_SERVER_URL=private_server).returncode == 3
    files = [file for folder in (home, job.checkout.root) for file in folder.rglob("*") if file.is_file()]
    assert [file for file in files if b"a-token" in file.read_bytes()] == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_the_action_reads_a_checkout_that_another_user_owns_as_in_a_container(shop, tmp_path):
    job = ActionJob(shop, tmp_path, pull_request(shop.change_login()))
    subprocess.run(["chown", "-R", "65534", job.checkout.root], check=True)
    done = job.step("Check", GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="core.abbrev", GIT_CONFIG_VALUE_0="9")
    assert (done.returncode, done.stderr, job.told["GIT_CONFIG_KEY_0"]) == (3, "", "core.abbrev")


@pytest.fixture
def moved_python(tmp_path):
    """This Python, with its library where the loader does not look, as in a self-hosted runner's tool cache."""
    name, program = sysconfig.get_config_var("INSTSONAME"), Path(sys.executable).resolve().read_bytes()
    if sys.platform != "linux" or f"{name}\0".encode() not in program:
        pytest.skip("this Python does not load libpython")
    renamed, cache = name.replace("libpython", "libmovedp"), tmp_path / "tool cache"
    python = cache / "bin/python"
    python.parent.mkdir(parents=True)
    python.write_bytes(program.replace(name.encode(), renamed.encode()))
    python.chmod(0o755)
    (cache / "lib").mkdir()
    shutil.copy(Path(sysconfig.get_config_var("LIBDIR"), name), cache / "lib" / renamed)
    assert subprocess.run([python, "-V"], capture_output=True, check=False).returncode == 127
    return python


@pytest.mark.slow
def test_the_action_starts_a_python_from_any_tool_cache(shop, tmp_path, moved_python):
    wheel = tmp_path / "launcher-1-py3-none-any.whl"  # the real package needs an index; this one only starts it
    with zipfile.ZipFile(wheel, "w") as archive:
        start = f"import os, sys\ndef main(): os.execv({shutil.which('swarm-dao')!r}, sys.argv)\n"
        archive.writestr("launcher.py", start)
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: launcher\nVersion: 1\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\nswarm-dao = launcher:main\n",
            "RECORD": "",
        }.items():
            archive.writestr(f"launcher-1.dist-info/{name}", text)
    job = ActionJob(shop, tmp_path, pull_request(shop.change_login()))
    job.context["steps"]["python"] = {"outputs": {"python-path": moved_python}}
    installed = job.step("Install", GITHUB_ACTION_PATH=str(wheel), PIP_NO_INDEX="1")
    assert installed.returncode == 0, installed.stderr
    assert "launcher" in (job.bin / "swarm-dao").read_text()
    assert job.step("Check").returncode == 3


def test_zizmor_finds_nothing_at_its_strictest():
    audit = ["zizmor", "--offline", "--no-config", "--strict-collection", "--persona=auditor", *ON_GITHUB]
    done = subprocess.run(audit, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("completed")) == (0, len(ON_GITHUB)), done.stdout + done.stderr


@pytest.mark.parametrize("file", ON_GITHUB, ids=lambda file: file.name)
def test_every_exception_from_zizmor_gives_its_reason(file):
    assert not re.search(r"(?m)zizmor: ignore\[[^\]]*\] *$", file.read_text())


@pytest.mark.parametrize("forge", SCRIPTS)
def test_a_recipe_fetches_the_base_and_judges_by_it(shop, tmp_path, forge):
    _install, *lines = SCRIPTS[forge]
    shop.change_login()
    job = Job(shop, tmp_path, "--single-branch")
    assert job.run(lines, **GIVEN[forge], SWARM_DAO_READ_TOKEN="a-token").returncode == 3
    assert (job.told["SWARM_DAO_REQUEST"], job.told[f"DAO_{forge.upper()}_TOKEN"]) == ("7", "a-token")
    approve(shop)
    shop.commit()
    job.checkout.git("pull", "-q")
    assert job.run(lines, **GIVEN[forge]).returncode == 0


@merge_methods
def test_in_a_merge_train_each_request_is_judged_alone(shop, tmp_path, merging):
    codes = []
    for number, (base, _) in enumerate(queue(shop, *merging), 1):
        train = {"CI_MERGE_REQUEST_EVENT_TYPE": "merge_train", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": base}
        job = Job(shop, tmp_path, "--single-branch", f"--branch=queue/{number}")
        done = job.run(SCRIPTS["gitlab"][1:], **GIVEN["gitlab"] | train)
        assert "1 changed file" in done.stdout, done.stderr
        codes.append(done.returncode)
    assert codes == [0, 3, 0]


def test_the_gitlab_recipe_waits_for_the_projects_own_pipeline_and_takes_no_keys_from_it():
    recipe = load("examples/ci/gitlab.yml")
    trigger = recipe["project"]["trigger"]
    assert trigger["include"] == [{"project": "$CI_PROJECT_PATH", "ref": "$CI_COMMIT_SHA", "file": ".gitlab-ci.yml"}]
    assert (trigger["strategy"], "include" in recipe) == ("depend", False)


def test_a_job_that_only_reviews_is_not_taken_for_the_check():
    files = {
        f"{WORKFLOWS}/swarm-dao{kind}.yml": (ROOT / f"examples/ci/github{kind}.yml").read_bytes()
        for kind in ("-review", "")
    }
    files[BITBUCKET] = (ROOT / "examples/ci/bitbucket-review.yml").read_bytes()
    assert [job.file for job in ci_jobs(list(files), files.get)] == [f"{WORKFLOWS}/swarm-dao.yml"]
