"""The other types that `Dao` takes and gives, for a caller's annotations. Nothing of ours imports this."""

# ruff: noqa: F401 - every import is an export
# mypy: implicit-reexport

from .calibration.history_marks import HistoryCalibration
from .calibration.marks import Calibration, Marks
from .enforcement.grants import Grant
from .enforcement.guard import Ruling
from .governance.ballot import Absence, Ballot, Vote
from .governance.change import ChangedFile, Override
from .governance.config import Config, Mode
from .governance.content import Content
from .governance.differences import Difference
from .governance.draft import Fields
from .governance.findings import Finding
from .governance.reports import Control, DryRun, GateResult
from .governance.rules import Rules
from .governance.tally import Round, Verdict
from .operations.calibration.calibrate import CalibrationPlan
from .operations.calibration.history import HistoryPlan
from .operations.config_sources import EffectiveConfig
from .operations.context import Ref
from .operations.decisions.relay import DispatchPlan
from .operations.enforcement.approve import ApprovedChange
from .operations.enforcement.check import Check
from .operations.enforcement.inbox import InboxRow
from .operations.enforcement.init import PathFit
from .operations.enforcement.veto_branch import BranchVeto
from .operations.enforcement.waiting import Waiting
from .operations.forge.connect import Configured
from .operations.forge.pull_requests import Branch, Request
from .operations.forge.sync import Synced
from .operations.graph import GraphAnswer
from .operations.ideas.roundtable import RoundTable
from .operations.legacy.import_export import ImportReport
from .operations.models import Routed
from .operations.record.agenda import AgendaRow
from .operations.record.dashboard import Dashboard
from .operations.record.export import Report
from .operations.record.list_status import Overview
from .operations.record.verify import Verification
from .operations.review.options import ReviewOptions
from .operations.settings import SeatRow
from .operations.shipping.options import Options
from .operations.shipping.prune import Pruned
from .operations.shipping.ship import Shipment
from .panel.suggest import Suggestion
from .planning.artefacts import Artefact
from .planning.plan import Plan, Task
from .record.audit import AuditRow
from .record.summary import Page, Query, Summary
from .review.outcome import Review
from .shipping.pitfalls import Pitfall
from .shipping.run import Run
from .shipping.run_json import RunDetails
from .signals.metrics import Metrics
from .signals.signal import SignalRow
from .views.why import Commit, Decision, Link, Why

__all__ = [name for name in dir() if name[0].isupper()]
