"""The manual's generated pages. Run this module to write them."""

from pathlib import Path

import typer

from swarm_dao_cli.main import build_app
from swarm_dao_core.tools.catalogue import CATALOGUE
from swarm_dao_opencode.tools import host_tools

ROOT = Path(__file__).parents[2]
COMMANDS = """\
# Commands

This page is generated from the code. `swarm-dao [-C DIR] COMMAND` finds the project from any of its folders.

With `--json`, standard output holds a single JSON value, whatever the command. Progress and errors go to standard
error. `NO_COLOR` turns colour off.

| Exit code | Means |
|---|---|
| 0 | Done. A rejection or a hold is a decision, so `decide` gives 0 unless it has `--strict`. |
| 1 | An error, bad arguments included. |
| 2 | Not supported here. |
| 3 | It ran, and said no: missed quorum, a gate that blocks, a failed `check`, `verify`, `calibrate` or `doctor`, \
an unverified `ship`, a lost claim. |
| 130 | Interrupted, by Ctrl-C or SIGTERM. |
"""
TOOLS = """\
# Tools

This page is generated from the code. [OpenCode](opencode.md) and [MCP](mcp.md) serve the same tools. A result is short
Markdown that ends with the next step. A list or an object may be passed as JSON text. Required arguments are in bold.

| Tool | Does | Arguments |
|---|---|---|
"""


def commands(group=None, path=()):
    """Each command that can be run, with the words that lead to it."""
    for name, command in (group or typer.main.get_command(build_app())).commands.items():
        if getattr(command, "commands", None):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


def _cell(text):
    return " ".join((text or "").split()).replace("|", "\\|")


def cli_page():
    lines, explained = [COMMANDS], {}
    for words, command in commands():
        name, repeated, rows = " ".join(words), {}, []
        for param in command.params:
            label = ", ".join([*param.opts, *param.secondary_opts])
            if param.param_type_name == "argument":
                label = param.metavar or param.name.upper()
            first = explained.setdefault((label, param.help), name) if label.startswith("-") else name
            if label != "--json" and first == name:
                rows.append(f"| `{_cell(label)}` | {_cell(param.help)} |")
            elif label != "--json":
                repeated.setdefault(first, []).append(f"`{label}`")
        lines += [f"## {name}\n", f"{' '.join(command.help.split())}\n"]
        lines += ["\n".join(["| Takes | Meaning |", "|---|---|", *rows, ""])] * bool(rows)
        lines += [f"As for `{first}`: {', '.join(labels)}.\n" for first, labels in repeated.items()]
    return "\n".join(lines)


def tools_page():
    known = {tool.name for tool in CATALOGUE}
    own = [tool for tool in host_tools(None) if tool.name not in known]
    rows = []
    for tool in (*CATALOGUE, *own):
        required = tool.schema.get("required", ())
        arguments = ", ".join(f"**{name}**" if name in required else name for name in tool.schema["properties"])
        when = " Only where the host can ask a person." * tool.needs_person + " Only in OpenCode." * (tool in own)
        when += " Only with its forge." * bool(tool.when)
        rows.append(f"| `{tool.name}` | {_cell(tool.description)}{when} | {arguments} |\n")
    return TOOLS + "".join(rows)


PAGES = {"cli.md": cli_page, "tools.md": tools_page}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (ROOT / "docs" / page).write_text(write())
