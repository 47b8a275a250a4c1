"""The few tools that `mcp --tools core` offers."""

import json
import re

from swarm_dao_core import tools
from swarm_dao_core.advice import command
from swarm_dao_core.tools.advice import for_tools
from tests.support.governed import LOGIN, Governed, make_key
from tests.support.panel import make_dao, outputs
from tests.tools.test_catalogue import DARK

CORE = {tool.name: tool for tool in tools.offered(make_dao(), can_ask_person=True, core=True)}


def call(dao, name, **arguments):
    text = tools.call(dao, name, arguments, can_ask_person=True, core=True).text
    assert set(re.findall(r"dao_[a-z_]+", text)) <= CORE.keys(), text
    return text


def test_it_has_at_most_twelve_tools_and_1500_tokens():
    text = json.dumps([[it.name, it.description, it.schema] for it in CORE.values()], separators=(",", ":"))

    assert len(CORE) <= 12
    assert len(text) / 3.2 < 1500  # by o200k, these schemas run to over four characters a token


def test_it_is_enough_to_decide_with_no_model_and_advice_names_only_its_tools():
    dao = make_dao(model=None)

    assert "`dao_record_outputs " in call(dao, "dao_decide", **DARK, affectedPaths=["src/auth/**"])
    assert "`dao_approve proposalId=1`" in call(dao, "dao_record_outputs", proposalId=1, outputs=outputs())
    assert "Held for a person: 1." in call(dao, "dao_help")
    assert "Maintainer approved" in call(dao, "dao_approve", proposalId=1)
    assert "Add dark mode" in call(dao, "dao_list")
    assert "`swarm-dao execute 1`" in call(dao, "dao_show", proposalId=1)
    assert "`swarm-dao mcp --tools all`" in call(dao, "dao_execute", proposalId=1)


def test_a_waiver_is_advised_through_the_tool_that_approves():
    advice = command("waive", 1, "f00", reason="TEXT")

    assert for_tools(advice, CORE) == '`dao_approve proposalId=1 findings=["f00"] reason=TEXT`'


def test_the_guard_names_what_may_not_be_edited_and_the_way_to_a_grant(repo, tmp_path):
    dao = Governed.over(repo, make_key(tmp_path / "key")).dao()

    refused = call(dao, "dao_guard", paths=[LOGIN, "src/theme.py"])

    assert f"- {LOGIN} is critical" in refused
    assert "theme" not in refused
    assert f'affectedPaths=["{LOGIN}"]`' in refused
    assert call(dao, "dao_guard", paths="src/theme.py").startswith("They may be edited.")
