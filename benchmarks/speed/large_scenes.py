"""The time to the first action among 30, 300 and 3,000 things, and which things a model is shown.

python -m benchmarks.speed.large_scenes [shown] [time]
"""

import argparse
import json
import random
import re
import tempfile
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.speed.first_action import HERE, compare, engine
from benchmarks.worlds import shipped_world
from bt_llm.evaluation.suites import household
from bt_llm.evaluation.suites.case import Selection
from bt_llm.events import Events
from bt_llm.language.trees.library import Library
from bt_llm.llm.choice import LazyModel
from bt_llm.planners.understanding.focus import part_for
from bt_llm.planners.understanding.resolver import Resolver
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.catalog import load_world

_SIZES = (30, 300, 3000)
_TASKS = {
    "Bring me the banana.": "at(banana, user)",
    "Put the water in the fridge.": "at(water, fridge)",
    "I spilled my drink, get me something to wipe it up.": "at(sponge, user)",
    "把苹果放到水槽里": "at(apple, sink)",
    "Throw the chips away.": "at(chips, trash)",
    "Move the tea to the counter.": "at(tea, counter)",
    "Hand me the knife.": "at(knife, user)",
}
_FIRST_THINGS = (
    "user kitchen_table counter sink fridge cupboard trash microwave coffee_table floor_lamp "
    "coke banana mug apple orange bread water knife sponge pan milk juice pepsi cheese pie plate "
    "cookies tea chips cup"
)
_LOOKS = (
    "old new small large heavy light shiny worn plain striped spotted cheap fancy spare broken "
    "long short wide narrow flat round square smooth rough thick thin tall tiny huge dusty "
    "wooden plastic metal rubber leather foreign antique modern borrowed labelled painted "
    "folding magnetic waterproof handmade bent chipped faded glossy matte"
)
_COLOURS = "red blue green yellow white black brown grey pink purple"
_WARES = {
    "tool": "hammer wrench drill saw pliers",
    "clothes": "scarf glove coat cap belt",
    "toy": "doll kite robot_toy train marble",
    "stationery": "folder pencil stapler marker ruler",
}


def with_wares(world: dict[str, Any], size: int) -> dict[str, Any]:
    """Return the world with wares on its surfaces, each named differently, up to `size` things."""
    things, facts, rng = dict(world["things"]), list(world["facts"]), random.Random(0)
    surfaces = [name for name, kinds in things.items() if "surface" in kinds]
    wares = [(ware, kind) for kind, names in _WARES.items() for ware in names.split()]
    for look, colour, (ware, kind) in product(_LOOKS.split(), _COLOURS.split(), wares):
        if len(things) < size:
            things[name := f"{look}_{colour}_{ware}"] = ["item", kind]
            facts.append(f"at({name}, {rng.choice(surfaces)})")
    return world | {"things": things, "facts": facts}


def apartment(size: int) -> dict[str, Any]:
    """Return a world of `size` things: a part of the apartment, or all of it and wares."""
    whole = shipped_world("apartment")
    names = list(dict.fromkeys([*_FIRST_THINGS.split(), *whole["things"]]))[:size]
    facts = [fact for fact in whole["facts"] if set(re.findall(r"\w+", fact)[1:]) <= set(names)]
    things = {name: whole["things"][name] for name in names}
    return with_wares({"version": 1, "domain": "household", "things": things, "facts": facts}, size)


def time_first_actions(folder: Path) -> None:
    """Print the medians for the same instructions in each size of world."""
    with ExitStack() as stack:
        timers = {}
        for size in _SIZES:
            (file := folder / f"{size}.json").write_text(json.dumps(apartment(size)))
            timers[str(size)] = stack.enter_context(engine(HERE, world=str(file)))
        compare("things", timers, _TASKS)


def count_shown(folder: Path) -> None:
    """Print how often a narrowed scene has every thing that a `household` case's goal names."""
    resolver = Resolver(LazyModel(None, None, print), Events(float))
    cases = list(household.cases(Selection(None, "development", range(0))))
    situations: dict[str, Situation] = {}
    for size in _SIZES[1:]:
        hits = []
        for case in cases:
            if (text := json.dumps(with_wares(dict(case.world), size))) not in situations:
                (file := folder / "world.json").write_text(text)
                situations[text] = Situation.at_start(load_world(file), Library())
            if needed := case.world["things"].keys() & re.findall(r"\w+", case.label or ""):
                part = part_for(case.instruction, situations[text], resolver, has_constant=True)
                missing = needed - part.things
                hits.append(not missing)
                if missing:
                    print(f"  {sorted(missing)} not shown for: {case.instruction}")
        print(f"{size} things: all that is needed is shown in {sum(hits)} of {len(hits)} cases")


def main() -> None:
    parts = {"shown": count_shown, "time": time_first_actions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    with tempfile.TemporaryDirectory() as folder:
        for part in parser.parse_args().parts:
            parts[part](Path(folder))


if __name__ == "__main__":
    main()
