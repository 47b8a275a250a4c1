"""No secret gets past the boundary, whichever way it came in."""

import json
import re
import subprocess
from pathlib import Path

import attrs
import pytest

import swarm_dao_core
from swarm_dao_core import Dao, InputError, MemoryStore, ModelError, tools
from swarm_dao_core.governance import events
from swarm_dao_core.planning.branches import branch_name
from swarm_dao_core.record.entry import write_entry
from swarm_dao_core.secrets.masker import Masker
from swarm_dao_core.text import camel
from tests.support import forges
from tests.support.agents import CART, PASS, PYTHON
from tests.support.fake_secrets import noise, private_key, token
from tests.support.forges.clone import dao_on, section
from tests.support.forges.hosted import Hosted
from tests.support.forges.server import TOKEN as FORGE_TOKEN
from tests.support.panel import PROPOSAL, MemoryProject, ScriptedHost, content, outputs, reply

KEY = token("boundary")


@pytest.fixture
def github():
    server = forges.GitHub()
    yield server
    server.close()


def posted(server):
    return json.dumps([call.body for call in server.calls], ensure_ascii=False)


@pytest.mark.parametrize(
    ("call", "doors"),
    [
        # A replay's host only passes on what its own Context has masked.
        (r"host\.ask\b", {"operations/context.py", "operations/calibration/replay.py"}),
        (r"\.connect\(", {"operations/context.py"}),
        (r"host\.confirm\b", {"operations/decisions/vote_approve_veto.py"}),
        # An amendment's entry only repeats what its proposal holds.
        (
            r"(?<!def )write_entry\(",
            {"operations/ledger.py", "operations/legacy/import_export.py", "operations/decisions/amend.py"},
        ),
    ],
)
def test_only_the_boundary_reaches_a_model_a_forge_a_signer_or_the_log(call, doors):
    core = Path(swarm_dao_core.__file__).parent
    assert {it.relative_to(core).as_posix() for it in core.rglob("*.py") if re.search(call, it.read_text())} == doors


def all_that_left(shop, server, old_objects):
    """Every prompt, post, new git object, ref and stored file."""
    made = set(shop.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()) - set(old_objects)
    objects = subprocess.run(
        ["git", "cat-file", "--batch"], input="\n".join(made).encode(), cwd=shop.root, capture_output=True, check=True
    )
    stored = [it for top in (".dao", ".git/swarm-dao") for it in (shop.root / top).rglob("*") if it.is_file()]
    return {
        "prompts": "\n".join(call["prompt"] for call in shop.agents.calls()),
        "the forge": posted(server),
        "git": objects.stdout.decode(errors="replace") + shop.git("for-each-ref"),
        **{str(file): file.read_bytes().decode(errors="replace") for file in stored},
    }


def test_secrets_planted_in_every_input_are_in_no_output(make_shop, github, monkeypatch, tmp_path):  # noqa: PLR0915
    pem, said = private_key(), []
    planted = {"private key": pem[2], "forge token": FORGE_TOKEN}

    def plant(name, *, shaped=True):
        return planted.setdefault(name, token(name) if shaped else noise(20, name))

    def run(*args, **options):
        done = shop.run(*args, **options)
        said.append(done.stdout + done.stderr)
        return said[-1]

    monkeypatch.setenv("SHOP_API_KEY", plant("variable", shaped=False))
    files = {
        "README.md": f"# Shop\n{plant('readme')}\n",
        "src/shop/secrets.py": f"OLD = '{plant('removed line')}'\n",
        "src/shop/wide.ps1": f"$wide = '{plant('utf-16')}'".encode("utf-16"),
    }
    shop = make_shop(PYTHON | files)
    shop.write({"src/shop/__init__.py": "\n"})
    shop.git("commit", "-qam", f"Rotate {plant('commit subject')}")
    inputs = shop.git("rev-list", "--objects", "--no-object-names", "--all").split()
    shop.write({"src/.env": f"A={plant('untracked file', shaped=False)}\n"})

    run("models", "--key", "openai", stdin=plant("saved key", shaped=False))
    flags = [word for key, value in github.settings.items() for word in (f"--{key.replace('_', '-')}", value)]
    run("forge", "config", "github", *flags, "--token", FORGE_TOKEN)
    text = "\n".join(["It fails with", *pem, planted["saved key"], planted["variable"], FORGE_TOKEN])
    fields = [it for name in ("context", "problem", "criterion", "metric") for it in (f"--{name}", plant(name))]
    title = ("--title", f"Mend {plant('title')}", "--type", "bug-fix")
    told = run("propose", *title, "--description", text, *fields, "--path", "src/**")
    assert all(kind in told for kind in ("Masked", "GitHub Token", "Private Key", "value of SHOP_API_KEY"))

    run("vote", 1, "--position", "for", "--reasoning", plant("vote"))
    ballot = {"say": reply(reasoning=f"It uses {plant('ballot')}.")}
    shop.agents.play({"others": ballot, "researcher": {"shell": f"echo {plant('error')} >&2", "exit": 1}})
    run("decide", 1, "--model", shop.agents.runner)
    assert "$wide = '[secret]'" in shop.agents.calls()[0]["prompt"]
    shop.dao.host.person = "Maintainer"
    shop.dao.approve(1, reason=plant("reason"))
    run("pitfalls", "--add", plant("lesson"))

    first = {"write": {"src/broken": "", "src/shop/secrets.py": "OLD = None\n"}, "say": plant("worker's reply")}
    verdict = PASS | {"evidence": plant("verdict")}
    shop.agents.play({"*": [first, {"write": {"src/broken": None, CART: "total = sum\n"}}], "verifier": verdict})
    check = 'test ! -f src/broken || { echo "FAILED with $SHOP_API_KEY"; cat README.md; false; }'
    (plan := tmp_path / "plan.json").write_text(
        json.dumps({"tasks": [{"id": "T1", "title": f"Drop {plant('task')}", "paths": ["src/**"]}]})
    )
    crew = ("--worker", shop.agents.runner, "--model", shop.agents.runner)
    assert "Shipped" in run("ship", 1, *crew, "--check", check, "--plan", plan)
    assert "# Shop\n[secret]" in shop.agents.calls("T1")[1]["prompt"]
    assert "[secret]'\n    1 + OLD = None" in shop.agents.calls("auditor")[0]["prompt"]
    run("rate", 1, "--score", 4, "--comment", plant("rating"))

    second = shop.approved("src/**", title="Tidy up")
    run("execute", second)
    shop.write({CART: "changed\n"})
    run("rollback", second)
    third = shop.propose("src/**", title="Relay it")
    said.append(repr(shop.dao.dispatch_plan(third)))
    relayed = [{"agentId": "critic", "error": plant("relayed error")}, {"agentId": "delivery", "content": plant("x")}]
    run("record", third, "--outputs", "-", stdin=json.dumps(relayed), code=3)
    run("veto", third, "--reason", plant("veto"))
    for line in (["sync"], ["export", 1, "-o", "-"], ["export", "-o", "-"], ["artefacts", 1], ["audit"], ["verify"]):
        run(*line)

    left = all_that_left(shop, github, inputs) | {"the screen": "\n".join(said)}
    assert "Mend [secret]" in left["the forge"]
    assert not [(name, to) for name, it in planted.items() for to in left if it[4:16].lower() in left[to].lower()]
    assert (shop.root / "src/.env").exists()


def test_a_record_stored_unmasked_still_verifies_and_is_masked_on_its_way_out(github):
    dao, uid = dao_on(section(github)), "00000000000000aa"
    dao.project.masker = lambda: Masker(folders={"/home/author": "~"})
    old = attrs.evolve(content(), title=f"Mend {KEY}", description=f"See /home/author/notes and {KEY}.")
    entry, data = write_entry(uid, [], [events.Proposed(number=1, content=old)], at=dao.now(), by="Author")
    dao.store.add(uid, entry.file, data)

    plan = dao.dispatch_plan(1)
    decided = dao.decide(1)
    dao.sync()

    assert (decided.content, dao.store.read(uid)[entry.file], dao.verify()["problems"]) == (old, data, [])
    prompts = [plan.brief, *(question.prompt for question in dao.host.questions)]
    shared = [posted(github), dao.export(1).text]
    others = [repr(dao.artefacts(1)), repr(dao.export_state()), tools.call(dao, "dao_show", {"proposalId": 1}).text]
    assert all("[secret]" in text and KEY[4:14] not in text for text in (*prompts, *shared, *others))
    assert all("/home/author/notes" in text for text in prompts)
    assert all("~/notes" in text for text in shared)
    assert old.hash in posted(github)
    assert branch_name(decided) == "dao/1-mend-secret"
    assert "Masked 1 secret in a post to GitHub: GitHub Token." in dao.host.notes
    assert dao.host.notes.count("Masked 1 secret in a prompt: GitHub Token.") == 2  # relayed, then for all seats


def test_what_people_wrote_around_our_block_is_left_as_it_is(github):
    dao = dao_on(section(github))
    dao.project.masker = lambda: Masker(folders={"/home/author": "~"})
    dao.propose(**PROPOSAL)
    dao.sync()
    [issue] = github.all("issue")
    github.change(issue, body=f"See /home/author/a.\n\n{issue.body}")
    dao.veto(1, reason="It breaks /home/author/b.")
    dao.sync()
    assert all(path in issue.body for path in ("/home/author/a", "~/b"))
    with pytest.raises(InputError, match="holds a secret"):
        dao.create_branch(1, name=f"fix/{KEY}")


def test_a_comment_that_approves_a_change_is_recorded_masked(repo, github, tmp_path, monkeypatch):
    monkeypatch.setenv("DAO_GITHUB_TOKEN", FORGE_TOKEN)
    monkeypatch.setenv("DAO_GITHUB_API_BASE", github.api_base)
    shop = Hosted.on(github, repo, tmp_path / "keys")
    shop.edit(0, token("message"))
    request = shop.request()
    shop.approve(request, reason=f"It replaces {KEY}.")
    shop.land(request)

    shop.dao().sync()

    proposal = shop.dao().show(1)
    [word] = (approved.confirmation for approved in proposal.happened(events.ChangeApproved))
    assert (proposal.content.title, word.reason) == ("fix: say [secret]", "It replaces [secret].")
    assert word.content_hash == proposal.content.hash


def test_a_library_hosts_replies_and_errors_are_masked_too():
    host = ScriptedHost({"critic": ModelError(f"401 for {KEY}"), "delivery": reply(reasoning=f"Use {KEY}.")})
    dao = Dao(MemoryStore(), host, MemoryProject())
    proposal = dao.decide(**PROPOSAL)
    log = b"".join(dao.store.read(proposal.uid).values()).decode()
    assert KEY not in log
    assert all(text in log for text in ("401 for [secret]", "Use [secret]."))


def test_text_is_masked_before_it_is_hashed_compared_or_shown_for_a_signature():
    dao = Dao(MemoryStore(), ScriptedHost(), MemoryProject())
    fields = PROPOSAL | {"description": f"It fails with {KEY}."}
    dao.propose(**fields)
    dao.vote(1, position="for", reasoning="Yes.")
    assert dao.update(1, description=fields["description"]).votes, "the same text again is no edit"
    dao.record(1, outputs())
    approved = dao.approve(1, reason=f"Rotated {KEY}.")

    asked = dao.host.requests[-1]
    assert (asked.reason, asked.content_hash) == ("Rotated [secret].", approved.content.hash)
    assert approved.approvals[0].reason == asked.reason
    assert not dao.verify()["problems"]
    with pytest.raises(InputError, match="A path in the scope looks like a secret"):
        dao.propose(**PROPOSAL | {"affected_paths": [f"keys/{KEY}"]})


def test_an_import_is_masked_and_safe_to_repeat():
    old = {camel(name): value for name, value in PROPOSAL.items()}
    old |= {"id": 1, "status": "open", "createdAt": "2026-01-01T00:00:00Z", "description": f"It fails with {KEY}."}
    files = {"state.json": json.dumps({"proposals": [old]}).encode()}
    dao = Dao(MemoryStore(), ScriptedHost())

    assert "Masked 1 secret in proposal 1: GitHub Token." in dao.import_state(files).notes
    assert dao.import_state(files).unchanged == [1]
    assert KEY.encode() not in b"".join(dao.store.read(dao.show(1).uid).values())


def test_an_excerpt_never_ends_inside_a_secret(shop):
    shop.write({"a.txt": f"one {KEY} two"})
    assert [shop.dao.project.excerpts(["a.txt"], size)["a.txt"] for size in (3, 30)] == ["one", "one "]
