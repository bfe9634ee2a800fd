"""What the page's server needs of whatever drives the robot: news to fetch, and commands."""

import inspect
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from bt_llm.errors import InvalidInputError
from bt_llm.events import Event
from bt_llm.language.trees.labels import call_text
from bt_llm.web.records import record_of

_WAIT_SECONDS = 20  # for news, after which the page asks again
_MAX_RECORDS = 5_000  # in one reply
_ENDS_PROGRESS = ("model_reply", "result")


class Feed(ABC):
    """Keeps every event for the page to fetch. Requests come on many threads."""

    commands: ClassVar[tuple[str, ...]]  # the methods that the page may call

    def __init__(self) -> None:
        self._events: list[Event] = []
        self._changed = threading.Condition()
        self._progress: Mapping[str, Any] | None = None  # of the model
        self._feedback: dict[str, str] = {}  # of each action under way

    def news(self, since: int, version: str) -> dict[str, Any]:
        """Wait for events after the first `since`, or controls other than `version`; return both.

        The events are converted on the caller's thread, so that a browser never delays a tick.
        """
        with self._changed:
            self._changed.wait_for(
                lambda: len(self._events) > since or _version(self._all_controls()) != version,
                _WAIT_SECONDS,
            )
            events, controls = self._events[since : since + _MAX_RECORDS], self._all_controls()
            total = len(self._events)
        records = list(map(record_of, events))
        version = _version(controls)
        return {"records": records, "total": total, "controls": controls, "version": version}

    def handle(self, command: str, fields: Mapping[str, Any]) -> None:
        """Call the method that a command names, if the fields match its parameters and types."""
        if command not in self.commands:
            raise InvalidInputError("there is no such command")
        method = getattr(self, command)
        wanted = {key: p.annotation for key, p in inspect.signature(method).parameters.items()}
        if wanted != {key: type(value) for key, value in fields.items()}:
            raise InvalidInputError(f"{command} takes the fields {list(wanted)}")
        with self._changed:
            method(**fields)
            self._changed.notify_all()

    @abstractmethod
    def _controls(self) -> dict[str, Any]:
        """Return the state of the page's buttons and questions."""

    def _all_controls(self) -> dict[str, Any]:
        feedback = [f"{call}: {text}" for call, text in self._feedback.items() if text]
        return {**self._controls(), "progress": self._progress, "feedback": feedback}

    def _keep(self, event: Event) -> None:
        """Add an event to the history, unless it only says how far something has got."""
        kind, data = event.kind, event.data
        with self._changed:
            if kind in ("action", "feedback"):
                self._feedback[call_text(data["skill"], data["args"])] = data.get("text", "")
            elif kind in ("result", "appended"):
                self._feedback.clear()
            if kind == "model_progress":
                self._progress = data
            elif kind != "feedback":
                self._progress = None if kind in _ENDS_PROGRESS else self._progress
                self._events.append(event)
            self._changed.notify_all()


def _version(controls: Mapping[str, Any]) -> str:
    """Return a short stand-in for the controls, which the page sends back in its address."""
    return str(hash(str(controls)))
