"""bt-llm's bridge to ROS 2. It has no Python API: use bt_llm.Engine(..., robot="ros")."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.worlds import World
from bt_llm.robots.catalog import Source


@contextmanager
def ros_imports() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InvalidInputError(
            f"this needs ROS 2 and bt_llm_interfaces ({error}). Source your workspace's "
            "setup.bash, or in a checkout run scripts/setup-ros"
        ) from None


def make_robot(
    world: World,
    seed: int,
    bindings: Source | None = None,
    ros_args: Sequence[str] = (),
    _link: Any = None,
) -> Any:
    with ros_imports():
        from bt_llm_ros.client.robot import RosRobot, open_link
    return RosRobot(world, bindings, lambda: _link or open_link(bindings, ros_args))
