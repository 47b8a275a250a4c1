"""A person's word that a finding may pass."""

from collections.abc import Iterator, Sequence

import attrs

from swarm_dao_core.advice import advise, command, option
from swarm_dao_core.enforcement.findings import WAIVE, how_to_waive, waived_ids
from swarm_dao_core.errors import InputError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.findings import Finding, Origin, Severity
from swarm_dao_core.governance.guidance import next_step, standing
from swarm_dao_core.governance.obligations import obligations
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.decisions.vote_approve_veto import ask_person
from swarm_dao_core.operations.enforcement import parts
from swarm_dao_core.panel.reported import line_ids
from swarm_dao_core.shipping.run import Run
from swarm_dao_core.text import checked_text, count, listing, one_line
from swarm_dao_core.views.findings import findings_markdown

from .recorded import recorded_texts


def waive(dao: Context, ref: Ref, findings: Sequence[str] = (), *, reason: str = "") -> Proposal:
    """Have a person waive findings, by their ids, for one proposal.

    Each must be open on its record, or have stopped its last run, or be one that CI found on a line of its change.
    """
    proposal = ledger.show(dao, ref)
    if proposal.ending:
        raise RefusedError(f"Proposal {proposal.name} is {standing(proposal)}.", next_step(proposal))
    chosen = _chosen(dao, proposal, [name.strip().casefold() for name in findings])
    names = tuple(finding.id for finding in chosen)
    if not (why := checked_text("The reason", reason)):
        raise InputError("A waiver needs a reason.", advise("Say why it may pass, with {}.", option("reason")))
    question = f"Waive {count(len(names), 'finding')} of proposal {proposal.name}?"
    warning = "\n\nOnce it is committed, a real secret cannot be taken back."
    details = findings_markdown(chosen) + warning * any(it.is_from(Origin.SECRET) for it in chosen)
    short = "\n".join(one_line(str(finding)) for finding in chosen)
    word = ask_person(dao, proposal, WAIVE, question, details, short, reason=why, waivers=names)
    if word is None:
        again = command(WAIVE, proposal.name, *names, reason="TEXT")
        step = advise("Run {} yourself, at a terminal, or sign with {}.", again, option("key"))
        raise RefusedError("Only a person can waive a finding, and there is nobody here to ask.", step)
    return ledger.change(dao, proposal.uid, lambda _latest: [events.Waived(confirmation=word)], by=word.person)


def after_waiving(dao: Context, proposal: Proposal) -> str:
    run = _last_run(dao, proposal)
    again = command("resume" if run and run.resumable else "review", proposal.name)
    return advise("The waiver is on the record. Go on with {}.", again)


def _chosen(dao: Context, proposal: Proposal, names: Sequence[str]) -> list[Finding]:
    """One that only this machine believes waived can be waived again, with a key."""
    signed = waived_ids(proposal, parts.in_ci(dao, settings.config(dao))) if proposal.waivers else {}
    unmended = (*proposal.findings_believing(lambda *_: False), *_of_the_run(dao, proposal))
    known = {it.id: it for it in unmended if it.is_open and it.id not in signed}
    if names and not known.keys() >= set(names):
        known = {it.id: it for it in _found_elsewhere(dao, proposal, names)} | known
    if not known:
        step = advise("{} names any that it finds.", command("review", proposal.name))
        raise InputError(f"No finding stands in the way of proposal {proposal.name}.", step)
    if not names or not known.keys() >= set(names):
        # What was given is never repeated: it may be a secret itself.
        places = listing((f"{name} at {it.location}" if it.location else name for name, it in known.items()), 20)
        raise InputError(f"Name a finding by its id: {places}.", how_to_waive(proposal.name, list(known.values())))
    return [known[name] for name in dict.fromkeys(names)]


def _of_the_run(dao: Context, proposal: Proposal) -> Iterator[Finding]:
    """What turned a task back never reached a review."""
    run = _last_run(dao, proposal)
    for name, work in run.progress.items() if run else ():
        judged = run and run.last_failure(name)
        for finding in judged.findings if judged else ():
            yield attrs.evolve(finding, note=f"Read it with `git show {(work.commit or '')[:12]}`.")


def _found_elsewhere(dao: Context, proposal: Proposal, names: Sequence[str]) -> Iterator[Finding]:
    """CI's findings are on no record. An id comes from its line or its criterion, so that can still be shown."""
    for obligation in obligations(proposal):
        if (name := Origin.UNMET.id_of(obligation.text)) in names:
            yield Finding(id=name, by="CI", severity=Severity.HIGH, description=f"{obligation} was found unmet.")
    said = "Another review reported a fault on this line."
    for path, text in recorded_texts(dao, proposal):
        lines = text.split("\n")
        for number, (name, line) in enumerate(zip(line_ids(path, lines), lines, strict=True), 1):
            if name in names:
                yield Finding(
                    id=name, by="CI", severity=Severity.HIGH, description=said, path=path, line=number, quote=line
                )


def _last_run(dao: Context, proposal: Proposal) -> Run | None:
    store = dao.project.workspace().runs
    own = [setup for setup in store.setups() if setup.proposal == proposal.uid]
    return store.load(own[-1]) if own else None
