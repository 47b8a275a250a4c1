"""The main job: propose if need be, deliberate, look, and run the gates."""

from typing import Any, Unpack, cast

from swarm_dao_core.advice import advise, option
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.draft import Fields
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.proposal_file import title_from
from swarm_dao_core.governance.seat import DRAFTER
from swarm_dao_core.governance.vocabulary import UNDECIDED, Outcome, ProposalType, Status
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.drafts import one_file
from swarm_dao_core.panel.drafting import draft_question, read_draft
from swarm_dao_core.panel.polling import poll
from swarm_dao_core.ports import Progress

from . import gates, propose
from .deliberate import deliberate, models_for


@one_file
def decide(dao: Context, ref: Ref | None = None, *, model: str | None = None, **fields: Unpack[Fields]) -> Proposal:
    """Take a proposal as far as it can go without a person.

    Name one by `ref`, or give the fields of a new one. A description alone is enough.
    """
    proposal = named_or_new(dao, ref, model, fields)
    if proposal.status in UNDECIDED and not proposal.diverged:
        proposal = deliberate(dao, proposal.uid, model=model)
    if proposal.status in {Status.APPROVED, Status.CONTROLLED}:
        return gates.control(dao, proposal.uid, with_dry_run=True)
    return gates.dry_run(dao, proposal.uid) if proposal.outcome is Outcome.HELD else proposal


def named_or_new(dao: Context, ref: Ref | None, model: str | None, fields: Fields) -> Proposal:
    """The proposal that `ref` names, with any given fields edited, or else a new one."""
    if ref is None:
        return propose_loosely(dao, model=model, **fields)
    if any(value is not None for value in fields.values()):
        return propose.update(dao, ref, **fields)
    return ledger.show(dao, ref)


def propose_loosely(dao: Context, *, model: str | None = None, **fields: Unpack[Fields]) -> Proposal:
    """Open a proposal from as little as a description. Given bare text, a model drafts the rest."""
    given: dict[str, Any] = {name: value for name, value in fields.items() if value is not None}
    given = propose.without_secrets(dao, given)  # before a title is cut from the text
    text = given.setdefault("description", given.get("title", ""))
    if not isinstance(text, str) or not text.strip():
        raise InputError(
            "There is nothing to decide.", advise("Give a proposal's number, a sentence, or {} FILE.", option("file"))
        )
    defaults = {"title": title_from(text), "type": ProposalType.PRODUCT_FEATURE}
    # Bad input and a bad model name are refused before any call is paid for, or anything written.
    content, by = propose.content_from(dao, cast("Fields", defaults | given))
    models = models_for(dao, settings.seated(dao), model)
    if models and not given.keys() & {"title", "type", "affected_paths", "acceptance_criteria"}:
        drafter = dao.host.model_for(DRAFTER, asked=model, wanted=None) or next(iter(models.values()))
        content, by = propose.content_from(dao, cast("Fields", defaults | _draft(dao, text, drafter) | given))
    elif "type" not in given:
        dao.note(advise("No {} was given, so it is a {}.", option("type"), content.type))
    return propose.open_proposal(dao, content, by)


def _draft(dao: Context, text: str, model: str) -> dict[str, Any]:
    dao.host.report(Progress(DRAFTER, "working"))
    question = draft_question(text, dao.project.files(), model)
    [polled] = dao.host.each([lambda: poll(dao.ask, question, read_draft)])
    if polled.value is None:
        dao.host.report(Progress(DRAFTER, "failed", f"The text goes ahead as it is. {polled.error}"))
        return {}
    paths = ", ".join(polled.value.get("affected_paths", ())) or "no paths"
    dao.host.report(Progress(DRAFTER, "done", f"{polled.value['type']}: {paths}"))
    return polled.value
