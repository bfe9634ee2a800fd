"""One call of a skill: the steps of its binding, each sent, tried again and read by its rules."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from bt_llm import InvalidInputError, Outcome
from bt_llm.robot_api import ROBOT_FAULTS, Beliefs, Pose, UnconfirmedStop, call_text
from bt_llm_ros.bindings.file import SkillBinding, Step
from bt_llm_ros.bindings.goals import NoEntry, Sources
from bt_llm_ros.bindings.rules import split_negation
from bt_llm_ros.client.actions import GoalClient
from bt_llm_ros.client.jobs import CANCELLED, Job, Steps
from bt_llm_ros.client.location import Locator
from bt_llm_ros.client.owed import Debt, OwedSteps
from bt_llm_ros.client.reports import Passing, Reporter
from bt_llm_ros.client.sensors import TopicSensors
from bt_llm_ros.client.skills import SkillClient
from bt_llm_ros.client.transforms import NO_TRANSFORM, NoTransform, Transforms
from bt_llm_ros.link import Link

_RETRY_SECONDS = 1.0
_ROBOT_FAULT = "robot_fault"
_UNSTARTED = ("no_server", "no_data", "rejected")  # the engine takes these to change nothing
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
    owed: OwedSteps
    await_discovery: Callable[[], Iterator[None]]
    write_ahead: Callable[[], None]


class SkillCall:
    """Carries out a skill, or finds out how one ended that an earlier process had begun."""

    def __init__(self, parts: Parts, binding: SkillBinding, args: Mapping[str, Any]) -> None:
        self._parts, self._binding, self._args = parts, binding, dict(args)
        self._destination = parts.beliefs.world.destination(binding.name, args)
        self._facts: list[str] | None = None  # that the steps so far have reported
        self._failure: Outcome | None = None
        self._receipt: dict[str, Any] | None = None
        self._paying: SkillCall | None = None  # for an earlier call's step, before its own
        self._is_whole = True  # and not just one step that was owed

    @property
    def receipt(self) -> dict[str, Any] | None:
        """Which step was sent last, with the id of its ROS goal."""
        return self._receipt or (self._paying.receipt if self._paying else None)

    def run(self, job: Job, debts: Sequence[Debt]) -> Steps:
        """Wait until it can start, take the steps that are owed and its own, and confirm."""
        transforms = self._parts.transforms
        if early := (yield from self._pay(job, debts)) or (yield from self._await_start(job)):
            return early
        outcome = yield from self._steps(job)
        if outcome.code is None:
            return (yield from self._confirm(job, outcome))
        # Nav2 on Humble and Jazzy has no code for a robot that has lost its pose.
        may_be_lost = self._destination and outcome.code not in ("cancelled", *ROBOT_FAULTS)
        cause = transforms.why_not_localised() if may_be_lost and transforms else None
        return Outcome(NO_TRANSFORM, cause, outcome.facts) if cause else outcome

    def recover(self, job: Job, receipt: Mapping[str, Any], step: Step) -> Steps:
        """Cancel the ROS goal that an earlier process has sent, and return how the call ended."""
        client, self._receipt = self._parts.clients[step], dict(receipt)
        assert isinstance(client, GoalClient)
        self._facts = receipt.get("facts")
        deadline = time.monotonic() + step.timeouts.discovery
        while cause := client.why_not_ready():
            is_late = time.monotonic() > deadline
            yield UnconfirmedStop("server_lost", cause) if is_late else None
        job.cancelled_at = time.monotonic()  # its time to stop begins now
        conclude = partial(self._conclude, job, step)
        outcome = yield from client.take_over(job, receipt["goal"], step.timeouts, conclude)
        self._note_facts(outcome)
        if outcome.code is not None or not receipt.get("is_last"):
            return self._with_facts(CANCELLED if outcome.code is None else outcome)
        yield from self._parts.await_discovery()  # or no sensor would be there to disagree
        job.cancelled_at = None  # nothing moves, so the sensors may have their time
        if receipt.get("has_pose") and self._destination and (tf := self._parts.transforms):
            tf.expect_robot()  # its result may have come before the first transform
            seconds = step.timeouts.discovery
            if doubt := (yield from job.wait_until(tf.why_not_localised, seconds, NO_TRANSFORM)):
                return doubt
        return (yield from self._confirm(job, self._with_facts(outcome)))

    def _pay(
        self, job: Job, debts: Sequence[Debt]
    ) -> Generator[UnconfirmedStop | None, None, Outcome | None]:
        for skill, args, step in debts:
            self._paying = call = SkillCall(self._parts, skill, args)
            call._is_whole = False
            outcome = yield from call._with_retries(job, step, {})
            if outcome.code == "cancelled":
                return CANCELLED
            if outcome.code is not None:
                what = f"the step {step.label} that {call_text(skill.name, args)} still owes"
                return Outcome(
                    _ROBOT_FAULT, f"{what} has failed: {outcome.message or outcome.code}"
                )
            self._parts.owed.settle(step)
        return None

    def _confirm(self, job: Job, outcome: Outcome) -> Steps:
        """Return a success once the robot's pose and its topics agree with it."""
        locator, place, seconds = (
            self._parts.locator,
            self._destination,
            self._binding.timeouts.look,
        )
        if place and locator and (doubt := (yield from locator.confirm(job, place, seconds))):
            return doubt
        skill, sensors = self._binding.name, self._parts.sensors
        return (yield from sensors.confirm(job, skill, self._args, outcome, seconds))

    def _await_start(self, job: Job) -> Generator[None, None, Outcome | None]:
        """Every step's server must be there first, or the skill could get stuck half way."""
        parts, binding = self._parts, self._binding
        for step in binding.steps:
            why_not = parts.clients[step].why_not_ready
            if early := (yield from job.wait_until(why_not, step.timeouts.discovery, "no_server")):
                return early
        if self._destination and parts.transforms:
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
            owed = self._parts.owed.incur(self._binding, self._args, step)
            outcome = yield from self._with_retries(job, step, readings)
            self._note_facts(outcome)
            if outcome.code is None:
                done.add(step.label)
                self._parts.owed.settle(step)
                continue
            outcome = self._as_the_skills(outcome, step)
            if outcome.code in ("cancelled", *ROBOT_FAULTS):
                return self._with_facts(outcome)
            self._parts.owed.settle(*owed)
            self._failure = self._failure or outcome
        return self._with_facts(self._failure or Outcome())

    def _as_the_skills(self, failure: Outcome, step: Step) -> Outcome:
        """Return a step's failure with its name, and with no claim that nothing has begun."""
        if not step.label or failure.code == "cancelled":
            return failure
        has_begun = step is not self._binding.steps[0] and failure.code in _UNSTARTED
        message = f"{step.label}: {failure.message or failure.code}"
        return Outcome(_ROBOT_FAULT if has_begun else failure.code, message)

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
        except NoEntry as error:  # as for a place that was told to the engine, and never taught
            return Outcome("rejected", str(error))
        except InvalidInputError as error:
            return Outcome("error", f"its goal cannot be written: {error}")
        if job.cancelled_at is not None or isinstance(goal, Outcome):
            return goal if job.cancelled_at is None else CANCELLED
        job.before_sending = partial(self._write_receipt, step)
        return (yield from client.run(job, goal, step, partial(self._conclude, job, step)))

    def _write_receipt(self, step: Step, goal_id: str | None) -> Outcome | None:
        facts = self._facts and [x for x in self._facts if getattr(x, "until", _NEVER) == _NEVER]
        is_last = self._is_whole and step is self._binding.steps[-1] and not self._failure
        what = {"skill": self._binding.name, "args": self._args, "step": step.label}
        earlier = self._receipt
        self._receipt = {**what, "goal": goal_id, "is_last": is_last, "facts": facts}
        self._receipt["has_pose"] = bool((tf := self._parts.transforms) and tf.has_robot)
        try:
            self._parts.write_ahead()
        except InvalidInputError as error:
            self._receipt = earlier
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
