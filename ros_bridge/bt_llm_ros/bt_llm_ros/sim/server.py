"""`bt-llm ros-sim`: a world's true state behind the interfaces that a real robot has."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from bt_llm_interfaces.action import Pick, Place, Skill
from bt_llm_interfaces.msg import Facts
from rclpy.action import ActionServer, CancelResponse
from rosgraph_msgs.msg import Clock

from bt_llm import Activity, InvalidInputError, Outcome
from bt_llm.robot_api import Pose, SimulatedWorld, call_text, signals_deferred
from bt_llm_ros.link import Link
from bt_llm_ros.messages.reading import pose_at
from bt_llm_ros.messages.types import interface
from bt_llm_ros.messages.writing import build
from bt_llm_ros.sim import defaults
from bt_llm_ros.sim.camera import Camera

_BUSY_SECONDS = 0.005
_FRAME_SECONDS = 0.05
_ARRIVAL_METRES = 0.5
_GRASP_METRES = 0.05
_NAV2_CODES = {"": 0, "cancelled": 0, "blocked": 208}  # 208 is NO_VALID_PATH
_NAV2_UNKNOWN_ERROR = 9000

SkillRequest = tuple[str, Mapping[str, Any]]


@dataclass
class _Running:
    handle: Any
    type: Any
    text: str
    activity: Activity


class SimServer:
    """Serves the simulator's skills as actions, and publishes its facts, detections and clock.

    Time passes `speed` times as fast while a skill runs, and at the wall's pace between. The
    world's own time, which its faults go by, starts with the first goal.
    """

    def __init__(
        self,
        link: Link,
        simulator: SimulatedWorld,
        places: Mapping[str, Pose],
        *,
        speed: float,
        say: Callable[[str], None],
    ) -> None:
        self._simulator = simulator
        self._link, self._places, self._speed, self._say = link, places, speed, say
        self._running: list[_Running] = []
        self._waited, self._has_begun, self._framed = 0.0, False, 0.0
        self._stepped = time.monotonic()
        node = link.node
        self._clock = node.create_publisher(Clock, "clock", 1)
        self._facts = node.create_publisher(Facts, defaults.FACTS_TOPIC, 100)
        self._serve(Skill, defaults.SKILL_ACTION, self._any_skill)
        self._camera = None
        if defaults.has_standard_skills(simulator.world):
            self._camera = Camera(self._simulator, places)
            self._detections = node.create_publisher(self._camera.message_type, "detections", 10)
            self._serve(
                interface(defaults.NAVIGATE_TYPE, "action"), "navigate_to_pose", self._navigate
            )
            self._serve(Pick, "pick", self._pick)
            self._serve(Place, "place", lambda goal: ("place", _fields(goal, "item", "place")))

    def run(self) -> None:
        """Serve until Ctrl-C."""
        while True:
            with signals_deferred():
                self._step()

    def _step(self) -> None:
        pace = self._speed if self._running else 1
        self._link.spin(_BUSY_SECONDS if self._running else _FRAME_SECONDS)
        last, self._stepped = self._stepped, time.monotonic()
        if self._has_begun:
            self._simulator.clock.idle(pace * (self._stepped - last))
        else:
            self._waited += self._stepped - last
        for each in list(self._running):
            self._follow(each)
        self._publish(self._simulator.observe(), is_news=False)

    def _serve(self, action_type: Any, name: str, read: Callable[[Any], SkillRequest]) -> None:
        ActionServer(
            self._link.node,
            action_type,
            self._link.resolve(name),
            execute_callback=lambda handle: None,  # each goal gets its own once it has ended
            handle_accepted_callback=partial(self._begin, action_type, read),
            cancel_callback=lambda handle: CancelResponse.ACCEPT,
            result_timeout=60,
        )

    def _begin(self, action_type: Any, read: Callable[[Any], SkillRequest], handle: Any) -> None:
        self._has_begun = True
        try:
            skill, args = read(handle.request)
            args = self._simulator.world.arguments(skill, args)
        except (InvalidInputError, ValueError) as error:
            self._say(f"refused a goal: {error}")
            self._end(handle, action_type, Outcome("failed", str(error)))
            return
        text = call_text(skill, args)
        self._running.append(
            _Running(handle, action_type, text, self._simulator.start(skill, args))
        )
        self._say(f"{text}: running")

    def _follow(self, running: _Running) -> None:
        if running.handle.is_cancel_requested:
            running.activity.cancel()
        if outcome := running.activity.poll():
            self._running.remove(running)
            self._say(f"{running.text}: {outcome.code or 'success'}")
            facts = [*(outcome.facts or ()), *self._simulator.observe()]
            self._end(running.handle, running.type, replace(outcome, facts=facts))

    def _end(self, handle: Any, action_type: Any, outcome: Outcome) -> None:
        """End a goal. Facts for which its result has no field are published just before it."""
        code, facts = outcome.code or "", list(outcome.facts or ())
        fields = {
            "code": code,
            "message": outcome.message,
            "facts": facts,
            "error_code": _NAV2_CODES.get(code, _NAV2_UNKNOWN_ERROR),
            "error_msg": outcome.message if code == "failed" else code,
        }
        has = action_type.Result.get_fields_and_field_types()
        result = build(action_type.Result, {key: fields[key] for key in fields if key in has})
        self._publish([] if "facts" in has else facts, is_news=True)

        def conclude(handle: Any) -> Any:
            {"": handle.succeed, "cancelled": handle.canceled}.get(code, handle.abort)()
            return result

        handle.execute(conclude)

    def _publish(self, facts: list[str], *, is_news: bool) -> None:
        seconds, nanoseconds = divmod(
            round((self._waited + self._simulator.clock.now()) * 1e9), 10**9
        )
        stamp = {"sec": seconds, "nanosec": nanoseconds}
        self._clock.publish(build(Clock, {"clock": stamp}))
        if facts:
            self._facts.publish(Facts(facts=facts))
        if self._camera and (is_news or time.monotonic() - self._framed >= _FRAME_SECONDS):
            self._framed = time.monotonic()
            self._detections.publish(self._camera.frame(stamp))

    def _any_skill(self, goal: Any) -> SkillRequest:
        args = json.loads(goal.arguments or "{}")
        if not isinstance(args, dict):
            raise InvalidInputError("the arguments must be a JSON object")
        return goal.skill, args

    def _navigate(self, goal: Any) -> SkillRequest:
        target = pose_at(goal, "pose")
        places = self._simulator.world.members["place"]
        distances = {p: pose.distance(target) for p, pose in self._places.items() if p in places}
        if min(distances.values(), default=_ARRIVAL_METRES) >= _ARRIVAL_METRES:
            raise InvalidInputError(
                "no place is at that pose; are the world and the poses the same?"
            )
        return "navigate", {"place": min(distances, key=distances.__getitem__)}

    def _pick(self, goal: Any) -> SkillRequest:
        seen = self._camera.view().get(goal.item) if self._camera else None
        if seen and seen.distance(pose_at(goal, "pose")) > _GRASP_METRES:
            raise InvalidInputError(f"{goal.item} is not at that pose")
        return "pick", _fields(goal, "item")


def _fields(goal: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(goal, name) for name in names}
