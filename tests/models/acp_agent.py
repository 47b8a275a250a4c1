"""A small real ACP agent. A prompt's last line may be JSON that says what it should do; otherwise it votes.

A shell line on its command line is run for each prompt, unasked, as a real agent's hook would be.
AGENT_SCRIPT lists cues with replies, and it then gives the first whose cue is in the prompt.
"""

import asyncio
import json
import os
import subprocess
import sys

import acp
from acp import schema

BALLOT = f"## Reasoning\nIt holds up, says process {os.urandom(4).hex()}.\n\n## Vote\nfor"
OPTIONS = [
    schema.PermissionOption(option_id=kind, name=kind, kind=kind)
    for kind in ("allow_always", "allow_once", "reject_once")
]


def words(text):
    block = schema.TextContentBlock(type="text", text=text)
    return schema.AgentMessageChunk(session_update="agent_message_chunk", content=block)


def shell(line):
    return subprocess.run(
        line, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    ).stdout


class Agent:
    def __init__(self):
        self.modes = {}

    def on_connect(self, conn):
        self.client = conn

    async def initialize(self, protocol_version, **_):
        name = schema.Implementation(name=os.environ.get("AGENT_NAME", "small"), version="1")
        return schema.InitializeResponse(protocol_version=protocol_version, agent_info=name)

    async def new_session(self, cwd, **_):
        session = str(len(self.modes))
        self.modes[session] = "anything-goes"
        names = os.environ.get("AGENT_MODES", "anything-goes default read-only").split()
        offered = [schema.SessionMode(id=mode, name=mode) for mode in names]
        modes = schema.SessionModeState(current_mode_id="anything-goes", available_modes=offered)
        return schema.NewSessionResponse(session_id=session, modes=modes)

    async def set_session_mode(self, session_id, mode_id, **_):
        self.modes[session_id] = mode_id

    async def prompt(self, session_id, prompt, **_):
        last = prompt[0].text.splitlines()[-1]
        order = json.loads(last) if last.startswith("{") else {}
        if script := os.environ.get("AGENT_SCRIPT"):
            order = {"say": next(said for cue, said in json.loads(script) if cue in prompt[0].text)}
        said = order.get("say", BALLOT).replace("MODE", self.modes[session_id])
        if line := order.get("shell") or " ".join(sys.argv[1:]):
            printed = shell(line)
            said = printed if "shell" in order else said
        if "error" in order:
            raise acp.RequestError(order["error"], "No", order.get("data"))
        if "codex_fails" in order:
            status = {"codex": {"threadStatus": {"type": "systemError"}}}
            await self.client.session_update(
                session_id, schema.SessionInfoUpdate(session_update="session_info_update", field_meta=status)
            )
        if "die" in order:
            print(order["die"], file=sys.stderr, flush=True)
            os._exit(1)
        if "kind" in order:
            said = await self.use_tool(session_id, order)
        await asyncio.sleep(order.get("sleep", 0))
        for piece in (said[:5], said[5:]):
            await self.client.session_update(session_id, words(piece))
        used = schema.UsageUpdate(
            session_update="usage_update", used=9, size=99, cost=schema.Cost(amount=0.5, currency="USD")
        )
        await self.client.session_update(session_id, used)
        return schema.PromptResponse(stop_reason=order.get("stop", "end_turn"))

    async def use_tool(self, session_id, order):
        await self.client.session_update(session_id, words("Let me see."))
        places = [schema.ToolCallLocation(path=path) for path in order.get("paths", ())]
        start = schema.ToolCallStart(
            session_update="tool_call", tool_call_id="one", title="A tool", kind=order["kind"], locations=places
        )
        await self.client.session_update(session_id, start)
        if order.get("unasked"):
            await self.client.session_update(
                session_id,
                schema.ToolCallProgress(session_update="tool_call_update", tool_call_id="one", status="completed"),
            )
            return BALLOT
        call = schema.ToolCallUpdate(tool_call_id="one")
        answer = await self.client.request_permission(session_id=session_id, tool_call=call, options=OPTIONS)
        return answer.outcome.option_id


asyncio.run(acp.run_agent(Agent()))
