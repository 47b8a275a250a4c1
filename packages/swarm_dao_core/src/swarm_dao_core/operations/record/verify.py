"""`verify`: the whole log checked against itself, and against what git remembers of it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple, TypedDict

from swarm_dao_core.advice import advise, command
from swarm_dao_core.enforcement.grants import disbelief, has_lapsed
from swarm_dao_core.enforcement.trust import action_of, signed_by
from swarm_dao_core.governance.ballot import ConfirmedBy
from swarm_dao_core.governance.change import change_hash
from swarm_dao_core.governance.config import CONFIG_PATH, LOG_FOLDER, Config
from swarm_dao_core.governance.events import ChangeApproved, Executed, RolledBack
from swarm_dao_core.governance.guidance import standing
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.rules import Rules
from swarm_dao_core.governance.vocabulary import AUTHORISED, ProposalType, Status
from swarm_dao_core.operations import drafts, settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.paths import covers
from swarm_dao_core.record.entry import FILE_NAME
from swarm_dao_core.record.fold import Folded
from swarm_dao_core.record.history import Fault, path_of
from swarm_dao_core.record.rulebook import Rulebook, fold_rules
from swarm_dao_core.record.summary import RULES, name_of
from swarm_dao_core.record.verify import LogHistory, Verifier


class Problem(TypedDict):
    """One thing that `verify` found. `file` is a log file, or a proposal's folder."""

    file: str
    reason: str
    nextStep: str


class Verification(TypedDict):
    """What `verify --json` prints. Only `problems` make it fail."""

    ok: bool
    proposals: int
    files: int
    tallies: int
    amendments: int
    git: bool
    problems: list[Problem]
    notes: list[Problem]


class _Pass(NamedTuple):
    """What reading every folder once leaves behind."""

    present: set[str]
    faults: list[Fault]
    numbers: dict[int, list[str]]
    notable: list[Proposal]
    approved: list[tuple[Proposal, ChangeApproved]]
    drafted: list[str]
    unseen: list[str]


def verify(dao: Context) -> Verification:
    """Check every hash and link, and derive every tally and transition again under the rules then in force."""
    git = dao.project.log_history()
    committed = git.ever_here() if git else {}  # first, so that a commit made meanwhile is not taken for a loss
    book = fold_rules(dao.store.read)
    verifier = Verifier(book)
    seen = _read_all(dao, book, verifier)

    problems = [
        _damaged(fault, committed.get(fault.file)) for fault in seen.faults if not (fault.incomplete or fault.newer)
    ]
    notes = [*_merged(seen), *_void(book, seen)]
    config = settings.config(dao) if seen.approved else Config()
    problems += _mismatched(seen, config)
    notes += _unsigned(dao, seen, config, Rules() if book.faults else book.rules)
    lost = []
    for path in sorted(committed.keys() - seen.present):
        if git and FILE_NAME.fullmatch(path.rpartition("/")[2]):
            if grant := _removal_grant(seen, config, path, git, committed[path]):
                notes.append(_note(path, f"it was removed under proposal {_name(seen, grant)}"))
            else:
                lost.append(_removed(path, committed[path]))
    problems += lost
    dao.store.flag(_by_proposal(problems))

    problems += (_note(it.file, f"unread: {it.reason}", it.error().next_step) for it in seen.faults if it.newer)
    incomplete = [fault for fault in seen.faults if fault.incomplete]
    anywhere = git.anywhere() if git and (incomplete or seen.unseen) else {}
    elsewhere = _parts(anywhere.keys() - seen.present)
    notes += _out_of_git(seen, anywhere)
    for fault in incomplete:
        (notes if elsewhere.issuperset(fault.needs) else problems).append(
            _note(fault.file, f"incomplete: {fault.reason}", fault.error().next_step)
        )
    return {
        "ok": not problems,
        "proposals": sum(map(len, seen.numbers.values())),
        "files": len(seen.present),
        "tallies": verifier.tallies,
        "amendments": sum(not enacted.void for enacted in book.enactments),
        "git": git is not None,
        "problems": problems,
        "notes": notes,
    }


def _read_all(dao: Context, book: Rulebook, verifier: Verifier) -> _Pass:
    seen = _Pass(set(), list(book.history.faults), defaultdict(list), [], [], [], [])
    streams = set(dao.store.streams())
    for uid in sorted(streams):
        files, aside, draft = dao.store.read(uid), dao.store.aside(uid), dao.store.draft(uid)
        seen.present.update(path_of(uid, file) for file in files if file not in aside and file != draft)
        seen.drafted.extend([uid] if draft else [])
        if uid == RULES:
            continue
        seen.unseen.extend(path_of(uid, file) for file in (drafts.unseen_files(dao.store, uid) if aside else ()))
        folded = verifier.folder(uid, files)
        seen.faults.extend((*folded.history.faults, *_missing_relatives(folded, streams)))
        if proposal := folded.proposal:
            seen.numbers[proposal.number].append(uid)
            seen.approved.extend((proposal, event) for event in proposal.happened(ChangeApproved))
            if _disagreement(proposal) or proposal.content.type is ProposalType.GOVERNANCE_CHANGE:
                seen.notable.append(proposal)
    for enacted in book.enactments:
        if (uid := enacted.amended.proposal) not in streams:
            seen.faults.append(_lacks(path_of(RULES, enacted.entry.file), "its proposal", uid))
    return seen


def _out_of_git(seen: _Pass, anywhere: Collection[str]) -> Iterator[Problem]:
    """What no commit would take along."""
    for uid in seen.drafted:
        reason = "a command that is running, or was killed, has gathered a draft that git does not see"
        step = advise("Repeat that command, or have {} write it out.", command("dry-run", uid))
        yield _note(f"{LOG_FOLDER}/{uid}", reason, step)
    for folder in dict.fromkeys(path.rpartition("/")[0] for path in seen.unseen if path not in anywhere):
        reason = "its files were set aside for a branch that is gone, so only this checkout has them"
        yield _note(folder, reason, "Its next write takes them along. Or take the dot off their names.")


def _missing_relatives(folded: Folded, streams: set[str]) -> Iterator[Fault]:
    if folded.proposal:
        content = folded.proposal.content
        for uid in (*content.depends_on, content.supersedes):
            if uid and uid not in streams:
                yield _lacks(f"{LOG_FOLDER}/{folded.proposal.uid}", "the related proposal", uid)


def _lacks(file: str, what: str, uid: str) -> Fault:
    return Fault(file=file, reason=f"{what} {uid} is missing", incomplete=True, needs=(uid,))


def _parts(paths: set[str]) -> set[str]:
    """The folder and the hash in each path, which is how a fault names what it needs."""
    return {part for path in paths for part in (path.split("/")[2], path.removesuffix(".json").rpartition("-")[2])}


def _disagreement(proposal: Proposal) -> str:
    if proposal.diverged:
        return "two branches changed or decided it in different ways, so it is held for a person"
    if proposal.status is Status.REJECTED and proposal.did(Executed) and not proposal.did(RolledBack):
        return f"one branch executed it, and on another it was {standing(proposal)}, which stands"
    if proposal.status is Status.REJECTED and len(proposal.lineage.decisions) > 1:
        return "it was decided on more than one branch, and the rejection stands"
    return ""


def _merged(seen: _Pass) -> Iterator[Problem]:
    for proposal in seen.notable:
        if reason := _disagreement(proposal):
            name = _name(seen, proposal)
            yield _note(
                f"{LOG_FOLDER}/{proposal.uid}", f"proposal {name}: {reason}", advise("See {}.", command("show", name))
            )
    for number, uids in sorted(seen.numbers.items()):
        if len(uids) > 1:
            names = " and ".join(name_of(number, uid, uids) for uid in uids)
            yield _note(LOG_FOLDER, f"several clones chose the number {number}; the proposals are {names}")


def _void(book: Rulebook, seen: _Pass) -> Iterator[Problem]:
    for enacted in book.enactments:
        if enacted.void and (proposal := enacted.proposal) and not proposal.did(RolledBack):
            name = _name(seen, proposal)
            reason = f"amendment {name} is void: {enacted.void}"
            yield _note(path_of(RULES, enacted.entry.file), reason, advise("See {}.", command("show", name)))


def _matches(event: ChangeApproved, config: Config) -> bool:
    # A project has no id until it has an approver.
    hashes = (change_hash(project, event.files, event.findings) for project in (config.project_id, ""))
    return event.confirmation.change_hash in hashes


def _mismatched(seen: _Pass, config: Config) -> Iterator[Problem]:
    for proposal, event in seen.approved:
        if not _matches(event, config):
            reason = f"proposal {_name(seen, proposal)} has an approved change that does not match the files it lists"
            step = f"It was altered or copied from another project, or the projectId in {CONFIG_PATH} has changed."
            yield _note(f"{LOG_FOLDER}/{proposal.uid}", reason, step)


def _unsigned(dao: Context, seen: _Pass, config: Config, rules: Rules) -> Iterator[Problem]:
    """Only of approvals that could still count, and only a note: the approver may since have changed keys, or left."""
    believe, now = signed_by(config, dao.project.watch.verify), dao.host.now()
    for proposal, event in seen.approved:
        word = event.confirmation
        live = word.kind is ConfirmedBy.SIGNED and not has_lapsed(word.at, rules, now)
        if live and not believe(action_of(event), proposal.uid, word):
            reason = f"the approved change of proposal {_name(seen, proposal)} {disbelief(word)}"
            yield _note(f"{LOG_FOLDER}/{proposal.uid}", reason, "CI does not accept it.")


def _removal_grant(seen: _Pass, config: Config, path: str, git: LogHistory, commit: str) -> Proposal | None:
    """An approved change that removes the file. In format 1 it was a governance-change that names it."""
    for proposal, event in seen.approved:
        removes = any(file.after is None and f"/{file.path}".endswith(f"/{path}") for file in event.files)
        if removes and _matches(event, config):
            return proposal
    for proposal in seen.notable:
        scope = tuple(pattern for pattern in proposal.content.affected_paths if pattern.startswith(LOG_FOLDER))
        granted = proposal.status in AUTHORISED and proposal.approvals and not proposal.ending
        if commit and granted and covers(scope, path) and git.committed_at(commit) <= proposal.approvals[-1].at:
            return proposal
    return None


def _by_proposal(problems: list[Problem]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for problem in problems:
        grouped[problem["file"].split("/")[2]].append(f"{problem['file']}: {problem['reason']}.")
    return grouped


def _name(seen: _Pass, proposal: Proposal) -> str:
    return name_of(proposal.number, proposal.uid, seen.numbers.get(proposal.number, ()))


def _damaged(fault: Fault, commit: str | None) -> Problem:
    discard = "If it was never sound, remove it; once it is committed, that takes an approved change."
    step = discard if commit is None else f"{_restore(fault.file, commit)} {discard}"
    return _note(fault.file, f"damaged: {fault.reason}", step)


def _removed(path: str, commit: str) -> Problem:
    return _note(path, "removed: git has it, and the log does not", _restore(path, commit))


def _restore(path: str, commit: str) -> str:
    source = f"--source={commit[:12]} " if commit else ""
    return f"Restore it: `git restore {source}-- {path}`."


def _note(file: str, reason: str, next_step: str = "") -> Problem:
    return {"file": file, "reason": reason, "nextStep": next_step}
