"""Reading a detector's message: the class and pose of each detection near the robot."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from bt_llm.robot_api import Beliefs, Pose, is_number, normalize_name
from bt_llm_ros.bindings.detector import Detections, fold_label
from bt_llm_ros.client.detections.matching import Sighting
from bt_llm_ros.client.transforms import NoTransform, Transforms
from bt_llm_ros.messages.reading import field_at, pose_at

_MAX_LABEL_CHARACTERS = 80
_NOWHERE = Pose("", (0, 0, 0))


class DetectionReader:
    """Drops the detections that are unsure, of the wrong type or too far away."""

    def __init__(
        self,
        beliefs: Beliefs,
        poses: Mapping[str, Pose],
        transforms: Transforms | None,
        say: Callable[[str], None],
    ) -> None:
        self._beliefs = beliefs
        self._poses = poses
        self._transforms = transforms
        self._say = say
        self._has_warned = False

    def within_range(self, message: Any, settings: Detections) -> list[Sighting]:
        """Return the sightings in range, in the world's frame and nearest first."""
        limit, sightings = (
            settings.detector.range,
            map(self._located, self._read(message, settings)),
        )
        ranged = [(self._range(seen.pose), seen) for seen in sightings]
        for metres, seen in ranged:
            if limit < metres < math.inf and not self._has_warned:
                self._has_warned = True
                self._say(
                    f"Detections beyond the detector's range of {limit:g} m are ignored, "
                    f"such as {seen.kind} at {metres:.1f} m in the frame {seen.pose.frame}."
                )
        ranged.sort(key=lambda each: each[0] if is_valid_pose(each[1].pose) else math.inf)
        return [seen for metres, seen in ranged if metres <= limit]

    def _located(self, seen: Sighting) -> Sighting:
        """A depth camera gives NaN or zeros where it has no range, which makes no pose."""
        if not (is_valid_pose(seen.pose) and any(seen.pose.position)):
            return seen._replace(pose=_NOWHERE)
        return (
            seen._replace(pose=self._transforms.in_the_world(seen.pose))
            if self._transforms
            else seen
        )

    def _range(self, pose: Pose) -> float:
        """Return the distance along the floor from the robot, or else from its believed place."""
        transforms = self._transforms
        if pose is _NOWHERE:
            return 0
        if transforms and transforms.has_robot and transforms.frames.world:
            robot = transforms.robot_pose(pose.frame, pose.stamp)
        elif transforms and transforms.has_robot:
            return math.hypot(*transforms.in_frame(pose, str(transforms.frames.robot)).position[:2])
        elif any(named.frame == pose.frame for named in self._poses.values()):
            if not (place := self._beliefs.location(self._poses)):
                return math.inf
            robot = self._poses[place]
        elif pose.frame.endswith("odom"):
            raise NoTransform(f"tf has no frame of the robot, to find it in {pose.frame}")
        else:  # a frame that moves with the robot, or a robot that does not move
            return math.hypot(*pose.position)
        return math.dist(robot.position[:2], pose.position[:2])

    def _read(self, message: Any, settings: Detections) -> Iterator[Sighting]:
        """Yield the sightings. Detectors differ in which header and which pose they fill in."""
        for index, detection in enumerate(field_at(message, settings.field)):
            scores = [each.hypothesis.score for each in detection.results]
            best = max(range(len(scores)), key=scores.__getitem__, default=None)
            if best is None or not scores[best] >= settings.detector.min_score:
                continue
            if kind := self._kind(detection.results[best].hypothesis.class_id, settings):
                path = f"{settings.field}.{index}"
                pose = pose_at(message, f"{path}.results.{best}.pose")
                pose = pose if any(pose.position) else pose_at(message, f"{path}.bbox.center")
                yield Sighting(normalize_name(detection.id), kind, pose)

    def _kind(self, class_id: str, settings: Detections) -> str | None:
        """Return a class's name in the world, or None for one of the wrong type, as a table is."""
        if not class_id.strip().isprintable() or len(class_id) > _MAX_LABEL_CHARACTERS:
            return None
        world, label = self._beliefs.world, fold_label(class_id)
        members = world.members
        names = (name for name in (*world.things, *members) if fold_label(name) == label)
        kind = settings.detector.classes.get(label) or next(names, label)
        meant = {kind} if kind in world.things else members.get(kind, {})
        if kind in world.types:
            return kind if settings.thing_type in world.types[kind] else None
        return kind if not meant or any(x in members[settings.thing_type] for x in meant) else None


def is_valid_pose(pose: Pose) -> bool:
    """Return whether a pose has a frame, finite numbers and an orientation."""
    is_finite = all(map(is_number, (*pose.position, *pose.orientation)))
    return is_finite and abs(math.hypot(*pose.orientation) - 1) <= 0.01 and bool(pose.frame)
