"""`why`: the decisions behind a file or one of its lines."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import attrs

from swarm_dao_core import limits
from swarm_dao_core.diff import Change, in_project
from swarm_dao_core.enforcement.credit import FilePast
from swarm_dao_core.enforcement.file_history import Arrival, FileHistory, Line, Version
from swarm_dao_core.errors import InputError, NotFoundError
from swarm_dao_core.governance.config import LOG_FOLDER
from swarm_dao_core.governance.events import Approved, ChangeApproved, Executed, Reviewed, RolledBack, Tallied
from swarm_dao_core.governance.proposal import Act, Proposal
from swarm_dao_core.governance.vocabulary import Outcome
from swarm_dao_core.operations import landed, ledger
from swarm_dao_core.operations.context import Context
from swarm_dao_core.paths import covers
from swarm_dao_core.record.entry import UID
from swarm_dao_core.record.fold import Folded
from swarm_dao_core.record.rows import summarise_folder
from swarm_dao_core.record.summary import Query
from swarm_dao_core.text import one_line
from swarm_dao_core.views.why import Commit, Decision, Link, Why

COMMITS = 50
_AROUND = 30  # versions to each side, whose blobs a record of this commit could name
_BULK = 50  # a commit that brings more records than this is an import, and says nothing of any one
_DECIDING = (Tallied, Approved, Executed, ChangeApproved, Reviewed)
_BLOB = re.compile(rb"[0-7]{6} ([0-9a-f]{40,64})")


def why(dao: Context, path: str, line: int | None = None, *, limit: int = COMMITS) -> Why:
    """The proposals behind a line, or behind a file's last `limit` commits; 0 is all.

    `path` is absolute or from the project's root, and may end in `:LINE`.
    """
    limits.check_page("The limit", limit)
    git = dao.project.file_history()
    path, line = _place(git, path, line)
    head, name = git.resolve("HEAD"), one_line(in_project(git, path), 200)
    if line and not git.on_disk(path):
        raise NotFoundError(f"There is no file {name} here.", "Check the path. For a deleted file, leave the line out.")
    origin = git.line(path, line) if line and head else None
    if line and not (origin and origin.commit):
        return Why(name, line, uncommitted=True)
    versions = _versions(git, path, head, origin) if head else []
    if not (any(it.blob for it in versions) or git.on_disk(path)):
        raise NotFoundError(f"There is no file {name} here, or in this branch's history.", "Check the path.")
    edited = not line and git.is_edited(path, versions[0].blob if versions else None)
    own = [it for it in versions if (it.commit == origin.commit if origin else len(it.parents) <= 1)]
    asked = own[: limit or None]
    with dao.store.steady():
        decisions = _Search(dao, git, versions, asked, origin).decisions() if asked else []
    credited = {commit.id for it in decisions for commit in it.commits}
    return Why(
        name,
        line,
        decisions,
        undecided=[_commit(it) for it in asked if it.commit not in credited],
        uncommitted=edited,
        older=len(own) - len(asked),
        shallow=any(not it.parents for it in asked) and git.is_shallow(),
    )


def _place(git: FileHistory, given: str, line: int | None) -> tuple[str, int | None]:
    named = re.fullmatch(r"(.+?):(\d{1,15})(?::\d+)?", given)  # compilers add a column
    if line is None and named and not git.on_disk(git.path_of(given)):
        given, line = named[1], int(named[2])
    if line is not None and line < 1:
        raise InputError(f"There is no line {line}.", "Lines count from 1.")
    return git.path_of(given), line


def _versions(git: FileHistory, path: str, head: str, origin: Line | None) -> Sequence[Version]:
    found = git.versions(path, head)
    if origin and origin.commit and all(it.commit != origin.commit for it in found):  # a staged or merged rename
        found = git.versions(origin.path, head)
        return found if any(it.commit == origin.commit for it in found) else git.versions(origin.path, origin.commit)
    return found


def _commit(version: Version) -> Commit:
    return Commit(version.commit, version.date, version.author, version.subject)


class _Search:
    """For the proposals behind the commits `asked`, which are some of a file's `versions`."""

    def __init__(
        self, dao: Context, git: FileHistory, versions: Sequence[Version], asked: Sequence[Version], line: Line | None
    ) -> None:
        self._dao, self._git, self._log = dao, git, git.prefix + LOG_FOLDER
        self._past = FilePast(git, versions, line)
        # A shallow clone's first commit seems to have written every line.
        self._asked = {it.commit: it for it in asked if it.parents or not git.is_shallow()}
        near = versions[max(versions.index(asked[0]) - _AROUND, 0) : versions.index(asked[-1]) + _AROUND + 1]
        self._blobs = {it.blob.id.encode() for it in near if it.blob}
        self._read: dict[str, Folded] = {}

    def decisions(self) -> list[Decision]:
        """Newest first. A weaker link is given only for a commit that has no exact one."""
        if not self._asked:
            return []
        names = [in_project(self._git, name) for name in self._past.names]
        near = [row["uid"] for row in self._dao.store.find(Query(near=names, has_change=True)).rows]
        found = list(self._exact(near, self._asked))
        if rest := self._without(found):
            arrivals = self._git.arrivals(rest)
            spans = {span for it in arrivals.values() for span in ((it.before, it.after), (it.after, it.soon))}
            changed = self._git.changed_names(self._log, spans) if spans else {}
            brought = {span: list(filter(UID.fullmatch, uids)) for span, uids in changed.items() if len(uids) <= _BULK}
            others = {uid for uids in brought.values() for uid in uids}.difference(near)
            found += self._exact(sorted(others), rest)
            found += self._weaker({it: arrivals[it] for it in self._without(found) if it in arrivals}, brought)
        order = list(self._asked)
        found.sort(key=lambda it: it.proposal.created_at, reverse=True)
        return self._with_landings(sorted(found, key=lambda it: order.index(it.commits[0].id)))

    def _without(self, found: Sequence[Decision]) -> list[str]:
        credited = {commit.id for it in found for commit in it.commits}
        return [commit for commit in self._asked if commit not in credited]

    def _proposal(self, uid: str) -> Proposal | None:
        if uid not in self._read:
            self._read[uid] = ledger.read_folder(self._dao, uid)
            for fault in self._read[uid].history.faults[:1]:
                self._dao.note(f"A record that may bear on this was left out. {fault.error().cause}")
        return None if self._read[uid].history.faults else self._read[uid].proposal

    def _may_list(self, uid: str) -> bool:
        """From its bytes, since a fold costs many times more. An older release's `ship` listed no blobs."""
        data = b"".join(self._dao.store.read(uid).values())
        blobs = _BLOB.findall(data)
        return not self._blobs.isdisjoint(blobs) if blobs else b'"commit"' in data

    def _listed(self, act: Act) -> tuple[str, list[Change]]:
        """The base that an act saw, and what it says of this file."""
        match act.event:
            case ChangeApproved(files=files, confirmation=word):
                return word.base, [it.change for it in files if it.path in self._past.names]
            case Reviewed(files=files, base=base):
                return base, [it.change for it in files if it.path in self._past.names]
            case Executed(base=str(base), commit=str(commit)) if self._git.has([base, commit]):
                old, new = (self._git.blobs(it, self._past.names) for it in (base, commit))
                sides = (Change(name, old.get(name), new.get(name)) for name in self._past.names)
                return base, [it for it in sides if it.before != it.after]
        return "", []

    def _exact(self, uids: Sequence[str], among: Collection[str]) -> Iterator[Decision]:
        for proposal in filter(None, map(self._proposal, filter(self._may_list, uids))):
            made: dict[tuple[str, Change], list[str]] = {}
            acts: dict[Link, dict[Act, list[str]]] = {}
            for act in proposal.did(ChangeApproved, Reviewed, *([] if proposal.did(Reviewed) else [Executed])):
                base, changes = self._listed(act)
                undoes = any(isinstance(it.event, RolledBack) and it.at <= act.at for it in proposal.acts)
                for change in changes:
                    if (base, change) not in made:
                        made[base, change] = self._past.made(change, base, self._file_of(proposal, act), among)
                    if commits := made[base, change]:
                        link = Link.ROLLBACK if undoes else Link.EXACT
                        acts.setdefault(link, {}).setdefault(act, []).extend(commits)
            for link, commits_by_act in acts.items():
                words = (act.event.confirmation for act in commits_by_act if isinstance(act.event, ChangeApproved))
                commits = [commit for some in commits_by_act.values() for commit in some]
                yield Decision(proposal, link, self._commits(commits), tuple(words))

    def _file_of(self, proposal: Proposal, act: Act) -> str:
        entry = next(it for it in self._read[proposal.uid].history.entries if act.event in it.events)
        return f"{self._log}/{proposal.uid}/{entry.file}"

    def _weaker(
        self, arrivals: Mapping[str, Arrival], brought: Mapping[tuple[str, str], Sequence[str]]
    ) -> Iterator[Decision]:
        found: dict[tuple[str, Link], list[str]] = {}
        for commit, arrival in arrivals.items():
            for proposal in filter(None, map(self._proposal, brought.get((arrival.before, arrival.after), ()))):
                link = self._link(proposal, self._asked[commit])
                if link and self._was_decided_in(proposal.uid, arrival):
                    found.setdefault((proposal.uid, link), []).append(commit)
        for (uid, link), commits in found.items():
            if linked := self._proposal(uid):
                yield Decision(linked, link, self._commits(commits))

    def _link(self, proposal: Proposal, version: Version) -> Link | None:
        if listed := [change for act in proposal.changes for change in self._listed(act)[1]]:
            return Link.EDITED if self._past.could_have_made(listed[-1]) else None
        if proposal.did(Reviewed) or proposal.content.amendment_payload:  # a review lists every file
            return None
        scope = proposal.content.affected_paths
        stands = proposal.outcome is Outcome.APPROVED or proposal.did(ChangeApproved, Executed)
        return Link.SCOPE if stands and scope and covers(scope, in_project(self._git, version.path)) else None

    def _was_decided_in(self, uid: str, arrival: Arrival) -> bool:
        """A rating or a veto can ride along with any later work."""
        old, new = (self._git.files(commit, self._log, [uid]) for commit in (arrival.before, arrival.after))
        entries = (it for it in self._read[uid].history.entries if f"{uid}/{it.file}" in new.keys() - old.keys())
        return any(isinstance(event, _DECIDING) for entry in entries for event in entry.events)

    def _commits(self, commits: Collection[str]) -> list[Commit]:
        return [_commit(version) for commit, version in self._asked.items() if commit in commits]

    def _with_landings(self, found: Sequence[Decision]) -> list[Decision]:
        rows = landed.with_landings(self._dao, [summarise_folder(self._read[it.proposal.uid]) for it in found])
        whole = (ledger.with_predecessors(self._dao, it.proposal) for it in found)
        return [
            it._replace(proposal=attrs.evolve(proposal, landed=row.get("landed")))
            for it, proposal, row in zip(found, whole, rows, strict=True)
        ]
