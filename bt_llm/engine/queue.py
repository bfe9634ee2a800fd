"""The tasks that wait for the robot. A more urgent one halts the one that is running."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bt_llm.engine.runner import Attempt, Runner, Turn
from bt_llm.engine.tasks import QueuedTask, TaskList, TaskStatus, new_task
from bt_llm.errors import Error, InvalidInputError
from bt_llm.language.names import short_list
from bt_llm.language.trees import Finally, Tree
from bt_llm.language.trees.labels import summary
from bt_llm.result import Result, result_of_error
from bt_llm.runtime.execution.approval import Proposal
from bt_llm.runtime.execution.call import Call
from bt_llm.runtime.execution.executor import Executor
from bt_llm.terminal.questions import ask_for_approval

MAX_TASKS = 10_000
_MAX_QUEUED_BYTES = 50_000_000
_SHORT_SECONDS = 30  # of an action that is let finish, since a halt would leave its effect unknown
_PAUSE_SECONDS = 2  # before a held task is offered again


class QueueView(NamedTuple):
    """A queue as a watcher in another process sees it."""

    tasks: list[TaskStatus]  # the first of them
    unfinished: int
    current_id: str
    proposal_id: str  # of the one that waits for approval, or empty


class TaskQueue:
    """An engine's queue. Call it from the thread that runs the tasks, also within `before_tick`."""

    def __init__(
        self,
        _tasks: TaskList,
        _executor: Executor,
        _runner: Runner,
        _tell: Callable[[Iterable[str]], None],
    ) -> None:
        self._tasks, self._executor, self._runner, self._tell = _tasks, _executor, _runner, _tell
        self._offered_at = -math.inf  # when a held task was last offered in vain
        self._is_overtaken = self._is_cancelled = False  # of the running task

    def __len__(self) -> int:
        return len(self._tasks.unfinished)

    @property
    def current(self) -> TaskStatus | None:
        """The task that has its turn."""
        return self._tasks.status_of(running) if (running := self._tasks.running) else None

    def add(
        self,
        task: str | Tree,
        args: Mapping[str, Any] | None = None,
        *,
        priority: int = 0,
        id: str = "",
        facts: Sequence[str] = (),
    ) -> str:
        """Tell the facts, queue an instruction or a tree, and return its id, once that is saved."""
        library = self._executor.knowledge.situation().library
        tasks, entry = self._tasks, new_task(task, args, priority, id, library)
        if self.status(entry.id):
            raise InvalidInputError(f"there is a task {entry.id} already")
        tasks.put(entry)
        try:
            if len(self) > MAX_TASKS or tasks.size > _MAX_QUEUED_BYTES:
                raise InvalidInputError(f"the queue is full: it takes {MAX_TASKS:,} tasks or 50 MB")
            if facts:
                self._tell(facts)
            self._executor.save()
        except InvalidInputError:
            tasks.remove(entry)
            raise
        self._is_overtaken |= bool(tasks.running and entry.rank < tasks.running.rank)
        return entry.id

    def tasks(self, limit: int | None = None) -> list[TaskStatus]:
        """Return the unfinished tasks in the order of their turns, then the last that ended."""
        unfinished = map(self._tasks.status_of, self._tasks.in_order())
        return list(
            itertools.islice(
                itertools.chain(unfinished, reversed(self._tasks.ended.values())), limit
            )
        )

    def status(self, id: str) -> TaskStatus | None:
        """Return how a task stands, or None if there is none with this id."""
        task = self._tasks.unfinished.get(id)
        return self._tasks.status_of(task) if task else self._tasks.ended.get(id)

    def cancel(self, id: str) -> bool:
        """Remove a task, or have the run stop it. Return whether it was unfinished."""
        if not (task := self._tasks.unfinished.get(id)):
            return False
        if task is self._tasks.running:
            self._is_cancelled = True
            self._executor.cancel_requested.set()
        else:
            self._tasks.end(task, Result(status="cancelled", reason=_removal_of(task)))
            self._executor.try_to_save()
        return True

    def hold(self, cause: str) -> None:
        """Have a person approve each task that waits now, whatever the settings."""
        for task in self._tasks.unfinished.values():
            if task is not self._tasks.running:
                task.held = task.held or cause

    def run_next(
        self,
        *,
        before_tick: Callable[[], None] | None = None,
        ask: Callable[[Proposal], bool] | None = None,
    ) -> tuple[str, Result] | None:
        """Run the most urgent task, and return its id and result, or None if none has ended.

        `ask` approves a task that is held. Ctrl-C stops the robot, and leaves the task queued.
        """
        task = next(iter(self._tasks.in_order()), None)
        if not task or (
            task.is_unanswered and time.monotonic() < self._offered_at + _PAUSE_SECONDS
        ):
            self._runner.idle()
            return None
        attempt = self._attempt(
            Turn(task, before_tick, ask or ask_for_approval, self._must_give_way)
        )
        if attempt.is_a_robot_fault or attempt.result.may_be_moving:
            self.hold(f"Task {task.id} was stopped by a fault: {attempt.result.reason}.")
        has_ended = self._is_cancelled or not attempt.is_unfinished
        if has_ended:
            self._tasks.end(task, attempt.result)
        elif task.held and not self._is_overtaken:  # nobody answers, so the others go first
            for each in (each for each in self._tasks.unfinished.values() if each.held):
                each.is_unanswered = True
            self._offered_at = time.monotonic()
        self._executor.try_to_save()
        return (task.id, attempt.result) if has_ended else None

    def _attempt(self, turn: Turn) -> Attempt:
        self._is_overtaken = self._is_cancelled = False
        try:
            return self._runner.attempt(turn)
        except Error as error:
            return Attempt(result_of_error(error))
        except KeyboardInterrupt:
            self.hold("The robot was stopped by Ctrl-C.")
            raise
        finally:
            self._executor.is_giving_way = False

    def _must_give_way(self) -> bool:
        """Return whether to halt the running task now. Until then, it starts no more actions."""
        if self._is_overtaken and (running := self._tasks.running):  # that may have been cancelled
            others = self._tasks.unfinished.values()
            self._is_overtaken = any(task.rank < running.rank for task in others)
        self._executor.is_giving_way = self._is_overtaken
        return self._is_overtaken and not any(map(self._is_short, self._executor.under_way))

    def _is_short(self, call: Call) -> bool:
        seconds = call.action.seconds_from(self._executor.knowledge.belief)
        return not (call.is_halted or call.action.destination) and seconds <= _SHORT_SECONDS


def _removal_of(task: QueuedTask) -> str:
    if not (task.checkpoint and (task.earlier is not None or task.held)):
        return "removed from the queue"
    nodes = task.checkpoint.rest.root.walk()
    clean_ups = [summary(node.children[1]) for node in nodes if isinstance(node, Finally)]
    skipped = f", and its clean-up is skipped: {short_list(clean_ups)}" if clean_ups else ""
    return f"removed from the queue; it may be partly done{skipped}"
