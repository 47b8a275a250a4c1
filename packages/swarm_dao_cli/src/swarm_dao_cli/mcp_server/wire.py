"""JSON-RPC, a message a line, in both directions."""

import itertools
import json
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple, Self

import mcp_types as types
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError

_MODERN_FIELDS = {"result_type", "ttl_ms", "cache_scope"}


class Request(NamedTuple):
    """What the client sent. A notification has no `id`."""

    id: types.RequestId | None
    method: str
    params: dict[str, Any]

    @property
    def meta(self) -> dict[str, Any]:
        return meta if isinstance(meta := self.params.get("_meta"), dict) else {}

    @property
    def version(self) -> object:
        """From 2026-07-28 there is no handshake, and each request says this for itself."""
        return self.meta.get(types.PROTOCOL_VERSION_META_KEY)

    @property
    def modern(self) -> bool:
        return self.version in MODERN_PROTOCOL_VERSIONS


class Wire:
    """Any thread may send."""

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._writing = threading.Lock()
        self._ids = itertools.count(1)
        self._asked: dict[types.RequestId | None, Future[object]] = {}

    @classmethod
    def on_standard_streams(cls) -> Self:
        """It takes them over, so that no stray print or child process can reach the client."""
        wire = cls(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        return wire

    def requests(self) -> Iterator[Request]:
        """Until the client hangs up. Its answers go to those who asked."""
        for line in filter(bytes.strip, self._incoming):
            try:
                message = types.jsonrpc_message_adapter.validate_python(json.loads(line))
            except ValidationError:
                self.refuse(None, types.INVALID_REQUEST, "That is not a JSON-RPC message.")
            except (ValueError, RecursionError):
                self.refuse(None, types.PARSE_ERROR, "That line is not JSON.")
            else:
                if isinstance(message, types.JSONRPCRequest | types.JSONRPCNotification):
                    yield Request(getattr(message, "id", None), message.method, message.params or {})
                elif answer := self._asked.pop(message.id, None):
                    answer.set_result(getattr(message, "result", None))

    def answer(self, request: Request, result: BaseModel) -> None:
        self._send(id=request.id, result=_json(result, set() if request.modern else _MODERN_FIELDS))

    def refuse(self, request: Request | None, code: int, why: str, data: object = None) -> None:
        self._send(id=request.id if request else None, error=_json(types.ErrorData(code=code, message=why, data=data)))

    def notify(self, method: str, params: BaseModel) -> None:
        self._send(method=f"notifications/{method}", params=_json(params))

    def ask(self, request: BaseModel, answer: Future[object]) -> None:
        """`answer` gets the client's result, or None for an error."""
        self._asked[number := next(self._ids)] = answer
        self._send(id=number, **_json(request))

    def _send(self, **message: object) -> None:
        line = json.dumps({"jsonrpc": types.JSONRPC_VERSION, **message}).encode() + b"\n"
        with self._writing, suppress(BrokenPipeError):  # the end of our input will follow
            self._outgoing.write(line)
            self._outgoing.flush()


def _json(model: BaseModel, without: set[str] | None = None) -> dict[str, Any]:
    return model.model_dump(by_alias=True, exclude_none=True, exclude=without)
