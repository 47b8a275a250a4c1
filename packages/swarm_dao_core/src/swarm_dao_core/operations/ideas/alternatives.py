"""Weighing alternatives: candidates side by side, a falsifier for each, one synthesis, verified."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from swarm_dao_core.advice import Reply, advise, command, option
from swarm_dao_core.errors import InputError, ModelError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.guidance import next_step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import FALSIFIER, PROPOSER, SYNTHESIZER, VERIFIER
from swarm_dao_core.markdown import titled_list
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.decisions import decide, survey
from swarm_dao_core.operations.drafts import one_file
from swarm_dao_core.panel import alternatives as asking
from swarm_dao_core.panel.brief import proposal_text
from swarm_dao_core.panel.polling import poll
from swarm_dao_core.panel.question import Question
from swarm_dao_core.ports import Progress
from swarm_dao_core.review.approach import approach_question, read_opinion

T = TypeVar("T")
Option = dict[str, str]
_FEWEST, _ROUNDS, _FILES_SHOWN = 2, 3, 150
_ROLES = (PROPOSER, FALSIFIER, SYNTHESIZER, VERIFIER)


@one_file
def alternatives(
    dao: Context, ref: Ref | None = None, *, goal: str | None = None, count: int = 3, model: str | None = None
) -> Proposal:
    """Weigh ways to carry out a proposal, or a new one for `goal`, and store them as its `considered` options."""
    if not _FEWEST <= count <= len(asking.FRAMINGS):
        raise InputError(f"The count is {count}.", f"Ask for {_FEWEST} to {len(asking.FRAMINGS)} candidates.")
    wanted = settings.rules(dao).default_model
    models = {role: dao.host.model_for(role, asked=model, wanted=wanted) or "" for role in _ROLES}
    if not all(models.values()):
        raise InputError(
            "Weighing alternatives needs a model.",
            advise("Give {}, or choose one with {}.", option("model"), command("models")),
        )
    proposal = decide.propose_loosely(dao, model=model, description=goal) if ref is None else ledger.show(dao, ref)
    seen = survey.survey(dao, proposal)
    shared = asking.shared_text(proposal_text(proposal.content), (seen.files or seen.project_files)[:_FILES_SHOWN])
    jobs = [partial(_candidate, dao, models, shared, number) for number in range(count)]
    options = [option for _, option in sorted(dao.host.each(jobs), key=lambda found: found[0]) if option]
    if len(options) < _FEWEST:
        raise ModelError(
            "Too few candidates came back to compare, so nothing was stored.",
            advise("Try again: {}.", command("alternatives", proposal.name)),
        )
    [considered] = dao.host.each([partial(_synthesis, dao, models, shared, proposal, options)])
    return ledger.change(dao, proposal.uid, lambda _latest: [considered])


def report(proposal: Proposal) -> Reply:
    found = proposal.considered
    if found is None:
        return Reply("No alternatives were weighed.", command("alternatives", proposal.name))
    verdict = f"It is not verified: {found.fault}" if found.fault else "The verifier passed it."
    return Reply(
        "\n\n".join(
            [
                *titled_list(
                    f"Options for proposal {proposal.name}", [asking.option_text(it) for it in found.options], 9000
                ),
                f"**Synthesis.** {found.synthesis}",
                verdict,
            ]
        ),
        next_step(proposal),
    )


def _ask(dao: Context, question: Question, read: Callable[[str], T]) -> T:
    polled = poll(dao.ask, question, read)
    if polled.value is None:
        raise ModelError(f"The {question.role} gave no usable answer. {polled.error}")
    return polled.value


def _candidate(dao: Context, models: dict[str, str], shared: str, number: int) -> tuple[int, Option | None]:
    """A candidate counts only with its critique, or the unexamined one would look the best."""
    name = f"candidate {number + 1}"
    dao.host.report(Progress(name, "working"))
    try:
        question = asking.proposer_question(models[PROPOSER], shared, asking.FRAMINGS[number])
        option = _ask(dao, question, asking.read_option)
        question = asking.falsifier_question(models[FALSIFIER], shared, option)
        option |= _ask(dao, question, asking.read_critique)
    except ModelError as error:
        dao.host.report(Progress(name, "failed", error.cause))
        return number, None
    dao.host.report(Progress(name, "done", option["title"]))
    return number, option


def _synthesis(
    dao: Context, models: dict[str, str], shared: str, proposal: Proposal, options: Sequence[Option]
) -> events.Considered:
    content, synthesis, fault = proposal.content, "", ""
    grave = [f"It escapes this: {it['objection']}" for it in options if it["severity"] in {"fatal", "serious"}]
    dao.host.report(Progress("synthesis", "working"))
    for _ in range(_ROUNDS):
        question = asking.synthesizer_question(models[SYNTHESIZER], shared, options, fault)
        synthesis = asking.option_text(_ask(dao, question, asking.read_option))
        criteria = [*content.acceptance_criteria, *grave]
        question = approach_question(models[VERIFIER], content.title, criteria, synthesis)
        opinion = _ask(dao, question, read_opinion)
        if not (fault := "" if opinion.passed else opinion.reasons[:2000]):
            break
    dao.host.report(Progress("synthesis", "failed" if fault else "done", "not verified" if fault else "verified"))
    return events.Considered(options=tuple(options), synthesis=synthesis, fault=fault)
