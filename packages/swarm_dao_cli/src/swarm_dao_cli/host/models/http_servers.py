"""Putting a question to a model server over HTTP, and trying again only where that can help."""

import json
import math
import random
import time
from http import HTTPStatus
from typing import Any

import attrs
import httpx

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import ModelError, RateLimitedError
from swarm_dao_core.governance.ballot import Usage, total_usage
from swarm_dao_core.panel.question import Answer, BilledError, Question
from swarm_dao_core.secrets.masker import SHORTEST

from .connections import is_this_machine, is_untrusted, posting
from .dialects import DIALECTS, ONLY_RESPONSES, TOO_LONG, Asking, OpenAi, Responses, SchemaFailedError
from .failures import timed_out, too_long
from .http_responses import NO_STATUS, RESPONSE_BYTES, Response, understood
from .prices import cost_of, load_prices_meanwhile, makers_name
from .providers import Endpoint

_RETRIES = 3
_OVERLOAD_RETRIES = 5  # over 15 s in all
_OVERLOADED = {HTTPStatus.SERVICE_UNAVAILABLE, 529}
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60
_DROPPED = (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError)


def ask_server(endpoint: Endpoint, model: str, question: Question, timeout: float) -> Answer:
    call = _Call(endpoint, model, question, timeout)
    try:
        return call.answer()._replace(usage=total_usage(call.billed))
    except ModelError as error:
        if not call.billed:
            raise
        raise BilledError(error.cause, error.next_step, usage=total_usage(call.billed)) from None


class _Call:
    """One question, with what the server has so far refused and charged for."""

    def __init__(self, endpoint: Endpoint, model: str, question: Question, timeout: float) -> None:
        self._endpoint, self._question, self._timeout = endpoint, question, timeout
        self._dialect = DIALECTS[endpoint.provider.api]
        self._asking = Asking(model, endpoint.reply_tokens * (2 if question.needs_room else 1))
        self._deadline, self._retries = time.monotonic() + timeout, 0
        self.billed: list[Usage] = []

    def answer(self) -> Answer:
        while True:
            body = self._dialect.body(self._question, self._asking)
            response = self._post(body)
            if response.status == HTTPStatus.OK:
                if answer := self._read(response.value, body):
                    return answer
            elif not (self._waited(response) if response.passing else self._gave_way(response, body)):
                raise _failure(self._endpoint, self._asking.model, response)

    def _read(self, reply: Any, body: dict[str, Any]) -> Answer | None:
        try:
            self.billed.append(self._priced(*self._dialect.used(reply)))
            return self._dialect.read(reply, body)
        except SchemaFailedError as error:
            if self._do_without({error.parameter} & body.keys()):
                return None
            raise
        except (LookupError, TypeError, AttributeError):
            raise _not_a_model_server(self._endpoint, "Its reply has another shape.") from None

    def _waited(self, response: Response) -> bool:
        backoff = _FIRST_PAUSE * 2**self._retries * random.uniform(1, 1.5)  # noqa: S311 - so that seats spread out
        pause = backoff if response.retry_after is None else response.retry_after
        allowed = _OVERLOAD_RETRIES if response.status in _OVERLOADED else _RETRIES
        if self._retries >= allowed or pause > min(_LONGEST_PAUSE, self._deadline - time.monotonic()):
            return False
        self._retries += 1
        time.sleep(pause)
        return True

    def _gave_way(self, response: Response, body: dict[str, Any]) -> bool:
        """Change the request to what the server asks for, if it is something that we can give."""
        if (limit := response.reply_limit) and limit < self._asking.reply_tokens:
            self._asking = self._asking._replace(reply_tokens=limit)
            return True
        if response.lacks_credit or response.rate_limited:
            return False
        if isinstance(self._dialect, OpenAi) and response.says(ONLY_RESPONSES):
            self._dialect = Responses()
            return True
        optional = self._dialect.optional
        return self._do_without({name for name, words in optional.items() if name in body and response.says(words)})

    def _do_without(self, parameters: set[str]) -> bool:
        before = self._asking.refused
        self._asking = self._asking._replace(refused=before | parameters)
        return not parameters <= before

    def _listings(self) -> list[tuple[str, str | None]]:
        """Where to seek the price: at the server's address, then with the maker, whom a gateway has to pay."""
        address, model = self._endpoint.provider.base_url.strip(), self._asking.model
        at_address = [] if is_this_machine(httpx.URL(address)) else [(f"{self._endpoint.name}/{model}", address)]
        return [*at_address, *([(made, None)] if (made := makers_name(model)) else [])]

    def _priced(self, usage: Usage, written: int) -> Usage:
        if usage.cost is not None:
            return usage
        costs = (cost_of(model, usage, cache_written=written, address=address) for model, address in self._listings())
        return attrs.evolve(usage, cost=next(filter(None, costs), None))

    def _once_sent(self) -> None:
        if self._listings():
            load_prices_meanwhile()

    def _post(self, body: dict[str, Any]) -> Response:
        endpoint, left = self._endpoint, max(self._deadline - time.monotonic(), 0.01)
        base, mark, query = endpoint.provider.base_url.strip().partition("?")
        headers = {"content-type": "application/json"} | self._dialect.headers(endpoint) | endpoint.headers
        data = bytearray()
        try:
            url = httpx.URL(self._dialect.url(base.rstrip("/")) + mark + query)
            with posting(url, json.dumps(body), headers, left, self._once_sent) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > RESPONSE_BYTES:
                        raise too_long()
        except (httpx.ReadTimeout, httpx.WriteTimeout):
            raise timed_out(self._timeout) from None
        except _DROPPED:
            return Response(NO_STATUS)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _unreachable(endpoint, error) from None
        return understood(response.status_code, bytes(data), response.headers)


def _unreachable(endpoint: Endpoint, error: Exception) -> ModelError:
    if is_untrusted(error):
        return ModelError(
            f"The certificate of {endpoint.origin} is not trusted ({error}).",
            "If your organisation issued it, name its authority's certificate in SSL_CERT_FILE.",
        )
    return ModelError(
        f"{endpoint.name} cannot be reached at {endpoint.origin}: {str(error) or 'no answer'}.",
        advise("Check that the server is running, and its address in {}.", command("models")),
    )


def _failure(endpoint: Endpoint, model: str, response: Response) -> ModelError:
    name, status, complaint = endpoint.name, response.status, response.complaint
    for header, value in endpoint.headers.items():  # a gateway's header may hold a key that no masker knows
        if len(secret := value.removeprefix("Bearer ")) >= SHORTEST:
            complaint = complaint.replace(secret, f"[{header}]")
    said = f"{name} dropped the connection." if status == NO_STATUS else f"{name} answered {status}: {complaint}"
    if status == HTTPStatus.UNAUTHORIZED:  # its words may quote part of the key
        cause = f"{name} refused the key in {endpoint.key_source}." if endpoint.key else f"{name} needs a key."
        return ModelError(cause, endpoint.key_advice)
    if status < HTTPStatus.BAD_REQUEST:
        return _not_a_model_server(endpoint, f"It answered {status}, and no redirect is followed.")
    if response.rate_limited:
        wait = f"in {math.ceil(response.retry_after)} s" if response.retry_after else "later"
        return RateLimitedError(said, f"Try again {wait}.", retry_after=response.retry_after)
    if response.lacks_credit:
        step = f"Check that your account with {name} has credit, and is under its spending limit."
    elif response.says(TOO_LONG):
        step = "Shorten the proposal, or use a model with a larger context."
    elif response.passing or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        step = "Try again later, or use another model."
    elif status == HTTPStatus.NOT_FOUND:
        step = advise('Check the model\'s name, "{}", and the address in {}.', model, command("models"))
    else:
        step = f'Check that your account has credit and may use "{model}".'
    return ModelError(said, step)


def _not_a_model_server(endpoint: Endpoint, why: str) -> ModelError:
    return ModelError(
        f"{endpoint.origin} does not speak the {endpoint.provider.api} API at that path. {why}",
        advise("Check the address in {}; most end in /v1.", command("models")),
    )
