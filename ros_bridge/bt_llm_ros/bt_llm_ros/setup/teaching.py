"""`bt-llm ros-teach`: where the robot stands."""

import time
from typing import Any

from bt_llm import InvalidInputError, UnreachableError
from bt_llm.robot_api import Pose
from bt_llm_ros.bindings.file import Frames
from bt_llm_ros.client.transforms import NoTransform, Transforms
from bt_llm_ros.link import Link

_PATIENCE_SECONDS = 10.0


def where_it_stands(link: Link, frames: Frames) -> Pose:
    """Return the robot's pose, once tf has a fresh one."""
    if not frames.robot:
        raise InvalidInputError("the bindings name no frame of the robot under `frames`")
    transforms, deadline = Transforms(link, frames), time.monotonic() + _PATIENCE_SECONDS
    while True:
        link.spin(0.05)
        try:
            return transforms.robot_pose(frames.world or "map")
        except NoTransform as error:
            if time.monotonic() > deadline:
                raise UnreachableError(f"the robot's pose is not known: {error}") from None


def pose_entry(pose: Pose) -> dict[str, Any]:
    """Return a pose on the floor as `poses` has it, to the millimetre."""
    position = [round(each, 3) + 0.0 for each in pose.position[:2]]
    return {"frame": pose.frame, "position": position, "yaw": round(pose.yaw, 3) + 0.0}
