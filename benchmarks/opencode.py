"""The bridge on large records, and deciding inside the real OpenCode (run .ci/install/opencode.sh first)."""

import json
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.bridge import BridgeProcess
from tests.support.model_server import Reply
from tests.support.opencode import VERSIONS, OpenCode
from tests.support.panel import SEATS, outputs, reply
from tests.support.repo import Repo

PACE = {"delay": 0.5, "tokens_per_second": 60}
BALLOT = reply(reasoning="The change is small, the criteria can be tested, and nothing else depends on it. " * 8)
PROPOSAL = {"title": "Check names", "type": "technical-change", "description": "An empty name must not log in."}


def measure(bench):
    for size in bench.sizes:
        through_the_bridge(bench, size)
    for version in VERSIONS:
        in_opencode(bench, version)


def through_the_bridge(bench, size):
    """Round trips on the bridge's pipes, as the plugin makes them."""
    repo = bench.project(size)
    config = repo.root / ".dao" / "config.json"
    before = config.read_text()
    config.write_text(json.dumps(json.loads(before) | {"mode": "enforce"}))
    with BridgeProcess(repo.root, confirm={"agreed": True, "shownMs": 5000}) as bridge:

        def tool(name, **arguments):
            result = bridge.tool(name, **arguments)
            assert not result["failed"], result["text"]
            return re.search(r"proposal (\d+)|$", result["text"])[1]

        granted = tool("dao_propose", **PROPOSAL, affectedPaths=["src/auth/login.py"])
        tool("dao_record_outputs", proposalId=granted, outputs=outputs())
        tool("dao_approve", proposalId=granted)
        edits = {"ordinary": "src/theme.py", "granted": "src/auth/login.py", "refused": "src/payment/card.py"}
        for kind, path in edits.items():
            assert bool(bridge.guard("write", filePath=path)) == (kind == "refused")
            took = bench.call(lambda path=path: bridge.guard("write", filePath=path), runs=200)
            bench.report(f"Guard, {kind} edit, {size:,} proposals", took, "ms", at_most=2)

        undecided = tool("dao_propose", **PROPOSAL)
        calls = {
            "dao_show": {"proposalId": granted},
            "dao_list": {},
            "dao_propose": PROPOSAL,
            "dao_vote": {"proposalId": undecided, "position": "for", "explanation": "Yes."},
        }
        for name, arguments in calls.items():
            took = bench.call(lambda name=name, arguments=arguments: tool(name, **arguments), runs=15)
            bench.report(f"`{name}`, {size:,} proposals", took, "ms", at_most=15 if size <= 1000 else 50)
        tool("dao_withdraw", proposalId=granted)
    config.write_text(before)


def in_opencode(bench, version):
    repo = Repo.create(bench.folder())
    repo.run("opencode", "install")
    with OpenCode(version, repo.root, bench.folder(), lambda _request: Reply(BALLOT, **PACE)) as host:

        def timed(*steps):
            """The seconds of a whole turn on a new proposal, and the assistant's requests."""
            number = repo.propose(title=f"Add theme {len(host.model.requests)}")
            host.new_session()
            start = time.monotonic()
            requests = host.turn(*(lambda request, step=step: step(number, request) for step in steps))
            seconds = time.monotonic() - start
            assert repo.json("show", number)["outcome"] == "approved"
            return seconds, requests

        def decide(number, _request):
            return [("dao_decide", {"proposalId": number})]

        def deliberate(number, _request):
            return [("dao_deliberate", {"proposalId": number})]

        def spawn(_number, request):
            _, *parts = re.split(r"===== (\S+) =====\n", request.tool_results[-1].rpartition("Next:")[0])
            plan = dict(zip(parts[::2], parts[1::2], strict=True))
            return [host.subagent_call(f"dao-{seat}", plan["brief"] + plan[seat]) for seat in SEATS]

        def record(number, _request):
            relayed = [{"agentId": seat, "content": BALLOT} for seat in SEATS]
            return [("dao_record_outputs", {"proposalId": number, "outputs": relayed})]

        timed(decide)  # OpenCode's first batch of sessions is slow, whoever starts it
        prompt = host.model.requests[1].messages[-1]["content"]
        gaps = []
        for _ in range(bench.runs):
            asked, answered = timed(decide)[1]
            # OpenCode's own work around any tool call is no part of deciding.
            before, after = host.turn([("dao_config_show", {})])
            gaps.append(answered.at - asked.at - (after.at - before.at) - bare_sessions(host, prompt))
        bench.report(f"{version}: `dao_decide` beyond seven bare sessions", statistics.median(gaps), "s", at_most=0.5)

        host.pace = PACE
        one, two = timed(decide), timed(deliberate, spawn, record)
    written = [sum(request.reply.output_tokens for request in requests) for _, requests in (one, two)]
    bench.report(f"{version}: deciding in one call", one[0], "s")
    bench.report(f"{version}: deciding in two steps", two[0], "s")
    bench.report(f"{version}: one call is faster by", two[0] / one[0], "x", at_least=3)
    bench.report(f"{version}: the assistant writes fewer tokens by", written[1] / written[0], "x", at_least=5)


def bare_sessions(host, text):
    """The seconds that seven child sessions take on OpenCode's own API, with no work before or after."""

    def ask(_seat):
        child = {"parentID": host.session, "title": "Bare", "agent": "dao-panel"}
        session = f"/session/{host.api('POST', '/session', child)['id']}"
        if host.v1:
            host.api("POST", f"{session}/message", {"agent": "dao-panel", "parts": [{"type": "text", "text": text}]})
        else:
            host.api("POST", f"{session}/prompt", {"text": text})
            host.api("POST", f"/experimental{session}/wait", {})

    start = time.monotonic()
    with ThreadPoolExecutor(len(SEATS)) as pool:
        list(pool.map(ask, SEATS))
    return time.monotonic() - start
