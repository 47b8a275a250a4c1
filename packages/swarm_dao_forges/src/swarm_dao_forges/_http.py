"""One forge's API over HTTP: the token, redirects, waits, retries, paging, and failures in words."""

import re
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, NoReturn

import httpx

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import ForgeError, unusable_proxy
from swarm_dao_core.forge.port import DeniedError, LostReplyError, RejectedError
from swarm_dao_core.forge.settings import Target
from swarm_dao_core.text import one_line

from .deadline import within

_ATTEMPTS, _REDIRECTS = 4, 5
_LONGEST_WAIT, _UNSTATED_WAIT = 130, 60
_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_ABSENT = {HTTPStatus.NOT_FOUND, HTTPStatus.GONE}
_GRAPHQL = "/graphql"  # only ever read, though by POST
_RIGHTS = {
    "github": "write access to issues, pull requests, contents and commit statuses",
    "gitlab": "the api scope and the Developer role",
    "bitbucket": "write access to the repository and its pull requests",
}


class MissingError(DeniedError):
    """It does not exist, or the token may not see it."""


class _Object(dict[str, Any]):
    """An object in a reply. A field that it lacks is the server's fault, and stops only that forge."""

    def __missing__(self, key: str) -> NoReturn:
        raise ForgeError(f'The forge\'s reply has no "{key}".', "Check that its address and its version are right.")


class Api:
    """Calls to one origin. A write that may have happened is never sent twice."""

    def __init__(self, target: Target, token: str, *, timeout: float, sleep: Callable[[float], None]) -> None:
        self.target = target
        self.write_gap = 0.0
        self.clock = datetime.min.replace(tzinfo=UTC)  # the forge's own, as of its last reply
        self.last_headers = httpx.Headers()
        self._label, self._sleep, self._last_write = target.name.label, sleep, 0.0
        self._base, self._timeout = httpx.URL(target.api_base), timeout
        token = token.strip()
        if not re.fullmatch("[!-~]+", token):
            raise ForgeError(f"The {self._label} token has a space or an odd character in it.", "Copy it again.")
        basic = target.is_bitbucket_cloud and ":" in token
        credentials = b64encode(token.encode()).decode() if basic else token
        self._secrets = (credentials, token, token.rpartition(":")[2] or token)
        headers = {"Authorization": f"{'Basic' if basic else 'Bearer'} {credentials}", "User-Agent": "swarm-dao"}
        try:
            self.client = httpx.Client(headers=headers | {"Accept": "application/json"}, timeout=timeout)
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            raise ForgeError(*unusable_proxy(error)) from None

    def close(self) -> None:
        self.client.close()

    def get(self, path: str, **query: Any) -> Any:
        return self.send("GET", path, query=query)

    def find(self, path: str) -> Any:
        """As `get`, but None for what is not there."""
        try:
            return self.get(path)
        except MissingError:
            return None

    def send(self, method: str, path: str, body: object = None, query: Mapping[str, Any] | None = None) -> Any:
        return self._json(self._call(method, self._url(path, query), body))

    def look_up(self, query: str, node: str) -> Any:
        """The object that a GraphQL query calls `found`. It is empty if the forge will not say."""
        url = httpx.URL(re.sub("/v[34]$", "", self.target.api_base) + _GRAPHQL)
        try:
            reply = self._json(self._call("POST", url, {"query": query, "variables": {"id": node}}))
        except (DeniedError, RejectedError):
            return {}
        return {} if reply.get("errors") else reply["data"]["found"] or {}

    def pages(self, path: str, **query: Any) -> Iterator[Any]:
        """Every item of a list, in whichever of the three styles the forge pages it."""
        url, seen = self._url(path, query), set()
        while url not in seen:
            seen.add(url)
            response = self._call("GET", url, None)
            page = self._json(response)
            yield from page if isinstance(page, list) else page["values"]
            link = response.links.get("next", {}).get("url") if isinstance(page, list) else page.get("next")
            if link:
                # Only its query is used: behind a proxy the link often names the wrong host.
                url = url.copy_with(query=httpx.URL(link).query)
            elif number := response.headers.get("x-next-page"):
                url = url.copy_set_param("page", number)
            elif isinstance(page, dict) and page.get("isLastPage") is False:
                url = url.copy_set_param("start", page["nextPageStart"])
            else:
                return
        raise ForgeError(f"{self._label} pages {url.path} in a circle.", "Check any proxy in front of it.")

    def _url(self, path: str, query: Mapping[str, Any] | None) -> httpx.URL:
        return httpx.URL(self.target.api_base + path, params=query or None)

    def _call(self, method: str, url: httpx.URL, body: object) -> httpx.Response:
        for _ in range(_REDIRECTS):
            response = self._persist(method, url, body)
            if response.is_success:
                return response
            if not response.has_redirect_location:
                raise self._refusal(response)
            url = url.join(response.headers["location"])
            if (url.scheme, url.host, url.port) != (self._base.scheme, self._base.host, self._base.port):
                raise ForgeError(
                    f"{self._label} redirects to {self._plain(f'{url.scheme}://{url.host}')}, "
                    "and the token does not follow to another origin.",
                    advise(
                        "If the server has moved, say so: {}.",
                        command("forge config", self.target.name, api_base="URL"),
                    ),
                )
            if method != "GET" and response.status_code not in {307, 308}:
                break  # the others turn a write into a read, which would look like success
        raise ForgeError(f"{self._label} redirected a {method}, so it was not done.", self._check_settings)

    def _persist(self, method: str, url: httpx.URL, body: object) -> httpx.Response:
        """A reply that is neither a passing fault nor a request to wait."""
        for attempt in range(1, _ATTEMPTS + 1):
            wait, unsure = 2.0**attempt / 4, True
            try:
                response = self._once(method, url, body)
            except httpx.HTTPError as error:
                fault, unsure = self._plain(str(error)) or type(error).__name__, not isinstance(error, _UNSENT)
                if "CERTIFICATE_VERIFY_FAILED" in fault:
                    raise ForgeError(
                        f"The certificate of {self._base.host} is not trusted ({fault}).",
                        "If your organisation issued it, name its authority's certificate in SSL_CERT_FILE.",
                    ) from None
            else:
                fault = f"{response.status_code} {response.reason_phrase}"
                if (asked := self._asked_wait(response, attempt)) is not None:
                    wait, unsure = asked, False
                    if wait > _LONGEST_WAIT or attempt == _ATTEMPTS:
                        raise ForgeError(
                            f"{self._label}'s rate limit is used up.", f"Try again in {-(-wait // 60):.0f} min."
                        )
                elif not response.is_server_error:
                    return response
            if unsure and method == "POST" and not url.path.endswith(_GRAPHQL):
                raise LostReplyError(
                    f"{self._label} did not answer a write ({fault}), so it may or may not have happened.",
                    "Run it again; that makes no duplicate.",
                )
            if attempt < _ATTEMPTS:
                self._sleep(wait)
        raise ForgeError(f"{self._label} does not answer at {self.target.api_base} ({fault}).", self._check_settings)

    def _once(self, method: str, url: httpx.URL, body: object) -> httpx.Response:
        if method != "GET" and self.write_gap:
            self._sleep(max(self._last_write + self.write_gap - time.monotonic(), 0))
            self._last_write = time.monotonic()
        with within(self._timeout) as limit:
            response = self.client.request(method, url, json=body, extensions=limit)
        self.last_headers = response.headers
        self.clock = _http_date(response.headers.get("date", "")) or datetime.now(UTC)
        return response

    def _asked_wait(self, response: httpx.Response, attempt: int) -> float | None:
        """The seconds that a rate limit asks for. GitHub says it with 403 as well as 429."""
        status, headers = response.status_code, response.headers
        if status not in {HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS}:
            return None
        after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
        if after.isdecimal():
            return int(after)
        if until := _http_date(after):
            return max((until - self.clock).total_seconds(), 1)
        if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return max(int(reset) - self.clock.timestamp(), 0) + 1
        limited = status == HTTPStatus.TOO_MANY_REQUESTS or "rate limit" in response.text.casefold()
        return _UNSTATED_WAIT * 2.0 ** (attempt - 1) if limited else None

    def _json(self, response: httpx.Response) -> Any:
        try:
            found = response.json(object_hook=_Object) if response.content else _Object()
        except ValueError:
            found = None
        if not all(isinstance(item, dict) for item in (found if isinstance(found, list) else [found])):
            raise self._not_the_api()
        return found

    def _not_the_api(self) -> ForgeError:
        return ForgeError(f"{self.target.api_base} is not {self._label}'s API.", self._check_settings)

    def _refusal(self, response: httpx.Response) -> ForgeError:
        name, status = self.target.name, response.status_code
        said = f"{status} {response.reason_phrase}"
        with suppress(ValueError):
            said = f"{status} {self._plain('; '.join(dict.fromkeys(_messages(response.json()))))}".strip()
        call = f"{response.request.method} {self._plain(response.request.url.path)}"
        if status == HTTPStatus.UNAUTHORIZED:
            hint = " An API token goes as EMAIL:TOKEN; app passwords are gone." * self.target.is_bitbucket_cloud
            return ForgeError(
                f"{self._label} refused the token ({said}).",
                advise(
                    "Put a new one in DAO_{}_TOKEN, or save it with {}.{}",
                    name.upper(),
                    command("forge config", name, token="-"),
                    hint,
                ),
            )
        rights = f"Give the token {_RIGHTS[name]}."
        if status == HTTPStatus.FORBIDDEN:
            return DeniedError(f"The {self._label} token lacks the right to {call} ({said}).", rights)
        if status in _ABSENT:
            return MissingError(f"{self._label} has nothing at {call} that the token may use ({said}).", rights)
        return RejectedError(f"{self._label} refused {call} ({said}).", "Mend that and try again.")

    def repository(self, path: str, telling_key: str) -> Any:
        """The first call of all, and so the one that shows a wrong address or name."""
        if (found := self.find(path)) is not None:
            if not (isinstance(found, dict) and telling_key in found):
                raise self._not_the_api()
            return found
        raise ForgeError(
            f"{self.target.api_base} has no repository {self.target.repository} that the token can see.",
            advise(
                "Give the token access to it, or mend the settings with {}.", command("forge config", self.target.name)
            ),
        )

    @property
    def _check_settings(self) -> str:
        return advise("Check the network, and the address and name in {}.", command("forge config", self.target.name))

    def _plain(self, text: str) -> str:
        """A server's words, which may echo the token."""
        for secret in self._secrets:
            text = text.replace(secret, "[token]")
        return one_line(text, 400)


def _http_date(text: str) -> datetime | None:
    try:
        return parsedate_to_datetime(text).replace(tzinfo=UTC)
    except ValueError:
        return None


def _messages(value: object) -> Iterator[str]:
    """The words in an error's body. Each forge nests them differently."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _messages(item)
    elif isinstance(value, dict):
        telling = [key for key in ("message", "error", "errors", "field", "code", "exceptionName") if key in value]
        for key in telling or value:
            yield from _messages(value[key])
