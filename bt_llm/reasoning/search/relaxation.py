"""The delete relaxation: what could be reached, and at what cost, if no action undid anything.

What it cannot reach, no plan can. The plan that it gives guides the search, as in the FF planner.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from bt_llm.language.conditions.facts import POSITION, Fact
from bt_llm.reasoning.search.operators import Operator
from bt_llm.reasoning.search.states import (
    ALWAYS,
    MEASURED,
    Function,
    Quota,
    State,
    Test,
    Unless,
    bits_in,
    mentioned_bits,
    mentioned_slots,
    quota,
)
from bt_llm.reasoning.search.task import Task
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import FALSE, TRUE, AtLeast, Formula, Literal, at_least


class Costs(NamedTuple):
    """The result of one exploration, by node."""

    cost: list[float]  # infinite for a node that was not reached
    causes: list[list[int] | None]  # the nodes that it was reached from


class Relaxation:
    """A graph in which each node is reached once enough of those below it are.

    There are nodes for bits, tests, operators and conditional effects. A node's cost is its own
    plus the sum of those that reached it.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self._need: list[int] = []
        self._above: list[list[int]] = []
        self._nodes: dict[object, int] = {}
        self._bits: dict[int, int] = {}
        self._opaque: list[tuple[Test, int]] = []  # tests of numbers, and of a lack of knowledge
        self._operators: dict[int, Operator] = {}
        self._always = self._node(ALWAYS)
        for goal in (*task.parts, task.goal):
            self._node(goal)
        effects = [x for operator in task.operators for x in self._add_operator(operator)]
        used = sum(self._bits)
        for node, made in effects:
            self._above[node] += map(self._bits.__getitem__, bits_in(made & used))
        self._link_opaque_tests()
        self._own_cost = [0.0] * len(self._need)
        self._varying = [x for x in self._operators.items() if isinstance(x[1].duration, Function)]
        for node, operator in self._operators.items():
            self._own_cost[node] = operator.seconds(task.start[1]) + operator.penalty

    def explore(
        self, state: State, goal: Test | None = None, surcharges: Mapping[Operator, float] = {}
    ) -> Costs:
        """Find the cost of each node, until that of `goal` is known. An infinite surcharge bars."""
        bits, numbers = state
        missing, above, total = self._need.copy(), self._above, self._own_cost.copy()
        for node, operator in self._varying:
            total[node] = operator.seconds(numbers) + operator.penalty
        for operator, surcharge in surcharges.items():
            total[self._nodes[operator]] += surcharge
        true = [self._always, *(node for bit, node in self._bits.items() if bit & bits)]
        true += (node for test, node in self._opaque if test.holds(bits, numbers))
        for node in true:
            missing[node] = 0
        frontier = [(0.0, node) for node in true]
        heapify(frontier)
        costs = Costs([math.inf] * len(above), [None] * len(above))
        cost_of, causes = costs
        last = self._nodes[goal] if goal else None
        while frontier:
            cost, node = heappop(frontier)
            if cost == math.inf:
                break
            cost_of[node] = cost
            if node == last:
                break
            for parent in above[node]:
                if count := missing[parent]:
                    missing[parent] = count - 1
                    total[parent] += cost
                    if cost:
                        if (known := causes[parent]) is None:
                            causes[parent] = [node]
                        else:
                            known.append(node)
                    if count == 1:
                        heappush(frontier, (total[parent], parent))
        return costs

    def cost(self, goal: Test, costs: Costs) -> float:
        """Return the cost of the task's goal, or of one of its parts."""
        return costs.cost[self._nodes[goal]]

    def plan(self, goal: Test, costs: Costs) -> list[Operator]:
        """Return the operators by which a goal was reached, each after those that it needs."""
        plan, seen, stack = [], set(), [(self._nodes[goal], False)]
        while stack:
            node, is_done = stack.pop()
            if is_done:
                plan.append(self._operators[node])
            elif node not in seen:
                seen.add(node)
                if node in self._operators:
                    stack.append((node, True))
                stack += ((cause, False) for cause in costs.causes[node] or ())
        return plan

    def reaches(self, test: Test, costs: Costs) -> bool:
        """Return whether a whole exploration from the start has reached a test."""
        if test in self._nodes:
            return costs.cost[self._nodes[test]] < math.inf
        if not isinstance(test, Quota):
            return test.holds(*self._task.start)
        bits = (
            costs.cost[self._bits[bit]] < math.inf
            if bit in self._bits
            else bit & self._task.start[0]
            for bit in bits_in(test.mask)
        )
        return sum(map(bool, bits)) + sum(self.reaches(x, costs) for x in test.parts) >= test.need

    def _new_node(self, need: int, below: Iterable[int] = ()) -> int:
        node = len(self._need)
        self._need.append(need)
        self._above.append([])
        for each in below:
            self._above[each].append(node)
        return node

    def _node(self, test: Test) -> int:
        if test not in self._nodes:
            if isinstance(test, Quota):
                self._nodes[test] = self._new_node(test.need, self._below(test))
            else:
                self._nodes[test] = self._new_node(1)
                self._opaque.append((test, self._nodes[test]))
        return self._nodes[test]

    def _below(self, test: Quota) -> list[int]:
        for bit in (bits := list(bits_in(test.mask))):
            if bit not in self._bits:
                self._bits[bit] = self._new_node(1)
        return [*map(self._bits.__getitem__, bits), *map(self._node, test.parts)]

    def _add_operator(self, operator: Operator) -> list[tuple[int, int]]:
        """Add its nodes, and return each with the bits that it sets."""
        test = self._with_rules(operator)
        if isinstance(test, Quota) and test.need:
            node = self._new_node(test.need, self._below(test))
        else:
            node = self._new_node(1, [self._node(test)])
        self._nodes[operator], self._operators[node] = node, operator
        cases = [(change.when, change.made) for change in operator.effects.changes]
        cases += ((report.when, report.made) for report in operator.reports)
        return [(node, operator.started)] + [
            (node if when is ALWAYS else self._new_node(2, [node, self._node(when)]), made)
            for when, made in cases
        ]

    def _with_rules(self, operator: Operator) -> Test:
        """Add to the precondition what must be so for the rules to hold afterwards."""
        relevance, code = self._task.relevance, self._task.code
        parts = filter(relevance.belief.holds, relevance.actions[operator.action])
        needs = [code.test(_before(operator.action, part, relevance.belief)) for part in parts]
        return quota(1 + len(needs), 0, [operator.test, *needs]) if needs else operator.test

    def _link_opaque_tests(self) -> None:
        """Let each operator that could make such a test hold reach it."""
        if not self._opaque:
            return
        setters: dict[int, list[tuple[int, object]]] = defaultdict(list)
        for node, operator in self._operators.items():
            for each in operator.effects.assignments:
                setters[each.slot].append((node, each.value))
            for slot in (slot for report in operator.reports for slot in report.slots):
                setters[slot].append((node, MEASURED))
        position = self._task.code.slots.get(POSITION)
        any_value = {  # a comparison stays unknown, in a plan, after a mere measurement
            slot: self._new_node(1, (node for node, value in each if value is not MEASURED))
            for slot, each in setters.items()
        }
        for test, target in self._opaque:
            if isinstance(test, Unless):
                sources = [x for x, each in self._operators.items() if _may_forget(each, test)]
            elif isinstance(test, Function) and len(test.slots) == 1 and position not in test.slots:
                values = setters[test.slots[0]]
                sources = [x for x, v in values if isinstance(v, Function) or test.evaluate((v,))]
            else:
                sources = [any_value[slot] for slot in mentioned_slots(test) if slot in any_value]
            for source in sources:
                self._above[source].append(target)


def _before(action: Action, part: Formula, belief: Belief) -> Formula:
    """Return what a part of a rule needs before an action, taking any doubt in its favour."""
    if isinstance(part, AtLeast):
        return at_least(part.need, (_before(action, each, belief) for each in part.parts))
    if not isinstance(part, Literal) or type(part.fact) is not Fact or part in action.outcomes:
        return TRUE
    if not part.value and any(v and part.fact in belief.excluded_by(x) for x, v in action.outcomes):
        return TRUE
    certain = (effect for case in action.effects if case.when is TRUE for effect in case.literals)
    return FALSE if part.opposite in certain else part


def _may_forget(operator: Operator, test: Unless) -> bool:
    changes = (change for change in operator.effects.changes if change.when is not ALWAYS)
    slots = {each.slot for each in operator.effects.assignments}
    return bool(
        operator.processes
        or slots & mentioned_slots(test)
        or any(change.cleared & mentioned_bits(test) for change in changes)
    )
