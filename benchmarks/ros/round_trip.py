"""What the bridge adds to an action, beside a bare rclpy client of the same server.

python -m benchmarks.ros.round_trip
"""

import json
import multiprocessing
import os
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import rclpy
from bt_llm_interfaces.action import Skill
from rclpy.action import ActionClient, ActionServer
from rclpy.executors import SingleThreadedExecutor

from bt_llm import Engine, Event, load_tree

_ROUNDS = 20
_ACTIONS = 10
_PAUSE_SECONDS = 1.5  # for old goals to expire, as a long list of them slows the bare client
_BINDING = {
    "type": "bt_llm_interfaces/action/Skill",
    "goal": {"skill": "$skill", "arguments": "$arguments"},
    "result": [{"fail": "$code", "facts": ["$facts"]}],
}


def _serve(name: str) -> None:
    def execute(handle: Any) -> Any:
        handle.succeed()
        return Skill.Result()

    rclpy.init()
    node = rclpy.create_node("server")
    ActionServer(node, Skill, name, execute, result_timeout=1)
    rclpy.spin(node)


def _bare(client: Any, executor: Any) -> list[float]:
    """The times at which one action after another ended."""

    def get(future: Any) -> Any:
        executor.spin_until_future_complete(future)
        return future.result()

    time.sleep(_PAUSE_SECONDS)
    ends = []
    for _ in range(_ACTIONS):
        get(get(client.send_goal_async(Skill.Goal(skill="navigate"))).get_result_async())
        ends.append(time.perf_counter())
    return ends


def _compare(name: str, bindings: Path) -> dict[str, list[float]]:
    rclpy.init()
    node, executor = rclpy.create_node("bare"), SingleThreadedExecutor()
    executor.add_node(node)
    client = ActionClient(node, Skill, name)
    client.wait_for_server(30)
    steps = [{"do": "navigate", "args": {"place": place}} for place in ("table", "sink")]
    tree = load_tree({"version": 1, "root": {"sequence": steps * (_ACTIONS // 2)}})
    ends: list[float] = []

    def note(event: Event) -> None:
        if event.kind == "action" and event.data["status"] == "success":
            ends.append(time.perf_counter())

    times: dict[str, list[float]] = {"bare rclpy": [], "bt-llm": []}
    settings: dict[str, Any] = {"robot_options": {"bindings": bindings}, "replan": "off"}
    with Engine("kitchen", robot="ros", approve=True, on_event=note, **settings) as engine:
        for _ in range(_ROUNDS):
            time.sleep(_PAUSE_SECONDS)
            ends.clear()
            if not (result := engine.run(tree)):
                raise SystemExit(result.reason)
            for who, each in (("bt-llm", ends), ("bare rclpy", _bare(client, executor))):
                times[who] += [1000 * (later - earlier) for earlier, later in pairwise(each)]
    return times


def main() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    name = f"bench_{os.getpid()}"
    server = multiprocessing.get_context("spawn").Process(target=_serve, args=(name,))
    server.start()
    try:
        with tempfile.TemporaryDirectory() as folder:
            bindings = Path(folder, "bindings.json")
            skills = {"navigate": _BINDING | {"action": name}}
            bindings.write_text(json.dumps({"version": 1, "skills": skills}), "utf-8")
            times = _compare(name, bindings)
    finally:
        server.kill()
    for who, each in times.items():
        median, high = (
            statistics.median(each),
            statistics.quantiles(each, n=100, method="inclusive")[-1],
        )
        print(f"{who}: median {median:.1f} ms an action, 99th percentile {high:.1f} ms")


if __name__ == "__main__":
    main()
