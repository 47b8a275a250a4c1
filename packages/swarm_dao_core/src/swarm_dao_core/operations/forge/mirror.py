"""Bringing one proposal and its threads on one forge into step."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

import attrs

from swarm_dao_core.enforcement.grants import is_future, moment
from swarm_dao_core.errors import InputError, RefusedError
from swarm_dao_core.forge import posts
from swarm_dao_core.forge.directory import MERGES_KEPT, Directory
from swarm_dao_core.forge.port import (
    Comment,
    DeniedError,
    Forge,
    IssueState,
    Light,
    LostReplyError,
    RejectedError,
    Thread,
)
from swarm_dao_core.forge.posts import Marker
from swarm_dao_core.forge.settings import logins_on
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import landed, ledger, settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.drafts import one_file
from swarm_dao_core.record.summary import Query
from swarm_dao_core.text import one_line
from swarm_dao_core.views.verdict import headline

from . import comments

_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)  # for a proposal whose date cannot be believed


class SyncStep(NamedTuple):
    """One thing that a sync did, or would do. `action` is created, updated, recorded, ignored, skipped or failed."""

    proposal: str
    action: str
    detail: str
    url: str = ""


class Mirror:
    """A forge's copy of the record. With `post` off it only listens; with `dry_run` it changes neither side."""

    def __init__(self, dao: Context, directory: Directory, *, post: bool = True, dry_run: bool = False) -> None:
        self.dao, self.directory, self.forge = dao, directory, directory.forge
        self.post, self.dry_run = post, dry_run
        self.changes: list[SyncStep] = []
        self.read_rows()
        now, born = dao.host.now(), (row["createdAt"] for row in self.rows if row["createdAt"])
        self._oldest = min((_LONG_AGO if is_future(at, now) else moment(at) for at in born), default=now)
        self.has_logins = bool(logins_on(settings.config(dao), self.forge.target.name))
        if self.has_logins:  # a change that was approved by comment may be older than any proposal
            self._oldest = min(self._oldest, now - MERGES_KEPT)

    def read_rows(self) -> None:
        self.rows = landed.with_landings(self.dao, self.dao.store.find(Query()).rows)
        self._landed = {row["uid"]: commit for row in self.rows if (commit := row.get("landed"))}

    def catch_up(self) -> None:
        self.directory.catch_up(self._oldest)

    def state_of(self, uid: str, name: str) -> str:
        """Changes whenever the record, or who may add to it, does, and when its change lands."""
        return posts.digest(self.dao.store.names(uid), name, self.forge.target.voters, self._landed.get(uid))

    def bring_up(self, uid: str, state: str) -> None:
        """Record the comments, then write what differs. If nothing is left to do, note the state as settled."""
        threads, done = self.directory.threads_of(uid), len(self.changes)
        proposal, past = self.read(uid)
        if newer := next((thread for thread in threads if shows_more(thread, past)), None):
            self._listen(proposal, past, threads, behind=True)
            self._say(proposal, "skipped", "the forge shows a newer record than this clone has; pull it", newer)
            return
        if self._listen(proposal, past, threads, behind=False):
            state = self.state_of(uid, proposal.name)
            proposal, past = self.read(uid)
        if not self.post:
            return
        issues = [thread for thread in threads if thread.kind == "issue"]
        # Each critical pull request brings a proposal of this kind. Until the seats sit, there is nothing to discuss.
        quiet = proposal.from_change and proposal.round is None and not issues
        if not (quiet or self.forge.repository.no_issues):
            self._write_issue(proposal, past.last_act, issues[0] if issues else None)
        for extra in issues[1:]:
            self._retire(proposal, extra, issues[0])
        for request in threads[len(issues) :]:
            self.write_request(proposal, past.last_act, request)
        if all(change.action != "failed" for change in self.changes[done:]):
            self.directory.settled[uid] = state

    def read(self, uid: str) -> tuple[Proposal, comments.Past]:
        folded = ledger.read_folder(self.dao, uid)
        past = comments.past_of(folded.history.whole().entries, self.dao.now())
        return attrs.evolve(folded.proposal or ledger.show(self.dao, uid), landed=self._landed.get(uid)), past

    def _say(self, proposal: Proposal, action: str, detail: str, thread: Thread | None = None) -> None:
        self.changes.append(SyncStep(proposal.name, action, one_line(detail, 600), thread.url if thread else ""))

    @one_file
    def _listen(self, proposal: Proposal, past: comments.Past, threads: list[Thread], *, behind: bool) -> bool:
        """A clone that is `behind` cannot judge a comment. It hears only vetoes, which can do no harm."""
        said = [(comment, thread) for thread in threads if not thread.silent for comment in self.forge.comments(thread)]
        answered = {comment.body.strip().partition("\n")[0].strip() for comment, _ in said}
        said.sort(key=lambda pair: pair[0].at)
        recorded, replaced = False, comments.replaced_votes(proposal, past, (comment for comment, _ in said))
        for comment, thread in said:
            on_request = thread.kind == "request"
            if on_request and comments.step_on_a_change(proposal, past, comment) is Step.APPROVE:
                continue  # `check` judges it, and it is recorded once it has landed
            proof = comments.proof_of(self.forge, thread, comment)
            news = not behind and posts.reply_marker(comment) not in answered
            wanted = comments.is_a_veto(comment) if behind else comments.is_a_word(comment) and comment not in replaced
            if not wanted or proof in past.proofs or not self._admits(proposal, comment, thread):
                continue
            try:
                word = comments.hear(
                    self.dao, proposal, comment, proof, past, on_request=on_request, dry_run=self.dry_run
                )
            except (InputError, RefusedError) as refusal:
                if news:
                    self._say(proposal, "ignored", f"a comment by {comment.author.name}. {refusal.cause}", thread)
                if news and self.post and not self.dry_run:
                    self._reply(proposal, thread, posts.reply(comment, refusal.cause, proposal))
            else:
                if word:
                    self._say(proposal, "recorded", word, thread)
                    proposal, recorded = ledger.show(self.dao, proposal.uid), True
        return recorded

    def _reply(self, proposal: Proposal, thread: Thread, text: str) -> None:
        try:
            self.forge.post_comment(thread, text)
        except (DeniedError, RejectedError) as denial:  # the comments after it must still be heard
            self._say(proposal, "failed", f"the reply was not posted. {denial}", thread)

    def _admits(self, proposal: Proposal, comment: Comment, thread: Thread) -> bool:
        """Strangers get no reply, or anyone could make us post."""
        whose = f"a comment by {comment.author.name}"
        try:
            if self.directory.voters.include(comment.author):
                return True
            self._say(proposal, "ignored", f"{whose}, who has no write access and is not a voter", thread)
        except DeniedError as denial:
            self._say(proposal, "failed", f"{whose} could not be checked. {denial}", thread)
        return False

    def _write_issue(self, proposal: Proposal, revision: str, issue: Thread | None) -> None:
        title, labels, state = posts.title(proposal), posts.labels(proposal), posts.issue_state(proposal)
        text, footer = posts.brief(proposal), posts.how_to_answer(proposal)
        marker = Marker(proposal.uid, revision, posts.digest(title, labels, state, text, footer))
        if issue and issue.closed and state is IssueState.OPEN and posts.light(proposal) is Light.SUCCESS:
            state = IssueState.DONE  # merging its request closes it, which may come before `execute`
        body = posts.with_block(issue.body if issue else "", marker, text, footer, self.forge.body_bytes)
        action, closed = "updated" if issue else "created", state is not IssueState.OPEN
        if issue and _written(issue) == marker.digest and issue.closed == closed:
            return
        if not self.dry_run:
            issue = issue or self._create(proposal, lambda: self.forge.create_issue(title, body, labels))
            if _written(issue) != marker.digest or issue.closed != closed:
                add, remove = set(labels) - issue.labels, (issue.labels & posts.OUR_LABELS) - set(labels)
                after = self.forge.update_issue(issue, title, body, state, add=sorted(add), remove=sorted(remove))
                self.directory.keep_written(proposal.uid, issue, after)
        self._say(proposal, action, "the issue", issue)

    def _create(self, proposal: Proposal, create: Callable[[], Thread]) -> Thread:
        try:
            issue = create()
        except LostReplyError:
            # It is never sent twice: the first may still be on its way. The next sync looks before it creates.
            self.catch_up()
            found = [thread for thread in self.directory.threads_of(proposal.uid) if thread.kind == "issue"]
            if not found:
                raise
            issue = found[0]
        self.directory.keep(proposal.uid, issue)
        return issue

    def _retire(self, proposal: Proposal, extra: Thread, first: Thread) -> None:
        """Two clones that create at the same moment each make an issue. The older one stays."""
        if not self.dry_run:
            body = f"A duplicate of {first.url}, which is where comments count.".join(posts.around_block(extra.body))
            ours = sorted(extra.labels & posts.OUR_LABELS)
            self.forge.update_issue(extra, posts.title(proposal), body, IssueState.DROPPED, add=(), remove=ours)
            self.directory.forget(extra.kind, extra.number)
        self._say(proposal, "updated", "a duplicate issue, now closed", extra)

    def request_body(self, proposal: Proposal, marker: Marker, around: str) -> str:
        text, footer = posts.brief(proposal), posts.how_to_answer(proposal)
        return posts.with_block(around, marker, text, footer, self.forge.body_bytes)

    def write_request(self, proposal: Proposal, revision: str, request: Thread) -> None:
        """Keep an open request's status and brief current. Its title and state are people's to change."""
        light, verdict = posts.light(proposal), f"Proposal {proposal.name}: {headline(proposal)}"
        shown = (posts.brief(proposal), posts.how_to_answer(proposal), light, verdict)
        wanted = posts.digest(shown, request.commit[:12])
        if request.closed or _written(request) == wanted:
            return
        if not self.dry_run:
            try:
                self.forge.set_status(request, light, verdict)
            except (DeniedError, RejectedError) as denial:
                self._say(proposal, "failed", f"the commit status was not set. {denial}", request)
                wanted = posts.digest(shown)
            if _written(request) == wanted:
                return
            body = self.request_body(proposal, Marker(proposal.uid, revision, wanted), request.body)
            self.directory.keep_written(proposal.uid, request, self.forge.update_request(request, body))
        self._say(proposal, "updated", f"the {self.forge.request_noun}", request)


def shows_more(thread: Thread, past: comments.Past) -> bool:
    marker = posts.read_marker(thread.body)
    return marker is not None and marker.revision > past.last_act


def _written(thread: Thread) -> str | None:
    marker = posts.read_marker(thread.body)
    return marker and marker.digest


@contextmanager
def mirror_of(dao: Context, forge: Forge, *, post: bool = True, dry_run: bool = False) -> Iterator[Mirror]:
    """A mirror that has caught up with the forge, and that keeps what it learns even if it is stopped."""
    access, key = dao.project.forges(), posts.digest(forge.target.api_base, forge.target.repository)
    mirror = Mirror(dao, Directory(forge, access.load_notes(key)), post=post, dry_run=dry_run)
    try:
        mirror.catch_up()
        yield mirror
    finally:
        if not dry_run:
            access.save_notes(key, mirror.directory.notes())
