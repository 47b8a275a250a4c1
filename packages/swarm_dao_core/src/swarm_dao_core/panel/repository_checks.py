"""The rule panel's checks of a proposal against the repository and the record."""

import difflib
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from swarm_dao_core.governance.ballot import Observation
from swarm_dao_core.governance.config import GOVERNANCE_PATHS
from swarm_dao_core.governance.survey import Survey, alike, is_test, key_words
from swarm_dao_core.governance.vocabulary import LIVE, ProposalType, Status
from swarm_dao_core.paths import covers, fixed_prefix, is_critical
from swarm_dao_core.text import count, listing, one_line

from .text_checks import whole_text

_MOST_NAMED = 3
_LARGE_SCOPE = 50
_SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|swift|c|cc|cpp|sh|ex|scala)$")
_MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|requirements[^/]*\.txt|package\.json|Cargo\.toml|go\.mod|pom\.xml|Gemfile|Dockerfile"
    r"|\.gitlab-ci\.yml)$|^\.github/workflows/"
)


def scope(survey: Survey) -> Iterator[Observation]:
    content = survey.content
    if content.amendment_payload:
        return
    if not content.affected_paths:
        likely = listing(likely_files(survey)[:_MOST_NAMED])
        yield Observation(
            text="The scope is empty, so nothing can be checked against the code and no critical path is granted.",
            fix=f"Add --path. The text points to {likely}." if likely else "Add --path for each file or folder.",
            serious=True,
        )
        return
    if survey.files:
        yield Observation(text=f"The scope holds {count(len(survey.files), 'file')}: {listing(survey.files, 3)}.")
    for pattern in survey.new_paths[:_MOST_NAMED]:
        if meant := _probably_meant(pattern, survey.project_files):
            yield Observation(
                text=f"{pattern} matches no file, but {meant} exists.",
                fix=f"If you meant that, use --path {meant}.",
                serious=not survey.files,
            )
        else:
            yield Observation(text=f"{pattern} matches no file yet, so it would be new.")


def scope_size(survey: Survey) -> Iterator[Observation]:
    if survey.files:
        yield Observation(text=f"The scope holds {count(len(survey.files), 'file')}.")
    if new := survey.new_paths:
        yield Observation(text=f"No file matches {listing(new)} yet.")


def likely_files(survey: Survey) -> list[str]:
    """The files that the text names, then those named after words of the title."""
    words = key_words(survey.content.title)
    by_word = [path for path in survey.project_files if _stem(path) in words and not path.startswith(".")]
    return list(dict.fromkeys([*_named_in_text(survey), *sorted(by_word, key=is_test)]))


def _named_in_text(survey: Survey) -> list[str]:
    tokens = {token.strip(".").removeprefix("/") for token in re.findall(r"[\w./-]+", whole_text(survey.content))}
    by_name = defaultdict(list)
    for path in survey.project_files:
        if (name := path.rpartition("/")[2]) in tokens and "." in name and not path.startswith(".dao/"):
            by_name[name].append(path)
    whole = [path for path in survey.project_files if path in tokens and ("/" in path or "." in path)]
    return list(dict.fromkeys([*whole, *(paths[0] for paths in by_name.values() if len(paths) == 1)]))


def _probably_meant(pattern: str, files: Sequence[str]) -> str | None:
    """An existing path that differs from a pattern by its folder, its case or a slip of the finger."""
    prefix = fixed_prefix(pattern)
    wanted = prefix if prefix == pattern else prefix.rpartition("/")[0]
    places = {*files, *(posixpath.dirname(path) for path in files)}
    if not wanted or wanted in places:
        return None
    folded = wanted.casefold()
    found = sorted(place for place in places if f"/{place.casefold()}".endswith(f"/{folded}"))
    if not found:
        folder, name = posixpath.split(wanted)
        siblings = [posixpath.basename(place) for place in places if posixpath.dirname(place) == folder]
        found = [posixpath.join(folder, near) for near in difflib.get_close_matches(name, siblings, 1, 0.87)]
    return found[0] + pattern[len(wanted) :] if found else None


def named_files(survey: Survey) -> Iterator[Observation]:
    paths = survey.content.affected_paths
    if paths and (outside := [path for path in _named_in_text(survey) if not covers(paths, path)]):
        yield Observation(
            text=f"The text names {listing(outside, _MOST_NAMED)}, outside the scope.",
            fix=f"If that must change too, add --path {outside[0]}.",
        )


def manifests(survey: Survey) -> Iterator[Observation]:
    if found := [path for path in survey.files if _MANIFEST.search(path)]:
        yield Observation(text=f"It can change dependencies or the build: {listing(found, _MOST_NAMED)}.")


def critical_paths(survey: Survey) -> Iterator[Observation]:
    reach = survey.critical_reach
    if not reach:
        if survey.content.affected_paths:
            yield Observation(text="The scope reaches no critical path.")
        return
    yield Observation(text=f"It reaches {count(len(reach), 'critical path')}: {listing(reach, _MOST_NAMED)}.")
    rules = [path for path in reach if is_critical(GOVERNANCE_PATHS, path.lstrip("/"))]
    if rules and survey.content.type is not ProposalType.GOVERNANCE_CHANGE:
        yield Observation(
            text=f"The scope includes {rules[0]}, which only a governance-change unlocks.",
            fix="Narrow --path, or use --type governance-change.",
        )


def dependants(survey: Survey) -> Iterator[Observation]:
    reach = survey.reach
    if reach.dependants:
        yield Observation(
            text=f"It is used by {count(len(reach.dependants), 'file')} outside the scope, "
            f"{reach.direct:,} directly: {listing(reach.dependants, _MOST_NAMED)}."
        )
    if reach.pending:
        yield Observation(text=reach.caveat)


def critical_dependants(survey: Survey) -> Iterator[Observation]:
    if found := survey.reach.critical:
        yield Observation(text=f"Critical code depends on the scope: {listing(found, _MOST_NAMED)}.")


def precedents(survey: Survey) -> Iterator[Observation]:
    content = survey.content
    for other in survey.precedents[-_MOST_NAMED:]:
        earlier = f'Proposal {other.name}, "{one_line(other.title, 60)}",'
        if other.uid == content.supersedes:
            yield Observation(text=f"{earlier} is {other.status}, and this one supersedes it.")
        elif not alike(content.title, other.title):
            yield Observation(text=f"{earlier} covered some of the same paths and is {other.status}.")
        else:
            lost = other.status in {Status.REJECTED, Status.FAILED}
            yield Observation(
                text=f"{earlier} is much the same and is {'still ' * (other.status in LIVE)}{other.status}.",
                fix=f"Add --supersedes {other.name} and say what has changed."
                if lost
                else f"Check `swarm-dao show {other.name}`, and withdraw one if they are the same.",
                serious=lost,
            )


def shared_history(survey: Survey) -> Iterator[Observation]:
    for other in survey.precedents[-_MOST_NAMED:]:
        earlier = f'Proposal {other.name}, "{one_line(other.title, 60)}",'
        yield Observation(text=f"{earlier} shares paths or words of its title with this one, and is {other.status}.")


def activity(survey: Survey) -> Iterator[Observation]:
    if survey.commits:
        yield Observation(text=f"The scope last changed on {one_line(survey.commits[0], 100)}")


def competition(survey: Survey) -> Iterator[Observation]:
    for other in survey.overlaps[-_MOST_NAMED:]:
        yield Observation(
            text=f'Proposal {other.name}, "{one_line(other.title, 60)}", is {other.status} and shares its paths.',
            fix=f"Order them with --depends-on {other.name}, or narrow --path.",
        )
    for other in survey.unmet_dependencies:
        if other.status in LIVE:
            yield Observation(text=f"It must wait for proposal {other.name}, which is {other.status}.")
        else:
            yield Observation(
                text=f"It depends on proposal {other.name}, which is {other.status or 'not in this log'}.",
                fix="Change --depends-on.",
                serious=True,
            )


def size(survey: Survey) -> Iterator[Observation]:
    if len(survey.files) > _LARGE_SCOPE:
        areas = dict.fromkeys("/".join(path.split("/")[:-1][:2]) or "the root" for path in survey.files)
        yield Observation(
            text=f"{len(survey.files):,} of the project's {len(survey.project_files):,} files are in scope, "
            f"in {listing(areas, _MOST_NAMED)}.",
            fix="Narrow --path to what must change, or split the proposal.",
        )


def tests(survey: Survey) -> Iterator[Observation]:
    paths = survey.content.affected_paths
    sources = [path for path in (*survey.files, *survey.new_paths) if _SOURCE.search(path) and not is_test(path)]
    if not sources:
        nothing = f"The scope holds no source code to test{' yet' * bool(survey.new_paths)}."
        yield Observation(text=nothing if paths else "With no scope, no test can be found.")
        return
    every = [path for path in survey.project_files if is_test(path) and _SOURCE.search(path)]
    stems = {_stem(path) for path in sources}
    # A test that runs the program, or is in a language that the graph lacks, can only be found by its name.
    near = survey.reach.tests or [path for path in every if _stem(path) in stems]
    may_test = any(is_test(path) or is_test(f"{path}/") for path in (*survey.files, *paths))
    if near and (may_test or any(covers(paths, path) for path in near)):
        how = "Tests that reach it" if survey.reach.tests else "Tests named after its files exist"
        yield Observation(text=f"{how}: {listing(near, _MOST_NAMED)}.")
    elif near:
        yield Observation(
            text=f"Its tests are outside the scope: {listing(near, _MOST_NAMED)}.",
            fix=f"Add --path {near[0]}, so that the change can bring a test.",
        )
    elif may_test:
        yield Observation(text=f"No test was found for {listing(sources, _MOST_NAMED)}; the scope has room for one.")
    else:
        folder = Counter(map(posixpath.dirname, every)).most_common(1)[0][0] if every else "tests"
        yield Observation(
            text=f"No test was found for {listing(sources, _MOST_NAMED)}, and the scope has no room for one.",
            fix=f"Add --path for a new test, such as one in {folder or '.'}/.",
            serious=bool(survey.critical_reach),
        )


def reaching_tests(survey: Survey) -> Iterator[Observation]:
    if survey.reach.tests:
        yield Observation(text=f"Tests that reach it: {listing(survey.reach.tests)}.")


def likeliest_first(tests: Sequence[str], files: Sequence[str]) -> list[str]:
    """Tests among `files` or named after them, then those that share a word with them, then the rest in order."""
    own, stems = set(files), {_stem(path) for path in files if _SOURCE.search(path)}
    words = {stem.removesuffix("s") for stem in stems}
    return sorted(
        tests,
        key=lambda path: (path not in own, _stem(path) not in stems, words.isdisjoint(re.split(r"[_-]", _stem(path)))),
    )


def _stem(path: str) -> str:
    """What a file is about: `login` for `src/login.py`, `login/index.ts` and `tests/test_login.py`."""
    folder, _, name = path.rpartition("/")
    stem = re.sub(r"^test_|[_-]?(test|spec)s?$", "", name.partition(".")[0].casefold())
    return folder.rpartition("/")[2].casefold() if stem in {"__init__", "index", "mod"} else stem
