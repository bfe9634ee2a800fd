"""What the behaviours of one task share."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from bt_llm.language.labels import label
from bt_llm.language.trees import Node
from bt_llm.reasoning.expansion import Expander
from bt_llm.reasoning.failures import Failure
from bt_llm.runtime.executor import Call, Executor

Path = tuple[int, ...]  # which child to take at each level, from the root
Result = Status | Failure
Step = Generator[Behaviour, None, Result]
N = TypeVar("N", bound=Node)


@dataclass
class Context:
    executor: Executor
    expander: Expander
    calls: list[Call] = field(default_factory=list)
    due: list[Behaviour] = field(default_factory=list)  # they have work for the very next tick
    changed: dict[Compiled[Any], None] = field(default_factory=dict)

    @property
    def eager(self) -> bool:
        """A node that was halted in the same tick must not keep simulated time from passing."""
        return any(behaviour.status == Status.RUNNING for behaviour in self.due)


class Compiled(Behaviour, Generic[N]):
    """A node of a task tree. Mixed into py_trees' own classes, so that its tools can draw it."""

    children: list[Any]

    def __init__(self, node: N, path: Path, context: Context, **py_trees_args: Any) -> None:
        super().__init__(name=label(node), **py_trees_args)
        self.node = node
        self.path = path
        self.context = context
        self.failure: Failure | None = None
        self.shown = self.announced = "idle"

    def step(self) -> Step:
        """Do one tick's work, yielding each descendant that is ticked."""
        raise NotImplementedError

    def update(self) -> Status:
        return self.status

    def run(self, child: Compiled[Any]) -> Step:
        self.current_child: Any = child
        yield from child.tick()
        return child.failure or child.status

    def tick(self) -> Iterator[Behaviour]:
        if self.status != Status.RUNNING:
            for child in self.children:
                child.reset()
            self.initialise()
        result = yield from self.step()
        self.failure = result if isinstance(result, Failure) else None
        self.feedback_message = self.failure.message if self.failure else ""
        status = result if isinstance(result, Status) else Status.FAILURE
        if status != Status.RUNNING:
            self.stop(status)
        self.status = status
        self._show(status.value.lower())
        yield self

    def stop(self, new_status: Status = Status.INVALID) -> None:
        for child in self.children:
            child.halt()
        if new_status == Status.INVALID and self.status == Status.RUNNING:
            self._show("halted")
        super().stop(new_status)

    def halt(self) -> None:
        if self.status == Status.RUNNING:
            self.stop(Status.INVALID)

    def reset(self) -> None:
        """Clear what an earlier pass left to see."""
        if self.shown != "idle":
            self._show("idle")
            self.status = Status.INVALID
            for child in self.children:
                child.reset()

    def _show(self, state: str) -> None:
        if state != self.shown:
            self.shown = state
            self.context.changed[self] = None
