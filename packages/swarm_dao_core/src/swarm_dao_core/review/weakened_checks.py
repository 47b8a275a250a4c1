"""The files in which a diff makes a check easier to pass: scripts, recipes and the settings of tools."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from swarm_dao_core.diff import Change
from swarm_dao_core.paths import normalise
from swarm_dao_core.text import listing

from .cases import cases
from .loosening import loosened, runs_as_much
from .manifests import read_json, section
from .tool_settings import Settings, own_tool, read_settings
from .weakening import Weakening

_COLLECTION = re.compile(r"collect_ignore|pytest_(?:ignore_collect|collection|runtest|pyfunc|sessionfinish)|exit\(")
_SWITCHED_OFF = re.compile(
    r"skipTests|maven\.test\.skip|[tT]estFailureIgnore|ignoreFailures|enabled ?= ?false|(?:auto)?tests? ?= ?false"
)
# Programs, and files that are not read as settings: any change to what they say counts.
_OPAQUE = re.compile(
    r"\.(?:mocharc.*|eslint.*|golangci\..*|npmrc)|mvnw|gradlew|(?:noxfile|pytest|unittest|sitecustomize)\.py"
)
_PATH = re.compile(r"(?<![\w./-])[\w./-]++(?! *=|: )")  # not the name of a setting
_RECIPE = re.compile(r"(?m)^(?:\.IGNORE|SHELL|MAKEFLAGS|(?:[\w.-]+ )*(?:lint|test|check|build)\b).*(?:\n\t.*)*")


def weakened_checks(changes: Sequence[Change], checks: Sequence[str], base_files: Collection[str]) -> list[Weakening]:
    """`base_files` are the paths of the commit that the changes start from."""
    scripts, renames, unused = _scripts(checks, changes), _renames(changes, base_files), _unused_tools(checks)
    how = {change.path: way for change in changes if (way := _altered_commands(change, checks, scripts))}
    folders = defaultdict(list)
    for change in changes:
        folder = posixpath.dirname(change.path)
        folders[_renamed(folder, renames)].append(change)
    for folder, files in folders.items():
        loose = _loosened_files(files, renames, unused)
        if loose and folder not in " ".join(checks) and _comes_or_goes(folder, changes, base_files):
            continue
        how |= {path: f"{how[path]}, and {way}" if path in how else way for path, way in loose.items()}
    return [Weakening(path, f"It changes how the checks run: {path} {how[path]}.") for path in sorted(how)]


def _unused_tools(checks: Sequence[str]) -> set[str]:
    """Checks that run Python's tests themselves do not go through tox."""
    commands = " ".join(checks)
    return {"tox"} if re.search(r"\b(?:pytest|unittest)\b", commands) and "tox" not in commands else set()


def _renames(changes: Sequence[Change], base_files: Collection[str]) -> dict[str, str]:
    """The new names of files that moved unchanged, and of folders that moved whole and took in nothing else."""
    arrived = {change.new: change.path for change in changes if change.before is None and change.new.strip()}
    renames = {it.path: arrived[it.old] for it in changes if it.after is None and it.old in arrived}
    deleted, added = {it.path for it in changes if it.after is None}, {it.path for it in changes if it.before is None}
    for old, new in {(posixpath.dirname(old), posixpath.dirname(new)) for old, new in renames.items()}:
        held = set(_inside(old, base_files))
        whole = held and held <= deleted and {new + path.removeprefix(old) for path in held} <= added
        if whole and not _inside(new, base_files) and not _shares_a_name(_inside(new, added), deleted - held):
            renames[old] = new
    return renames


def _inside(folder: str, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if not folder or path.startswith(f"{folder}/")]


def _shares_a_name(these: Iterable[str], those: Iterable[str]) -> bool:
    """Whether a file may have moved from one set to the other, edited or not."""
    return not set(map(posixpath.basename, these)).isdisjoint(map(posixpath.basename, those))


def _renamed(text: str, renames: Mapping[str, str]) -> str:
    """A setting that follows a file or a folder to its new name says what it said."""

    def follow(match: re.Match[str]) -> str:
        path = match[0]
        while path and path not in renames:
            path = path.rpartition("/")[0]
        return renames.get(path, "") + match[0].removeprefix(path)

    return _PATH.sub(follow, text) if renames else text


def _comes_or_goes(folder: str, changes: Sequence[Change], base_files: Collection[str]) -> bool:
    """Whether a folder is new or deleted, so that its settings govern no code that was there and stays."""
    deleted, added = {it.path for it in changes if it.after is None}, {it.path for it in changes if it.before is None}
    held, holds = _inside(folder, base_files), _inside(folder, added)
    if held:
        return set(held) <= deleted and not holds and not _shares_a_name(held, added)
    return not _shares_a_name(holds, deleted)


def _loosened_files(files: Sequence[Change], renames: Mapping[str, str], unused: set[str]) -> dict[str, str]:
    """One folder's settings are compared together, so that they may move from file to file."""
    read = [(it, read_settings(it.path, _renamed(it.old, renames)), read_settings(it.path, it.new)) for it in files]
    before: Settings = {}
    after: Settings = {}
    for _, old, new in read:
        for merged, settings in ((before, old), (after, new)):
            for key, values in settings.items():
                merged[key] = merged.get(key, frozenset()) | values
    loose = [key for key in loosened(before, after) if key.tool not in unused]
    # A tool's own file hides its settings elsewhere, which a diff does not show unless they moved.
    moved = {key.tool for _, old, new in read for key in old if key not in new}
    found = {}
    for file, old, new in read:
        if names := sorted({f"{key.tool}'s {key.name or 'settings'}" for key in loose if old.get(key) != new.get(key)}):
            found[file.path] = f"may loosen {listing(names)}"
        elif file.before is None and (tool := own_tool(file.path)) and tool not in moved:
            found[file.path] = f"takes the place of {tool}'s other settings"
    return found


def _scripts(checks: Sequence[str], changes: Sequence[Change]) -> set[str]:
    """The changed files that a check runs as a program, such as `check.sh` in `sh check.sh`."""
    programs = re.findall(r"(?:^|[;&|] *)(?:(?:sh|bash|python[\d.]*|node) +)?([^\s;&|]+)", " ; ".join(checks))
    named = {normalise(program.strip("'\"")) for program in programs}
    return {c.path for c in changes if c.path in named and c.before is not None and not cases(c.path, c.old)}


def _altered_commands(change: Change, checks: Sequence[str], scripts: set[str]) -> str:
    """What a file now does to the commands of the checks, if anything."""
    name = posixpath.basename(change.path)
    added = "\n".join(line for _, line in change.added)
    if name == "package.json":
        altered = _altered_package_scripts(change, checks)
        return f"alters a script that they run ({listing(altered)})" if altered else ""
    if name == "conftest.py" and any(map(_COLLECTION.search, _statements(added))):
        return "alters which tests are collected, or how they end"
    if name.casefold().endswith("makefile") and any(check.startswith("make") for check in checks):
        return "alters a recipe that they may run" if _alters_recipes(change) else ""
    if name in {"pom.xml", "build.gradle", "build.gradle.kts", "Cargo.toml"} and _SWITCHED_OFF.search(added):
        return "switches tests off, or ignores their failures"
    if change.path in scripts or (_OPAQUE.fullmatch(name) and not own_tool(name)):
        same = change.before and change.after and _statements(change.old) == _statements(change.new)
        return "" if same else "is run or read by them, and no longer says the same"
    return ""


def _statements(text: str) -> list[str]:
    return [line for line in text.split("\n") if not re.match(r"\s*(?:$|#(?!!))", line)]


def _altered_package_scripts(change: Change, checks: Sequence[str]) -> list[str]:
    old = read_json(change.old)
    ran, runs = section(old, "scripts"), section(read_json(change.new), "scripts")
    wanted = " ".join([*checks, *(str(ran[key]) for key in ran if key in " ".join(checks))]).split()

    def weakens(key: str) -> bool:
        before, after = str(ran.get(key, "")), str(runs.get(key, ""))
        if not before or "no test specified" in before:
            return key not in wanted  # a new hook runs around the check, and can undo it
        return not runs_as_much(before, after)

    used = [key for key in ran | runs if key.removeprefix("pre").removeprefix("post") in wanted]
    return list(filter(weakens, used)) if old else []


def _alters_recipes(change: Change) -> bool:
    """A recipe may gain steps at its end, and a target may be new. Make obeys the last recipe of a target."""
    old, new = (_RECIPE.findall(text) for text in (change.old, change.new))
    targets = {target for recipe in old for target in recipe.split(":")[0].split()}

    def extends(recipe: str, earlier: str) -> bool:
        return f"{recipe}\n".startswith(f"{earlier}\n")

    others = [recipe for recipe in new if not any(extends(recipe, earlier) for earlier in old)]
    return not all(any(extends(recipe, earlier) for recipe in new) for earlier in old) or any(
        recipe.startswith((".IGNORE", "SHELL", "MAKEFLAGS")) or targets & set(recipe.split(":")[0].split())
        for recipe in others
    )
