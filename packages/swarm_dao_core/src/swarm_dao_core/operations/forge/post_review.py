"""`review --post`: finding the pull request, and keeping one comment on it up to date."""

from contextlib import suppress

from swarm_dao_core.advice import advise, option
from swarm_dao_core.errors import NotFoundError, RefusedError
from swarm_dao_core.forge import review_comment
from swarm_dao_core.forge.port import DeniedError, Forge, Thread
from swarm_dao_core.governance.config import Config, in_a_log
from swarm_dao_core.operations.context import Context
from swarm_dao_core.review.outcome import Review

from .pull_requests import one_target


def post_review(
    dao: Context,
    review: Review,
    next_step: str,
    *,
    config: Config,
    branch: str | None,
    request: int | None,
    forge: str | None,
) -> str:
    """Gives the request's address. A CI job's own repository comes before any that `config` names."""
    job = dao.project.forges().ci_job()
    target = job.target if job.target and forge in {None, job.target.name} else one_target(dao, forge, config)
    with dao.forge(target) as remote:
        thread = _request(remote, request or job.request, branch)
        _require_current(dao, review, thread)
        share = dao.sharing(f"a post to {target.name.label}")
        body = review_comment.comment(review, next_step, remote.body_bytes, share)
        try:
            _keep(remote, thread, review_comment.marker(review), body)
        except DeniedError as error:
            step = "Give the token the right to comment there. The one that a fork's job gets can often only read."
            raise DeniedError(error.cause, step) from error
    return thread.url


def _request(remote: Forge, number: int | None, branch: str | None) -> Thread:
    found = remote.thread("request", number) if number else remote.find_request(branch) if branch else None
    if found is None:
        which = number or f"open from {branch or 'this commit'}"
        raise NotFoundError(
            f"{remote.repository.name} has no {remote.request_noun} {which}.",
            advise("Open one, or give its number with {}.", option("request")),
        )
    return found


def _require_current(dao: Context, review: Review, request: Thread) -> None:
    """Or a slow job, or work that was never pushed, could put a pass on code that it did not read."""
    clone = dao.project.clone()
    tip = clone.resolve(request.commit) if request.commit else None
    if tip and tip.startswith(request.commit) and all(in_a_log(it.path) for it in clone.changes(tip, review.head)):
        return
    raise RefusedError(
        f"{request.url} is at commit {request.commit[:12]}, which is not what was reviewed.",
        "Push your work, or fetch theirs, and review it again.",
    )


def _keep(remote: Forge, request: Thread, marker: str, body: str) -> None:
    """Anyone can write the marker. Two jobs at once can each have made a comment, and neither may go stale."""
    own = [it for it in remote.comments(request) if it.body.startswith(marker) and remote.may_have_written(it)]
    kept = False
    for comment in own:
        with suppress(DeniedError):  # it was deleted meanwhile, or is another app's
            if comment.body.strip() != body:
                remote.edit_comment(request, comment, body)
            kept = True
    if not kept:
        remote.post_comment(request, body)
