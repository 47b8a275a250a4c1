"""Gathering the brief that a proposal's seats share."""

from collections.abc import Iterator
from typing import NamedTuple

from swarm_dao_core.diff import SUBMODULE, in_project
from swarm_dao_core.errors import DaoError
from swarm_dao_core.evidence.code import Codebase
from swarm_dao_core.evidence.named import Shown, code_for
from swarm_dao_core.evidence.source import EditedSource, Source, text_in
from swarm_dao_core.governance import events
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.survey import Survey, alike, is_test
from swarm_dao_core.governance.vocabulary import Status
from swarm_dao_core.operations import evidence, ledger, signals
from swarm_dao_core.operations.context import Context
from swarm_dao_core.panel.brief import Background, write_brief
from swarm_dao_core.panel.earlier import account_of, findings_so_far, objections_before_edit
from swarm_dao_core.panel.readable import Readable
from swarm_dao_core.panel.repository_checks import likely_files
from swarm_dao_core.panel.rule_panel import facts
from swarm_dao_core.panel.text_checks import whole_text

_PREDECESSORS, _REJECTIONS = 3, 3
_NO_CHANGE = "# The change\nThis proposal was opened for a change that cannot be shown here. {}"


class Briefing(NamedTuple):
    """The prompt that every seat shares, and where their look-ups are served from."""

    text: str
    source: Source


def briefing(dao: Context, proposal: Proposal, seen: Survey, risk_threshold: int, *, lookups: bool = True) -> Briefing:
    working = evidence.source_at(dao, None)
    change, source = _change(dao, proposal, working)
    likely, scope = likely_files(seen), seen.content.affected_paths
    files = sorted(seen.files, key=lambda path: (path not in likely, is_test(path))) if scope else likely
    code = code_for(Codebase(source), whole_text(seen.content), files) if source is working else Shown("", "", "", {})
    earlier = list(filter(None, _earlier(dao, proposal, seen)))
    background = Background(
        evidence.principles(dao, working), change, code, earlier, signals.recent_edits(dao, seen.files)
    )
    return Briefing(write_brief(seen, facts(seen), background, risk_threshold=risk_threshold, lookups=lookups), source)


def _change(dao: Context, proposal: Proposal, working: Source) -> tuple[str, Source]:
    """The diff that was last reviewed or approved, and the files as it leaves them, whichever branch is checked out."""
    recorded = [act.event for act in proposal.changes if isinstance(act.event, events.Reviewed | events.ChangeApproved)]
    if not recorded:
        return "", working
    latest = recorded[-1]
    changes = [file.change for file in latest.files]
    try:
        clone = dao.project.clone()
        if not clone.has(
            [blob.id for it in changes for blob in (it.before, it.after) if blob and blob.mode != SUBMODULE]
        ):
            return _NO_CHANGE.format("Its files have not been fetched."), working
        base = clone.resolve(latest.base if isinstance(latest, events.Reviewed) else latest.confirmation.base)
        files = {it.path: it.after.id for it in changes if it.after and it.after.is_file}
        texts = dict(zip(files, map(text_in, clone.read(files.values())), strict=True))
        edits = {in_project(clone, change.path): texts.get(change.path) for change in changes}
        after = Readable(EditedSource(dao.project.source(base), edits))
        gone = {change.before: change.path for change in changes if change.after is None}
        renamed = {it.path: gone.pop(it.after) for it in changes if it.before is None and it.after in gone}
        parts = evidence.evidence_of(dao, clone, changes, renamed, base=base, after=after).parts
    except DaoError as error:
        return _NO_CHANGE.format(error.cause), working
    rest = "\n\nYou are shown only this first part." * (len(parts) > 1)
    return (parts[0].text + rest, after) if parts else ("", working)


def _earlier(dao: Context, proposal: Proposal, seen: Survey) -> Iterator[str]:
    yield findings_so_far(proposal)
    yield objections_before_edit(proposal)
    told, later = {proposal.uid}, proposal
    while (uid := later.content.supersedes) and uid not in told and len(told) <= _PREDECESSORS:
        told.add(uid)
        if (earlier := later.predecessor) is None:
            yield "It supersedes a proposal that is not in this log."
            break
        yield account_of(earlier, f"which {'this one' if later is proposal else f'proposal {later.name}'} supersedes")
        later = earlier
    lost = [it for it in seen.precedents if it.status in {Status.REJECTED, Status.FAILED} and it.uid not in told]
    for other in sorted(lost, key=lambda it: alike(it.title, proposal.content.title))[-_REJECTIONS:]:
        if rejected := ledger.read_folder(dao, other.uid).proposal:
            yield account_of(rejected, "which shares paths or words with this one", briefly=True)
