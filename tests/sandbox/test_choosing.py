"""Widening the sandbox, going without it, and being told what it lacks."""

import json
import shutil
import socket
import sys
from pathlib import Path

import pytest

from swarm_dao_core import InputError, tools
from swarm_dao_core.sandbox.hints import lacking, what_to_allow
from swarm_dao_core.tools.catalogue import CATALOGUE
from tests.support.repo import SWARM_DAO, Repo

OWN_FILE = {"*": {"write": {"src/TASK.txt": "done\n"}}}
REFUSED = "echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1"


@pytest.fixture
def ready(shop):
    shop.approved("src/**")
    shop.agents.play(OWN_FILE)
    return shop


def test_every_report_names_the_sandbox(backend, ready, tmp_path):
    shipped = ready.json("ship", 1, "--worker", ready.agents.runner, "--check", "true")
    assert shipped["preflight"]["sandbox"] == shipped["run"]["sandbox"] == ready.dao.inspect()["sandbox"] == backend
    assert f"Sandbox: {backend} (also allowed to write {ready.agents.folder}" in ready.run("inspect").stdout
    ready.run("export", 1, "--format", "html", "--output", tmp_path / "page.html")
    assert backend in (tmp_path / "page.html").read_text()
    review = ready.dao.review(1, head=shipped["branch"], checks=["true"])
    assert (review.json()["review"]["sandbox"], f"Sandbox: {backend}" in review.report().text) == (backend, True)


def test_tests_that_need_a_database_are_told_what_to_allow_before_any_agent_is_paid(backend, ready):
    with socket.create_server(("127.0.0.1", 0)) as database:
        database.setblocking(False)
        check = f'python -c "import socket; socket.create_connection({database.getsockname()})"'
        ship = ("ship", 1, "--worker", ready.agents.runner, "--check", check)
        assert "add --sandbox-network" in ready.run(*ship, "--dry-run").stdout
        assert "add --sandbox-network" in ready.run(*ship, code=3).stdout
        assert ready.agents.calls() == []
        with pytest.raises(BlockingIOError):
            database.accept()  # nothing was run outside to find that out

        run = ready.json("resume", "--sandbox-network")["run"]

    assert (run["status"], run["baseline"][0]["result"]) == ("shipped", "passed")


def test_a_missing_file_or_variable_is_named_but_a_key_never_is(ready, home, monkeypatch):
    Repo(home).write({"data/rates": "", ".ssh/id": ""})
    monkeypatch.setenv("SHOP_URL", "x")
    monkeypatch.setenv("GITHUB_TOKEN", "x")
    lines = f"cat {home}/data/rates {home}/.ssh/id; echo GITHUB_TOKEN is not set; : ${{SHOP_URL?}}"
    ready.write({".dao/config.json": json.dumps({"criticalPaths": ["/vault/**"], "checks": [lines]})})
    said = " ".join(ready.dao.ship(1, worker=ready.agents.runner, dry_run=True).notes).partition("It seems")[2]
    assert said.endswith(f"add --sandbox-read {home}/data/rates --sandbox-env SHOP_URL.")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ('connection to server on socket "/run/postgresql/.s.PGSQL.5432" failed', "--sandbox-read /run/postgresql/.s"),
        ("Error: connect ECONNREFUSED 127.0.0.1:6379", "--sandbox-network"),
        ("OSError: [Errno 30] Read-only file system: '/opt/models/a.lock'", "--sandbox-write /opt/models"),
        ("AssertionError: 3 != 4 in /opt/models", ""),
    ],
)
def test_a_failure_is_read_for_what_it_lacked(line, advice):
    here = {"/run/postgresql/.s.PGSQL.5432", "/opt/models"}
    said = what_to_allow(lacking(line, has_path=here.__contains__, has_variable=lambda _name: False))
    assert (advice in said, bool(said)) == (True, bool(advice))


def test_leave_comes_from_options_and_the_users_settings(ready, tmp_path):
    Repo(tmp_path).write({"saved/a": "", "given/b": ""})
    assert "ONE: not set" in ready.run("models", "--sandbox-read", "../saved", "--sandbox-env", "ONE").stdout
    check = f'cd {tmp_path} && cat saved/a && touch given/c && ! touch saved/d && test "$ONE$TWO$THREE" = 12'
    options = ("--check", check, "--sandbox-write", "../given", "--sandbox-env", "TWO")
    ready.run("ship", 1, "--worker", ready.agents.runner, *options, env={"ONE": "1", "TWO": "2", "THREE": "3"})
    assert (tmp_path / "given/c").exists()
    assert ready.json("models", "--sandbox-clear")["sandbox"] == {"read": [], "write": [], "env": [], "network": False}


def test_neither_a_project_nor_a_tool_can_widen_it(ready):
    assert not [tool.name for tool in CATALOGUE if "sandbox" in json.dumps(tool.schema).casefold()]
    assert tools.call(ready.dao, "dao_ship", {"proposalId": 1, "sandbox": False}).error
    ready.write({".dao/config.json": '{"sandbox": {"network": true}}'})
    with pytest.raises(InputError, match="sandbox"):
        ready.dao.ship(1, worker=ready.agents.runner)


def test_bad_leave_is_refused_without_showing_a_value(ready, monkeypatch):
    for options, words in [
        ({"sandbox_read": ["gone"]}, 'no "gone"'),
        ({"sandbox_env": ["A=hunter2"]}, "name"),
        ({"sandbox_env": ["UNSET"]}, "no variable UNSET"),
    ]:
        with pytest.raises(InputError, match=words) as refusal:
            ready.dao.ship(1, worker=ready.agents.runner, **options)
        assert "hunter2" not in str(refusal.value)
    monkeypatch.setenv("SWARM_DAO_SANDBOX", "of")
    with pytest.raises(InputError, match="give off"):
        ready.dao.ship(1, worker=ready.agents.runner)


@pytest.mark.slow
def test_where_the_kernel_refuses_ship_stops_and_doctor_names_the_cures(ready, wrap_bwrap):
    wrap_bwrap(REFUSED)
    ship = ("ship", 1, "--worker", ready.agents.runner, "--check", "true")
    for said in (ready.run(*ship, code=2).stderr, ready.run("doctor", "--json", code=None).stdout):
        assert all(words in " ".join(said.split()) for words in ("RTM_NEWADDR", "apparmor_parser", "Docker", "--no-s"))
    assert ready.agents.calls() == []
    assert "Sandbox: none, so" in ready.run(*ship, "--no-sandbox").stdout


def test_with_none_installed_decide_works_and_ship_says_what_to_install(ready, tmp_path):
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    bare = {"PATH": str(programs)}
    ready.run("decide", "Add a dark theme, because the page glares", "--model", ready.agents.runner, env=bare)
    assert "apt install bubblewrap" in ready.run("ship", 1, "--worker", ready.agents.runner, env=bare, code=2).stderr


@pytest.mark.parametrize(
    ("deed", "named"),
    [
        ("git config core.editor mine", "git's setting core.editor"),
        (f"{SWARM_DAO} -C ROOT propose --title More --type product-feature --description Why", ".dao/log/"),
    ],
)
def test_with_no_sandbox_a_change_to_gits_settings_or_the_record_fails_the_run(ready, deed, named):
    script = {"T1": OWN_FILE["*"] | {"shell": deed.replace("ROOT", str(ready.root))}}
    run = ready.ship(script, checks=["true"], sandbox=False)
    assert (run["status"], run["sandbox"], named in run["reason"], ready.branches()) == ("stopped", "none", True, [])


@pytest.mark.slow
def test_even_with_no_sandbox_an_install_script_leaves_the_users_hooks_alone(ready):
    install = 'git config core.hooksPath .husky && touch "$(git rev-parse --git-common-dir)/hooks/pre-commit"'
    assert ready.ship(OWN_FILE, checks=["true"], install=[install], sandbox=False)["status"] == "shipped"
    assert not (ready.root / ".git/hooks/pre-commit").exists()
    assert "husky" not in ready.git("config", "--list")


@pytest.mark.slow
def test_a_run_from_before_the_sandbox_opens_and_resumes_inside_one(ready):
    ready.ship({"T1": {"exit": 1}}, checks=["true"], sandbox=False, topology="small-focused")
    [folder] = ready.root.glob(".git/swarm-dao/runs/*/")
    for path in folder.iterdir():
        values = (
            [json.loads(path.read_text())] if path.suffix == ".json" else map(json.loads, path.read_text().splitlines())
        )
        old = ({key: value for key, value in it.items() if key not in {"sandbox", "under"}} for it in values)
        path.write_text("".join(f"{json.dumps(it)}\n" for it in old))
    assert ready.dao.inspect()["sandbox"] == "none"
    ready.agents.play({"*": OWN_FILE["*"] | {"shell": f"test ! -e {ready.root}/src"}})

    done = ready.dao.resume()

    assert (done.ok, "none, so before it was resumed" in done.report().text) == (True, True)


@pytest.mark.slow
def test_an_acp_worker_is_confined_too(backend, ready, home):
    agent = Path(__file__).parents[1] / "models/acp_agent.py"
    worker = f"acp:echo done > src/a.txt && exec {sys.executable} {agent}"
    assert ready.dao.ship(1, worker=worker, checks=["true"]).ok
    assert not (home / "pids").exists(), "the agent wrote this in a home of its own"
