"""Options that several commands share, declared once: those of a proposal, and those of a run."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from swarm_dao_core.governance.vocabulary import ProposalType

from .session import read_argument

Command = Callable[..., None]
# By parameter: its flag, type, placeholder and help.
_Table = Mapping[str, tuple[str, Any, str | None, str]]
_MANY = list[str]
_FIELDS: _Table = {
    "title": ("--title", str, "TEXT", "One line."),
    "type": ("--type", str, "TYPE", f"One of: {', '.join(ProposalType)}."),
    "description": ("--description", str, "TEXT", "What should change."),
    "problem_statement": ("--problem", str, "TEXT", "What is wrong today, and for whom."),
    "context": ("--context", str, "TEXT", "Background for the reviewers."),
    "affected_paths": ("--path", _MANY, "GLOB", "A file, folder or glob that may change, from the root. Repeatable."),
    "acceptance_criteria": ("--criterion", _MANY, "TEXT", "A result that a test could check. Repeatable."),
    "success_metrics": ("--metric", _MANY, "TEXT", "How success will be measured. Repeatable."),
    "rollback_conditions": ("--rollback-condition", _MANY, "TEXT", "When to undo it. Repeatable."),
    "depends_on": ("--depends-on", _MANY, "ID", "Proposals that must be executed first, as 1,2."),
    "supersedes": ("--supersedes", str, "ID", "The decided proposal that this one replaces."),
    "proposed_by": ("--by", str, "TEXT", "Who proposes it. Else git's user.name."),
    "file": ("--file", Path, "FILE", "A Markdown or JSON proposal; - is standard input. Options override it."),
}
_SANDBOX: _Table = {
    "sandbox_read": ("--sandbox-read", _MANY, "PATH", "Let the sandbox read this. Repeatable."),
    "sandbox_write": ("--sandbox-write", _MANY, "PATH", "Let the sandbox write this. Repeatable."),
    "sandbox_env": ("--sandbox-env", _MANY, "NAME", "Pass this variable into the sandbox. Repeatable."),
    "sandbox_network": ("--sandbox-network", bool, None, "Let checks reach the network, and this machine's ports."),
    "no_sandbox": ("--no-sandbox", bool, None, "Run agents, installs and checks with your own rights."),
}
_RUN: _Table = {
    "worker": ("--worker", str, "RUNNER", "claude, codex, gemini, acp:COMMAND or exec:COMMAND. Else your settings."),
    "fixer": ("--fixer", str, "RUNNER", "A stronger agent, for work that was turned back."),
    "model": ("--model", str, None, "The model that reviews. Else your settings."),
    "plan": ("--plan", Path, None, 'JSON: {"tasks": [{"id", "title", "paths", "dependsOn"}]}.'),
    "checks": ("--check", _MANY, "CMD", "A check, in place of the detected ones. Repeatable."),
    "check_timeout": ("--check-timeout", float, "SECONDS", "For each check. Else 900."),
    "install": ("--install", _MANY, "CMD", "Installs dependencies in a worktree. Else detected. Repeatable."),
    "copy": ("--copy", _MANY, "PATH", "An ignored file that worktrees need, such as .env. Repeatable."),
    "budget": ("--budget", str, None, 'Dollars, tokens or time: 5, "200k tokens", 30m, or "5, 30m".'),
    "topology": ("--topology", str, None, "A preset for concurrency, rounds and budget. Else distributed-coding."),
    "network": (" /--no-network", bool, None, "Take away the workers' web tools."),
    "pr": ("--pr", bool, None, "Push a verified branch, and open its pull request."),
    "forge": ("--forge", str, None, "github, gitlab or bitbucket, if several are enabled."),
    "dry_run": ("--dry-run", bool, None, "Stop after the preflight and the baseline."),
}


def with_fields(command: Command) -> Command:
    """Give a command a proposal's options, gathered into its `fields` parameter."""

    def read(file: Path | None = None, **given: Any) -> dict[str, Any]:
        if file is None:
            return given
        from swarm_dao_core.governance.proposal_file import read_proposal_file  # noqa: PLC0415 - only for --file

        return {**read_proposal_file(read_argument(file), str(file), with_scope="affected_paths" not in given), **given}

    return _gathering(command, "fields", _FIELDS, read)


def with_run_options(*only: str) -> Callable[[Command], Command]:
    """Give a command these options of a run, or all, and the sandbox's, gathered into its `options` parameter."""

    def read(plan: Path | None = None, no_sandbox: bool = False, **given: Any) -> dict[str, Any]:
        return {"plan": plan and read_argument(plan), "sandbox": not no_sandbox, **given}

    return lambda command: _gathering(
        command, "options", {name: _RUN[name] for name in only or _RUN} | {**_SANDBOX}, read
    )


def _gathering(command: Command, into: str, table: _Table, read: Callable[..., object]) -> Command:
    parameters = [it for it in inspect.signature(command).parameters.values() if it.name != into]
    for name, (flag, kind, metavar, text) in table.items():
        complete = (lambda: list(ProposalType)) if name == "type" else None
        hint: Any = Annotated[kind | None, typer.Option(flag, help=text, metavar=metavar, autocompletion=complete)]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint))

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        shared = {name: value for name in table if (value := given.pop(name)) is not None}
        command(**{into: read(**shared)}, **given)

    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered
