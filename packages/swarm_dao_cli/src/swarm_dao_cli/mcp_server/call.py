"""One call of a tool, as the host that the tool runs on."""

import itertools
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import mcp_types as types

from swarm_dao_cli.host.local import LocalHost
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.system.processes import Family
from swarm_dao_core.errors import RefusedError
from swarm_dao_core.governance.ballot import Confirmation, ConfirmedBy
from swarm_dao_core.panel.question import Answer, Question
from swarm_dao_core.ports import ConfirmationRequest, Progress
from swarm_dao_core.text import timestamp

from . import person
from .wire import Request, Wire

_FORM = "confirm"
_FORM_SECONDS = 30 * 60  # a call that waits may hold a run's claim


class Call(LocalHost):
    """It reports to the client, asks the person through it, and stops asking models once it is cancelled.

    On 2026-07-28 a form is the result of one request, and its answer comes with the next. The call waits between the
    two, so nothing is done twice, and a yes can only be to what was shown.
    """

    def __init__(self, places: Places, wire: Wire, request: Request, *, can_ask_person: bool) -> None:
        super().__init__(places)
        self.name: str = request.params["name"]
        self.request: Request | None = request  # the one that is owed a result
        self.can_ask_person = can_ask_person
        self.notes: list[str] = []
        self.family = Family()
        self.interrupted: Future[None] = Future()
        self._cancelled: Future[None] = Future()
        self._wire, self._steps, self._sending = wire, itertools.count(1), threading.RLock()
        self._forms: dict[str, Future[object]] = {}

    def ask(self, question: Question) -> Answer:
        self._go_on()
        try:
            return super().ask(question)
        finally:
            self._go_on()  # an agent that we ended has not failed, and must not be recorded as absent

    def _go_on(self) -> None:
        if self._cancelled.done():
            raise RefusedError("The call was cancelled.")

    def cancel(self) -> None:
        self.request = None
        self._cancelled.set_result(None)

    def finish(self, result: types.Result) -> bool:
        """Whether a request was still waiting for it."""
        with self._sending:
            request, self.request = self.request, None
            if request:
                self._wire.answer(request, result)
        return request is not None

    def report(self, progress: Progress) -> None:
        self.tell(f"{progress.subject}: {progress.detail or progress.state}".removeprefix(": "))

    def tell(self, news: str) -> None:
        with self._sending:
            request = self.request
            if request and isinstance(token := request.meta.get("progressToken"), int | str):
                step = types.ProgressNotificationParams(progress_token=token, progress=next(self._steps), message=news)
                self._wire.notify("progress", step)

    def confirm(self, request: ConfirmationRequest) -> Confirmation | None:
        if not self.can_ask_person:
            return None
        file = self.places.local() / f"form-{self.new_uid()[:6]}.md"
        file.write_text(person.in_full(request), encoding="utf-8", errors="replace")
        began = time.monotonic()
        try:
            answer = self._put(person.form_for(request, str(file.relative_to(self.places.root))))
        finally:
            file.unlink(missing_ok=True)
        if person.said_yes(answer, time.monotonic() - began):
            return request.word(ConfirmedBy.HOST, self.user(), timestamp(self.now()))
        nobody = "The host's form failed, or was answered at once, which is not a person's word."
        if request.action == "veto":  # which would otherwise stand, unconfirmed
            raise RefusedError(f"{nobody} Nothing was recorded.", person.LEAVE_IT)
        self.notes.append(nobody)
        return None

    def _put(self, form: types.ElicitRequest) -> object:
        answer, request = Future[object](), self.request
        if request and request.modern:
            self._forms[state := self.new_uid()] = answer
            self.finish(types.InputRequiredResult(input_requests={_FORM: form}, request_state=state))
        elif request:
            self._wire.ask(form, answer)
        endings: list[Future[Any]] = [answer, self._cancelled, self.interrupted]
        wait(endings, _FORM_SECONDS, FIRST_COMPLETED)
        self._forms.clear()
        self._go_on()
        if not answer.done():
            raise RefusedError("The form was never answered, so nothing was recorded.", person.LEAVE_IT)
        return answer.result()

    def take_answer(self, request: Request, params: types.CallToolRequestParams) -> bool:
        """Go on under this request, if it answers our form. A form can be answered once."""
        answer = self._forms.pop(params.request_state or "", None) if params.name == self.name else None
        if answer:
            self.request = request
            answer.set_result((params.input_responses or {}).get(_FORM))
        return answer is not None
