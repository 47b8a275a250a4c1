"""`swarm-dao-hook`, run as a host runs it."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm_dao_cli import install, open_dao
from swarm_dao_cli.agents import hook
from swarm_dao_cli.agents.all_hosts import HOSTS
from swarm_dao_cli.agents.settings_files import hook_groups
from swarm_dao_cli.host.enforcement import quick_guard
from swarm_dao_cli.host.local import LocalHost
from swarm_dao_core import paths
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.critical_paths import checked_patterns
from swarm_dao_core.operations.enforcement.bearings import bearings, most_tokens
from tests.support.fake_secrets import token
from tests.support.governed import CONFIG, LOGIN
from tests.support.panel import PROPOSAL
from tests.support.repo import SWARM_DAO

REFUSED = f"{LOGIN} is critical"
PATCH = f"*** Begin Patch\n*** Update File: a.py\n*** Move to: {LOGIN}\n*** End Patch"


def answer(root, payload, host="claude"):
    """As one run of the hook, in this process."""
    quick_guard._project_at.cache_clear()  # noqa: SLF001
    return hook.Hook(HOSTS[host]).answer(json.dumps({"cwd": str(root), **payload}).encode())


def writing(path):
    return {"tool_name": "Write", "tool_input": {"file_path": str(path)}}


def refusal(root, path=LOGIN):
    return answer(root, writing(path)).get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def as_installed(folder, payload, host="claude", **env):
    line = hook_groups(HOSTS[host])[HOSTS[host].event]["hooks"][0]["command"]
    given = {"input": payload, "env": os.environ | env, "text": True}
    return subprocess.run(["/bin/sh", "-c", line], cwd=folder, capture_output=True, check=False, **given)


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_hosts_calls_are_denied_in_its_own_terms(shop):
    claudes = ("hookSpecificOutput", "permissionDecision")
    shell = {"command": "rm login.py"}
    for host, keys, payload in [
        ("claude", claudes, writing(shop.root / LOGIN)),
        ("claude", claudes, {"tool_name": "NotebookEdit", "tool_input": {"notebook_path": LOGIN}}),
        ("codex", claudes, {"tool_name": "apply_patch", "tool_input": {"command": PATCH}}),
        ("codex", claudes, {"tool_name": "Bash", "tool_input": shell, "cwd": str(shop.root / "src/auth")}),
        ("gemini", ["decision"], {"tool_name": "replace", "tool_input": {"file_path": LOGIN}}),
        ("gemini", ["decision"], {"tool_name": "run_shell_command", "tool_input": shell | {"dir_path": "src/auth"}}),
        ("claude", ["permission"], {"cursor_version": "1", "tool_name": "Delete", "tool_input": {"path": LOGIN}}),
        ("claude", ["permission"], {"hook_event_name": "beforeShellExecution", "command": f"rm {LOGIN}"}),
        ("claude", ["permissionDecision"], {"toolName": "edit", "toolArgs": json.dumps({"path": LOGIN})}),
        ("claude", ["permissionDecision"], {"toolName": "apply_patch", "toolArgs": PATCH}),
    ]:  # fmt: skip
        said = decision = answer(shop.root, payload, host)
        for key in keys:
            decision = decision[key]
        assert (decision, REFUSED in str(said)) == ("deny", True), payload


def test_the_record_and_every_hosts_settings_are_guarded_and_other_files_are_not(shop):
    ours = [file for host in HOSTS.values() for file in (host.hooks_file, host.servers_file)]
    for path in (*ours, ".claude/settings.local.json", ".cursor/hooks.json", ".github/hooks/a.json", "opencode.jsonc"):
        assert "no approved governance-change covers it" in refusal(shop.root, path)
    assert "never edited by hand" in refusal(shop.root, ".dao/local/guard-grants.json")
    assert not any(refusal(shop.root, path) for path in ("src/author.py", ".claude/commands/a.md", "../outside/.env"))
    assert answer(shop.root, {"tool_name": "Read", "tool_input": {"file_path": LOGIN}}) == {}


def test_an_edit_is_judged_from_outside_the_project_and_in_its_other_worktrees(shop, tmp_path):
    shop.git("worktree", "add", "-q", "other")
    assert REFUSED in refusal(tmp_path, shop.root / LOGIN)
    assert REFUSED in refusal(shop.root, f"other/{LOGIN}")
    shop.granted()  # which that worktree's copy of the log lacks
    assert not refusal(shop.root, f"other/{LOGIN}")


def _veto(shop, uid, _monkeypatch):
    shop.dao().veto(uid, reason="No.")


def _veto_elsewhere(shop, uid, _monkeypatch):
    shop.dao().project.watch.note_end(uid, "vetoed")


def _damage(shop, uid, _monkeypatch):
    file = max((shop.root / ".dao/log" / uid).iterdir())
    file.write_text(file.read_text().replace("Maintainer", "Maintainor"))


def _drop_the_approver(shop, _uid, _monkeypatch):
    shop.configure(approvers={})


def _supersede(shop, uid, _monkeypatch):
    dao = shop.dao()
    later = dao.propose(**PROPOSAL | {"affected_paths": ["src/payment/a.py"], "supersedes": uid})
    dao.approve(dao.deliberate(later.uid).uid)


def _lapse(_shop, _uid, monkeypatch):
    """The grant has a minute left, which is less than a kept answer may last."""
    later = time.time() + 120
    monkeypatch.setattr(time, "time", lambda: later)
    monkeypatch.setattr(LocalHost, "now", lambda _self: datetime.fromtimestamp(later, UTC))


@pytest.mark.parametrize("end", [_veto, _veto_elsewhere, _damage, _drop_the_approver, _supersede, _lapse])
def test_a_kept_grant_ends_when_the_grant_does(shop, end, monkeypatch):
    uid = shop.granted(days=-14 + 1 / 1440 if end is _lapse else 0)
    assert [refusal(shop.root) for _ in range(3)] == [""] * 3
    end(shop, uid, monkeypatch)
    assert REFUSED in refusal(shop.root)
    assert open_dao(shop.root).guard([LOGIN])[0].message in refusal(shop.root)


@pytest.mark.slow
def test_a_kept_grant_ends_when_its_change_lands(shop):
    uid = shop.granted()
    shop.write({LOGIN: "changed\n"})
    shop.approve_change(uid)
    assert [refusal(shop.root) for _ in range(3)] == [""] * 3
    shop.git("branch", "-f", "main")
    assert "has landed" in refusal(shop.root)


def test_a_repeated_edit_loads_neither_typer_nor_the_rules(shop):
    def loaded(path):
        command = [sys.executable, "-X", "importtime", f"{SWARM_DAO}-hook", "claude"]
        sent = json.dumps(writing(path))
        done = subprocess.run(command, input=sent, cwd=shop.root, capture_output=True, text=True, check=True)
        assert done.stdout == "{}"
        return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}

    shop.granted("src/auth/**")
    assert loaded(LOGIN) & {"attrs", "typer"} == {"attrs"}
    assert not loaded("src/auth/other.py") & {"attrs", "typer"}
    assert not loaded("src/theme.py") & {"attrs", "typer", "pathspec", "sqlite3", "subprocess", "tree_sitter"}


_PARTS = st.lists(st.sampled_from([*"aB/*?[]!. É", "**", "/**/", "[a-c]", "\\["]), min_size=1, max_size=6).map("".join)


@pytest.mark.filterwarnings("ignore:Possible nested set")
@given(_PARTS, st.lists(st.lists(st.text("abAB[].é ", min_size=1, max_size=3), min_size=1, max_size=3).map("/".join)))
def test_the_sieve_agrees_with_the_matcher(pattern, names):
    with suppress(InputError):
        critical = checked_patterns([pattern])
        for name in (*names, pattern.strip("/!").replace("*", "a").replace("?", "b")):
            if name == paths.normalise(name).lstrip("/"):
                assert paths.may_be_critical(paths.sieve_of(critical), name) == paths.is_critical(critical, name)


@pytest.mark.parametrize("fault", ["missing", "crashes", "hangs"])
def test_a_hook_that_cannot_answer_denies_only_in_enforce_mode(repo, tmp_path, fault):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("sh", "cat", "tr", "grep", "sleep"):
        (programs / name).symlink_to(shutil.which(name))
    scripts = {"timeout": f'shift; exec {shutil.which("timeout")} 0.2 "$@"'}  # the real one, with less patience
    scripts |= {} if fault == "missing" else {"swarm-dao-hook": "exit 1" if fault == "crashes" else "sleep 400"}
    for name, script in scripts.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)

    for config, code in [
        (b'{"mode":\r\n "Enforce"}', 2),
        ('{"mode": "enforce"}'.encode("utf-16"), 2),
        (b'{"mode": "suggest", "criticalPaths": ["enforcement/**"]}', 0),
    ]:
        repo.write({CONFIG: config})
        done = as_installed(repo.root / "src", "{}", PATH=str(programs))
        assert (done.returncode, "is missing or failed" in done.stderr) == (code, bool(code))
    assert as_installed(tmp_path, "{}", PATH=str(programs)).returncode == 0


def test_the_hook_gives_up_by_itself(shop):
    program = "from swarm_dao_cli.agents import hook; hook.PATIENCE_SECONDS = 0.1; hook.main()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, "gemini"], cwd=shop.root, **pipes) as waiting:
        assert json.load(waiting.stdout)["decision"] == "deny"


@pytest.mark.parametrize(("mode", "denied"), [("enforce", True), ("opt-in", False)])
def test_a_broken_payload_or_config_denies_only_in_enforce_mode(repo, mode, denied):
    repo.write({CONFIG: json.dumps({"mode": mode, "criticalPaths": ["src/enforcement/**"]})})
    assert ("guard failed" in as_installed(repo.root, "not JSON").stdout) is denied
    assert ("names no path" in str(answer(repo.root, {"tool_name": "Write", "tool_input": {}}))) is denied
    repo.write({CONFIG: f'{{"mode": "{mode}",}}'})
    assert (f"mends {CONFIG}" in refusal(repo.root, "README.md")) is denied


@pytest.mark.slow
def test_an_agent_starts_with_the_mode_the_paths_the_grants_and_the_findings(shop):
    shop.granted("src/auth/**")
    shop.dao().veto(shop.granted("src/payment/**"), reason="No.")
    shop.publish()
    shop.write({"src/sample.py": f"SAMPLE = '{token('sample')}'\n"})
    shop.dao(model=None).review(checks=["true"])

    said = answer(shop.root, {"hook_event_name": "SessionStart"})["hookSpecificOutput"]["additionalContext"]

    mode, critical, grants, findings = said.splitlines()
    assert "enforce mode" in mode
    assert "src/auth/**, src/payment/**" in critical
    assert grants.endswith(": #1 (src/auth/**)")
    assert findings.endswith("src/sample.py:1")


def test_a_long_list_is_cut_and_says_so(repo):
    repo.write({CONFIG: json.dumps({"mode": "enforce", "criticalPaths": [f"源/{n}/**" for n in range(300)]})})
    said = bearings(open_dao(repo.root))
    assert "294 more" in said
    assert most_tokens(said) < 180  # which leaves each other list its 60


@pytest.mark.parametrize("host", HOSTS)
def test_a_denial_names_the_tool_only_where_our_server_is_installed(shop, host):
    tool, given = HOSTS[host].sample_edit(LOGIN)
    call = {"tool_name": tool, "tool_input": given}
    assert "Run `swarm-dao decide" in str(answer(shop.root, call, host))
    install(shop.root, [host])
    assert "Run the tool `dao_decide` (if you lack it, `swarm-dao decide" in str(answer(shop.root, call, host))
