"""One call of a tool, as the host that the tool runs on."""

import asyncio
import itertools
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress
from typing import Any, NamedTuple

import anyio
from mcp import MCPError, ServerSession, types
from pydantic import ValidationError

from swarm_dao_cli.host.local import LocalHost
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.system.processes import Family
from swarm_dao_core.errors import RefusedError
from swarm_dao_core.governance.ballot import Confirmation, ConfirmedBy
from swarm_dao_core.panel.question import Answer, Question
from swarm_dao_core.ports import ConfirmationRequest, Progress
from swarm_dao_core.text import timestamp

from . import person

_FORM = "confirm"
_FORM_SECONDS = 30 * 60  # a call that waits may hold a run's claim
_HEARTBEAT_SECONDS = 15  # some hosts give up on a call that is silent for too long


class Outcome(NamedTuple):
    text: str
    failed: bool


class _Form:
    """Its answer comes with the seconds for which the client had it."""

    def __init__(self, request: types.ElicitRequest, state: str) -> None:
        self.request, self.state = request, state
        self.answer: Future[tuple[object, float]] = Future()
        self._shown = 0.0

    def show(self) -> types.ElicitRequest:
        self._shown = time.monotonic()
        return self.request

    def fill(self, given: object) -> None:
        with suppress(InvalidStateError):  # it has just lapsed
            self.answer.set_result((given, time.monotonic() - self._shown))

    async def send(self, session: ServerSession) -> None:
        try:
            self.fill(await session.send_request(self.show(), types.ElicitResult))
        except (MCPError, ValidationError):
            self.fill(None)


class Call(LocalHost):
    """It reports to the client, asks the person through it, and stops asking models once it is cancelled.

    The tool runs in a thread, and posts what it has for the client. `follow` passes that on, in the event loop.

    On 2026-07-28 a form is the result of one request, and its answer comes with the next. The call waits between the
    two, so nothing is done twice, and a yes can only be to what was shown.
    """

    def __init__(self, places: Places, name: str, stopped: Future[None], *, can_ask_person: bool) -> None:
        super().__init__(places)
        self.name, self.can_ask_person = name, can_ask_person
        self.notes: list[str] = []
        self.family = Family()
        self.interrupted: Future[None] = stopped
        self._cancelled: Future[None] = Future()
        self._loop, self._steps = asyncio.get_running_loop(), itertools.count(1)
        self._posted: asyncio.Queue[str | _Form | Outcome] = asyncio.Queue()
        self._forms: dict[str, _Form] = {}

    async def follow(self, session: ServerSession) -> Outcome | types.InputRequiredResult:
        """Serve one request, until there is a result for it."""
        async with anyio.create_task_group() as beside:
            beside.start_soon(self._beat)
            while True:
                news = await self._posted.get()
                if isinstance(news, str):
                    await session.report_progress(next(self._steps), message=news)
                elif isinstance(news, _Form) and session.can_send_request:
                    beside.start_soon(news.send, session)
                else:
                    last = news
                    break
            beside.cancel_scope.cancel()
        return last if isinstance(last, Outcome) else self._as_result(last)

    def _as_result(self, form: _Form) -> types.InputRequiredResult:
        self._forms[form.state] = form
        return types.InputRequiredResult(input_requests={_FORM: form.show()}, request_state=form.state)

    async def _beat(self) -> None:
        while True:
            await anyio.sleep(_HEARTBEAT_SECONDS)
            self._posted.put_nowait("Still working.")

    def take_answer(self, params: types.CallToolRequestParams) -> bool:
        """Whether this request answers our form. A form can be answered once."""
        form = self._forms.pop(params.request_state or "", None) if params.name == self.name else None
        if form:
            form.fill((params.input_responses or {}).get(_FORM))
        return form is not None

    def cancel(self) -> None:
        self._cancelled.set_result(None)
        threading.Thread(target=self.family.end, daemon=True).start()  # the loop must not wait for them to end

    def post(self, news: str | _Form | Outcome) -> None:
        with suppress(RuntimeError):  # the client hung up, and the loop has closed
            self._loop.call_soon_threadsafe(self._posted.put_nowait, news)

    def ask(self, question: Question) -> Answer:
        self._go_on()
        try:
            return super().ask(question)
        finally:
            self._go_on()  # an agent that we ended has not failed, and must not be recorded as absent

    def _go_on(self) -> None:
        if self._cancelled.done():
            raise RefusedError("The call was cancelled.")

    def report(self, progress: Progress) -> None:
        self.post(f"{progress.subject}: {progress.detail or progress.state}".removeprefix(": "))

    def confirm(self, request: ConfirmationRequest) -> Confirmation | None:
        if not self.can_ask_person:
            return None
        file = self.places.local() / f"form-{self.new_uid()[:6]}.md"
        file.write_text(person.in_full(request), encoding="utf-8", errors="replace")
        try:
            answer, seconds = self._put(person.form_for(request, str(file.relative_to(self.places.root))))
        finally:
            file.unlink(missing_ok=True)
        if person.said_yes(answer, seconds):
            return request.word(ConfirmedBy.HOST, self.user(), timestamp(self.now()))
        nobody = "The host's form failed, or was answered at once, which is not a person's word."
        if request.action == "veto":  # which would otherwise stand, unconfirmed
            raise RefusedError(f"{nobody} Nothing was recorded.", person.LEAVE_IT)
        self.notes.append(nobody)
        return None

    def _put(self, request: types.ElicitRequest) -> tuple[object, float]:
        self.post(form := _Form(request, self.new_uid()))
        endings: list[Future[Any]] = [form.answer, self._cancelled, self.interrupted]
        wait(endings, _FORM_SECONDS, FIRST_COMPLETED)
        self._go_on()
        if form.answer.cancel():
            raise RefusedError("The form was never answered, so nothing was recorded.", person.LEAVE_IT)
        return form.answer.result()
