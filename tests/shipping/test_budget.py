"""A budget in dollars holds, whether or not the cost of a call is known."""

import pytest

from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.shipping.budget import PRESETS, Topology, read_budget

PRESET = PRESETS[Topology.SMALL_FOCUSED]
UNPRICED = Usage(input_tokens=150_000, cached_tokens=100_000, output_tokens=10_000)


def test_tokens_of_unknown_cost_count_at_a_high_price_beside_known_costs():
    calls = [UNPRICED, Usage(input_tokens=1000, cost=0.9), Usage(input_tokens=1000, cost=0), Usage()]

    share, words = read_budget(2, PRESET).share(calls, 0)

    assert share == pytest.approx(1)
    assert words.startswith("an assumed $2.00 of $2.00, with 160,000 tokens of unknown cost")


def test_a_limit_on_tokens_that_the_user_chose_replaces_the_assumed_price_even_after_a_resume():
    resumed = read_budget("2h", read_budget("1, 320k tokens", PRESET))

    assert resumed.share([UNPRICED], 0) == (0.5, "160,000 of 320,000 tokens")
    assert resumed.share([UNPRICED, Usage(cost=1)], 0) == (1, "$1.00 of $1.00")
