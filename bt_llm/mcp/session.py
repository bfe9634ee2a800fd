"""The engine as an agent drives it: one task at a time, and a short account of its progress."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from bt_llm.engine.engine import Engine
from bt_llm.events import Event
from bt_llm.language.trees import Tree
from bt_llm.language.trees.labels import call_text
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.simulator import Simulator
from bt_llm.runtime.execution.approval import Proposal
from bt_llm.web.controller import Controller

_MAX_LINES = 100  # of progress in one reply, and of a result's lists


class AgentSession(Controller):
    """The page's controller, so that a person can watch, approve and stop what an agent starts."""

    def __init__(
        self,
        make_engine: Callable[..., Engine],
        start: Situation,
        simulator: Simulator | None,
        *,
        is_simulated: bool,
        has_a_page: bool,
        log: str | None = None,
    ) -> None:
        self.has_a_page = has_a_page
        self._lines: deque[str] = deque(maxlen=_MAX_LINES)
        self._line_count = 0  # since the agent last asked
        self._proposal: Proposal | None = None
        super().__init__(make_engine, start, simulator, is_simulated=is_simulated, log=log)

    @property
    def is_busy(self) -> bool:
        """Whether a task is under way."""
        return self._is_busy

    def start(self, task: str | Tree, args: Mapping[str, Any]) -> None:
        """Begin a task."""
        with self._changed:
            self.begin(task, args)
            self._lines.clear()
            self._line_count = 0
            self._changed.notify_all()

    def open_proposal(self) -> tuple[str, Proposal] | None:
        """Return what waits for a person's approval, with the id for `decide`."""
        with self._changed:
            question, proposal = self._question, self._proposal
        return (question["id"], proposal) if question and proposal else None

    def say(self, text: str) -> None:
        """Add a line to the progress."""
        with self._changed:
            self._lines.append(text)
            self._line_count += 1

    def progress(self) -> dict[str, Any]:
        """Return the state, what has happened since the last call and, at the end, the result."""
        with self._changed:
            lines, skipped = list(self._lines), self._line_count - len(self._lines)
            self._lines.clear()
            self._line_count = 0
            report: dict[str, Any] = {"state": self._state(), "progress": lines}
            report |= {"earlier_lines_left_out": skipped} if skipped else {}
            if report["state"] != "ended":
                return {**report, "feedback": self._all_controls()["feedback"]}
            result = asdict(self.result)
        del result["facts"]  # on a simulator they are the hidden truth, which no planner may see
        cut = {k: v[-_MAX_LINES:] if isinstance(v, tuple) else v for k, v in result.items()}
        return {**report, **cut}

    def _state(self) -> str:
        if not self._is_busy:
            return "ended" if self._has_a_result else "idle"
        if self._is_stopping:
            return "stopping"
        return "waiting_for_approval" if self._question else "running"

    def _keep(self, event: Event) -> None:
        is_a_formality = event.kind == "decision" and self._is_simulated
        if not is_a_formality and (line := _line(event)):
            self.say(line)
        super()._keep(event)

    def _approve(self, proposal: Proposal) -> bool:
        if self._is_simulated:
            return True
        self._proposal = proposal
        return super()._approve(proposal)

    def _ask(self, question: str) -> None:
        """Answer nothing, so that the question goes back to the agent in the result."""

    def _before_tick(self) -> None:
        if self.has_a_page:
            super()._before_tick()
        elif self._is_stopping:  # nobody watches, so a simulator need not slow down
            self._engine.cancel()


def _line(event: Event) -> str | None:
    data = event.data
    match event.kind:
        case "action":
            ending = "started" if data["status"] == "running" else data["code"] or data["status"]
            return f"{call_text(data['skill'], data['args'])}: {ending}"
        case "understood" | "notice":
            return str(data["text"])
        case "replanned":
            return f"The {data['by']} plans again after {data['cause']}"
        case "decision":
            return "The tree was approved." if data["granted"] else "The tree was not approved."
    return None
