"""The real server process, driven by the official client."""

import json
import os
import subprocess
import time
from concurrent.futures import Future
from contextlib import nullcontext
from types import SimpleNamespace

import anyio
import pytest
from mcp import types

from swarm_dao_cli.host.places import Places
from swarm_dao_cli.mcp_server import call as calling
from tests.support.mcp_client import either_version, said, talk
from tests.support.model_server import KEY, ModelServer
from tests.support.panel import outputs, reply
from tests.support.processes import alive, pids_in, wait_until
from tests.support.repo import SWARM_DAO

PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
DARK = {"title": "Add dark mode", "type": "product-feature", "description": "A dark theme, since white glares."}


@either_version
def test_with_no_runner_it_decides_in_two_steps(repo, mode):
    async def conversation(client):
        offered = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert offered["dao_list"].annotations.read_only_hint is True
        assert offered["dao_decide"].annotations.read_only_hint is False
        assert "dao_approve" not in offered

        plan = await client.call_tool("dao_decide", DARK | {"affectedPaths": ["src/auth/**"]})
        assert "===== critic =====" in plan.content[0].text
        held = await client.call_tool("dao_record_outputs", {"proposalId": 1, "outputs": json.dumps(outputs())})
        assert not held.is_error
        assert "`swarm-dao approve 1`" in held.content[0].text

        repo.run("veto", 1, "--reason", "Not this quarter.")
        refused = await client.call_tool("dao_control", {"proposalId": 1})
        assert refused.is_error
        assert "is vetoed" in refused.content[0].text

    talk(repo, conversation, mode=mode)


def test_with_a_runner_it_decides_in_one_call_and_reports_progress(repo):
    seen = []

    async def progress(_done, _total, message):
        seen.append(message)

    async def conversation(client):
        decided = await client.call_tool("dao_decide", DARK, progress_callback=progress)
        assert decided.content[0].text.startswith("**Approved**")

    talk(repo, conversation, env={"SWARM_DAO_MODEL": "exec:echo VOTE: FOR"})

    assert "critic: for" in seen


def test_a_cancelled_call_ends_its_agents_and_keeps_the_ballots_received(repo, tmp_path):
    pid = tmp_path / "pid"
    seat = f'exec:[ "$SWARM_DAO_ROLE" = critic ] && echo $$ > {pid} && exec sleep 60; echo VOTE: FOR'

    async def conversation(client):
        voted = []
        with anyio.move_on_after(60) as waiting:

            async def progress(_done, _total, message):
                voted.append(message.endswith(": for"))
                if sum(voted) == 6:
                    while not pid.exists():  # noqa: ASYNC110
                        await anyio.sleep(0.05)
                    waiting.cancel()

            await client.call_tool("dao_decide", DARK, progress_callback=progress)
        deadline = time.monotonic() + 30
        with pytest.raises(ProcessLookupError):  # noqa: PT012
            while time.monotonic() < deadline:
                await client.call_tool("dao_list")
                os.kill(int(pid.read_text()), 0)

    talk(repo, conversation, env={"SWARM_DAO_MODEL": seat})

    shown = repo.json("show", 1)
    assert (len(shown["votes"]), shown["absent"], shown["outcome"]) == (6, [], None)


@pytest.mark.slow
def test_a_run_that_is_cut_goes_on_as_the_next_result_says(shop, tmp_path):
    pid = tmp_path / "pid"
    shop.write({".dao/config.json": json.dumps({"criticalPaths": [], "checks": ["true"]})})
    shop.approved("src/**")
    worker = f"exec:[ -e {pid} ] || {{ echo $$ > {pid}; exec sleep 60; }}; echo a > src/a.txt; echo Done."
    shop.run("models", "--seat", f"worker={worker}")

    async def conversation(client):
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "dao_ship", {"proposalId": 1})
            await anyio.to_thread.run_sync(wait_until, lambda: pids_in(pid))
            calls.cancel_scope.cancel()
        assert "`dao_run action=resume`" in await said(client, "dao_list")
        await anyio.to_thread.run_sync(wait_until, lambda: [row["claim"] for row in shop.dao.signals()] == [None])
        assert "An earlier" not in await said(client, "dao_run", action="resume")

    talk(shop, conversation, tools="core", env={"SWARM_DAO_SANDBOX": "off"})

    assert shop.json("show", 1)["status"] == "executed"


@either_version
def test_the_client_is_told_of_new_tools(repo, mode):
    async def conversation(client):
        before = {tool.name for tool in (await client.list_tools()).tools}
        async with client.listen(tools_list_changed=True) if mode == "auto" else nullcontext(heard) as news:
            await said(client, "dao_config_github", owner="acme", repo="shop", enabled=True)
            with anyio.fail_after(30):
                await anext(news)
        assert "dao_github_open_pr" in {tool.name for tool in (await client.list_tools()).tools} - before

    hear, heard = anyio.create_memory_object_stream(10)
    with hear, heard:
        talk(repo, conversation, mode=mode, message_handler=hear.send)


@pytest.mark.slow
def test_a_missing_key_is_mended_by_saving_it_with_no_restart(repo):
    async def conversation(client):
        advice = await said(client, "dao_decide", **DARK, refused=True)
        assert "`swarm-dao models --key own`" in advice
        assert "exporting a key may not help" in advice
        repo.run("models", "--key", "own", stdin=KEY)
        assert "**Approved**" in await said(client, "dao_decide", **DARK)

    with ModelServer(lambda _request: reply()) as model:
        repo.run("models", "--provider", f"own={model.url}", "--key-env", "OWN_API_KEY")
        talk(repo, conversation, tools="core", env={"SWARM_DAO_MODEL": "own/m"})


def test_a_silent_call_still_reports_progress(repo, monkeypatch):
    monkeypatch.setattr(calling, "_HEARTBEAT_SECONDS", 0.01)
    seen = []

    async def follow():
        call = calling.Call(Places.around(repo.root), "dao_ship", Future(), can_ask_person=False)

        async def report_progress(step, message):
            seen.append((step, message))
            if step == 2:
                call.post(calling.Outcome("Done.", failed=False))

        with anyio.fail_after(30):
            return await call.follow(SimpleNamespace(report_progress=report_progress))

    assert anyio.run(follow).text == "Done."
    assert seen[:2] == [(1, "Still working."), (2, "Still working.")]


def started(repo, **env):
    return subprocess.Popen([SWARM_DAO, "mcp"], cwd=repo.root, env=os.environ | env, text=True, **PIPES)


def send(server, method, capabilities=None, **params):
    """A request that the official client would not make."""
    meta = {types.PROTOCOL_VERSION_META_KEY: "2026-07-28", types.CLIENT_CAPABILITIES_META_KEY: capabilities or {}}
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"_meta": meta, **params}}
    print(json.dumps(message), file=server.stdin, flush=True)


def answer_to(server, method, capabilities=None, **params):
    send(server, method, capabilities, **params)
    return json.loads(server.stdout.readline())


def test_a_bad_message_or_a_made_up_answer_is_refused_and_the_server_goes_on(repo):
    forged = {"requestState": "made up", "inputResponses": {"confirm": {"action": "accept", "content": {"yes": True}}}}
    with started(repo) as server:
        print("{", file=server.stdin)
        assert answer_to(server, "tools/call", arguments=[])["error"]["code"] == types.INVALID_PARAMS
        lapsed = answer_to(server, "tools/call", name="dao_approve", **forged)["result"]

    assert lapsed["isError"]
    assert "was not recorded" in lapsed["content"][0]["text"]


def test_a_client_that_can_only_open_addresses_has_no_form(repo):
    with started(repo) as server:
        lists = [answer_to(server, "tools/list", {"elicitation": kinds}) for kinds in ({}, {"form": {}}, {"url": {}})]

    assert ["dao_approve" in [tool["name"] for tool in it["result"]["tools"]] for it in lists] == [True, True, False]


@pytest.mark.slow
def test_a_client_that_hangs_up_leaves_no_agent_or_claim(shop, tmp_path):
    pid = tmp_path / "pid"
    shop.write({".dao/config.json": json.dumps({"criticalPaths": [], "checks": ["true"]})})
    shop.approved("src/**")

    with started(shop, SWARM_DAO_SANDBOX="off", SWARM_DAO_MODEL=f"exec:echo $$ >> {pid}; exec sleep 60") as server:
        send(server, "tools/call", name="dao_ship", arguments={"proposalId": 1})
        wait_until(lambda: pids_in(pid))
        server.stdout.close()
        server.stdin.close()
        assert (server.wait(30), server.stderr.read()) == (0, "")

    assert not any(map(alive, pids_in(pid)))
    assert [row["claim"] for row in shop.dao.signals()] == [None]
    shop.assert_nothing_left()
