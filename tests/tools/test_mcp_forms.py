"""A person's word through the client's form."""

import re

import anyio
import pytest
from mcp import types

from swarm_dao_cli.mcp_server.person import QUICKEST_READER_SECONDS, said_yes
from swarm_dao_core import RefusedError
from tests.support.fake_secrets import token
from tests.support.governed import LOGIN, Governed, make_key
from tests.support.mcp_client import either_version, said, talk
from tests.support.processes import wait_until

YES = {"action": "accept", "content": {"yes": True}}


class Person:
    """Reads each form, and the file that it names, and says yes."""

    def __init__(self, repo):
        self.root, self.forms, self.files = repo.root, [], []

    async def __call__(self, _context, form):
        self.forms.append(form.message)
        self.files.append(
            (self.root / form.requested_schema["properties"]["yes"]["description"].split()[-1]).read_text()
        )
        await anyio.sleep(QUICKEST_READER_SECONDS)
        return types.ElicitResult(**YES)


@pytest.fixture
def held(repo):
    repo.propose("src/auth/**")
    repo.record(1)
    return repo


@either_version
@pytest.mark.slow
def test_a_person_approves_and_vetoes_with_a_hosts_trust(held, mode):
    person = Person(held)

    async def conversation(client):
        assert {"dao_approve", "dao_veto"} < {tool.name for tool in (await client.list_tools()).tools}
        assert "Next: " in await said(client, "dao_approve", proposalId=1)
        await said(client, "dao_veto", proposalId=1, reason="Not this quarter.")

    talk(held, conversation, mode=mode, tools="core", elicitation_callback=person)

    question, scope, verdict = person.forms[0].splitlines()[:3]  # all that Claude Code shows
    assert (question, scope) == ("Approve proposal 1?", "Scope: src/auth/**")
    assert "Add a dark theme" in verdict
    assert "Not this quarter." in person.forms[1]
    assert "".join(file.read_text() for file in held.root.glob(".dao/log/*/*")).count('"kind": "host"') == 2
    assert held.json("show", 1)["status"] == "rejected"
    assert not list(held.root.glob(".dao/local/form-*"))


@either_version
def test_a_client_with_nobody_at_it_records_nothing(held, mode):
    answers = [types.ElicitResult(action=action) for action in ("cancel", "decline", "accept")]
    answers += [types.ErrorData(code=types.METHOD_NOT_FOUND, message="No.")] * (mode == "legacy")
    before, given = sorted(held.root.glob(".dao/log/*/*")), []

    async def headless(_context, _form):
        return given.pop()

    async def conversation(client):
        for answer in answers:
            for tool in ("dao_approve", "dao_veto"):
                given.append(answer)
                text = await said(client, tool, proposalId=1, reason="Why not.", refused=True)
                assert not given
                assert "at a terminal" in text
                assert "dao_approve" not in text

    talk(held, conversation, mode=mode, elicitation_callback=headless)

    assert sorted(held.root.glob(".dao/log/*/*")) == before


@either_version
@pytest.mark.slow
def test_a_call_that_is_cut_with_its_form_open_records_nothing_and_leaves_no_file(held, mode):
    before = sorted(held.root.glob(".dao/log/*/*"))

    async def conversation(client):
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "dao_approve", {"proposalId": 1})
            await anyio.to_thread.run_sync(wait_until, lambda: person.forms)
            calls.cancel_scope.cancel()
        await anyio.sleep(QUICKEST_READER_SECONDS)
        await said(client, "dao_list")

    talk(held, conversation, mode=mode, elicitation_callback=(person := Person(held)))

    assert sorted(held.root.glob(".dao/log/*/*")) == before
    assert not list(held.root.glob(".dao/local/form-*"))


@pytest.mark.slow
def test_the_whole_diff_can_be_read_and_the_yes_does_not_count_in_ci(repo, tmp_path):
    shop = Governed.over(repo, make_key(tmp_path / "key"))
    shop.change_login("\n".join(f"line_{number} = 1" for number in range(50)))
    shop.git("switch", "-q", "main")
    person = Person(shop)

    async def conversation(client):
        expect = re.search(r"expect=(\w+)", await said(client, "dao_approve", proposalId="work"))[1]
        assert "(host)" in await said(client, "dao_approve", proposalId="work", expect=expect, reason="Urgent")

    talk(shop, conversation, tools="core", elicitation_callback=person)

    assert all(word in "".join(person.forms[0].splitlines()[:3]) for word in (LOGIN, "Urgent"))
    assert "is in the file" in person.forms[0]
    assert "+line_49 = 1" in person.files[0]
    assert "only a host confirmation" in shop.run("check", "--base", "main", "--head", "work", code=3).stdout


@pytest.mark.slow
def test_a_person_waives_a_finding_through_the_core_set(shop):
    shop.approved("src/**")
    shop.commit()
    shop.write({"src/sample.py": f"SAMPLE = '{token('fixture')}'\n"})
    finding = re.search(r"secret-\w+", shop.dao.review(1, checks=["true"]).next_step)[0]
    person = Person(shop)

    async def conversation(client):
        await said(client, "dao_approve", findings=[finding], reason="A fixture.", refused=True)
        await said(client, "dao_approve", proposalId=1, findings=[finding], reason="A fixture.")

    talk(shop, conversation, tools="core", elicitation_callback=person)

    assert all(words in person.forms[0] for words in ("src/sample.py:1", "Reason: A fixture."))
    assert token("fixture") not in person.forms[0] + person.files[0]
    assert not shop.dao.review(1, checks=["true"]).faults


@pytest.mark.slow
def test_one_call_can_ask_twice_to_widen_a_scope_to_a_critical_path(shop):
    shop.approved("src/**")
    asks = {"write": {"src/a.txt": "a\n"}, "say": "NEED PATH: `vault/lock.py` - the lock is there."}
    shop.ship({"T1": [asks, {"write": {"vault/lock.py": "LOCKED = True\n"}}]}, checks=["true"])
    person, widen = Person(shop), {"action": "resume", "proposalId": 1, "widen": ["vault/lock.py"]}

    async def with_no_forms(client):
        assert "`swarm-dao resume 1 --widen vault/lock.py`" in await said(client, "dao_run", **widen, refused=True)

    talk(shop, with_no_forms, tools="core")
    talk(shop, lambda client: said(client, "dao_run", **widen), tools="core", elicitation_callback=person)

    assert [form.split()[:2] for form in person.forms] == [["Add", "vault/lock.py"], ["Approve", "proposal"]]
    assert shop.json("show", 1)["status"] == "executed"


@pytest.mark.parametrize(
    ("answer", "seconds"), [(types.ElicitResult(**YES), 0.2), (None, 5), (types.ListRootsResult(roots=[]), 5)]
)
def test_an_answer_that_comes_at_once_or_is_no_answer_is_nobodys(answer, seconds):
    assert not said_yes(answer, seconds)


@pytest.mark.parametrize(
    "answer",
    [YES | {"action": "cancel"}, {"action": "accept"}, *(YES | {"content": {"yes": no}} for no in (False, "no"))],
)
def test_only_an_accepted_form_with_its_box_ticked_is_a_yes(answer):
    with pytest.raises(RefusedError, match="nothing was recorded"):
        said_yes(types.ElicitResult(**answer), 5)
