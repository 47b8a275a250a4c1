"""What each kind of model server is sent, and how its reply is read. Nothing here touches the network."""

import re
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, NamedTuple, Protocol

from swarm_dao_cli.host.user_settings import Api
from swarm_dao_core.errors import ModelError
from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.panel.lookups import barest
from swarm_dao_core.panel.question import Answer, Question

from .failures import declined
from .providers import Endpoint

_SMALL_REPLY_TOKENS = 4096
_SCHEMA_WORDS = "response.format|output_config|output.format|schema|structured.output|grammar"
_ANTHROPICS_MARK = {"cache_control": {"type": "ephemeral"}}
_OPENAIS_MARK = {"prompt_cache_breakpoint": {"mode": "explicit"}}
TOO_LONG = "context.(length|size|window)|prompt is too long"
ONLY_RESPONSES = "v1/responses|responses api|not a chat model"


class Asking(NamedTuple):
    """How to ask one model: with room for so many tokens, thinking included, and without what it has `refused`."""

    model: str
    reply_tokens: int
    refused: frozenset[str] = frozenset()


class SchemaFailedError(ModelError):
    """The server says to discard its reply. It may do better without this `parameter`."""

    def __init__(self, parameter: str) -> None:
        super().__init__("The server could not hold the reply to its schema.", "Try again, or use another model.")
        self.parameter = parameter


class Dialect(Protocol):
    """One protocol. `optional` maps each parameter that a server may refuse to the words that it would use."""

    optional: ClassVar[Mapping[str, str]]

    def url(self, base: str) -> str: ...

    def headers(self, endpoint: Endpoint) -> dict[str, str]:
        if not (key := endpoint.key):
            return {}
        # Azure's dated addresses take a key in a header of their own, and only a sign-in token, a JWT, as a bearer.
        is_azures = "api-version=" in endpoint.provider.base_url and not key.startswith("eyJ")
        return {"api-key": key} if is_azures else {"authorization": f"Bearer {key}"}

    def body(self, question: Question, asking: Asking) -> dict[str, Any]: ...

    def used(self, reply: Any) -> tuple[Usage, int]:
        """What the call took, even if it was refused, and how much of its prompt was written to a cache."""

    def read(self, reply: Any, sent: Mapping[str, Any]) -> Answer: ...


class OpenAi(Dialect):
    """Chat completions: OpenAI, OpenRouter, llama.cpp, vLLM and most others. Most cache a prefix unasked."""

    optional: ClassVar = {
        "temperature": "temperature",
        "response_format": _SCHEMA_WORDS,
        "max_completion_tokens": f"max_(completion_)?tokens|{TOO_LONG}",
        "max_tokens": f"max_tokens|{TOO_LONG}",
        "prompt_cache_options": "prompt_cache",
    }

    def url(self, base: str) -> str:
        return f"{base.removesuffix('/chat/completions')}/chat/completions"

    def body(self, question: Question, asking: Asking) -> dict[str, Any]:
        model, reply_tokens, refused = asking
        # Behind a gateway such as OpenRouter, Anthropic's models still cache only what is marked.
        content = _parts(question, _ANTHROPICS_MARK) if model.startswith("anthropic/") else question.prompt
        if caching := _explicit_caching(asking):
            content = _parts(question, _OPENAIS_MARK)
        shape = _without_number_enums(question.schema) if "gemini" in model.casefold() else question.schema
        schema = {"name": "reply", "strict": True, "schema": shape}
        return _without(
            refused,
            model=model,
            messages=[{"role": "user", "content": content}],
            temperature=question.temperature,
            response_format=question.schema and {"type": "json_schema", "json_schema": schema},
            max_completion_tokens=reply_tokens,
            max_tokens=reply_tokens if "max_completion_tokens" in refused else None,
            prompt_cache_options=caching,
        )

    def used(self, reply: Any) -> tuple[Usage, int]:
        return _openais_usage(reply, "prompt_tokens", "completion_tokens")

    def read(self, reply: Any, sent: Mapping[str, Any]) -> Answer:  # noqa: ARG002
        choice = reply["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        if message.get("refusal") or finish == "content_filter":
            raise declined(message.get("refusal") or _category("content_filter"))
        return Answer(_text(message.get("content")), cut_off=finish == "length")


class Responses(Dialect):
    """OpenAI's other API, for the models that chat completions do not serve."""

    optional: ClassVar = {
        "temperature": "temperature",
        "text": f"text.format|{_SCHEMA_WORDS}",
        "max_output_tokens": f"max_output_tokens|{TOO_LONG}",
        "prompt_cache_options": "prompt_cache",
    }

    def url(self, base: str) -> str:
        return f"{base.removesuffix('/chat/completions')}/responses"

    def body(self, question: Question, asking: Asking) -> dict[str, Any]:
        caching = _explicit_caching(asking)
        schema = {"type": "json_schema", "name": "reply", "strict": True, "schema": question.schema}
        content = _parts(question, _OPENAIS_MARK, "input_text") if caching else question.prompt
        return _without(
            asking.refused,
            model=asking.model,
            input=[{"role": "user", "content": content}],
            temperature=question.temperature,
            text=question.schema and {"format": schema},
            max_output_tokens=asking.reply_tokens,
            prompt_cache_options=caching,
            store=False,  # unlike chat completions, it keeps the prompt unless told not to
        )

    def used(self, reply: Any) -> tuple[Usage, int]:
        return _openais_usage(reply, "input_tokens", "output_tokens")

    def read(self, reply: Any, sent: Mapping[str, Any]) -> Answer:  # noqa: ARG002
        messages = [item for item in reply["output"] if item["type"] == "message" and item.get("phase") != "commentary"]
        parts = [part for message in messages for part in message["content"]]
        if refusals := [part["refusal"] for part in parts if part["type"] == "refusal"]:
            raise declined(refusals[0])
        if (reply.get("incomplete_details") or {}).get("reason") == "content_filter":
            raise declined(_category("content_filter"))
        return Answer(_text(parts, "output_text"), cut_off=reply.get("status") != "completed")


class Anthropic(Dialect):
    """The Messages API."""

    optional: ClassVar = {"temperature": "temperature", "output_config": _SCHEMA_WORDS, "max_tokens": "max_tokens"}

    def url(self, base: str) -> str:
        return f"{base.removesuffix('/v1')}/v1/messages"

    def headers(self, endpoint: Endpoint) -> dict[str, str]:
        key = {"x-api-key": endpoint.key} if endpoint.key and not endpoint.has_token else super().headers(endpoint)
        return {"anthropic-version": "2023-06-01"} | key

    def body(self, question: Question, asking: Asking) -> dict[str, Any]:
        return _without(
            asking.refused,
            model=asking.model,
            messages=[{"role": "user", "content": _parts(question, _ANTHROPICS_MARK)}],
            temperature=question.temperature,
            output_config=question.schema and {"format": {"type": "json_schema", "schema": question.schema}},
        ) | {"max_tokens": _SMALL_REPLY_TOKENS if "max_tokens" in asking.refused else asking.reply_tokens}

    def used(self, reply: Any) -> tuple[Usage, int]:
        used = reply.get("usage") or {}
        fresh, written, cached = (
            count(used.get(f"{kind}input_tokens")) for kind in ("", "cache_creation_", "cache_read_")
        )
        usage = Usage(
            input_tokens=None if fresh is None else fresh + (written or 0) + (cached or 0),
            output_tokens=count(used.get("output_tokens")),
            cached_tokens=cached,
        )
        return usage, written or 0

    def read(self, reply: Any, sent: Mapping[str, Any]) -> Answer:  # noqa: ARG002
        stop, details = reply.get("stop_reason"), reply.get("stop_details") or {}
        if stop == "refusal":
            raise declined(f"{_category(details.get('category'))} {details.get('explanation') or ''}".strip())
        if stop == "schema_enforcement_failed":
            raise SchemaFailedError("output_config")
        # An ending that we do not know is no proof of a whole reply. Gateways say "stop", or nothing.
        return Answer(_text(reply["content"]), cut_off=stop not in {"end_turn", "stop_sequence", "stop", None})


class Ollama(Dialect):
    """Ollama's own API. Through its OpenAI one, a prompt over the default context is cut short in silence."""

    optional: ClassVar = {"format": f"format|{_SCHEMA_WORDS}", "options": TOO_LONG}

    def url(self, base: str) -> str:
        return f"{base.removesuffix('/v1')}/api/chat"

    def body(self, question: Question, asking: Asking) -> dict[str, Any]:
        model, _, refused = asking
        # A new size reloads the model, so the seats' small differences must not change it.
        size = len(question.shared.encode(errors="replace")) + max(len(question.own.encode(errors="replace")), 3000)
        tokens = size if "options" in refused else size // 3  # at worst, a token is one byte
        context = 1 << (tokens + _SMALL_REPLY_TOKENS).bit_length()
        return _without(
            refused,
            model=model,
            messages=[{"role": "user", "content": question.prompt}],
            format=_with_optional_lists(question.schema),
            stream=False,
            truncate=False,
            shift=False,
        ) | {"options": _without((), num_ctx=context, temperature=question.temperature)}

    def used(self, reply: Any) -> tuple[Usage, int]:
        read, written = count(reply.get("prompt_eval_count")), count(reply.get("eval_count"))
        return Usage(input_tokens=read, output_tokens=written), 0

    def read(self, reply: Any, sent: Mapping[str, Any]) -> Answer:
        if (count(reply.get("prompt_eval_count")) or 0) >= sent["options"]["num_ctx"]:
            raise ModelError("Ollama cut the prompt short, so the model did not read it all.", "Update Ollama.")
        return Answer(_text(reply["message"]["content"]), cut_off=reply.get("done_reason") != "stop")


DIALECTS: Mapping[Api, Dialect] = {Api.OPENAI: OpenAi(), Api.ANTHROPIC: Anthropic(), Api.OLLAMA: Ollama()}


def _without(refused: Collection[str], **parameters: object) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None and name not in refused}


def _with_optional_lists(schema: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
    """Ollama's grammar makes a model write every required key, and the rest only if it chooses to."""
    bare = barest(schema)
    if not (schema and bare) or bare is schema:
        return schema
    return {**bare, "properties": {**bare["properties"], **schema["properties"]}}


def _without_number_enums(schema: Any) -> Any:
    """Gemini's own schema type takes an enum only of strings. The prompt gives the ranges too."""
    if not isinstance(schema, Mapping):
        return schema
    dropped = "enum" if schema.get("type") == "integer" else None
    return {key: _without_number_enums(value) for key, value in schema.items() if key != dropped}


def _explicit_caching(asking: Asking) -> dict[str, str] | None:
    """From GPT-5.6 an unmarked prompt is cached only whole, so each seat would pay to write what no other reads."""
    found = re.match(r"(?:openai/)?gpt-(\d)(?:\.(\d+))?\b", asking.model)
    is_marked = found and (int(found[1]), int(found[2] or 0)) >= (5, 6)
    return {"mode": "explicit"} if is_marked and "prompt_cache_options" not in asking.refused else None


def _parts(question: Question, cache_mark: Mapping[str, Any], kind: str = "text") -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = [
        {"type": kind, "text": question.shared, **cache_mark},
        {"type": kind, "text": question.own},
    ]
    return [part for part in parts if part["text"].strip()]  # an empty block is refused


def _openais_usage(reply: Any, prompt: str, output: str) -> tuple[Usage, int]:
    used = reply.get("usage") or {}
    cache, cost = used.get(f"{prompt}_details") or {}, amount(used.get("cost"))
    if cost is not None and used.get("is_byok"):  # OpenRouter's own figure is then only its fee
        upstream = amount((used.get("cost_details") or {}).get("upstream_inference_cost"))
        cost = None if upstream is None else cost + upstream
    usage = Usage(
        input_tokens=count(used.get(prompt)),
        output_tokens=count(used.get(output)),
        cached_tokens=count(cache.get("cached_tokens")),
        cost=cost,
    )
    return usage, count(cache.get("cache_write_tokens")) or 0


def _category(name: object) -> str:
    return f"Category: {name}." if name else ""


def _text(content: Any, kind: str = "text") -> str:
    """A reply's text, without its thinking."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part["type"] == kind)


def amount(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None  # noqa: PLR2004


def count(value: object) -> int | None:
    return None if (number := amount(value)) is None else int(number)
