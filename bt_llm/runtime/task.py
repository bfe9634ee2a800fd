"""A whole tree as one py_trees behaviour."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.decorators import Decorator

from bt_llm.errors import UnreachableError
from bt_llm.language.tree_file import tree_data
from bt_llm.language.trees import Tree
from bt_llm.reasoning.expansion import Expander
from bt_llm.reasoning.failures import Failure
from bt_llm.reasoning.gate import Report, verify
from bt_llm.runtime.base import Compiled, Context
from bt_llm.runtime.compiler import compile_node
from bt_llm.runtime.executor import Executor
from bt_llm.runtime.signals import signals_deferred


class Task(Decorator):
    """Passes the gate each time that it starts, and ends only when nothing is moving any more."""

    decorated: Compiled[Any]

    def __init__(self, tree: Tree, executor: Executor, expander: Expander) -> None:
        self.context = Context(executor, expander)
        super().__init__(tree.instruction or "task", compile_node(tree.root, self.context))
        self.failure: Failure | None = None
        self._tree = tree
        self._executor = executor
        self._verified: tuple[object, Report] | None = None
        self._begun = False

    def report(self) -> Report:
        """The gate's verdict, by what the robot believes now."""
        executor = self._executor
        if not self._verified or self._verified[0] != executor.belief:
            report = verify(self._tree, executor.scene, self.context.expander, executor.belief)
            self._verified = executor.belief, report
        return self._verified[1]

    def run(self, before_tick: Callable[[], None] = lambda: None) -> None:
        """Tick to the end. Whatever interrupts that, the robot is stopped before it propagates."""
        try:
            while self.status not in (Status.SUCCESS, Status.FAILURE):
                before_tick()
                with signals_deferred():
                    self.tick_once()
                self._rest()
        finally:
            if self.status not in (Status.SUCCESS, Status.FAILURE):
                with signals_deferred():
                    self._wind_down()

    def _wind_down(self) -> None:
        executor = self._executor
        self.stop(Status.INVALID)
        for call in self.context.calls:  # an interrupted tick may have left one without a leaf
            executor.halt(call)
        while executor.stopping and not executor.stuck():
            executor.clock.idle()
            self._rest()
            for call in executor.stopping:
                executor.poll(call)
        self.failure = executor.stuck()

    def _rest(self) -> None:
        if self.status == Status.RUNNING and self.context.eager:
            return
        time.sleep(self._executor.clock.tick_period)

    def tick(self) -> Iterator[Behaviour]:
        if self.status != Status.RUNNING:
            self._begun, self.failure = False, None
        self.context.due.clear()
        try:
            self._executor.begin_tick()
            if not self._begun and not self.failure and not self._executor.stopping:
                self._begin()
            if self._begun and not self.failure and self.decorated.status != Status.SUCCESS:
                yield from self.decorated.tick()
                self.failure = self.decorated.failure
        except UnreachableError as error:
            self.decorated.halt()
            self.failure = Failure("unreachable", str(error))
        except Exception:
            self.stop(Status.INVALID)
            raise
        self.status = self.update()
        self._announce()
        if self.status == Status.RUNNING and self._executor.settled and not self.context.eager:
            self._executor.clock.idle()
        yield self

    def _begin(self) -> None:
        report = self.report()
        if report.verdict == "refuted":
            self.failure = Failure("refuted", str(report.reason))
            return
        self.context.calls.clear()
        self.context.changed.clear()
        self.decorated = compile_node(report.tree.root, self.context)
        self.decorated.parent, self.children = self, [self.decorated]
        self._begun = True
        self._executor.events.emit("tree", tree=tree_data(report.tree), verdict=str(report))
        for note in report.notes:
            self._executor.events.say(note)

    def update(self) -> Status:
        if stuck := self._executor.stuck():
            self.decorated.halt()
            self.failure = stuck
        elif self._executor.stopping or not (self.failure or self._begun):
            return Status.RUNNING
        self.feedback_message = str(self.failure or "")
        return Status.FAILURE if self.failure else self.decorated.status

    def stop(self, new_status: Status) -> None:
        super().stop(new_status)
        self._announce()

    def _announce(self) -> None:
        """Only what differs from the last tick, so a reactive node's checks make no noise."""
        changed, self.context.changed = self.context.changed, {}
        for behaviour in sorted(changed, key=lambda each: each.path):
            if behaviour.shown != behaviour.announced:
                behaviour.announced = state = behaviour.shown
                reason = str(behaviour.failure) if state == "failure" else None
                path = list(behaviour.path)
                self._executor.events.emit("status", path=path, status=state, reason=reason)
