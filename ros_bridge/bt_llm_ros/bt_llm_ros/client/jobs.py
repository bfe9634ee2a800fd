"""One call of a skill, written as a generator that yields once for each tick."""

import time
from collections.abc import Callable, Generator
from typing import Any

from bt_llm import Outcome
from bt_llm.robot_api import UnconfirmedStop

Steps = Generator[UnconfirmedStop | None, None, Outcome]
ReadOutcome = Callable[[str, Any], Steps]  # from a status and a message
CANCELLED = Outcome("cancelled")


class Job:
    """The Activity that the engine polls. Each poll advances the generator by one step."""

    def __init__(self, steps: "Callable[[Job], Steps]") -> None:
        self.cancelled_at: float | None = None
        self.feedback = ""
        # A client calls it with its goal's id, if any, and sends nothing if it gives an outcome.
        self.before_sending: Callable[[str | None], Outcome | None] = lambda goal_id: None
        self._steps = steps(self)
        self._outcome: Outcome | None = None
        self._unconfirmed_stop: UnconfirmedStop | None = None
        self._was_unconfirmed = False
        self.advance()  # the goal need not wait for the next tick

    @property
    def is_unconfirmed(self) -> bool:
        """Whether a stop went unconfirmed, and the server has still not ended the goal."""
        return self._was_unconfirmed and not self._outcome

    def poll(self) -> Outcome | None:
        if not self.advance() and self._unconfirmed_stop:
            raise self._unconfirmed_stop
        return self._outcome

    def cancel(self) -> None:
        if self.cancelled_at is None:
            self.cancelled_at = time.monotonic()

    def is_overdue(self, seconds: float) -> bool:
        """Return whether the job was cancelled more than `seconds` ago."""
        return self.cancelled_at is not None and time.monotonic() - self.cancelled_at > seconds

    def wait_until(
        self, why_not_ready: Callable[[], str | None], seconds: float, code: str
    ) -> Generator[None, None, Outcome | None]:
        """Return None once there is no reason to wait, or the outcome if the call ends here."""
        deadline = time.monotonic() + seconds
        while self.cancelled_at is None:
            if not (cause := why_not_ready()):
                return None
            if time.monotonic() > deadline:
                return Outcome(code, f"after {seconds:g} s, {cause}")
            yield
        return CANCELLED

    def advance(self) -> Outcome | None:
        """Take one step, and return the outcome if the call has ended."""
        try:
            self._unconfirmed_stop = next(self._steps)
        except StopIteration as end:
            self._outcome = self._outcome or end.value
        except Exception as error:  # a goal may be out, and now nobody follows it
            self._unconfirmed_stop = UnconfirmedStop("error", f"{type(error).__name__}: {error}")
        self._was_unconfirmed |= self._unconfirmed_stop is not None
        return self._outcome
