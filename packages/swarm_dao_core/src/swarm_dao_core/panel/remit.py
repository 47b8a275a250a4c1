"""What an agent may do, by its job. Each host puts this into its own terms."""

import re
from collections.abc import Iterable
from enum import StrEnum

from swarm_dao_core.diff import Change
from swarm_dao_core.paths import is_critical
from swarm_dao_core.secrets.files import SECRET_NAMES, is_secret_file

from .question import Question

_OLD_TOKENS = ("**/.dao/config.json", "**/.dao/state.json")  # the original tool kept forge tokens in these
NEVER_SHARED = (*SECRET_NAMES, *_OLD_TOKENS)
"""For a host that can only deny patterns, and so cannot let source code through as `shareable` does."""
SELDOM_SECRET = ("**/.dao/config.json", ".npmrc", ".env.example", ".env.sample", ".env.template", ".env.dist")
_SETS_A_SECRET = re.compile(r"""(?i)(token|secret|passw|pwd|auth|key|dsn)\w{0,40}"? *[:=] *["']?[^\s"'$<{\[]""")


def shareable(paths: Iterable[str]) -> list[str]:
    """The paths whose contents may be shown to a model."""
    return [path for path in paths if not (is_secret_file(path) or is_critical(_OLD_TOKENS, path))]


def may_show(change: Change) -> bool:
    """The same for a change with its texts. Settings that seldom hold a secret are shown, unless they seem to."""
    is_harmless = is_critical(SELDOM_SECRET, change.path) and not _SETS_A_SECRET.search(f"{change.old}\n{change.new}")
    return is_harmless or bool(shareable([change.path]))


class Ability(StrEnum):
    """Something that an agent can be allowed."""

    READ = "read"  # a named file; without EDIT, only a shareable one
    LIST = "list"  # the names of files
    SEARCH = "search"  # inside files, which would show what is never shared
    EDIT = "edit"
    RUN = "run"
    WEB = "web"


Remit = frozenset[Ability]
LOOKING = frozenset({Ability.READ, Ability.LIST})


def remit_of(question: Question) -> Remit:
    """A seat or a reviewer only looks. A worker may do anything in its folder."""
    if not question.may_edit:
        return LOOKING
    return frozenset(Ability) if question.network else frozenset(Ability) - {Ability.WEB}
