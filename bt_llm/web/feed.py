"""What the page's server needs of whatever drives the robot: news to fetch, and commands."""

import inspect
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, get_origin

from bt_llm.errors import InvalidInputError
from bt_llm.events import Event
from bt_llm.language.trees.labels import call_text
from bt_llm.web.backlog import Backlog
from bt_llm.web.records import record_of

_WAIT_SECONDS = 20  # for news, after which the page asks again
_MAX_RECORDS = 5_000  # in one reply
_ENDS_PROGRESS = ("model_reply", "result")


class Feed(ABC):
    """Keeps the events for the page to fetch. Requests come on many threads."""

    commands: ClassVar[tuple[str, ...]]  # the methods that the page may call

    def __init__(self) -> None:
        self._events = Backlog()
        self._changed = threading.Condition()
        self._progress: Mapping[str, Any] | None = None  # of the model
        self._feedback: dict[str, str] = {}  # of each action under way

    def news(self, since: int, version: str) -> dict[str, Any]:
        """Wait for events after the first `since`, or controls other than `version`; return both.

        The events are converted on the caller's thread, so that a browser never delays a tick.
        """
        with self._changed:
            self._changed.wait_for(
                lambda: self._events.end > since or _version(self._all_controls()) != version,
                _WAIT_SECONDS,
            )
            events, controls = self._events.since(since, _MAX_RECORDS), self._all_controls()
            first, total = self._events.first, self._events.end
            prelude = self._events.prelude if since < first else None
        news = {"records": list(map(record_of, events)), "total": total, "controls": controls}
        if prelude is not None:  # the page has missed events that are gone
            news |= {"first": first, "prelude": list(map(record_of, prelude))}
        return {**news, "version": _version(controls)}

    def handle(self, command: str, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        """Call the method that a command names, and return the reply."""
        if command not in self.commands:
            raise InvalidInputError("there is no such command")
        with self._changed:
            call_with(getattr(self, command), fields)
            self._changed.notify_all()
        return {}

    @abstractmethod
    def _controls(self) -> dict[str, Any]:
        """Return the state of the page's buttons and questions."""

    def _all_controls(self) -> dict[str, Any]:
        feedback = [f"{call}: {text}" for call, text in self._feedback.items()]
        return {**self._controls(), "progress": self._progress, "feedback": feedback}

    def _time(self) -> float:
        return self._events.last.time if self._events.last else 0

    def _keep(self, event: Event) -> None:
        """Add an event to the history, unless it only says how far something has got."""
        kind, data = event.kind, event.data
        with self._changed:
            if kind in ("action", "feedback"):
                self._feedback.pop(call := call_text(data["skill"], data["args"]), None)
                self._feedback |= {call: data["text"]} if data.get("text") else {}
            elif kind in ("result", "appended"):
                self._feedback.clear()
            if kind == "model_progress":
                self._progress = data
            elif kind != "feedback":
                self._progress = None if kind in _ENDS_PROGRESS else self._progress
                self._events.add(event)
            self._changed.notify_all()


def call_with(method: Callable[..., Any], fields: Mapping[str, Any]) -> Any:
    """Call a method with a request's fields, if they match its parameters and their types."""
    annotations = {key: p.annotation for key, p in inspect.signature(method).parameters.items()}
    wanted = {key: get_origin(each) or each for key, each in annotations.items()}
    if wanted != {key: type(value) for key, value in fields.items()}:
        raise InvalidInputError(f"{method.__name__} takes the fields {list(wanted)}")
    return method(**fields)


def _version(controls: Mapping[str, Any]) -> str:
    """Return a short stand-in for the controls, which the page sends back in its address."""
    return str(hash(str(controls)))
