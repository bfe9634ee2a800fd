"""The tasks that wait for the robot. A more urgent one halts the one that is running."""

import itertools
import json
import math
import re
import time
import uuid
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from bt_llm.engine.conversation import check_instruction
from bt_llm.errors import Error, InvalidInputError
from bt_llm.language.files.documents import from_mapping
from bt_llm.language.trees import Tree
from bt_llm.language.trees.labels import summary
from bt_llm.language.trees.tree_file import require_tree, tree_data
from bt_llm.result import Result, result_of_error
from bt_llm.runtime.execution.approval import Proposal
from bt_llm.runtime.execution.call import Call
from bt_llm.runtime.execution.executor import Executor
from bt_llm.runtime.task.checkpoint import Checkpoint
from bt_llm.terminal.questions import ask_for_approval

MAX_TASKS = 10_000
MAX_ENDED = 1_000
_MAX_QUEUED_BYTES = 50_000_000
_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_SHORT_SECONDS = 30  # of an action that is let finish, since a halt would leave its effect unknown
_PAUSE_SECONDS = 2
_REMOVED = "removed from the queue"

Ask = Callable[[Proposal], bool]


@dataclass(eq=False)
class QueuedTask:
    """A task that has not ended."""

    id: str
    priority: int
    request: str | Tree
    args: Mapping[str, Any] = field(default_factory=dict)
    checkpoint: Checkpoint | None = None  # once it has a tree
    held: str | None = None  # why only a person may start it, whatever the settings
    earlier: Result | None = None  # of the runs in which it gave way
    turn: int = 0  # among those of its priority
    size: int = 0  # of the request, in characters

    @property
    def text(self) -> str:
        """The instruction, or else a summary of the tree."""
        request = self.request
        return request if isinstance(request, str) else request.instruction or summary(request.root)


class TaskStatus(NamedTuple):
    """A task as a list shows it."""

    id: str
    priority: int
    text: str
    state: Literal["running", "waiting", "held", "ended"]
    status: str = ""  # of its result
    reason: str = ""  # for that, or why it is held


class QueueView(NamedTuple):
    """A queue as a watcher in another process sees it."""

    tasks: list[TaskStatus]  # the first of them
    unfinished: int
    current_id: str
    proposal_id: str  # of the one that waits for approval, or empty


class Attempt(NamedTuple):
    """How one run of a task has ended."""

    result: Result
    is_unfinished: bool = False  # it has given way, or waits to be offered again
    is_a_robot_fault: bool = False


class Turn(NamedTuple):
    """What a run needs from the queue."""

    task: QueuedTask
    before_tick: Callable[[], None] | None
    ask: Ask  # for a task that is held
    must_give_way: Callable[[], bool] | None = None  # None if it is not run from the queue


class TaskQueue:
    """An engine's tasks. Call it from the thread that runs them, also within `before_tick`."""

    def __init__(
        self, executor: Executor, attempt: Callable[[Turn], Attempt], idle: Callable[[], None]
    ) -> None:
        self.unfinished: dict[str, QueuedTask] = {}
        self.ended: OrderedDict[str, TaskStatus] = OrderedDict()
        self.running: QueuedTask | None = None
        self._executor, self._attempt, self._idle = executor, attempt, idle
        self._offered_at = -math.inf  # when a held task was last offered in vain
        self._turns = itertools.count()
        self._size = 0
        self._is_overtaken = self._is_cancelled = False

    def __len__(self) -> int:
        return len(self.unfinished)

    def add(
        self,
        task: str | Tree,
        args: Mapping[str, Any] | None = None,
        *,
        priority: int = 0,
        id: str = "",
    ) -> str:
        """Queue an instruction or a tree, and return its id. It is saved before this returns."""
        entry = _checked(task, args, priority, id)
        if self.status(entry.id):
            raise InvalidInputError(f"there is a task {entry.id} already")
        self.put(entry)
        try:
            if len(self.unfinished) > MAX_TASKS or self._size > _MAX_QUEUED_BYTES:
                raise InvalidInputError(f"the queue is full: it takes {MAX_TASKS:,} tasks or 50 MB")
            self._executor.save()
        except InvalidInputError:
            self._remove(entry)
            raise
        self._is_overtaken |= bool(self.running and priority > self.running.priority)
        return entry.id

    def put(self, task: QueuedTask) -> None:
        """Put a task behind the others of its priority, with no checks."""
        request = task.request if isinstance(task.request, str) else tree_data(task.request)
        task.turn, task.size = next(self._turns), len(json.dumps([request, task.args]))
        self.unfinished[task.id] = task
        self._size += task.size

    def tasks(self) -> list[TaskStatus]:
        """Return the unfinished tasks in the order of their turns, then the last that ended."""
        return [*map(self._status_of, self.in_order()), *reversed(self.ended.values())]

    def in_order(self) -> list[QueuedTask]:
        """Return the unfinished tasks, the next to run first."""
        return sorted(self.unfinished.values(), key=_urgency)

    def status(self, id: str) -> TaskStatus | None:
        """Return how a task stands, or None if there is none with this id."""
        return self._status_of(self.unfinished[id]) if id in self.unfinished else self.ended.get(id)

    def cancel(self, id: str) -> bool:
        """Remove a task, or have the run stop it. Return whether it was unfinished."""
        if not (task := self.unfinished.get(id)):
            return False
        if task is self.running:
            self._is_cancelled = True
            self._executor.cancel_requested.set()
        else:
            self._end(task, Result(status="cancelled", reason=_REMOVED))
            self._executor.try_to_save()
        return True

    def hold(self, cause: str) -> None:
        """Have a person approve each task that waits now, whatever the settings."""
        for task in (task for task in self.unfinished.values() if task is not self.running):
            task.held = task.held or cause
        self._executor.try_to_save()

    def run_next(
        self, *, before_tick: Callable[[], None] | None = None, ask: Ask = ask_for_approval
    ) -> tuple[str, Result] | None:
        """Run the most urgent task, and return its id and result, or None if none has ended.

        `ask` approves a task that is held. Ctrl-C stops the robot, and leaves the task queued.
        """
        task = min(self.unfinished.values(), key=_urgency, default=None)
        if not task or (task.held and time.monotonic() < self._offered_at + _PAUSE_SECONDS):
            self._idle()
            return None
        try:
            attempt = self._run(Turn(task, before_tick, ask, self._must_give_way))
        except Error as error:
            attempt = Attempt(result_of_error(error))
        except KeyboardInterrupt:
            self.hold("The robot was stopped by Ctrl-C.")
            raise
        if attempt.is_a_robot_fault or attempt.result.may_be_moving:
            self.hold(f"Task {task.id} was stopped by a fault: {attempt.result.reason}.")
        if attempt.is_unfinished and not self._is_cancelled:
            if task.held and not self._is_overtaken:  # nobody answers, so others go first
                for each in (each for each in self.in_order() if each.held):
                    each.turn = next(self._turns)
                self._offered_at = time.monotonic()
            self._executor.try_to_save()
            return None
        self._end(task, attempt.result)
        self._executor.try_to_save()
        return task.id, attempt.result

    def run_now(
        self,
        request: str | Tree,
        args: Mapping[str, Any] | None,
        before_tick: Callable[[], None] | None,
    ) -> Result:
        """Run a task ahead of the queue, in which it stands only for as long as it runs."""
        self.put(task := _checked(request, args, 0, ""))
        try:
            return self._run(Turn(task, before_tick, ask_for_approval)).result
        finally:
            self._remove(task)
            self._executor.try_to_save()

    def _run(self, turn: Turn) -> Attempt:
        self.running, self._is_overtaken, self._is_cancelled = turn.task, False, False
        try:
            return self._attempt(turn)
        finally:
            self.running, self._executor.is_giving_way = None, False

    def _must_give_way(self) -> bool:
        """Return whether to halt the running task now. Until then, it starts no more actions."""
        assert self.running
        if self._is_overtaken:  # unless that task has been cancelled since
            others = (task.priority for task in self.unfinished.values())
            self._is_overtaken = max(others) > self.running.priority
        self._executor.is_giving_way = self._is_overtaken
        return self._is_overtaken and not any(map(self._is_short, self._executor.under_way))

    def _is_short(self, call: Call) -> bool:
        seconds = call.action.seconds_from(self._executor.knowledge.belief)
        return not (call.is_halted or call.action.destination) and seconds <= _SHORT_SECONDS

    def _status_of(self, task: QueuedTask) -> TaskStatus:
        status = TaskStatus(task.id, task.priority, task.text, "waiting")
        if task.held:
            return status._replace(state="held", reason=task.held)
        return status._replace(state="running") if task is self.running else status

    def _end(self, task: QueuedTask, result: Result) -> None:
        self._remove(task)
        text, reason = task.text[:200], (result.reason or "")[:1000]
        self.ended[task.id] = TaskStatus(
            task.id, task.priority, text, "ended", result.status, reason
        )
        if len(self.ended) > MAX_ENDED:
            self.ended.popitem(last=False)

    def _remove(self, task: QueuedTask) -> None:
        self._size -= self.unfinished.pop(task.id).size


def _checked(
    request: str | Tree, args: Mapping[str, Any] | None, priority: int, id: str
) -> QueuedTask:
    if id and not _ID.fullmatch(id):
        raise InvalidInputError("a task's id is up to 64 letters, digits and . _ -")
    if type(priority) is not int or abs(priority) >= 2**31:
        raise InvalidInputError("a priority is a whole number that fits 32 bits")
    if args and isinstance(request, str):
        raise InvalidInputError("args fill in a tree's parameters, and an instruction has none")
    check_instruction(request) if isinstance(request, str) else require_tree(request)
    values = from_mapping(args or {}, "args").data
    return QueuedTask(id or uuid.uuid4().hex[:12], priority, request, values)


def _urgency(task: QueuedTask) -> tuple[int, int]:
    return -task.priority, task.turn
