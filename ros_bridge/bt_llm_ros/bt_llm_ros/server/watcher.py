"""A client of a running `ros-serve`, for the page that attaches to it."""

import json
import math
import os
import time
from collections.abc import Sequence
from typing import Any

from bt_llm_interfaces.msg import Event as EventMessage
from bt_llm_interfaces.srv import Approve, CancelTask, ListTasks, Recap

from bt_llm import Event, UnreachableError
from bt_llm.robot_api import QueueView, TaskStatus
from bt_llm_ros.link import Link
from bt_llm_ros.server.events import EVENTS_DEPTH

_LIST_SECONDS = 0.25
_ANSWER_SECONDS = 3.0
_TASKS_SHOWN = 20


class Watcher:
    """Follows the node's events and queue. All its methods are for one thread."""

    def __init__(self, name: str, ros_args: Sequence[str]) -> None:
        self._link = Link(f"bt_llm_page_{os.getpid()}", ros_args)
        self._name, node = self._link.resolve(name), self._link.node
        services = {
            Approve: "approve",
            CancelTask: "cancel_task",
            ListTasks: "list_tasks",
            Recap: "recap",
        }
        self._clients = {x: node.create_client(x, f"{name}/{path}") for x, path in services.items()}
        self._heard: list[Any] = []
        node.create_subscription(EventMessage, f"{name}/events", self._keep, EVENTS_DEPTH)
        self._last = 0  # the number of the last event that was handed on
        self._listed_at = -math.inf
        self._listing: Any = None
        self._has_begun = False

    def news(self, seconds: float) -> tuple[list[Event], QueueView]:
        """Wait up to `seconds`, and return the new events and the queue as it is after them."""
        self._link.spin(seconds)
        if not self._listing or time.monotonic() > self._listed_at + _LIST_SECONDS:
            if self._listing and self._listing.last_event > self._last:
                self._last = 0  # those events are overdue, so they will never come
            self._listing = None  # in case the node does not answer
            self._listing, self._listed_at = (
                self._call(ListTasks, limit=_TASKS_SHOWN),
                time.monotonic(),
            )
        events, listing = self._in_order(), self._listing
        # Nobody may approve a proposal whose tree has not been shown yet.
        proposal = listing.proposal_id if listing.last_event <= self._last else ""
        tasks = [
            TaskStatus(x.id, x.priority, x.text, x.state, x.status, x.reason) for x in listing.tasks
        ]
        return events, QueueView(tasks, listing.unfinished, listing.current_id, proposal)

    def approve(self, proposal_id: str, granted: bool) -> bool:
        """Answer a proposal, and return whether it was still waiting."""
        self._listed_at = -math.inf
        return bool(self._call(Approve, proposal_id=proposal_id, granted=granted).was_waiting)

    def cancel(self, task_id: str, *, hold_the_rest: bool) -> None:
        """Cancel a task or, with no id, the one that has its turn."""
        self._listed_at = -math.inf
        self._call(CancelTask, task_id=task_id, hold_the_rest=hold_the_rest)

    def close(self) -> None:
        """Leave ROS. The node goes on."""
        self._link.close()

    def _in_order(self) -> list[Event]:
        """Return the events that follow the last. After a gap, start again from a recap."""
        fresh = [each for each in self._heard if each.number > self._last]
        is_whole = all(x.number == self._last + 1 + index for index, x in enumerate(fresh))
        if self._last and is_whole:
            self._heard, self._last = [], self._last + len(fresh)
            return list(map(_event, fresh))
        recap = self._call(Recap)
        self._last = recap.last_event
        self._heard = [each for each in self._heard if each.number > self._last]
        restart, self._has_begun = [Event("appended", 0, {})] if self._has_begun else [], True
        return [*restart, *map(_event, recap.events)]

    def _keep(self, message: Any) -> None:
        self._heard.append(message)

    def _call(self, service: Any, **fields: Any) -> Any:
        client, deadline = self._clients[service], time.monotonic() + _ANSWER_SECONDS
        answer = None
        while not (answer and answer.done()):
            if time.monotonic() > deadline:
                if answer:
                    client.remove_pending_request(answer)
                raise UnreachableError(f"no `bt-llm ros-serve` answers at {self._name}")
            if not answer and client.service_is_ready():
                answer = client.call_async(service.Request(**fields))
            self._link.spin(0.02)
        return answer.result()


def _event(message: Any) -> Event:
    return Event(message.kind, message.time, json.loads(message.data))
