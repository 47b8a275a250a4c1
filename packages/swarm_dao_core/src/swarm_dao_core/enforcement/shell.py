"""What a shell command plainly does. A script can hide a write from this; `swarm-dao check` sees it afterwards."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from swarm_dao_core.governance.own_paths import COMMIT_HOOK, HOST_FILES, OPENCODE_PLUGIN

from .effect import Effect as Effect  # noqa: PLC0414 - what `effect_of` gives
from .listings import CACHE, Find, files_in, listed
from .watch import Watch

_BASH = Language(tree_sitter_bash.language())

_PREFIXES = {"sudo", "env", "command", "exec", "nohup", "nice", "time", "timeout", "npx"}
_SHELLS = {"sh", "bash", "zsh", "dash", "script"}
_CHANGES_EVERY_OPERAND = {"rm", "rmdir", "unlink", "touch", "tee", "truncate", "shred", "chmod", "chown", "patch"}
_PLACES = {"cp", "mv", "ln", "install", "rsync"}
_DOWNLOADS_TO = {"curl": ("-o", "--output"), "wget": ("-O", "-o", "--output-document")}
_TARGET = ("-t", "--target-directory")
# Options whose value is the next word, which is therefore no operand.
_VALUED = {
    **dict.fromkeys(("cp", "mv", "ln"), _TARGET),
    "install": (*_TARGET, "-m", "-o", "-g"),
    "rsync": ("-e", "--exclude", "--include", "--exclude-from", "--filter"),
    "touch": ("-r", "-d", "-t"),
    "truncate": ("-r", "-s"),
    "patch": ("-d", "-i", "-p"),
    "sed": ("-e", "-f", "--expression", "--file"),
    "perl": ("-e", "-pe", "-ne"),
    "xargs": ("-a", "-d", "-E", "-I", "-J", "-L", "-n", "-P", "-s"),
    "git": ("-C", "-c", "-s", "--source"),
    **dict.fromkeys(_SHELLS, ("-o",)),
}
_IN_PLACE = re.compile(r"-[0-9abElnprsuwz]*i|--in-place")
_RECURSIVE = re.compile(r"-[a-zA-Z]*[rRa][a-zA-Z]*|--recursive|--archive")
_LAUNCHERS = re.compile(r"uvx?|pipx|poetry|pdm|hatch|pixi|conda|mise|python[\d.]*|swarm-dao|setsid|unbuffer|stdbuf")
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_UNKNOWN = re.compile(r"\$(?!PWD\b|\w+_PROJECT_DIR\b)\w+|[<>]\(.*\)")  # it could be anywhere
_BRACES = re.compile(r"([^{]*)\{([^{},]*,[^{}]*)\}(.*)")
_DEEPEST, _LONGEST_PATH = 4, 4096


class Command(NamedTuple):
    """One simple command, and the folder that it runs in."""

    words: list[str]
    folder: str
    watch: Watch

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0]) if self.words else ""

    @property
    def operands(self) -> list[str]:
        valued = _VALUED.get(self.program, ())
        return [word for before, word in pairwise(self.words) if word[:1] not in {"", "-"} and before not in valued]

    def values(self, *options: str) -> list[str]:
        """What it gives to any of `options`."""
        joined = [value for name, _, value in (word.partition("=") for word in self.words) if value and name in options]
        return joined + [word for before, word in pairwise(self.words) if before in options]

    def expand(self, word: str) -> list[str]:
        found = _BRACES.fullmatch(word)
        words = [f"{found[1]}{choice}{found[3]}" for choice in found[2].split(",")] if found else [word]
        return [path for one in words for path in self.watch.expand(one, self.folder)]


def effect_of(edited: Iterable[str], lines: Iterable[tuple[str, str]], watch: Watch) -> Effect:
    """The effect of editing some paths, and of running each shell line in its folder."""
    found = [command for line, folder in lines for command in _commands(line, folder.rstrip("/") or "/", watch)]
    paths = dict.fromkeys([*edited, *(path for command in found for path in _written(command))])
    return Effect(list(paths), any(map(_is_for_a_person, found)))


def _is_for_a_person(command: Command) -> bool:
    words = _our_arguments(command)
    as_a_person = any(word.partition("=")[0] in {"--key", "--widen"} for word in words)
    if as_a_person and words[:1] in (["resume"], ["rollback"]):
        return True
    return words[:1] in (["approve"], ["waive"]) or words[:2] in (["approvers", "add"], ["approvers", "remove"])


def _commands(line: str, folder: str, watch: Watch, depth: int = 0) -> Iterator[Command]:
    """Each simple command of a line, following `cd` and variables, and looking inside `sh -c`, `find` and `xargs`."""
    waiting: list[Node | str] = [_parsed(line)]
    visited: list[str] = []
    variables: dict[str, list[str]] = {}
    words: list[str] = []
    while waiting:
        if isinstance(node := waiting.pop(), str):  # a subshell has ended
            folder = node
            continue
        waiting += [folder] if node.type in {"subshell", "command_substitution"} else []
        waiting += reversed(node.named_children)
        if node.type in {"variable_assignment", "for_statement"}:
            name = "".join(_words(node, "name") + _words(node, "variable"))
            variables[name] = _filled(node, "value", variables, Command([], folder, watch))
        elif node.type == "file_redirect":
            # The grammar takes every later word for a destination, but only the first is one.
            target, *more = _words(node, "destination") or [""]
            operator = next(child.type for child in node.children if not child.is_named)
            if ">" in operator and not (operator.endswith("&") and re.fullmatch(r"\d+|-", target)):
                targets = (f"./{one}" if one.startswith("-") else one for one in _substituted(target, variables))
                yield Command(["tee", *targets], folder, watch)
            yield Command([*words, *more] if more else [], folder, watch)
        elif node.type == "command":
            words = _bare(_words(node, "name") + _filled(node, "argument", variables, Command([], folder, watch)))
            command = Command(words, folder, watch)
            yield from _with_inner(command, _input_of(node, command) if command.program == "xargs" else [], depth)
            if command.program == "popd" or words == ["cd", "-"]:
                folder = visited.pop() if visited else folder
            elif command.program == "read" and node.parent and node.parent.type == "while_statement":
                variables[words[-1]] = _input_of(node.parent, command)
            elif command.program in {"cd", "pushd"}:
                visited.append(folder)
                entered = command.expand(next(iter(command.operands), "~"))[0]
                folder = entered if len(entered) < _LONGEST_PATH else folder


def _parsed(line: str) -> Node:
    return Parser(_BASH).parse(line.replace("\0", "").encode(errors="replace")).root_node


def _bare(words: list[str]) -> list[str]:
    """A command without what only starts it, such as `sudo -u NAME` or `timeout 5`."""
    if words[:2] in (["command", "-v"], ["command", "-V"]):
        return []
    while words and (words[0] in _PREFIXES or re.match(r"-|\w+=|[\d.]+[smh]?$", words[0])):
        words = words[2 if words[0] == "-u" else 1 :]
    return words


def _with_inner(command: Command, given: list[str], depth: int) -> Iterator[Command]:
    """A command, and those that it runs. `given` are the lines of its input."""
    yield command
    if depth >= _DEEPEST:
        return
    if command.program in {"eval", *_SHELLS} and command.operands:
        script, *arguments = command.operands
        for number, argument in enumerate(arguments[:2]):
            script = re.sub(rf"\$\{{?{number}\}}?", argument.replace("\\", "\\\\"), script)
        inner = " ".join(command.words[1:]) if command.program == "eval" else script
        yield from _commands(inner, command.folder, command.watch, depth + 1)
    for words in _steps(command, given):
        yield from _with_inner(command._replace(words=_bare(words)), [], depth + 1)


def _steps(command: Command, given: list[str]) -> Iterator[list[str]]:
    """What `find` or `xargs` runs for each path."""
    if command.program == "find" and {"-delete", "-exec", "-execdir", "-ok", "-okdir"} & set(command.words):
        yield from Find(command.words[1:], command.folder, command.watch).steps
    elif command.program == "xargs" and command.operands:
        start = command.words.index(command.operands[0], 1)
        own, words = command._replace(words=command.words[:start]), command.words[start:]
        joined = (word[2:] or "{}" for word in own.words if re.fullmatch(r"-I.+|-i.*", word))
        mark = next(iter([*own.values("-I", "-J"), *joined]), None)
        files = (command.watch.text(command.expand(file)[0]) for file in own.values("-a", "--arg-file"))
        for path in [*given, *(line for text in files for line in text.splitlines())]:
            yield [word.replace(mark, path) for word in words] if mark else [*words, path]


def _input_of(node: Node, command: Command) -> list[str]:
    """The paths that a pipe or a `<` plainly gives to a command."""
    for text in (child for child in node.children if child.type == "herestring_redirect"):
        return (text.text or b"").decode(errors="replace").lstrip("<").strip(" '\"").split()
    if node.parent and node.parent.type == "redirected_statement":
        node = node.parent
        if found := re.search(r"(?<!<)<\s*([^\s<(]+)", (node.text or b"").decode(errors="replace")):
            return command.watch.text(command.expand(found[1])[0]).splitlines()
    if node.parent and node.parent.type == "pipeline":
        return _output_of([it for it in node.parent.named_children if it.end_byte <= node.start_byte], command)
    return []


def _output_of(stages: list[Node], at: Command) -> list[str]:
    """The paths that a pipeline plainly prints."""
    lines: list[str] = []
    waiting = stages[::-1]
    while waiting:
        stage = waiting.pop()
        if stage.type == "pipeline":
            waiting += reversed(stage.named_children)
        elif stage.type in {"redirected_statement", "list"}:
            waiting.append(stage.named_children[-1 if stage.type == "list" else 0])
        else:
            lines = listed(_bare(_words(stage, "name") + _words(stage, "argument")), lines, at.folder, at.watch)
    return lines


def _filled(node: Node, field: str, variables: dict[str, list[str]], at: Command) -> list[str]:
    """Those children as words, with what the line itself shows of variables and of `$(find ...)`."""
    filled = []
    for child, word in zip(node.children_by_field_name(field), _words(node, field), strict=True):
        lists = child.type == "command_substitution" and (node.type == "for_statement" or _may_write(node))
        printed = _output_of(child.named_children[-1:], at) if lists else []
        filled += printed or _substituted(word, variables)
    return filled


def _may_write(node: Node) -> bool:
    return bool({*_CHANGES_EVERY_OPERAND, *_PLACES, "sed", "perl", "git"} & set(_words(node, "name")))


def _substituted(word: str, variables: dict[str, list[str]]) -> list[str]:
    """The word for each value of its first known variable, and for one value of any other."""
    if len(word) > _LONGEST_PATH:
        return [word]
    first = next((name for found in _VARIABLE.finditer(word) if variables.get(name := found[1] or found[2])), None)

    def filled(value: str) -> str:
        known = variables | {str(first): [value]}
        return _VARIABLE.sub(lambda found: (known.get(found[1] or found[2]) or [found[0]])[0], word)[:_LONGEST_PATH]

    return list(map(filled, variables[first])) if first else [word]


def _words(node: Node, field: str) -> list[str]:
    """Those children, without their quotes."""
    words = [(child.text or b"").decode(errors="replace") for child in node.children_by_field_name(field)]
    for place, word in enumerate(words):
        with suppress(ValueError):  # a quote that nothing closes
            words[place] = " ".join(shlex.split(word)) if re.search(r"['\"\\]", word) else word
    return words


def _written(command: Command) -> list[str]:
    """The absolute paths that a command changes, with its globs expanded."""
    if command.program == "git":
        command = _git_step(command)
    named = (word for word in _changed(command) if not _UNKNOWN.fullmatch(word))
    changed = [path for word in named for path in command.expand(word)]
    if command.program == "rm":  # a glob that is still one has matched nothing
        changed = [path for path in changed if "*" not in path and not CACHE.search(path)]
    return changed if _enters_folders(command) else [path for path in changed if not command.watch.is_folder(path)]


def _enters_folders(command: Command) -> bool:
    if command.program in {"rm", "chmod", "chown"}:
        return any(map(_RECURSIVE.fullmatch, command.words[1:]))
    return command.program in {"mv", "rsync"}


def _git_step(git: Command) -> Command:
    """The plain command that does to files what this git command does. Undoing an edit is no new change."""
    verb, *paths = git.operands or [""]
    folder = posixpath.join(git.folder, *git.values("-C"))
    if verb in {"rm", "mv"} and not {"-n", "--dry-run", "--cached"} & set(git.words):
        return Command([verb, "-r", *paths], folder, git.watch)
    moves_hooks = verb == "config" and "core.hookspath" in map(str.lower, paths[:-1]) and "get" not in paths
    if moves_hooks and not {"--global", "--get"} & set(git.words):
        return Command(["touch", "$(git rev-parse --show-toplevel)/.git/config"], folder, git.watch)
    revision = git.values("-s", "--source") if verb == "restore" else []
    if verb == "checkout" and "--" in git.words:
        named = git.words[git.words.index("--") + 1 :]
        revision, paths = [word for word in paths if word not in named], named
    return Command([] if revision in ([], ["HEAD"]) else ["rm", "-r", *paths], folder, git.watch)


def _changed(command: Command) -> list[str]:
    program, operands, flags = command.program, command.operands, command.words[1:]
    if "--dry-run" in flags or (program == "rsync" and any(re.fullmatch(r"-[a-zA-Z]*n[a-zA-Z]*", it) for it in flags)):
        return []
    if program in _CHANGES_EVERY_OPERAND:
        sets = program in {"chmod", "chown"} and not any(re.match(r"--reference|-[rwx]+$", flag) for flag in flags)
        return operands[sets:]
    if program in _PLACES and operands:
        *sources, target = operands + ([] if program == "rsync" else command.values(*_TARGET))
        return (_destinations(command, sources, target) if sources else []) + (sources if program == "mv" else [])
    if program in {"sed", "perl"} and any(_IN_PLACE.match(flag) for flag in flags):
        scripted = any(re.match(r"-[ef]|-[pn]e$|--expression|--file", flag) for flag in flags)
        return operands if scripted else operands[1:]
    if program == "dd":
        return [word.removeprefix("of=") for word in operands if word.startswith("of=")]
    return [file for file in command.values(*_DOWNLOADS_TO.get(program, ())) if file != "-"] + _uninstalled(command)


def _uninstalled(command: Command) -> list[str]:
    words = [word for word in _our_arguments(command) if not word.startswith("-")]
    if words[1:2] == ["uninstall"]:
        return {"opencode": [OPENCODE_PLUGIN], "hooks": [COMMIT_HOOK]}.get(words[0], [])
    return [HOST_FILES[name] for name in words[1:] or HOST_FILES if name in HOST_FILES and words[:1] == ["uninstall"]]


def _destinations(command: Command, sources: list[str], target: str) -> list[str]:
    """Each file that is put in place. What a folder already holds is left alone, unless rsync deletes it."""
    watch, found = command.watch, []
    into = target.endswith("/") or watch.is_folder(command.expand(target)[0])
    for source in sources:
        contents = source.endswith("/.") or source == "." or (command.program == "rsync" and source.endswith("/"))
        for path in command.expand(source):
            place = f"{target}/{posixpath.basename(path)}" if into and not contents else target
            if watch.is_folder(path) and command.program != "ln":
                found += [place + file.removeprefix(path) for file in files_in(path, watch)]
                found += [place] * any(word.startswith("--delete") for word in command.words)
            else:
                found.append(place)
    return found


def _our_arguments(command: Command) -> list[str]:
    """What it passes to `swarm-dao`, directly or through a launcher such as `uv run`."""
    if not _LAUNCHERS.fullmatch(command.program) or {"--help", "-h", "--dry-run"} & set(command.words):
        return []
    for index, word in reversed(list(enumerate(command.words))):
        if posixpath.basename(word) in {"swarm-dao", "swarm_dao_cli"} and command.words[index - 1] != "-C":
            rest = command.words[index + 1 :]
            return rest[2:] if rest[:1] == ["-C"] else rest
    return []
