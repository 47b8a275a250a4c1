"""Having the reviewers read a change, all at once and blind to each other, and checking what each reports."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import attrs

from swarm_dao_core.errors import DaoError
from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.governance.findings import Answered, Evidence, Finding
from swarm_dao_core.governance.seat import REVIEWERS, VERIFIER
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.evidence import change_evidence, principles, source_at
from swarm_dao_core.panel.polling import poll
from swarm_dao_core.panel.question import Question, UnderReview
from swarm_dao_core.panel.reported import located, quotable
from swarm_dao_core.paths import is_critical
from swarm_dao_core.ports import Progress
from swarm_dao_core.review import reviewers
from swarm_dao_core.review.reviewers import Said
from swarm_dao_core.text import count, one_line

from .case import Case
from .proofs import Shows, try_proof

_AT_ONCE, _PROOFS_EACH = 9, 5


class Agenda(NamedTuple):
    """What a reading is about. `sections` go into the brief. `only` are the changed paths to read."""

    sections: Sequence[str]
    for_everyone: Sequence[str]
    for_the_verifier: Sequence[str]
    only: set[str]


class Heard(NamedTuple):
    """What one reviewer made of one part. With a `failure`, it gave no usable answer."""

    role: str
    paths: Sequence[str]
    findings: Sequence[Finding]
    answers: Sequence[Answered]
    calls: Sequence[Usage]
    failure: str = ""


class Reading(NamedTuple):
    """`left_out` are the files that nobody would read, and `not_shown` those that nobody could, each with why."""

    heard: Sequence[Heard] = ()
    left_out: Mapping[str, str] = {}
    not_shown: Mapping[str, str] = {}

    def answers(self, role: str | None = None) -> dict[str, Answered]:
        """By id. One no outweighs any yes."""
        said = (answer for it in self.heard if role in {None, it.role} for answer in it.answers)
        return {answer.id: answer for answer in sorted(said, key=lambda answer: not answer.met)}

    @property
    def not_reviewed(self) -> list[str]:
        return sorted({*self.not_shown, *(path for it in self.heard if it.failure for path in it.paths)})


def read_change(case: Case, agenda: Agenda) -> Reading:
    dao, guide = case.dao, case.guided_by or case.base
    evidence = change_evidence(dao, case.base, case.head, only=agenda.only, guided_by=guide)
    opening = reviewers.opening(case.proposal, principles(dao, source_at(dao, guide)), case.commands)
    place = UnderReview(case.base, case.head, case.checker.setup.sandbox if case.checker else None)
    parts = [part for part in evidence.parts if part.paths or agenda.for_the_verifier or agenda.for_everyone]
    whole, jobs = len(parts) == 1, []
    for part in parts:
        shared = "\n\n".join([*opening, *agenda.sections, part.text])
        for role, model in case.models.items():
            ids = [*(agenda.for_the_verifier if role == VERIFIER else ()), *agenda.for_everyone]
            own = reviewers.role_text(role, ids, whole=whole)
            question = Question(role, model, shared, own, reviewers.SCHEMA, network=False, under_review=place)
            owed = agenda.for_the_verifier if whole and role == VERIFIER else ()
            jobs.append(partial(_Reviewer(case, question).hear, part.paths, owed))
    for role in case.models if jobs else ():
        dao.host.report(Progress(role, "working"))
    heard: list[Heard] = []
    for one in dao.host.each(jobs, at_once=settings.rules(dao).max_concurrent or _AT_ONCE):
        heard.append(one)
        if len(own_parts := [it for it in heard if it.role == one.role]) == len(parts):
            dao.host.report(_progress(one.role, own_parts))
    heard.sort(key=lambda it: (REVIEWERS.index(it.role), it.paths))
    return Reading(heard, evidence.left_out, evidence.not_shown)


def _progress(role: str, heard: Sequence[Heard]) -> Progress:
    if failure := next((it.failure for it in heard if it.failure), ""):
        return Progress(role, "failed", failure)
    return Progress(role, "done", count(sum(len(it.findings) for it in heard), "finding"))


class _Reviewer:
    def __init__(self, case: Case, question: Question) -> None:
        self._case, self._question = case, question
        self._calls: list[Usage] = []
        self._failure = ""

    def hear(self, paths: Sequence[str], owed: Sequence[str]) -> Heard:
        role = self._question.role
        if (said := self._ask()) is None:
            return Heard(role, paths, (), (), self._calls, self._failure)
        findings, answers = list(said.findings), list(said.answers)
        if missing := [name for name in owed if name not in {answer.id for answer in answers}]:
            more = self._ask(f"You have answered once, and left out {', '.join(missing)}. Answer only those now.")
            answers += [answer for answer in (more.answers if more else ()) if answer.id in missing]
        placed = [self._placed(finding) for finding in findings]
        tried = [*map(self._proved, placed[:_PROOFS_EACH]), *placed[_PROOFS_EACH:]]
        return Heard(role, paths, tried, answers, self._calls)

    def _ask(self, more: str = "") -> Said | None:
        question = self._question._replace(own=f"{self._question.own}\n\n{more}".strip())
        try:
            polled = poll(self._case.ask, question, reviewers.read_reply, self._case.source)
        except DaoError as error:  # what the others have found must still be recorded
            self._failure = one_line(str(error), 600)
            return None
        self._calls.append(polled.usage)
        self._failure = one_line(str(polled.error or ""), 600)
        return polled.value

    def _placed(self, finding: Finding) -> Finding:
        case = self._case
        texts, changed = quotable(case.changes), [it.path for it in case.changes]
        if finding.path and finding.path not in changed:
            texts += case.source.texts([finding.path]).items()
        found = located(finding, texts)
        # A finding that names no changed file could be about any of them.
        about = [found.path] if found.path in changed else [found.path, *changed]
        critical = any(is_critical(case.critical, path) for path in about if path)
        return attrs.evolve(found, by=self._question.role, in_critical_file=critical, change=case.version)

    def _proved(self, finding: Finding) -> Finding:
        if finding.proof is None:
            return finding
        trial = try_proof(self._case, finding.proof)
        if trial.shows is Shows.NO_FAULT:
            if (again := self._ask(reviewers.proof_returned(finding, trial.output))) is None:
                return attrs.evolve(finding, note=f"{trial.note} Its reviewer could not be asked again.")
            proof = next((it.proof for it in again.findings if it.proof), None)
            second = proof and try_proof(self._case, proof)
            if not second or second.shows is not Shows.THE_FAULT:
                stays = " It is in a critical file, so a person must judge it." * finding.in_critical_file
                note = f"{trial.note} Asked again, its reviewer could not show the fault.{stays}"
                return attrs.evolve(finding, evidence=Evidence.NOT_REPRODUCED, note=note)
            finding, trial = attrs.evolve(finding, proof=proof), second
        evidence = Evidence.PROVED if trial.shows is Shows.THE_FAULT else finding.evidence
        return attrs.evolve(finding, evidence=evidence, note=trial.note)
