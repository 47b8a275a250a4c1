"""Putting a question to a coding agent."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from swarm_dao_cli.host.models.failures import agent_failure, last_words, timed_out
from swarm_dao_cli.host.sandbox.agents import agent_launch, is_sandboxed
from swarm_dao_cli.host.system.processes import Finished, run_command
from swarm_dao_cli.host.system.scratch import scratch_folder
from swarm_dao_core import limits
from swarm_dao_core.errors import ModelError
from swarm_dao_core.panel.question import Answer, Question, SpentError, billed

from .protocol import Call, Event
from .table import AGENTS, program_of

_OUTPUT_BYTES = 16 * limits.DOCUMENT_BYTES  # its end, which holds the reply and the count


def ask_coding_agent(question: Question, folder: Path, timeout: float, project: Path) -> Answer:
    name, _, model = question.model.partition("/")
    agent = AGENTS[name]
    with scratch_folder() as scratch:
        start = agent.start(Call(question, model, folder, scratch, is_sandboxed(question)))
        words = [program_of(name), *start.words]
        with agent_launch(words, question, folder, project, start.variables, read=start.read) as launch:
            done = run_command(launch, cwd=folder, timeout=timeout, stdin=start.stdin, limit=_OUTPUT_BYTES)
    outcome = agent.outcome(list(_events(done.stdout)), done.stderr)
    if done.timed_out:
        late = timed_out(timeout)
        raise billed(ModelError(f"{late.cause} {outcome.error}".strip(), late.next_step), outcome.usage)
    if outcome.spent:
        cause = f"The budget is spent: {agent.TITLE} stopped at the ${question.dollars_left or 0:,.2f} that was left."
        raise SpentError(cause, usage=outcome.usage)
    if done.code or outcome.text is None:
        failure = agent_failure(f"{agent.TITLE} failed: {outcome.error or _why(done)}", question, agent.SIGN_IN)
        raise billed(failure, outcome.usage)
    return Answer(outcome.text, outcome.usage)


def _events(output: str) -> Iterator[Event]:
    for line in output.split("\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(event := json.loads(line), dict):
                yield event


def _why(done: Finished) -> str:
    return last_words(done.stderr.strip() or done.stdout) or f"it exited with {done.code}, and gave no answer."
