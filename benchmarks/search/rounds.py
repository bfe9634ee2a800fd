"""Rounds of samples in generated hospitals: their cost against the optimum, and the time to plan.

python -m benchmarks.search.rounds
"""

import random
import statistics
import time
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from benchmarks.search.oracle import Links, quickest_round
from bt_llm import Engine, Event, load_tree

ROUND = {"version": 1, "root": {"achieve": "all(at(s, lab) for s in sample)"}}
_TRAY, _HANDLING, _SPEED, _LIFT = 3, 16, 0.5, 90  # as in the domain `courier`, but for the lift
_ROOMS_A_HALL = 3


class Hospital(NamedTuple):
    """A world's data, and the same as the oracle takes it."""

    world: dict[str, Any]
    links: Links
    rooms: list[str]  # of each sample

    def optimum(self) -> float:
        """Return the seconds of the quickest round."""
        return quickest_round(self.links, "lab", self.rooms, _TRAY, _HANDLING)


def hospital(
    seed: int, samples: int, floors: int, halls: int, *, is_ideal: bool = True
) -> Hospital:
    """Return floors with a lift at one end. An ideal one is too small to need a charge."""
    rng = random.Random(seed)
    metres = dict(_metres(rng, floors, halls, 1 if is_ideal else 2))
    lifts = list(pairwise(f"hall{floor}_0" for floor in range(floors)))
    places = dict.fromkeys(place for ends in metres for place in ends)
    rooms = rng.choices([place for place in places if place.startswith("room")], k=samples)
    facts = ["robot_at(lab)", "battery() == 100", "payload() == 0"]
    for index, room in enumerate(rooms):
        facts += [f"at(s{index}, {room})", f"weight(s{index}) == 0.1"]
    links = [{"between": ends, "length": length} for ends, length in metres.items()]
    links += [{"between": ends, "lift": _LIFT} for ends in lifts]
    things = {name: "corridor" if name.startswith("hall") else "room" for name in places}
    world = {
        "version": 1,
        "domain": "courier",
        "things": things | {f"s{index}": "sample" for index in range(samples)},
        "facts": facts,
        "map": {"places": {"dock": {"room": "lab"}, "analyser": {"room": "lab"}}, "links": links},
    }
    seconds = {ends: length / _SPEED for ends, length in metres.items()}
    return Hospital(world, seconds | dict.fromkeys(lifts, _LIFT), rooms)


def seconds_of_the_run(world: dict[str, Any]) -> float:
    """Run the round in the simulator, and return the time at its end."""
    events: list[Event] = []
    result = Engine(world, replan="off", on_event=events.append).run(load_tree(ROUND))
    if not result:
        raise SystemExit(f"{world}: {result.reason}")
    return events[-1].time


def _metres(
    rng: random.Random, floors: int, halls: int, scale: int
) -> Iterator[tuple[tuple[str, str], int]]:
    yield ("lab", f"hall0_{rng.randrange(halls)}"), 3
    for floor in range(floors):
        names = [f"hall{floor}_{index}" for index in range(halls)]
        for ends in (
            *pairwise(names),
            *([(names[0], names[-1])] if halls > 2 and floor % 2 else ()),
        ):
            yield ends, scale * rng.randint(3, 12)
        for index, hall in enumerate(names):
            for door in range(_ROOMS_A_HALL):
                yield (hall, f"room{floor}_{index}_{door}"), rng.randint(2, 6)


def main() -> None:
    for samples in range(2, 9):
        cases = [hospital(seed, samples, floors=2 + seed % 2, halls=5) for seed in range(20)]
        ratios = [seconds_of_the_run(case.world) / case.optimum() for case in cases]
        print(f"{samples} samples: mean {statistics.fmean(ratios):.3f}, worst {max(ratios):.3f}")
    times = []
    for seed in range(10):
        world = hospital(seed, samples=40, floors=5, halls=10, is_ideal=False).world
        engine, start = Engine(world), time.perf_counter()
        report = engine.check(load_tree(ROUND))
        times.append(time.perf_counter() - start)
        if report.verdict != "proved":
            raise SystemExit(f"seed {seed}: {report}")
    print(
        f"40 samples, 203 places: median {statistics.median(times):.1f} s, worst {max(times):.1f} s"
    )


if __name__ == "__main__":
    main()
