"""Finding a short plan for a goal, or a proof that there is none.

The search goes in rounds. The first follows few alternatives and rates few states, which is enough
for most goals however large the world is. Each further round has four times as many of both. So
it ends with a plan or a proof, unless its time runs out first.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, takewhile

from bt_llm.reasoning.search import obstacles, projection
from bt_llm.reasoning.search.achievers import Achievers
from bt_llm.reasoning.search.agenda import Agenda
from bt_llm.reasoning.search.best_first import BestFirst, OutOfStates
from bt_llm.reasoning.search.effort import Effort, GaveUp
from bt_llm.reasoning.search.horizon import possible_facts
from bt_llm.reasoning.search.improvement import MAX_STEPS, improved
from bt_llm.reasoning.search.itinerary import Itinerary
from bt_llm.reasoning.search.obstacles import NoPlan
from bt_llm.reasoning.search.operators import Operator
from bt_llm.reasoning.search.refilling import refilled
from bt_llm.reasoning.search.relevance import Relevance
from bt_llm.reasoning.search.states import State
from bt_llm.reasoning.search.task import Task
from bt_llm.reasoning.state import failures
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.concurrency import Concurrency
from bt_llm.reasoning.state.formulas import Formula, Literal
from bt_llm.reasoning.state.rules import Rules

_FIRST_WIDTH = 3  # alternatives of each choice
_FIRST_STATES = 50  # and as many again for each part of the goal
_GROWTH = 4
_QUICK_ROUNDS = 2
_DEAD_ENDS_KEPT = 8
_MANY = 200  # actions, of which it pays to rule out those that can never run


@dataclass(frozen=True)
class Planner:
    """Plans with some actions, under some rules."""

    achievers: Achievers
    rules: Sequence[Rules]
    seconds: float  # of processor time for one goal
    _dead_ends: dict[Formula, NoPlan] = field(default_factory=dict)  # the last of each goal

    def plan(
        self, goal: Formula, belief: Belief, *, is_quick: bool = False
    ) -> list[Action] | NoPlan:
        """Return the actions that reach the goal. A quick search soon gives up on a hard one."""
        if belief.holds(goal):
            return []
        last = self._dead_ends.pop(goal, None)
        search = _Search(self, goal, belief, Effort(self.seconds))
        result = (last and last.again(belief)) or search.run(is_quick=is_quick)
        if isinstance(result, NoPlan) and result.barrier:
            self._dead_ends[goal] = result
            for oldest in list(self._dead_ends)[:-_DEAD_ENDS_KEPT]:
                self._dead_ends.pop(oldest, None)
        return result


class _Search:
    """The rounds of the search for one goal."""

    def __init__(self, planner: Planner, goal: Formula, belief: Belief, effort: Effort) -> None:
        self._planner, self._goal, self._belief, self._effort = planner, goal, belief, effort
        self._concurrency = Concurrency(planner.achievers.scene, planner.rules)
        self._stuck_at: Formula | None = None  # the part at which the last agenda ended
        self._has_ignored_fuel = False
        self._shortfall = ""  # why the plan that ignores fuel does not last

    def run(self, *, is_quick: bool) -> list[Action] | NoPlan:
        try:
            return self._rounds(_QUICK_ROUNDS if is_quick else math.inf)
        except GaveUp as error:
            is_named = isinstance(self._stuck_at, Literal)
            hint = self._shortfall or (f"it got stuck at {self._stuck_at}" if is_named else "")
            return NoPlan("; ".join(filter(None, [str(error), hint])), is_proved=False)

    def _rounds(self, most: float) -> list[Action] | NoPlan:
        searches, tried_alone = self._widening(), {self._goal, None}
        search = next(searches)
        for rounds in takewhile(lambda rounds: rounds < most, count()):
            while isinstance(proof := self._quick_proof(search, is_hard=rounds > 0), NoPlan):
                if not search.task.relevance.is_cut:
                    return proof
                search = next(searches)
            with suppress(OutOfStates):
                states = _FIRST_STATES * (1 + len(search.task.parts)) * _GROWTH**rounds
                if (plan := self._round(search, states)) is not None:
                    return [operator.action for operator in plan]
                if not search.task.relevance.is_cut:
                    return obstacles.exhausted(search.task, self._shortfall or projection.NO_ORDER)
            if (part := self._stuck_at) and part not in tried_alone:  # alone, it has fewer states
                tried_alone.add(part)
                alone = _Search(self._planner, part, self._belief, self._effort).run(is_quick=True)
                if isinstance(alone, NoPlan) and alone.is_proved:
                    return alone
            search = next(searches, search)
        raise GaveUp("a quick search has found no way")

    def _widening(self) -> Iterator[BestFirst]:
        """Yield a search over more and more actions, until none that matters is left out."""
        achievers, rules, effort = self._planner.achievers, self._planner.rules, self._effort
        width, levels, has_looked_ahead = _FIRST_WIDTH, None, False
        while True:
            relevance = Relevance(self._goal, self._belief, achievers, rules, width, effort, levels)
            yield BestFirst(Task(self._goal, relevance, effort), effort)
            if not relevance.is_cut:
                return
            width *= _GROWTH
            if len(relevance.actions) > _MANY and not has_looked_ahead:
                levels, has_looked_ahead = possible_facts(achievers.scene, self._belief), True
                width *= _GROWTH if levels else 1

    def _quick_proof(self, search: BestFirst, *, is_hard: bool) -> NoPlan | None:
        """Return why the search's own actions cannot reach the goal, if that is soon shown."""
        task, relaxation = search.task, search.relaxation
        if relaxation.cost(task.goal, costs := relaxation.explore(task.start)) == math.inf:
            if task.relevance.is_cut:
                return NoPlan("more actions are needed", is_proved=False)
            return obstacles.out_of_reach(self._goal, task, relaxation, costs)
        if is_hard and (cause := projection.obstacle(task, search.vehicles.fuels, self._effort)):
            return obstacles.exhausted(task, cause)
        return None

    def _round(self, search: BestFirst, states: int) -> list[Operator] | None:
        """Return a plan, or None if the task has none. It may raise OutOfStates."""
        task, vehicles = search.task, search.vehicles
        if vehicles.may_ignore_fuel and not self._has_ignored_fuel:
            unlimited = vehicles.unlimited(task.start)
            if (plan := self._first_plan(search, unlimited, states)) is None:
                return None
            self._has_ignored_fuel = True
            if (
                plan := self._made_to_last(search, self._improved(search, unlimited, plan))
            ) is not None:
                return plan
        plan = self._first_plan(search, task.start, states)
        return None if plan is None else self._improved(search, task.start, plan)

    def _made_to_last(self, search: BestFirst, plan: list[Operator]) -> list[Operator] | None:
        """Return the plan with the refills that it needs, or else note where it falls short."""
        task = search.task
        if (state := task.end_of(plan, task.start)) and task.goal.holds(*state):
            return plan
        itinerary = self._itinerary(search, task.start)
        if end := refilled(itinerary, itinerary.stops_of(plan), _refills(search)):
            return improved(itinerary, end, MAX_STEPS // 8).plan()  # the order is mostly settled
        self._shortfall = self._first_failure(plan)
        return None

    def _first_plan(self, search: BestFirst, start: State, states: int) -> list[Operator] | None:
        if len(search.task.parts) > 1:
            search.states_left, agenda = states, Agenda(search)
            with suppress(OutOfStates):
                if (plan := agenda.plan(start)) is not None:
                    return plan
            self._stuck_at = search.task.parts.get(agenda.current or search.task.goal)
        search.states_left = states
        return search.plan(start, search.task.goal)

    def _improved(self, search: BestFirst, start: State, plan: list[Operator]) -> list[Operator]:
        itinerary = self._itinerary(search, start)
        first = itinerary.finish(itinerary.start, itinerary.stops_of(plan))
        return improved(itinerary, first).plan() if first else plan

    def _itinerary(self, search: BestFirst, start: State) -> Itinerary:
        return Itinerary(search.task, search.vehicles, self._concurrency, start)

    def _first_failure(self, plan: list[Operator]) -> str:
        belief = self._belief
        for action in (operator.action for operator in plan):
            if not belief.holds(action.precondition):
                return f"on the shortest way, {failures.unmet_precondition(action, belief).message}"
            for rules in self._planner.rules:
                if failure := failures.broken_rule(action, belief, rules):
                    return f"on the shortest way, {failure.message}"
            belief = action.after_success(belief)
        return "the shortest way does not reach it"


def _refills(search: BestFirst) -> list[Operator]:
    """Return the stops that change a fuel."""
    return [
        operator
        for operator in search.task.operators
        if operator not in search.vehicles.moves
        and any(each.slot in search.vehicles.fuels for each in operator.effects.assignments)
    ]
