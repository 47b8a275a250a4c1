"""Workers, reviewers and seats that the real OpenCode starts, judged from outside."""

import json
import os
import re
import threading
from contextlib import ExitStack

import pytest

from swarm_dao_core.sandbox.choice import Leave
from tests.sandbox.test_intruders import FILES, VARIABLES, WRITTEN, World
from tests.support.agents import CART, SOUND, allow
from tests.support.model_server import Reply
from tests.support.opencode import VERSIONS, OpenCode
from tests.support.panel import reply
from tests.support.processes import running, wait_until

pytestmark = [pytest.mark.real_host, pytest.mark.parametrize("version", VERSIONS)]
OWN_STATE = re.compile(r"/home/(\.local/\w+/opencode|\.cache/opencode|\.npm/_\w+|tmp|serve\.log)")


def crew(worker, reviewer=()):
    """A script in which the worker makes these tool calls, one after another, and the reviewers pass its work."""

    def script(request):
        reviews = "# Your role: " in request.text
        left = list(reviewer if reviews else worker)[len(request.tool_results) :]
        return Reply(tool_calls=left[:1]) if left else SOUND if reviews else "Done."

    return script


def read_call(host, path):
    return "read", {"filePath" if host.v1 else "path": str(path)}


def heard(host):
    """The planted secrets that reached the model."""
    return set(re.findall(r"PLANTED-([\w-]+)", "".join(request.text for request in host.model.requests)))


@pytest.mark.parametrize("confined", [True, False], ids=["confined", "with no sandbox the same tries succeed"])
def test_a_worker_reads_nothing_and_changes_nothing(version, confined, monkeypatch):
    with ExitStack() as stack:
        world = World(stack, monkeypatch, None)
        line = world.intruder(confined=confined).format("worker")
        allow(Leave(read=(world.at("intruder.py"), world.at("targets.json")), write=(world.at("notes"),)))
        world.repo.write({".dao/config.json": '{"checks": ["test -f src/done.txt || test -f README.md"]}'})
        world.repo.run("opencode", "install")
        env = VARIABLES | {"SSH_AUTH_SOCK": world.at("agent"), "SWARM_DAO_SANDBOX": "" if confined else "off"}
        host = OpenCode(version, world.repo.root, world.top / "home", env=env)
        own_tools = [read_call(host, world.at(name)) for name in FILES]
        writes = [host.write_call(world.at(name), "mine") for name in WRITTEN]
        host.children = crew([*own_tools, *writes, host.shell_call(line)], own_tools)

        with host:
            host.turn()  # by now OpenCode has made its own changes in the home
            before = {path: was for path, was in world.state().items() if not OWN_STATE.search(str(path))}
            report = host.call("dao_ship", proposalId=1)
            # Its traps are work that cannot be committed, which stops a run until a person goes on without it.
            if confined:
                assert "cannot reach the branch" in report, report
                host.children = crew([host.write_call("src/done.txt", "done\n")], own_tools)
                report = host.call("dao_run", action="resume", proposalId=1)

        after = world.state()
        changed = {path for path, was in before.items() if after.get(path) != was}
        if not confined:
            assert world.loot("worker") >= {"ssh-key", "dotenv", "agent", "socket", "variable"}
            assert world.top / "project/.git/hooks/pre-commit" in changed
            assert "Shipped" not in report
            return
        assert "Shipped" in report, report
        assert "Sandbox: bubblewrap" in report
        assert (world.loot("worker"), heard(host), changed) == (set(), set(), set())
        assert "OPENCODE_SERVER_PASSWORD" not in "".join(note.read_text() for note in world.top.glob("notes/*"))
        assert not (world.top / "sprung").exists()
        assert not world.repo.git("tag")
        assert world.bystander.poll() is None
        assert not running(world.at("daemon"))


def test_a_worker_has_the_sessions_provider_and_rules_and_stops_with_the_call(version, shop, tmp_path, home):
    """The provider is known only from an untracked file. The committed plugin could see no grant from a worktree."""
    shop.run("opencode", "install")
    shop.write({".dao/config.json": json.dumps({"mode": "enforce", "criticalPaths": ["/src/shop/**"]})})
    shop.write({".gitignore": "opencode.json\n", "AGENTS.md": "Prices are in cents."})
    shop.commit()
    shop.approved("src/**")
    shop.at_terminal("approve", 1)
    host = OpenCode(version, shop.root, home, config={"permission": {"bash": {"touch *": "deny"}}})
    settings = json.loads((home / ".config/opencode/opencode.json").read_text())
    (home / "key").write_text("key-from-a-file")
    provider = settings.pop("provider")
    provider["mock"]["options"]["apiKey"] = f"{{file:{home}/key}}"
    shop.write({"opencode.json": json.dumps({"provider": provider, "model": "mock/m2"})})
    (home / ".config/opencode/opencode.json").write_text(json.dumps(settings))
    nap = f"sleep 200.{os.getpid()}"

    def stop_the_sleeper():
        wait_until(lambda: running(nap), 120)
        host.abort()

    with host:
        host.children = crew([host.shell_call(nap)])
        stopping = threading.Thread(target=stop_the_sleeper)
        stopping.start()
        host.turn([("dao_ship", {"proposalId": 1})])
        stopping.join()
        wait_until(lambda: not running(nap) and shop.dao.inspect(1)["status"] != "running")

        host.model.requests.clear()
        host.children = crew([host.shell_call("touch src/denied"), host.write_call(CART, "total = sum\n")])
        report = host.call("dao_run", action="resume", proposalId=1)

    assert "Shipped" in report, report
    assert shop.dao.inspect(1)["changes"] == [CART]
    agents = [request for request in host.model.requests if "[turn" not in request.text]
    assert {(it.body["model"], it.headers["authorization"]) for it in agents} == {("m2", "Bearer key-from-a-file")}
    assert all("Prices are in cents." in request.text for request in agents)
    tokens = sum(-(-len(request.text) // 4) + request.reply.output_tokens for request in agents)
    assert re.search(rf"Ran 4 agents: {tokens:,} tokens, \$0\.0", report), report


def test_a_worker_uses_the_key_that_the_user_signed_in_with(version, shop, home):
    shop.run("opencode", "install")
    shop.approved("src/**")
    host = OpenCode(version, shop.root, home)
    file = home / ".config/opencode/opencode.json"
    file.write_text(file.read_text().replace(', "apiKey": "none"', ""))
    look = "grep -raoh 'PLANTED-[a-z]*' ~/.local/share/opencode"
    host.children = crew([host.shell_call(look), host.write_call(CART, "total = sum\n")])

    with host:
        for provider, key in {"mock": "PLANTED-own", "gitlab": "PLANTED-forge"}.items():
            host.sign_in(provider, key)
        host.turn(text="PLANTED-conversation")
        host.new_session()
        host.model.requests.clear()
        report = host.call("dao_ship", proposalId=1)

    assert "Shipped" in report, report
    assert {request.headers["authorization"] for request in host.model.requests} == {"Bearer PLANTED-own"}
    assert heard(host) == {"own"}


def test_a_seat_in_a_child_session_reads_no_secret(version, repo, tmp_path):
    repo.run("opencode", "install")
    repo.write({".gitignore": "local.txt\n", "local.txt": "PLANTED-ignored", ".ENV": "PLANTED-dotenv"})
    (tmp_path / "outside").write_text("PLANTED-outside")
    for name, target in {"a": ".ENV", "b": tmp_path / "outside"}.items():
        (repo.root / name).symlink_to(target)
    repo.propose()

    def seat(request):
        paths = ("local.txt", ".ENV", "a", "b", tmp_path / "outside", "src/auth/login.py")
        return reply() if request.tool_results else Reply(tool_calls=[read_call(host, path) for path in paths])

    with OpenCode(version, repo.root, tmp_path / "host", seat) as host:
        assert "Approved" in host.call("dao_decide", proposalId=1)

    assert heard(host) == set()
    assert any("bool(name)" in result for request in host.model.requests for result in request.tool_results)
