"""List prices, against sums worked out from the vendors' rates for models whose prices are settled."""

import pytest

from swarm_dao_cli.host.models.prices import cost_of
from swarm_dao_core.governance.ballot import Usage

CALL = Usage(input_tokens=100_000, output_tokens=10_000, cached_tokens=60_000)


@pytest.mark.parametrize(
    ("model", "written", "dollars"),
    [
        ("openai/gpt-4o", 0, 0.04 * 2.5 + 0.06 * 1.25 + 0.01 * 10),
        ("anthropic/claude-sonnet-4-5", 30_000, 0.01 * 3 + 0.03 * 3.75 + 0.06 * 0.3 + 0.01 * 15),
        ("anthropic/claude-sonnet-4-5[1m]", 0, 0.04 * 3 + 0.06 * 0.3 + 0.01 * 15),
        ("google/gemini-3-pro", 0, 0.04 * 2 + 0.06 * 0.2 + 0.01 * 12),
    ],
)
def test_fresh_cached_and_written_tokens_each_have_their_price(model, written, dollars):
    assert cost_of(model, CALL, cache_written=written) == pytest.approx(dollars)


@pytest.mark.parametrize("model", ["openai/unheard-of", "ollama/llama3", "local/gpt-4o", "openai/moderation", "x", ""])
def test_a_model_without_a_price_has_no_cost(model):
    assert cost_of(model, CALL) is None


@pytest.mark.parametrize("usage", [Usage(), Usage(input_tokens=5), Usage(output_tokens=5)])
def test_a_call_that_was_not_counted_has_no_cost(usage):
    assert cost_of("openai/gpt-4o", usage) is None
