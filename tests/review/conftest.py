import pytest

from tests.support.agents import CART, EMPTY_RAISES


@pytest.fixture
def branch(shop):
    """A branch whose change breaks an empty cart. `branch.review(script)` has scripted reviewers read it."""

    def review(script=None, *, model=None, **options):
        shop.agents.play(script or {})
        return shop.dao.review(model=model or shop.agents.runner, **{"checks": ["true"], **options})

    shop.dao.init(mode="enforce")
    shop.commit()
    shop.git("switch", "-qc", "work")
    shop.write({CART: EMPTY_RAISES})
    shop.commit("refactor: take the first price apart")
    shop.review = review
    return shop
