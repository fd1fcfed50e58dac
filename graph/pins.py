"""Keeps the snapshot with which a question began, so that an ingest cannot move it meanwhile."""

import threading
import time
from uuid import uuid4

from guidegraph.kg.snapshot import Snapshot

_LONGEST_RUN_SECONDS = 600  # a run that is abandoned never lets go by itself


class Pins:
    def __init__(self) -> None:
        self._held: dict[str, tuple[Snapshot, float]] = {}
        self._changing = threading.Lock()

    def hold(self, snapshot: Snapshot) -> str:
        pin, now = uuid4().hex, time.monotonic()
        with self._changing:
            self._held = {key: held for key, held in self._held.items() if held[1] > now}
            self._held[pin] = snapshot, now + _LONGEST_RUN_SECONDS
        return pin

    def snapshot(self, pin: str) -> Snapshot | None:
        """None for a run that is resumed later, or in another process."""
        held = self._held.get(pin)
        return held[0] if held else None

    def release(self, pin: str) -> None:
        with self._changing:
            self._held.pop(pin, None)
