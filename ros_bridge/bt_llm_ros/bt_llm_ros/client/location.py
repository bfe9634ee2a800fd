"""The robot's place, from its pose."""

import math
import time
from collections.abc import Generator, Mapping

from bt_llm import Outcome
from bt_llm.robot_api import Beliefs, Pose, Retraction, format_name
from bt_llm_ros.client.jobs import CANCELLED, Job
from bt_llm_ros.client.transforms import NO_TRANSFORM, NoTransform, Transforms

_PERIOD_SECONDS = 0.1
# Nav2's default goal tolerances. Any further off, a trip to the place would still move the robot.
_ARRIVED_METRES, _ARRIVED_RADIANS = 0.25, 0.25


class Locator:
    """Reports where the robot stands, whenever that is not what the engine believes."""

    def __init__(self, transforms: Transforms, poses: Mapping[str, Pose], beliefs: Beliefs) -> None:
        self._transforms, self._beliefs, self._frames = transforms, beliefs, transforms.frames
        self._poses = {
            place: pose
            for place, pose in poses.items()
            if place in beliefs.world.places and pose.frame == self._frames.world
        }
        self._arrived_at: str | None = None  # to report next
        self._due = -math.inf

    def observe(self) -> list[str]:
        """Return the reports on the robot's place. Call it only while no skill may move it."""
        if place := self._arrived_at:
            self._arrived_at = None
            return [self._fact(place)]
        if time.monotonic() < self._due or not (self._poses and self._transforms.has_robot):
            return []
        self._due = time.monotonic() + _PERIOD_SECONDS
        try:
            return self._corrections(self._transforms.robot_pose(str(self._frames.world)))
        except NoTransform:
            return []  # the next trip will say so

    def confirm(
        self, job: Job, place: str, seconds: float
    ) -> Generator[None, None, Outcome | None]:
        """Return None once the robot's pose agrees that it has got to a place, else a failure."""
        deadline = time.monotonic() + seconds
        while place in self._poses and self._transforms.has_robot:
            try:
                metres = _metres(
                    self._transforms.robot_pose(self._poses[place].frame), self._poses[place]
                )
                if metres <= self._frames.tolerance:
                    self._arrived_at = place
                    break
                failure = Outcome("no_effect", f"it claimed success {metres:.1f} m from {place}")
            except NoTransform as error:
                failure = Outcome(NO_TRANSFORM, f"its arrival cannot be checked: {error}")
            if job.cancelled_at is not None:
                return CANCELLED
            if time.monotonic() > deadline:
                return failure
            yield
        return None

    def _corrections(self, robot: Pose) -> list[str]:
        places = self._beliefs.world.places
        believed = self._beliefs.location(places)
        if (
            believed in self._poses
            and _metres(robot, self._poses[believed]) <= self._frames.tolerance
        ):
            return []
        ranked = sorted(self._poses, key=lambda place: _metres(robot, self._poses[place]))
        if reached := next((x for x in ranked if _has_arrived(robot, self._poses[x])), None):
            return [self._fact(reached)]
        if believed is not None and believed not in self._poses:
            return []
        possible = [place for place in places if self._beliefs.value(self._fact(place)) is None]
        if believed is None and len(possible) <= 2:  # as after a halt between two places
            return []
        if len(self._poses) == len(places):
            # It may be at the nearest and is at no other, so a route on a map starts there.
            return [Retraction.of(self._fact(ranked[0]), True)]
        return [Retraction.of(self._fact(x), x == believed) for x in places] if believed else []

    def _fact(self, place: str) -> str:
        return f"{self._beliefs.world.position}({format_name(place)})"


def _metres(robot: Pose, place: Pose) -> float:
    return math.dist(robot.position[:2], place.position[:2])


def _has_arrived(robot: Pose, place: Pose) -> bool:
    turn = math.remainder(robot.yaw - place.yaw, math.tau)
    return _metres(robot, place) <= _ARRIVED_METRES and abs(turn) <= _ARRIVED_RADIANS
