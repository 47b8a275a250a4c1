"""What a model server's response means: an answer, or a complaint, and whether asking again can help."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, NamedTuple

from swarm_dao_core import limits
from swarm_dao_core.errors import InputError
from swarm_dao_core.inputs import parse_json

from .dialects import TOO_LONG

RESPONSE_BYTES = 8 * limits.DOCUMENT_BYTES  # escapes and thinking make a response larger than its text
NO_STATUS = 1000  # for a dropped connection, which may pass as a server's error may
_NO_CREDIT = r"insufficient_quota|credit.balance|(spend|usage)_limit_(exceeded|reached)|API usage limits"
_SMALLEST_USEFUL_REPLY = 2048


class Response(NamedTuple):
    """`codes` are the parts of a complaint that are meant for programs. `should_retry` is the server's own word."""

    status: int
    value: Any = None
    complaint: str = ""
    codes: str = ""
    retry_after: float | None = None
    should_retry: bool | None = None

    @property
    def lacks_credit(self) -> bool:
        """An empty account may get a 429. OpenRouter's 402 with a delay only waits for other calls to be paid."""
        return self.says(_NO_CREDIT) or (self.status == HTTPStatus.PAYMENT_REQUIRED and self.retry_after is None)

    @property
    def passing(self) -> bool:
        """Whether the same request may soon succeed."""
        if self.lacks_credit or self.says(TOO_LONG):
            return False
        if self.should_retry is not None:
            return self.should_retry
        busy = {HTTPStatus.PAYMENT_REQUIRED, HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS}
        return self.status in busy or self.status >= HTTPStatus.INTERNAL_SERVER_ERROR

    @property
    def rate_limited(self) -> bool:
        too_many = self.status == HTTPStatus.TOO_MANY_REQUESTS
        if self.retry_after is None:
            return too_many and self.passing
        return self.passing or (too_many and not self.lacks_credit)

    @property
    def reply_limit(self) -> int | None:
        """The most tokens that the server says a reply may have, if that is enough for one."""
        found = re.search(r"max_\w*tokens.{0,200}?(?:at most|>|can only afford) (\d{1,9})\b", self.complaint)
        return int(found[1]) if found and int(found[1]) >= _SMALLEST_USEFUL_REPLY else None

    def says(self, words: str) -> bool:
        return bool(re.search(words, f"{self.complaint} {self.codes}", re.IGNORECASE))


def understood(status: int, data: bytes, headers: Mapping[str, str]) -> Response:
    try:
        value = parse_json(data, "The response", limit=RESPONSE_BYTES)
    except InputError:
        value = None
    error = _error_in(value)
    if status == HTTPStatus.OK:
        if not error:
            return Response(status, value)
        # OpenRouter has sent its 200 by the time that a provider fails.
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) and code >= HTTPStatus.BAD_REQUEST else HTTPStatus.BAD_GATEWAY
    codes = ""
    if isinstance(error, dict):
        codes = json.dumps([error.get("type"), error.get("details")])
        details = (error.get(key) for key in ("message", "code", "param", "metadata"))
        error = " ".join(str(detail) for detail in details if isinstance(detail, str | dict))
    should_retry = {"true": True, "false": False}.get(headers.get("x-should-retry", ""))
    complaint = str(error or data.decode(errors="replace"))
    return Response(status, None, complaint, codes, _retry_after(headers, codes), should_retry)


def _error_in(value: object) -> Any:
    match value:
        case [dict() as first, *_]:  # Gemini's
            return first.get("error")
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            return error
        case {"choices": [{"finish_reason": "error"}, *_]}:
            return "The model failed part of the way through its reply."
    return None


def _retry_after(headers: Mapping[str, str], codes: str) -> float | None:
    given = headers.get("retry-after", "")
    in_body = re.search(r'"retryDelay": "([\d.]+)s"', codes)  # Gemini's
    for text, a_second in ((headers.get("retry-after-ms", ""), 1000), (given, 1), (in_body[1] if in_body else "", 1)):
        with suppress(ValueError):
            if math.isfinite(float(text)):
                return max(float(text) / a_second, 0)
    with suppress(ValueError):
        return max(parsedate_to_datetime(given).timestamp() - time.time(), 0)
    return None
