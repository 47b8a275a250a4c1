"""Advice for someone who has tools: each command that a tool can carry out in full becomes a call of it."""

import json
from collections.abc import Mapping

from swarm_dao_core.advice import Advice, Command, Option, reworded
from swarm_dao_core.text import camel, listing

from .tool import Tool

# Commands whose tool has another name, with any arguments that go without saying.
_TOOLS = {
    "record": "record_outputs",
    "update": "update_proposal",
    "amend": "propose_amendment",
    "init": "setup",
    "config": "config_show",
    "status": "dashboard",
    "runs": "run",
    "inspect": "run",
    **{action: f"run action={action}" for action in ("resume", "merge", "timeline")},
    **{f"signal {action}": f"signal action={action}" for action in ("list", "release")},
}
# In the core set, another tool does their work.
_STAND_INS = {"dao_waive": "dao_approve", "dao_dashboard": "dao_help"}
_ARGUMENTS = {
    "path": "affectedPaths",
    "criterion": "acceptanceCriteria",
    "metric": "successMetrics",
    "rollback-condition": "rollbackConditions",
    "problem": "problemStatement",
    "depends-on": "dependsOn",
    "reasoning": "explanation",
    **{name: name for name in ("title", "type", "description", "context", "supersedes")},
}


def for_tools(advice: str, offered: Mapping[str, Tool], called: Tool | None = None) -> str:
    """`called` is the tool that refused. Advice about an option that it lacks says where that option is."""
    parts = Advice(advice).parts
    if Option("key") in parts and any(isinstance(part, Command) for part in parts):
        return f"Tell the user: {advice}"  # only a person signs, and no tool stands in for their terminal
    lacking: dict[str, None] = {}

    def word(part: Command | Option) -> str:
        if isinstance(part, Command):
            return _call(part, offered) or str(part)
        if part.name in _ARGUMENTS or (called and _argument(part.name) in called.schema["properties"]):
            return _argument(part.name)
        lacking[str(part)] = None
        return str(part)

    text = reworded(advice, word)
    return f"{text} Only the command line takes {listing(lacking)}." if lacking and called else text


def _argument(option: str) -> str:
    return _ARGUMENTS.get(option) or camel(option.replace("-", "_"))


def _call(command: Command, offered: Mapping[str, Tool]) -> str | None:
    verb, arguments, options = command.name, list(command.arguments), list(command.options)
    if verb == "forge config":
        verb = f"config {arguments.pop()}"
    elif verb.startswith("forge ") and (forge := dict(options).get("forge")):
        options.remove(("forge", forge))
        verb = f"{forge} {'create branch' if verb == 'forge branch' else 'open mr' if forge == 'gitlab' else 'open pr'}"
    name, *parts = f"dao_{_TOOLS.get(verb) or verb.replace('-', '_').replace(' ', '_')}".split()
    name = name if name in offered else _STAND_INS.get(name, name)
    properties = offered[name].schema["properties"] if name in offered else {}
    unnamed = "id" if "id" in properties else "proposalId"
    given = [("description" if " " in text else unnamed, text) for text in arguments]
    given[1:] = [("findings", text) for text in arguments[1:]] if verb == "waive" else given[1:]
    given += [(_argument(key), "true" if value is None else value) for key, value in options]
    values = {key: [value for other, value in given if other == key] for key, _ in given}
    if name not in offered or not values.keys() <= properties.keys():
        return None
    parts += [f"{key}={_value(texts, listed='items' in properties[key])}" for key, texts in values.items()]
    return f"`{' '.join([name, *parts])}`"


def _value(texts: list[str], *, listed: bool) -> str:
    if listed:
        return "[...]" if texts == ["FILE"] else json.dumps(texts, ensure_ascii=False)
    return json.dumps(texts[0], ensure_ascii=False) if " " in texts[0] else texts[0]
