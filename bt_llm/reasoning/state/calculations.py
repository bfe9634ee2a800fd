"""Numbers that are worked out from readings, from the robot's place and from the map."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence

from bt_llm.language.conditions.facts import (
    POSITION,
    Calculation,
    Reading,
    Values,
    sources_of,
    value_of,
)
from bt_llm.language.conditions.readings import Value, is_number
from bt_llm.language.worlds.maps import Link, Map

_DECIMALS = 9  # so that 0.1 + 0.2 == 0.3, and equal states are seen to be equal
_OPERATORS: Mapping[str, Callable[..., float | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / right if right else None,
    "min": min,
    "max": max,
    "abs": abs,
}


def arithmetic(text: str, name: str, operands: Sequence[Reading | Value]) -> Calculation:
    """Return an operator's result. It is unknown if an operand is, or if it is no finite number."""
    function = _OPERATORS[name]

    def evaluate(values: Values) -> float | None:
        numbers = [value_of(each, values) for each in operands]
        result = None if None in numbers else function(*numbers)
        return round(result, _DECIMALS) if result is not None and is_number(result) else None

    return Calculation.of(text, (x for each in operands for x in sources_of(each)), evaluate)


def distance(text: str, world_map: Map | None, start: str | None, end: str | None) -> Calculation:
    """Return the metres between two places, of which None is the robot's."""

    def evaluate(values: Values) -> float | None:
        starts, ends = ((place,) if place else values[POSITION] for place in (start, end))
        route = world_map and _longest(world_map, starts, ends)
        return route.length if route else None

    return Calculation.of(text, () if start and end else [POSITION], evaluate)


def travel_time(world_map: Map, destination: str, declared: Reading | Value | None) -> Calculation:
    """Return the seconds to a place: the declared ones with any lifts', or else the map's."""

    def evaluate(values: Values) -> float | None:
        if not (route := _longest(world_map, values[POSITION], [destination])):
            return None
        if declared is None:
            return world_map.seconds(route)
        return None if (seconds := value_of(declared, values)) is None else seconds + route.lift

    sources = [POSITION, *(() if declared is None else sources_of(declared))]
    return Calculation.of(f"the time to {destination}", sources, evaluate)


def reading_here(
    text: str, name: str, args: Sequence[str | None], places: Iterable[str]
) -> Calculation:
    """Return a reading whose argument None is the robot's place. It is unknown if that is."""

    def at(place: str) -> Reading:
        return Reading(name, tuple(arg or place for arg in args))

    def evaluate(values: Values) -> float | None:
        possible = values[POSITION]
        return values.get(at(possible[0])) if len(possible) == 1 else None

    return Calculation.of(text, [POSITION, *map(at, places)], evaluate)


def _longest(world_map: Map, starts: Iterable[str], ends: Iterable[str]) -> Link | None:
    """A robot that is unsure of its place reckons with the worst."""
    routes = (world_map.route(start, end) for end in ends for start in starts)
    return max(filter(None, routes), key=world_map.seconds, default=None)
