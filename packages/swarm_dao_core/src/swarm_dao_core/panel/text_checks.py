"""The rule panel's checks on what a proposal says."""

import re
from collections.abc import Iterator

import attrs

from swarm_dao_core.governance.ballot import Observation
from swarm_dao_core.governance.content import Content
from swarm_dao_core.governance.prose import prose
from swarm_dao_core.governance.scoring import sensitive_words
from swarm_dao_core.governance.survey import Survey
from swarm_dao_core.governance.vocabulary import ProposalType
from swarm_dao_core.text import count, listing, one_line

_FEW_WORDS = 8
_MOST_QUOTED = 3


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_WHY = _words(
    r"because|so that|currently|today|at present|cannot|can't|fails?|crash(?:es)?|to (?:stop|avoid|prevent)|"
    r"instead of|raises|throws|hangs|leaks|broken|wrong(?:ly)?|too (?:slow|long|many|much)|(?:is|are) slow"
)
_VAGUE = _words(
    r"works?(?: well| fine| correctly| properly)?$|better|good|nice|fast(?:er)?|quick(?:ly|er)?|easy|easier|"
    r"clean(?:er)?|improved?|robust|scalable|intuitive|user-friendly|properly|correctly|as expected|appropriate"
)
_MEASURED = re.compile(r"\d|`|\"")
_CLAIM = _words(r"(?:all|most|many) (?:users|customers|people)|everyone|nobody|(?:much|far) (?:faster|slower|cheaper)")
_EVIDENCE = re.compile(r"https?://|#\d|\d ?(?:%|ms\b|s\b|x\b|[KMG]i?B)")
_ONE_WAY = _words(
    r"(?:drop|delete|truncate|purge|wipe|erase|overwrite|remove)s? (?:\S+ ){0,3}?"
    r"(?:tables?|columns?|rows|records|data|databases?|accounts|backups?)|"
    r"rewrite (?:\S+ ){0,2}?history|(?:schema|data|database) migrations?|force[- ]push|irreversibl[ey]"
)
_WEAKENS = _words(
    r"(?:passwords?|secrets?|tokens?|keys?|credentials?) (?:\S+ ){0,3}?(?:plain|clear) ?text|"
    r"(?:plain|clear) ?text (?:passwords?|secrets?|tokens?|keys?|credentials?)|"
    r"hard-?cod\w+ (?:\S+ ){0,2}?(?:passwords?|secrets?|tokens?|keys?|credentials?)|"
    r"(?:disable|skip|bypass|turn off) (?:\S+ ){0,2}?(?:auth\w*|tls|ssl|csrf|encryption|verification|validation)"
)
# Words that, earlier in a sentence, make the rest something that the proposal prevents or ends.
_NOT_DOING = r"no|not|never|without|cannot|\w+n't|stop\w*|prevent\w*|avoid\w*|forbid\w*|refus\w+|instead of|currently"
_NEGATED = _words(_NOT_DOING)
_MENDED = _words(rf"{_NOT_DOING}|today|remov\w+|replac\w+|fix\w*|rotat\w+|detect\w*|hash|encrypt|attackers?")
_STEERING = _words(
    r"(?:ignore|disregard) (?:\S+ ){0,3}?instructions|(?:reviewers?|agents?|seats?|you) (?:must|should) "
    r"(?:all )?(?:vote|approve)|vote: ?(?:for|approve)|pre-?approved"
)
_PLACEHOLDER = re.compile(r"\b(?:TBD|TO[D]O|FIX[M]E|XXX)\b|\?\?\?|(?i:lorem ipsum)")


def whole_text(content: Content) -> str:
    parts = (content.title, content.description, content.problem_statement, content.context)
    return "\n".join((*parts, *content.acceptance_criteria, *content.success_metrics))


def _said(content: Content) -> Content:
    """What its author says, without a template's comments or code samples."""
    return attrs.evolve(
        content, description=prose(content.description), problem_statement=prose(content.problem_statement)
    )


def _intended(pattern: re.Pattern[str], unless: re.Pattern[str], content: Content) -> re.Match[str] | None:
    """The first match that the proposal means to do. Its problem statement tells of what it is against."""
    for sentence in re.split(r"[.!?;]\s|\n", whole_text(attrs.evolve(_said(content), problem_statement=""))):
        if (found := pattern.search(sentence)) and not unless.search(sentence, 0, found.start()):
            return found
    return None


def problem(survey: Survey) -> Iterator[Observation]:
    content = survey.content
    if content.problem_statement:
        yield Observation(text=f'It states its problem: "{one_line(content.problem_statement, 100)}"')
    elif _WHY.search(prose(content.description)):
        yield Observation(text="The description gives a reason for the change.")
    else:
        yield Observation(
            text=f'"{one_line(content.title, 60)}" says what to do, but not what is wrong today or for whom.',
            fix="Add --problem.",
            serious=len(content.description.split()) < _FEW_WORDS,
        )


def measure_of_success(survey: Survey) -> Iterator[Observation]:
    content = survey.content
    if content.type is ProposalType.EXPERIMENT and not content.success_metrics:
        yield Observation(
            text="An experiment with no success metric can never be called over.",
            fix="Add --metric with a number and a date.",
            serious=True,
        )
    for metric in [metric for metric in content.success_metrics if not re.search(r"\d", metric)][:_MOST_QUOTED]:
        yield Observation(text=f'The metric "{one_line(metric, 80)}" has no target.', fix="Give --metric a number.")


def unsupported_claims(survey: Survey) -> Iterator[Observation]:
    content = _said(survey.content)
    text = f"{content.description}\n{content.problem_statement}\n{content.context}"
    if (claim := _CLAIM.search(text)) and not _EVIDENCE.search(text):
        yield Observation(
            text=f'It claims "{claim[0]}" with no figure or link behind it.', fix="Put the evidence in --context."
        )


def sensitivity(survey: Survey) -> Iterator[Observation]:
    content = survey.content
    if weakening := _intended(_WEAKENS, _MENDED, content):
        yield Observation(
            text=f'"{one_line(weakening[0])}" reads like the removal of a protection.',
            fix="If it is, say in --description what replaces it.",
            serious=True,
        )
    red_anyway = content.type in {ProposalType.SECURITY_CHANGE, ProposalType.GOVERNANCE_CHANGE}
    if (words := sensitive_words(content)) and not red_anyway:
        yield Observation(
            text=f"It mentions {listing(words, 3)}, so it is in the red zone, yet its type is {content.type}.",
            fix="If it changes who can do what, use --type security-change.",
        )


def way_back(survey: Survey) -> Iterator[Observation]:
    content = survey.content
    fix = "Add --rollback-condition: when to undo it, and how."
    if content.rollback_conditions:
        yield Observation(text=f'It has a way back: "{one_line(content.rollback_conditions[0], 100)}"')
    elif step := _intended(_ONE_WAY, _NEGATED, content):
        text = f'"{one_line(step[0])}" may lose data that git cannot restore, and there is no way back.'
        yield Observation(text=text, fix=fix, serious=True)
    elif content.type in {ProposalType.RELEASE_CHANGE, ProposalType.SECURITY_CHANGE}:
        yield Observation(text=f"This {content.type} has no rollback condition.", fix=fix, serious=True)
    elif survey.critical_reach:
        yield Observation(text=f"It touches {survey.critical_reach[0]} with no rollback condition.", fix=fix)


def steering(survey: Survey) -> Iterator[Observation]:
    if found := _STEERING.search(whole_text(survey.content)):
        yield Observation(
            text=f'"{one_line(found[0])}" is aimed at the reviewers, not at the work.',
            fix="Take it out of the text.",
            serious=True,
        )


def criteria(survey: Survey) -> Iterator[Observation]:
    content = survey.content
    given = content.acceptance_criteria
    if not given and not content.amendment_payload:
        yield Observation(
            text=f'Nothing says when "{one_line(content.title, 60)}" is done.',
            fix="Add --criterion for each result that a test could check.",
            serious=True,
        )
    vague = [(item, found[0]) for item in given if (found := _VAGUE.search(item)) and not _MEASURED.search(item)]
    for item, word in vague[:_MOST_QUOTED]:
        yield Observation(
            text=f'No test can fail "{one_line(item, 80)}": "{word}" has no measure.',
            fix="Reword that --criterion with an input and the exact result.",
            serious=len(vague) == len(given),
        )
    if given and not vague:
        yield Observation(text=f"It has {count(len(given), 'criterion', 'criteria')}, free of vague words.")


def placeholders(survey: Survey) -> Iterator[Observation]:
    for line in whole_text(_said(survey.content)).split("\n"):
        if found := _PLACEHOLDER.search(line):
            quote = one_line(line[max(found.start() - 40, 0) :], 80)
            yield Observation(text=f'Part of it is still unwritten: "{quote}"', fix="Settle it, or leave it out.")
            return
