"""Choosing a forge, and a proposal's branch and pull request on it."""

from typing import NamedTuple

from swarm_dao_core.advice import advise, command, option
from swarm_dao_core.errors import ForgeError, InputError, RefusedError, UnsupportedError
from swarm_dao_core.forge import posts
from swarm_dao_core.forge.port import Forge, Thread, no_commits
from swarm_dao_core.forge.settings import ForgeName, Target, enabled_targets
from swarm_dao_core.governance.config import Config
from swarm_dao_core.governance.events import Executed
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.inputs import choose
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.planning.branches import branch_name, checked_branch

from .mirror import Mirror, mirror_of, shows_more


class Branch(NamedTuple):
    """A branch on a forge. `created` is false if it was there already."""

    forge: ForgeName
    proposal: str
    branch: str
    commit: str
    created: bool

    @property
    def summary(self) -> str:
        state = "was created" if self.created else "already exists"
        return f"Branch {self.branch} {state} on {self.forge.label}, at {self.commit[:12]}."


class Request(NamedTuple):
    """A pull or merge request. `created` is false if it was open already."""

    forge: ForgeName
    proposal: str
    branch: str
    number: int
    url: str
    created: bool

    @property
    def summary(self) -> str:
        return f"{'Opened' if self.created else 'Already open'} from {self.branch}: {self.url}"

    @property
    def next_step(self) -> str:
        return advise("Have it reviewed. {} keeps its status current.", command("sync", self.proposal))


def targets(dao: Context, config: Config | None = None) -> list[Target]:
    if found := enabled_targets(config or settings.config(dao)):
        return found
    raise UnsupportedError(
        "No forge is enabled.", advise("Enable one: {}, gitlab or bitbucket.", command("forge config", "github"))
    )


def one_target(dao: Context, forge: str | None = None, config: Config | None = None) -> Target:
    """The forge that was named, or the only one that is enabled, in `config` or else in the checkout's."""
    name = choose(ForgeName, forge, "forge") if forge else None
    found = [target for target in targets(dao, config) if name in {None, target.name}]
    if not found:
        raise UnsupportedError(f"{name} is not enabled.", advise("Enable it: {}.", command("forge config", name)))
    if len(found) > 1:
        raise InputError(
            "Several forges are enabled.",
            advise("Say which: {} {}.", option("forge"), " or ".join(t.name for t in found)),
        )
    return found[0]


def review_steps(dao: Context, proposal: Proposal) -> list[str]:
    """How to put a proposal's change up for review on each enabled forge."""
    return [
        advise(
            "For review on {}: {}, push to {}, then {}.",
            target.name.label,
            command("forge branch", proposal.name, forge=target.name),
            branch_name(proposal),
            command("forge pr", proposal.name, forge=target.name),
        )
        for target in enabled_targets(settings.config(dao))
    ]


def create_branch(
    dao: Context, ref: Ref, *, forge: str | None = None, name: str | None = None, base: str | None = None
) -> Branch:
    """Create a proposal's branch on the forge, or find the one that is there."""
    proposal, target = ledger.show(dao, ref), one_target(dao, forge)
    branch = _branch(proposal, name)
    with dao.forge(target) as remote:
        if head := remote.branch_head(branch):
            return Branch(target.name, proposal.name, branch, head, created=False)
        _, start = base_of(remote, base)
        try:
            remote.create_branch(branch, start)
        except ForgeError:
            if not (head := remote.branch_head(branch)):  # the reply was lost, or someone else was quicker
                raise
        return Branch(target.name, proposal.name, branch, head or start, created=head in {None, start})


def open_request(
    dao: Context,
    ref: Ref,
    *,
    forge: str | None = None,
    head: str | None = None,
    base: str | None = None,
    draft: bool = False,
    issue: int | None = None,
    push: bool = False,
) -> Request:
    """Open a pull or merge request with the decision brief and a status for the verdict, or find the open one.

    It closes `issue`, or else the proposal's own issue, when it is merged.
    """
    proposal, target = ledger.show(dao, ref), one_target(dao, forge)
    branch = _branch(proposal, head)
    if issue is not None and issue < 1:
        raise InputError(f"There is no issue {issue}.", "Give its number.")
    with dao.forge(target) as remote, mirror_of(dao, remote) as mirror:
        # The proposal's title or number may have changed since its request was opened.
        ours = [t.branch for t in mirror.directory.threads_of(proposal.uid) if t.kind == "request" and not t.closed]
        if ours and not (head or push or remote.branch_head(branch)):
            branch = ours[0]
        if push:
            dao.project.forges().push(target, branch)
        found = remote.find_request(branch)
        request = found or _open(mirror, proposal, branch, base, draft=draft, issue=issue)
        if (marker := posts.read_marker(request.body)) and marker.uid != proposal.uid:
            raise RefusedError(f"{request.url} is open from {branch} for another proposal.", "Use another branch.")
        mirror.directory.keep(proposal.uid, request)
        mirror.directory.settled.pop(proposal.uid, None)
        proposal, past = mirror.read(proposal.uid)
        if not shows_more(request, past):
            mirror.write_request(proposal, past.last_act, request)
        for change in mirror.changes:
            if change.action == "failed":
                dao.note(f"The {remote.request_noun} is open, but {change.detail}")
    return Request(target.name, proposal.name, branch, request.number, request.url, created=found is None)


def _open(
    mirror: Mirror, proposal: Proposal, branch: str, base: str | None, *, draft: bool, issue: int | None
) -> Thread:
    remote = mirror.forge
    into, start = base_of(remote, base)
    tip = remote.branch_head(branch)
    if tip is None:
        raise RefusedError(
            f"{remote.target.name.label} has no branch {branch}.", f"Push it: `git push origin {branch}`."
        )
    if tip == start:
        raise no_commits(branch, into)
    if remote.repository.no_issues:
        if issue:
            mirror.dao.note(f"{remote.repository.no_issues}, so none was linked.")
        issue = None
    elif issue is None:
        issue = next((t.number for t in mirror.directory.threads_of(proposal.uid) if t.kind == "issue"), None)
    marker = posts.Marker(proposal.uid, "0", posts.UNWRITTEN)
    body = mirror.request_body(proposal, marker, f"Closes #{issue}" if issue else "")
    try:
        return remote.open_request(branch, into, posts.request_title(proposal), body, draft=draft)
    except ForgeError:
        if found := remote.find_request(branch):  # the reply was lost, or someone else was quicker
            return found
        raise


def _branch(proposal: Proposal, given: str | None) -> str:
    shipped = (done.branch for done in proposal.happened(Executed))
    return checked_branch(given or next(filter(None, shipped), branch_name(proposal)))


def base_of(remote: Forge, given: str | None) -> tuple[str, str]:
    """The base branch and its last commit."""
    base = given or remote.target.default_branch or remote.repository.default_branch
    if base and (head := remote.branch_head(checked_branch(base))):
        return base, head
    raise RefusedError(
        f"{remote.repository.name} has no {f'branch {base}' if base else 'commits'} to start from.",
        "Push a first commit, or name another base branch.",
    )
