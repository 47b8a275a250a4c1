"""The library's face: every operation, as a method."""

from swarm_dao_core.panel import suggest

from . import config_sources, graph, ledger, metrics, models, planning, settings, signals
from .calibration import calibrate, history
from .context import Context
from .decisions import amend, decide, deliberate, gates, propose, relay, vote_approve_veto
from .enforcement import approve as changes
from .enforcement import check, configure, guard, inbox, init, offers, veto_branch, waiting
from .forge import connect, pull_requests, sync
from .ideas import alternatives, craft, roundtable
from .legacy import import_export
from .record import audit, dashboard, export, list_status, verify, why
from .review import review, waive
from .shipping import execute, merge, prune, rollback, runs, ship


class Dao(Context):
    """A DAO on any store, host and project: `Dao(MemoryStore(), MyHost())`.

    The CLI and the tools call the same functions, so the three cannot drift apart.
    A method hides the module of its name, so it comes after the others from that module.
    """

    path_fit = init.path_fit
    init = init.init
    config = settings.config
    add_approver = configure.add_approver
    remove_approver = configure.remove_approver
    configure = configure.configure
    effective_config = config_sources.effective_config
    rules = settings.rules
    agents = settings.agents
    plan_calibration = calibrate.plan_calibration
    calibrate = calibrate.calibrate
    plan_history = history.plan_history
    calibrate_history = history.calibrate_history

    decide = decide.decide
    update = propose.update
    withdraw = propose.withdraw
    propose = propose.propose
    deliberate = deliberate.deliberate
    dispatch_plan = relay.dispatch_plan
    record = relay.record
    vote = vote_approve_veto.vote
    approve = vote_approve_veto.approve
    veto = vote_approve_veto.veto
    dry_run = gates.dry_run
    control = gates.control
    grant = guard.grant
    guard = guard.guard
    check = check.check
    preview_change = waiting.waiting_change
    approve_change = changes.approve_change
    approve_rollback = offers.approve_rollback
    veto_branch = veto_branch.veto_branch
    inbox = inbox.inbox

    preview_amendment = amend.preview_amendment
    amend = amend.amend

    plan = planning.plan
    artefacts = planning.artefacts
    next_steps = execute.next_steps
    rollback = rollback.rollback
    rate = execute.rate
    execute = execute.execute
    roundtable = roundtable.roundtable
    suggest = staticmethod(suggest.suggest)

    configure_forge = connect.configure_forge
    sync = sync.sync
    create_branch = pull_requests.create_branch
    open_request = pull_requests.open_request

    ship_all = ship.ship_all
    ship_goal = ship.ship_goal
    fix = ship.fix
    review = review.review
    waive = waive.waive
    craft = craft.craft
    alternatives = alternatives.alternatives
    resume = ship.resume
    ship = ship.ship
    merge = merge.merge
    inspect = runs.inspect
    pitfalls = runs.pitfalls
    prune = prune.prune
    runs = runs.runs

    show = ledger.show_in_full
    proposals = list_status.proposals
    status = list_status.status
    dashboard = dashboard.dashboard
    audit = audit.audit
    why = why.why
    import_state = import_export.import_state
    export = export.export
    export_state = import_export.export_state
    verify = verify.verify

    graph = graph.graph
    publish_signal = signals.publish_signal
    claim_signal = signals.claim_signal
    release_signal = signals.release_signal
    inflate_signal = signals.inflate_signal
    signals = signals.signals
    route = models.route
    metrics = metrics.metrics
