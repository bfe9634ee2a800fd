"""Keeping the belief, the queue and the actions under way in a file, and going on from one."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from bt_llm.engine.tasks import MAX_ENDED, QueuedTask, TaskList, TaskStatus
from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.files.documents import from_mapping
from bt_llm.language.files.schemas import VERSION
from bt_llm.language.files.state_file import StateFile
from bt_llm.language.names import short_list
from bt_llm.language.trees import Node, Tree
from bt_llm.language.trees.tree_file import read_tree, tree_data
from bt_llm.runtime.belief.knowledge import LeftBehind
from bt_llm.runtime.belief.saving import belief_data, restore_belief
from bt_llm.runtime.execution.call import Call
from bt_llm.runtime.execution.executor import Executor
from bt_llm.runtime.task.checkpoint import Checkpoint

_RESTARTED = "This task was unfinished when bt-llm last stopped."


class _Written(NamedTuple):
    text: str
    checkpoint: Checkpoint | None  # that it was written from
    may_change: bool  # as soon as one of its steps ends


class StateKeeper:
    """Writes one engine's state. docs/reference/queue.md describes the file."""

    def __init__(self, file: StateFile, executor: Executor, tasks: TaskList) -> None:
        self.file = file
        self._executor, self._knowledge, self._tasks = executor, executor.knowledge, tasks
        # Most tasks of a long queue are as they were at the last write.
        self._written: dict[QueuedTask, _Written] = {}
        self._ended_text = lru_cache(maxsize=2 * MAX_ENDED)(lambda x: json.dumps(_ended_data(x)))

    def save(self, to_put_back: LeftBehind) -> None:
        """Write the state as it is now. It raises InvalidInputError if that fails."""
        tasks, remote = self._tasks.in_order(), self._executor.remote
        self._written = {task: self._text_of(task) for task in tasks}
        head = {
            "state": "bt-llm",
            "version": VERSION,
            "domain": self._knowledge.scene.domain.name,
            "belief": belief_data(self._knowledge, self._knowledge.left_behind | to_put_back),
            "robot": remote and remote.notes,
            "told": list(self._executor.sensors.told),
            "actions": [
                {
                    "skill": call.action.skill.name,
                    "args": dict(call.action.args),
                    "receipt": remote and remote.receipt(call.action.skill.name, call.action.args),
                }
                for call in self._executor.under_way
            ],
        }
        lists = {
            "tasks": (each.text for each in self._written.values()),
            "ended": map(self._ended_text, self._tasks.ended.values()),
        }
        members = [f'"{key}": {json.dumps(value)}' for key, value in head.items()]
        members += (f'"{key}": [\n' + ",\n".join(rows) + "\n]" for key, rows in lists.items())
        self.file.write("{" + ",\n".join(members) + "}\n")

    def restore(self) -> None:
        """Take up what the file has: believe it, stop its actions, and hold its tasks."""
        if not (document := self.file.read()):
            return
        data, knowledge, say = document.data, self._knowledge, self._executor.events.say
        if data["domain"] != knowledge.scene.domain.name:
            cause = f"this state is of the domain {data['domain']}; name another file, or delete it"
            raise document.error((), cause)
        dropped = restore_belief(knowledge, data["belief"])
        for texts in data["told"]:
            with document.at("told"):
                knowledge.observe(knowledge.read(texts))
        if self._executor.remote:
            self._executor.remote.notes = data["robot"]
        calls = []
        for index, entry in enumerate(data["actions"]):
            with document.at("actions", index):
                action = knowledge.scene.checked_action(entry["skill"], entry["args"])
            calls.append(Call(action, action, deadline=0))
        for index, entry in enumerate(data["tasks"]):
            with document.at("tasks", index):
                self._tasks.put(_read_task(entry, calls))
        if begun := next((x for x in self._tasks.in_order() if x.checkpoint), None):
            begun.cut_short = calls
        for entry in data["ended"]:
            self._tasks.ended[entry["id"]] = TaskStatus(state="ended", **entry)
        if not any(task.checkpoint for task in self._tasks.unfinished.values()):
            knowledge.assume(knowledge.situation().without_robot_location().belief)
        for call, entry in zip(calls, data["actions"], strict=True):
            self._executor.adopt(call, entry["receipt"])
        say(f"Going on from the state in {self.file.path}.")
        if dropped:
            say(dropped)
        if calls:
            say(f"Under way at the last stop: {short_list(str(call.action) for call in calls)}.")

    def _text_of(self, task: QueuedTask) -> _Written:
        written = self._written.get(task)
        if written and written.checkpoint is task.checkpoint and not written.may_change:
            return written
        text = json.dumps(_task_data(task, self._executor.under_way))
        return _Written(text, task.checkpoint, bool(task.checkpoint and task.checkpoint.steps))


def _task_data(task: QueuedTask, under_way: list[Call]) -> dict[str, Any]:
    request = task.request
    data: dict[str, Any] = {"id": task.id, "priority": task.priority}
    if isinstance(request, str):
        data["instruction"] = request
    else:
        data |= {"tree": tree_data(request), "args": task.args}
    if task.checkpoint:
        checkpoint = task.checkpoint.without_finished_steps()
        nodes = list(checkpoint.rest.root.walk())
        data["progress"] = {
            "rest": tree_data(checkpoint.rest),
            "steps": [
                {"node": nodes.index(node), "action": under_way.index(call)}
                for call, node in checkpoint.steps.items()
                if node in nodes and call in under_way
            ],
            "reached": [{"goal": str(x), "lasts": lasts} for x, lasts in checkpoint.reached],
            "undone": list(checkpoint.undone),
            "missed": list(checkpoint.missed),
            "owed": list(map(str, checkpoint.owed)),
            "place": checkpoint.place,
        }
    return data


def _ended_data(status: TaskStatus) -> dict[str, Any]:
    return {key: value for key, value in status._asdict().items() if key != "state"}


def _read_task(entry: Mapping[str, Any], calls: list[Call]) -> QueuedTask:
    request = entry.get("instruction") or _read_tree(entry["tree"])
    task = QueuedTask(
        entry["id"], entry["priority"], request, entry.get("args", {}), held=_RESTARTED
    )
    if progress := entry.get("progress"):
        rest = _read_tree(progress["rest"])
        nodes, steps = list(rest.root.walk()), dict[Call, Node]()
        for step in progress["steps"]:
            if step["node"] >= len(nodes) or step["action"] >= len(calls):
                raise InvalidInputError("its steps do not fit its tree and the actions")
            steps[calls[step["action"]]] = nodes[step["node"]]
        task.checkpoint = Checkpoint(
            rest,
            tuple((parse_condition(x["goal"]), x["lasts"]) for x in progress["reached"]),
            tuple(progress["undone"]),
            tuple(progress["missed"]),
            tuple(map(parse_condition, progress["owed"])),
            steps,
            progress["place"],
        )
    return task


def _read_tree(data: Mapping[str, Any]) -> Tree:
    return read_tree(from_mapping(data, "the task"))
