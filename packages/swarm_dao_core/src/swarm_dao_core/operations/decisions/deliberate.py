"""Running a round: with models, or with the rule panel when the user has chosen none."""

from swarm_dao_core.advice import advise, command, option
from swarm_dao_core.errors import InputError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import Absence, Ballot, Source
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import Seat
from swarm_dao_core.governance.vocabulary import UNDECIDED, Outcome
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.drafts import one_file
from swarm_dao_core.operations.models import offer_agent
from swarm_dao_core.panel.ballot_parser import read_ballot
from swarm_dao_core.panel.brief import BALLOT_SCHEMA, role_text
from swarm_dao_core.panel.lookups import with_lookups
from swarm_dao_core.panel.polling import as_ballot
from swarm_dao_core.panel.question import Question
from swarm_dao_core.panel.rule_panel import findings_by_seat, rule_ballot
from swarm_dao_core.ports import Progress
from swarm_dao_core.text import listing

from . import rounds, survey
from .asking import ask_seats
from .briefing import briefing
from .propose import warn_before_round
from .quotes import with_checked_quotes


@one_file
def deliberate(dao: Context, ref: Ref, *, model: str | None = None) -> Proposal:
    """Ask the seats that have not voted, all at once, and count. Each ballot is kept as it arrives."""
    proposal = rounds.ready(dao, ref)
    seats = rounds.seats_to_ask(dao, proposal)
    models = models_for(dao, seats, model)
    if seats and not models:
        offer_agent(dao)
        return _without_a_model(dao, proposal)
    if seats:
        _ask(dao, proposal, seats, models)
    return ledger.change(dao, proposal.uid, lambda latest: rounds.with_tally(dao, latest, []))


def models_for(dao: Context, seats: list[Seat], asked: str | None) -> dict[str, str]:
    """A model for every seat, or none at all."""
    rules = settings.rules(dao)
    models = {seat.id: model for seat in seats if (model := settings.model_of(dao, seat, asked, rules))}
    if models and (without := [seat.id for seat in seats if seat.id not in models]):
        raise InputError(
            f"No model is chosen for {listing(without, 7)}.",
            advise("Choose one for all seats with {}, or pass {}.", command("models", all="MODEL"), option("model")),
        )
    return models


def seat_question(seat: Seat, model: str, brief: str) -> Question:
    return Question(seat.id, model, brief, role_text(seat), with_lookups(BALLOT_SCHEMA), seat.temperature)


def _ask(dao: Context, proposal: Proposal, seats: list[Seat], models: dict[str, str]) -> None:
    if not proposal.model_round:
        warn_before_round(dao, proposal)
        settings.note_stray_seat_files(dao)
    seen = survey.survey(dao, proposal)
    opened = ledger.change(dao, proposal.uid, lambda latest: rounds.opening(dao, latest, seen))
    rules = settings.rules(dao)
    brief, source = briefing(
        dao, opened, seen, opened.round.terms.risk_threshold if opened.round else rules.risk_threshold
    )
    for question, polled in ask_seats(
        dao, [seat_question(seat, models[seat.id], brief) for seat in seats], read_ballot, source=source
    ):
        answer = with_checked_quotes(dao, opened, as_ballot(question.role, polled, Source.MODEL, question.model))
        latest = rounds.keep(dao, opened, answer)
        dao.host.report(_progress(answer))
        if latest.status not in UNDECIDED:  # vetoed or withdrawn meanwhile
            return


def _progress(answer: Ballot | Absence) -> Progress:
    if isinstance(answer, Absence):
        return Progress(answer.seat, "failed", answer.reason)
    return Progress(answer.seat, "done", answer.position)


def _without_a_model(dao: Context, proposal: Proposal) -> Proposal:
    if proposal.model_round and proposal.outcome is Outcome.HELD:
        return proposal
    seen = survey.survey(dao, proposal)
    terms = rounds.new_terms(dao, seen, rule_panel=True)
    findings = findings_by_seat(seen)
    ballots = [rule_ballot(seat.id, findings.get(seat.id)) for seat in terms.roster]

    def sit(latest: Proposal) -> list[events.Event]:
        round_ = latest.round
        if round_ and not latest.by_rule_panel and (round_.ballots or round_.absences):
            raise RefusedError(
                f"Models began the round on proposal {latest.name}, so the rule panel cannot finish it.",
                advise(
                    "Ask the rest with {} (see {}), hand in their answers with {}, or edit it to start afresh: {}.",
                    command("decide", latest.name, model="MODEL"),
                    command("models"),
                    command("record", latest.name, outputs="FILE"),
                    command("update", latest.name),
                ),
            )
        if round_ and round_.terms == terms and latest.ballots == ballots:
            return []
        return rounds.with_tally(dao, latest, [events.RoundOpened(terms=terms), *map(rounds.answered, ballots)])

    return ledger.change(dao, proposal.uid, sit)
