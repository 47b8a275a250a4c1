"""`install`, `uninstall`, and what `doctor` says of them."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm_dao_cli import install, open_dao, uninstall
from swarm_dao_cli.agents import json_text
from swarm_dao_cli.agents.all_hosts import HOSTS
from swarm_dao_cli.agents.health import diagnose_host
from swarm_dao_cli.agents.settings_files import has_hooks, settings_in
from swarm_dao_core import InputError

CLAUDE, GEMINI, CODEX = ".claude/settings.json", ".gemini/settings.json", ".codex/config.toml"
JOB, COMMIT = ".github/workflows/swarm-dao.yml", "ab" * 20
SOURCE = f"https://user:password@github.com/team/swarm-dao.git@{COMMIT}"
OWN_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
OWN = {"model": "é", "hooks": {"PreToolUse": [OWN_HOOK], "Stop": []}, "mcpServers": {"other": {"command": "x"}}}


def files(root):
    found = {path.relative_to(root).as_posix(): path for path in root.rglob("*")}
    shown = (name for name in found if not name.startswith(".git/") or name.startswith(".git/hooks"))
    return {name: found[name].is_file() and found[name].read_bytes() for name in shown}


@pytest.mark.slow
def test_install_finds_what_is_used_can_be_repeated_and_gives_the_old_bytes_back(repo, home):
    repo.git("remote", "add", "origin", "git@github.com:team/shop.git")
    repo.write({CLAUDE: json.dumps(OWN, indent=3), CODEX: "model = 'x' # mine", "GEMINI.md": "", "opencode.json": "{}"})
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\n", ".mcp.json": '{"mcpServers": {}}'})
    before = files(repo.root)

    planned = install(repo.root, source=SOURCE, dry_run=True)
    assert files(repo.root) == before
    shown = repo.run("install", "--source", SOURCE).stdout
    after = files(repo.root)

    assert [outcome.host for outcome in planned] == ["claude", "codex", "gemini", "opencode", "git", "ci"]
    changed = {
        str(repo.root / name): data.decode() for name, data in after.items() if data and data != before.get(name)
    }
    assert {str(edit.file): edit.after for outcome in planned for edit in outcome.edits} == changed
    assert f"changed {CLAUDE}" in shown
    assert "+[mcp_servers.dao]" in shown
    assert f"uses: team/swarm-dao@{COMMIT}\n" in after[JOB].decode()
    shared = "".join(text for name, text in changed.items() if "/.git/" not in name)
    assert not any(str(place) in shared for place in (repo.root, home, os.environ["PATH"].split(":")[0], "password@"))
    assert tomllib.loads(after[CODEX].decode())["mcp_servers"]["dao"]["required"]
    assert not any(outcome.edits for outcome in install(repo.root, source=SOURCE))
    assert repo.json("uninstall", "--dry-run")["dryRun"]
    assert files(repo.root) == after
    uninstall(repo.root)
    assert files(repo.root) == before


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(OWN),
        json.dumps(OWN, indent="\t").replace("\n", "\r\n"),
        "\ufeff" + json.dumps(OWN, indent=7) + "\n\n",
        '// mine\n{\n  "url": "http://a/*b*/", /* } */\n  "hooks": {"BeforeTool": [1]} // last\n}\n',
        '{\n  "model": "x",\n}',
    ],
)
def test_a_file_keeps_its_form_even_in_a_clone_that_has_no_receipt(repo, text):
    repo.write({GEMINI: text})
    install(repo.root, ["gemini"])
    written = (repo.root / GEMINI).read_bytes()
    assert has_hooks(settings_in(repo.root / GEMINI), HOSTS["gemini"])
    assert written.count(b"\r\n") in {0, written.count(b"\n")}
    shutil.rmtree(repo.root / ".git/swarm-dao")
    uninstall(repo.root)
    assert (repo.root / GEMINI).read_bytes() == text.encode()


_VALUES = st.recursive(
    st.text('a"/\\,{', max_size=3), lambda inner: st.lists(inner) | st.dictionaries(st.text("ab"), inner), max_leaves=6
)


@given(st.dictionaries(st.text("ab"), _VALUES, min_size=1), st.sampled_from([None, 0, 2, "\t"]))
@pytest.mark.slow
def test_removing_undoes_adding(settings, indent):
    text = json.dumps(settings, indent=indent)
    more = json_text.added(text, ("hooks", "event"), {"x": [1]})
    assert json.loads(more) == settings | {"hooks": {"event": [{"x": [1]}]}}
    assert json_text.removed(more, ("hooks", "event", 0)) == text


def test_uninstall_keeps_what_the_user_has_added_since(repo):
    install(repo.root, ["claude", "codex"])
    settings = settings_in(repo.root / CLAUDE) | {"model": "x"}
    settings["hooks"]["PreToolUse"][0]["hooks"] += OWN_HOOK["hooks"]
    skill = ".claude/skills/swarm-dao/SKILL.md"
    repo.write(
        {CLAUDE: json.dumps(settings), CODEX: (repo.root / CODEX).read_text() + "[mine]\na = 1\n", skill: "Mine"}
    )
    assert not any(outcome.edits for outcome in install(repo.root, ["claude", "codex"]))

    uninstall(repo.root)

    kept = {"matcher": HOSTS["claude"].tools, "hooks": OWN_HOOK["hooks"]}
    assert settings_in(repo.root / CLAUDE) == {"hooks": {"PreToolUse": [kept]}, "model": "x"}
    assert (repo.root / CODEX).read_text() == "[mine]\na = 1\n"
    assert repo.git("ls-files", "-o").split() == [CLAUDE, skill, CODEX]


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        (GEMINI, '{"a": }', "line 1 column 7"),
        (GEMINI, "[]", "not a JSON object"),
        (GEMINI, '{"hooks": []}', "hooks is not an object"),
        (GEMINI, '{"hooks": {}, "hooks": {}}', "given twice"),
        (GEMINI, "{}".encode("utf-16"), "not UTF-8"),
        (GEMINI, '{"mcpServers": {"dao": {"command": "x"}}}', "another MCP server"),
        (CODEX, "mcp_servers = {}", "written in braces"),
    ],
)
def test_a_file_that_cannot_be_merged_stops_everything(repo, file, text, cause):
    repo.write({file: text})
    before = files(repo.root)
    with pytest.raises(InputError, match=f"{file}.*{cause}"):
        install(repo.root, HOSTS)
    assert files(repo.root) == before


def test_what_needs_a_person_is_said_and_nothing_is_written_outside(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.root / ".gemini").symlink_to(tmp_path / "outside")
    repo.write({".gitlab-ci.yml": "", CLAUDE: "{} // mine"})

    said = {it["host"]: it["problem"] for it in repo.json("install", "claude", "gemini", "ci", code=3)["hosts"]}

    assert "has comments, so Claude Code cannot read it" in said["claude"]
    assert "leads out of the repository" in said["gemini"]
    assert "protected project" in said["ci"]
    assert not list((tmp_path / "outside").iterdir())
    with pytest.raises(InputError, match='Did you mean "claude"'):
        install(repo.root, ["cluade"])


def test_bitbuckets_job_is_pinned_and_is_still_ours_when_the_pin_moves(repo):
    repo.git("remote", "add", "origin", "https://bitbucket.org/team/shop")
    [[job]] = (outcome.edits for outcome in install(repo.root, ["ci"], source=SOURCE))
    assert f'"git+https://github.com/team/swarm-dao.git@{COMMIT}"' in job.after
    job.file.write_text(job.after.replace(COMMIT, "cd" * 20))
    uninstall(repo.root)
    assert not job.file.exists()


@pytest.fixture
def examine(repo, tmp_path, monkeypatch):
    """Doctor reads these two hosts' settings. Their programs answer nothing."""
    repo.write({".dao/config.json": '{"mode": "enforce"}'})
    install(repo.root, HOSTS)
    for name in ("claude", "gemini"):
        (tmp_path / name).symlink_to(shutil.which("false"))
    others = [folder for folder in os.environ["PATH"].split(os.pathsep) if not shutil.which("codex", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), *others]))
    return lambda name: diagnose_host(HOSTS[name], open_dao(repo.root), repo.root)


def test_doctor_tries_each_guard(repo, examine, home):
    assert "--skip-trust" in examine("gemini").detail
    (home / ".gemini").mkdir()
    (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(repo.root.parent): "TRUST_FOLDER"}))
    for found in map(examine, ("codex", "gemini")):
        assert (found.status, "denied a trial edit" in found.detail) == ("ok", True)
    silent = examine("claude")
    assert (silent.status, f"accepts {CLAUDE} is unknown" in silent.detail) == ("warning", True)


@pytest.mark.parametrize(
    ("host", "file", "old", "new", "said"),
    [
        ("claude", ".claude/settings.local.json", "", '{"disableAllHooks": true}', "turns the guard off"),
        ("claude", CLAUDE, "Write|", "", "did not judge"),
        ("codex", ".codex/hooks.json", "swarm-dao-hook codex", "swarm-dao-hook gemini", "did not judge"),
        ("gemini", GEMINI, '"hooks": {', '"hooksConfig": {"enabled": false}, "hooks": {', "turns the guard off"),
    ],
)
def test_doctor_fails_a_guard_that_would_not_fire(repo, examine, host, file, old, new, said):
    repo.write({file: (repo.root / file).read_text().replace(old, new, 1) if old else new})
    found = examine(host)
    assert (found.status, said in found.detail) == ("failed", True)


@pytest.mark.parametrize(("own", "again"), [(None, False), (None, True), ("#!/bin/sh\necho mine\n", False)])
def test_uninstall_finds_the_hook_that_the_pre_commit_framework_moved(repo, own, again):
    hooks = repo.root / ".git/hooks"
    repo.write({".git/hooks/pre-commit": own} if own else {})
    install(repo.root, ["git"])
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo.root, check=True)
    frameworks = (hooks / "pre-commit").read_text()
    if again:
        install(repo.root, ["git"])

    [outcome] = uninstall(repo.root)

    assert hooks / "pre-commit.legacy" in [edit.file for edit in outcome.edits]
    left = {file.name: file.read_text() for file in hooks.glob("pre-commit*") if file.suffix != ".sample"}
    assert left == {"pre-commit": frameworks} | ({"pre-commit.legacy": own} if own else {})


def test_install_and_doctor_name_the_files_that_git_ignores_with_a_cure_that_works(repo, examine):
    assert "Git ignores" not in repo.run("install", "claude", "opencode").stdout
    repo.write({".gitignore": ".claude/\n"})

    said, found = repo.run("install", "claude").stdout, examine("claude")

    cure = re.search("`git (add -f .+?)`", said)[1]
    assert f"Git ignores {CLAUDE}" in found.detail
    assert cure in found.fix
    repo.git(*cure.split())
    assert "Git ignores" not in repo.run("install", "claude").stdout + examine("claude").detail


@pytest.mark.parametrize("servers", ["{}\n", '{"mcpServers": {}}'])
def test_uninstall_with_no_receipt_keeps_the_empty_settings_that_git_shows_were_the_teams(repo, servers):
    repo.write({".mcp.json": servers, CLAUDE: '{"hooks": {}, "model": "x"}'})
    repo.commit()
    before = files(repo.root)
    install(repo.root, HOSTS)
    repo.commit()
    shutil.rmtree(repo.root / ".git/swarm-dao")

    uninstall(repo.root)

    assert files(repo.root) == before


def test_install_is_brief_and_a_dry_run_shows_every_line(repo):
    repo.write({CLAUDE: json.dumps(OWN, indent=2), GEMINI: json.dumps(OWN, indent=2)})

    whole, brief = (repo.run("install", *HOSTS, *more).stdout for more in (["--dry-run"], []))

    assert whole.count("uv tool install .") == len(HOSTS)
    assert brief.count("more lines") == 2
    assert len(brief.splitlines()) < 35
