"""The limit on how long a search may take."""

import time

from bt_llm.reasoning.checkpoints import checkpoint

DEFAULT_SECONDS = 10.0


class GaveUp(Exception):
    """The search has ended with neither a plan nor a proof that there is none."""


class Effort:
    """Counts this thread's processor time, so that a busy machine gives the same verdicts."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.thread_time() + seconds
        self._not_before = time.monotonic() + seconds  # which is far quicker to read

    def check(self) -> None:
        """Raise GaveUp once the time is used up. This is a checkpoint too."""
        checkpoint()
        if time.monotonic() > self._not_before and time.thread_time() > self._end:
            raise GaveUp(f"the search used up its {self._seconds:g} s of planning time")
