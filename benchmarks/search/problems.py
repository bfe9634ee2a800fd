"""Seeded problems in six classic planning domains. Every one can be solved."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product

from benchmarks.search.strips import Atom, Domain, Problem, Schema

BLOCKS = Domain(
    "blocks",
    {"block": None},
    "on block block, on_table block, clear block, holding block, hand_empty",
    {
        "pick_up": Schema(
            "x block",
            "clear x, on_table x, hand_empty",
            "holding x",
            "clear x, on_table x, hand_empty",
        ),
        "put_down": Schema("x block", "holding x", "clear x, on_table x, hand_empty", "holding x"),
        "stack": Schema(
            "x block, y block",
            "holding x, clear y",
            "on x y, clear x, hand_empty",
            "holding x, clear y",
        ),
        "unstack": Schema(
            "x block, y block",
            "on x y, clear x, hand_empty",
            "holding x, clear y",
            "on x y, clear x, hand_empty",
        ),
    },
)
LOGISTICS = Domain(
    "logistics",
    {"thing": None, "package": "thing", "vehicle": "thing", "truck": "vehicle", "plane": "vehicle"}
    | {"place": None, "airport": "place", "city": None},
    "at thing place, inside package vehicle, in_city place city",
    {
        "load": Schema("p package, v vehicle, l place", "at v l, at p l", "inside p v", "at p l"),
        "unload": Schema(
            "p package, v vehicle, l place", "at v l, inside p v", "at p l", "inside p v"
        ),
        "drive": Schema(
            "t truck, a place, b place, c city",
            "at t a, in_city a c, in_city b c",
            "at t b",
            "at t a",
        ),
        "fly": Schema("v plane, a airport, b airport", "at v a", "at v b", "at v a"),
    },
)
_CARRYING = {
    "pick": Schema(
        "b ball, r room, g gripper", "at b r, robot_at r, free g", "carry b g", "at b r, free g"
    ),
    "drop": Schema(
        "b ball, r room, g gripper", "carry b g, robot_at r", "at b r, free g", "carry b g"
    ),
}
GRIPPER = Domain(
    "gripper",
    dict.fromkeys(["room", "ball", "gripper"]),
    "robot_at room, at ball room, free gripper, carry ball gripper",
    {"move": Schema("a room, b room", "robot_at a", "robot_at b", "robot_at a"), **_CARRYING},
)
GRID = Domain(
    "grid",
    GRIPPER.types,
    f"{GRIPPER.predicates}, door room room",
    {
        "move": Schema("a room, b room", "robot_at a, door a b", "robot_at b", "robot_at a"),
        **_CARRYING,
    },
)
_HOIST = "h hoist, c crate"
DEPOTS = Domain(
    "depots",
    {"place": None, "thing": None, "truck": "thing", "hoist": "thing", "surface": "thing"}
    | {"pallet": "surface", "crate": "surface"},
    "at thing place, on crate surface, inside crate truck, lifting hoist crate, available hoist, "
    "clear surface",
    {
        "drive": Schema("t truck, a place, b place", "at t a", "at t b", "at t a"),
        "lift": Schema(
            f"{_HOIST}, s surface, p place",
            "at h p, available h, at c p, on c s, clear c",
            "lifting h c, clear s",
            "at c p, clear c, available h, on c s",
        ),
        "drop": Schema(
            f"{_HOIST}, s surface, p place",
            "at h p, at s p, clear s, lifting h c",
            "available h, at c p, clear c, on c s",
            "lifting h c, clear s",
        ),
        "load": Schema(
            f"{_HOIST}, t truck, p place",
            "at h p, at t p, lifting h c",
            "inside c t, available h",
            "lifting h c",
        ),
        "unload": Schema(
            f"{_HOIST}, t truck, p place",
            "at h p, at t p, available h, inside c t",
            "lifting h c",
            "inside c t, available h",
        ),
    },
)
HANOI = Domain(
    "hanoi",
    {"base": None, "disc": "base"},
    "on disc base, clear base, smaller disc base",
    {
        "move": Schema(
            "d disc, a base, b base",
            "smaller d b, on d a, clear d, clear b",
            "on d b, clear a",
            "on d a, clear b",
        )
    },
)


def blocks(count: int, rng: random.Random) -> Problem:
    """Random towers, to be made into others. As in the competition, the goal names no table."""
    names = _names("b", count)

    def towers() -> list[list[str]]:
        return _dealt(rng.sample(names, count), rng.randint(1, max(2, count // 3)), rng)

    start: list[Atom] = [("hand_empty",)]
    for tower in filter(None, towers()):
        start += [("on_table", tower[0]), ("clear", tower[-1]), *_stacked(tower)]
    goal = [fact for tower in towers() for fact in _stacked(tower)]
    return Problem(BLOCKS, dict.fromkeys(names, "block"), start, rng.sample(goal, len(goal)))


def logistics(cities: int, rng: random.Random) -> Problem:
    """Each city has an airport, two more places, a truck, and three packages to send anywhere."""
    things, start, places = dict[str, str](), list[Atom](), list[str]()
    for city in _names("city", cities):
        own = {f"{city}_airport": "airport", f"{city}_a": "place", f"{city}_b": "place"}
        things |= {city: "city", f"{city}_truck": "truck", **own}
        start += [("in_city", place, city) for place in own]
        start.append(("at", f"{city}_truck", rng.choice([*own])))
        places += own
    planes, packages = _names("plane", (cities + 2) // 3), _names("package", 3 * cities)
    things |= dict.fromkeys(planes, "plane") | dict.fromkeys(packages, "package")
    start += [("at", plane, rng.choice(places[::3])) for plane in planes]
    start += [("at", package, rng.choice(places)) for package in packages]
    return Problem(LOGISTICS, things, start, [("at", x, rng.choice(places)) for x in packages])


def grid(side: int, rng: random.Random) -> Problem:
    """A square of rooms with a third of the doors from row to row walled up, and balls to move."""
    rooms = {cell: "r{}_{}".format(*cell) for cell in product(range(side), repeat=2)}
    doors = [(name, rooms[x + 1, y]) for (x, y), name in rooms.items() if x + 1 < side]
    doors += [
        (name, rooms[x, y + 1])
        for (x, y), name in rooms.items()
        if y + 1 < side and (x == 0 or rng.random() > 1 / 3)
    ]
    names, balls = list(rooms.values()), _names("ball", 1 + side // 4)
    things = dict.fromkeys(names, "room") | dict.fromkeys(balls, "ball") | {"hand": "gripper"}
    start: list[Atom] = [("door", *pair) for door in doors for pair in (door, door[::-1])]
    start += [
        ("robot_at", names[0]),
        ("free", "hand"),
        *(("at", x, rng.choice(names)) for x in balls),
    ]
    return Problem(GRID, things, start, [("at", ball, rng.choice(names)) for ball in balls])


def gripper(count: int, rng: random.Random) -> Problem:
    """Balls to carry from one room to the other, with two grippers."""
    balls = _names("ball", count)
    things = {"a": "room", "b": "room", "left": "gripper", "right": "gripper"}
    start = [
        ("robot_at", "a"),
        ("free", "left"),
        ("free", "right"),
        *(("at", x, "a") for x in balls),
    ]
    goal = [("at", ball, "b") for ball in balls]
    return Problem(GRIPPER, things | dict.fromkeys(balls, "ball"), start, goal)


def depots(count: int, rng: random.Random) -> Problem:
    """Stacks of crates in three to five places, each with a hoist, and two trucks between them."""
    places, crates = _names("place", 3 + count // 7), _names("crate", count)
    pallets = _names("pallet", len(places) + count // 5)
    things = dict.fromkeys(places, "place") | dict.fromkeys(pallets, "pallet")
    things |= dict.fromkeys(crates, "crate") | dict.fromkeys(_names("truck", 2), "truck")
    start: list[Atom] = [("at", truck, rng.choice(places)) for truck in _names("truck", 2)]
    for place in places:
        things[f"{place}_hoist"] = "hoist"
        start += [("at", f"{place}_hoist", place), ("available", f"{place}_hoist")]
    for index, stack in enumerate(_on(pallets, rng.sample(crates, count), rng)):
        start += [("at", each, places[index % len(places)]) for each in stack]
        start += [("clear", stack[-1]), *_stacked(stack)]
    goal = [
        fact for stack in _on(pallets, rng.sample(crates, count), rng) for fact in _stacked(stack)
    ]
    return Problem(DEPOTS, things, start, rng.sample(goal, len(goal)))


def hanoi(count: int, rng: random.Random) -> Problem:
    """Discs to move onto the third peg: from the first, or more often from anywhere."""
    pegs, discs = _names("peg", 3), _names("disc", count)  # the largest first
    stacks = (
        _on(pegs, discs, rng) if rng.random() > 1 / 3 else [[pegs[0], *discs], pegs[1:2], pegs[2:]]
    )
    start: list[Atom] = [("smaller", x, y) for i, x in enumerate(discs) for y in pegs + discs[:i]]
    start += [fact for stack in stacks for fact in (("clear", stack[-1]), *_stacked(stack))]
    things = dict.fromkeys(pegs, "base") | dict.fromkeys(discs, "disc")
    return Problem(HANOI, things, start, _stacked([pegs[2], *discs]))


SUITE: dict[Callable[[int, random.Random], Problem], Sequence[int]] = {
    blocks: [*range(4, 21), 20],
    logistics: [*range(2, 9), *range(2, 9), *range(5, 9)],
    grid: [*range(4, 21), 20],
    gripper: range(4, 40, 2),
    depots: [*range(3, 16), *range(6, 16, 2)],
    hanoi: [*range(3, 9)] * 3,
}


def suite(seed: int) -> Iterator[tuple[int, Problem]]:
    """Yield each problem with its size."""
    for make, sizes in SUITE.items():
        for index, size in enumerate(sizes):
            yield size, make(size, random.Random(f"{seed} {make.__name__} {index}"))


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{index}" for index in range(count)]


def _dealt(names: Sequence[str], count: int, rng: random.Random) -> list[list[str]]:
    piles: list[list[str]] = [[] for _ in range(count)]
    for name in names:
        rng.choice(piles).append(name)
    return piles


def _on(bases: Sequence[str], names: Sequence[str], rng: random.Random) -> list[list[str]]:
    return [[base, *pile] for base, pile in zip(bases, _dealt(names, len(bases), rng), strict=True)]


def _stacked(stack: Sequence[str]) -> list[Atom]:
    return [("on", upper, lower) for lower, upper in pairwise(stack)]
