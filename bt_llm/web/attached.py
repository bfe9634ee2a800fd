"""The page on an engine that runs in another process, which it can watch, approve and stop."""

import queue
import threading
from collections.abc import Callable
from typing import Any, Protocol

from bt_llm.engine.queue import QueueView
from bt_llm.errors import UnreachableError
from bt_llm.events import Event
from bt_llm.exchange.text import printable
from bt_llm.web.feed import Feed

_POLL_SECONDS = 0.05


class Watcher(Protocol):
    """The link to that engine. Each method raises UnreachableError if it does not answer."""

    def news(self, seconds: float) -> tuple[list[Event], QueueView]: ...

    def approve(self, proposal_id: str, granted: bool) -> bool: ...

    def cancel(self, task_id: str, *, hold_the_rest: bool) -> None: ...


class Attached(Feed):
    """Passes the page's commands to one thread, which alone uses the link."""

    commands = ("decide", "stop", "cancel")

    def __init__(self, watcher: Watcher) -> None:
        super().__init__()
        self._watcher = watcher
        self._view = QueueView([], 0, "", "")
        self._trouble: str | None = "Looking for the engine…"
        self._answered = ""  # the proposal, which the next listing may still have
        self._requests: queue.SimpleQueue[tuple[str, Callable[[], object]]] = queue.SimpleQueue()
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._follow)
        self._thread.start()

    def decide(self, id: str, granted: bool, paused: bool) -> None:
        """Grant or deny the proposal with this id."""
        self._answered = id
        self._requests.put(("answer", lambda: self._watcher.approve(id, granted)))

    def stop(self) -> None:
        """Cancel the task under way, and hold the others, so that the robot stays still."""
        self._requests.put(("stop", lambda: self._watcher.cancel("", hold_the_rest=True)))

    def cancel(self, id: str) -> None:
        """Cancel one task."""
        self._requests.put(("cancel", lambda: self._watcher.cancel(id, hold_the_rest=False)))

    def close(self) -> None:
        """Stop watching. The engine and its robot go on."""
        self._is_closed.set()
        self._thread.join()

    def _follow(self) -> None:
        while not self._is_closed.is_set():
            while not self._requests.empty():
                self._send(*self._requests.get())
            try:
                events, view = self._watcher.news(_POLL_SECONDS)
                trouble = None
            except UnreachableError as error:
                events, view = [], self._view._replace(proposal_id="")
                risk = ", so the robot may be moving unseen" if view.unfinished else ""
                trouble = f"No link{risk}: {error}."
            with self._changed:
                for event in events:
                    self._keep(event)
                self._view, self._trouble = view, trouble
                self._changed.notify_all()

    def _send(self, what: str, request: Callable[[], object]) -> None:
        try:
            request()
        except UnreachableError as error:
            self._answered = ""
            text = f"Your {what} may not have arrived: {error}."
            self._keep(Event("notice", self._time(), {"text": text}))

    def _controls(self) -> dict[str, Any]:
        tasks, unfinished, current, proposal = self._view
        is_open = proposal and proposal != self._answered
        waiting = [each for each in tasks if each.state != "ended"]
        return {
            "attached": True,
            "busy": bool(unfinished),
            "question": {"id": proposal, "wants": "approval"} if is_open else None,
            "current": current,
            "trouble": self._trouble,
            "queue": [{**each._asdict(), "text": printable(each.text[:200])} for each in waiting],
            "unlisted": unfinished - len(waiting),
        }
