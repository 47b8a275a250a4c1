"""Live progress on standard error: a redrawn board at a terminal, and a line an event elsewhere."""

import sys
import threading
import time
from typing import TYPE_CHECKING

from swarm_dao_core.ports import Progress
from swarm_dao_core.text import one_line, printable

from .console import paint, say

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_WORTH_REPEATING = 80  # characters of a failure


class ProgressBoard:
    """Shows each subject's state. It leaves the screen when nothing is working any more."""

    def __init__(self) -> None:
        self._rows: dict[str, tuple[Progress, float, float | None]] = {}
        self._live: Live | None = None
        self._lock = threading.RLock()
        self._last_failure: Progress | None = None

    def show(self, progress: Progress) -> None:
        with self._lock:
            if progress.state == "note":
                self._line(f"{paint('note:', 'warning')} {printable(progress.detail)}")
                return
            now, working = time.monotonic(), progress.state == "working"
            started = self._rows[progress.subject][1] if progress.subject in self._rows else now
            self._rows = self._rows | {progress.subject: (progress, started, None if working else now)}
            if sys.stderr.isatty():
                self._redraw(progress)
            elif progress.detail or not working:
                self._line(_plain_line(self._said_once(progress), now - started))

    def _said_once(self, progress: Progress) -> Progress:
        """Every seat of a model that is signed out fails in the same long words."""
        if progress.state != "failed":
            return progress
        last, is_long = self._last_failure, len(progress.detail) > _WORTH_REPEATING
        if last and is_long and last.subject != progress.subject and last.detail.endswith(progress.detail):
            return Progress(progress.subject, "failed", f"failed as {last.subject} did")
        self._last_failure = progress
        return progress

    def close(self) -> None:
        with self._lock:
            if self._live:
                self._live.stop()
            self._live, self._rows = None, {}

    def _line(self, line: str) -> None:
        if self._live:
            from rich.text import Text

            self._live.console.print(Text.from_ansi(line))
        else:
            say(line, err=True)

    def _redraw(self, latest: Progress) -> None:
        if all(ended for _, _, ended in self._rows.values()):
            alone = len(self._rows) == 1  # a lone step's result is in no verdict, so it stays on screen
            took = time.monotonic() - self._rows[latest.subject][1]
            self.close()
            if alone:
                self._line(_plain_line(latest, took))
        elif self._live is None:
            from rich.console import Console
            from rich.live import Live

            self._live = Live(
                console=Console(stderr=True), get_renderable=self._board, transient=True, refresh_per_second=10
            )
            self._live.start()

    def _board(self) -> "Table":
        from rich.table import Table
        from rich.text import Text

        board, now = Table.grid(padding=(0, 2)), time.monotonic()
        for progress, started, ended in self._rows.values():
            mark = {"done": "✓", "failed": "✗"}.get(progress.state, _SPINNER[int(now * 10) % len(_SPINNER)])
            board.add_row(
                Text.from_ansi(paint(f"{mark} {progress.subject}", progress.state)),
                Text(f"{(ended or now) - started:.1f} s", style="dim"),
                Text.from_ansi(paint(one_line(progress.detail, 70), progress.detail)),
            )
        return board


BOARD = ProgressBoard()  # a process has one screen


def _plain_line(progress: Progress, took: float) -> str:
    detail = paint(one_line(progress.detail or progress.state, 300), progress.state)
    return f"{printable(progress.subject)}: {detail} ({took:.1f} s)"
