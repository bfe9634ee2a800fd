"""Makes SIGINT, SIGTERM and SIGHUP wait for the end of a tick, and for the robot to stop."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_deferrals: list[list[int]] = []  # the waiting signals, while the main thread puts them off


class _Killed(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


def _fatal_signals() -> list[signal.Signals]:
    """Return the signals that would end the process at once, and that this thread may handle."""
    is_main = threading.current_thread() is threading.main_thread()
    return [each for each in _SIGNALS if is_main and signal.getsignal(each) == signal.SIG_DFL]


def exit_on_fatal_signals() -> None:
    """Have fatal signals end the program as `sys.exit` does, so that its exit handlers run."""
    for number in _fatal_signals():
        signal.signal(number, lambda number, frame: sys.exit(128 + number))


@contextmanager
def stop_before_dying() -> Iterator[None]:
    """Let the block's `finally` clauses run before a fatal signal ends the process."""

    def kill(number: int, frame: FrameType | None) -> None:
        raise _Killed(number)

    fatal = _fatal_signals()
    for number in fatal:
        signal.signal(number, kill)
    try:
        yield
    except _Killed as killed:
        signal.signal(killed.number, signal.SIG_DFL)
        signal.raise_signal(killed.number)
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def signals_deferred() -> Iterator[list[int]]:
    """Put off signals until the block ends, and give the list of those that are waiting.

    An exception between starting an action and noting it would leave the action running. A second
    signal gets through at once, in case the block itself hangs.
    """
    handlers: dict[int, Any] = {}
    received: list[int] = []

    def defer(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) > 1:
            handlers[number](number, frame)

    if threading.current_thread() is not threading.main_thread():
        yield received
        return
    if _deferrals:  # the outer block delivers them, and changing handlers takes time
        yield _deferrals[0]
        return
    try:
        _deferrals.append(received)
        for number in _SIGNALS:
            if callable(signal.getsignal(number)):
                handlers[number] = signal.signal(number, defer)
        yield received
    finally:
        _deferrals.clear()
        for deferred, handler in handlers.items():
            signal.signal(deferred, handler)
    if received:
        signal.raise_signal(received[0])
