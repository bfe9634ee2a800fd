"""One call of a skill, written as a generator that yields once for each tick."""

import time
from collections.abc import Callable, Generator

from bt_llm.runtime.knowledge import NO_SERVER
from bt_llm.runtime.remote import Unconfirmed
from bt_llm.runtime.robot import Outcome

Steps = Generator[Unconfirmed | None, None, Outcome]
CANCELLED = Outcome("cancelled")


class Job:
    def __init__(self, steps: "Callable[[Job], Steps]") -> None:
        self.cancelled_at: float | None = None
        self._steps = steps(self)
        self._outcome: Outcome | None = None
        self._worry: Unconfirmed | None = None
        self._advance()  # the goal need not wait for the next tick

    def poll(self) -> Outcome | None:
        self._advance()
        if self._worry and not self._outcome:
            raise self._worry
        return self._outcome

    def cancel(self) -> None:
        if self.cancelled_at is None:
            self.cancelled_at = time.monotonic()

    def is_overdue(self, seconds: float) -> bool:
        """It was cancelled that long ago."""
        return self.cancelled_at is not None and time.monotonic() - self.cancelled_at > seconds

    def until(
        self, is_ready: Callable[[], bool], seconds: float, complaint: str
    ) -> Generator[None, None, Outcome | None]:
        """A wait before anything is sent. It gives the outcome if the call ends there."""
        deadline = time.monotonic() + seconds
        while self.cancelled_at is None:
            if is_ready():
                return None
            if time.monotonic() > deadline:
                return Outcome(NO_SERVER, f"{complaint} within {seconds:g} s")
            yield
        return CANCELLED

    def _advance(self) -> None:
        try:
            self._worry = next(self._steps)
        except StopIteration as end:
            self._outcome = self._outcome or end.value
        except Exception as error:  # a goal may be out, and now nobody follows it
            self._worry = Unconfirmed("error", f"{type(error).__name__}: {error}")
