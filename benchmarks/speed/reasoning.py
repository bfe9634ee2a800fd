"""The time to check and expand a goal of five items, with nothing cached.

python -m benchmarks.speed.reasoning
"""

import random
import statistics
import time

from bt_llm import load_tree
from bt_llm.language.conditions.facts import Fact
from bt_llm.language.domains import Domain
from bt_llm.language.trees.library import Library
from bt_llm.reasoning.expansion.expander import Expander
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.scene import Scene
from bt_llm.robots.catalog import DEFAULT_WORLD, load_world

_RUNS = 30


def measure(domain: Domain, size: int, seed: int) -> float:
    """Return the seconds of one check. A fifth of the things are places, half of them closed."""
    rng = random.Random(seed)
    places = [f"place{index}" for index in range(size // 5)]
    items = [f"item{index}" for index in range(size - len(places))]
    things = {place: (("surface", "container")[i % 2],) for i, place in enumerate(places)}
    things |= dict.fromkeys(items, ("item",))
    where = {item: rng.choice(places) for item in items}
    facts = [Fact("robot_at", (places[0],)), *(Fact("at", pair) for pair in where.items())]
    goal = " and ".join(
        f"at({item}, {rng.choice([place for place in places if place != where[item]])})"
        for item in rng.sample(items, 5)
    )
    scene = Scene(domain, things)
    belief = scene.belief(dict.fromkeys(facts, True))
    situation = Situation(scene, belief, Library(), Expander(scene))

    start = time.perf_counter()
    report = situation.check(load_tree({"version": 1, "root": {"achieve": goal}}), {})
    seconds = time.perf_counter() - start
    if report.verdict != "proved":
        raise SystemExit(f"{goal}: {report}")
    return seconds


def main() -> None:
    domain = load_world(DEFAULT_WORLD).domain
    for size in (30, 300):
        times = [1000 * measure(domain, size, seed) for seed in range(_RUNS)]
        print(f"{size} things: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")


if __name__ == "__main__":
    main()
