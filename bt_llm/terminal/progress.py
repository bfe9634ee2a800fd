"""How far the model has got, as one line for the terminal."""

import math
import time

from rich.text import Text

from bt_llm.exchange.text import printable
from bt_llm.llm.model import Progress

_BAR_WIDTH = 20
_SECONDS_BETWEEN_LINES = 10


def bar(share: float, width: int) -> str:
    """Return a bar of which this share is filled."""
    return f"{'█' * round(width * share):·<{width}}"


def progress_line(progress: Progress, width: int) -> Text:
    """Return a bar for the reading, or the end of what the model has written so far."""
    if progress.text:
        written = printable(" ".join(progress.text.split()))
        line = f"The model writes: {written[-max(width - 20, 10) :]}"
    else:
        share = progress.read / progress.total
        left = f"about {math.ceil(progress.seconds_left)} s left"
        line = f"The model reads {bar(share, _BAR_WIDTH)} {share:.0%}, {left}"
    return Text(line, "dim", no_wrap=True, overflow="ellipsis")


class OccasionalLines:
    """Picks the progress that is worth a line of its own, where nothing can be redrawn."""

    def __init__(self) -> None:
        self._due = 0.0

    def is_due(self, progress: Progress) -> bool:
        """Tell whether the model is still reading, and the last line is long ago."""
        if is_due := progress.read < progress.total and time.monotonic() > self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_LINES
        return is_due
