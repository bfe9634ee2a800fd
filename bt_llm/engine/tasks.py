"""An engine's tasks: those that have not ended, and how the last ones did."""

import itertools
import json
import re
import uuid
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from bt_llm.engine.conversation import check_instruction
from bt_llm.errors import InvalidInputError
from bt_llm.language.files.documents import from_mapping
from bt_llm.language.trees import Tree
from bt_llm.language.trees.labels import summary
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.tree_file import require_tree, tree_data
from bt_llm.result import Result
from bt_llm.runtime.execution.call import Call
from bt_llm.runtime.task.checkpoint import Checkpoint

MAX_ENDED = 1_000
_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


@dataclass(eq=False)
class QueuedTask:
    """A task that has not ended."""

    id: str
    priority: int
    request: str | Tree
    args: Mapping[str, Any] = field(default_factory=dict)
    checkpoint: Checkpoint | None = None  # once it has a tree
    held: str | None = None  # why only a person may start it, whatever the settings
    is_unanswered: bool = False  # it was offered in vain, so every other task goes first
    cut_short: list[Call] = field(default_factory=list)  # by the end of the last process
    earlier: Result | None = None  # of the runs in which it gave way
    turn: int = 0  # among those of its priority
    size: int = 0  # of the request, in characters

    @property
    def rank(self) -> tuple[bool, int]:
        """A task of a lower rank goes first, and halts this one."""
        return self.is_unanswered, -self.priority

    @cached_property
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


class TaskList:
    """The tasks by their ids."""

    def __init__(self) -> None:
        self.unfinished: dict[str, QueuedTask] = {}
        self.ended: OrderedDict[str, TaskStatus] = OrderedDict()
        self.running: QueuedTask | None = None
        self.size = 0  # of the unfinished ones' requests, in characters
        self._turns = itertools.count()

    def put(self, task: QueuedTask) -> None:
        """Put a task behind the others of its priority."""
        request = task.request if isinstance(task.request, str) else tree_data(task.request)
        task.turn, task.size = next(self._turns), len(json.dumps([request, task.args]))
        self.unfinished[task.id] = task
        self.size += task.size

    def remove(self, task: QueuedTask) -> None:
        """Forget a task."""
        self.size -= self.unfinished.pop(task.id).size

    def end(self, task: QueuedTask, result: Result) -> None:
        """Keep of a task only how it has ended."""
        self.remove(task)
        text, reason = task.text[:200], (result.reason or "")[:1000]
        self.ended[task.id] = TaskStatus(
            task.id, task.priority, text, "ended", result.status, reason
        )
        if len(self.ended) > MAX_ENDED:
            self.ended.popitem(last=False)

    def in_order(self) -> list[QueuedTask]:
        """Return the unfinished tasks, the next to run first."""
        return sorted(self.unfinished.values(), key=lambda task: (task.rank, task.turn))

    def status_of(self, task: QueuedTask) -> TaskStatus:
        """Return how an unfinished task stands."""
        status = TaskStatus(task.id, task.priority, task.text, "waiting")
        if task.held:
            return status._replace(state="held", reason=task.held)
        return status._replace(state="running") if task is self.running else status


def new_task(
    request: str | Tree, args: Mapping[str, Any] | None, priority: int, id: str, library: Library
) -> QueuedTask:
    """Return a task, or raise InvalidInputError if any part of it is plainly wrong."""
    if id and not _ID.fullmatch(id):
        raise InvalidInputError("a task's id is up to 64 letters, digits and . _ -")
    if type(priority) is not int or abs(priority) >= 2**31:
        raise InvalidInputError("a priority is a whole number that fits 32 bits")
    if args and isinstance(request, str):
        raise InvalidInputError("args fill in a tree's parameters, and an instruction has none")
    if isinstance(request, str):
        check_instruction(request)
    else:
        request = library.converted(require_tree(request))
    values = from_mapping(args or {}, "args").data
    return QueuedTask(id or uuid.uuid4().hex[:12], priority, request, values)
