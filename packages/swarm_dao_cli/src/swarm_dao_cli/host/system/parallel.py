"""Running jobs side by side."""

import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
_MOST_PROCESSES, _SIGNAL_SECONDS = 4, 0.25


def as_they_finish(
    jobs: Sequence[Callable[[], T]],
    at_once: int | None,
    *,
    through: Callable[[Callable[[], T]], T],
    interrupted: "Future[None] | None" = None,
) -> Iterator[T]:
    """Yield each job's result as it arrives. `jobs` may grow meanwhile. Once the caller stops, no job starts.

    The threads are daemons, unlike an executor's, so Ctrl-C never waits for a slow model. `interrupted` brings it
    to a caller that is not the main thread.
    """
    finished: queue.SimpleQueue[tuple[T] | BaseException] = queue.SimpleQueue()
    if interrupted:
        interrupted.add_done_callback(lambda _: finished.put(KeyboardInterrupt()))

    def work(job: Callable[[], T]) -> None:
        try:
            finished.put((through(job),))
        except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
            finished.put(error)

    started = done = 0
    while done < len(jobs):
        for job in jobs[started : done + (at_once or len(jobs))]:
            threading.Thread(target=work, args=(job,), daemon=True).start()
            started += 1
        result = _next_of(finished)
        if isinstance(result, BaseException):
            raise result
        done += 1
        yield result[0]


def _next_of(finished: "queue.SimpleQueue[T]") -> T:
    """A wait with no end would miss a signal that came just before it, or that went to another thread."""
    while True:
        with suppress(queue.Empty):
            return finished.get(timeout=_SIGNAL_SECONDS)


@contextmanager
def repeating(job: Callable[[], object], seconds: float) -> Iterator[None]:
    """Run `job` every so often beside the block. It has stopped by the time that the block is left."""
    ended = threading.Event()

    def work() -> None:
        while not ended.wait(seconds):
            job()

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


@contextmanager
def on_every_core(work: Callable[[str], T], items: Sequence[str]) -> Iterator[Iterator[T]]:
    """The results in order, worked out ahead in forked processes. There are none where forking is not safe."""
    cores = len(os.sched_getaffinity(0)) if items and sys.platform == "linux" else 1
    if cores == 1 or threading.active_count() > 1 or not os.access("/dev/shm", os.W_OK):  # noqa: S108 - its locks
        yield iter(())
        return

    import multiprocessing  # noqa: PLC0415 - only for a rebuild
    import signal  # noqa: PLC0415 - only for a rebuild

    leave_ctrl_c_to_us = (signal.SIGINT, signal.SIG_IGN)
    with multiprocessing.get_context("fork").Pool(
        min(cores, _MOST_PROCESSES), signal.signal, leave_ctrl_c_to_us
    ) as pool:
        yield pool.imap(work, items, chunksize=25)
