"""One call of Engine.run: the trees that it starts, and the result that they add up to."""

from collections.abc import Callable

from bt_llm.errors import InvalidInputError, PlanningError, RefusedError
from bt_llm.events import Events
from bt_llm.language.trees import Tree
from bt_llm.reasoning.failures import Failure
from bt_llm.reasoning.feedback import Attempt, Feedback, Rounds
from bt_llm.result import Result, Status
from bt_llm.runtime.recovery import ROBOT_FAULTS
from bt_llm.runtime.task import Task

_STATUS_OF_CODE: dict[str, Status] = {
    "substituted": "substituted",
    "unreachable": "unreachable",
    "not_approved": "cancelled",
}

Think = Callable[[Callable[[], Tree | None]], Tree | None]


class Run:
    def __init__(
        self, make_task: Callable[[Tree], Task], before_tick: Callable[[], None], events: Events
    ) -> None:
        self.tasks: list[Task] = []
        self._make_task = make_task
        self._before_tick = before_tick
        self._events = events

    @property
    def failure(self) -> Failure | None:
        return self.tasks[-1].failure if self.tasks else None

    @property
    def has_moved(self) -> bool:
        return any(task.context.calls for task in self.tasks)

    def carry_out(self, tree: Tree) -> tuple[Status, object]:
        task = self._make_task(tree)
        if not (report := task.report()):
            raise InvalidInputError(str(report))
        self._tick(task)
        return self._ending(task)

    def take_turns(self, rounds: Rounds, think: Think) -> tuple[Status, object]:
        """Run each tree of a planner that works in rounds, and tell it how that went."""
        feedback = None
        while tree := self._next(rounds, feedback, think):
            task = self._make_task(tree)
            if report := task.report():
                self._tick(task)
                failure = task.failure
                if failure and (failure.code in ROBOT_FAULTS or self._ending(task)[0] != "failure"):
                    return self._ending(task)
            else:
                failure = Failure("refuted", str(report.reason))
                self._events.emit("rejected", reason=failure.message)
            calls = task.context.calls
            attempts = tuple(Attempt(call.action, call.reported, call.failure) for call in calls)
            feedback = Feedback(task.context.knowledge.situation(), attempts, failure)
            self._events.emit("round")
        return "success", None

    def result(self, status: Status, reason: object) -> Result:
        contexts = [task.context for task in self.tasks]
        return Result(
            status=status,
            reason=None if reason is None else str(reason),
            actions=tuple(call.record() for each in contexts for call in each.calls),
            replans=tuple(replan for each in contexts for replan in each.replans),
            branches=tuple(name for each in contexts for name in each.branches.values() if name),
            undone=tuple(entry for each in contexts for entry in each.undone),
        )

    def _next(self, rounds: Rounds, feedback: Feedback | None, think: Think) -> Tree | None:
        def advance() -> Tree | None:
            try:
                return rounds.send(feedback) if feedback else next(rounds)
            except StopIteration:
                return None

        try:
            return think(advance)
        except (InvalidInputError, RefusedError) as error:
            if self.has_moved:  # these two say that nothing has
                raise PlanningError(str(error)) from None
            raise

    def _tick(self, task: Task) -> None:
        self.tasks.append(task)
        task.run(self._before_tick)

    def _ending(self, task: Task) -> tuple[Status, object]:
        if not (failure := task.failure):
            return "success", None
        # A skill's own failure code may be any word, and must not pass for one of the engine's.
        if failure is not task.decorated.failure and failure.code in _STATUS_OF_CODE:
            return _STATUS_OF_CODE[failure.code], failure.message
        return "failure", failure
