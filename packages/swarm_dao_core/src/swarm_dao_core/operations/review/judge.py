"""The one review, which `review` and `ship` share: from a change and its checks to what goes on the record."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs

from swarm_dao_core.diff import in_project
from swarm_dao_core.enforcement.findings import as_it_stands, waived_ids
from swarm_dao_core.enforcement.scope import widened_paths
from swarm_dao_core.governance.ballot import Usage, total_usage
from swarm_dao_core.governance.change import ReviewResult
from swarm_dao_core.governance.events import Reviewed
from swarm_dao_core.governance.findings import Answered, Evidence, Finding, FindingState, Origin, Reader, Severity
from swarm_dao_core.governance.obligations import obligations
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import REVIEWERS, VERIFIER
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.context import Context
from swarm_dao_core.panel.brief import proposal_text
from swarm_dao_core.panel.polling import model_label
from swarm_dao_core.review import reviewers
from swarm_dao_core.review.diff_rules import conflict_faults, outside_scope, scope_faults, weakenings
from swarm_dao_core.review.merging import merged
from swarm_dao_core.review.secret_scan import scan
from swarm_dao_core.text import listing, one_line, squash

from .case import Case, digest
from .proofs import Shows, Trial, try_proof
from .reading import Agenda, Reading, read_change

_SHORTEST_QUOTE = 12


class Judgement(NamedTuple):
    """`findings` are all of the proposal's, as they now stand. `notes` say what a person should still look at."""

    event: Reviewed
    findings: Sequence[Finding]
    notes: Sequence[str]
    calls: Sequence[Usage]

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocks]


def judge(case: Case, *, faults: Sequence[str] = (), unverified: str = "") -> Judgement:
    """`faults` and `unverified` are what the checks had against the change, and why they prove nothing."""
    return _Judge(case).judged(faults, unverified)


def keep(dao: Context, proposal: Proposal, judgement: Judgement, run: str = "") -> Proposal:
    """Record it, unless it only repeats the last. `run` is the one that it is part of."""
    event = attrs.evolve(judgement.event, run=run)

    def news(latest: Proposal) -> list[Reviewed]:
        last = [attrs.evolve(it, findings=(), usage=Usage()) for it in latest.happened(Reviewed)[-1:]]
        return [] if last == [event] else [event]

    return ledger.change(dao, proposal.uid, news)


class _Judge:
    def __init__(self, case: Case) -> None:
        self._case, self._proposal = case, case.proposal
        self._waived = waived_ids(case.proposal, case.trust)
        self._recorded = {it.id: it for it in case.proposal.findings_believing(lambda *_: False)}
        changes = [file.change for file in case.files]
        own = (as_it_stands(case.proposal, it, changes) for it in self._recorded.values())
        self._before = {it.id: it for it in (*own, *case.elsewhere)}
        self._obligations = obligations(case.proposal)
        self._secrets = [match.finding for match in scan(case.changes, case.dao.project.masker())]
        self._weakened = weakenings(case.changes, case.commands, case.dao.project.workspace().project_files(case.base))
        text = attrs.evolve(case.proposal.content, affected_paths=()).hash  # the scope may follow the diff
        self._asked = digest([sorted(case.models.items()), text, self._obligations])

    def judged(self, faults: Sequence[str], unverified: str) -> Judgement:
        case, last = self._case, self._last_reading()
        # A change that holds a secret fails anyway, and is shown to no model.
        may_read = bool(case.models) and all(it.id in self._waived for it in self._secrets)
        is_known = last is not None and last.files == case.files and all(it.id in self._before for it in self._weakened)
        reading = read_change(case, self._agenda(last)) if may_read and not is_known else Reading()
        answers = last.answers if last and is_known else self._answers(reading)
        found = [*self._secrets, *self._weakenings(reading), *self._unmet(answers), *self._reported(reading)]
        now = self._with_the_gone(found)
        standing = [it.waived(self._waived[it.id]) if it.is_open and it.id in self._waived else it for it in now]
        outside = outside_scope(
            [it.path for it in case.changes],
            (),
            self._proposal.content,
            case.critical,
            widened_paths(self._proposal, case.trust),
        )
        faults = [
            *scope_faults(outside, self._proposal.content.affected_paths),
            *conflict_faults(case.changes),
            *(faults if case.checker else self._known_faults()),
        ]
        readers = set(case.models) if is_known else {it.role for it in reading.heard if not it.failure}
        was_read = bool(readers)
        gaps = self._gaps(reading, answers, was_read=was_read)
        if case.checker is None and not was_read and not gaps and not reading.left_out:
            gaps = ["No model read it, and none of it was run."]
        why = " ".join(filter(None, (unverified, *gaps)))
        has_failed = faults or any(it.blocks for it in standing)
        calls = [usage for it in reading.heard for usage in it.calls]
        event = Reviewed(
            files=case.files,
            base=case.base,
            result=ReviewResult.FAILED if has_failed else ReviewResult.UNVERIFIED if why else ReviewResult.PASSED,
            findings=tuple(it for it in now if it != self._recorded.get(it.id)),
            answers=tuple(answers),
            models=tuple(
                Reader(role=role, model=model_label(it) or "") for role, it in case.models.items() if role in readers
            ),
            asked=self._asked if was_read and not gaps and not self._passed_over(reading) else "",
            faults=tuple(dict.fromkeys(one_line(fault, 1000) for fault in faults)),
            unverified=why,
            not_reviewed=tuple(reading.not_reviewed),
            checks_skipped=case.checker is None,
            usage=total_usage(calls),
        )
        notes = self._notes(reading, may_read=may_read)
        return Judgement(event, sorted(standing, key=lambda it: it.weight), notes, calls)

    def _passed_over(self, reading: Reading) -> bool:
        """Whether nobody answered for a blocking finding, so that the same change must be read again."""
        owed = (it.id for it in self._earlier if it.blocks and it.change != self._case.version)
        return bool(reading.heard) and any(name not in {*reading.answers(), *self._waived} for name in owed)

    def _known_faults(self) -> Sequence[str]:
        """A review that runs no check must not wipe out what they had against this very change."""
        ran = [it for it in self._proposal.happened(Reviewed) if it.files == self._case.files and not it.checks_skipped]
        return [f"When its checks last ran: {fault}" for fault in ran[-1].faults] if ran else ()

    def _last_reading(self) -> Reviewed | None:
        """The latest whole reading, if these models gave it, of these questions."""
        readings = [it for it in self._proposal.happened(Reviewed) if it.asked]
        if self._case.checker is None or not readings:
            return None
        # Other models may have read the same change since.
        recent = [it for it in readings if it.files == readings[-1].files]
        return next((it for it in reversed(recent) if it.asked == self._asked), None)

    @property
    def _earlier(self) -> list[Finding]:
        return [it for it in self._before.values() if it.is_from(Origin.REVIEWER) and it.is_open]

    def _agenda(self, last: Reviewed | None) -> Agenda:
        earlier = [it for it in self._earlier if it.id not in self._waived]
        weakened = [it for it in self._weakened if it.id not in self._waived]
        sections = reviewers.questions(earlier, [it for it in self._earlier if it.id in self._waived], weakened)
        owed = [it.id for it in self._obligations] + [it.id for it in weakened]
        agenda = Agenda(sections, [it.id for it in earlier], owed, {it.path for it in self._case.changes})
        # To take a file out of a change can break any of the rest.
        if last is None or not {it.path for it in last.files} <= {it.path for it in self._case.files}:
            return agenda
        space, asked_about = self._case.dao.project.workspace(), {it.path for it in (*earlier, *weakened)}
        same = {in_project(space, it.path) for it in set(last.files) & set(self._case.files)} - asked_about
        told = reviewers.reviewed_before(sorted(same), last.answers) if same else []
        return agenda._replace(sections=[*sections, *told], only=agenda.only - same)

    def _answers(self, reading: Reading) -> list[Answered]:
        said = reading.answers(VERIFIER)
        return [attrs.evolve(said[it.id], text=it.text) for it in self._obligations if it.id in said]

    def _unmet(self, answers: Sequence[Answered]) -> list[Finding]:
        """An obligation that was unmet stays so until the verifier says otherwise, of another version."""
        said, found = {answer.text: answer for answer in answers}, []
        for obligation in self._obligations:
            answer, old = said.get(obligation.text), self._before.get(name := Origin.UNMET.id_of(obligation.text))
            if answer and not answer.met:
                description = one_line(f"{obligation} is not met. {answer.evidence}", 1500)
                found.append(
                    Finding(
                        id=name, by=VERIFIER, severity=Severity.HIGH, description=description, change=self._case.version
                    )
                )
            elif old and old.is_open and (answer is None or old.change == self._case.version):
                found.append(old)
        return found

    def _weakenings(self, reading: Reading) -> list[Finding]:
        said, words, found = reading.answers(VERIFIER), squash(proposal_text(self._proposal.content)), []
        for finding in self._weakened:
            answer, old = said.get(finding.id), self._before.get(finding.id)
            if answer and answer.met and len(quote := squash(answer.evidence)) >= _SHORTEST_QUOTE and quote in words:
                note = f'The verifier cleared it, since the proposal says "{answer.evidence}".'
                found.append(attrs.evolve(finding, state=FindingState.CLOSED, note=note, quote=answer.evidence))
            elif (
                old
                and not answer
                and self._case.checker
                and (old.is_open or (old.quote and squash(old.quote) in words))
            ):
                found.append(old)
            else:
                found.append(
                    attrs.evolve(
                        finding, note="The verifier found no words in the proposal that ask for it." * bool(answer)
                    )
                )
        return found

    def _reported(self, reading: Reading) -> list[Finding]:
        """The reviewers' findings, old and new."""
        said = reading.answers()
        old = [self._carried(it, said.get(it.id)) for it in self._before.values() if it.is_from(Origin.REVIEWER)]
        # The record may be the author's work, so a waived finding takes in no report but one with its own id.
        live = [it for it in old if it.is_open and it.id not in self._waived]
        new = [finding for it in reading.heard for finding in it.findings]
        standing = merged([*live, *(it for it in new if it.id not in self._waived)])
        standing += merged(it for it in new if it.id in self._waived)
        return [*standing, *(it for it in old if it.id not in {one.id for one in standing})]

    def _carried(self, finding: Finding, answer: Answered | None) -> Finding:
        """Nothing is mended in the very change that it was found in, whatever another model says."""
        if finding.change == self._case.version or finding.id in self._waived:
            return finding
        if finding.evidence is Evidence.PROVED and finding.proof:
            return self._tried_again(finding, try_proof(self._case, finding.proof), answer)
        return (
            attrs.evolve(finding, state=FindingState.CLOSED, note=answer.evidence) if answer and answer.met else finding
        )

    def _tried_again(self, finding: Finding, trial: Trial, answer: Answered | None) -> Finding:
        mended = answer.evidence if answer and answer.met else ""
        if trial.shows is Shows.THE_FAULT:
            claim = "A reviewer says that it is mended. " * bool(mended)
            return attrs.evolve(finding, state=FindingState.OPEN, note=claim + trial.note, change=self._case.version)
        if not finding.is_open:
            return finding
        if trial.shows is Shows.NOTHING:
            return attrs.evolve(finding, note=f"It was proved on an earlier version. {trial.note}")
        if mended:
            return attrs.evolve(finding, state=FindingState.CLOSED, note=f"Its proof passes. {mended}")
        why = f"says that it is not mended: {answer.evidence}" if answer else "has yet to answer that it is mended."
        return attrs.evolve(finding, note=f"Its proof now passes, but a reviewer {why}")

    def _with_the_gone(self, found: Sequence[Finding]) -> list[Finding]:
        """What code finds is closed once code no longer finds it."""
        now = {finding.id: finding for finding in found}
        weakened = {finding.path for finding in self._weakened}
        for old in self._before.values():
            is_replaced = old.is_from(Origin.WEAKENING) and old.path in weakened
            note = "A newer finding on this file takes its place." if is_replaced else "It is no longer there."
            now.setdefault(old.id, attrs.evolve(old, state=FindingState.CLOSED, note=note) if old.is_open else old)
        return list(now.values())

    def _gaps(self, reading: Reading, answers: Sequence[Answered], *, was_read: bool) -> list[str]:
        """Why the reading is not whole."""
        failures = {it.role: it.failure for it in reading.heard if it.failure}
        gaps = [f"The {role} gave no usable answer, which is never a pass. {why}" for role, why in failures.items()]
        if reading.not_shown:
            gaps.append(f"No reviewer saw {listing(f'{path} ({why})' for path, why in reading.not_shown.items())}.")
        unanswered = [it.id for it in self._obligations if it.id not in {answer.id for answer in answers}]
        if was_read and unanswered and VERIFIER in self._case.models and VERIFIER not in failures:
            gaps.append(f"The verifier did not answer {listing(unanswered)}.")
        return gaps

    def _notes(self, reading: Reading, *, may_read: bool) -> list[str]:
        models, notes = self._case.models, []
        if not models:
            ran = "the checks, " * bool(self._case.checker)
            notes.append(f"No model read this: only {ran}the secret scan and the diff rules ran. Read the diff.")
        elif not may_read:
            notes.append("No model read this, since it holds a secret.")
        elif absent := [role for role in REVIEWERS if role not in models]:
            notes.append(f"There was no {' and no '.join(absent)}. Read the diff.")
        if reading.left_out:
            notes.append(f"Not read: {listing(f'{path} ({why})' for path, why in reading.left_out.items())}.")
        return notes
