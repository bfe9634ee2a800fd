"""What a detector would see from where the simulated robot stands."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bt_llm.robot_api import Pose, SimulatedWorld, format_name
from bt_llm_ros.messages.types import interface
from bt_llm_ros.messages.writing import build

_GAP = 0.12  # metres between things
_PER_ROW = 10  # and rows in a layer, so that all are within a detector's range


class Camera:
    """A simulated detector. It lays a place's items out in a grid around that place's pose."""

    def __init__(self, simulator: SimulatedWorld, places: Mapping[str, Pose]) -> None:
        self.message_type = interface("vision_msgs/msg/Detection3DArray", "msg")
        self._simulator = simulator
        self._places = places
        self._slots = {x: i for i, x in enumerate(simulator.world.members["item"])}

    def view(self) -> dict[str, Pose]:
        """Return the pose of each thing that can be seen at the robot's place."""
        for place in self._places:
            if self._simulator.is_true(f"robot_at({format_name(place)})"):
                things = self._simulator.would_find("detect", {"place": place})
                return {thing: self._pose(thing, place) for thing in things}
        return {}

    def frame(self, stamp: Mapping[str, int]) -> Any:
        """Return the view as a Detection3DArray."""
        detections = [
            {
                "header": {"frame_id": pose.frame, "stamp": stamp},
                "id": thing,
                "results": [
                    {"hypothesis": {"class_id": _class_id(thing), "score": 1}, "pose.pose": pose}
                ],
                "bbox.center": pose,
            }
            for thing, pose in self.view().items()
        ]
        return build(self.message_type, {"header.stamp": stamp, "detections": detections})

    def _pose(self, thing: str, place: str) -> Pose:
        x, y, _ = self._places[place].position
        rows, column = divmod(self._slots[thing], _PER_ROW)
        layer, row = divmod(rows, _PER_ROW)
        dx, dy = (_GAP * (index - _PER_ROW / 2) for index in (column, row))
        return replace(self._places[place], position=(x + dx, y + dy, 0.8 + _GAP * layer))


def _class_id(thing: str) -> str:
    """Return the class that a detector gives a thing: cup for both cup_1 and cup_2."""
    return re.sub(r"_\d+$", "", thing)
