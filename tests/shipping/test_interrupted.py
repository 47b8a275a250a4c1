"""Whichever step of ship, merge, rollback or prune is killed or fails, nothing is lost and nothing untrue is said.

Each seed makes a checkout with dirty, staged, ignored and untracked files, and strikes a few steps.
`SWARM_DAO_TEST_SEEDS=0:10` plays more seeds, and `SWARM_DAO_TEST_EVERY_STEP=1` strikes every step in every way.
Give pytest `-m ""` to play every kind of scene.
"""

import hashlib
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from swarm_dao_cli import open_dao
from swarm_dao_cli.host.places import Places
from swarm_dao_core import RefusedError
from swarm_dao_core.governance import events
from tests.support.marks import slow_after
from tests.support.mishaps import AT_GIT, AT_RENAME, struck
from tests.support.shop import QuietHost, Shop

# Read before any test scrubs the environment.
SEEDS = range(*map(int, os.environ.get("SWARM_DAO_TEST_SEEDS", "1").split(":")))
EVERY_STEP = bool(os.environ.get("SWARM_DAO_TEST_EVERY_STEP"))
pytestmark = [pytest.mark.timeout(0)] if EVERY_STEP else []
STRIKES = 4
BRANCH = "dao/1-add-a-discount"
OTHERS = ("docs/dirty.md", "docs/staged.md", "docs/both.md")
BEFORE = {
    "src/edit.txt": "old\n",
    "src/gone/old.txt": "old\n",
    "src/settings.ini": "template\n",
    ".gitignore": "*.log\n",
}
AFTER = {"src/edit.txt": "new\n", "src/new/new.txt": "new\n", "src/local.cfg": "new\n", ".gitignore": "*.log\n*.ini\n"}
WORKER = (
    "exec:rm -rf src/gone src/settings.ini; mkdir -p src/new; printf '*.log\\n*.ini\\n' >.gitignore; "
    "for file in edit.txt new/new.txt local.cfg; do echo new >src/$file; done"
)


def blob_id(text):
    return hashlib.sha1(f"blob {len(text)}\0{text}".encode(), usedforsecurity=False).hexdigest()


class Scene:
    """A checkout just before one command. `mine` is what the user has on disk, and `staged` in the index."""

    def __init__(self, folder, chance):
        self.chance, self.mine, self.staged = chance, {}, {}
        self.shop = Shop.create(folder, BEFORE | dict.fromkeys(OTHERS, "committed\n"))
        self.root, self.git = self.shop.root, self.shop.git
        self.shop.write({".dao/config.json": '{"criticalPaths": ["/vault/**"]}'})
        self.shop.commit()
        self.shop.dao = self.dao()
        self.shop.approved("src/**", ".gitignore")
        self.prepare()
        self._make_a_mess()

    def dao(self):
        return open_dao(self.root, host=QuietHost(Places.around(self.root)))

    def ship(self):
        return self.dao().ship(1, worker=WORKER, checks=["true"], sandbox=False)

    def own(self, path, *, stage=False):
        text = f"the user's {path}, {self.chance.random()}\n"
        self.shop.write({path: text})
        self.mine[path] = text
        if stage:
            self.git("add", path)
            self.staged[path] = text

    def _make_a_mess(self):
        self.own("docs/dirty.md")
        self.own("docs/staged.md", stage=True)
        self.own("docs/both.md", stage=True)
        self.own("docs/both.md")
        self.own("docs/untracked.md")
        self.own(self.chance.choice(["src/gone/debug.log", "src/new/debug.log"]))

    def go_on(self):
        if self.chance.random() < 0.6:
            self.shop.write({"later.txt": "later\n"})
            self.git("add", "later.txt")
            self.git("commit", "-qm", "Go on")

    def files(self):
        found = (path for path in self.root.rglob("*") if not {".git", ".dao"} & set(path.parts) and path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_text() for path in found}

    def work_in(self, commit=None):
        """The proposal's files in a commit or, with none, in the index."""
        fields = "--format=%(path) %(objectname)"
        rows = self.git("ls-tree", "-r", fields, commit) if commit else self.git("ls-files", fields)
        return {path: name for path, name in map(str.split, rows.splitlines()) if path in BEFORE | AFTER}

    def state(self):
        """All that two right endings share."""
        tips = {name: self.work_in(name) for name in ("HEAD", *self.shop.branches())}
        return self.files(), self.git("ls-files", "-s", "--", ":!.dao"), tips, self.git("worktree", "list").count("\n")

    def log(self):
        """A file that is set aside has the same name after a dot."""
        return {path.name.lstrip("."): path.read_bytes() for path in (self.root / ".dao/log").rglob("*.json")}

    def assert_nothing_lost(self, log):
        files, kept = self.files(), self.git("rev-list", "--objects", "--glob=refs/swarm-dao/*")
        assert [path for path, text in self.mine.items() if files.get(path) != text and blob_id(text) not in kept] == []
        index = self.git("ls-files", "-s")
        assert [path for path, text in self.staged.items() if f"{blob_id(text)} 0\t{path}" not in index] == []
        assert log.items() <= self.log().items()

    def assert_holds(self, wanted, *, staged=True):
        assert {path: text for path, text in self.files().items() if path in BEFORE | AFTER} == wanted
        assert not staged or self.work_in() == ids(wanted)

    def assert_said(self, said):
        """Whatever of the user's was replaced, the result names the ref that keeps it."""
        files, named = self.files(), re.findall(r"refs/swarm-dao/[\w/-]+", said)
        kept = self.git("rev-list", "--objects", *named) if named else ""
        assert all(files.get(path) == text or blob_id(text) in kept for path, text in self.mine.items())

    def is_recorded(self):
        return False

    def again(self):
        return self.act()


def ids(files):
    return {path: blob_id(text) for path, text in files.items()}


class Ship(Scene):
    def prepare(self):
        self.own("src/edit.txt")

    def act(self):
        if not (shipment := self.ship()).ok:
            raise RefusedError(str(shipment.report()))

    def assert_done(self):
        assert self.work_in(BRANCH) == ids(AFTER)
        assert self.work_in(self.dao().show(1).happened(events.Executed)[0].commit) == ids(AFTER)

    def again(self):
        runs = self.dao().runs()
        if not runs:
            self.act()
        elif runs[-1].resumable:
            assert self.dao().resume(1, sandbox=False).ok
        self.dao().prune()


class Merge(Scene):
    def prepare(self):
        self.ship()
        self.go_on()
        if self.chance.random() < 0.5:
            self.git("add", ".dao/log")
        if self.chance.random() < 0.3:
            self.git("switch", "-q", "--detach")
        self.shop.write({".git/info/exclude": "local.cfg\n"})
        self.own("src/local.cfg")

    def act(self):
        (dao := self.dao()).merge(1)
        return dao.host.notes

    def assert_done(self):
        self.git("merge-base", "--is-ancestor", BRANCH, "HEAD")
        self.assert_holds(AFTER)
        assert self.git("status", "--porcelain", "--", ".dao") == ""


class Rollback(Scene):
    def prepare(self):
        self.ship()
        self.go_on()
        self.dao().merge(1)
        self.own("src/settings.ini")

    def act(self):
        return self.dao().rollback(1).acts[-1].event.result

    def is_recorded(self):
        return bool(self.dao().show(1).ending)

    def assert_done(self):
        assert self.is_recorded()
        self.assert_holds(BEFORE)

    def assert_said(self, said):
        super().assert_said(said)
        assert len(self.dao().show(1).did(events.RolledBack)) == 1


class RollbackOfABranch(Rollback):
    def prepare(self):
        self.ship()
        self.go_on()

    def assert_done(self):
        super().assert_done()
        assert self.work_in(BRANCH) == ids(BEFORE)


class RollbackByHand(Rollback):
    def prepare(self):
        self.dao().execute(1)
        shutil.rmtree(self.root / "src/gone")
        for path in ("src/edit.txt", "src/new/new.txt"):
            self.own(path)
        if self.chance.random() < 0.5:
            self.shop.commit()

    def assert_done(self):
        assert self.is_recorded()
        self.assert_holds(BEFORE, staged=False)

    def again(self):
        if not self.is_recorded():
            return self.act()
        with pytest.raises(RefusedError, match="already rolled back"):
            self.act()
        return self.dao().show(1).acts[-1].event.result


class Prune(Scene):
    """A merged branch, and three worktrees: one that is clean, one with an edit, and one with an ignored file."""

    def prepare(self):
        run = self.ship().setup
        self.dao().merge(1)
        space = self.dao().project.workspace()
        self.tops = [Path(space.add_worktree(run.id, name, run.base, ()).top) for name in ("clean", "dirty", "ignored")]
        self.left = [self.tops[1] / "src/edit.txt", self.tops[2] / "notes.log"]
        for file in self.left:
            file.write_text("only here\n")

    def act(self):
        return self.dao().prune().removed

    def assert_nothing_lost(self, log):
        super().assert_nothing_lost(log)
        assert [file.read_text() for file in self.left] == ["only here\n"] * 2
        assert self.work_in("main") == ids(AFTER)

    def assert_done(self):
        """It may keep whatever it could not read."""
        self.assert_holds(AFTER)

    def assert_said(self, said):
        assert str(self.tops[0]) not in said or str(self.tops[0]) not in self.git("worktree", "list")
        assert BRANCH not in said or not self.shop.branches()


def steps_to_strike(scene, counts):
    every = [(how, step) for how, count in counts.items() for step in range(1, count + 1)]
    # The early steps only read.
    late = [(how, step) for how, step in every if how in AT_RENAME or step > counts[how] // 2]
    return every if EVERY_STEP else scene.chance.sample(late, 2 if isinstance(scene, Ship) else STRIKES)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", slow_after(2, [Ship, RollbackByHand, Merge, Rollback, RollbackOfABranch, Prune]))
def test_nothing_is_lost_or_claimed_and_a_second_try_ends_as_an_undisturbed_one(kind, seed, tmp_path, monkeypatch):
    world, spare, notes = tmp_path / "world", tmp_path / "spare", tmp_path / "notes"
    monkeypatch.setenv("SWARM_DAO_WORKTREES", str(world / "worktrees"))
    scene = kind(world / "project", random.Random(f"{kind.__name__} {seed}"))
    before, log = scene.state(), scene.log()
    shutil.copytree(world, spare, symlinks=True)

    def afresh(how, step):
        shutil.rmtree(world)
        shutil.copytree(spare, world, symlinks=True)
        return struck(scene.act, notes, how, step)

    counts = dict.fromkeys(AT_RENAME, afresh("disk-full", 0).steps)
    undisturbed = afresh("fail", 0)
    counts |= dict.fromkeys(AT_GIT, undisturbed.steps)
    assert undisturbed.ending == "done", undisturbed.said
    scene.assert_done()
    after = scene.state()
    assert after != before

    failures = []
    for how, step in (chosen := steps_to_strike(scene, counts)):
        outcome = afresh(how, step)
        try:
            assert outcome.ending != "crashed"
            scene.assert_nothing_lost(log)
            if outcome.ending == "done" or scene.is_recorded():
                scene.assert_done()
            if outcome.ending == "done":
                scene.assert_said(outcome.said)
            elif "nothing was changed" in outcome.said.lower():
                assert scene.state() == before

            said = scene.again()

            scene.assert_nothing_lost(log)
            scene.assert_done()
            scene.assert_said(str(said))
            assert scene.state() == after
            assert scene.dao().verify()["ok"]
        except Exception as error:  # noqa: BLE001 - every step is tried, and all are reported
            failures.append(f"{how} at step {step} ({outcome.struck}): {outcome.ending} {outcome.said}\n  {error!r}")
    print(f"{kind.__name__}: {len(chosen)} strikes, of {counts}")
    assert not failures, f"{len(failures)} of {len(chosen)} strikes:\n" + "\n".join(failures)
