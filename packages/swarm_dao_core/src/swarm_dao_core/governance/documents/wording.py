"""What a heading, a label or a note says about the paths that go with it."""

import re
from enum import Enum, auto

from .outline import name_of, words


class Stance(Enum):
    IN = auto()
    OUT = auto()
    UNCLEAR = auto()


_ALTER = r"(?:touch|modif|chang|edit|alter|affect|includ)\w*"
_NOT = r"(?:(?:do|does|must|should|will|shall|may) not|dont|doesnt|wont|mustnt|shouldnt|cannot|cant|never|not)"
_OUTSIDE = r"(?:out of|outside(?: of)?|not in|beyond) scope|non ?goals?|off limits|hands off"
_BAN = rf"{_NOT} (?:be )?{_ALTER}"
_FORBIDDEN = f"{_OUTSIDE}|{_BAN}"
_NO_CHANGE = r"no (?:\w+ ){0,2}(?:changes?|edits?|modifications?)"
_ELSEWHEN = r"future work|deferred|(?:rejected )?alternatives(?: considered)?"
_BACKGROUND = rf"(?:references?|context)(?: only)?|read(?: first)?|review|{_ELSEWHEN}"
_SPARED = (
    r"un(?:changed|touched|modified|affected)|exclu(?:ded?|sions?)|except|read ?only|frozen|forbidden|protected|avoid|"
    rf"{_NO_CHANGE}(?: needed| required)?|(?:leave|left|stays?) (?:alone|as is|same|unchanged)|"
    r"keep(?: as is| unchanged)?"
)
# A ban with an object, such as "do not change the signature", leaves out no file.
_LEFT_OUT = re.compile(rf"(?:{_OUTSIDE})\b.*|(?:(?:{_BAN}|{_SPARED}|{_BACKGROUND})\b ?){{1,3}}")
_WARNS = re.compile(
    rf"\b(?:{_FORBIDDEN}|un(?:changed|touched)|read ?only|no changes?|alone|as is|stays? the same|reference only)\b"
)
_DOUBT = re.compile(
    r"\b(?:not?|non|never|nothing|none|dont|wont|cannot|mustnt|without|out|outside|but|except|exclu\w+|avoid|skip\w*|"
    r"un(?:changed|touched|modified|affected)|alone|leave|left|keep|kept|stays?|remains?|preserv\w+|ignor\w+|frozen|"
    r"forbidden|protected|locked|off|read|readonly|references?|context|review|later|future|deferred|related|see|"
    r"(?:an)?others?|owned|shouldnt|doesnt|cant)\b"
)
_FILLER = re.compile(
    r"\b(?:the|these|this|those|following|files?|paths?|folders?|directories|code|explicitly|please|what|that|is|are|"
    r"to|for|we|it|them|yet|here)\b"
)
_VERBS = (
    r"(?:creat|modif|chang|edit|updat|delet|remov|renam|mov|add|touch|affect|impact|involv|rewrit|replac|extend)"
    r"(?:e|es|ed|s|y|ied|ications?|ions?|ing)?|new"
)
_PLACES = r"files?|paths?|folders?|directories"
_OPENS_SCOPE = re.compile(
    rf"(?:in )?scope(?: of (?:work|changes?))?|(?:affected|impacted) code|(?:{_PLACES}) in scope|file (?:map|list)|"
    rf"(?:(?:{_VERBS}|critical|key|relevant|target|allowed|expected|and|or) )*(?:files|paths)"
    rf"(?: (?:{_VERBS}|to|be|that|will|and|or|for|implementation|summary))*|file changes"
)
_INCLUDES = re.compile(
    rf"\b(?:{_VERBS}|in scope|includ\w+|allowed|code|source|tests?|testing|docs?|documentation|backend|"
    r"frontend|server|client|core|api|cli|ui|config\w*|scripts?|database|migrations?|components?|phase|task|step)\b"
)


def leaves_out(text: str) -> bool:
    """Whether it plainly says that what goes with it must not change."""
    return bool(_LEFT_OUT.fullmatch(_gist(text)))


def is_background(text: str) -> bool:
    """Whether it lists files to read, or for another time. Another part of the plan may still change them."""
    return bool(re.fullmatch(_BACKGROUND, _gist(text)))


def opens_with_a_ban(text: str) -> bool:
    return bool(re.match(_BAN, _gist(text)))


def _gist(text: str) -> str:
    return " ".join(_FILLER.sub("", words(re.sub(r"`[^`]*`(?:,? (?:and|or)\b)?", "", text))).split())


def forbids(text: str) -> bool:
    """As `leaves_out`, in words that mean it anywhere. "Context" or "References" do so only inside a scope."""
    return leaves_out(text) and bool(
        re.search(rf"\b(?:{_FORBIDDEN}|{_NO_CHANGE}|{_ELSEWHEN}|{_PLACES})\b", words(text))
    )


def changes_nothing(text: str) -> bool:
    """As in "None" or "No source edits"."""
    return bool(re.fullmatch(rf"none|n a|{_NO_CHANGE}(?: needed| required| in this task)?", name_of(text)))


def warns(text: str) -> bool:
    """Whether it may say that something must not change."""
    return bool(_WARNS.search(words(text)))


def makes_an_exception(note: str) -> bool:
    return bool(re.search(r"\b(?:not|but|except|exclu\w+|without|other than|apart from|minus)\b", words(note)))


def doubts(text: str) -> bool:
    return bool(_DOUBT.search(words(text)))


def opens_scope(heading: str) -> bool:
    return bool(_OPENS_SCOPE.fullmatch(name_of(heading))) or words(heading) == "source code repository root"


def speaks_of_files(heading: str) -> bool:
    return bool(re.search(rf"\b(?:{_PLACES}|scope)\b(?! extensions?| types?)", words(heading)))


def stance_of(label: str) -> Stance:
    """For a label inside a scope. A scope is authority, so only known words let paths in."""
    if leaves_out(label) or any(map(leaves_out, re.findall(r"\(([^()]*)\)", label))):
        return Stance.OUT
    is_known = opens_scope(label) or _INCLUDES.search(words(label)) or (words(label) and not _gist(label))
    return Stance.IN if is_known and not doubts(label) else Stance.UNCLEAR
