"""`check`: judging a diff, whoever made it, by the rules of its base."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from swarm_dao_core.advice import advise, command, option, sentences
from swarm_dao_core.enforcement.check.approvals import brought_approvals
from swarm_dao_core.enforcement.check.cover import covers_of, matched
from swarm_dao_core.enforcement.check.landing import Landing, landing_of, staged_landing
from swarm_dao_core.enforcement.check.part import Part
from swarm_dao_core.enforcement.findings import how_to_waive
from swarm_dao_core.enforcement.guard import Ruling
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.config import CONFIG_PATH, Config, Mode
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.text import one_line

from . import parts
from .refusal import Refused, way_forward


class Check(NamedTuple):
    """What a check found. `notices` would be refusals in enforce mode. `change_hash` is of the caller's project."""

    enforced: bool
    files: int
    refusals: list[Ruling]
    notices: list[Ruling]
    allowed: list[Ruling]
    change_hash: str | None = None

    @property
    def passed(self) -> bool:
        return not self.refusals

    def json(self) -> dict[str, Any]:
        def rows(found: list[Ruling]) -> list[dict[str, Any]]:
            return [
                {"path": it.path, "rule": it.rule, "proposal": it.proposal}
                | ({"message": it.cause, "nextStep": it.next_step} if it.refused else {})
                for it in found
            ]

        lists = {"refusals": rows(self.refusals), "notices": rows(self.notices), "allowed": rows(self.allowed)}
        facts = {"passed": self.passed, "enforced": self.enforced, "files": self.files, "changeHash": self.change_hash}
        return facts | lists


def check(dao: Context, *, base: str | None = None, head: str = "HEAD", request: int | None = None) -> Check:
    """Judge what `head` would bring to `base` or, with no base, what is staged.

    Every project of the base that the change touches is judged, wherever the caller stands. `request` is the number
    of the change's pull or merge request, whose comments are read if signatures leave a critical file unapproved.
    """
    if request is not None and (type(request) is not int or request < 1):
        raise InputError("A request's number is a whole number from 1 up.", "Give that of the pull or merge request.")
    if request is not None and base is None:
        raise InputError("What is staged has no request.", advise("Give {} REF too.", option("base")))
    clone = dao.project.clone()
    if base is None:
        from .hook import commit_rulings  # noqa: PLC0415 - CI never needs it

        return _judged(dao, staged_landing(clone), "HEAD", Config(), parts.on_this_machine, commit_rulings)
    landing = landing_of(clone, clone.commit_named(base), clone.commit_named(head))

    def rule(_: Context, part: Part) -> Iterable[Ruling]:
        return _landing_rulings(dao, part, base, head, request=request)

    return _judged(dao, landing, base, Config(), parts.in_ci, rule)


def check_merge(dao: Context, base: str, branch: str) -> Check:
    """As CI would judge a local branch. Where the base has no approver, a person's word on this machine will do."""
    clone = dao.project.clone()
    landing = landing_of(clone, clone.commit_named(base), clone.commit_named(f"refs/heads/{branch}"))

    def rule(_: Context, part: Part) -> Iterable[Ruling]:
        return _landing_rulings(dao, part, base, branch, push=False)

    return _judged(dao, landing, base, settings.config(dao), parts.for_a_merge, rule)


def _judged(  # noqa: PLR0917
    dao: Context,
    landing: Landing,
    base_name: str,
    unset: Config,
    trust: parts.TrustFor,
    rule: Callable[[Context, Part], Iterable[Ruling]],
) -> Check:
    configs: Mapping[str, Config] = parts.configs_of(landing, base_name) or {landing.clone.prefix: unset}
    found = Check(any(config.mode is Mode.ENFORCE for config in configs.values()), len(landing.changes), [], [], [])
    for prefix, config in configs.items():
        part = parts.part_of(dao, landing, prefix, config, trust)
        obstacles = {ruling.path: ruling for ruling in part.obstacles(base_name)}
        ruled = [*part.log_refusals(base_name), *obstacles.values()]
        if part.critical:
            ruled += (ruling for ruling in rule(dao, part) if ruling.path not in obstacles)
            if landing.head and prefix == landing.clone.prefix:
                found = found._replace(change_hash=part.change_hash)
        if landing.head:  # a person can commit work that has a finding, to mend it or to ask for a waiver
            ruled += _finding_rulings(part)
        if part.enrols:
            ruled.append(Ruling(prefix + CONFIG_PATH, f"/{CONFIG_PATH}"))
        against = found.refusals if config.mode is Mode.ENFORCE else found.notices
        for ruling in ruled:
            (against if ruling.refused else found.allowed).append(ruling)
    return found


def _finding_rulings(part: Part) -> Iterable[Ruling]:
    blocking = [it for it in part.findings if it.finding.blocks]
    for proposal, finding in blocking:
        own = [it.finding for it in blocking if it.proposal is proposal]
        is_unsigned = any(finding.id in waiver.confirmation.waivers for waiver in proposal.waivers)
        mend = (
            "Its waiver is not signed by an approver."
            if is_unsigned
            else advise("Mend that, and run {}.", command("review", proposal.name))
        )
        step = sentences(mend, how_to_waive(proposal.name, own, signed=bool(part.config.approvers)))
        subject = part.prefix + finding.path if finding.path else "The change"
        reason = f"has the open finding {finding.id}. {one_line(str(finding), 400).removesuffix('.')}"
        yield Ruling(subject, "open finding", reason, step, proposal.name)


def _landing_rulings(
    dao: Context, part: Part, base: str, head: str, *, push: bool = True, request: int | None = None
) -> Iterable[Ruling]:
    approvals = matched(part, brought_approvals(part, dao.project.watch))
    covers, barred = covers_of(part, approvals), False
    passed_over: list[str] = []
    if request and any(cover.lack for cover in covers.values()):
        from swarm_dao_core.operations.forge.open_approvals import heard_on  # noqa: PLC0415 - only with a request

        heard, passed_over, barred = heard_on(dao, part, request, approvals)
        approvals += matched(part, heard)
        covers = covers_of(part, approvals)
    step = ""
    if refused := {path: cover for path, cover in covers.items() if cover.lack}:
        way = way_forward(Refused(part, refused, base, head, approvals), push=push, by_comment=push and not barred)
        step = sentences(way, *passed_over)
    elif passed_over:
        dao.note(sentences(*passed_over))
    for path, cover in covers.items():
        rule = part.critical[path].protection.rule
        if cover.lack:
            yield Ruling(path, rule, f"is critical (rule {rule}), and {cover.lack}", step, cover.proposal)
        else:
            yield Ruling(path, rule, proposal=cover.proposal)
