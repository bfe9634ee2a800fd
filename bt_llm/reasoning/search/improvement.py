"""Shortening a plan by local search, with a fixed effort and a fixed seed, so that it repeats.

Take out one stop, and those that then cannot be made, such as the unloading of what was not loaded.
If the goal is still reached, they were needless. Otherwise put them back where they cost least,
perhaps with another argument, such as the other gripper.
"""

import math
import random
from collections.abc import Sequence

from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.search.itinerary import Itinerary, Progress
from bt_llm.reasoning.search.operators import Operator
from bt_llm.reasoning.search.task import PENALTY

MAX_STEPS = 250_000  # of `Itinerary.steps_taken`
_STEPS_FOR_GAIN = 0.5
_LONGEST_ERRAND = 8  # stops
_MOST_ERRANDS = 4  # that are taken out at once
_SLACK = 0.03  # a plan this much dearer than the best may still lead to a better one
_GAIN = 1e-6  # less than this is rounding


def improved(itinerary: Itinerary, first: Progress, limit: int = MAX_STEPS) -> Progress:
    """Return the cheapest plan that is found from a finished one."""
    best = _local_optimum(itinerary, first, limit)
    if itinerary.order_matters:
        # The more seconds the order has saved so far, the more it is worth shaking up.
        effort = _STEPS_FOR_GAIN * (first.cost % PENALTY - best.cost % PENALTY) ** 2
        best = _shaken(itinerary, best, min(itinerary.steps_taken + effort, limit))
    return best


def _local_optimum(itinerary: Itinerary, best: Progress, limit: int) -> Progress:
    index = unchanged = 0
    history, stops = best.history(), best.stops()
    while unchanged < len(stops) and itinerary.steps_taken < limit:
        checkpoint()
        index %= len(stops)
        if other := _better(itinerary, history[index], stops[index:], best.cost):
            best, unchanged = other, 0
            history, stops = best.history(), best.stops()
        else:
            index, unchanged = index + 1, unchanged + 1
    return best


def _better(
    itinerary: Itinerary, now: Progress, stops: Sequence[Operator], cost: float
) -> Progress | None:
    """Return a better plan in which the first of the stops left is dropped, swapped or moved."""
    rest, errand = _without(itinerary, now, stops)
    if (shorter := itinerary.finish(rest)) and shorter.cost <= cost:
        return shorter
    if not itinerary.order_matters:
        return None
    variants = itinerary.variants(tuple(errand[: 1 if len(errand) > _LONGEST_ERRAND else None]))
    if len(errand) > _LONGEST_ERRAND:
        tries = (itinerary.finish(now, [variant[0], *stops[1:]]) for variant in variants[1:])
    else:
        others = rest.stops()
        variants = variants if others else variants[1:]  # alone, it has only one order
        tries = (_merged(itinerary, others, each, cost, finishes=True) for each in variants)
    return next((each for each in tries if each and each.cost < cost - _GAIN), None)


def _shaken(itinerary: Itinerary, best: Progress, limit: float) -> Progress:
    """Take out several errands at random and put them back one by one, again and again."""
    rng, current = random.Random(0), best
    while itinerary.steps_taken < limit and len(stops := current.stops()) > 2:
        checkpoint()
        errands, wanted = list[list[Operator]](), rng.randint(2, _MOST_ERRANDS)
        for _ in range(2 * wanted):
            if stops and len(errands) < wanted:
                rest, errand = _without(
                    itinerary, itinerary.start, stops, rng.randrange(len(stops))
                )
                if 1 < len(errand) <= _LONGEST_ERRAND // 2:
                    stops = rest.stops()
                    errands.append(errand)
        rng.shuffle(errands)
        other, bound = None, best.cost + _SLACK * (best.cost % PENALTY)
        for left, errand in zip(reversed(range(len(errands))), errands, strict=True):
            if not (other := _merged(itinerary, stops, errand, bound, finishes=not left)):
                break
            stops = other.stops()
        if other:
            current, best = other, other if other.cost < best.cost - _GAIN else best
    return best


def _without(
    itinerary: Itinerary, now: Progress, stops: Sequence[Operator], left_out: int = 0
) -> tuple[Progress, list[Operator]]:
    """Make all stops but one. Return the progress, and the errand: the stops that were not made."""
    errand = []
    for index, stop in enumerate(stops):
        if index != left_out and (after := itinerary.then(now, stop)):
            now = after
        else:
            errand.append(stop)
    return now, errand


def _merged(
    itinerary: Itinerary,
    stops: Sequence[Operator],
    errand: Sequence[Operator],
    bound: float,
    *,
    finishes: bool,
) -> Progress | None:
    """Return the cheapest way to interleave two lists of stops, if it costs less than `bound`.

    For each count of stops from either list it keeps two ways, by the list that the last is from.
    """

    def cheapest(options: list[Progress], stop: Operator) -> list[Progress]:
        best, least = None, (bound, -math.inf)
        for option in options:
            if (after := itinerary.then(option, stop)) and (after.cost, after.clock) < least:
                best, least = after, (after.cost, after.clock)
        return [best] if best else []

    ways = [[itinerary.start], *([] for _ in errand)]  # by the count of the errand's stops
    for stop in (None, *stops):
        for done in range(len(ways)):
            if stop:
                ways[done] = cheapest(ways[done], stop)
            if done:
                ways[done] += cheapest(ways[done - 1], errand[done - 1])
    ends = filter(None, map(itinerary.finish, ways[-1]) if finishes else ways[-1])
    return min((end for end in ends if end.cost < bound), key=lambda end: end.cost, default=None)
