"""How much longer a second command takes to its first action than the model alone needs.

python -m benchmarks.speed.startup [--model NAME]
"""

import argparse
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

from bt_llm.events import Events
from bt_llm.language.trees.linking import Library
from bt_llm.llm.choice import LazyModel, choose
from bt_llm.llm.embedded.model import EmbeddedModel
from bt_llm.planners.formats.choice import formats_for
from bt_llm.planners.interface import PlanRequest
from bt_llm.planners.understanding.resolver import Resolver
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.catalog import DEFAULT_WORLD, load_world

_INSTRUCTIONS = [
    "put the coke in the fridge and bring me the apple",
    "throw the sponge away",
    "I would like some water",
    "put the plate on the table and switch on the lamp",
    "move the tea to the counter",
]


class ModelTimes(NamedTuple):
    load: float
    read: float
    write: float
    tokens_read: int


def model_seconds(instruction: str, name: str | None) -> ModelTimes:
    """Time the model by llama.cpp's own clocks, so that none of our start-up counts as its."""
    model = choose(name, None, print).open()
    if not isinstance(model, EmbeddedModel):
        raise SystemExit("this measures an embedded model")
    situation = Situation.at_start(load_world(DEFAULT_WORLD), Library())
    commands = formats_for(LazyModel(name, None, print)).tasks["commands"]
    events = Events(time.monotonic)
    request = commands(
        PlanRequest(instruction, situation), events, Resolver(None, events)
    ).request()
    model.reply(request)
    model.close()
    timings = model.served.timings
    read, write = timings["prompt_ms"] / 1000, timings["predicted_ms"] / 1000
    return ModelTimes(model.load_seconds, read, write, int(timings["prompt_n"]))


def command_seconds(instruction: str, name: str | None) -> float:
    """Time a command to its first action's line, which in simulated time is printed at once."""
    command = [sys.executable, "-u", "-m", "bt_llm", "run", instruction]
    start = time.monotonic()
    with subprocess.Popen(
        command + (["--model", name] if name else []), stdout=subprocess.PIPE, text=True
    ) as process:
        times = [time.monotonic() for line in process.stdout or () if " s  " in line]
    if not times:
        raise SystemExit(f"no action was taken for: {instruction}")
    return times[0] - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    name = parser.parse_args().model
    command_seconds("go to the table", name)  # the first command, which fills the caches
    ratios = []
    for instruction in _INSTRUCTIONS:
        whole, alone = command_seconds(instruction, name), model_seconds(instruction, name)
        ratios.append(whole / (alone.load + alone.read + alone.write))
        print(
            f"{whole:.1f} s against {alone.load:.1f} to load, {alone.read:.1f} to read "
            f"{alone.tokens_read} tokens and {alone.write:.1f} to write: {ratios[-1]:.2f}"
        )
    print(f"median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
