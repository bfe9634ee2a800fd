"""Plans, as lists of actions, before they become trees."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.rules import Rules


class Plan(NamedTuple):
    """Actions, with the belief after them and the sum of their seconds."""

    belief: Belief
    actions: tuple[Action, ...] = ()
    cost: float = 0

    def then(self, actions: Iterable[Action], rules: Sequence[Rules]) -> Plan | None:
        """Return the plan with more actions, or None if one of them may not run."""
        belief, cost, more = self.belief, self.cost, tuple(actions)
        for action in more:
            checkpoint()
            if not (after := belief_after(action, belief, rules)):
                return None
            belief, cost = after, cost + action.seconds_from(belief)
        return Plan(belief, self.actions + more, cost)


def belief_after(action: Action, belief: Belief, rules: Sequence[Rules]) -> Belief | None:
    """Return the belief after the action, or None if it may not run."""
    if not belief.holds(action.needs):
        return None
    after = action.after_success(belief)
    return None if any(each.breach(belief, after) for each in rules) else after
