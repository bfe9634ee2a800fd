"""The one stream of events that tells how planning and a run go."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Event:
    """Something that happened. `data` is plain JSON data; docs/python.md lists the kinds."""

    kind: str
    time: float
    data: Mapping[str, Any]


class Events:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self.listeners: list[Callable[[Event], None]] = []

    def emit(self, kind: str, /, **data: Any) -> None:
        event = Event(kind, self._now(), data)
        for listener in self.listeners:
            listener(event)

    def say(self, text: str) -> None:
        self.emit("notice", text=text)
