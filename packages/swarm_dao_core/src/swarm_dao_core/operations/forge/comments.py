"""People's words from a forge: recording a comment, and having the forge confirm one that is on record."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import cache
from typing import NamedTuple

from swarm_dao_core.enforcement.trust import Trust
from swarm_dao_core.errors import ForgeError, InputError, RefusedError
from swarm_dao_core.forge.commands import Command, commands_in, is_addressed, read_command
from swarm_dao_core.forge.directory import Voters
from swarm_dao_core.forge.port import Comment, Forge, Kind, Person, Thread
from swarm_dao_core.forge.settings import ForgeName, enabled_targets, logins_on
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import Confirmation, ConfirmedBy, Vote
from swarm_dao_core.governance.config import Config
from swarm_dao_core.governance.guidance import require
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.decisions import vote_approve_veto
from swarm_dao_core.record.entry import Entry
from swarm_dao_core.text import checked_text, one_line, timestamp

_RECENT = timedelta(days=30)  # how far back the other threads are searched for a veto, which bounds the reads
_WHOLE_HASH = 64
_PROOF = re.compile(r"(\w+) (issue|request) (\d{1,15}) comment (\d{1,20})")


class Past(NamedTuple):
    """What a proposal's log says about comments. The times leave out what came from a forge.

    `versions` are the content hashes that it has had.
    """

    proofs: frozenset[str]
    versions: frozenset[str]
    last_act: str
    last_tally: str


def past_of(entries: Iterable[Entry[events.Event]], now: str) -> Past:
    proofs, versions, acts, tallies = set(), set(), [""], [""]
    for entry in (write for file in entries for write in file.writes):
        versions |= {it.content.hash for it in entry.events if isinstance(it, events.Proposed | events.Edited)}
        if heard := set(_forge_proofs(entry)):
            proofs |= heard
        else:
            acts.append(entry.at)
            tallies += [entry.at for event in entry.events if isinstance(event, events.Tallied)]
    # An act from a clock that ran ahead must not make every other clone look behind for good.
    return Past(frozenset(proofs), frozenset(versions), min(max(acts), now), max(tallies))


def _forge_proofs(entry: Entry[events.Event]) -> Iterator[str]:
    for event in entry.events:
        word = getattr(event.vote if isinstance(event, events.Voted) else event, "confirmation", None)
        if word and word.kind is ConfirmedBy.FORGE:
            yield word.proof


def proof_of(forge: Forge, thread: Thread, comment: Comment) -> str:
    return f"{proof_start(forge, thread.kind, thread.number)}{comment.id}"


def proof_start(forge: Forge, kind: Kind, number: int) -> str:
    """How the proof of every comment on one thread begins."""
    return f"{forge.target.name} {kind} {number} comment "


def approver_of(config: Config, forge: ForgeName, person: Person) -> str | None:
    """Only a login in their entry makes an account an approver's. Write access does not."""
    logins = logins_on(config, forge)
    return next((logins[handle] for handle in sorted(person.handles) if handle in logins), None)


def is_a_word(comment: Comment) -> bool:
    return is_addressed(comment.body) and not comment.author.bot


def is_a_veto(comment: Comment) -> bool:
    return any(command.step is Step.VETO for _, command in _commands([comment]))


def step_on_a_change(proposal: Proposal, past: Past, comment: Comment) -> Step | None:
    """What a comment does, if it quotes a whole hash that no text of the proposal has had, and so a change's."""
    for _, command in _commands([comment]):
        if len(command.version) == _WHOLE_HASH and command.version not in {*past.versions, proposal.content.hash}:
            return command.step
    return None


def command_for(proposal: Proposal, past: Past, comment: Comment, *, on_request: bool = False) -> Command:
    """What a comment says of this version of the proposal, or a refusal that says why it cannot count."""
    command, on_a_change = read_command(comment.body), step_on_a_change(proposal, past, comment)
    if on_a_change is Step.APPROVE:
        raise RefusedError("Its hash is not this proposal's. A change is approved on its own pull or merge request.")
    if comment.edited:
        raise RefusedError("It was edited since it was written, which others can do too.")
    if on_a_change is Step.VETO and on_request:
        return command
    # A proposal that was never edited has one version, so a vote or veto can have seen no other.
    if not command.version and (command.step is Step.APPROVE or proposal.lineage.edits):
        raise RefusedError("It does not quote the content hash, which says what version it is about.")
    if command.version and command.version != proposal.content.hash:
        raise RefusedError("The hash that it quotes is not the whole hash of the present version.")
    return command


def replaced_votes(proposal: Proposal, past: Past, comments: Iterable[Comment]) -> set[Comment]:
    """Among comments in order, the votes that their authors have cast again. One of them could end the round."""
    votes = []
    for comment in filter(is_a_word, comments):
        with suppress(InputError, RefusedError):
            votes += [comment] if command_for(proposal, past, comment).step is Step.VOTE else []
    return set(votes) - set({vote.author.key: vote for vote in votes}.values())


def hear(
    dao: Context, proposal: Proposal, comment: Comment, proof: str, past: Past, *, on_request: bool, dry_run: bool
) -> str:
    """Record a voter's comment. Returns what it said, or nothing if a later word of theirs stands."""
    command = command_for(proposal, past, comment, on_request=on_request)
    name, at = one_line(comment.author.name, 100), timestamp(comment.at)
    word = Confirmation(kind=ConfirmedBy.FORGE, person=name, at=at, content_hash=proposal.content.hash, proof=proof)
    reason = checked_text("The reason", command.reason)
    require(proposal, command.step)
    if command.step is Step.VOTE:
        if any(v.voter.casefold() == name.casefold() and v.confirmation and v.at > at for v in proposal.votes):
            return ""
        vote_approve_veto.check_voter(dao, proposal, name)
        cast = Vote(voter=name, position=command.position, reasoning=reason, weight=1, at=at, confirmation=word)
        if not dry_run:
            vote_approve_veto.keep_vote(dao, proposal, cast)
        return f"{name}'s vote {command.position}"
    if command.step is Step.VETO:
        vetoed = events.Vetoed(reason=reason or "No reason given.", confirmation=word)
        if not dry_run:
            ledger.change(dao, proposal.uid, lambda _latest: [vetoed], by=name)
        return f"{name}'s veto"
    if at[:19] < past.last_tally[:19]:  # some forges keep whole seconds
        raise RefusedError("It was written before the verdict, so it did not see the holds.")
    if not dry_run:
        vote_approve_veto.keep_approval(dao, proposal, word)
    return f"{name}'s approval"


def confirmed_by_forge(dao: Context, config: Config) -> Trust:
    """Believe an approver's word on record only if the forge still shows it. `config` is the base's.

    A word about a change is never believed: that counts only as `check` reads it, on its own open request.
    """

    @cache
    def believe(action: str, uid: str, word: Confirmation) -> bool:
        if word.change_hash:
            return False
        try:
            doubt = _doubt(dao, config, action, uid, word)
        except ForgeError as error:
            doubt = str(error)
        if doubt:
            dao.note(f"The forge does not confirm the comment by {one_line(word.person, 100)}. {doubt}")
        return not doubt

    return believe


def _doubt(dao: Context, config: Config, action: str, uid: str, word: Confirmation) -> str:
    named = _PROOF.fullmatch(word.proof)
    target = next((each for each in enabled_targets(config) if named and each.name == named[1]), None)
    if named is None or target is None:
        return "It is on no forge that the base enables."
    kind: Kind = "issue" if named[2] == "issue" else "request"
    with dao.forge(target) as forge:
        voters, thread = Voters(forge), forge.thread(kind, int(named[3]))
        if thread is None or voters.owner_of(thread) != uid:
            return f"{target.name.label} has no such thread for this proposal."
        said = {comment.id: (comment, command) for comment, command in _commands(forge.comments(thread))}
        comment, command = said.get(int(named[4]), (None, None))
        quoted = command and (command.action, command.version)
        if comment is None or comment.edited or quoted != (action, word.content_hash):
            return f"{thread.url} has no such unedited comment about this version."
        if (one_line(comment.author.name, 100), timestamp(comment.at)) != (word.person, word.at):
            return f"The one at {thread.url} has another author or time."
        if approver_of(config, target.name, comment.author) is None:
            return f"No approver's entry in the base's config has the login {target.name}:{word.person.casefold()}."
        # Whoever wrote the record could have left a veto out of it. Touching that comment must not lift it.
        recent = (each for each in forge.threads(dao.host.now() - _RECENT).threads if uid in each.body)
        others = [each for each in recent if each.url != thread.url and voters.owner_of(each) == uid]
        return _veto_on([thread, *others], forge, voters, word.content_hash)


def _veto_on(threads: list[Thread], forge: Forge, voters: Voters, version: str) -> str:
    for thread in threads:
        for comment, command in _commands(forge.comments(thread)):
            if command.step is Step.VETO and command.version in {"", version} and voters.include(comment.author):
                return f"{comment.author.name} vetoed it at {thread.url}. If that no longer stands, they can delete it."
    return ""


def _commands(comments: Iterable[Comment]) -> Iterator[tuple[Comment, Command]]:
    return commands_in(filter(is_a_word, comments))
