"""From a message's fields to numbers, text and poses."""

import re
from typing import Any

from bt_llm import InvalidInputError
from bt_llm.robot_api import Pose
from bt_llm_ros.messages.types import POSE_FIELDS, TIMES, type_at

_FIELD = re.compile(r"\$\{([\w.]+)\}")


def field_at(message: Any, path: str) -> Any:
    """Return a field such as ranges.0 as rclpy has it, or None past the end of a list."""
    for step in path.split(".") if path else ():
        if step.isdecimal() and int(step) >= len(message):
            return None
        message = message[int(step)] if step.isdecimal() else getattr(message, step)
    return message


def value_at(message: Any, path: str) -> Any:
    """Return a field as a number, text, a boolean or a Pose, if it is one. A time is seconds."""
    value, kind = field_at(message, path), type_at(type(message), path)
    if value is None:
        return None
    if kind in POSE_FIELDS:
        return pose_at(message, path)
    if kind in TIMES:
        return value.sec + value.nanosec / 1e9
    if isinstance(value, bytes) and kind == "octet":
        return value[0]
    return value.item() if hasattr(value, "dtype") and not value.shape else value


def pose_at(message: Any, path: str) -> Pose:
    """Return the pose in a field. Its frame and stamp are those of the nearest header above it."""
    position, orientation = POSE_FIELDS[type_at(type(message), path)]
    holder, header = field_at(message, path), header_at(message, path)
    point, turn = field_at(holder, position), orientation and field_at(holder, orientation)
    return Pose(
        header.frame_id if header else "",
        (point.x, point.y, point.z),
        (turn.x, turn.y, turn.z, turn.w) if turn else (0.0, 0.0, 0.0, 1.0),
        (header.stamp.sec, header.stamp.nanosec) if header else (0, 0),
    )


def header_at(message: Any, path: str) -> Any:
    """Return the nearest header with a frame, at or above a field, or None."""
    header = getattr(field_at(message, path), "header", None)
    if header is not None and header.frame_id:
        return header
    return header_at(message, path.rpartition(".")[0]) if path else None


def stamp_of(message: Any) -> tuple[int, int] | None:
    """Return the stamp in a message's header, or None if it has none."""
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return (stamp.sec, stamp.nanosec) if stamp and (stamp.sec or stamp.nanosec) else None


def text_of(template: str, message: Any) -> str:
    """Return the field that "$path" names, or else the text with each ${path} filled in."""
    if _is_one_field(template):
        return str(value_at(message, template[1:]) or "")
    text = template[1:] if template.startswith("$$") else template
    if not _FIELD.search(text):
        return text
    filled = _FIELD.sub(lambda match: _shown(value_at(message, match[1])), text)
    return filled.rstrip(": ")  # before a message that the server has left empty


def check_text(template: str, message_type: Any) -> None:
    """Raise unless the message has each field that a text names."""
    if template == "$":
        raise InvalidInputError("write $$ for a dollar sign")
    for path in [template[1:]] if _is_one_field(template) else _FIELD.findall(template):
        type_at(message_type, path)


def _is_one_field(template: str) -> bool:
    return template.startswith("$") and not template.startswith(("$$", "${"))


def _shown(value: Any) -> str:
    return (
        f"{round(value, 2):g}" if isinstance(value, float) else "" if value is None else str(value)
    )
