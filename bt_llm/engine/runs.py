"""One call of Engine.run: the trees that it starts, and the result that they add up to."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol, TypeVar

from bt_llm.errors import InvalidInputError, PlanningError, RefusedError
from bt_llm.events import Events
from bt_llm.language.names import short_list
from bt_llm.language.trees import Tree
from bt_llm.planners.rounds import Attempt, Feedback, Rounds
from bt_llm.reasoning.gate.verdict import Report
from bt_llm.reasoning.state.failures import Failure
from bt_llm.result import Result, Status
from bt_llm.runtime.history.failed_actions import ROBOT_FAULTS
from bt_llm.runtime.task import Task

_STATUS_OF_CODE: dict[str, Status] = {
    "substituted": "substituted",
    "unreachable": "unreachable",
    "not_approved": "cancelled",
}

T = TypeVar("T")


class Cancellable(Protocol):
    """Does some long work in such a way that a cancel is heeded meanwhile."""

    def __call__(self, work: Callable[[], T]) -> T: ...


class Run:
    """Runs the tasks of one instruction or tree, and sums them up."""

    def __init__(
        self,
        make_task: Callable[[Tree], Task],
        before_tick: Callable[[], None],
        run_cancellable: Cancellable,
        wait_for: Callable[[Iterator[None]], None],
        events: Events,
    ) -> None:
        self.tasks: list[Task] = []
        self._make_task = make_task
        self._before_tick = before_tick
        self._run_cancellable = run_cancellable
        self._wait_for = wait_for
        self._events = events

    @property
    def failure(self) -> Failure | None:
        """The failure of the last tree, if it has failed."""
        return self.tasks[-1].failure if self.tasks else None

    @property
    def has_moved(self) -> bool:
        """Whether any action has started."""
        return any(task.context.calls for task in self.tasks)

    def run_tree(self, tree: Tree) -> tuple[Status, object]:
        """Verify and run a tree, and return the status with its reason. A refuted tree raises."""
        task = self._make_task(tree)
        if not (report := self._check(task)):
            raise InvalidInputError(str(report))
        self._tick(task)
        return self._status_of(task)

    def run_rounds(self, rounds: Rounds) -> tuple[Status, object]:
        """Run each tree of a planner that works in rounds, and tell it how that went."""
        feedback = None
        while tree := self._next_round(rounds, feedback):
            task = self._make_task(tree)
            task.run_as_round(after=self.tasks[-1] if self.tasks else None)
            if report := self._check(task):
                self._tick(task)
                failure = task.failure
                if failure and (
                    failure.code in ROBOT_FAULTS or self._status_of(task)[0] != "failure"
                ):
                    return self._status_of(task)
            else:
                failure = Failure("refuted", str(report.reason))
                self._events.emit("rejected", reason=failure.message)
            calls = task.context.calls
            attempts = tuple(Attempt(call.action, call.reported, call.failure) for call in calls)
            feedback = Feedback(task.context.knowledge.situation(), attempts, failure)
            self._events.emit("round")
        if self.tasks:
            self.tasks[-1].lifecycle.finish_rounds()
        return self._status_at_end()

    def result(self, status: Status, reason: object) -> Result:
        """Return the result of all tasks so far."""
        contexts = [task.context for task in self.tasks]
        return Result(
            status=status,
            reason=None if reason is None else str(reason),
            actions=tuple(call.record() for each in contexts for call in each.calls),
            replans=tuple(replan for each in contexts for replan in each.replans),
            branches=tuple(name for each in contexts for name in each.branches.values() if name),
            undone=self._undone,
            left=self._left(has_finished=status in ("success", "partial", "substituted")),
            assumed=self._assumed,
        )

    @property
    def _undone(self) -> tuple[dict[str, str], ...]:
        return tuple(entry for task in self.tasks for entry in task.context.undone)

    @property
    def _assumed(self) -> tuple[str, ...]:
        return tuple(fact for task in self.tasks for fact in task.context.assumed)

    def _left(self, *, has_finished: bool) -> tuple[dict[str, Any], ...]:
        if not self.tasks:
            return ()
        context = self.tasks[-1].context
        return tuple(
            {"what": str(fact), "certain": context.knowledge.belief.holds(fact)}
            for fact in context.leftovers.left(has_finished=has_finished)
        )

    def _check(self, task: Task) -> Report:
        self._wait_for(task.lifecycle.await_robot())
        return self._run_cancellable(
            partial(task.lifecycle.report, task.context.knowledge.situation())
        )

    def _status_at_end(self) -> tuple[Status, object]:
        if self._undone:
            return "partial", f"left undone: {short_list(each['what'] for each in self._undone)}"
        if self._assumed:
            return "success", f"assumed, and not seen: {short_list(self._assumed)}"
        return "success", None

    def _next_round(self, rounds: Rounds, feedback: Feedback | None) -> Tree | None:
        def advance() -> Tree | None:
            try:
                return rounds.send(feedback) if feedback else next(rounds)
            except StopIteration:
                return None

        try:
            return self._run_cancellable(advance)
        except (InvalidInputError, RefusedError) as error:
            if self.has_moved:  # these two errors would tell the caller that nothing has moved
                raise PlanningError(str(error)) from None
            raise

    def _tick(self, task: Task) -> None:
        self.tasks.append(task)
        task.run(self._before_tick)

    def _status_of(self, task: Task) -> tuple[Status, object]:
        if not (failure := task.failure):
            return self._status_at_end()
        # A skill's own failure code may be any word, and must not pass for one of the engine's.
        if failure is not task.decorated.failure and failure.code in _STATUS_OF_CODE:
            return _STATUS_OF_CODE[failure.code], failure.message
        return "failure", failure
