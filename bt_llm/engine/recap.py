"""The fewest events that show how the current task stands, for a watcher who joins late."""

from typing import Any

from bt_llm.events import Event

_OF_A_NODE = ("status", "expanded", "replaced")
_LATEST = ("task", "understood", "proposal", "decision", "tree", "action", "feedback", "result")


class Recap:
    """Keeps the last event of each kind and node, so it does not grow with the time of a run."""

    def __init__(self) -> None:
        self._start: Event | None = None
        self._things: dict[str, Any] = {}  # and all else that has changed since that start
        self._facts: dict[str, Any] = {}
        self._readings: dict[str, Any] = {}
        self._latest: dict[tuple[str, tuple[int, ...] | None], Event] = {}  # by kind and path

    def add(self, event: Event) -> None:
        """Take in the next event."""
        kind, data = event.kind, event.data
        if kind == "start":
            self._start, self._things, self._facts, self._readings = event, {}, {}, {}
        elif kind == "things":
            self._things |= data["things"]
        elif kind == "belief":
            self._facts |= data["facts"]
            self._readings |= data.get("readings", {})
        elif kind in (*_OF_A_NODE, *_LATEST):
            key = kind, tuple(data["path"]) if kind in _OF_A_NODE else None
            self._drop_outdated(*key)
            self._latest.pop(key, None)
            self._latest[key] = event

    def events(self) -> list[Event]:
        """Return the events, in an order in which they can be played."""
        if not (start := self._start):
            return list(self._latest.values())
        things = Event("things", start.time, {"things": self._things})
        belief = Event("belief", start.time, {"facts": self._facts, "readings": self._readings})
        return [start, *([things] if self._things else []), belief, *self._latest.values()]

    def _drop_outdated(self, kind: str, path: tuple[int, ...] | None) -> None:
        if kind == "task":
            self._latest.clear()
        elif kind in ("tree", "expanded", "replaced"):
            above = (*path, 0) if path is not None and kind == "expanded" else path or ()
            for key in [
                x for x in self._latest if x[1] is not None and x[1][: len(above)] == above
            ]:
                del self._latest[key]
