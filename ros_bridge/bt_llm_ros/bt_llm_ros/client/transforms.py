"""Poses from one frame in another, by tf2."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rclpy.time import Time

from bt_llm import InvalidInputError
from bt_llm.robot_api import Pose
from bt_llm_ros.bindings.file import Frames
from bt_llm_ros.link import Link
from bt_llm_ros.messages.reading import pose_at

NO_TRANSFORM = "no_transform"

_ANCESTRY = re.compile(r"Frame (\S+) exists with parent (\S+)\.$", re.MULTILINE)


class NoTransform(Exception):
    """A transform is missing or old. It may yet come."""


class Transforms:
    """Listens to /tf and /tf_static."""

    def __init__(self, link: Link, frames: Frames) -> None:
        try:
            import tf2_ros
        except ImportError:
            raise InvalidInputError("this needs tf2_ros, which comes with ROS 2") from None
        self.frames, self._link = frames, link
        self.topic = link.resolve("/tf")
        self._buffer, self._error = tf2_ros.Buffer(node=link.node), tf2_ros.TransformException
        self._listener = tf2_ros.TransformListener(self._buffer, link.node)
        self._has_robot = False

    def parents(self) -> dict[str, str]:
        """Return each frame that has been heard of as a child, with its parent."""
        return dict(_ANCESTRY.findall(self._buffer.all_frames_as_string()))

    @property
    def has_robot(self) -> bool:
        """Whether the robot publishes its frame at all. Without that, its pose is not used."""
        self._has_robot = self._has_robot or self.frames.robot in self.parents()
        return self._has_robot

    def expect_robot(self) -> None:
        """Take it that the robot publishes its frame, though that has yet to be heard."""
        self._has_robot = True

    def in_the_world(self, pose: Pose) -> Pose:
        """Return a pose in the world's frame, as it was at its stamp."""
        return self.in_frame(pose, self.frames.world) if self.frames.world else pose

    def in_frame(self, pose: Pose, frame: str) -> Pose:
        """Return a pose in another frame, by the transform at its stamp, or else the latest."""
        if pose.frame.lstrip("/") == frame.lstrip("/"):  # as tf2 strips it from what it hears
            return replace(pose, frame=frame)
        origin = self._origin(pose.frame, frame, pose.stamp)
        offset = _product(_product(origin.orientation, (*pose.position, 0)), _inverse(origin))
        position = tuple(round(a + b, 9) for a, b in zip(origin.position, offset[:3], strict=True))
        return Pose(frame, position, _product(origin.orientation, pose.orientation), pose.stamp)

    def robot_pose(self, frame: str, stamp: Sequence[int] = (0, 0)) -> Pose:
        """Return where the robot is in a frame, or where it was at a stamp."""
        return self.in_frame(Pose(str(self.frames.robot), (0, 0, 0), stamp=tuple(stamp)), frame)

    def why_not_localised(self) -> str | None:
        """Return why a robot that publishes its frame has no fresh pose in the world, or None."""
        try:
            if self.frames.world and self.has_robot:
                self.robot_pose(self.frames.world)
        except NoTransform as error:
            return f"the robot is not localised: {error}"
        return None

    def _origin(self, source: str, target: str, stamp: Sequence[int]) -> Pose:
        what, time = f"from {source} to {target}", Time(seconds=stamp[0], nanoseconds=stamp[1])
        try:
            found = self._buffer.lookup_transform(target.lstrip("/"), source.lstrip("/"), time)
        except self._error as error:
            cause = str(error).strip().rstrip(".")
            raise NoTransform(f"{self.topic} has no transform {what} ({cause})") from None
        origin, clock = pose_at(found, ""), self._link.clock
        is_latest = not any(stamp) and any(origin.stamp)  # one that is all static has no stamp
        if is_latest and (age := clock.now() - clock.time_of(origin.stamp)) > self.frames.max_age:
            raise NoTransform(f"the last transform {what} on {self.topic} is {age:.1f} s old")
        return origin


def _product(left: Sequence[float], right: Sequence[float]) -> tuple[float, ...]:
    """Multiply two quaternions."""
    (a, b, c, d), (x, y, z, w) = left, right
    return (
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    )


def _inverse(pose: Pose) -> tuple[float, ...]:
    x, y, z, w = pose.orientation
    return -x, -y, -z, w
