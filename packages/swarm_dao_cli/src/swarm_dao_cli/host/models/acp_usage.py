"""An ACP agent's token counts, which each agent adds up in its own way."""

from collections.abc import Mapping
from typing import Any

import attrs

from swarm_dao_core.governance.ballot import Usage

from .dialects import count
from .prices import cost_of

_MAKERS = {"claude": "anthropic", "gemini": "google"}


def usage_of(tokens: Mapping[str, Any], meta: object = None) -> Usage:
    """With what was cached in its input, and thinking in its output. Of several models, the dearest sets the price."""
    if not tokens:
        return Usage()
    parts = ("input", "output", "thought", "cachedRead", "cachedWrite", "total")
    read, written, thought, cached, stored, total = (count(tokens.get(f"{part}Tokens")) or 0 for part in parts)
    # Gemini counts the cache among its input, and the others beside it.
    if cached > read or total not in {0, read + written, read + written + thought}:
        read += cached + stored
    usage = Usage(input_tokens=read, output_tokens=max(written, total - read), cached_tokens=cached)
    costs = (cost_of(model, usage, cache_written=stored) for model in _models(meta))
    return attrs.evolve(usage, cost=max(filter(None, costs), default=None))


def _models(meta: object) -> list[str]:
    match meta:
        case {"quota": {"model_usage": list(entries)}}:
            names = (str(entry.get("model")) for entry in entries if isinstance(entry, dict))
            return [f"{_MAKERS.get(name.partition('-')[0], 'openai')}/{name}" for name in names]
    return []
