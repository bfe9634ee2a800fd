"""`bt-llm check --robot ros --live`: whether each binding works. Nothing is sent that moves."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from lifecycle_msgs.srv import GetState
from rclpy.qos import DurabilityPolicy

from bt_llm.robot_api import Pose
from bt_llm_ros.bindings.file import Step, TopicBinding
from bt_llm_ros.client import diagnosis
from bt_llm_ros.client.robot import RosRobot
from bt_llm_ros.client.transforms import NoTransform
from bt_llm_ros.messages.reading import field_at, header_at, stamp_of

_FUTURE_SECONDS = 1.0  # by which a stamp may be ahead of our clock
_KEPT_MESSAGES = 30


class Finding(NamedTuple):
    """How one binding stands."""

    binding: str
    interface: str
    problem: str | None


def check_live(robot: RosRobot) -> list[Finding]:
    """Try each binding until it works, for as long as a run would wait."""
    checks = dict(_checks(robot))
    problems: dict[tuple[str, str], str | None] = dict.fromkeys(checks, "")
    deadline = time.monotonic() + robot.bindings.timeouts.discovery
    while time.monotonic() < deadline and any(each is not None for each in problems.values()):
        robot.link.spin_for(0.1, step=0.02)
        problems = {key: old if old is None else checks[key]() for key, old in problems.items()}
    return [Finding(*key, problem) for key, problem in problems.items()]


def _checks(robot: RosRobot) -> Iterator[tuple[tuple[str, str], Callable[[], str | None]]]:
    link, bindings, transforms = robot.link, robot.bindings, robot.transforms
    if link.node.get_parameter("use_sim_time").value:
        yield (
            ("the clock", link.resolve("/clock")),
            lambda: None if link.clock.has_time else "it gives no time",
        )
    if transforms and bindings.frames.robot and bindings.frames.world:
        yield (
            ("the robot's pose", transforms.topic),
            partial(_no_pose, robot, bindings.frames.world),
        )
    for skill in bindings.skills.values():
        for step in skill.steps:
            key = (
                " ".join(filter(None, ["skill", skill.name, step.label])),
                robot.clients[step].name,
            )
            is_heard = step.kind == "listen"
            yield (
                key,
                _Messages(robot, step, step.timeouts.look).problem
                if is_heard
                else _Server(robot, step).problem,
            )
    for topic in bindings.topics:
        yield (
            (f"topic {topic.key}", link.resolve(topic.name)),
            _Messages(robot, topic, topic.stale_after).problem,
        )


def _no_pose(robot: RosRobot, frame: str) -> str | None:
    assert robot.transforms
    try:
        robot.transforms.robot_pose(frame)
    except NoTransform as error:
        return str(error)
    return None


class _Server:
    """Checks that a step's server answers, and that its node is active if it has a lifecycle."""

    def __init__(self, robot: RosRobot, step: Step) -> None:
        self._robot, self._step, self._client = robot, step, robot.clients[step]
        self._state: Any = None  # the client of the node's get_state
        self._answer: Any = None
        self._label = "not known"

    def problem(self) -> str | None:
        robot, frame = self._robot, self._step.goal.frame
        if cause := self._client.why_not_ready():
            return cause
        sources = {*self._step.goal.constant_frames, robot.bindings.frames.world or frame}
        try:
            if frame and robot.transforms:
                for source in sorted(sources):
                    robot.transforms.in_frame(Pose(source, (0, 0, 0)), frame)
        except NoTransform as error:
            return str(error)
        return self._inactivity() if self._step.kind == "action" else None

    def _inactivity(self) -> str | None:
        node = self._robot.link.node
        if not self._state:
            owners = node.get_publishers_info_by_topic(f"{self._client.name}/_action/status")
            names = (f"{x.node_namespace.rstrip('/')}/{x.node_name}/get_state" for x in owners)
            if not (
                name := next(filter(dict(node.get_service_names_and_types()).get, names), None)
            ):
                return None
            self._state = node.create_client(GetState, name)
        if self._answer and self._answer.done():
            self._label = self._answer.result().current_state.label
        self._answer = self._state.call_async(GetState.Request())
        return (
            None
            if self._label == "active"
            else f"its node's state is {self._label}, and not active"
        )


class _Messages:
    """Checks that a topic's messages come, are fresh, fit their ranges and can be transformed."""

    def __init__(self, robot: RosRobot, binding: Step | TopicBinding, lifetime: float) -> None:
        self._robot, self._binding, self._lifetime = robot, binding, lifetime
        self._heard: deque[tuple[Any, float]] = deque(maxlen=_KEPT_MESSAGES)  # with its age then
        self._quiet_until = time.monotonic() + min(robot.bindings.timeouts.discovery / 2, 2)
        robot.link.node.create_subscription(binding.type, binding.name, self._keep, binding.qos)

    def problem(self) -> str | None:
        link, binding = self._robot.link, self._binding
        if self._heard:
            # The oldest too, since the transform for the newest may not have come yet.
            return self._fault(*self._heard[0]) and self._fault(*self._heard[-1])
        if cause := diagnosis.no_publisher(
            link.node, link.resolve(binding.name), binding.type, binding.qos
        ):
            return cause
        is_latched = binding.qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        may_be_quiet = self._lifetime == math.inf and not is_latched
        return (
            None if may_be_quiet and time.monotonic() > self._quiet_until else "it gives no message"
        )

    def _keep(self, message: Any) -> None:
        clock, stamp = self._robot.link.clock, stamp_of(message)
        self._heard.append((message, clock.now() - clock.time_of(stamp) if stamp else 0))

    def _fault(self, message: Any, age: float) -> str | None:
        if age > self._lifetime or age < -_FUTURE_SECONDS:
            when = f"{age:.1f} s old" if age > 0 else f"{-age:.1f} s ahead"
            return f"its stamps are {when}; do the clocks and use_sim_time agree?"
        for rule in self._binding.rules:
            if excess := next((x for x in rule.measures if x.exceeds_range(message)), None):
                return f"it gives {excess.describe_excess(message)}"
        try:
            for header in filter(
                None, map(partial(header_at, message), self._pose_fields(message))
            ):
                stamp = header.stamp.sec, header.stamp.nanosec
                if self._robot.transforms:
                    self._robot.transforms.in_the_world(
                        Pose(header.frame_id, (0, 0, 0), stamp=stamp)
                    )
        except NoTransform as error:
            return str(error)
        return None

    def _pose_fields(self, message: Any) -> Iterator[str]:
        for rule in self._binding.rules:
            yield from (measure.field for measure in rule.measures if measure.is_a_pose)
            if rule.detections:
                field = rule.detections.field
                yield f"{field}.0" if field_at(message, field) else field
