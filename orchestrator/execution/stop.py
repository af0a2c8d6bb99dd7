"""Reasons to stop early: a signal, or the time limit. The driver looks between steps, so nothing is torn."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class StoppedError(Exception):
    """Work that has no partial result was told to stop."""


class Stop:
    def __init__(self, time_limit_seconds: float | None) -> None:
        self._deadline = time.monotonic() + (math.inf if time_limit_seconds is None else time_limit_seconds)
        self.interrupted = False

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def reason(self) -> str | None:
        return "interrupted" if self.interrupted else "time limit" if self.seconds_left <= 0 else None

    @contextlib.contextmanager
    def on_signals(self) -> Iterator[None]:
        """Catch the first signal. A second one interrupts at once; one that is ignored, as under nohup, stays so."""
        main = threading.current_thread() is threading.main_thread()
        numbers = [n for n in _SIGNALS if main and (n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN)]
        previous = {number: signal.signal(number, self._catch) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _catch(self, *_: object) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True
