"""How long a person waits for the first action, with the default model.

python -m benchmarks.speed.first_action [--against FOLDER] [PART ...]

What is compared takes turns, since the speed of a shared machine drifts.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bt_llm.llm.embedded.store import cache_folder

HERE = Path(__file__).parents[2]
WARM_UP = "Go to the sink."
SECOND_WARM_UP = "Go to the refrigerator."  # it reads the prompt for names
TASKS = {
    "Bring me the apple.": "at(apple, user)",
    "Put the coke in the fridge.": "at(coke, fridge)",
    "Throw the sponge away.": "at(sponge, trash)",
    "I would like some water.": "at(water, user)",
    "Move the tea to the counter.": "at(tea, counter)",
    "Switch on the lamp.": "on(lamp)",
    "Put the plate in the sink and bring me the banana.": "at(banana, user)",
}

Timer = Callable[[str, str], float]  # from an instruction and its goal to the seconds


@contextmanager
def engine(checkout: Path, cache: str | None = None, **settings: Any) -> Iterator[Timer]:
    """Yield the timer of an engine in a process of its own, which keeps its model loaded."""
    command = [
        sys.executable,
        str(Path(__file__).with_name("timed_engine.py")),
        json.dumps(settings),
    ]
    env = {**os.environ, "PYTHONPATH": str(checkout), **({"BT_LLM_CACHE": cache} if cache else {})}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=env) as process:

        def timer(instruction: str, goal: str) -> float:
            assert process.stdout is not None
            print(instruction, file=process.stdin, flush=True)
            seconds, status, facts = json.loads(process.stdout.readline())
            if goal and goal not in facts:
                print(
                    f"  wrong ({status}) in {checkout.name} {settings}: {instruction}", flush=True
                )
            return float(seconds)

        yield timer


def command(checkout: Path, instruction: str, goal: str) -> float:
    """Time a command to its first action's line, which in simulated time is printed at once."""
    words, began = [sys.executable, "-u", "-m", "bt_llm", "run", instruction], time.monotonic()
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, cwd=checkout) as process:
        times = [time.monotonic() for line in process.stdout or () if " s  " in line]
    if not times:
        raise SystemExit(f"no action was taken for: {instruction}")
    return times[0] - began


def beside_busy_cores(count: int, timer: Timer, instruction: str, goal: str) -> float:
    """Return the timer's seconds while so many other programs compute without a pause."""
    spin = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(spin, start_new_session=True) for _ in range(count)]
    try:
        return timer(instruction, goal)
    finally:
        for process in others:
            process.kill()
            process.wait()


def compare(title: str, timers: Mapping[str, Timer], tasks: Mapping[str, str] = TASKS) -> None:
    """Print each timer's median, and its ratio to the first one's."""
    for timer in timers.values():
        timer(WARM_UP, "")
        timer(SECOND_WARM_UP, "")
    seconds: dict[str, list[float]] = {name: [] for name in timers}
    for instruction, goal in tasks.items():
        for name, timer in timers.items():
            seconds[name].append(timer(instruction, goal))
    first = statistics.median(next(iter(seconds.values())))
    for name, times in seconds.items():
        median, each = statistics.median(times), " ".join(f"{s:.1f}" for s in times)
        print(f"{title}, {name}: median {median:.1f} s, {median / first:.2f} times ({each})")


def first_reading(checkouts: Mapping[str, Path]) -> None:
    """Print the seconds for an instruction when the weights are there, and no prompt is saved."""
    for name, checkout in checkouts.items():
        with tempfile.TemporaryDirectory() as cache:
            for kept in ("models", "weights"):
                Path(cache, kept).symlink_to(cache_folder(kept))
            with engine(checkout, cache) as timer:
                print(f"first reading, {name}: {timer(WARM_UP, ''):.0f} s", flush=True)


def main() -> None:
    parts = ["reading", "loaded", "steps", "command", "busy"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--against", type=Path, help="the folder of another release")
    options = parser.parse_args()
    checkouts = ({"other release": options.against} if options.against else {}) | {"this": HERE}
    if "reading" in options.parts:
        first_reading(checkouts)
    if "loaded" in options.parts:
        with ExitStack() as stack:
            compare("loaded", {k: stack.enter_context(engine(v)) for k, v in checkouts.items()})
    if "steps" in options.parts:
        with engine(HERE, planner="steps") as steps, engine(HERE) as tree:
            compare("planner", {"steps": steps, "tree": tree})
    if "command" in options.parts:
        compare("command", {name: partial(command, folder) for name, folder in checkouts.items()})
    if "busy" in options.parts:
        with ExitStack() as stack:
            timers = {n: stack.enter_context(engine(HERE)) for n in range(3)}
            busy = {str(n): partial(beside_busy_cores, n, timer) for n, timer in timers.items()}
            compare("busy cores", dict(busy))


if __name__ == "__main__":
    main()
