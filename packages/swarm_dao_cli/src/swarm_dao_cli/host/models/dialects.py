"""What each kind of model server is sent, and how its reply is read. Nothing here touches the network."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Protocol

from swarm_dao_cli.host.user_settings import Api
from swarm_dao_core.errors import ModelError
from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.panel.question import Answer, Question

from .failures import declined

_REPLY_TOKENS = 16_000  # a reasoning model's thinking counts too
_SMALL_REPLY_TOKENS = 4096
_SCHEMA_WORDS = "response.format|output_config|output.format|schema|structured.output|grammar"
TOO_LONG = "context.(length|size|window)|prompt is too long"


class Dialect(Protocol):
    """One protocol. `optional` maps each parameter that a server may refuse to the words that it would use."""

    optional: ClassVar[Mapping[str, str]]

    def url(self, base: str) -> str: ...

    def headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def body(self, question: Question, model: str, refused: Collection[str]) -> dict[str, Any]:
        """The request, doing without what this model has `refused`."""

    def read(self, reply: Any, sent: Mapping[str, Any]) -> Answer: ...


class OpenAi(Dialect):
    """Chat completions: OpenAI, OpenRouter, llama.cpp, vLLM and most others. They cache a prefix unasked."""

    optional: ClassVar = {
        "temperature": "temperature",
        "response_format": _SCHEMA_WORDS,
        "max_completion_tokens": f"max_(completion_)?tokens|{TOO_LONG}",
        "max_tokens": f"max_tokens|{TOO_LONG}",
    }

    def url(self, base: str) -> str:
        return f"{base.removesuffix('/chat/completions')}/chat/completions"

    def body(self, question: Question, model: str, refused: Collection[str]) -> dict[str, Any]:
        # Behind a gateway such as OpenRouter, Anthropic's models still cache only what is marked.
        content = _marked_for_caching(question) if model.startswith("anthropic/") else question.prompt
        shape = _without_number_enums(question.schema) if "gemini" in model.casefold() else question.schema
        schema = {"name": "reply", "strict": True, "schema": shape}
        return _without(
            refused,
            model=model,
            messages=[{"role": "user", "content": content}],
            temperature=question.temperature,
            response_format=question.schema and {"type": "json_schema", "json_schema": schema},
            max_completion_tokens=_REPLY_TOKENS,
            max_tokens=_REPLY_TOKENS if "max_completion_tokens" in refused else None,
        )

    def read(self, reply: Any, sent: Mapping[str, Any]) -> Answer:  # noqa: ARG002
        choice, used = reply["choices"][0], reply.get("usage") or {}
        message, finish = choice["message"], choice.get("finish_reason")
        if message.get("refusal") or finish == "content_filter":
            raise declined(message.get("refusal") or "")
        usage = Usage(
            input_tokens=count(used.get("prompt_tokens")),
            output_tokens=count(used.get("completion_tokens")),
            cached_tokens=count((used.get("prompt_tokens_details") or {}).get("cached_tokens")),
            cost=amount(used.get("cost")),
        )
        return Answer(_text(message.get("content")), usage, cut_off=finish in {"length", "error"})


class Anthropic(Dialect):
    """The Messages API."""

    optional: ClassVar = {"temperature": "temperature", "output_config": _SCHEMA_WORDS, "max_tokens": "max_tokens"}

    def url(self, base: str) -> str:
        return f"{base.removesuffix('/v1')}/v1/messages"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def body(self, question: Question, model: str, refused: Collection[str]) -> dict[str, Any]:
        return _without(
            refused,
            model=model,
            messages=[{"role": "user", "content": _marked_for_caching(question)}],
            temperature=question.temperature,
            output_config=question.schema and {"format": {"type": "json_schema", "schema": question.schema}},
        ) | {"max_tokens": _SMALL_REPLY_TOKENS if "max_tokens" in refused else _REPLY_TOKENS}

    def read(self, reply: Any, sent: Mapping[str, Any]) -> Answer:  # noqa: ARG002
        stop, used = reply.get("stop_reason"), reply.get("usage") or {}
        if stop == "refusal":
            raise declined()
        fresh, written, cached = (
            count(used.get(f"{kind}input_tokens")) for kind in ("", "cache_creation_", "cache_read_")
        )
        usage = Usage(
            input_tokens=None if fresh is None else fresh + (written or 0) + (cached or 0),
            output_tokens=count(used.get("output_tokens")),
            cached_tokens=cached,
        )
        return Answer(_text(reply["content"]), usage, cut_off=stop in {"max_tokens", "model_context_window_exceeded"})


class Ollama(Dialect):
    """Ollama's own API. Through its OpenAI one, a prompt over the default context is cut short in silence."""

    optional: ClassVar = {"format": f"format|{_SCHEMA_WORDS}", "options": TOO_LONG}

    def url(self, base: str) -> str:
        return f"{base.removesuffix('/v1')}/api/chat"

    def body(self, question: Question, model: str, refused: Collection[str]) -> dict[str, Any]:
        # A new size reloads the model, so the seats' small differences must not change it.
        size = len(question.shared.encode(errors="replace")) + max(len(question.own.encode(errors="replace")), 3000)
        tokens = size if "options" in refused else size // 3  # at worst, a token is one byte
        context = 1 << (tokens + _SMALL_REPLY_TOKENS).bit_length()
        return _without(
            refused,
            model=model,
            messages=[{"role": "user", "content": question.prompt}],
            format=question.schema,
            stream=False,
            truncate=False,
            shift=False,
        ) | {"options": _without((), num_ctx=context, temperature=question.temperature)}

    def read(self, reply: Any, sent: Mapping[str, Any]) -> Answer:
        usage = Usage(input_tokens=count(reply.get("prompt_eval_count")), output_tokens=count(reply.get("eval_count")))
        if (usage.input_tokens or 0) >= sent["options"]["num_ctx"]:
            raise ModelError("Ollama cut the prompt short, so the model did not read it all.", "Update Ollama.")
        return Answer(_text(reply["message"]["content"]), usage, cut_off=reply.get("done_reason") != "stop")


DIALECTS: Mapping[Api, Dialect] = {Api.OPENAI: OpenAi(), Api.ANTHROPIC: Anthropic(), Api.OLLAMA: Ollama()}


def _without(refused: Collection[str], **parameters: object) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None and name not in refused}


def _without_number_enums(schema: Any) -> Any:
    """Gemini's own schema type takes an enum only of strings. The prompt gives the ranges too."""
    if not isinstance(schema, Mapping):
        return schema
    dropped = "enum" if schema.get("type") == "integer" else None
    return {key: _without_number_enums(value) for key, value in schema.items() if key != dropped}


def _marked_for_caching(question: Question) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = [
        {"type": "text", "text": question.shared, "cache_control": {"type": "ephemeral"}},
        {"type": "text", "text": question.own},
    ]
    return [part for part in parts if part["text"].strip()]  # an empty block is refused


def _text(content: Any) -> str:
    """A reply's text, without its thinking."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part["type"] == "text")


def amount(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None  # noqa: PLR2004


def count(value: object) -> int | None:
    return None if (number := amount(value)) is None else int(number)
