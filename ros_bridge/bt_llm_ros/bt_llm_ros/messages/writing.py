"""From plain values to a message, with checks against its real type.

rclpy leaves a field unchecked until it is serialised, and a wrong one then aborts the process.
"""

from collections.abc import Mapping
from typing import Any

from bt_llm import InvalidInputError
from bt_llm.robot_api import Pose, is_number, unit_quaternion
from bt_llm_ros.messages.types import (
    POSE_FIELDS,
    STRING,
    TIMES,
    ListType,
    field_type,
    integer_range,
    interface,
    list_type,
)

ABSENT = object()  # leaves a field at its default

_QUATERNION = "geometry_msgs/Quaternion"
_VECTORS = {"geometry_msgs/Point": "xyz", "geometry_msgs/Vector3": "xyz", _QUATERNION: "xyzw"}
_SPECIAL_FLOATS = ("nan", "inf", "-inf")  # as text, since no file may hold them as numbers
_MAX_INDEX = 10_000


def build(message_type: Any, fields: Mapping[str, Any]) -> Any:
    """Return a message with these fields. A key may be a path, such as points.0.x."""
    message = message_type()
    _fill(message, fields)
    return message


def _fill(message: Any, fields: Mapping[str, Any]) -> None:
    for name, values in _by_first_step(fields).items():
        kind = field_type(type(message), name)
        try:
            for value in values:
                setattr(message, name, _convert(value, kind, getattr(message, name)))
        except InvalidInputError as error:
            raise type(error)(f"{name}: {error}") from None


def _by_first_step(fields: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Group paths by their first step, so that the parts of a quaternion are checked together."""
    found: dict[str, list[Any]] = {}
    for path, value in fields.items():
        name, _, rest = path.partition(".")
        values = found.setdefault(name, [])
        if rest and values and isinstance(values[-1], dict) and rest not in values[-1]:
            values[-1] = {**values[-1], rest: value}
        elif rest or value is not ABSENT:
            values.append({rest: value} if rest else value)
    return found


def _convert(value: Any, kind: str, present: Any = None) -> Any:
    """Return a value as a field of the type `kind`, or raise if it does not fit."""
    if listed := list_type(kind):
        if (items := _as_list(value, listed, present)) is not None:
            return items
    elif "/" in kind:
        if isinstance(fields := _as_fields(value, kind), Mapping):
            message = interface(kind, "msg")() if present is None else present
            _fill(message, fields)
            if kind == _QUATERNION:
                turn = unit_quaternion((message.x, message.y, message.z, message.w))
                message.x, message.y, message.z, message.w = turn
            return message
    elif (whole := integer_range(kind)) is not None:
        if is_number(value) and value == int(value) and int(value) in whole:
            return bytes([int(value)]) if kind == "octet" else int(value)
    elif text := STRING.fullmatch(kind):
        size = len(value if kind[0] == "w" else value.encode()) if isinstance(value, str) else -1
        if 0 <= size <= int(text["most"] or size):
            return value
    elif kind == "boolean":
        if isinstance(value, bool):
            return value
    elif value in _SPECIAL_FLOATS or (
        is_number(value) and (kind == "double" or abs(value) < 3.4e38)
    ):
        return float(value)
    shown = "a pose" if isinstance(value, Pose) else f"{value!r:.60}"
    raise InvalidInputError(f"{shown} does not fit the type {kind}")


def _as_list(value: Any, kind: ListType, present: Any) -> list[Any] | None:
    """Return a whole list, or the present one with the elements that a mapping gives by index."""
    if isinstance(value, list):
        items = [_convert(each, kind.element) for each in value if each is not ABSENT]
    elif isinstance(value, Mapping):
        items = present.tolist() if hasattr(present, "tolist") else list(present)
        for step, values in _by_first_step(value).items():
            if not (step.isdecimal() and int(step) <= min(len(items), _MAX_INDEX)):
                raise InvalidInputError(f"a list of {len(items)} has no element {step!r:.20}")
            for each in values:
                index = int(step)
                earlier = items[index] if index < len(items) else None
                items[index : index + 1] = [_convert(each, kind.element, earlier)]
    else:
        return None
    return items if kind.least <= len(items) <= kind.most else None


def _as_fields(value: Any, kind: str) -> Any:
    """Return seconds, a vector or a Pose as its message's fields, and any other value unchanged."""
    if kind in TIMES and is_number(value) and abs(value) < 2**31:
        return dict(zip(("sec", "nanosec"), divmod(round(value * 1e9), 10**9), strict=True))
    if kind in _VECTORS and isinstance(value, list) and len(value) == len(_VECTORS[kind]):
        return dict(zip(_VECTORS[kind], value, strict=True))
    return _pose_as(value, kind) if isinstance(value, Pose) else value


def _pose_as(pose: Pose, kind: str) -> Any:
    stamp = {"sec": pose.stamp[0], "nanosec": pose.stamp[1]}
    header = {"frame_id": pose.frame, "stamp": stamp}
    if kind == "std_msgs/Header":
        return header
    if kind in _VECTORS:
        return _as_fields([*(pose.orientation if kind == _QUATERNION else pose.position)], kind)
    if kind == "geometry_msgs/Pose2D":
        return {"x": pose.position[0], "y": pose.position[1], "theta": pose.yaw}
    if kind not in POSE_FIELDS:
        return pose
    has_header = "header" in interface(kind, "msg").get_fields_and_field_types()
    parts = dict.fromkeys(filter(None, POSE_FIELDS[kind]), pose)
    return {**parts, **({"header": header} if has_header else {})}
