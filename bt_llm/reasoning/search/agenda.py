"""Reaching the parts of a goal one at a time, which is far quicker than all at once.

The nearest part goes first, unless it would stand in the way of another: the pie is heated before
it is served, and a tower is built from the bottom. This can miss a plan.
"""

import math
from collections import defaultdict

from bt_llm.reasoning.search.best_first import BestFirst
from bt_llm.reasoning.search.operators import Operator
from bt_llm.reasoning.search.states import State, Test, mentioned_bits


class Agenda:
    """One attempt at a task."""

    def __init__(self, search: BestFirst) -> None:
        self.current: Test | None = None  # the part that it is at, or got stuck at
        self._search = search
        self._parts = {part: mentioned_bits(part) for part in search.task.parts}
        self._comes_after: dict[Test, set[Test]] = defaultdict(set)

    def plan(self, state: State) -> list[Operator] | None:
        """Return a plan, or None if a part is out of reach or the parts undo each other."""
        relaxation, plan, seen = self._search.relaxation, list[Operator](), set()
        costs = relaxation.explore(state)
        while unmet := [part for part in self._parts if not part.holds(*state)]:
            if state in seen:
                return None
            seen.add(state)
            unmet.sort(key=lambda part: relaxation.cost(part, costs))
            kept, tried = self._bits_of_met_parts(state), dict[Test, None]()
            while True:
                self.current = part = self._next_part(unmet, tried)
                if (steps := self._search.plan(state, part, kept)) is None:
                    return None
                after = self._search.task.end_of(steps, state)
                assert after
                if len(unmet) == 1 or part in tried:
                    break
                tried[part] = None
                holds = self._parts[part] & after[0]
                barred = {x: math.inf for x in self._search.task.operators if x.cleared & holds}
                costs = relaxation.explore(after, None, barred)
                blocked = {other for other in unmet if relaxation.cost(other, costs) == math.inf}
                if not blocked - tried.keys():
                    break
                self._comes_after[part] |= blocked
            state, plan = after, plan + steps
        return plan

    def _next_part(self, unmet: list[Test], tried: dict[Test, None]) -> Test:
        """Return the nearest part that waits for no other. In a circle, any has to go first."""
        free = (part for part in unmet if self._comes_after[part].isdisjoint(unmet))
        untried = (part for part in unmet if part not in tried)
        return next(free, None) or next(untried, unmet[0])

    def _bits_of_met_parts(self, state: State) -> int:
        bits = 0
        for part, mentioned in self._parts.items():
            bits |= mentioned if part.holds(*state) else 0
        return bits & state[0]
