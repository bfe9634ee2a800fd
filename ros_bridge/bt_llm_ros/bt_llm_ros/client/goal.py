"""One ROS goal under way, with a deadline for every answer."""

from __future__ import annotations

import math
import time
from collections.abc import Generator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from action_msgs.msg import GoalStatus

from bt_llm import Outcome
from bt_llm.robot_api import UnconfirmedStop
from bt_llm_ros.bindings.file import Timeouts
from bt_llm_ros.client.jobs import Job, ReadOutcome, Steps
from bt_llm_ros.messages.reading import text_of

if TYPE_CHECKING:
    from bt_llm_ros.client.actions import GoalClient

PREEMPTED = "preempted"

_CANCEL_SECONDS = 1.0  # between requests to cancel
_FEEDBACK_SECONDS = 0.5  # between readings of it, since Nav2 sends it 100 times a second
_REPEAT_SECONDS = 2.0  # between requests for a result, at first
_REPEAT_SHARE = 0.1  # and later this share of the wait so far, since the server keeps each request
_FORGOTTEN_SECONDS = 60.0  # a server that has not taken up a goal by then never will
_STATUSES = {
    GoalStatus.STATUS_SUCCEEDED: "succeeded",
    GoalStatus.STATUS_ABORTED: "aborted",
    GoalStatus.STATUS_CANCELED: "canceled",
}


class SentGoal:
    """It owns all its state, so a late answer cannot affect a later goal."""

    def __init__(
        self, client: GoalClient, job: Job, goal_id: Any, acceptance: Any, timeouts: Timeouts
    ) -> None:
        """`acceptance` is the future of the server's answer, or None if another process had it."""
        self._client, self._job, self._timeouts = client, job, timeouts
        self._id, self._sent, self._outages = goal_id, time.monotonic(), client.outages
        self._acceptance = acceptance
        self._feedback_read = -math.inf
        self._results: list[Any] = []  # the futures of each request for the result
        self._calm_since, self._result_asked = self._sent, -math.inf
        self._cancel: Any = None
        self._cancel_sent = -math.inf
        self._fault: Outcome | None = None
        self._is_withdrawn = False
        if acceptance:
            acceptance.add_done_callback(self._on_answer)

    def follow(self, conclude: ReadOutcome, feedback: str = "") -> Steps:
        """Yield once a tick until the goal has ended, and return its outcome."""
        try:
            while not (answered := [each for each in self._results if each.done()]):
                answer = self._acceptance and self._acceptance.result()
                if answer and not answer.accepted:
                    return (yield from conclude("rejected", self._client.type.Result()))
                if feedback:
                    self._read_feedback(feedback)
                yield self._step()
        finally:
            self._withdraw()
        response = answered[0].result()
        if response.status not in _STATUSES:
            lost = Outcome("server_lost", f"{self._client.name} no longer knows the goal")
            return self._fault or lost
        status = _STATUSES[response.status]
        if ending := (yield from self._interference(status)):
            return replace(ending, facts=(yield from conclude("canceled", response.result)).facts)
        outcome = yield from conclude(status, response.result)
        return self._fault if self._fault and outcome.code == "cancelled" else outcome

    def _interference(self, status: str) -> Generator[None, None, Outcome | None]:
        """Return the outcome if somebody else ended the goal, or may have.

        Nav2 takes a new goal by aborting the old one, with a result that a failure can have too.
        """
        other_goals, seconds = self._client.other_goals, self._timeouts.look
        is_unasked = self._job.cancelled_at is None
        cancelled = Outcome(PREEMPTED, "somebody else cancelled it")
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
            return Outcome(PREEMPTED, f"somebody else sent {self._client.name} a goal")
        return cancelled if is_unasked and other_goals.saw_cancel_of(self._id) else None

    @property
    def _is_answered(self) -> bool:
        return not self._acceptance or self._acceptance.done()

    def _read_feedback(self, template: str) -> None:
        is_due = time.monotonic() - self._feedback_read > _FEEDBACK_SECONDS
        if is_due and (message := self._client.take_feedback(self._id)) is not None:
            self._job.feedback, self._feedback_read = text_of(template, message), time.monotonic()

    def _step(self) -> UnconfirmedStop | None:
        """Check the deadlines, send what is due, and return an unconfirmed stop, if any."""
        client, limits, age = self._client, self._timeouts, time.monotonic() - self._sent
        is_silent = client.ping() > limits.silence
        is_accepted = self._is_answered or self._is_cancelling()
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
        if not self._is_cancelling() and time.monotonic() - self._cancel_sent > _CANCEL_SECONDS:
            if self._cancel:
                self._client.cancels.remove_pending_request(self._cancel)
            self._cancel, self._cancel_sent = self._client.cancel(self._id), time.monotonic()

    def _withdraw(self) -> None:
        client = self._client
        for future in self._results:
            client.results.remove_pending_request(future)
        if self._cancel:
            client.cancels.remove_pending_request(self._cancel)
        self._is_withdrawn = True

    def _on_answer(self, acceptance: Any) -> None:
        """Ask for the result without waiting for a tick, or cancel a goal that came too late."""
        if self._is_withdrawn:
            self._client.cancel(self._id)
        elif acceptance.result().accepted:
            self._ask_for_result()
