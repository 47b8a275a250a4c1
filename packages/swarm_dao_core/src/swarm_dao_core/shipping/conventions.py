"""Commit messages and version bumps, from a proposal's type."""

import re
from collections.abc import Mapping, Sequence

from swarm_dao_core import limits
from swarm_dao_core.governance.content import Content
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.proposal_file import first_sentence
from swarm_dao_core.governance.vocabulary import ProposalType
from swarm_dao_core.review.manifests import read_json, read_toml, section
from swarm_dao_core.text import one_line

_KINDS = {
    ProposalType.PRODUCT_FEATURE: "feat",
    ProposalType.EXPERIMENT: "feat",
    ProposalType.BUG_FIX: "fix",
    ProposalType.SECURITY_CHANGE: "fix",
    ProposalType.TECHNICAL_CHANGE: "refactor",
    ProposalType.RELEASE_CHANGE: "chore",
    ProposalType.GOVERNANCE_CHANGE: "chore",
}
_BREAKING = re.compile(r"(?i)(?<!non-)(?<!no )(?<!not a )(?<!without )\bbreaking[ -]change")
_TYPED = re.compile(
    r"(?i)(?P<kind>feat|fix|build|chore|ci|docs|perf|refactor|style|test)"
    r"(?:(?P<scope>\([\w./, -]+\))|\([^()]*\))?(?P<breaks>!)?: +"
)
_RELEASING = {"feat", "fix"}
_KINDS_OF_PLACE = {
    "ci": r"\.github/workflows\b|\.circleci\b|\.gitlab-ci\.yml$|bitbucket-pipelines\.yml$",
    "test": r"(.*/)?(tests?|__tests__)(/|$)|(.*/)?test_[^/]*$|.*[._](test|spec)\.\w+$",
    "docs": r"docs?(/|$)|.*\.(md|rst|adoc)$",
    "build": r"(.*/)?(package(-lock)?\.json|pyproject\.toml|Cargo\.toml|go\.(mod|sum)|pom\.xml|[^/]*\.lock)$",
}
_SERVICE = r"(?:ci|cd|actions|azp|azpipelines|azurepipelines|travis(?:[ _-]?ci)?|appveyor|netlify|cf-pages)"
_SKIPS_CI = re.compile(rf"(?i)\[ ?(?:(?:skip|no)[ _-]?{_SERVICE}|{_SERVICE}[ _-]?skip) ?\]|\*\*\*NO_CI\*\*\*")
_MAY_SKIP = re.compile(r"(?i)\[( ?skip[ _-][^\[\]]+|[^\[\]]+[ _-]skip ?)\]")  # for a service that is not listed
_CLOSES = re.compile(
    r"(?i)\b((?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)\b[: ]*)"
    r"(?:(?:issue|bug|ticket)s? ?)?"
    r"(?=[\w./-]*#\d|G[HL]-\d|\[issue:|https?://\S+/(?:issues|pull|work_items)/"
    r"|(?-i:(?!(?:CVE|CWE|ISO|RFC|SHA|UTF)-)[A-Z][A-Z\d_]+-\d))"  # a key in Jira
)


def commit_message(proposal: Proposal, title: str, *, kind: str | None = None, paths: Sequence[str] = ()) -> str:
    """A subject that holds the whole title, and gives no order to a CI service or a forge."""
    content = proposal.content
    words = _without_skips(_whole(title, content.description))
    typed = _TYPED.match(words)
    words = words[typed.end() if typed else 0 :].rstrip(". ") or f"proposal {proposal.name}"
    words = words[0].lower() + words[1:] if words[1:2].islower() else words
    # Last, since the type is itself a closing keyword in `fix: #12`.
    subject = _CLOSES.sub(_closing_nothing, f"{kind or _prefix(content, typed, paths)}: {words}")
    return f"{subject}\n\nProposal: {proposal.name} ({proposal.uid})\n"


def without_orders(title: str) -> str:
    """A title that gives no order to a CI service or a forge, should it become a commit's subject."""
    return _CLOSES.sub(_closing_nothing, _without_skips(title))


def _whole(title: str, description: str) -> str:
    """A title that was cut from the description's first sentence gets its end back."""
    sentence = one_line(first_sentence(description), limits.TITLE_CHARACTERS)
    was_cut = title.endswith("…") and sentence.startswith(one_line(title[:-1], len(title)))
    return sentence if was_cut else one_line(title, len(title) + limits.TITLE_CHARACTERS)


def _without_skips(title: str) -> str:
    """Taking one marker out may join the halves of another, so this goes on until none is left."""
    while (plainer := " ".join(_SKIPS_CI.sub(" ", title).split())) != title:
        title = plainer
    return _MAY_SKIP.sub(r"(\1)", title)


def _closing_nothing(found: re.Match[str]) -> str:
    return f"{found[1].rstrip()} the issue "


def _prefix(content: Content, typed: re.Match[str] | None, paths: Sequence[str]) -> str:
    """Only the proposal's type, which was voted on, makes a commit one that sets off a release."""
    kind = _KINDS[content.type]
    if typed and typed["kind"].lower() not in _RELEASING:
        kind = typed["kind"].lower()
    elif content.type is ProposalType.TECHNICAL_CHANGE and paths:
        alike = (name for name, place in _KINDS_OF_PLACE.items() if all(re.match(place, path) for path in paths))
        kind = next(alike, kind)
    scope = (typed and typed["scope"]) or ""
    return kind + scope + "!" * (_breaks(content) or bool(typed and typed["breaks"]))


def version_bump(content: Content, manifests: Mapping[str, str]) -> str:
    """`major`, `minor`, `patch` or `none`. Before 1.0 a breaking change is minor."""
    versions = (
        read_json(manifests.get("package.json", "")).get("version"),
        section(read_toml(manifests.get("pyproject.toml", "")), "project").get("version"),
    )
    if _breaks(content):
        return "minor" if any(str(version).startswith("0.") for version in versions) else "major"
    return {"feat": "minor", "chore": "none"}.get(_KINDS[content.type], "patch")


def _breaks(content: Content) -> bool:
    typed = _TYPED.match(content.title)
    return bool((typed and typed["breaks"]) or _BREAKING.search(f"{content.title}\n{content.description}"))
