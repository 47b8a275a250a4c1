import subprocess
import sys
from pathlib import Path

import pytest

from swarm_dao_cli import open_dao
from tests.support.panel import PROPOSAL
from tests.support.repo import SWARM_DAO, Repo


def test_one_command_decides_with_no_key(repo):
    decided = repo.json("decide", "Slow down repeated login attempts")

    assert (decided["id"], decided["outcome"], decided["holds"]) == (1, "held", ["no-model"])
    assert "src/auth/login.py" in decided["synthesis"]


def test_a_person_approves_at_a_terminal_and_nowhere_else(repo):
    repo.record(repo.propose("src/auth/login.py"))

    assert "Only a person can approve" in repo.run("approve", 1, stdin="y\n", code=1).stderr
    assert "nothing was recorded" in repo.at_terminal("approve", 1, answer="n", code=1)
    assert "red-zone" in repo.at_terminal("approve", 1)
    shown = repo.json("show", 1)
    assert (shown["status"], shown["approvals"][0]["kind"]) == ("controlled", "terminal")


def test_a_scope_that_cannot_be_read_can_be_given_as_an_option(repo):
    repo.write({"idea.md": "# Lock out guessers\n\n## Scope\n- The login page\n"})

    assert "--path" in repo.run("decide", "--file", "idea.md", code=1).stderr
    assert repo.json("propose", "--file", "idea.md", "--type", "bug-fix", "--path", "a.py")["affectedPaths"] == ["a.py"]


def test_a_file_is_decided_and_the_dry_run_really_looks(repo):
    repo.write({"idea.md": "# Lock out guessers\n\n## Paths\n- `src/auth/**`\n- `src/limits.py`\n"})

    report = repo.json("decide", "--file", "idea.md")["dryRun"]

    assert (report["files"], report["criticalFiles"]) == (["src/auth/login.py"], ["src/auth/login.py"])
    assert report["newPaths"] == ["src/limits.py"]


def test_a_brief_holds_no_secret_and_no_ignored_or_linked_file(repo, home):
    secrets = {"src/.env": "LEAK-1", "src/secrets/a.txt": "LEAK-2", "src/out.log": "LEAK-3", "src/kept.log": "LEAK-4"}
    repo.write(secrets | {".gitignore": "*.log\n"})
    (home / "private").write_text("LEAK-5")
    (repo.root / "src" / "link.py").symlink_to(home / "private")
    repo.git("add", "-f", "src/kept.log")

    brief = repo.run("deliberate", repo.propose("src"), "--manual").stdout

    assert "def login(name)" in brief
    assert "LEAK" not in brief


def test_exit_codes(repo):
    repo.record(repo.propose(), code=3, strategist=None, architect=None, critic=None)
    repo.run("decide", "Tidy the footer", "--strict", code=3)
    repo.run("decide", repo.record(1)["uid"], "--strict", code=0)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("show", "9"), 'no proposal "9"'),
        (("control", "1"), "is open, so it cannot"),
        (("list", "--status", "opne"), 'Did you mean "open"'),
        (("list", "--colour"), "No such option"),
        (("vote", "1"), "Missing option"),
        (("decid",), "No such command"),
        (("decide",), "nothing to decide"),
        (("decide", "idea.md"), "--file idea.md"),
        (("decide", "--file", "absent.md"), "absent.md cannot be read"),
        (("record", "1", "--outputs", "README.md"), "not valid JSON"),
        (("-C", "absent", "list"), "-C absent"),
    ],
)
def test_bad_input_exits_1_with_its_cause_and_nothing_on_standard_output(repo, args, cause):
    open_dao(repo.root).propose(**PROPOSAL)

    done = repo.run(*args, "--json", code=1)

    assert (cause in done.stderr, done.stdout) == (True, ""), done.stderr


def test_reading_creates_nothing(repo):
    assert "swarm-dao init" in repo.run("list", code=1).stderr
    assert len(repo.json("agents")) == 7
    assert not (repo.root / ".dao").exists()


def test_every_command_of_the_main_job_prints_json(repo):
    assert repo.json("init")["mode"] == repo.json("config")["mode"] == "opt-in"
    assert repo.json("update", repo.propose(), "--title", "Dim it")["title"] == "Dim it"
    assert len(repo.json("deliberate", 1, "--manual")["dispatch"]) == 7
    assert repo.record(1)["tally"]["weightedFor"] == 15
    assert repo.json("dry-run", 1)["dryRunCanProceed"] is True
    assert repo.json("control", 1)["status"] == "controlled"
    assert repo.json("withdraw", 1)["status"] == "rejected"
    assert [row["action"] for row in repo.json("audit", "--limit", 2)] == ["gates-ran", "withdrawn"]
    assert repo.json("status")["byStatus"] == {"rejected": 1}
    assert "decide" in [command["name"] for command in repo.json("help")]


def test_outside_text_cannot_drive_the_terminal_and_no_color_is_obeyed(repo, monkeypatch):
    repo.record(repo.propose(), critic="VOTE: AGAINST\nBad \x1b]0;owned\x07 [bold]idea")

    coloured = repo.at_terminal("show", 1)
    monkeypatch.setenv("NO_COLOR", "1")

    assert ("\x1b[3" in coloured, "\x1b]" in coloured, "[bold]idea" in coloured) == (True, False, True)
    assert "\x1b" not in repo.at_terminal("show", 1) + repo.run("show", 1).stdout


def test_a_closed_pipe_is_no_error(repo):
    repo.propose()
    done = subprocess.run(f"{SWARM_DAO} show 1 | true", shell=True, cwd=repo.root, capture_output=True, check=False)

    assert done.stderr == b""


@pytest.mark.parametrize(("line", "offered"), [("dry", "dry-run"), ("propose --type sec", "security-change")])
def test_shell_completion(repo, line, offered):
    env = {"_SWARM_DAO_COMPLETE": "complete_bash", "COMP_WORDS": f"swarm-dao {line}"}

    assert repo.run(env=env | {"COMP_CWORD": str(len(line.split()))}).stdout.split() == [offered]


def test_the_custom_host_example():
    example = Path(__file__).parents[2] / "examples" / "custom_host.py"
    printed = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout

    assert printed.startswith("**Held for a person**")
    assert "A stale price could be charged." in printed


def test_an_empty_git_folder_above_is_not_the_projects_top(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "notes").mkdir()

    Repo(tmp_path / "notes").run("init")

    assert ((tmp_path / "notes/.dao").is_dir(), (tmp_path / ".dao").exists()) == (True, False)


def test_an_empty_git_folder_inside_a_repository_is_not_its_top(repo):
    (repo.root / "src/.git").mkdir()

    Repo(repo.root / "src/auth").run("init")

    assert [path.parent for path in repo.root.rglob(".dao")] == [repo.root]
