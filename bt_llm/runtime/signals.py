"""Ctrl-C and SIGTERM wait for the end of a tick."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def signals_deferred() -> Iterator[None]:
    """An exception between starting an action and noting it would leave the action running.

    A second signal gets through at once, in case the tick itself hangs.
    """
    handlers: dict[int, Any] = {}
    received: list[int] = []

    def defer(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) > 1:
            handlers[number](number, frame)

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(signal.getsignal(number)):
                handlers[number] = signal.signal(number, defer)
    try:
        yield
    finally:
        for deferred, handler in handlers.items():
            signal.signal(deferred, handler)
    if received:
        signal.raise_signal(received[0])
