"""Gathering what seats and reviewers read."""

from collections.abc import Collection, Mapping, Sequence

from swarm_dao_core import limits
from swarm_dao_core.diff import Change, Repository, in_project, project_texts, with_texts
from swarm_dao_core.evidence.changed_files import Sorted, sort_out
from swarm_dao_core.evidence.code import Codebase
from swarm_dao_core.evidence.file_kinds import declared_generated, family_of
from swarm_dao_core.evidence.guidance import guidance, platforms
from swarm_dao_core.evidence.parts import PART_CHARACTERS, split
from swarm_dao_core.evidence.source import Source
from swarm_dao_core.governance.config import in_a_log
from swarm_dao_core.operations.context import Context
from swarm_dao_core.panel.change_brief import ChangeEvidence, Part, part_text
from swarm_dao_core.panel.prompting import quoted
from swarm_dao_core.panel.readable import Readable
from swarm_dao_core.panel.remit import SELDOM_SECRET, may_show, shareable
from swarm_dao_core.paths import is_critical
from swarm_dao_core.record.entry import FILE_NAME

__all__ = ["ChangeEvidence", "Part", "change_evidence", "evidence_of", "principles", "source_at"]
_ATTRIBUTES = ".gitattributes"


def source_at(dao: Context, commit: str | None) -> Source:
    """What a model may read of a commit or, with None, of the working tree."""
    return Readable(dao.project.source(commit))


def principles(dao: Context, source: Source) -> str:
    """The project's guidance to contributors, quoted for a prompt, or nothing if it has none."""
    text = "\n\n".join(f"From {path}:\n{text}" for path, text in guidance(source).items())
    return quoted("file", dao.masked(text, "a prompt", once=True)) if text else ""


def change_evidence(
    dao: Context, base: str, head: str, *, only: Collection[str] | None = None, guided_by: str = ""
) -> ChangeEvidence:
    """What reviewers read of the difference between two commits, or of `only` some of its paths.

    The commit `guided_by`, or else `base`, says which files are generated.
    """
    repository = dao.project.clone()
    changes, renamed = _changed(repository, base, head, only)
    return evidence_of(dao, repository, changes, renamed, base=guided_by or base, after=source_at(dao, head))


def require_reviewable(dao: Context, base: str, head: str, changes: Sequence[Change]) -> None:
    """Refuse a change that is past a limit, before anything slow begins. `changes` have their texts."""
    size = sum(len(text.encode(errors="replace")) for it in changes for text in (it.old, it.new))
    if len(changes) > limits.CHANGED_FILES or size > limits.DIFF_BYTES:
        repository = dao.project.clone()
        _sorted(repository, *_changed(repository, base, head, [change.path for change in changes]), base)


def _changed(
    repository: Repository, base: str, head: str, only: Collection[str] | None
) -> tuple[list[Change], Mapping[str, str]]:
    changes = [change for change in repository.changes(base, head) if not _is_entry(change.path)]
    may_rename = any(it.before is None for it in changes) and any(it.after is None for it in changes)
    renamed = repository.renames(base, head) if may_rename else {}
    if only is not None:
        asked = set(only)
        wanted = {change.path for change in changes if in_project(repository, change.path) in asked}
        wanted |= {path for pair in renamed.items() if wanted.intersection(pair) for path in pair}
        changes = [change for change in changes if change.path in wanted]
    return changes, renamed


def _sorted(repository: Repository, changes: Sequence[Change], renamed: Mapping[str, str], base: str | None) -> Sorted:
    local = {change.path: in_project(repository, change.path) for change in changes}
    attributes = project_texts(repository, base, [_ATTRIBUTES]) if base else {}
    settings = with_texts(repository, [change for change in changes if is_critical(SELDOM_SECRET, change.path)])
    readable = {*shareable(local.values()), *(change.path for change in settings if may_show(change))}
    return sort_out(
        repository,
        [change._replace(path=local[change.path]) for change in changes],
        {local[new]: local[old] for new, old in renamed.items() if new in local and old in local},
        may_read=readable.__contains__,
        declared=declared_generated(attributes.get(_ATTRIBUTES, "")),
    )


def _is_entry(path: str) -> bool:
    """Anything else in a log's folder could be code."""
    return in_a_log(path) and bool(FILE_NAME.fullmatch(path.rpartition("/")[2]))


def evidence_of(
    dao: Context,
    repository: Repository,
    changes: Sequence[Change],
    renamed: Mapping[str, str],
    *,
    base: str | None,
    after: Source,
    most: int = PART_CHARACTERS,
) -> ChangeEvidence:
    """As `change_evidence`, for files named from the repository's top. `renamed` maps new paths to old."""
    found = _sorted(repository, changes, renamed, base)
    codebase = Codebase(after)
    for file in found.texts:
        codebase.add(file.new)
    # Masked as code, or an author could hide a line from its reviewers by making it look like a secret.
    mask = dao.project.masker().code
    materials = [it._replace(diff=mask(it.diff)) for it in split(found, codebase, most)]
    runs_on = platforms(after) if any(family_of(file.new.path) for file in found.texts) else ""
    parts = [Part(it.paths, part_text(materials, index, runs_on)) for index, it in enumerate(materials)]
    return ChangeEvidence(parts, found.left_out, found.not_shown)
