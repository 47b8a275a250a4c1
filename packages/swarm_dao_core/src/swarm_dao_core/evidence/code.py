"""One file's code, and the files of a source as far as they have been opened."""

from bisect import bisect_right
from collections.abc import Collection
from functools import cached_property

from swarm_dao_core.graph.node_modules import is_settings
from swarm_dao_core.graph.outline import Outline, language_of
from swarm_dao_core.graph.resolving import Resolver

from .blocks import Block, blocks_of
from .file_kinds import family_of
from .source import Source, lines_of


class Code:
    """A file, with its functions as the code graph reads them or else as its indentation shows them."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.lines = lines_of(text)

    @cached_property
    def outline(self) -> Outline:
        if not language_of(self.path):
            return Outline()

        from swarm_dao_core.graph.parsing import read_outline  # noqa: PLC0415 - slow to load

        return read_outline(self.path, self.text.encode(errors="replace"))

    @cached_property
    def blocks(self) -> list[Block]:
        return blocks_of(self.path, self.text) if family_of(self.path) or self.text.startswith("#!") else []

    @cached_property
    def _starts(self) -> list[int]:
        return [block.first for block in self.blocks]

    @cached_property
    def _holders(self) -> list[Block]:
        return [block for block in self.blocks if block.holds]

    def holders(self, line: int) -> list[Block]:
        """The classes and the like around a line, outermost first."""
        return [block for block in self._holders if block.first <= line <= block.last]

    def block_at(self, line: int) -> Block | None:
        """The function or statement that a line belongs to, by indentation alone."""
        at = bisect_right(self._starts, line)
        block = self.blocks[at - 1] if at else None
        return block if block and line <= block.last and not block.holds else None

    def whole_at(self, line: int) -> Block | None:
        """As `block_at`, but checked against the parser where there is one, since indentation can mislead."""
        block = self.block_at(line)
        parsed = self._functions.get(line)
        if parsed is None or (block and block.first <= parsed.first and parsed.last <= block.last):
            return block
        return parsed

    @cached_property
    def _functions(self) -> dict[int, Block]:
        found: dict[int, Block] = {}
        for symbol in self.outline.symbols:
            if symbol.line not in found and "class" not in symbol.text.split():
                block = Block(symbol.name.rpartition(".")[2], symbol.line, symbol.line, symbol.last_line)
                found |= dict.fromkeys(range(block.first, block.last + 1), block)
        return found


class Codebase:
    """The files of a source, each read once. It builds only as much of the code graph as is asked for."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._opened: dict[str, Code | None] = {}

    def add(self, code: Code) -> None:
        self._opened[code.path] = code

    def open(self, paths: Collection[str]) -> dict[str, Code]:
        if new := [path for path in paths if path not in self._opened]:
            texts = self.source.texts(new)
            self._opened |= {path: Code(path, texts[path]) if path in texts else None for path in new}
        return {path: code for path in paths if (code := self._opened[path])}

    def imports(self, code: Code) -> list[str]:
        """The project's files that this one brings in, if the graph knows its language."""
        outline = code.outline
        return self._resolver.needs(code.path, outline.language, outline.imports) if outline.imports else []

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.source.paths(), lambda path: self._settings.get(path, b""))

    @cached_property
    def _settings(self) -> dict[str, bytes]:
        found = self.open(list(filter(is_settings, self.source.paths())))
        return {path: code.text.encode(errors="replace") for path, code in found.items()}
