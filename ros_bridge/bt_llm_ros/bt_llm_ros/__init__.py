"""bt-llm's bridge to ROS 2. It has no Python API: use bt_llm.Engine(..., robot="ros")."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bt_llm  # its names load on first use, and every command imports this module

BindingsSource = str | os.PathLike[str]  # the name of a shipped file, or a path


@contextmanager
def ros_imports() -> Iterator[None]:
    """Turn a failed import of ROS within the block into an error that says how to get it."""
    try:
        yield
    except ImportError as error:
        raise bt_llm.InvalidInputError(
            f"this needs ROS 2 and bt_llm_interfaces ({error}). Source your workspace's "
            "setup.bash, or in a checkout run scripts/setup-ros"
        ) from None


def make_robot(
    world: Any, seed: int, bindings: BindingsSource | None = None, ros_args: Sequence[str] = ()
) -> Any:
    """Return the robot named "ros"."""
    from bt_llm.robot_api import WorldView

    with ros_imports():
        from bt_llm_ros.client.robot import RosRobot
    return RosRobot(WorldView(world), bindings, ros_args)
