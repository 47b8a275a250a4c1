"""Running a project's checks in throwaway worktrees: on the base, and then on a change."""

import posixpath
import shlex
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import attrs

from swarm_dao_core.advice import advise, option, sentences
from swarm_dao_core.diff import SUBMODULE, Change, project_changes, project_texts
from swarm_dao_core.errors import DaoError
from swarm_dao_core.governance.survey import is_test
from swarm_dao_core.operations.context import Context
from swarm_dao_core.paths import fixed_prefix
from swarm_dao_core.review.check_setup import CheckSetup
from swarm_dao_core.review.checks import (
    CheckResult,
    Seen,
    Standing,
    is_about_tests,
    judge,
    judge_twice,
    on_the_base,
    see,
    why_unverified,
)
from swarm_dao_core.review.detection import DEPENDENCY_FILES
from swarm_dao_core.review.last_step import ends_with_its_runner
from swarm_dao_core.review.lost_tests import in_files
from swarm_dao_core.review.ran import TIMED_OUT, Alone
from swarm_dao_core.sandbox import hints
from swarm_dao_core.sandbox.choice import Leave
from swarm_dao_core.sandbox.policy import Kind
from swarm_dao_core.shipping.worktree import Worktree
from swarm_dao_core.text import listing, one_line

MERGED = "_merged"  # no task's id starts so
_UNFIXED = "_unfixed"
_INSTALL_SECONDS = 1800
_NODE_TOOLS = ("npm ", "pnpm ", "yarn ", "bun ")


class InstallError(DaoError):
    """A worktree's dependencies could not be installed."""


class Baseline(NamedTuple):
    """The checks before any change, and the untracked files that they `left`."""

    results: tuple[CheckResult, ...] = ()
    left: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        if broken := [result.complaint for result in self.results if result.exit_code or result.failures]:
            return f"before any change, {listing(broken)}"
        return "the checks pass" if self.results else "there are no checks"

    @property
    def is_outdated(self) -> bool:
        """Whether an older release took it, which kept nothing of each test."""
        return any(not result.runs for result in self.results)


class Checker:
    """Jobs on any thread may use it. `writable` are the patterns where new files are work, and never litter."""

    def __init__(self, dao: Context, setup: CheckSetup, baseline: Baseline, writable: Sequence[str] = ()) -> None:
        self._dao, self.setup, self.baseline, self._writable = dao, setup, baseline, writable
        self._space = dao.project.workspace()
        self._trusted: Worktree | None = None
        dao.project.note_copies(setup.copy)

    def what_to_allow(self, output: str, *, has_network: bool = False) -> str:
        sandbox = attrs.evolve(self.setup.sandbox, leave=self.setup.sandbox.leave | Leave(network=has_network))
        return "" if sandbox.is_off else hints.what_to_allow(self._space.lacking(output, sandbox))

    def open(self, name: str, commit: str) -> Worktree:
        """A fresh worktree, ready for its checks."""
        worktree = self._space.add_worktree(self.setup.id, name, commit, self.setup.copy)
        has_modules = "node_modules" in self.setup.copy
        if has_modules and not _alters_dependencies(project_changes(self._space, self.setup.base, commit)):
            self._install(worktree, [line for line in self.setup.install if not line.startswith(_NODE_TOOLS)])
        else:
            self._install(worktree, self.setup.install)
        return worktree

    def _install(self, worktree: Worktree, commands: Sequence[str]) -> None:
        for command in commands:
            if (ran := worktree.run(command, _INSTALL_SECONDS, Kind.INSTALL, self.setup.sandbox)).code:
                raise InstallError(
                    f"`{command}` could not install the dependencies: {one_line(self._masked(ran.output)[-600:], 600)}",
                    sentences(
                        self.what_to_allow(ran.output, has_network=True),
                        advise("Mend that, or give your own command with {}.", option("install")),
                    ),
                )

    @property
    def litter(self) -> tuple[str, ...]:
        """What the checks left on the base, apart from where a task is meant to write."""
        left = self.baseline.left
        wanted = [fixed_prefix(path) for path in self._writable] if left else []
        return (*self.setup.copy, *(path for path in left if not any(p.startswith(path) for p in wanted)))

    def remove_worktrees(self) -> None:
        self._trusted = None
        for worktree in self._space.worktrees(self.setup.id).values():
            worktree.remove()

    def trusted(self, commit: str | None = None) -> Worktree:
        """A worktree that no worker has touched, so that no stray file can make the checks pass.

        It starts on the base. Jobs that run side by side never use it.
        """
        if self._trusted is None:
            self._trusted = self.open(MERGED, self.setup.base)
        if commit:
            self._trusted.reset(commit, self.litter)
        return self._trusted

    def take_baseline(self) -> Baseline:
        self.baseline = Baseline()
        if self.setup.checks:
            worktree = self.trusted()
            results = tuple(self._on_the_base(worktree, command) for command in self.setup.checks)
            worktree.keep_caches()
            self.baseline = Baseline(results, tuple(worktree.untracked()))
        return self.baseline

    def sandbox_advice(self) -> str:
        """What to allow, if the baseline failed in a sandbox."""
        broken = [result for result in self.baseline.results if result.exit_code]
        if not broken or self.setup.sandbox.is_off:
            return ""
        walled_in = [result for result in broken if self.what_to_allow(result.output)]
        advice = self.what_to_allow("\n".join(result.output for result in walled_in)) or hints.in_general()
        named = listing([f"`{result.command}`" for result in walled_in or broken])
        return advise("Before any change, {} failed in the sandbox. {}", named, advice)

    def is_walled_in(self) -> bool:
        """Whether the baseline failed for want of something that the user could allow, with no test passing."""
        broken = (result for result in self.baseline.results if result.exit_code and not result.passed_some)
        return any(self.what_to_allow(result.output) for result in broken)

    def check(self, worktree: Worktree, changes: Sequence[Change]) -> tuple[CheckResult, ...]:
        """Run the checks on a worktree that has had `changes` since it was installed, or raise `InstallError`.

        Its files must be committed, since they are put back before a failed check runs again.
        """
        self._install(worktree, self.setup.install if _alters_dependencies(changes) else ())
        return tuple(self._on_a_change(worktree, command) for command in self.setup.checks)

    def check_commit(self, commit: str, changes: Sequence[Change]) -> tuple[CheckResult, ...]:
        """The same for a whole result, which has `changes` from the base."""
        return self.check(self.trusted(commit), changes) if self.setup.checks else ()

    def why_unverified(self, results: Sequence[CheckResult], *, must_mend: bool) -> str:
        if why := why_unverified(results, self.baseline.results, must_mend=must_mend):
            return why
        # What the sandbox itself makes fail would fail whatever the change did.
        for result in results:
            if result.exit_code and (advice := self.what_to_allow(result.output)):
                return advise("`{}` cannot run whole in the sandbox. {}", result.command, advice)
        return ""

    def passes_without_the_fix(self, head: str, changes: Sequence[Change]) -> str:
        """Empty if one of the tests that `head` adds or changes fails on the base, or if it has none."""
        tests = {it.path: it.after for it in changes if is_test(it.path) and it.after and it.after.is_file}
        tests = {path: blob for path, blob in tests.items() if not path.startswith("../")}
        if not tests or not self.setup.checks:
            return ""
        files = dict(zip(tests, self._space.read(blob.id for blob in tests.values()), strict=True))
        commit = self._space.with_record(self.setup.base, files, f"test: the tests of {head[:7]} alone")
        worktree = self.open(_UNFIXED, commit)  # the trusted one has what the fix built
        try:
            if programs := [f"./{path}" for path, blob in tests.items() if blob.mode.endswith("755")]:
                worktree.run(shlex.join(["chmod", "+x", *programs]), _INSTALL_SECONDS, Kind.CHECK, self.setup.sandbox)
            commands = [it.command for it in self.baseline.results if is_about_tests(it)] or self.setup.checks
            if any(self._fails(worktree, command, tests) for command in commands):
                return ""
        finally:
            worktree.remove()
        return f"Its tests pass without the fix too, so they do not show the bug: {listing(tests)}."

    def _fails(self, worktree: Worktree, command: str, paths: Collection[str]) -> bool:
        """Whether the tests in these files do not pass. Neither a flake nor another file's old failure counts."""
        base, first = self._base(command), self._see(worktree, command)
        if not first.is_worth_repeating:
            return first.code == TIMED_OUT
        second = self._see(worktree, Alone(command))
        if second.code and (second.stopped or not second.faults):  # they may not even have been built
            return True
        lasting = first.faults.keys() & second.faults.keys()
        return bool(in_files(lasting, paths)) or judge_twice(first, second, base).standing is Standing.FAILED

    def _on_the_base(self, worktree: Worktree, command: str) -> CheckResult:
        first = self._see(worktree, command)
        return on_the_base(first, self._see(worktree, Alone(command)) if first.is_worth_repeating else None)

    def _on_a_change(self, worktree: Worktree, command: str) -> CheckResult:
        commit = cache(lambda: worktree.standing()[0])
        changes = cache(lambda: project_changes(self._space, self.setup.base, commit()))
        base, first = self._base(command), self._see(worktree, command)
        result = judge(first, base, changes)
        if result.standing is not Standing.FAILED or first.code == TIMED_OUT:
            return result
        # A formatter or a snapshot test would pass the second time on what it wrote the first.
        worktree.reset(commit(), self.litter)
        return judge_twice(first, self._see(worktree, Alone(command)), base, changes)

    def _base(self, command: str) -> CheckResult | None:
        masked = self._masked(command)
        return next((result for result in self.baseline.results if result.command == masked), None)

    def _see(self, worktree: Worktree, command: str) -> Seen:
        ran = worktree.run(command, self.setup.check_timeout, Kind.CHECK, self.setup.sandbox)
        seen = see(str(self._masked(command)), ran, self._masked)
        may_hide_its_code = any(sign in command for sign in "|;")
        if (seen.code or may_hide_its_code) and seen.tests and seen.faults and not seen.stopped:
            commit = worktree.standing()[0]
            read = cache(lambda path: project_texts(self._space, commit, [path]).get(path, ""))
            return seen._replace(stopped=not ends_with_its_runner(command, read))
        return seen

    def _masked(self, text: str) -> str:
        """Before it is cut, which could leave half a secret, or compared with what the journal holds."""
        return self._dao.masked(text, "a command or its output", once=True)


def _alters_dependencies(changes: Sequence[Change]) -> bool:
    moves_a_submodule = any(change.after and change.after.mode == SUBMODULE for change in changes)
    return moves_a_submodule or any(posixpath.basename(change.path) in DEPENDENCY_FILES for change in changes)
