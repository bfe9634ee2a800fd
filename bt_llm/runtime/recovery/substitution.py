"""The goals that replacements have taken over, and whether they were reached after all."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from bt_llm.language.conditions import Condition
from bt_llm.language.trees import Node
from bt_llm.reasoning.repair.goals import Goals, goals_of, work_to_keep
from bt_llm.reasoning.state.formulas import Literal, literals
from bt_llm.runtime.execution.call import Call
from bt_llm.runtime.history.leftovers import Purpose
from bt_llm.runtime.nodes.achieve import AchieveBehaviour
from bt_llm.runtime.nodes.base import NodeBehaviour
from bt_llm.runtime.nodes.composites import FallbackBehaviour
from bt_llm.runtime.nodes.context import Context
from bt_llm.runtime.nodes.state import State
from bt_llm.runtime.recovery import progress


@dataclass(eq=False)
class _Obligation:
    """The goals of a replaced subtree, which its replacement has to reach."""

    branches: list[Goals]  # reaching those of any one will do
    replacement: NodeBehaviour[Any]
    earlier_calls: int
    counted: set[Call] = field(default_factory=set)
    has_succeeded: bool = False


class Substitutions:
    """Finds the replacements that succeed without reaching the goals of what they replaced."""

    def __init__(
        self, context: Context, missed: Iterable[str] = (), owed: Iterable[Condition] = ()
    ) -> None:
        """`missed` and `owed` are what `outstanding` gave in an earlier run of the task."""
        self._context = context
        self._owed = list(owed)
        self._obligations: list[_Obligation] = []
        self._missed = list(missed)
        self._wanted: set[Literal] = set()  # by the subtrees that were replaced

    def take_over(
        self, old: NodeBehaviour[Any], rest: Node | None, new: NodeBehaviour[Any]
    ) -> None:
        """Record that `new` replaces `old`, and owes the goals of `rest`, which `old` had left."""
        for obligation in self._obligations:
            if not obligation.has_succeeded and obligation.replacement.is_within(old):
                obligation.replacement = new
        if not rest:
            return
        scene, belief = self._context.knowledge.scene, self._context.knowledge.belief
        finished = list(progress.finished(old.root))
        if above := [
            parent.node for _, parent in old.edges_to_root() if isinstance(parent, AchieveBehaviour)
        ]:
            # An achieve checks its own goal, but not that earlier work stays done.
            branches = [work_to_keep([rest, *above], scene, belief, finished)]
        else:
            # A choice that the tree offered is no substitution.
            choices = (
                old.parent.node.children[:-1] if isinstance(old.parent, FallbackBehaviour) else ()
            )
            following = list(progress.following(old))
            branches = [
                goals
                for node in (rest, *choices)
                for goals in goals_of(node, scene, belief, finished, following)
            ]
        conditions = (condition for goals in branches for condition in goals.conditions)
        self._wanted.update(*(literals(scene.formula(each)) for each in conditions))
        self._obligations.append(_Obligation(branches, new, self._context.executor.started))

    def update(self) -> None:
        """Strike off the goals that have been reached since the last call."""
        knowledge = self._context.knowledge
        for obligation in self._obligations:
            if not obligation.has_succeeded and obligation.replacement.state == State.SUCCESS:
                obligation.has_succeeded = True
                self._commit(obligation)
            calls = (call for call in self._context.calls if call.number > obligation.earlier_calls)
            done = {call for call in calls if call.succeeded} - obligation.counted
            obligation.counted |= done
            for goals in obligation.branches:
                goals.actions.subtract(call.action for call in done)
                goals.remove_reached(
                    knowledge.scene, knowledge.belief, ended=obligation.has_succeeded
                )

    def settle(self, within: NodeBehaviour[Any]) -> list[str]:
        """Close the obligations within a subtree, and return every goal missed so far.

        A replacement that never succeeded is on no branch taken, and so has missed nothing.
        """
        for obligation in [
            obligation
            for obligation in self._obligations
            if obligation.replacement.is_within(within)
        ]:
            self._obligations.remove(obligation)
            if obligation.has_succeeded and all(goals.unreached for goals in obligation.branches):
                self._missed += obligation.branches[0].unreached
        if within is within.root:
            self._missed += (str(x) for x in self._owed if not self._context.knowledge.holds(x))
            self._owed = []
        self._missed = list(dict.fromkeys(self._missed))
        return self._missed

    def outstanding(self) -> tuple[tuple[str, ...], tuple[Condition, ...]]:
        """Return the goals that are missed for good, and those that may yet be reached."""
        missed, owed = list(self._missed), list(self._owed)
        for obligation in self._obligations:
            if all(goals.unreached for goals in obligation.branches):
                goals = obligation.branches[0]
                missed += goals.unreached if obligation.has_succeeded else map(str, +goals.actions)
                owed += () if obligation.has_succeeded else goals.conditions
        return tuple(missed), tuple(owed)

    def mark_means(self) -> None:
        """Have put back what only a replacement's goals named, such as a door on the way."""
        context = self._context
        for change in context.leftovers.changes:
            is_extra = change.owner.is_replacement and change.made not in self._wanted
            if is_extra and context.knowledge.scene.is_to_be_restored(change.original):
                change.purpose = Purpose.MEANS
                context.commitments.waived |= {change.made}

    def _commit(self, obligation: _Obligation) -> None:
        """Make the goals that a replacement has reached last, as if the tree had reached them."""
        if not obligation.replacement.states_a_goal:
            return
        holds = self._context.knowledge.holds
        for goals in obligation.branches:
            if all(map(holds, goals.at_the_end)):
                for condition in goals.at_the_end:
                    self._context.commitments.add(condition, obligation.replacement.ancestry)
                return
