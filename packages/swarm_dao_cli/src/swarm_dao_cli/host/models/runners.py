"""Reaching models and agents."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import attrs

from swarm_dao_cli.host.sandbox.agents import placed
from swarm_dao_cli.host.secrets.known import users_masker
from swarm_dao_cli.host.user_settings import UserSettings, load_settings
from swarm_dao_core import limits
from swarm_dao_core.errors import ModelError, RateLimitedError
from swarm_dao_core.panel.model_choice import ACP, EXEC, choose_model, is_command
from swarm_dao_core.panel.question import Answer, Question
from swarm_dao_core.secrets.masker import masking_note
from swarm_dao_core.secrets.shapes import Secret

from .choice import is_program, users_choices
from .coding_agents.asking import ask_coding_agent
from .coding_agents.table import checked_agent, is_agent
from .exec_commands import ask_command, check_command
from .failures import fit_to_keep, too_long
from .providers import resolve
from .routing_file import route_for

DEFAULT_TIMEOUT = 600  # a local server answers the seats one after another
_WAITS, _LONGEST_WAIT = (2, 10, 30), 60


class Runners:
    """The user's models, by name. Settings are read at each call, since a host may run for days."""

    def __init__(self, root: Path, note: Callable[[str], None]) -> None:
        self._root = root
        self._note = note
        self._noted: set[str] = set()
        self._commands_found: set[str] = set()

    def model_for(self, role: str, *, asked: str | None, wanted: str | None) -> str | None:
        settings = load_settings()
        own, route = asked or settings.seats.get(role), route_for(self._root, role)
        model = choose_model(role, users_choices(settings), own=own, wanted=wanted, route=route, note=self._note_once)
        return self.checked(model, settings) if model else None

    def can_edit(self, model: str) -> bool:
        return is_program(model, load_settings())

    def checked(self, model: str, settings: UserSettings) -> str:
        """The model's name in its one spelling, or an error if it has no provider, key or program here."""
        model = model.strip()
        if is_agent(model, settings):
            return checked_agent(model)
        if not is_command(model):
            endpoint, name = resolve(model, settings)
            return f"{endpoint.name}/{name}"
        if model not in self._commands_found:
            check_command(model, self._root)
            self._commands_found.add(model)
        return model

    def ask(self, question: Question) -> Answer:
        settings, began = load_settings(), time.monotonic()
        # Only here are the keys in a model's own command line known.
        mask = partial(users_masker(self._root, question.model).text, found=self._tell)
        try:
            answer = self._reach(question, settings)
        except ModelError as error:
            raise fit_to_keep(error, mask) from None
        if not question.may_edit and len(answer.text.encode(errors="replace")) > limits.DOCUMENT_BYTES:
            raise too_long()
        usage = attrs.evolve(answer.usage, duration_ms=round((time.monotonic() - began) * 1000))
        return Answer(mask(answer.text), usage, answer.cut_off)

    def _reach(self, question: Question, settings: UserSettings) -> Answer:
        model = question.model
        timeout = question.timeout or settings.timeout_seconds or DEFAULT_TIMEOUT
        if not is_program(model, settings):
            from .http_servers import ask_server  # noqa: PLC0415 - httpx is slow to load

            return ask_server(*resolve(model, settings), question, timeout)
        try:
            with placed(question, self._root, self._note_once) as (asked, folder):
                return self._patiently(partial(_ask_program, asked, folder, timeout, self._root), question)
        except OSError as error:
            raise ModelError(f"The command could not start: {error.strerror}.", "Mend that and try again.") from error

    def _patiently(self, ask: Callable[[], Answer], question: Question) -> Answer:
        """Wait out a short rate limit, as for a server. A run does the waiting for its workers, within its budget."""
        for usual in () if question.may_edit else _WAITS:
            try:
                return ask()
            except RateLimitedError as error:
                if (wait := usual if error.retry_after is None else error.retry_after) > _LONGEST_WAIT:
                    raise
                self._note_once("An agent met a rate limit, and waits.")
                time.sleep(wait)
        return ask()

    def _tell(self, secret: Secret) -> None:
        self._note_once(masking_note([secret.kind], "a model's reply"))

    def _note_once(self, words: str) -> None:
        if words not in self._noted:
            self._noted.add(words)
            self._note(words)


def _ask_program(question: Question, folder: Path, timeout: float, project: Path) -> Answer:
    if question.model.startswith(EXEC):
        return ask_command(question.model.removeprefix(EXEC), question, folder, timeout, project)
    if question.model.startswith(ACP):
        from .acp_agents import ask_agent  # noqa: PLC0415 - its SDK is slow to load

        return ask_agent(question.model.removeprefix(ACP), question, folder, timeout, project)
    return ask_coding_agent(question, folder, timeout, project)
