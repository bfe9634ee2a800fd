"""A client of an action, with a deadline for every answer.

It speaks to the action's three services itself. rclpy's ActionClient cannot cancel a goal before
it has a handle, cannot give up on a request, and takes a killed server for ready.
"""

import math
import time
import uuid
from collections.abc import Generator
from typing import Any

from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from unique_identifier_msgs.msg import UUID

from bt_llm import Outcome
from bt_llm_ros.bindings.file import Step, Timeouts
from bt_llm_ros.client import diagnosis
from bt_llm_ros.client.goal import PREEMPTED, SentGoal
from bt_llm_ros.client.jobs import CANCELLED, Job, ReadOutcome, Steps
from bt_llm_ros.client.other_goals import OtherGoals
from bt_llm_ros.link import Link

_PREFIX_BYTES = 8
_PING_SECONDS = 0.25
_RECENT_SECONDS = 1.0
_MAX_PINGS = 100
_LONE_ANSWERS = 3  # in a row, to show that only one of the listed servers lives


class GoalClient:
    """Sends goals to an action server, and pings it by cancelling a goal that never existed."""

    def __init__(self, link: Link, action_type: Any, name: str, *, is_shared: bool) -> None:
        self.name = name = link.resolve(name)
        self.type = action_type
        parts, node = action_type.Impl, link.node
        self.goals = node.create_client(parts.SendGoalService, f"{name}/_action/send_goal")
        self.results = node.create_client(parts.GetResultService, f"{name}/_action/get_result")
        self.cancels = node.create_client(parts.CancelGoalService, f"{name}/_action/cancel_goal")
        feedback = f"{name}/_action/feedback"
        link.poll(parts.FeedbackMessage, feedback, self._note_feedback, qos_profile_sensor_data)
        link.quiet.add(self.goals)
        self._prefix = uuid.uuid4().bytes[:_PREFIX_BYTES]
        self.other_goals = None if is_shared else OtherGoals(link, name, self._prefix)
        self.outages = 0  # after each, it may be another process
        self._feedback: bytes | None = None  # decoded only when it is shown
        self._pings: list[tuple[float, Any]] = []
        self._pinged = self._answered = -math.inf
        self._silent_since = math.inf
        self._node, self._listed, self._lone_answers = node, 0, 0
        self._find_request = self.cancels.get_pending_request
        self.cancels.get_pending_request = self._count_answer

    def why_not_ready(self) -> str | None:
        """Return why no goal may be sent now, or None. Two servers would both carry it out."""
        services = (self.goals, self.results, self.cancels)
        if is_listed := all(service.service_is_ready() for service in services):
            self.ping()
        if not is_listed:
            return diagnosis.no_server(self._node, self.name, self.type, is_action=True)
        if time.monotonic() - self._answered >= _RECENT_SECONDS:
            return f"nobody answers at {self.name}"
        if (listed := self._node.count_publishers(f"{self.name}/_action/status")) != self._listed:
            self._listed, self._lone_answers = listed, 0
        if self.other_goals and not listed:
            return f"{self.other_goals.topic} has no publisher"
        if listed > 1 and self._lone_answers < _LONE_ANSWERS:  # a killed one stays listed a while
            return f"more than one server answers at {self.name}"
        return None

    def ping(self) -> float:
        """Send a ping if one is due, and return the seconds that pings have gone unanswered."""
        now = time.monotonic()
        if answers := [sent for sent, future in self._pings if future.done()]:
            self.outages += any(sent < answers[-1] and not f.done() for sent, f in self._pings)
            self._answered, self._silent_since = answers[-1], math.inf
            self._drop(sum(sent <= answers[-1] for sent, _ in self._pings))
        if now - self._pinged >= _PING_SECONDS:
            self._drop(len(self._pings) - _MAX_PINGS)
            self._pings.append((now, self.cancel(self.new_goal_id())))
            self._pinged, self._silent_since = now, min(self._silent_since, now)
        return now - self._silent_since

    def cancel(self, goal_id: Any) -> Any:
        """Ask the server to cancel a goal, and return the future of its answer."""
        request = self.type.Impl.CancelGoalService.Request()
        request.goal_info.goal_id = goal_id
        return self.cancels.call_async(request)

    def run(self, job: Job, goal: Any, step: Step, conclude: ReadOutcome) -> Steps:
        """Send the goal and follow it, unless that would take the server from somebody else."""
        if (yield from self._is_taken()):
            return Outcome(PREEMPTED, f"{self.name} is busy with somebody else's goal")
        if job.cancelled_at is not None:
            return CANCELLED
        goal_id = self.new_goal_id()
        if failure := job.before_sending(bytes(goal_id.uuid).hex()):
            return failure
        request = self.type.Impl.SendGoalService.Request(goal_id=goal_id, goal=goal)
        sent = SentGoal(self, job, goal_id, self.goals.call_async(request), step.timeouts)
        return (yield from sent.follow(conclude, step.feedback))

    def take_over(self, job: Job, key: str, timeouts: Timeouts, conclude: ReadOutcome) -> Steps:
        """Follow a goal that an earlier process has sent, by the id that it noted."""
        goal_id = UUID(uuid=list(bytes.fromhex(key)))
        if self.other_goals:  # a slow server may take it up only after it has denied all knowledge
            self.other_goals.adopt(bytes.fromhex(key), lambda: self.cancel(goal_id))
        return (yield from SentGoal(self, job, goal_id, None, timeouts).follow(conclude))

    def take_feedback(self, goal_id: Any) -> Any:
        """Return the latest feedback if it is new and of this goal, or else None."""
        raw, self._feedback = self._feedback, None
        message = raw and deserialize_message(raw, self.type.Impl.FeedbackMessage)
        is_its = message and bytes(message.goal_id.uuid) == bytes(goal_id.uuid)
        return message.feedback if message and is_its else None

    def new_goal_id(self) -> Any:
        """Return a random id, whose prefix marks the goal as ours on the status topic."""
        return UUID(uuid=list(self._prefix + uuid.uuid4().bytes[_PREFIX_BYTES:]))

    def ask_for_result(self, goal_id: Any) -> Any:
        """Return a result's future, which completes at once unless the goal is under way."""
        return self.results.call_async(self.type.Impl.GetResultService.Request(goal_id=goal_id))

    def _is_taken(self) -> Generator[None, None, bool]:
        """Return whether another's goal is under way.

        The server is asked too, since the last status may be that of a process that has died.
        """
        while self.other_goals and (listed := self.other_goals.under_way()):
            results = [self.ask_for_result(UUID(uuid=list(key))) for key in listed]
            deadline = time.monotonic() + _RECENT_SECONDS
            while not all(result.done() for result in results) and time.monotonic() < deadline:
                yield
            if unanswered := [result for result in results if not result.done()]:
                for result in unanswered:
                    self.results.remove_pending_request(result)
                return True
            if set(self.other_goals.under_way()) <= set(listed):
                break
        return False

    def _count_answer(self, sequence_number: int) -> Any:
        """Count answers in a row that came only once, since a second shows a second server.

        It wraps rclpy's look-up of an answer's request, as rclpy drops a second answer silently.
        """
        earlier, self._lone_answers = self._lone_answers, 0
        request = self._find_request(sequence_number)
        self._lone_answers = 0 if request.done() else earlier + 1
        return request

    def _note_feedback(self, message: bytes) -> None:
        self._silent_since, self._feedback = math.inf, message

    def _drop(self, count: int) -> None:
        for _ in range(count):
            self.cancels.remove_pending_request(self._pings.pop(0)[1])
