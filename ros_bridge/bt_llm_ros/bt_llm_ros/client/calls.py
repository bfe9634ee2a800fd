"""One call of a skill: the steps of its binding, each sent, tried again and read by its rules."""

import math
import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from bt_llm import InvalidInputError, Outcome
from bt_llm.robot_api import ROBOT_FAULTS, Beliefs, Pose, UnconfirmedStop
from bt_llm_ros.bindings.file import SkillBinding, Step
from bt_llm_ros.bindings.goals import Sources
from bt_llm_ros.bindings.rules import split_negation
from bt_llm_ros.client.actions import GoalClient
from bt_llm_ros.client.jobs import CANCELLED, Job, Steps
from bt_llm_ros.client.location import Locator
from bt_llm_ros.client.reports import Passing, Reporter
from bt_llm_ros.client.sensors import TopicSensors
from bt_llm_ros.client.skills import SkillClient
from bt_llm_ros.client.transforms import NO_TRANSFORM, NoTransform, Transforms
from bt_llm_ros.link import Link

_RETRY_SECONDS = 1.0
_NEVER = math.inf  # the time at which a plain report goes stale


@dataclass(frozen=True)
class Parts:
    """What all calls on one robot share."""

    link: Link
    clients: Mapping[Step, SkillClient]
    beliefs: Beliefs
    reporter: Reporter
    sensors: TopicSensors
    transforms: Transforms | None
    locator: Locator | None
    write_ahead: Callable[[], None]


class SkillCall:
    """Carries out a skill. `receipt` is what a later process needs to find its ROS goal."""

    def __init__(self, parts: Parts, binding: SkillBinding, args: Mapping[str, Any]) -> None:
        self.receipt: dict[str, Any] | None = None
        self._parts, self._binding, self._args = parts, binding, dict(args)
        self._facts: list[str] | None = None  # that the steps so far have reported
        self._failure: Outcome | None = None

    def run(self, job: Job) -> Steps:
        """Wait until it can start, take each step, and confirm a success."""
        parts, binding = self._parts, self._binding
        destination = parts.beliefs.world.destination(binding.name, self._args)
        if early := (yield from self._await_start(job, is_a_trip=bool(destination))):
            return early
        outcome = yield from self._steps(job)
        if outcome.code is not None:
            # Nav2 on Humble and Jazzy has no code for a robot that has lost its pose.
            may_be_lost = destination and outcome.code not in ("cancelled", *ROBOT_FAULTS)
            cause = parts.transforms.why_not_localised() if may_be_lost and parts.transforms else ""
            return Outcome(NO_TRANSFORM, cause, outcome.facts) if cause else outcome
        seconds, locator = binding.timeouts.look, parts.locator
        if (
            destination
            and locator
            and (doubt := (yield from locator.confirm(job, destination, seconds)))
        ):
            return doubt
        return (yield from parts.sensors.confirm(job, binding.name, self._args, outcome, seconds))

    def recover(self, job: Job, receipt: Mapping[str, Any], step: Step) -> Steps:
        """Cancel the ROS goal that an earlier process has sent, and return how the call ended."""
        client, self.receipt = self._parts.clients[step], dict(receipt)
        assert isinstance(client, GoalClient)
        self._facts = receipt["facts"]
        deadline = time.monotonic() + step.timeouts.discovery
        while cause := client.why_not_ready():
            is_late = time.monotonic() > deadline
            yield UnconfirmedStop("server_lost", cause) if is_late else None
        job.cancelled_at = time.monotonic()  # its time to stop begins now
        conclude = partial(self._conclude, job, step)
        outcome = yield from client.take_over(job, receipt["goal"], step.timeouts, conclude)
        self._note_facts(outcome)
        is_over = outcome.code is not None or receipt["is_last"]
        return self._with_facts(outcome if is_over else CANCELLED)

    def _await_start(self, job: Job, *, is_a_trip: bool) -> Generator[None, None, Outcome | None]:
        """Every step's server must be there first, or the skill could get stuck half way."""
        parts, binding = self._parts, self._binding
        for step in binding.steps:
            why_not = parts.clients[step].why_not_ready
            if early := (yield from job.wait_until(why_not, step.timeouts.discovery, "no_server")):
                return early
        if is_a_trip and parts.transforms:
            why_not, seconds = parts.transforms.why_not_localised, binding.timeouts.discovery
            if early := (yield from job.wait_until(why_not, seconds, NO_TRANSFORM)):
                return early
        return (yield from parts.sensors.await_readings(job, binding, self._args))

    def _steps(self, job: Job) -> Steps:
        """Take the steps in order. After a failure, take only those that are owed."""
        # An arm hides the thing that it reaches for, so all steps go by the readings of now.
        readings = {x: self._parts.beliefs.reading(x) for x in self._binding.readings(self._args)}
        done = set[str]()
        for step in self._binding.steps:
            if self._failure and step.owed_after not in done:
                continue
            outcome = yield from self._with_retries(job, step, readings)
            self._note_facts(outcome)
            if outcome.code is None:
                done.add(step.label)
                continue
            if step.label and outcome.code != "cancelled":
                outcome = replace(
                    outcome, message=f"{step.label}: {outcome.message or outcome.code}"
                )
            if step is not self._binding.steps[0] and outcome.code in (
                "no_server",
                "no_data",
                "rejected",
            ):
                outcome = replace(outcome, code="robot_fault")  # those say that nothing has begun
            if outcome.code in ("cancelled", *ROBOT_FAULTS):
                return self._with_facts(outcome)
            self._failure = self._failure or outcome
        return self._with_facts(self._failure or Outcome())

    def _with_retries(self, job: Job, step: Step, readings: Mapping[str, Any]) -> Steps:
        since = None
        while isinstance(outcome := (yield from self._send(job, step, readings)), Passing):
            since = since or time.monotonic()
            if time.monotonic() - since >= outcome.seconds:
                break
            job.feedback, again = f"waiting: {outcome.message}", time.monotonic() + _RETRY_SECONDS
            while job.cancelled_at is None and time.monotonic() < again:
                yield None
        return outcome

    def _send(self, job: Job, step: Step, readings: Mapping[str, Any]) -> Steps:
        client, timeouts = self._parts.clients[step], step.timeouts
        if early := (
            yield from job.wait_until(client.why_not_ready, timeouts.discovery, "no_server")
        ):
            return early
        stamp = self._parts.link.node.get_clock().now().seconds_nanoseconds()
        sources = Sources(self._args, readings.get, stamp, self._in_frame)
        try:
            goal = yield from self._with_transforms(job, step, partial(step.goal.message, sources))
        except InvalidInputError as error:
            return Outcome("error", f"its goal cannot be written: {error}")
        if job.cancelled_at is not None or isinstance(goal, Outcome):
            return goal if job.cancelled_at is None else CANCELLED
        job.before_sending = partial(self._write_receipt, step)
        return (yield from client.run(job, goal, step, partial(self._conclude, job, step)))

    def _write_receipt(self, step: Step, goal_id: str | None) -> Outcome | None:
        is_last = step is self._binding.steps[-1] and not self._failure
        lasting = self._facts and [x for x in self._facts if getattr(x, "until", _NEVER) == _NEVER]
        earlier = self.receipt
        self.receipt = {"step": step.label, "goal": goal_id, "is_last": is_last, "facts": lasting}
        try:
            self._parts.write_ahead()
        except InvalidInputError as error:
            self.receipt = earlier
            return Outcome("error", str(error))
        return None

    def _conclude(self, job: Job, step: Step, status: str, message: Any) -> Steps:
        read = partial(self._parts.reporter.outcome, step, self._args, status, message)
        outcome: Outcome = yield from self._with_transforms(job, step, read)
        return outcome

    def _with_transforms(
        self, job: Job, step: Step, work: Callable[[], Any]
    ) -> Generator[None, None, Any]:
        """Return the work's result once tf has caught up with it, or else a failure."""
        deadline = time.monotonic() + step.timeouts.look
        while True:
            try:
                return work()
            except NoTransform as error:
                if job.cancelled_at is not None:
                    return CANCELLED
                if time.monotonic() > deadline:
                    return Outcome(NO_TRANSFORM, str(error))
            yield

    def _in_frame(self, pose: Pose, frame: str) -> Pose:
        """A thing stays where it is in the world, so the latest transform is the one to use."""
        assert self._parts.transforms
        return self._parts.transforms.in_frame(replace(pose, stamp=(0, 0)), frame)

    def _note_facts(self, outcome: Outcome) -> None:
        if outcome.facts is None:
            return
        news = {split_negation(fact)[0] for fact in outcome.facts}
        earlier = [fact for fact in self._facts or () if split_negation(fact)[0] not in news]
        self._facts = [*earlier, *outcome.facts]

    def _with_facts(self, outcome: Outcome) -> Outcome:
        return Outcome(outcome.code, outcome.message, self._facts)
