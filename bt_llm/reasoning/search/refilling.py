"""Making a plan last: adding stops that refill what the moves use up, as late as they can come.

A search that minded the battery at every step would find out too late that it is flat. So the
plan is made as if fuel had no end, and mended here.
"""

from collections.abc import Sequence

from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.search.itinerary import Itinerary, Progress
from bt_llm.reasoning.search.operators import Operator


def refilled(
    itinerary: Itinerary, stops: Sequence[Operator], refills: Sequence[Operator]
) -> Progress | None:
    """Return the finished plan with refills among its stops, or None if none gets it further."""
    earlier, done = [itinerary.start], 0  # the progress after each stop since the last refill
    while True:
        checkpoint()
        if done == len(stops) and (end := itinerary.finish(earlier[-1])):
            return end
        if done < len(stops) and (after := itinerary.then(earlier[-1], stops[done])):
            earlier.append(after)
            done += 1
            continue
        for back, before in enumerate(reversed(earlier)):
            rest, is_last = stops[done - back : done + 1], done == len(stops)
            ways = (_after(itinerary, before, [refill, *rest], is_last) for refill in refills)
            if best := min(filter(None, ways), key=lambda way: way.cost, default=None):
                if is_last:
                    return best
                earlier, done = best.history()[-len(rest) :], done + 1
                break
        else:
            return None


def _after(
    itinerary: Itinerary, start: Progress, stops: Sequence[Operator], finishes: bool
) -> Progress | None:
    now: Progress | None = start
    for stop in stops:
        now = now and itinerary.then(now, stop)
    return itinerary.finish(now) if finishes else now
