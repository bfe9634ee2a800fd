"""How long a stop takes to reach the robot while the engine re-plans for seconds.

python -m benchmarks.speed.stops
"""

import json
import os
import random
import signal
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from bt_llm import Cancelled, Engine, Event, Outcome, load_tree

_SIDE = 40
_TRIALS = 30
_DOMAIN = {
    "version": 1,
    "types": {"room": None},
    "predicates": {
        "robot_at": {"params": {"room": "room"}},
        "door": {"params": {"here": "room", "there": "room"}},
        "alarm": {"live": True},
    },
    "exclusive": ["robot_at(_)"],
    "skills": {
        "move": {
            "params": {"here": "room", "there": "room"},
            "requires": ["door(here, there)", "robot_at(here)"],
            "effects": ["robot_at(there)"],
            "resources": ["base"],
            "failures": {"blocked": {}},
        },
        "sweep": {"resources": ["brush"], "deadline": 3600},
    },
}
_TREE = {
    "version": 1,
    "root": {
        "parallel": [
            {"guard": "not alarm()", "child": {"do": "sweep"}},
            {"achieve": "robot_at(r0_1)"},
        ]
    },
}


class _Sweep:
    def __init__(self) -> None:
        self.cancelled_at: float | None = None

    def poll(self) -> Outcome | None:
        return Outcome("cancelled") if self.cancelled_at else None

    def cancel(self) -> None:
        self.cancelled_at = time.monotonic()


class _BlockedMove:
    def __init__(self, on_failure: Callable[[], None]) -> None:
        self._on_failure = on_failure

    def poll(self) -> Outcome:
        self._on_failure()
        return Outcome("blocked")

    def cancel(self) -> None:
        pass


class _BlockedSweeper:
    """A robot that sweeps until it is stopped, and finds every way blocked."""

    def __init__(self) -> None:
        self.sweep = _Sweep()
        self.has_failed = threading.Event()
        self.alarm_at = float("inf")

    def observe(self) -> list[str]:
        return ["alarm()" if time.monotonic() >= self.alarm_at else "not alarm()"]

    def start(self, skill: str, args: Mapping[str, Any]) -> _Sweep | _BlockedMove:
        return self.sweep if skill == "sweep" else _BlockedMove(self.has_failed.set)


def write_grid(folder: Path, side: int) -> Path:
    """Write a world of `side` by `side` rooms with doors between neighbours; return its path."""
    cells = list(product(range(side), repeat=2))
    doors = [
        f"door(r{x}_{y}, r{u}_{v})"
        for (x, y), (u, v) in product(cells, repeat=2)
        if abs(x - u) + abs(y - v) == 1
    ]
    things = {f"r{x}_{y}": "room" for x, y in cells}
    facts = ["robot_at(r0_0)", *doors]
    world = {"version": 1, "domain": "d.json", "things": things, "facts": facts}
    (folder / "d.json").write_text(json.dumps(_DOMAIN), "utf-8")
    (path := folder / "w.json").write_text(json.dumps(world), "utf-8")
    return path


def _replan_seconds(world: Path) -> float:
    robot, times = _BlockedSweeper(), []

    def on_event(event: Event) -> None:
        if event.kind == "replanned" or (event.kind == "action" and event.data["code"]):
            times.append(time.monotonic())
        if event.kind == "replanned":
            engine.cancel()

    with Engine(world, robot=robot, approve=True, replan="engine", on_event=on_event) as engine:
        engine.run(load_tree(_TREE))
    return [*times, time.monotonic()][1] - times[0]


def _latency(world: Path, cause: str, delay: float) -> float:
    """Return the milliseconds from the cause, `delay` seconds into the re-plan, to cancel().

    They count from when the cause was due, so its thread's wait for the interpreter is included.
    """
    robot, due = _BlockedSweeper(), []

    def stop() -> None:
        robot.has_failed.wait()
        due.append(time.monotonic() + delay)
        if cause == "a guard":
            robot.alarm_at = due[0]
            return
        time.sleep(delay)
        engine.cancel() if cause == "cancel()" else os.kill(os.getpid(), signal.SIGINT)

    with Engine(world, robot=robot, approve=True, replan="engine") as engine:
        threading.Thread(target=stop).start()
        try:
            result = engine.run(load_tree(_TREE))
        except Cancelled as stopped:
            result = stopped.result
    if result.replans or not robot.sweep.cancelled_at or robot.sweep.cancelled_at < due[0]:
        raise SystemExit("the re-plan was over before the stop")
    return 1000 * (robot.sweep.cancelled_at - due[0])


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        world = write_grid(Path(folder), _SIDE)
        seconds = _replan_seconds(world)
        print(f"The re-plan among {_SIDE**2} rooms takes {seconds:.1f} s.")
        for cause in ("a guard", "cancel()", "Ctrl-C"):
            times = [_latency(world, cause, rng.uniform(0, seconds / 2)) for _ in range(_TRIALS)]
            print(
                f"From {cause} to the robot's cancel(), {_TRIALS} times: "
                f"median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms"
            )


if __name__ == "__main__":
    main()
