"""The tools of one run: its journal, worktrees, checks and reviewers. `ship` and `review` share them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import attrs

from swarm_dao_core.advice import sentences
from swarm_dao_core.diff import Change, project_changes
from swarm_dao_core.errors import BlockedError, DaoError, ModelError, RateLimitedError
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.survey import is_test
from swarm_dao_core.governance.vocabulary import ProposalType
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.review.checker import Baseline, Checker, InstallError
from swarm_dao_core.operations.review.waive import waived
from swarm_dao_core.panel.polling import Polled, poll
from swarm_dao_core.panel.question import Answer, Question, UnderReview
from swarm_dao_core.ports import Progress
from swarm_dao_core.review import reviewers
from swarm_dao_core.review.checks import CheckResult, failed, fingerprint
from swarm_dao_core.review.diff_rules import cheats, has_conflict_marks, scope_faults
from swarm_dao_core.review.findings import Finding
from swarm_dao_core.review.secret_scan import how_to_waive, scan
from swarm_dao_core.shipping.budget import WARN_AT, duration
from swarm_dao_core.shipping.pitfalls import learn
from swarm_dao_core.shipping.run import JournalEntry, Milestone, Run
from swarm_dao_core.text import listing, one_line

from .tampering import tampering

T = TypeVar("T")
_FIRST_WAIT, _LONGEST_WAIT = 15.0, 600.0
_MATCHES_NAMED = 5  # more would not fit on the line that a person reads


class OutOfBudgetError(BlockedError):
    """The run may spend no more."""


class NoOpinionError(ModelError):
    """A reviewer gave no usable answer, though the attempt may have cost something."""

    def __init__(self, role: str, polled: Polled[Any]) -> None:
        super().__init__(f"The {role} gave no usable answer, which is never a pass. {polled.error}")
        self.usage = polled.usage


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
        self._began: tuple[str, Mapping[str, str]] | None = None
        self._critical = settings.config(dao).all_critical_paths
        self.waived = waived(dao, proposal)
        taken = run.latest.get(Milestone.BASELINE, JournalEntry())
        writable = [path for task in run.setup.tasks for path in task.paths]
        self.checker = Checker(dao, run.setup, Baseline(taken.checks, taken.files), writable)

    def record(self, entry: JournalEntry) -> JournalEntry:
        entry = self.dao.masked(attrs.evolve(entry, at=entry.at or self.dao.now()), "the run's journal", once=True)
        self.run.apply(entry)
        if self._stored:
            self.space.runs.append(self.setup.id, entry)
        return entry

    def begin(self) -> None:
        started = self.record(JournalEntry(mark=Milestone.STARTED, sandbox=self.setup.sandbox.name))
        self._began = (started.at, self.space.fingerprints()) if self.setup.sandbox.is_off else None

    def tampering(self) -> str:
        """With no sandbox, what has changed that must not. It is asked once, before we write the record."""
        began, self._began = self._began, None
        return tampering(self.space, began[1], self.run, began[0]) if began else ""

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
            self.record(JournalEntry(mark=Milestone.NOTED, detail=error.cause, usage=getattr(error, "usage", None)))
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
        while True:
            try:
                return self.dao.ask(question._replace(network=question.network and self.setup.network))
            except RateLimitedError as error:
                pause = wait if error.retry_after is None else max(error.retry_after, 1)
                if pause >= self.seconds_left():
                    raise OutOfBudgetError(f"A rate limit outlasts the budget's time. {error.cause}") from error
                self.dao.note(f"The {question.role} met a rate limit, and waits {duration(pause)}.")
                self.space.sleep(pause)
                wait = min(wait * 2, _LONGEST_WAIT)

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

    def why_unverified(self) -> str:
        checked = self.run.latest[Milestone.CHECKED]
        must_mend = self.proposal.content.type is ProposalType.BUG_FIX and not any(map(is_test, checked.files))
        return self.checker.why_unverified(checked.checks, must_mend=must_mend)

    def secrets(self, changes: Sequence[Change]) -> tuple[Finding, ...]:
        """What the scan finds, and no person has waived."""
        found = scan(changes, self.dao.project.masker())
        return tuple(match.finding for match in found if match.fingerprint not in self.waived)

    def how_to_waive(self, findings: Sequence[Finding]) -> str:
        names = [finding.id for finding in findings if finding.id]
        return how_to_waive(self.proposal.name, names[:_MATCHES_NAMED]) if names else ""

    def excused(self, judged: JournalEntry | None) -> bool:
        """Whether a person has since waived all that the scan had against some work."""
        return bool(judged and judged.findings and all(finding.id in self.waived for finding in judged.findings))

    def diff_faults(self, changes: Sequence[Change], paths: tuple[str, ...]) -> list[str]:
        content = self.proposal.content
        marked = [change.path for change in changes if has_conflict_marks(change)]
        return [
            *scope_faults(changes, paths, content, self._critical),
            *cheats(changes, content, self.setup.checks),
            *([f"It leaves conflict markers in {listing(marked)}."] if marked else []),
        ]

    def verify(self, model: str, start: str, commit: str, goal: str, criteria: Sequence[str]) -> JournalEntry:
        """An independent opinion on a diff. Nothing else of the worker's is in the verifier's prompt or folder."""
        diff, cut = reviewers.shown_diff(self.space, start, commit)
        question = reviewers.verifier_question(model, goal, criteria, diff)
        opinion, polled = self._opinion(question, start, commit, reviewers.read_opinion)
        said = JournalEntry(detail=one_line(opinion.reasons, 400))
        judged = said if opinion.passed else fault([f"The verifier failed it: {opinion.reasons}"])
        return attrs.evolve(judged, model=model, usage=polled.usage, files=tuple(cut))

    def verify_head(self, model: str) -> JournalEntry:
        content, head = self.proposal.content, self.run.head
        goal = f"{content.title}\n{content.description}"
        said = self.verify(model, self.setup.base, head, goal, content.acceptance_criteria)
        return attrs.evolve(said, mark=Milestone.VERIFIED, commit=head)

    def audit(self) -> JournalEntry:
        """The security gate. A diff with a secret in it is shown to no model."""
        base, commit, model = self.setup.base, self.run.head, self.setup.crew.auditor
        findings = self.secrets(project_changes(self.space, base, commit))
        entry = JournalEntry(mark=Milestone.AUDITED, commit=commit)
        if model and not findings:
            diff, cut = reviewers.shown_diff(self.space, base, commit)
            question = reviewers.auditor_question(model, diff)
            findings, polled = self._opinion(question, base, commit, reviewers.read_findings)
            entry = attrs.evolve(entry, model=model, usage=polled.usage, files=tuple(cut))
        blocking = [str(finding) for finding in findings if finding.blocks]
        blocking[:1] = [sentences(first, self.how_to_waive(findings)) for first in blocking[:1]]
        judged = fault(blocking) if blocking else JournalEntry(detail="nothing blocks")
        return attrs.evolve(
            entry, findings=findings, detail=judged.detail, feedback=judged.feedback, error=judged.error
        )

    def _opinion(self, question: Question, base: str, commit: str, read: Callable[[str], T]) -> tuple[T, Polled[T]]:
        change = UnderReview(base, commit, self.setup.sandbox)
        polled = poll(self.ask, question._replace(network=False, under_review=change), read)
        if polled.value is None:
            raise NoOpinionError(question.role, polled)
        return polled.value, polled
