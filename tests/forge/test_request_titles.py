"""A squash merge makes a request's title the commit's subject."""

from tests.support.forges.clone import request_for
from tests.support.panel import PROPOSAL


def test_a_requests_title_skips_no_ci_and_closes_nothing(dao, server):
    proposal = dao.decide(**PROPOSAL | {"title": "[skip ci] Dark theme, fixes SHOP-12 [ci skip]"})
    assert request_for(dao, server, proposal).title == "[DAO 1] Dark theme, fixes the issue SHOP-12"
