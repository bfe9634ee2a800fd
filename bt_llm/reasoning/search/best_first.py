"""Greedy best-first search, guided by the length of the relaxed plan.

As in LAMA, a state is rated only when its turn comes, and the operators of the relaxed plan get a
queue of their own. As in YAHSP, each state also tries to run that whole plan, which often works.
It leaves no state out, so when it runs out of them there is no plan.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import chain, count
from typing import NamedTuple

from bt_llm.reasoning.search.effort import Effort
from bt_llm.reasoning.search.operators import Operator
from bt_llm.reasoning.search.relaxation import Relaxation
from bt_llm.reasoning.search.states import State, Test
from bt_llm.reasoning.search.task import PENALTY, Task
from bt_llm.reasoning.search.vehicles import Vehicles

_SETBACK = 4  # the steps that a last resort, or the undoing of a goal, counts for
_BOOST = 1000  # turns for the preferred queue after each step forward
_WAITING_TURNS = 4  # one turn in so many goes to a state with nothing new


class OutOfStates(Exception):
    """The search has rated as many states as it may in this round."""


class _Node(NamedTuple):
    state: State
    parent: "_Node | None"
    steps: tuple[Operator, ...]  # from the parent
    last_resorts: int  # on the whole way

    def plan(self) -> list[Operator]:
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return [step for node in reversed(nodes) for step in node.steps]


_Entry = tuple[float, int, Iterator[_Node]]  # a rating, the order of arrival, and the nodes


class BestFirst:
    """Searches one task. All its searches together rate at most `states_left` states."""

    def __init__(self, task: Task, effort: Effort) -> None:
        self.task = task
        self.relaxation = Relaxation(task)
        self.vehicles = Vehicles(task)
        self.states_left = 0
        self._effort = effort

    def plan(self, start: State, goal: Test, kept: int = 0) -> list[Operator] | None:
        """Return a plan, or None if there is none. It avoids clearing the bits that are `kept`."""
        surcharges = {each: PENALTY for each in self.task.operators if each.cleared & kept}
        frontier, seen = _Frontier(_Node(start, None, (), 0)), set[State]()
        while node := frontier.take(seen):
            if goal.holds(*node.state):
                return node.plan()
            seen.add(node.state)
            if (relaxed := self._relaxed_plan(node.state, goal, surcharges)) is not None:
                ahead = self._look_ahead(node, relaxed, goal)
                preferred = chain([ahead] if ahead else [], _successors(node, relaxed))
                every = _successors(node, self.task.operators)
                frontier.add(self._rating(node, relaxed, kept), preferred, every)
        return None

    def _relaxed_plan(
        self, state: State, goal: Test, surcharges: dict[Operator, float]
    ) -> list[Operator] | None:
        self._effort.check()
        self.states_left -= 1
        if self.states_left < 0:
            raise OutOfStates
        costs = self.relaxation.explore(state, goal, surcharges)
        is_reached = self.relaxation.cost(goal, costs) < math.inf
        return self.relaxation.plan(goal, costs) if is_reached else None

    def _rating(self, node: _Node, relaxed: list[Operator], kept: int) -> int:
        lost, last_resorts = ~node.state[0], node.last_resorts
        for operator in relaxed:
            lost, last_resorts = lost | operator.cleared, last_resorts + bool(operator.penalty)
        return len(relaxed) + _SETBACK * ((lost & kept).bit_count() + last_resorts)

    def _look_ahead(self, node: _Node, relaxed: list[Operator], goal: Test) -> _Node | None:
        """Run as much of the relaxed plan as will run, with the quickest moves in between."""
        state, steps = node.state, list[Operator]()
        stops = [operator for operator in relaxed if operator not in self.vehicles.moves]
        while not (trip := self.vehicles.trip(state, goal)):
            for stop in stops:
                if (trip := self.vehicles.trip(state, stop.test)) and (
                    after := stop.after(trip.state)
                ):
                    state = after
                    steps += *trip.moves, stop
                    stops.remove(stop)
                    break
            else:
                return _child(node, state, tuple(steps)) if steps else None
        return _child(node, trip.state, (*steps, *trip.moves))


class _Frontier:
    """The states to try, by their parent's rating. Successors are made only when they are taken.

    Many states of one rating differ only in what does not matter. So, as in width-based search, one
    that makes no bit true for the first time at its rating has to wait.
    """

    def __init__(self, start: _Node) -> None:
        self._preferred: list[_Entry] = []
        self._every: list[_Entry] = [(0, 0, iter([start]))]
        self._waiting: list[_Entry] = []
        self._bits: dict[float, int] = defaultdict(int)  # those seen at each rating
        self._order = count(1)
        self._best, self._boost, self._turn = math.inf, 0, 0

    def add(self, rating: float, preferred: Iterator[_Node], every: Iterator[_Node]) -> None:
        if rating < self._best:
            self._best, self._boost = rating, self._boost + _BOOST
        heappush(self._preferred, (rating, next(self._order), preferred))
        heappush(self._every, (rating, next(self._order), every))

    def take(self, seen: set[State]) -> _Node | None:
        """Return the next node whose state is not among those seen, or None if there is none."""
        self._turn += 1
        queues = [self._preferred, self._every, self._waiting]
        if not self._turn % _WAITING_TURNS:
            queues.reverse()
        elif self._boost <= 0 and self._turn % 2:
            queues[:2] = self._every, self._preferred
        self._boost = max(self._boost - 1, 0)
        while queue := next(filter(None, queues), None):
            rating, _, nodes = queue[0]
            if not (node := next(nodes, None)):
                heappop(queue)
            elif node.state not in seen:
                if queue is self._waiting or node.state[0] & ~self._bits[rating] or not node.parent:
                    self._bits[rating] |= node.state[0]
                    return node
                heappush(self._waiting, (rating, next(self._order), iter([node])))
        return None


def _successors(node: _Node, operators: list[Operator]) -> Iterator[_Node]:
    for operator in operators:
        if node.state[0] & operator.required == operator.required and (
            after := operator.after(node.state)
        ):
            yield _child(node, after, (operator,))


def _child(node: _Node, state: State, steps: tuple[Operator, ...]) -> _Node:
    return _Node(state, node, steps, node.last_resorts + sum(bool(x.penalty) for x in steps))
