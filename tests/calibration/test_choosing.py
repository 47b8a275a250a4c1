"""Which commits of a real history become cases."""

import pytest

from swarm_dao_cli.host.git.clone import GitClone
from swarm_dao_core.calibration.choosing import choose


def chosen(past, pairs=10, folder=""):
    return choose(GitClone(past.root / folder), past.git("rev-parse", "main"), pairs, lambda _: True)


def ids(choice):
    return [case.commit.id for case in choice.cases]


@pytest.mark.parametrize(
    "message",
    [
        None,
        'Revert "Add bad" (#8)',
        'chore: revert "Add bad (#7)"',
        f'Mend the cart (#8)\n\n* Revert "Add bad"\n\nThis reverts commit {"1" * 40}.',
        "Take it back\n\nReverts shop/shop#7",
    ],
)
def test_a_revert_is_found_however_it_is_worded(past, message):
    good, bad = past.add("good"), past.add("bad", message="Add bad (#7)")
    revert = past.revert(bad, message)
    past.grow_old()

    choice = chosen(past)

    assert ids(choice) == [bad, good]
    assert [case.revert and case.revert.id for case in choice.cases] == [revert, None]


def test_a_merge_is_one_case_and_neither_its_revert_nor_a_slip_within_it_is_another(past):
    good = past.add("good", 40)
    past.git("switch", "-qc", "work")
    past.revert(past.add("slip"))
    past.add("one"), past.add("two")
    merge = past.merge("work", "Merge pull request #3 from shop/work\n\nCount to two")
    past.git("switch", "-qc", "undo")
    past.revert(merge, 'Revert "Count to two"\n\nIt lost orders.', "-m1")
    past.merge("undo", "Merge pull request #4 from shop/undo")
    past.grow_old()

    choice = chosen(past)

    assert ids(choice) == [merge, good]
    assert (choice.cases[0].lines, choice.cases[0].reason) == (4, "It lost orders.")


def test_a_revert_counts_though_the_file_had_moved(past):
    good, bad = past.add("good"), past.add("bad", 3)
    past.git("mv", "src/bad.py", "src/moved.py")
    past.change("Move it", {})
    past.change(f"Drop it\n\nThis reverts commit {bad}.", {"src/moved.py": ""})
    past.grow_old()

    assert ids(chosen(past)) == [bad, good]


def test_what_says_nothing_of_a_defect_is_passed_over_and_counted(past):
    past.add("good")
    past.revert(past.revert(past.add("twice")))
    past.revert(past.add("again"))
    past.add("again", message="Try once more")
    past.change("Edit it since", {"src/again.py": "OTHER = 1\n"})
    past.add("kept")
    past.change('Revert "Add kept"', {"src/other.py": "OTHER = 1\n"})
    past.revert(past.change("Reword", {"README.md": "A store.\n"}))
    past.revert(past.add("huge", 2000))
    past.revert(mended := past.add("mended"))
    past.change("Add it, mended", {"src/mended.py": "mended_0 = 0\nmended_1 = 100\n"})
    past.grow_old()

    choice = chosen(past)

    assert ids(choice)[::2] == [mended]
    assert choice.passed_over == {
        "came back": 2,
        "itself a revert": 1,
        "not really undone": 1,
        "only docs, or nothing of this project": 1,
        "too large": 1,
    }


def test_the_partner_is_the_likest_commit_that_really_stood(past):
    past.add("small", 1)
    like = past.add("like", 14)
    past.add("large", 200)
    past.add("dropped", 10)
    blamed = past.add("blamed", 10)
    past.change("Explain", {"src/remarks.py": "# A remark.\n" * 10})
    past.revert(bad := past.add("bad", 10))
    past.change(f"Mend a regression from {blamed[:8]}", {"src/dropped.py": "".join(f"x{n} = 1\n" for n in range(90))})
    past.grow_old()
    past.add("young", 10)

    assert ids(chosen(past)) == [bad, like]


def test_a_longer_choice_starts_with_the_shorter_and_code_comes_first(past):
    for name in ("a", "b", "c"):
        past.add(name)
    past.revert(first := past.add("first"))
    past.revert(second := past.add("second"))
    past.revert(settings := past.change("Tune", {"ci.yml": "jobs: 2\n"}))
    past.grow_old()

    every = ids(chosen(past))

    assert every[::2] == [second, first, settings]
    assert len(set(every)) == 6
    assert ids(chosen(past, 2)) == every[:4]


def test_a_project_in_a_folder_takes_only_its_own_commits(past):
    good, bad = past.add("good"), past.add("bad")
    past.revert(bad)
    past.revert(past.change("Elsewhere", {"other/code.py": "OTHER = 1\n"}))
    past.grow_old()

    assert ids(chosen(past, folder="src")) == [bad, good]


def test_a_main_line_that_hangs_from_a_second_parent_is_followed(past):
    past.git("switch", "-qc", "true-line")
    good, bad = past.add("good"), past.add("bad")
    tip = past.revert(bad)
    for _ in range(100):
        tip = past.git("commit-tree", "-p", tip, "-m", "Go on", "HEAD^{tree}")
    past.merge(tip, "Merge the main line")
    past.grow_old()

    assert ids(chosen(past)) == [bad, good]
