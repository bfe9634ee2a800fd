"""Recovery from a failure that no node of the tree handles. Its steps, until one works:

1. Try the action again, if its failure code allows that.
2. Have the engine plan the goal anew.
3. Have the model replace the subtree (see `repair`).
4. Fail, and say what was tried.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, cast

from bt_llm.language import trees
from bt_llm.language.trees import Node, Tree
from bt_llm.reasoning.gate.verdict import Unsafe, verify
from bt_llm.reasoning.state.failures import Failure
from bt_llm.runtime.execution.background import Waiting
from bt_llm.runtime.history.failed_actions import UNRECOVERABLE, FailedActions
from bt_llm.runtime.nodes import leaves
from bt_llm.runtime.nodes.achieve import AchieveBehaviour
from bt_llm.runtime.nodes.base import NodeBehaviour
from bt_llm.runtime.nodes.context import Context
from bt_llm.runtime.recovery import progress
from bt_llm.runtime.recovery.repair import RecoveryCase, Repairs

MAX_ENGINE_REPLANS = 100


class _NewPlan(NamedTuple):
    """The engine's new steps for a goal."""

    goal: AchieveBehaviour
    how: Node | None  # None if the goal is true already
    is_look: bool = False


@dataclass
class Recovery:
    """Takes each failure of one running tree through the steps, while the ticks go on."""

    context: Context
    repairs: Repairs
    by_engine: bool
    _active: dict[RecoveryCase, Waiting[None]] = field(default_factory=dict)
    _replans: int = 0
    # The failure that sent each goal to look elsewhere.
    _search_causes: dict[NodeBehaviour[Any], Failure] = field(default_factory=dict)
    # A reactive parent meets these failures again on every tick, and must then get past them.
    _given_up: set[tuple[NodeBehaviour[Any], str]] = field(default_factory=set)

    def claim(self, behaviour: NodeBehaviour[Any], failure: Failure) -> bool:
        """Return whether it takes on a failure. The behaviour then stays RUNNING meanwhile."""
        if (
            _is_handled(behaviour)
            or failure.code in UNRECOVERABLE
            or self.context.executor.overdue_stop()
        ):
            return False
        owner = behaviour.owner
        is_optional = (
            owner is not behaviour and not self.by_engine and cast(AchieveBehaviour, owner).holds()
        )
        if is_optional or (behaviour, failure.code) in self._given_up:
            return False
        case = RecoveryCase(behaviour, failure, scope=behaviour)
        self._active[case] = self._recover(case)
        return True

    def advance(self) -> None:
        """Advance each recovery. Call it between ticks, so that no node is replaced in mid-tick."""
        for case, steps in list(self._active.items()):
            if not case.scope.is_recovering or next(steps, True):
                self._active.pop(case).close()

    def drop_halted(self) -> None:
        """End the recoveries whose nodes no longer wait for them."""
        for case in [case for case in self._active if not case.scope.is_recovering]:
            self._active.pop(case).close()

    def new_lap(self, loop: NodeBehaviour[Any]) -> None:
        """Renew the budgets for the next lap of a `repeat`, or turn of an `each` or a `choose`."""
        if not loop.node.is_replacement:  # or a model could refill its own budget
            self._replans, self._search_causes, self.context.failed_actions = 0, {}, FailedActions()
            self._given_up.clear()
            self.context.knowledge.end_searches()
            self.repairs.new_lap(loop)

    def _recover(self, case: RecoveryCase) -> Waiting[None]:
        yield from self.context.executor.wait_for_stops()
        if self._retry(case) or (yield from self._expand_again(case.origin, case)):
            return
        if not (yield from self.repairs.repair(case, lambda: self._is_resolved(case))):
            self._given_up.add((case.origin, case.failure.code))
            case.scope.give_up(self._final_failure(case))

    def _retry(self, case: RecoveryCase) -> bool:
        """Step 1: record the failure, and return whether the action is tried again."""
        origin, context = case.origin, self.context
        if isinstance(origin, leaves.DoBehaviour) and origin.call:
            if context.failed_actions.failed(origin.call.leg, case.failure, context.knowledge):
                origin.call = None
                origin.end_recovery()
                return True
        elif case.failure.code == "not_reached" and isinstance(origin, AchieveBehaviour):
            call = leaves.last_call_below(origin)
            if call:
                context.failed_actions.missed_its_goal(call.leg, case.failure)
        return False

    def _expand_again(self, failed: NodeBehaviour[Any], case: RecoveryCase) -> Waiting[bool]:
        """Step 2: return whether the goal around the failed node has got new steps."""
        if not self.by_engine or self._replans >= MAX_ENGINE_REPLANS:
            return False
        goal = failed.owner
        if not (isinstance(goal, AchieveBehaviour) and goal.is_engine_written):
            return False
        plan = yield from self._find_plan(goal, case.failure)
        if not (plan and (yield from self._fits_the_rest(plan.goal))):
            return False
        self._replans += 1
        self.context.note_replan("engine", plan.goal, case.failure)
        plan.goal.start_over(plan.how, is_look=plan.is_look)
        return True

    def _find_plan(self, goal: AchieveBehaviour, cause: Failure) -> Waiting[_NewPlan | None]:
        """Plan for the task's own goal, since its subgoals were only means. Search last."""
        if goal.is_reached or goal.node.is_search_only:
            return _NewPlan(goal, None)
        if isinstance(how := (yield from goal.expand()), Node):
            return _NewPlan(goal, how)
        look = yield from goal.look()
        # The belief is nearly always right, so this is only for when there is no model to ask.
        may_doubt = not (look or self.repairs.replanner)
        if may_doubt and (look := (yield from goal.look_elsewhere())):
            self._search_causes[goal] = cause
        return _NewPlan(goal, look, is_look=True) if look else None

    def _fits_the_rest(self, goal: AchieveBehaviour) -> Waiting[bool]:
        """Return whether a goal's new steps are safe with the branches that run beside them."""
        if not any(_has_concurrent_children(parent.node) for _, parent in goal.edges_to_root()):
            return True
        others = {case.scope: None for case in self._active if not case.scope.is_within(goal)}
        rest = progress.remaining(goal.root, others)
        if not rest:
            return True
        now = self.context.knowledge.situation(goal.limits)
        work = partial(verify, Tree(rest), now.scene, now.expander, now.belief)
        return not isinstance((yield from self.context.background.compute(work)), Unsafe)

    def _is_resolved(self, case: RecoveryCase) -> Waiting[bool]:
        """Return whether the world has undone the failure, or opened a way for the engine."""
        scope = case.scope
        if isinstance(scope, AchieveBehaviour | leaves.CheckBehaviour) and scope.holds():
            scope.start_over(None) if isinstance(scope, AchieveBehaviour) else scope.end_recovery()
            return True
        return (yield from self._expand_again(scope, case))

    def _final_failure(self, case: RecoveryCase) -> Failure:
        """Step 4: return the failure, with all that was tried in its message."""
        failure = case.failure
        if failure.code == "not_found" and case.origin in self._search_causes:
            failure = self._search_causes[case.origin]
            case.notes.append("the robot has looked elsewhere in vain")
        others = [each for each in self.context.failed_actions.barred.values() if each != failure]
        notes = [*(f"before that, {other}" for other in reversed(others)), *case.notes]
        if self._replans >= MAX_ENGINE_REPLANS:
            notes.append(f"the engine has used its {MAX_ENGINE_REPLANS} re-plans")
        return failure._replace(message="; ".join([failure.message, *dict.fromkeys(notes)]))


def _has_concurrent_children(node: Node) -> bool:
    return isinstance(node, trees.Parallel) or trees.is_reactive(node)


def _is_handled(behaviour: NodeBehaviour[Any]) -> bool:
    """Return whether a node above would go on if this one failed."""
    for child, parent in behaviour.edges_to_root():
        if isinstance(parent.node, trees.Finally) and child is parent.children[1]:
            return False  # nothing above hears that a clean-up has failed
        if parent.handles_failure(child):
            return True
    return False
