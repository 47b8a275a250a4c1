"""The tools of one run: its journal, budget, checks and review."""

from collections.abc import Callable, Sequence

import attrs

from swarm_dao_core.diff import Change
from swarm_dao_core.enforcement.findings import waived_ids
from swarm_dao_core.enforcement.scope import widened_paths
from swarm_dao_core.errors import BlockedError, DaoError, ModelError, RateLimitedError
from swarm_dao_core.governance.ballot import Usage, total_usage
from swarm_dao_core.governance.findings import Finding
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import VERIFIER
from swarm_dao_core.governance.vocabulary import ProposalType
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.enforcement import parts
from swarm_dao_core.operations.review.case import Case
from swarm_dao_core.operations.review.checker import Baseline, Checker, InstallError
from swarm_dao_core.operations.review.judge import Judgement, judge, keep
from swarm_dao_core.operations.review.tampering import Watchman
from swarm_dao_core.panel.question import Answer, Question, billed, bills
from swarm_dao_core.ports import Progress
from swarm_dao_core.review.checks import CheckResult, failed, fingerprint
from swarm_dao_core.review.diff_rules import conflict_faults, is_out_of_reach, outside_scope, scope_faults, weakenings
from swarm_dao_core.review.secret_scan import scan
from swarm_dao_core.shipping.budget import WARN_AT, duration
from swarm_dao_core.shipping.pitfalls import learn
from swarm_dao_core.shipping.prompts import to_mend
from swarm_dao_core.shipping.run import JournalEntry, Milestone, Run
from swarm_dao_core.text import one_line

COVERED = "A test, old or new, covers it"
"""The criterion of `fix` that code checks itself."""
_FIRST_WAIT, _LONGEST_WAIT = 15.0, 600.0
_LEAST_DOLLARS = 0.01  # another task may have spent the rest since this one was let start


class OutOfBudgetError(BlockedError):
    """The run may spend no more. `usage` is what the call that found this out had taken."""

    def __init__(self, cause: str, next_step: str = "", *, usage: Usage | None = None) -> None:
        super().__init__(cause, next_step)
        self.usage = usage or Usage()


def fault(lines: Sequence[str], feedback: str = "", *, error: str = "") -> JournalEntry:
    """A judgement against some work. Its first line is for people, and all of it is for the fixer."""
    text = "\n".join(lines)
    return JournalEntry(
        detail=one_line(lines[0], 400), feedback=f"{text}\n{feedback}".strip(), error=error or fingerprint(text)
    )


class RunContext:
    """Jobs on any thread may use it, except that only the run's own thread calls `record` and `afford`."""

    def __init__(self, dao: Context, proposal: Proposal, run: Run, *, stored: bool = True) -> None:
        self.dao, self.proposal, self.run, self.setup = dao, proposal, run, run.setup
        self.space = dao.project.workspace()
        self._stored, self._warned = stored, False
        self._watchman: Watchman | None = None
        config = settings.config(dao)
        self._critical, self._trust = config.all_critical_paths, parts.on_this_machine(dao, config)
        self.waived, self.widened = waived_ids(proposal, self._trust), widened_paths(proposal, self._trust)
        taken = run.latest.get(Milestone.BASELINE, JournalEntry())
        writable = [path for work in run.progress.values() for path in work.task.paths]
        self.checker = Checker(dao, run.setup, Baseline(taken.checks, taken.files), writable)

    def record(self, entry: JournalEntry) -> JournalEntry:
        entry = self.dao.masked(attrs.evolve(entry, at=entry.at or self.dao.now()), "the run's journal", once=True)
        self.run.apply(entry)
        if self._stored:
            self.space.runs.append(self.setup.id, entry)
        return entry

    def begin(self) -> None:
        self.record(JournalEntry(mark=Milestone.STARTED, sandbox=self.setup.sandbox.name))
        self._watch()

    def _watch(self) -> None:
        self._watchman = Watchman(self.dao, self.proposal.uid, self.setup.sandbox)

    def tampering(self) -> str:
        """With no sandbox, what has changed that must not."""
        return self._watchman.tampering() if self._watchman else ""

    def note(self, message: str) -> None:
        self.record(JournalEntry(mark=Milestone.NOTED, detail=message))
        self.dao.note(message)

    def learn(self, lesson: str, paths: tuple[str, ...]) -> None:
        lesson = self.dao.masked(lesson, "a lesson", once=True)
        self.space.runs.change_pitfalls(lambda known: learn(known, lesson, paths, self.setup.id))

    def step(self, subject: str, job: Callable[[], JournalEntry]) -> JournalEntry:
        """Do one thing for the whole run where the host can interrupt it, and record it."""
        self.dao.host.report(Progress(subject, "working"))
        try:
            [entry] = self.dao.host.each([job])
        except DaoError as error:
            self.dao.host.report(Progress(subject, "failed", error.cause))
            self.record(JournalEntry(mark=Milestone.NOTED, detail=error.cause))
            raise
        self.dao.host.report(Progress(subject, "failed" if entry.error else "done", entry.detail))
        return self.record(entry)

    def afford(self) -> None:
        """Refuse another model call once the budget is spent."""
        share, words = self.setup.budget.share(self.run.calls, self.run.seconds(self.dao.now()))
        if share >= 1:
            raise OutOfBudgetError(f"The budget is spent: {words}.")
        if share >= WARN_AT and not self._warned:
            self._warned = True
            self.note(f"Over {WARN_AT:.0%} of the budget is spent: {words}.")

    def seconds_left(self) -> float:
        return self.setup.budget.seconds - self.run.seconds(self.dao.now())

    def ask(self, question: Question) -> Answer:
        """Put a question, waiting out a rate limit for as long as the budget has time."""
        wait = _FIRST_WAIT
        lost: list[Usage] = []  # on tries that a rate limit cut short
        question = question._replace(network=question.network and self.setup.network)
        while True:
            left = self.setup.budget.dollars - sum(call.cost or 0 for call in (*self.run.calls, *lost))
            try:
                answer = self.dao.ask(question._replace(dollars_left=max(left, _LEAST_DOLLARS)))
            except RateLimitedError as error:
                lost += bills(error)
                pause = wait if error.retry_after is None else max(error.retry_after, 1)
                if pause >= self.seconds_left():
                    cause = f"A rate limit outlasts the budget's time. {error.cause}"
                    raise OutOfBudgetError(cause, usage=total_usage(lost)) from error
                self.dao.note(f"The {question.role} met a rate limit, and waits {duration(pause)}.")
                self.space.sleep(pause)
                wait = min(wait * 2, _LONGEST_WAIT)
            except ModelError as error:
                raise billed(error, total_usage([*lost, *bills(error)])) from None
            else:
                return answer._replace(usage=total_usage([*lost, answer.usage])) if lost else answer

    def baseline(self) -> JournalEntry:
        taken = self.checker.take_baseline()
        entry = JournalEntry(mark=Milestone.BASELINE, detail=taken.summary, checks=taken.results, files=taken.left)
        return attrs.evolve(entry, under=self.setup.sandbox, feedback=self.checker.sandbox_advice())

    def check(self, run_checks: Callable[[], tuple[CheckResult, ...]]) -> JournalEntry:
        try:
            results = run_checks()
        except InstallError as error:
            return fault([error.cause])
        if not (bad := failed(results)):
            return JournalEntry(
                checks=results, detail="no check found a new failure" if results else "there are no checks"
            )
        output = "\n".join(f"\n$ {result.command}\n{result.output}" for result in bad)
        judged = fault([result.complaint for result in bad], output, error=" ".join(result.digest for result in bad))
        return attrs.evolve(judged, checks=results, error=judged.error.strip() or "no tests")

    def check_head(self, changes: Sequence[Change]) -> JournalEntry:
        """Run the checks on the whole result, which has `changes` from the base."""
        head, files = self.run.head, tuple(change.path for change in changes)
        checked = self.check(lambda: self.checker.check_commit(head, changes))
        return attrs.evolve(checked, mark=Milestone.CHECKED, commit=head, files=files)

    def diff_faults(self, changes: Sequence[Change], paths: tuple[str, ...]) -> JournalEntry:
        """What is wrong with a task's diff itself. A secret is caught now, since no later commit could take it out."""
        content = self.proposal.content
        found = [match.finding for match in scan(changes, self.dao.project.masker())]
        if VERIFIER not in self.setup.crew.reviewers:  # who could clear one
            found += weakenings(changes, self.setup.checks, self.space.project_files(self.setup.base))
        found = [finding for finding in found if finding.id not in self.waived]
        outside = outside_scope([change.path for change in changes], paths, content, self._critical, self.widened)
        faults = [
            *_sentences(found),
            *scope_faults(outside, paths or content.affected_paths),
            *conflict_faults(changes),
        ]
        wants = self.may_be_given(outside, paths)
        return attrs.evolve(fault(faults), findings=tuple(found), wants=wants) if faults else JournalEntry()

    def may_be_given(self, wanted: Sequence[str], paths: tuple[str, ...]) -> tuple[str, ...]:
        """Those that a task with these `paths` may not change, unless a person widens it."""
        content = self.proposal.content
        outside = outside_scope(wanted, paths, content, self._critical, self.widened)
        return tuple(path for path in outside if not is_out_of_reach(path, content))

    def is_excused(self, judged: JournalEntry | None) -> bool:
        """Whether a person has since waived every finding that blocked some work."""
        blocking = [finding for finding in judged.findings if finding.blocks] if judged else []
        return bool(blocking) and all(finding.id in self.waived for finding in blocking)

    def judge(self, changes: Sequence[Change]) -> Judgement:
        """Review the merged result, which has passed its checks."""
        case = Case(
            dao=self.dao,
            proposal=ledger.show(self.dao, self.proposal.uid),
            base=self.setup.base,
            head=self.run.head,
            changes=changes,
            models=self.setup.crew.reviewers,
            ask=self.ask,
            commands=self.setup.checks,
            checker=self.checker,
            critical=self._critical,
            trust=self._trust,
        )
        why = self.checker.why_unverified(self.run.latest[Milestone.CHECKED].checks, must_mend=case.must_mend)
        if not why and self.proposal.content.type is ProposalType.BUG_FIX:
            [why] = self.dao.host.each([lambda: self.checker.passes_without_the_fix(case.head, changes)])
        if not why and case.must_mend and COVERED in self.proposal.content.acceptance_criteria:
            why = _unshown(self.run.baseline)
        return judge(case, unverified=why)

    def keep(self, judgement: Judgement) -> JournalEntry:
        """Put a review on the record and in the journal."""
        keep(self.dao, self.proposal, judgement, self.setup.id)
        self._watch()
        event, blocking = judgement.event, judgement.blocking
        faults = [*_sentences(blocking), *event.faults]
        judged = fault(faults) if faults else JournalEntry(detail="nothing blocks")
        entry = attrs.evolve(
            judged,
            mark=Milestone.REVIEWED,
            commit=self.run.head,
            feedback="\n\n".join([*map(to_mend, blocking), *event.faults]),
            findings=tuple(judgement.findings),
            files=event.not_reviewed,
            notes=tuple(judgement.notes),
            model=(self.setup.crew.auditor or event.models[0].model) if event.models else None,
            usage=total_usage(judgement.calls) if judgement.calls else None,
        )
        return self.record(entry)


def _unshown(baseline: Sequence[CheckResult]) -> str:
    if any((result.exit_code or result.failures) and not result.flaky for result in baseline):
        return ""
    return "The fix adds no test, and no check failed without it, so nothing shows that there was a bug."


def _sentences(findings: Sequence[Finding]) -> list[str]:
    return [f"{str(finding).removesuffix('.')}." for finding in findings]
