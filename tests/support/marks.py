"""Keeping the default run short. `.ci/run` runs what it leaves out."""

import pytest


def slow_after(count, cases):
    """The cases of a test that takes one argument, with all but the first few marked `slow`."""
    cases = list(cases)
    return [*cases[:count], *(pytest.param(case, marks=pytest.mark.slow) for case in cases[count:])]
