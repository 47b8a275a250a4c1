"""The files in which a diff makes a check easier to pass: scripts, recipes and the settings of tools."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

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
_RECIPE = re.compile(r"(?m)^(?:\.IGNORE|SHELL|MAKEFLAGS|(?:[\w.-]+ )*(?:lint|test|check|build)\b).*(?:\n\t.*)*")


def weakened_checks(changes: Sequence[Change], checks: Sequence[str], base_files: Collection[str]) -> list[Weakening]:
    """`base_files` are the paths of the commit that the changes start from."""
    scripts, renames = _scripts(checks, changes), _renames(changes)
    how = {change.path: way for change in changes if (way := _altered_commands(change, checks, scripts))}
    folders = defaultdict(list)
    for change in changes:
        folders[posixpath.dirname(change.path)].append(change)
    for folder, files in folders.items():
        loose = _loosened_files(files, renames)
        if loose and folder not in " ".join(checks) and _comes_or_goes(folder, changes, base_files):
            continue
        how |= {path: f"{how[path]}, and {way}" if path in how else way for path, way in loose.items()}
    return [Weakening(path, f"It changes how the checks run: {path} {how[path]}.") for path in sorted(how)]


def _renames(changes: Sequence[Change]) -> dict[str, str]:
    arrived = {change.new: change.path for change in changes if change.before is None and change.new.strip()}
    return {change.path: arrived[change.old] for change in changes if change.after is None and change.old in arrived}


def _renamed(settings: Settings, renames: Mapping[str, str]) -> Settings:
    """A setting that follows a file to its new name says what it said."""
    return {
        key: frozenset(" ".join(renames.get(word, word) for word in value.split(" ")) for value in values)
        for key, values in settings.items()
    }


def _comes_or_goes(folder: str, changes: Sequence[Change], base_files: Collection[str]) -> bool:
    """Whether a folder is new or deleted, so that its settings govern no file that was there and stays."""
    deleted = {change.path for change in changes if change.after is None}
    return all(path in deleted for path in base_files if path.startswith(f"{folder}/"))


def _loosened_files(files: Sequence[Change], renames: Mapping[str, str]) -> dict[str, str]:
    """One folder's settings are compared together, so that they may move from file to file."""
    read = [(it, _renamed(read_settings(it.path, it.old), renames), read_settings(it.path, it.new)) for it in files]
    before: Settings = {}
    after: Settings = {}
    for _, old, new in read:
        for merged, settings in ((before, old), (after, new)):
            for key, values in settings.items():
                merged[key] = merged.get(key, frozenset()) | values
    loose = loosened(before, after)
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
