"""The paths that `find`, `grep -l` and their like would list, worked out without running them.

A test that is not understood, such as `-mtime`, is taken to hold.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import pairwise, takewhile

from .watch import Watch

CACHE = re.compile(r"(?:^|/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache)(?:/|$)|(?:/\.DS_Store|\.pyc)$")
_NOT_ENTERED = {".git", "node_modules", ".venv", "venv", ".tox", "__pycache__"}  # large, and not the project's own
_MOST_ENTRIES, _DEEPEST = 200_000, 50
_RUNNING = {"-exec", "-execdir", "-ok", "-okdir"}
_WITHOUT_VALUE = re.compile(r"-(?:depth|xdev|mount|follow|ls|quit|true|no\w+|\w+able|daystart|ignore\w+)")
_SEARCH_VALUES = {"-e", "-g", "--glob", "-t", "--type", "-m", "--include", "--exclude", "--exclude-dir"}
_ENDINGS = {
    "python": "py",
    "rust": "rs",
    "ruby": "rb",
    "kotlin": "kt",
    "csharp": "cs",
    "markdown": "md",
    "yaml": "y*ml",
}
_UNCHANGED_BY = {"sort", "uniq", "head", "tail", "tr", "tee"}

_Test = Callable[[str, str], bool]
"""Given a path as it is printed, and whole."""


class Find:
    """One `find`: the paths that it prints, and the `steps` that it runs on them, each as a command's words."""

    def __init__(self, arguments: list[str], folder: str, watch: Watch) -> None:
        self.printed: list[str] = []
        self.steps: list[list[str]] = []
        self._watch, self._pruned, self._acts, self._nesting = watch, False, False, 0
        self._depths = {"-mindepth": 0, "-maxdepth": _DEEPEST}
        words = [word for word in arguments if word not in {"-H", "-L", "-P", "-E"}]
        starts = list(takewhile(lambda word: word[:1] not in {"-", "(", "!"}, words))
        self._words = words[len(starts) :][::-1]
        test = self._either()
        for start in starts or ["."]:
            for whole in watch.expand(start, folder):
                self._walk(whole if re.search(r"[*?\[$~]", start) else start, whole, test)

    def _walk(self, start: str, top: str, test: _Test) -> None:
        waiting = [(start, top, 0)]
        for _ in range(_MOST_ENTRIES):
            if not waiting:
                return
            shown, whole, depth = waiting.pop()
            self._pruned = False
            if depth >= self._depths["-mindepth"] and test(shown, whole) and not self._acts:
                self.printed.append(shown)
            if not self._pruned and depth < self._depths["-maxdepth"] and not (depth and _is_skipped(whole)):
                names = reversed(self._watch.children(whole))
                waiting += [(posixpath.join(shown, name), posixpath.join(whole, name), depth + 1) for name in names]

    def _take(self, *choices: str) -> str:
        return self._words.pop() if self._words and (not choices or self._words[-1] in choices) else ""

    def _either(self) -> _Test:
        choices = [self._every()]
        while self._take("-o", "-or", ","):
            choices.append(self._every())
        return lambda shown, whole: any(test(shown, whole) for test in choices)

    def _every(self) -> _Test:
        tests = []
        while self._words and self._words[-1] not in {"-o", "-or", ",", ")"}:
            negated = False
            while word := self._take("!", "-not", "-a", "-and"):
                negated ^= word in {"!", "-not"}
            if test := self._primary(self._take()):
                tests.append((test, negated))
        return lambda shown, whole: all(test(shown, whole) != negated for test, negated in tests)

    def _primary(self, word: str) -> _Test | None:
        if word == "(" and self._nesting < _DEEPEST:
            self._nesting += 1
            inner = self._either()
            self._take(")")
            return inner
        if word in {"-delete", "-print", "-print0", "-prune", *_RUNNING}:
            return self._action(word)
        if word == "-empty":
            return lambda _shown, whole: not (self._watch.children(whole) or self._watch.text(whole))
        return None if _WITHOUT_VALUE.fullmatch(word) else self._valued(word, self._take())

    def _valued(self, word: str, value: str) -> _Test | None:
        case = str.lower if word.startswith("-i") else str
        if word in self._depths and re.fullmatch(r"[0-9]{1,4}", value):
            self._depths[word] = int(value)
        elif word in {"-name", "-iname"}:
            return lambda shown, _whole: fnmatchcase(case(posixpath.basename(shown)), case(value))
        elif word in {"-path", "-ipath", "-wholename"}:
            return lambda shown, _whole: fnmatchcase(case(shown), case(value))
        elif word in {"-regex", "-iregex"}:
            return lambda shown, _whole: bool(_expression(f"^(?:{case(value)})$").search(case(shown)))
        elif word == "-type" and value in {"d", "f"}:
            return lambda _shown, whole: self._watch.is_folder(whole) == (value == "d")
        return None

    def _action(self, word: str) -> _Test:
        self._acts |= word != "-prune"
        command = []
        while word in _RUNNING and self._words and not self._take(";", "+"):
            command.append(self._take())

        def act(shown: str, whole: str) -> bool:
            self._pruned |= word == "-prune"
            self.printed += [shown] * word.startswith("-print")
            if step := ["rm", "{}"] if word == "-delete" else command:
                self.steps.append([part.replace("{}", whole) for part in step])
            return True

        return act


def _is_skipped(path: str) -> bool:
    return posixpath.basename(path) in _NOT_ENTERED


def files_in(folder: str, watch: Watch) -> list[str]:
    return [posixpath.join(folder, name[2:]) for name in Find([".", "-type", "f"], folder, watch).printed]


def listed(words: list[str], given: list[str], folder: str, watch: Watch) -> list[str]:  # noqa: PLR0911
    """The paths that one stage of a pipeline prints, from the lines that it is `given`. Nothing if that is unknown."""
    program, *arguments = words or [""]
    operands = [word for word in arguments if not word.startswith("-")]
    if program == "git" and operands[:1] == ["grep"]:
        return _searched("rg", arguments[arguments.index("grep") + 1 :], [], folder, watch)
    if program == "git" and operands[:1] == ["ls-files"] and len(operands) + ("-z" in arguments) == len(arguments):
        globs = [glob for word in operands[1:] for glob in (word, f"{word.rstrip('/')}/*")] or ["*"]
        names = (path.removeprefix(f"{folder}/") for path in files_in(folder, watch))
        return [name for name in names if any(fnmatchcase(name, glob) for glob in globs)]
    if program == "find":
        return Find(arguments, folder, watch).printed
    if program in {"echo", "printf"}:
        return [path for word in operands[program == "printf" :] for path in word.split()]
    if program == "ls":
        paths = (path for word in operands or ["."] for path in watch.expand(word, folder))
        return [name for path in paths for name in ("-d" not in arguments and watch.children(path)) or [path]]
    if program == "cat" and operands:
        return [line for word in operands for line in watch.text(watch.expand(word, folder)[0]).splitlines()]
    if program in {"grep", "egrep", "rg"}:
        return _searched(program, arguments, given, folder, watch)
    return given if program in _UNCHANGED_BY else []


def _searched(program: str, arguments: list[str], given: list[str], folder: str, watch: Watch) -> list[str]:
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    pairs = list(pairwise(["", *words]))
    operands = [word for before, word in pairs if not word.startswith("-") and before not in _SEARCH_VALUES]
    letters = "".join(word[1:] for word in words if re.fullmatch(r"-(?!t)[a-zA-Z0]+", word))
    sought = [word for before, word in pairs if before == "-e"] or [operands.pop(0) if operands else ""]
    plain = "F" in letters or (program == "grep" and not {"E", "P"} & set(letters))
    spelt = "|".join(re.escape(it) if "F" in letters else _from_basic(it) if plain else it for it in sought)
    found = _expression(f"(?m{'i' * ('i' in letters)}){spelt}").search
    if "l" not in letters and "--files-with-matches" not in words:
        return [line for line in given if bool(found(line)) != ("v" in letters)]
    globs = [(before, word) for before, word in pairs if before in {"-g", "--glob", "--include"}]
    kinds = re.findall(r"(?:^| )(?:-t ?|--type )(\w+)", " ".join(words)) if program == "rg" else []
    wanted = [glob for _, glob in globs if not glob.startswith("!")]
    wanted = wanted or [f"*.{_ENDINGS.get(kind, kind)}*" for kind in kinds] or ["*"]
    unwanted = [word for before, word in pairs if before.startswith("--exclude")]
    unwanted += [glob[1:].rstrip("/*") for _, glob in globs if glob.startswith("!")] + [".*"] * (program == "rg")
    return [
        file
        for file in _files_at(operands or ["."], folder, watch)
        if any(fnmatchcase(file, f"*/{glob}") for glob in wanted)
        and not any(fnmatchcase(f"{file.removeprefix(folder)}/", f"*/{glob}/*") for glob in unwanted)
        and found(watch.text(file))
    ]


def _files_at(words: list[str], folder: str, watch: Watch) -> Iterator[str]:
    for path in (path for word in words for path in watch.expand(word, folder)):
        yield from files_in(path, watch) if watch.is_folder(path) else [path]


def _from_basic(expression: str) -> str:
    """In grep's basic syntax these marks are special only after a backslash."""
    return re.sub(r"\\?[(){}|+?]", lambda found: found[0][1:] or f"\\{found[0]}", expression)


def _expression(text: str) -> re.Pattern[str]:
    """One that Python cannot read matches everything."""
    try:
        return re.compile("" if "[[:" in text else re.sub(r"\\[<>]", r"\\b", text))
    except (re.error, RecursionError, OverflowError):
        return re.compile("")
