"""What a call cost, by the list prices that `genai-prices` carries. Nothing is fetched."""

import re
import threading
from contextlib import suppress
from functools import cache
from types import ModuleType

from swarm_dao_core.governance.ballot import Usage

_LOADING = threading.Lock()
_CLOSED_MODELS = {"openai": r"gpt-\d|o\d\b", "anthropic": "claude-", "google": "gemini-"}


def cost_of(model: str, usage: Usage, *, cache_written: int = 0, address: str | None = None) -> float | None:
    """Dollars for one call to `provider/name`, or None if the model or a count is unknown.

    `input_tokens` is the whole prompt, with what was read from the cache and what was `cache_written`.
    An `address` names the provider in place of the model's first part.
    """
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    provider, _, name = model.partition("/")
    name = re.sub(r"\[\w+\]$", "", name)  # Claude Code appends the size of the context
    cached = usage.cached_tokens or 0
    with _LOADING:
        prices = _prices()
    tokens = prices.Usage(
        input_tokens=max(usage.input_tokens, cached + cache_written),
        output_tokens=usage.output_tokens,
        cache_read_tokens=cached,
        cache_write_tokens=cache_written,
    )
    seller = {"provider_api_url": address} if address else {"provider_id": provider}
    for listed in (name, f"{name}-preview") if name.startswith("gemini") else (name,):
        with suppress(LookupError, ValueError):
            # A model that is listed without prices comes to zero.
            return float(prices.calc_price(tokens, listed, **seller).total_price) or None
    return None


def makers_name(model: str) -> str | None:
    """`provider/name` for a model that only its maker runs, under whichever gateway's prefix."""
    name = model.rpartition("/")[2]
    return next((f"{maker}/{name}" for maker, start in _CLOSED_MODELS.items() if re.match(start, name)), None)


@cache
def load_prices_meanwhile() -> None:
    """Call this once a question is on its way, so that `cost_of` need not keep the answer waiting."""
    threading.Thread(target=cost_of, args=("openai/gpt-4o", Usage(input_tokens=1, output_tokens=1))).start()


def _prices() -> ModuleType:
    import genai_prices  # noqa: PLC0415 - slow to load

    genai_prices.data_snapshot.get_snapshot()
    return genai_prices
