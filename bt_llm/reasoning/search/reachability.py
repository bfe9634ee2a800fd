"""A quick proof that a goal is out of reach, which works backwards and stops at the first way.

It assumes that no action undoes anything, and that each look finds what it is for. What cannot
be reached even so needs no search.
"""

from bt_llm.language.conditions.facts import POSITION, Comparison, Fact, subjects_of
from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.search.achievers import Achiever, Achievers, Subgoal
from bt_llm.reasoning.search.arguments import Arguments
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import AtLeast, Formula, IsKnown, knowing

# Past either of these it has no proof, and so answers that the goal may be reached.
_MAX_DEPTH = 60
_MAX_ACTIONS = 100_000


class Reachability:
    """The goals that may be reached from one belief."""

    def __init__(
        self, achievers: Achievers, belief: Belief, granted: frozenset[Fact] = frozenset()
    ) -> None:
        """The `granted` facts and readings may take any value by themselves."""
        self._granted = granted
        self._achievers = achievers
        self._arguments = Arguments(achievers.scene, belief)
        self._belief = belief
        self._reached: set[Subgoal] = set()
        self._visited: set[Subgoal] = set()
        self._tried = 0

    def includes(self, goal: Formula) -> bool:
        """Return whether the goal may be reached.

        A subgoal met again counts as unreached, so this repeats until nothing more is reached.
        """
        while True:
            before, self._visited = len(self._reached), set()
            if self._formula(goal, 0):
                return True
            if len(self._reached) == before:
                return False

    def _formula(self, goal: Formula, depth: int) -> bool:
        if depth > _MAX_DEPTH or self._tried > _MAX_ACTIONS or self._belief.holds(goal):
            return True
        if isinstance(goal, AtLeast):
            missing, spare = goal.need, len(goal.parts) - goal.need
            for part in goal.parts:
                reached = self._formula(part, depth + 1)
                missing, spare = missing - reached, spare - (not reached)
                if not missing or spare < 0:
                    break
            return not missing
        if isinstance(goal, IsKnown):
            return not goal.value or self._can_find_out(goal.operand, depth)
        if self._granted and not self._granted.isdisjoint(subjects_of(goal.fact)):
            return True
        if isinstance(goal.fact, Comparison) and POSITION in goal.fact.sources:
            return True
        return self._can_find_out(goal, depth) or self._subgoal(goal, depth)

    def _can_find_out(self, formula: Formula, depth: int) -> bool:
        facts = self._belief.undecided(formula)
        return any(self._subgoal(knowing(fact), depth) for fact in facts)

    def _subgoal(self, goal: Subgoal, depth: int) -> bool:
        if goal not in self._reached and goal not in self._visited:
            self._visited.add(goal)
            if any(
                self._usable(way, depth + 1) for way in self._achievers.of(goal, self._arguments)
            ):
                self._reached.add(goal)
        return goal in self._reached

    def _usable(self, way: Achiever, depth: int) -> bool:
        checkpoint()
        self._tried += 1
        action = way.action
        is_for_the_lost = action.origin is not None and action.origin == action.destination
        if is_for_the_lost and not self._belief.holds(action.route):
            return False
        ready = all(self._formula(need, depth) for need in action.requirements())
        return ready and self._formula(action.route, depth) and self._formula(way.when, depth)
