"""The installed interfaces, and the types of their fields."""

import re
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from bt_llm import InvalidInputError
from bt_llm.robot_api import unknown_name

TIMES = ("builtin_interfaces/Duration", "builtin_interfaces/Time")  # as numbers of seconds
STRING = re.compile(r"w?string(<(?P<most>\d+)>)?")

_INTERFACE = re.compile(r"(?P<package>[a-z][a-z0-9_]*)/((?P<kind>msg|srv|action)/)?(?P<name>\w+)")
_LIST = re.compile(r"sequence<(?P<open>.+?)(, (?P<most>\d+))?>|(?P<fixed>.+)\[(?P<size>\d+)\]")
_INTEGER = re.compile(r"(?P<unsigned>u?)int(?P<bits>\d+)")
# Each type that holds a pose, with the fields of its position and its orientation.
POSE_FIELDS = {
    "geometry_msgs/Point": ("", None),
    "geometry_msgs/PointStamped": ("point", None),
    "geometry_msgs/Pose": ("position", "orientation"),
    "geometry_msgs/PoseStamped": ("pose.position", "pose.orientation"),
    "geometry_msgs/PoseWithCovariance": ("pose.position", "pose.orientation"),
    "geometry_msgs/PoseWithCovarianceStamped": ("pose.pose.position", "pose.pose.orientation"),
    "geometry_msgs/Transform": ("translation", "rotation"),
    "geometry_msgs/TransformStamped": ("transform.translation", "transform.rotation"),
    "nav_msgs/Odometry": ("pose.pose.position", "pose.pose.orientation"),
}


class ListType(NamedTuple):
    """An array or a sequence."""

    element: str
    least: int
    most: float


class NoSuchField(InvalidInputError):
    """The installed type lacks a field, which another distribution's may have."""


def interface(text: str, kind: str) -> Any:
    """Return the class that a name such as nav2_msgs/action/NavigateToPose stands for."""
    if not (match := _INTERFACE.fullmatch(text)) or match["kind"] not in (None, kind):
        raise InvalidInputError(f"{text[:80]!r} must look like PACKAGE/{kind}/NAME")
    try:
        module = import_module(f"{match['package']}.{kind}")
    except ImportError:
        raise InvalidInputError(
            f"{text} is not installed: install {match['package']}, and source its workspace"
        ) from None
    if not isinstance(found := getattr(module, match["name"], None), type):
        names = [name for name in vars(module) if name[0].isupper() and "_" not in name]
        raise InvalidInputError(unknown_name(f"{kind} type", match["name"], names))
    return found


def name_of(interface_type: Any) -> str:
    """Return the name of a class as the ROS graph gives it, such as std_msgs/msg/Bool."""
    return "/".join([*interface_type.__module__.split(".")[:2], interface_type.__name__])


def field_type(message_type: Any, name: str) -> str:
    """Return the type of one of a message's own fields."""
    fields: dict[str, str] = message_type.get_fields_and_field_types()
    if name not in fields:
        raise NoSuchField(f"{message_type.__name__}: {unknown_name('field', name, fields)}")
    return fields[name]


def _type_at(message_type: Any, path: str) -> str:
    """Return the type of a field such as pose.position.x or ranges.0. "" is the whole message."""
    if not path:
        return f"{message_type.__module__.partition('.')[0]}/{message_type.__name__}"
    first, *steps = path.split(".")
    kind = field_type(message_type, first)
    for step in steps:
        if (listed := list_type(kind)) and step.isdecimal():
            kind = listed.element
        elif listed or "/" not in kind:
            raise InvalidInputError(f"{path}: a {kind} has no field {step!r}")
        else:
            kind = field_type(interface(kind, "msg"), step)
    return kind


type_at: Callable[[Any, str], str] = lru_cache(maxsize=4096)(_type_at)


def has_a_header(message_type: Any, path: str) -> bool:
    """Return whether a field, or a message around it, has a header."""
    try:
        return type_at(message_type, f"{path}.header".lstrip(".")) == "std_msgs/Header"
    except InvalidInputError:
        return bool(path) and has_a_header(message_type, path.rpartition(".")[0])


def list_type(kind: str) -> ListType | None:
    """Return the elements and the sizes of a list's type, or None for any other type."""
    if not (match := _LIST.fullmatch(kind)):
        return None
    most = match["size"] or match["most"] or "inf"
    return ListType(match["open"] or match["fixed"], int(match["size"] or 0), float(most))


def integer_range(kind: str) -> range | None:
    """Return the values of an integer type, which `byte` is too, or None for any other."""
    if not (match := _INTEGER.fullmatch("uint8" if kind == "octet" else kind)):
        return None
    span = 2 ** int(match["bits"])
    return range(span) if match["unsigned"] else range(-span // 2, span // 2)


def plain_kind(kind: str) -> str | None:
    """Return "number", "text", "pose" or "boolean" for a field's type, or else None."""
    if kind in ("float", "double", *TIMES) or integer_range(kind) is not None:
        return "number"
    if STRING.fullmatch(kind):
        return "text"
    return "pose" if kind in POSE_FIELDS else "boolean" if kind == "boolean" else None
