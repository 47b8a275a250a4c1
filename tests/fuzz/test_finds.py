"""What fuzzing and oversized input have found. The slow ones took from minutes to for ever."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from swarm_dao_cli import open_dao
from swarm_dao_core import Dao, DaoError, InputError, MemoryStore, RecordError
from swarm_dao_core.forge.commands import read_command
from swarm_dao_core.governance.proposal_file import read_proposal_file
from swarm_dao_core.limits import DOCUMENT_BYTES
from swarm_dao_core.panel.replies import object_in
from swarm_dao_core.paths import covers, is_critical, overlap
from swarm_dao_core.record.entry import digest
from tests.legacy.test_original import files, old_proposal
from tests.support.edits import effect_of
from tests.support.panel import PROPOSAL, make_dao, outputs


@pytest.fixture
def quick():
    started = time.process_time()
    yield
    assert time.process_time() - started < 20


def filled(unit):
    return unit * ((DOCUMENT_BYTES - 100) // len(unit))


def joined(pieces, separator, most):
    return st.lists(pieces, min_size=1, max_size=most).map(separator.join)


@pytest.mark.parametrize(("stars", "path"), [("*" * 99, "a" * 60), ("*?" * 30, "a" * 99), ("**/*/" * 30, "a/" * 99)])
def test_a_many_starred_path_is_matched_at_once(quick, stars, path):
    assert not covers((f"{stars}x",), f"{path}y")
    assert covers((f"{stars}x",), f"{path}x")


@settings(max_examples=400)
@given(
    joined(st.sampled_from(["**", "**", "*", "a", "b", "*a*", "*a*b", "a*?*", "*[ab]*b*", r"*\**"]), "/", 6),
    st.lists(joined(st.sampled_from(["a", "b", "ab", "ba", "aab", "a*"]), "/", 6), min_size=8, max_size=8),
)
def test_globs_still_mean_what_they_do_to_pathspec(pattern, paths):
    plain = GitIgnoreSpec.from_lines([pattern], backend="simple")
    assert [is_critical((pattern,), path) for path in paths] == list(map(plain.match_file, paths))


def test_two_long_scopes_are_not_compared_pair_by_pair(quick):
    ours, theirs = (tuple(f"{folder}/{n}.py" for n in range(20_000)) for folder in "ab")
    assert not overlap(ours, theirs)
    assert overlap(ours, (*theirs, "a/19*"))


@pytest.mark.parametrize("unit", [" ", "| after: 1-999", "1-999,"])
def test_a_long_task_line_is_planned(quick, unit):
    dao = make_dao({"delivery": f"VOTE: for\nTASK: Do it | meets: {filled(unit)}."})
    assert dao.plan(dao.decide(**PROPOSAL).uid)


@pytest.mark.parametrize("unit", ["{\n", "```\n{\n"])
def test_a_reply_of_open_braces_is_refused(quick, unit):
    with pytest.raises(DaoError, match="not the JSON object"):
        object_in(filled(unit))


def test_a_patch_of_blank_lines_is_read(quick, tmp_path):
    patch = filled("\n") + "a\n*** Add File: .env"
    assert effect_of("apply_patch", {"patchText": patch}, tmp_path).paths == [str(tmp_path / ".env")]


@pytest.mark.parametrize("unit", ["echo $((1<<a))\n", "cd aaaaaaaaaaaaaaaaaaaaaaaaa;"])
@pytest.mark.slow
def test_a_long_script_is_read_to_its_end(quick, tmp_path, unit):
    script = f"{unit * 30_000}rm {tmp_path}/.env"
    assert effect_of("bash", {"command": script}, tmp_path).paths == [str(tmp_path / ".env")]


@pytest.mark.parametrize("first", ["cd ~\0", "cd ~\ud800", "rm \0/*", "cp a " + "b" * 300], ids=range(4))
def test_an_impossible_path_does_not_hide_the_next_command(tmp_path, first):
    assert "/shop/.env" in effect_of("bash", {"command": f"{first}; rm /shop/.env"}, tmp_path).paths


@pytest.mark.parametrize("word", ["aga\u0131nst", "AGA\u0130NST", "again\u017ft"])
def test_a_vote_in_lookalike_letters_is_answered_and_does_not_stop_a_sync(word):
    with pytest.raises(InputError, match="That is not"):
        read_command(f"/dao vote {word}")


def test_a_critical_path_of_thousands_of_folders_is_refused():
    with pytest.raises(InputError, match=r"A critical path .* limit of 300"):
        make_dao(config={"criticalPaths": ["a/" * 2000]}).config()


@pytest.mark.parametrize(
    "header",
    [
        pytest.param("a: 0x" + "f" * 5000, id="long"),
        "a: !!bool x",
        "a: !!timestamp x",
        "a: !!int ''",
        "a: &a [x]\ntype: [*a, *a]",
    ],
)
def test_odd_yaml_is_an_input_error(header):
    with pytest.raises(InputError, match=r"front matter of a\.md"):
        read_proposal_file(f"---\n{header}\n---\nText".encode(), "a.md")


@pytest.mark.parametrize(
    ("sound", "odd"),
    [
        ('"number": 2', f'"number": {2**63}'),
        ('"effort": 3', '"effort": NaN'),
        ('"riskScore": 2', '"riskScore": 1e999'),
        ('"at": "', '"at": "\\ud800'),
    ],
)
def test_a_well_hashed_file_with_an_impossible_value_harms_only_its_own_proposal(repo, sound, odd):
    dao = open_dao(repo.root)
    dao.init()
    dao.propose(**PROPOSAL)
    folder = repo.root / ".dao/log" / dao.propose(**PROPOSAL).uid
    dao.record(2, outputs())
    file = next(file for file in sorted(folder.iterdir()) if sound in file.read_text())
    data = file.read_text().replace(sound, odd).replace('"format": 2', '"format": 1').encode()
    file.unlink()
    (folder / f"{file.name[:5]}{digest(data)}.json").write_bytes(data)

    assert sorted(row["status"] for row in dao.proposals().rows) == ["damaged", "open"]
    assert dao.show(1).status == "open"


def test_an_old_proposal_without_a_status_is_named():
    old = old_proposal(1, "open")
    del old["status"]
    with pytest.raises(InputError, match="status of old proposal 1"):
        make_dao().import_state(files({"proposals": [old]}))


@pytest.mark.parametrize(("sound", "odd"), [(b'"id": 1', b'"id": 0.5'), (b'"audit": []', b'"audit": [1]')])
def test_an_imported_record_with_a_misshapen_original_is_damaged(sound, odd):
    dao = make_dao()
    dao.import_state(files({"proposals": [old_proposal(1, "open")]}))
    [(uid, folder)] = dao.store.folders.items()
    [data] = (data.replace(sound, odd) for data in folder.values())
    with pytest.raises(RecordError, match="damaged"):
        Dao(MemoryStore({uid: {f"0001-{digest(data)}.json": data}}), dao.host).export_state()
