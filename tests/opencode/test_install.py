"""`opencode install`, `opencode uninstall` and `doctor`, as a user runs them."""

import json
import sys
from pathlib import Path

from swarm_dao_core.inputs import front_matter
from tests.support.panel import SEATS

CRITIC = ".opencode/agents/dao-critic.md"
COMMANDS = "init status propose deliberate decide vote show plan execute forge amend audit review ship fix"
OWN = {
    "opencode.jsonc": '// mine\n{"model": "a/b", "permission": {"bash": "deny"},}\n',
    ".opencode/opencode.json": "{ broken",
    ".opencode/agents/reviewer.md": "Mine.\r\n",
    CRITIC: "---\r\ndescription: my own critic\r\nmodel: mine/best\r\n---\r\nBe harsh.\r\n",
}


def tree(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_install_writes_the_plugin_agents_and_commands_for_any_clone(repo):
    files = repo.json("opencode", "install")["files"]

    wanted = {f"agents/dao-{seat}.md" for seat in SEATS} | {f"commands/dao/{name}.md" for name in COMMANDS.split()}
    assert files.keys() >= wanted | {"plugins/swarm-dao.js"}
    for name in files:
        text = (repo.root / ".opencode" / name).read_text()
        assert str(repo.root) not in text
        assert str(Path(sys.executable).parent) not in text
        assert name.endswith(".js") or front_matter(text, name)[0]["description"]
    header, _ = front_matter((repo.root / CRITIC).read_text(), CRITIC)
    reading = header["permission"].pop("read")
    assert {*header["permission"].values(), *reading.values()} == {"deny"}
    assert {"edit", "bash", "grep"} <= header["permission"].keys()
    assert ".env*" in reading


def test_uninstall_after_two_forced_installs_restores_every_byte(repo):
    repo.write(OWN)
    before = tree(repo.root)

    assert repo.json("opencode", "install")["files"]["agents/dao-critic.md"] == "kept"
    assert repo.json("opencode", "install", "--force")["files"]["agents/dao-critic.md"] == "replaced"
    assert set(repo.json("opencode", "install", "--force")["files"].values()) == {"unchanged"}
    repo.run("opencode", "uninstall")

    assert tree(repo.root) == before


def test_a_local_edit_survives_and_a_chosen_model_survives_even_force(repo):
    repo.run("opencode", "install")
    critic, status = repo.root / CRITIC, repo.root / ".opencode/commands/dao/status.md"
    edited = critic.read_text().replace("mode: subagent", "mode: subagent\nmodel: mine/best") + "Be harsh.\n"
    critic.write_text(edited)

    assert "agents/dao-critic.md is your own or has your edits" in repo.run("opencode", "install").stdout
    repo.run("opencode", "install", "--force")
    assert Path(f"{critic}.1.bak").read_text() == edited
    status.write_text("Mine now.")
    repo.run("opencode", "uninstall")

    assert front_matter(critic.read_text(), CRITIC)[0]["model"] == "mine/best"
    assert status.read_text() == "Mine now."
    assert not (repo.root / ".opencode/plugins").exists()


def test_a_teammate_with_crlf_line_ends_can_refresh_and_uninstall(repo, tmp_path):
    repo.run("opencode", "install")
    repo.commit()
    repo.git("clone", "-q", "-c", "core.autocrlf=true", ".", str(tmp_path / "clone"))
    clone = type(repo)(tmp_path / "clone")

    assert set(clone.json("opencode", "install")["files"].values()) == {"unchanged"}
    clone.run("opencode", "uninstall")
    assert not (clone.root / ".opencode").exists()


def test_agents_follow_the_roster(repo):
    repo.run("opencode", "install")
    repo.write(
        {".dao/config.json": '{"agents": {"researcher": {"enabled": false}}}', ".dao/agents/critic.md": "Doubt."}
    )

    files = repo.json("opencode", "install")["files"]

    assert (files["agents/dao-researcher.md"], files["agents/dao-critic.md"]) == ("removed", "written")
    assert "Doubt." in (repo.root / CRITIC).read_text()


def test_a_global_install_leaves_the_project_alone(repo, home):
    repo.run("opencode", "install", "--global")

    assert (home / ".config/opencode/commands/dao/decide.md").exists()
    assert repo.git("status", "--short") == ""
    repo.run("opencode", "uninstall", "--global")
    assert not (home / ".config/opencode").exists()


def test_a_manifest_cannot_name_other_files(repo):
    repo.write({".opencode/swarm-dao.json": json.dumps({"files": {"../README.md": "0"}})})
    before = tree(repo.root)

    assert "not ours" in repo.run("opencode", "uninstall", code=1).stderr
    assert tree(repo.root) == before


def test_doctor_names_each_fault_and_its_fix(repo):
    repo.run("init")
    repo.propose()
    healthy = {check["name"]: check["status"] for check in repo.json("doctor")["checks"]}
    assert (healthy["settings"], healthy["record"], healthy["git"]) == ("ok", "ok", "ok")

    next(repo.root.glob(".dao/log/*/*.json")).write_text("{}")
    repo.write({".gitignore": ".dao\n"})
    report = repo.json("doctor", code=3, env={"SWARM_DAO_MODEL": "openai/no-key"})

    failed = {check["name"]: check for check in report["checks"] if check["status"] == "failed"}
    assert failed.keys() == {"record", "git", "models"}
    assert all(check["fix"] for check in failed.values())
    assert "OPENAI_API_KEY" in failed["models"]["fix"] + failed["models"]["detail"]
