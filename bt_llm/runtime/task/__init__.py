"""A whole task as one py_trees behaviour, which stops the robot however the task ends."""

import inspect
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.decorators import Decorator

from bt_llm.errors import UnreachableError
from bt_llm.language.names import short_list
from bt_llm.language.trees import Tree
from bt_llm.reasoning.state.failures import Failure
from bt_llm.runtime.execution.background import Waiting
from bt_llm.runtime.execution.executor import Executor
from bt_llm.runtime.execution.signals import signals_deferred, stop_before_dying
from bt_llm.runtime.nodes.base import NodeBehaviour
from bt_llm.runtime.nodes.compiler import compile_node
from bt_llm.runtime.nodes.context import Context
from bt_llm.runtime.robot import WallClock
from bt_llm.runtime.task.lifecycle import Lifecycle, Policy, Root

__all__ = ["Policy", "Task"]

_HALTED = Failure("cancelled", "the task was stopped")


class Task(Decorator):
    """Takes a tree through the phases of its `Lifecycle`, anew each time that it starts.

    - A phase is under way, or a halted action is still stopping: return RUNNING.
    - The tree has succeeded, and nothing is left undone: succeed.
    - Otherwise: fail. `failure` says why, or is None if the task was only done in part.
    """

    decorated: NodeBehaviour[Any]

    def __init__(self, tree: Tree, executor: Executor, policy: Policy) -> None:
        self.context = Context(executor)
        super().__init__(tree.instruction or "task", compile_node(tree.root, self.context))
        self.failure: Failure | None = None
        self.instruction = tree.instruction
        self.lifecycle = Lifecycle(tree, self.context, policy, self._mount)
        self._executor = executor
        self._phases: Waiting[None] | None = None  # while the task runs
        self._closed_by: Failure | None = None
        self._last_tick = time.monotonic()

    def run_as_round(self, after: "Task | None") -> None:
        """Make it one of several trees of a planner, which builds on what each has left."""
        self.lifecycle.is_a_round = True
        if after:
            self.context.commitments = after.context.commitments
            self.context.leftovers = after.context.leftovers

    def run(self, before_tick: Callable[[], None] = lambda: None) -> None:
        """Tick to the end. Whatever interrupts that, the robot is stopped before it propagates."""
        remote = self._executor.remote
        with stop_before_dying():
            try:
                while self.status not in (Status.SUCCESS, Status.FAILURE):
                    before_tick()
                    with signals_deferred() as self.context.signals:
                        remote.tick(self) if remote else self.tick_once()
                    self._rest()
            finally:
                if self.status not in (Status.SUCCESS, Status.FAILURE):
                    self._stop_and_wait()
                self.context.background.collect_garbage()

    def tick(self) -> Iterator[Behaviour]:
        with self._executor.lock:
            self.lifecycle.ticked = []
            self._executor.is_ticking = True
            try:
                self._advance()
            finally:
                self._executor.is_ticking = False
        yield from self.lifecycle.ticked
        yield self

    def update(self) -> Status:
        if failure := self._executor.overdue_stop():
            self._abort(failure)
        if self._phases or self._executor.awaits_a_stop:
            return Status.RUNNING
        self.failure, undone = self._closed_by or self.failure, self.context.undone
        partial_ = undone and f"partial: left undone: {short_list(each['what'] for each in undone)}"
        self.feedback_message = str(self.failure or partial_ or "")
        return Status.FAILURE if self.failure or undone else Status.SUCCESS

    def stop(self, new_status: Status) -> None:
        with self._executor.lock:
            self._halt(_HALTED)
            super().stop(new_status)
            self.context.emit_state_changes()

    def shutdown(self) -> None:
        """Stop the robot and wait for that, when py_trees shuts the tree down."""
        if self.context.calls:
            self._stop_and_wait()

    def close(self, cause: Failure) -> None:
        """Halt it if it is running, and have every later tick fail with this cause."""
        with self._executor.lock:
            self._closed_by = cause
            if self._phases or self.status == Status.RUNNING:
                self.stop(Status.INVALID)

    def _mount(self, root: NodeBehaviour[Any]) -> Root:
        """Make a compiled tree its child, and return a function that gives the current child."""
        self.decorated, self.children, root.parent = root, [root], self
        return lambda: self.decorated

    def _advance(self) -> None:
        if self.status != Status.RUNNING:
            self.failure = self._closed_by
            self._phases = None if self.failure else self.lifecycle.phases()
        self.context.begin_tick()
        try:
            if not self._closed_by:
                self._executor.begin_tick()
            if self._phases:
                has_ended = next(self._phases, True)
                self.failure = self.lifecycle.failure
                if has_ended:
                    self._phases = None
                    self.lifecycle.finish(self.failure)
        except UnreachableError as error:
            self._abort(Failure("unreachable", str(error)))
        except Exception:
            self.stop(Status.INVALID)
            raise
        self.status = self.update()
        self.context.emit_state_changes()
        self._let_time_pass()

    def _abort(self, failure: Failure) -> None:
        self._halt(failure)
        self.failure = failure

    def _halt(self, cause: Failure) -> None:
        if phases := self._phases:
            self._phases = None
            self.lifecycle.halt_steps(cause)
            # The phases are in mid-step if a listener to their events has asked for the halt.
            if inspect.getgeneratorstate(phases) != inspect.GEN_RUNNING:
                phases.close()
            self.lifecycle.finish(cause)

    def _stop_and_wait(self) -> None:
        executor = self._executor
        with signals_deferred():
            try:
                self.stop(Status.INVALID)
            finally:
                try:  # an interrupted tick may have left a call without a leaf
                    executor.stop(self.context.calls)
                finally:  # further signals may cut the wait short
                    self.failure = executor.failure_to_stop()

    def _rest(self) -> None:
        """Sleep until the next tick is due."""
        if self.status in (Status.SUCCESS, Status.FAILURE):
            return
        if self.status == Status.RUNNING and self.context.has_immediate_work:
            return
        period, background = self._executor.clock.tick_period, self.context.background
        self._executor.rest(max(period, WallClock.tick_period) if background.jobs else period)

    def _let_time_pass(self) -> None:
        """Let a simulated clock jump ahead, or keep the wall's pace while a question is open."""
        last, self._last_tick = self._last_tick, time.monotonic()
        background = self.context.background
        is_busy = (
            self.context.has_immediate_work or background.computations or not self._executor.settled
        )
        if self.status == Status.RUNNING and not is_busy:
            self._executor.clock.idle(self._last_tick - last if background.jobs else math.inf)
