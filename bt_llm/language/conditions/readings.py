"""The values that sensors report (numbers, text and poses), and how a domain declares them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bt_llm.errors import InvalidInputError
from bt_llm.language.names import quoted

SIGNS: Mapping[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_POSE_FORM = 'a pose looks like {"frame": "map", "position": [1, 2, 0], "yaw": 1.57}'


@dataclass(frozen=True)
class Quantity:
    """A kind of reading, as a domain declares it."""

    params: Mapping[str, str]
    description: str
    value: Literal["number", "text", "pose"]
    stale_after: float  # seconds
    is_live: bool  # the sensors report it all the time
    noise: float = 0  # the standard deviation of one measurement
    range: tuple[float, float] = (-math.inf, math.inf)
    is_consumable: bool = False  # work uses it up, as driving does a battery

    def allows(self, value: object) -> bool:
        """Tell whether the value lies within the declared range. Only a number has one."""
        return not isinstance(value, int | float) or self.range[0] <= value <= self.range[1]

    def out_of_range(self, reading: object, value: object) -> str:
        """Return the message for a value that `allows` rejects."""
        low, high = self.range
        return f"{reading} == {value} is outside its range of {low:g} to {high:g}"


@dataclass(frozen=True)
class Pose:
    """A position and an orientation in a named frame, like ROS's PoseStamped."""

    frame: str
    position: tuple[float, ...]
    orientation: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)  # x, y, z, w
    stamp: tuple[int, ...] = (0, 0)  # seconds and nanoseconds, by the sensor's clock

    def __str__(self) -> str:
        return quoted(self.data)

    @property
    def data(self) -> dict[str, Any]:
        """The pose as JSON data."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items()}

    @property
    def yaw(self) -> float:
        """Its turn about the vertical, in radians."""
        x, y, z, w = self.orientation
        return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))

    def distance(self, other: Pose) -> float:
        """Return the distance between the positions, which is infinite across frames."""
        return math.dist(self.position, other.position) if self.frame == other.frame else math.inf


Value = float | str | Pose


def kind_of(value: object) -> str | None:
    """Return "number", "text" or "pose", or None for what no reading can hold."""
    if isinstance(value, Pose | str):
        return "pose" if isinstance(value, Pose) else "text"
    return "number" if is_number(value) else None


def is_number(value: Any) -> bool:
    """Tell whether it is a number that a float can hold. Booleans, NaN and infinity are not."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def format_value(value: Value) -> str:
    """Return a value as a condition spells it."""
    return str(value) if isinstance(value, Pose) else quoted(value)


def read_pose(data: Mapping[Any, Any]) -> Pose:
    """Check and convert the JSON form of a pose, which may give a yaw and leave out z."""

    def numbers(key: str, default: Any, *sizes: int) -> tuple[Any, ...]:
        entry = data.get(key, default)
        if not (isinstance(entry, list) and len(entry) in sizes and all(map(is_number, entry))):
            raise InvalidInputError(f"a pose's {key} is a list of {sizes[-1]} numbers")
        return tuple(entry)

    keys = {"frame", "position", "stamp", "yaw" if "yaw" in data else "orientation"}
    frame, yaw = data.get("frame"), data.get("yaw", 0)
    if not (data.keys() <= keys and isinstance(frame, str) and frame and is_number(yaw)):
        raise InvalidInputError(f"{_POSE_FORM}, or has an orientation in place of the yaw")
    orientation = numbers("orientation", [0, 0, math.sin(yaw / 2), math.cos(yaw / 2)], 4)
    position = (*numbers("position", None, 2, 3), 0)[:3]
    stamp = tuple(map(int, numbers("stamp", [0, 0], 2)))
    return Pose(frame, tuple(map(float, position)), unit_quaternion(orientation), stamp)


def unit_quaternion(numbers: Sequence[float]) -> tuple[float, ...]:
    """Return a quaternion at length 1. One typed with a few digits is near it, and none other."""
    length = math.hypot(*numbers)
    if not abs(length - 1) <= 0.05:
        raise InvalidInputError("an orientation is a quaternion of length 1: x, y, z, w")
    # Dividing again could change the last digit, and a pose must read back as it was written.
    return tuple(float(x) if abs(length - 1) < 1e-12 else x / length for x in numbers)
