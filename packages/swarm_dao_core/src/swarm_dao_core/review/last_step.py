"""Whether a failing test runner was the last thing that its command had to do."""

import re
from collections.abc import Callable

from .manifests import read_json, section

Read = Callable[[str], str]
"""The text of one of the project's files, or "" if there is none."""

# Each of these says in its report whether it stopped early. Maven and Gradle end the build at a failure.
_RUNNER = re.compile(
    r"(?i)(?<![\w.-])(?:py\.?test|unittest|jest|vitest|_?mocha|tape?|bats|(?:go|cargo|manage\.py|django)\W+test"
    r"|(?:node|tsx)\b.* --test|test_\w+\.py)(?![\w./-])"
)
_REPEATS_OR_STOPS = re.compile(r"-failfast|--bail|\b(?:xargs|find|for|while|exec|foreach|tox|nox|turbo|lerna|sh)\b")
_MAY_TEST = re.compile(r"(?i)test|spec|tox|nox|\b(?:make|just|task|npm|pnpm|yarn|bun|sh|bash)\b|^\.?/|^\$|\.py\b")
_IDLE = re.compile(r"(?:echo|printf|rm|mkdir|set|export|true)\b|#|$")
_SCRIPT = re.compile(r"(?:npm|pnpm|yarn|bun run) (?:run |run-script )?(?:--silent |-s )?([\w:.-]+)( -.*)?")
_MAKE = re.compile(r"(?:make|\$\(MAKE\))(?: -s)?((?: \w[\w./-]*)+)")
_SHELL_FILE = re.compile(r"(?:(?:ba)?sh (?:-\w+ )?)?(?:\./)?([\w./-]+\.sh)")
_DEEPEST, _MOST_STEPS = 6, 200


def ends_with_its_runner(command: str, read: Read) -> bool:
    """False whenever that cannot be shown, as with a script that is more than a list of commands."""
    steps = _steps(command, read)
    if not steps or not _RUNNER.search(steps[-1]) or _REPEATS_OR_STOPS.search(steps[-1]):
        return False
    return not any(_RUNNER.search(step) or _MAY_TEST.search(step.partition(" -")[0]) for step in steps[:-1])


def _steps(command: str, read: Read) -> list[str]:
    """Its commands in order, with those of npm scripts, make targets and shell files in place of their names."""
    steps = _split(command)
    for _ in range(_DEEPEST):
        if len(steps) > _MOST_STEPS:
            return []
        if any(step.startswith("cd ") for step in steps):  # the names would be another folder's
            break
        steps = [inner for step in steps for inner in _split(_meaning(step, read) or step)]
    return steps


def _split(command: str) -> list[str]:
    parts = (part.strip().lstrip("@") for part in re.split(r"&&|\|\||[;\n]", command.replace("\\\n", " ")))
    return [part for part in parts if not _IDLE.match(part)]


def _meaning(step: str, read: Read) -> str:
    if found := _SCRIPT.fullmatch(step):
        scripts, name, more = section(read_json(read("package.json")), "scripts"), found[1], found[2] or ""
        if name in scripts and (not more or more.startswith(" -- ")):
            return f"{scripts.get(f'pre{name}', '')}\n{scripts[name]}{more}\n{scripts.get(f'post{name}', '')}"
    elif found := _MAKE.fullmatch(step):
        makefile = (read("GNUmakefile") or read("makefile") or read("Makefile")).replace("\\\n", " ")
        return "\n".join(_recipe(target, makefile) for target in found[1].split())
    elif found := _SHELL_FILE.fullmatch(step):
        return read(found[1])
    return ""


def _recipe(target: str, makefile: str) -> str:
    rules = re.findall(
        rf"(?m)^(?:[\w.-]+ )*{re.escape(target)}(?: [\w.-]+)* *:(?!=)([^#\n]*).*((?:\n(?:[\t#].*|$))*)", makefile
    )
    needed = [f"make {name}" for names, _ in rules for name in names.split()]
    return "\n".join([*needed, *(lines for _, lines in rules)]) if rules else f"make {target}"
