"""The layout of `--help`: plain text, with the everyday commands or all of them by topic."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

_PLACEHOLDERS = {"int": "N", "float": "N", "path": "PATH"}
# In the order of the work. The words are here, so that showing them imports no command.
EVERYDAY = {
    "Set up": {
        "init": "Start a record in this project, and choose its critical paths.",
        "install": "Connect your coding hosts, the commit hook and CI.",
        "models": "Choose the model that votes and reviews.",
    },
    "Decide and build": {
        "decide": "Put an idea to the seven seats.",
        "ship": "Have agents build what was decided, on a branch.",
    },
    "Review and approve": {
        "review": "Have three reviewers read a change, whoever wrote it.",
        "approve": "Sign a change, or clear a hold, as a person.",
        "merge": "Merge a shipped branch.",
    },
    "Look": {
        "status": "What waits for you.",
        "show": "A proposal, or a branch's change, in full.",
        "why": "The decision behind a file or line.",
    },
}


class PlainCommand(TyperCommand):
    """Names arguments and values as manuals do, where Typer would print their Python types."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [param for param in self.get_params(ctx) if param.param_type_name == "argument"]
        return ["[OPTIONS]", *map(_in_usage, arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for title, kind, term in (("Arguments", "argument", _name), ("Options", "option", _flags)):
            params = [param for param in self.get_params(ctx) if param.param_type_name == kind]
            if rows := [(term(param), row[1]) for param in params if (row := param.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _name(argument: Any) -> str:
    name = str(argument.metavar or argument.name.upper())
    name = name.strip("[]") if name.startswith("[") else name
    return name if argument.nargs == 1 or "..." in name else f"{name}..."


def _in_usage(argument: Any) -> str:
    name = _name(argument)
    return f"[{name}]" if not argument.required else f"({name})" if "|" in name else name


def _flags(option: Any) -> str:
    flags = " / ".join(", ".join(sorted(names, key=len)) for names in (option.opts, option.secondary_opts) if names)
    if option.is_flag:
        return flags
    kind = option.bare_type().casefold()
    return f"{flags} {option.metavar or next((word for name, word in _PLACEHOLDERS.items() if name in kind), 'TEXT')}"


class EverydayGroup(TyperGroup):
    """Lists the few commands that most days need."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:  # noqa: ARG002
        for step, commands in EVERYDAY.items():
            with formatter.section(step):
                formatter.write_dl([(f"{name:<10}", words) for name, words in commands.items()])
        formatter.write_paragraph()
        formatter.write_text("`swarm-dao help --all` lists every command, and `swarm-dao help COMMAND` explains one.")


class TopicGroup(TyperGroup):
    """Lists each command under its topic, with the first sentence of its help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:  # noqa: ARG002
        topics: dict[str, list[tuple[str, str]]] = {}
        for name, command in self.commands.items():
            summary = " ".join((command.help or "").split()).partition(". ")[0].rstrip(".")
            topics.setdefault(getattr(command, "rich_help_panel", ""), []).append((f"{name:<10}", f"{summary}."))
        for topic, rows in topics.items():
            with formatter.section(topic):
                formatter.write_dl(rows)
