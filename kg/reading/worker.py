"""Reads files in child processes, so that a parser's crash or hang fails one file alone."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import psutil

from guidegraph.kg.errors import GuidegraphError, ReadError, first_line
from guidegraph.kg.reading.content import OnPage

_REMEDY = "Save or export it again from its source, then retry."
_WATCH_SECONDS = 0.05


class Readers:
    """Starts a child when none is idle; so there are as many as there are calling threads."""

    def __init__(self, timeout: float, megabytes: int) -> None:
        self._timeout, self._megabytes = timeout, megabytes
        self._idle: list[subprocess.Popen[bytes]] = []
        self._started: list[subprocess.Popen[bytes]] = []

    def read(self, name: str, data: bytes, on_page: OnPage) -> list[Any]:
        """What `formats.read` yields."""
        try:
            child = self._idle.pop()
        except IndexError:
            child = self._start()
        assert child.stdin and child.stdout
        items = []
        try:
            with self._watchdog(child) as (alive, passed):
                _send(child.stdin, (name, data))
                while (message := pickle.load(child.stdout))[0] in ("page", "item"):
                    alive.set()
                    if message[0] == "page":
                        on_page(*message[1])
                    else:
                        items.append(message[1])
        except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
            _kill(child)
            raise ReadError(
                passed[0] if passed else f"The parser crashed on it. {_REMEDY}"
            ) from error
        if passed or _megabytes([child.pid]) > self._megabytes / 2:
            _kill(child)  # what it has kept would count against the next file
        else:
            self._idle.append(child)
        if message[0] == "error":
            raise ReadError(message[1])
        return items

    def close(self) -> None:
        for child in self._started:
            _kill(child)
            with suppress(BrokenPipeError), child:  # closes its pipes and waits for it
                pass

    def _start(self) -> subprocess.Popen[bytes]:
        # Not multiprocessing: that would import the user's main script again in each child.
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )
        self._started.append(child)
        return child

    @contextmanager
    def _watchdog(
        self, child: subprocess.Popen[bytes]
    ) -> Iterator[tuple[threading.Event, list[str]]]:
        """Gives an event to set at each sign of progress, and a list for any limit passed."""
        alive, done, passed = threading.Event(), threading.Event(), list[str]()

        def watch() -> None:
            progressed = listed = time.monotonic()
            processes = [child.pid]
            while not (passed or done.wait(_WATCH_SECONDS)):
                now = time.monotonic()
                if alive.is_set():
                    alive.clear()
                    progressed = now
                if now - max(progressed, listed) > 1:  # it may be waiting for LibreOffice
                    processes, listed = [child.pid, *_descendants(child)], now
                if _megabytes(processes) > self._megabytes:
                    passed.append(
                        f"Reading it takes more than {self._megabytes:,} MB of memory. {_REMEDY} "
                        "If it is sound but very large, split it or raise GUIDEGRAPH_READ_MEMORY."
                    )
                elif now - progressed > self._timeout:
                    passed.append(
                        f"Reading it made no progress for {self._timeout:g} seconds. {_REMEDY} "
                        "On a slow machine, raise GUIDEGRAPH_READ_TIMEOUT."
                    )
            if passed:
                _kill(child)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield alive, passed
        finally:
            done.set()
            watcher.join()


def _descendants(child: subprocess.Popen[bytes]) -> list[int]:
    with suppress(psutil.Error):
        if child.poll() is None:
            return [process.pid for process in psutil.Process(child.pid).children(recursive=True)]
    return []


def _megabytes(processes: list[int]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += psutil.Process(process).memory_info().rss
    return total / 1024**2


def _kill(child: subprocess.Popen[bytes]) -> None:
    for process in _descendants(child):
        with suppress(psutil.Error):
            psutil.Process(process).kill()
    child.kill()


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when this process ends
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a parser prints must not reach the pipe
    gc.set_threshold(200_000)  # a document's words all live until it is done
    from guidegraph.kg.reading.formats import read

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        name, data = pickle.load(sys.stdin.buffer)
        try:
            for item in read(name, data, lambda *pages: _send(replies, ("page", pages))):
                _send(replies, ("item", item))
        except GuidegraphError as error:
            _send(replies, ("error", str(error)))
        except Exception as error:
            _send(replies, ("error", f"It could not be read ({first_line(error)}). {_REMEDY}"))
        else:
            _send(replies, ("done", None))


if __name__ == "__main__":
    _serve()
