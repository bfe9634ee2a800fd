"""What `bt-llm ros-sim` does, until Ctrl-C."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Any

from bt_llm.robot_api import SimulatedWorld, WorldView
from bt_llm_ros import BindingsSource
from bt_llm_ros.bindings.reader import load_bindings
from bt_llm_ros.link import Link
from bt_llm_ros.sim import defaults
from bt_llm_ros.sim.server import SimServer


def simulate(
    world: Any,
    bindings: BindingsSource | None,
    ros_args: Sequence[str],
    *,
    seed: int,
    speed: float,
    say: Callable[[str], None],
) -> list[str]:
    """Serve a simulated robot, and return the facts that are true at the end."""
    known, simulator = WorldView(world), SimulatedWorld(world, seed)
    places = (
        defaults.place_poses(known) if bindings is None else load_bindings(bindings, known).poses
    )
    with closing(Link("bt_llm_sim", ros_args)) as link:
        server = SimServer(link, simulator, places, speed=speed, say=say)
        with suppress(KeyboardInterrupt):
            say(f"The simulated robot is ready in the namespace {link.node.get_namespace()}")
            server.run()
    return simulator.true_facts()
