"""The latest events, and of the older ones only those that still tell how things stand."""

from typing import Any

from bt_llm.events import Event

MAX_EVENTS = 20_000

_Key = tuple[str, tuple[int, ...]]  # a kind of event, and a node's path
_OF_NODES = ("status", "expanded", "replaced")
_OF_A_TREE = (*_OF_NODES, "tree", "proposal", "decision", "result")
# Each kind that lasts, with the kinds that it makes out of date.
_OUTDATES: dict[str, tuple[str, ...]] = {
    "task": (*_OF_A_TREE, "understood", "question"),
    "tree": _OF_A_TREE,
    "start": ("belief", "things"),
    "proposal": ("decision",),
    **dict.fromkeys((*_OF_NODES, "understood", "question", "decision", "result"), ()),
    **dict.fromkeys(("belief", "things"), ()),
}


class Backlog:
    """Events by their number. From `first` on, all are kept."""

    def __init__(self) -> None:
        self.first = 0
        self._events: list[Event] = []
        self._lasting: dict[_Key, Event] = {}  # in the order in which they happened

    @property
    def end(self) -> int:
        """The number that the next event will have."""
        return self.first + len(self._events)

    @property
    def last(self) -> Event | None:
        """The latest event."""
        return self._events[-1] if self._events else None

    @property
    def prelude(self) -> list[Event]:
        """A few events that lead to the same state as all before `first`."""
        return list(self._lasting.values())

    def since(self, number: int, most: int) -> list[Event]:
        """Return the events from this one on."""
        start = max(number - self.first, 0)
        return self._events[start : start + most]

    def add(self, event: Event) -> None:
        """Add an event. Old ones go a few at a time, so that no tick is held up."""
        self._events.append(event)
        if len(self._events) > MAX_EVENTS:
            count = MAX_EVENTS // 100
            for old in self._events[:count]:
                self._condense(old)
            del self._events[:count]
            self.first += count

    def _condense(self, event: Event) -> None:
        kind, path = event.kind, tuple(event.data.get("path", ()))
        if kind == "appended":
            self._lasting.clear()
        if kind not in _OUTDATES:
            return
        earlier = self._lasting.pop((kind, path), None)
        if earlier and kind in ("belief", "things"):
            event = Event(kind, event.time, _merged(earlier.data, event.data))
        if _OUTDATES[kind] or kind in ("expanded", "replaced"):
            self._lasting = {k: v for k, v in self._lasting.items() if not _outdates(kind, path, k)}
        self._lasting[kind, path] = event


def _outdates(kind: str, path: tuple[int, ...], old: _Key) -> bool:
    if kind in ("expanded", "replaced") and old[0] in _OF_NODES and old[1][: len(path)] == path:
        return kind == "replaced" or old[1] != path
    return old[0] in _OUTDATES[kind]


def _merged(earlier: Any, later: Any) -> dict[str, Any]:
    return {key: {**earlier.get(key, {}), **later.get(key, {})} for key in {**earlier, **later}}
