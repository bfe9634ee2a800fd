"""What a running robot offers, as the ROS graph shows it."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

from rclpy.node import NodeNameNonExistentError
from rclpy.qos import qos_profile_sensor_data

from bt_llm.robot_api import Pose
from bt_llm_ros.bindings.file import Frames
from bt_llm_ros.client.transforms import NoTransform, Transforms
from bt_llm_ros.link import Link
from bt_llm_ros.messages.types import interface

DETECTIONS, BATTERY = "vision_msgs/msg/Detection3DArray", "sensor_msgs/msg/BatteryState"

_LISTEN_SECONDS = 5.0  # a node that misses our first call announces itself only every few seconds
_MOST_SECONDS = 15.0
_ACTION = "/_action/"
_OF_EVERY_NODE = ("rcl_interfaces/", "type_description_interfaces/", "lifecycle_msgs/", "tf2_msgs/")
_ROBOT_FRAMES = ("base_link", "base_footprint", "base")


class Interface(NamedTuple):
    """An action, a service or a topic that somebody serves or publishes."""

    kind: str
    name: str  # relative, if it is within the node's namespace
    type: str


class Survey(NamedTuple):
    """All that was found."""

    interfaces: list[Interface]
    samples: dict[str, list[Any]]  # messages of the detectors and the batteries, by topic
    frames: Frames | None
    pose: Pose | None  # of the robot


def survey(link: Link) -> Survey:
    """Listen until the graph has stopped growing. Nothing is sent to the robot."""
    transforms, found = Transforms(link, Frames()), list[Interface]()
    samples: dict[str, list[Any]] = {}
    began = changed = time.monotonic()
    while time.monotonic() < min(changed + _LISTEN_SECONDS, began + _MOST_SECONDS):
        link.spin_for(0.2, step=0.05)
        if (now := _interfaces(link.node)) != found:
            found, changed = now, time.monotonic()
        for each in (x for x in found if x.type in (DETECTIONS, BATTERY) and x.name not in samples):
            heard = samples.setdefault(each.name, [])
            message_type = interface(each.type, "msg")
            link.node.create_subscription(
                message_type, each.name, heard.append, qos_profile_sensor_data
            )
    frames, pose = _frames(transforms.parents()), None
    if frames:
        transforms.frames = frames
        with suppress(NoTransform):
            pose = transforms.robot_pose(str(frames.world))
    return Survey(found, samples, frames, pose)


def _interfaces(node: Any) -> list[Interface]:
    prefix = node.get_namespace().rstrip("/") + "/"
    found = set()
    for name, namespace in node.get_node_names_and_namespaces():
        with suppress(NodeNameNonExistentError):  # it has gone since
            services = node.get_service_names_and_types_by_node(name, namespace)
            topics = node.get_publisher_names_and_types_by_node(name, namespace)
            found |= {Interface("service", x, types[0]) for x, types in services}
            found |= {Interface("topic", x, types[0]) for x, types in topics}
    found |= {
        Interface("action", each.name.partition(_ACTION)[0], each.type.removesuffix("_SendGoal"))
        for each in found
        if each.name.endswith(f"{_ACTION}send_goal")
    }
    return sorted(
        each._replace(name=each.name.removeprefix(prefix) if prefix != "/" else each.name)
        for each in found
        if each.name.startswith(prefix)
        and not (_ACTION in each.name or each.type.startswith(_OF_EVERY_NODE))
    )


def _frames(parents: dict[str, str]) -> Frames | None:
    """Return the robot's frame, by the usual names, and the root above it."""
    named = (x for end in _ROBOT_FRAMES for x in sorted(parents) if x.endswith(end))
    if not (robot := next(named, None)):
        return None
    above = [robot]
    while above[-1] in parents and parents[above[-1]] not in above:
        above.append(parents[above[-1]])
    return Frames(next((x for x in above if x.endswith("map")), above[-1]), robot)
