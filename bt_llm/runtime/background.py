"""Work that blocks, such as asking a model or a person, done while the ticks go on."""

import math
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import closing
from typing import TypeVar, cast

from bt_llm.events import Events, Inbox

T = TypeVar("T")
Waiting = Generator[None, None, T]  # yields once for each tick that it takes


class Background:
    def __init__(self, events: Events) -> None:
        self._events = events
        self.jobs = 0

    def wait(self, work: Callable[[], T], meanwhile: Callable[[], None]) -> T:
        with closing(self.run(work)) as waiting:
            while True:
                try:
                    next(waiting)
                except StopIteration as end:
                    return cast(T, end.value)
                meanwhile()

    def run(self, work: Callable[[], T], seconds: float = math.inf) -> Waiting[T]:
        """Closing the generator abandons the work. After `seconds` it raises TimeoutError."""
        future: Future[T] = Future()
        inbox = Inbox()

        def job() -> None:
            self._events.divert(inbox)
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        deadline = time.monotonic() + seconds
        threading.Thread(target=job, daemon=True).start()
        self.jobs += 1
        try:
            while True:
                is_done = future.done()
                self._events.deliver(inbox)
                if is_done:
                    return future.result()
                if time.monotonic() > deadline:
                    raise TimeoutError
                yield
        finally:
            self.jobs -= 1
            inbox.is_closed = True
