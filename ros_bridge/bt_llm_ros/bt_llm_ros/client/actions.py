"""A client of an action, with a deadline for every answer.

It speaks to the action's three services itself. rclpy's ActionClient cannot cancel a goal before
it has a handle, cannot give up on a request, and takes a killed server for ready.
"""

import math
import time
import uuid
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.qos import qos_profile_sensor_data
from unique_identifier_msgs.msg import UUID

from bt_llm import Outcome
from bt_llm.robot_api import UnconfirmedStop
from bt_llm_ros.bindings.file import Timeouts
from bt_llm_ros.client.jobs import CANCELLED, Job, Steps
from bt_llm_ros.client.other_goals import OtherGoals
from bt_llm_ros.link import Link

ReadOutcome = Callable[[str, Any], Outcome]  # from a status and a message

_PREEMPTED = "preempted"
_PREFIX_BYTES = 8
_PING_SECONDS = 0.25
_RECENT_SECONDS = 1.0
_MAX_PINGS = 100
_LONE_ANSWERS = 3  # in a row, to show that only one of the listed servers lives
_REPEAT_SECONDS = 2.0  # between requests for a result, at first
_REPEAT_SHARE = 0.1  # and later this share of the wait so far, since the server keeps each request
_FORGOTTEN_SECONDS = 60.0  # a server that has not taken up a goal by then never will
_STATUSES = {
    GoalStatus.STATUS_SUCCEEDED: "succeeded",
    GoalStatus.STATUS_ABORTED: "aborted",
    GoalStatus.STATUS_CANCELED: "canceled",
}


class GoalClient:
    """Sends goals to an action server, and pings it by cancelling a goal that never existed."""

    def __init__(self, link: Link, action_type: Any, name: str, *, is_shared: bool) -> None:
        self.name = name = link.resolve(name)
        self.type = action_type
        parts, node = action_type.Impl, link.node
        self.goals = node.create_client(parts.SendGoalService, f"{name}/_action/send_goal")
        self.results = node.create_client(parts.GetResultService, f"{name}/_action/get_result")
        self.cancels = node.create_client(parts.CancelGoalService, f"{name}/_action/cancel_goal")
        feedback = parts.FeedbackMessage, f"{name}/_action/feedback", self._note_feedback
        node.create_subscription(*feedback, qos_profile_sensor_data, raw=True)
        self._prefix = uuid.uuid4().bytes[:_PREFIX_BYTES]
        self.other_goals = None if is_shared else OtherGoals(link, name, self._prefix)
        self.outages = 0  # after each, it may be another process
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
        if not is_listed or time.monotonic() - self._answered >= _RECENT_SECONDS:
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

    def run(self, job: Job, goal: Any, timeouts: Timeouts, conclude: ReadOutcome) -> Steps:
        """Send the goal and follow it, unless that would take the server from somebody else."""
        if (yield from self._is_taken()):
            return Outcome(_PREEMPTED, f"{self.name} is busy with somebody else's goal")
        if job.cancelled_at is not None:
            return CANCELLED
        return (yield from _Goal(self, job, goal, timeouts).follow(conclude))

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
        self._silent_since = math.inf

    def _drop(self, count: int) -> None:
        for _ in range(count):
            self.cancels.remove_pending_request(self._pings.pop(0)[1])


class _Goal:
    """One goal under way. It owns all its state, so a late answer cannot affect a later goal."""

    def __init__(self, client: GoalClient, job: Job, goal: Any, timeouts: Timeouts) -> None:
        self._client, self._job, self._timeouts = client, job, timeouts
        self._id, self._sent, self._outages = client.new_goal_id(), time.monotonic(), client.outages
        request = client.type.Impl.SendGoalService.Request(goal_id=self._id, goal=goal)
        self._acceptance = client.goals.call_async(request)
        self._results: list[Any] = []  # the futures of each request for the result
        self._calm_since, self._result_asked = self._sent, -math.inf
        self._cancel: Any = None
        self._cancel_sent = -math.inf
        self._fault: Outcome | None = None

    def follow(self, conclude: ReadOutcome) -> Steps:
        """Yield once a tick until the goal has ended, and return its outcome."""
        try:
            while not (answered := [each for each in self._results if each.done()]):
                if self._acceptance.done() and not self._acceptance.result().accepted:
                    return conclude("rejected", self._client.type.Result())
                yield self._step()
        finally:
            self._withdraw()
        response = answered[0].result()
        if response.status not in _STATUSES:
            lost = Outcome("server_lost", f"{self._client.name} no longer knows the goal")
            return self._fault or lost
        status = _STATUSES[response.status]
        if ending := (yield from self._interference(status)):
            return replace(ending, facts=conclude("canceled", response.result).facts)
        outcome = conclude(status, response.result)
        return self._fault if self._fault and outcome.code == "cancelled" else outcome

    def _interference(self, status: str) -> Generator[None, None, Outcome | None]:
        """Return the outcome if somebody else ended the goal, or may have.

        Nav2 takes a new goal by aborting the old one, with a result that a failure can have too.
        """
        other_goals, seconds = self._client.other_goals, self._timeouts.look
        is_unasked = self._job.cancelled_at is None
        cancelled = Outcome(_PREEMPTED, "somebody else cancelled it")
        if status == "canceled" and is_unasked:
            return cancelled
        if status != "aborted" or not other_goals:
            return None
        deadline = time.monotonic() + seconds
        while not other_goals.shows_end_of(self._id):
            if time.monotonic() > deadline:
                silence = (
                    f"{other_goals.topic} did not show in {seconds:g} s whether somebody took over"
                )
                return Outcome("server_lost", f"the goal was aborted, and {silence}")
            yield
        if other_goals.displaced(self._id):
            return Outcome(_PREEMPTED, f"somebody else sent {self._client.name} a goal")
        return cancelled if is_unasked and other_goals.saw_cancel_of(self._id) else None

    def _step(self) -> UnconfirmedStop | None:
        """Check the deadlines, send what is due, and return an unconfirmed stop, if any."""
        client, limits, age = self._client, self._timeouts, time.monotonic() - self._sent
        is_silent = client.ping() > limits.silence
        is_accepted = self._acceptance.done() or self._is_cancelling()
        if client.outages != self._outages:
            self._outages, self._calm_since = client.outages, time.monotonic()
            self._ask_for_result()
        elif (is_accepted or age > _FORGOTTEN_SECONDS) and self._is_result_due():
            self._ask_for_result()
        if is_silent:
            self._give_up("server_lost", f"has not answered for {limits.silence:g} s")
        elif not is_accepted and age > limits.acceptance and self._job.cancelled_at is None:
            self._give_up("not_accepted", f"did not take the goal within {limits.acceptance:g} s")
        if self._job.cancelled_at is not None and (is_accepted or age > limits.acceptance):
            self._ask_to_cancel()
        if is_silent or self._job.is_overdue(limits.cancel):
            late = f"{client.name} did not end the goal within {limits.cancel:g} s of a cancel"
            fault = self._fault or Outcome("not_stopped", late)
            return UnconfirmedStop(str(fault.code), fault.message)
        return None

    def _give_up(self, code: str, what: str) -> None:
        if not self._fault or code == "server_lost":
            self._fault = Outcome(code, f"{self._client.name} {what}")
        self._job.cancel()

    def _is_cancelling(self) -> bool:
        return bool(self._cancel and self._cancel.done() and self._cancel.result().goals_canceling)

    def _is_result_due(self) -> bool:
        """The request is repeated, since a server may be restarted with no ping lost.

        The new process says at once that it has no such goal.
        """
        pause = max(_REPEAT_SECONDS, (self._result_asked - self._calm_since) * _REPEAT_SHARE)
        return time.monotonic() - self._result_asked > pause

    def _ask_for_result(self) -> None:
        self._results.append(self._client.ask_for_result(self._id))
        self._result_asked = time.monotonic()

    def _ask_to_cancel(self) -> None:
        """Repeat the cancel until it is granted: it may be lost, refused or ahead of the goal."""
        if not self._is_cancelling() and time.monotonic() - self._cancel_sent > _RECENT_SECONDS:
            if self._cancel:
                self._client.cancels.remove_pending_request(self._cancel)
            self._cancel, self._cancel_sent = self._client.cancel(self._id), time.monotonic()

    def _withdraw(self) -> None:
        client, goal_id = self._client, self._id
        for future in self._results:
            client.results.remove_pending_request(future)
        if self._cancel:
            client.cancels.remove_pending_request(self._cancel)
        if not self._acceptance.done():  # in case the goal is still on its way
            self._acceptance.add_done_callback(lambda future: client.cancel(goal_id))
