"""The HTTP clients that reach model servers: whom they trust, and keeping a silent connection open."""

import os
import re
import socket
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

import httpx

from swarm_dao_core.errors import ModelError, unusable_proxy
from swarm_dao_forges.deadline import within

_CONNECT_SECONDS = 10
_MAKING_CLIENT = threading.Lock()
# macOS calls the idle time TCP_KEEPALIVE.
_PROBES = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60, "TCP_KEEPCNT": 5}


def is_this_machine(url: httpx.URL) -> bool:
    return bool(re.fullmatch(r"localhost|127\.[\d.]+|::1", url.host))


def is_untrusted(error: Exception) -> bool:
    """Whether a certificate was refused. Each system has its own words for that."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    return cause is not None


@contextmanager
def posting(
    url: httpx.URL, content: str, headers: Mapping[str, str], seconds: float, once_sent: Callable[[], None]
) -> Iterator[httpx.Response]:
    """The response, which must be read to its end within `seconds`."""
    with within(seconds) as limit, ExitStack() as stack:

        def trace(event: str, details: Mapping[str, Any]) -> None:
            limit["trace"](event, details)
            if event.endswith("connect_tcp.complete"):
                _keep_alive(details["return_value"].get_extra_info("socket"))
            elif event.endswith("send_request_body.complete"):
                once_sent()

        def send(*, system_store: bool) -> httpx.Response:
            with _MAKING_CLIENT:
                client = _client(secure=url.scheme == "https", here=is_this_machine(url), system_store=system_store)
            timeout = httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
            return stack.enter_context(
                client.stream(
                    "POST", url, content=content, headers=headers, timeout=timeout, extensions={"trace": trace}
                )
            )

        try:
            response = send(system_store=False)
        except httpx.ConnectError as error:
            # The system's store comes second, since it makes the seats shake hands one at a time.
            if not is_untrusted(error) or os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
                raise
            response = send(system_store=True)
        yield response


def _keep_alive(connection: socket.socket) -> None:
    """A model may think for minutes, and routers forget a connection that is silent for so long."""
    with suppress(OSError):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _PROBES.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


@cache
def _client(*, secure: bool, here: bool, system_store: bool) -> httpx.Client:
    """One client for all seats. Loading certificates is slow, and a call to this machine takes no proxy."""
    try:
        return httpx.Client(
            verify=_authorities(system_store=system_store) if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=not here,
            follow_redirects=False,
            limits=httpx.Limits(max_connections=None),
            headers={"user-agent": "swarm-dao"},
        )
    except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
        raise ModelError(*unusable_proxy(error)) from None


def _authorities(*, system_store: bool) -> ssl.SSLContext:
    if not system_store:
        return httpx.create_ssl_context()
    import truststore  # noqa: PLC0415 - rarely needed

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
