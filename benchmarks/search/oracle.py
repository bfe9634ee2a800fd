"""The quickest round for a robot with a tray, worked out with none of the engine's code.

It tries every way to split the samples into trips from the lab, and every order within a trip.
"""

import heapq
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations, pairwise, permutations

Links = Mapping[tuple[str, str], float]  # the seconds of each, in either direction


def quickest_round(
    links: Links, lab: str, rooms: Sequence[str], tray: int, handling: float
) -> float:
    """Return the seconds to bring one sample from each of `rooms` to the lab, from there."""
    seconds = {place: _seconds_from(place, links) for place in {lab, *rooms}}

    def trip(samples: Sequence[int]) -> float:
        routes = ([lab, *(rooms[each] for each in order), lab] for order in permutations(samples))
        return min(sum(seconds[one][other] for one, other in pairwise(route)) for route in routes)

    @cache
    def rest(left: frozenset[int]) -> float:
        if not left:
            return 0
        first, *others = sorted(left)
        loads = ((first, *more) for size in range(tray) for more in combinations(others, size))
        return min(trip(load) + rest(left.difference(load)) for load in loads)

    return rest(frozenset(range(len(rooms)))) + handling * len(rooms)


def _seconds_from(start: str, links: Links) -> dict[str, float]:
    found: dict[str, float] = {}
    frontier = [(0.0, start)]
    while frontier:
        seconds, place = heapq.heappop(frontier)
        if place not in found:
            found[place] = seconds
            for (one, other), more in links.items():
                if place in (one, other):
                    heapq.heappush(frontier, (seconds + more, other if place == one else one))
    return found
