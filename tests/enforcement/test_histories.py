"""`check` against an independent oracle, over seeded histories in real git with real signatures.

SWARM_DAO_TEST_SEEDS=100:140 with `-m slow` plays those seeds.
A failure names its seed, and tells the story that led to it.
"""

import os
from collections import Counter

import pytest

from tests.support.approval_oracle import Rule
from tests.support.histories import APPROVERS, OUTSIDER, History, make_keys
from tests.support.history_turns import play

# Read before any test scrubs the environment.
SEEDS = range(*map(int, os.environ.get("SWARM_DAO_TEST_SEEDS", "1").split(":")))
SPARE_SEEDS = 3

PASSES = (
    *("a three-way merge", "an owned file", "the config", "a new file", "a deleted file", "a new mode"),
    *("after rebase", "after squash", "after cherry_pick", "after merging_the_base", "after a_signed_revert"),
    *("after copying_records", "after pooling two proposals", "after stacking", "after signing a week apart"),
)
REFUSALS = (
    *(rule.name for rule in Rule),
    *("lost records", "after cherry_pick_without_the_record", "after piling up"),
    *("after applying_it_again", "after applying_it_again_rewrapped", "after passing_through_history"),
    *("after an_edit_hidden_in_a_merge", "after base_makes_an_edited_file_critical"),
)
KINDS = {
    *(f"passed: {kind}" for kind in PASSES),
    *(f"refused: {kind}" for kind in REFUSALS),
    *(f"landed: by {way}" for way in ("merge", "squash", "rebase")),
}


@pytest.mark.timeout(120 * (len(SEEDS) + SPARE_SEEDS))
@pytest.mark.slow
def test_what_the_required_approvers_signed_lands_and_nothing_else(tmp_path):
    """Agreement means little unless every kind of case came up, so spare seeds are played while one is missing."""
    keys = make_keys(tmp_path / "keys", (*APPROVERS, OUTSIDER))
    met = Counter()

    for seed in range(SEEDS.start, SEEDS.stop + SPARE_SEEDS):
        if seed in SEEDS or KINDS - met.keys():
            history = History(tmp_path / f"seed{seed}", keys, seed)
            play(history)
            met += history.met

    assert KINDS - met.keys() == set()
