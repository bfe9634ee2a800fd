"""`achieve`: a goal, whose steps the engine writes while the tree runs."""

from __future__ import annotations

from collections import Counter
from functools import cached_property, partial
from typing import Any, cast

from py_trees.common import Status
from py_trees.composites import Composite

from bt_llm.language import trees
from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.facts import Fact, Reading
from bt_llm.language.trees import Node
from bt_llm.reasoning.expansion import discovery
from bt_llm.reasoning.expansion.commitments import conditions_over
from bt_llm.reasoning.expansion.expander import DeadEnd
from bt_llm.reasoning.expansion.restoring import SideGoals
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.failures import Failure, not_found
from bt_llm.reasoning.state.formulas import Formula
from bt_llm.runtime.belief.measurements import MAX_MEASUREMENTS, too_close
from bt_llm.runtime.execution.background import Waiting
from bt_llm.runtime.history.failed_actions import UNRECOVERABLE
from bt_llm.runtime.history.leftovers import Leftover, Purpose, reversible
from bt_llm.runtime.nodes import leaves
from bt_llm.runtime.nodes.base import Ticking, TickResult
from bt_llm.runtime.nodes.conditional import ConditionalBehaviour
from bt_llm.runtime.nodes.expanding import Expanding
from bt_llm.runtime.nodes.plan_review import PlanReview
from bt_llm.runtime.nodes.state import State


class AchieveBehaviour(Expanding[trees.Achieve], ConditionalBehaviour[trees.Achieve], Composite):
    """Makes its condition, the goal, true.

    - The goal is true already: succeed.
    - The child is running or fails: return its result.
    - The child succeeds: succeed if the goal is now true, and else fail.
    - The engine finds no plan and nowhere to look: fail.

    A child that the engine wrote is planned anew whenever it does not fit, which is checked again
    after any surprise. While the goal needs a thing that is lost, or ranges over things not yet
    seen, the child is one look after another. Last come the steps that put back what the others
    have changed as a means.
    """

    _has_acted = False

    @cached_property
    def _review(self) -> PlanReview:
        return PlanReview(self)

    @cached_property
    def is_subgoal(self) -> bool:
        """Whether it is a step that the engine wrote for another goal. It never plans."""
        return self.owner is not self

    @property
    def is_reached(self) -> bool:
        """Whether its goal is true now."""
        return bool(self.holds())

    def holds(self) -> bool | None:
        """Return the goal's value. The engine's goals use the mean of a noisy reading.

        They need no margin, because the engine measures again until it is sure.
        """
        belief = self.knowledge.belief if self.is_engine_written else self.knowledge.cautious
        return belief.value(self.formula)

    def initialise(self) -> None:
        self._has_begun = self._is_looking = self._may_restore = False
        self._may_be_elsewhere = False  # than its stored steps were written for
        if self.is_engine_written and not self.is_subgoal:
            self._may_restore = self.context.leftovers.resume(self.node, self.ancestry)
        self._repeats: Counter[Reading] = Counter()
        self._review.new_plans = 0

    def expect(self, action: Action) -> None:
        self._review.expect(action)

    def step(self) -> Ticking:
        is_due = self._has_begun and (self._planning or self._review.is_due)
        if is_due and (early := self.continue_planning(self._check_the_rest)):
            return early
        if not self._has_begun and (early := self.continue_planning(self._begin)):
            return early
        self._has_begun = True
        result = yield from self.run(self.children[0])
        if self._is_looking and (doubt := self._measure_if_in_doubt()):
            return doubt
        if result != Status.SUCCESS and not self._plan_around(result):
            return result
        if self.is_engine_written and not self.is_subgoal and self._has_more_to_do():
            self._has_begun = False
            self.context.ready_for_next_tick.append(self)
            return Status.RUNNING
        self._has_acted = True
        return Status.SUCCESS if self.node.is_search_only else self.evaluate()

    def terminate(self, new_status: Status) -> None:
        self._review.stop_machines()
        if new_status is Status.SUCCESS and self.states_a_goal and not self.node.is_search_only:
            context, node = self.context, self.node
            context.commitments.add(
                node.condition, self.ancestry, is_binding=not node.restores_condition
            )
            context.leftovers.goal_reached(self.formula, node, self.ancestry)

    def suspend(self, *, spares_machines: bool = False) -> None:
        if not spares_machines:
            self._review.stop_machines()
        if self.is_engine_written and not self.is_recovering and self.status == Status.RUNNING:
            self.start_over(None, spares_machines=spares_machines)
        else:
            super().suspend(spares_machines=spares_machines)

    def start_over(
        self, how: Node | None, *, is_look: bool = False, spares_machines: bool = True
    ) -> None:
        """Go on with these steps, or without any as if entered anew."""
        if spares_machines:
            self._review.leave_machines_running()
        self.end_recovery()
        self.cancel_planning()
        for child in self.children:
            child.halt()
        self._has_begun, self._may_be_elsewhere = how is not None, True
        if how:
            self._adopt(how, is_look=is_look)

    def expand(self, stored: Node | None = None) -> Waiting[Node | DeadEnd]:
        """Return the stored steps if they still fit, or else new ones, or why there are none."""
        now, guards = self.knowledge.situation(self.limits), self._guards
        side_goals = yield from self._side_goals()
        work = partial(
            now.expander.how, self.node.condition, stored, now.belief, guards, side_goals
        )
        return (yield from self.compute(work))

    def look(self) -> Waiting[Node | None]:
        """Return the next look of a search. When all places are used up, start over once."""
        return (
            (yield from self._look(frozenset()))
            or (yield from self._look_for_new_things())
            or (
                yield from self._look(
                    (yield from self.compute(self.knowledge.snapshot().overlooked))
                )
            )
        )

    def look_elsewhere(self) -> Waiting[Node | None]:
        """Return the first look for a thing that is believed out of reach, in case it is not."""
        snapshot = self.knowledge.snapshot()
        doubtful = yield from self.compute(snapshot.doubtful, self.formula, self.limits)
        if doubtful and (look := (yield from self._look(doubtful))):
            self.knowledge.reconsider(doubtful)
            return look
        return None

    def _begin(self) -> Waiting[TickResult | None]:
        """Adopt the next steps, or return the result if there are none."""
        if self.is_engine_written and (doubt := self._measure_if_in_doubt()):
            return doubt
        # A reactive parent would otherwise mend the same condition for ever, at no cost.
        if (self.node.restores_condition and self._has_acted) or self._is_done():
            return Status.SUCCESS
        if self.is_subgoal and cast(AchieveBehaviour, self.owner)._review.is_due:
            self.context.ready_for_next_tick.append(self)
            return Status.RUNNING
        if self.is_subgoal or not self.is_engine_written:
            return None
        if waiting := leaves.await_stop(self.context):
            return waiting
        if self.is_reached or self.node.is_search_only:
            return (yield from self._finish())
        how = yield from self.expand(None if self._may_be_elsewhere else self.node.how)
        if isinstance(how, Node):
            self._adopt(how, is_look=False)
        elif look := (yield from self.look()):
            self._adopt(look, is_look=True)
        else:
            return not_found(self.node.condition, how.failure) if self._is_looking else how.failure
        return None

    def _check_the_rest(self) -> Waiting[None]:
        """Start over, unless the steps that are left still work and reach the goal."""
        if not (rest := self._review.begin()):
            return
        if self._is_looking or self.is_reached:
            now = self.knowledge.situation(self.limits)
            how = (
                rest if (yield from self.compute(now.expander.can_run, rest, now.belief)) else None
            )
        else:
            how = new if isinstance(new := (yield from self.expand(rest)), Node) else None
        if how is not rest:
            self._planning = None  # this is it, and it must not be cancelled
            self._review.new_plans += 1
            self.start_over(how)

    def _finish(self) -> Waiting[TickResult | None]:
        """With the goal true, look for things that would make it false, then put things back."""
        if self._must_look() and (look := (yield from self._look_for_new_things())):
            self._adopt(look, is_look=True)
            return None
        if self._must_restore():
            now, guards = self.knowledge.situation(self.limits), self._guards
            side_goals = yield from self._side_goals()
            work = partial(
                now.expander.clean_up, self.node.condition, now.belief, guards, side_goals
            )
            if steps := (yield from self.compute(work)):
                self._adopt(steps, is_look=False)
            self._may_restore = False
            if steps:
                return None
        return Status.SUCCESS if self.node.is_search_only else self.evaluate()

    def _is_done(self) -> bool:
        if not self.is_reached:
            return self.node.is_search_only
        return not (self.is_engine_written and (self._must_look() or self._must_restore()))

    def _has_more_to_do(self) -> bool:
        if self.is_reached or self.node.is_search_only:
            # Once a condition above is false, a further tick would only turn this into a failure.
            holds = self.knowledge.holds
            return not self._is_done() and all(map(holds, conditions_over(self.ancestry)))
        return self._is_looking or self._scene is not self.knowledge.scene

    def _must_look(self) -> bool:
        return not self.is_subgoal and self.context.must_look_around(self.node.condition)

    def _must_restore(self) -> bool:
        if self.is_subgoal or not self._may_restore:
            return False
        return bool(reversible(self._own_changes(), [self.formula], self.knowledge.belief))

    def _plan_around(self, result: TickResult) -> bool:
        """Return whether to plan again after a failure, and if so record the failed action.

        That is so once the goal is true, as only a look or a step that puts things back is left.
        """
        if not isinstance(result, Failure) or result.code in UNRECOVERABLE or self.is_subgoal:
            return False
        if not (self.is_engine_written and self.is_reached):
            return False
        if not ((call := leaves.last_call_below(self)) and call.failure):
            return False
        self.context.failed_actions.failed(call.leg, call.failure, self.knowledge)
        self._may_restore = True
        return True

    @property
    def _guards(self) -> tuple[Condition, ...]:
        return tuple(node.condition for node, _ in self.ancestry if isinstance(node, trees.Guard))

    def _own_changes(self) -> list[Leftover]:
        owner = self.owner.node
        return [change for change in self.context.leftovers.unasked() if change.owner is owner]

    def _side_goals(self) -> Waiting[SideGoals]:
        """Return what the steps must keep true, and what they must or may put back."""
        context = self.context
        scene, belief = self.knowledge.scene, self.knowledge.belief
        own = self._own_changes()
        others = [
            change
            for change in context.leftovers.unasked()
            if change.purpose is Purpose.ABANDONED
            and change not in own
            and all(map(self.knowledge.holds, conditions_over(change.lineage)))
        ]
        earlier: tuple[Formula, ...] = ()
        if context.commitments:
            parts = yield from self.compute(context.commitments.copy().holding, scene, belief)
            earlier = tuple(part.formula for part in parts)
        mine = tuple(change.original for change in reversible(own, earlier, belief))
        theirs = tuple(change.original for change in reversible(others, earlier, belief))
        return SideGoals(earlier, mine, theirs)

    def _look(self, doubted: frozenset[Fact]) -> Waiting[Node | None]:
        """Return a look that could unblock the goal, were the `doubted` facts unknown."""
        now, guards = self.knowledge.situation(self.limits), self._guards
        side_goals = yield from self._side_goals()

        def work() -> tuple[Node | None, frozenset[Fact]]:
            belief = now.belief.forget(doubted) if doubted else now.belief
            dead_end = now.expander.how(self.node.condition, None, belief, guards)
            if not isinstance(dead_end, DeadEnd):
                return None, frozenset()
            needed = doubted & {fact for fact, _ in dead_end.blockers}
            return now.expander.look(dead_end, belief, guards, side_goals), needed

        look, needed = yield from self.compute(work)
        if look:
            self.knowledge.reconsider(needed)
        return look

    def _look_for_new_things(self) -> Waiting[Node | None]:
        context, goal = self.context, self.node.condition
        if not self._must_look():
            return None
        scene, belief, was_reached = self.knowledge.scene, self.knowledge.belief, self.is_reached
        side_goals = yield from self._side_goals()
        settings = self.limits, self._guards, side_goals, dict(context.looks)
        look, missed = yield from self.compute(discovery.search, goal, scene, belief, *settings)
        if was_reached and not look:
            context.looked_around.add(goal)
            cause = Failure("no_way", "the robot has found no way to look there")
            for what in missed:
                context.leave_undone(what, cause)
        return look

    def _measure_if_in_doubt(self) -> Failure | None:
        """Have a reading taken again if noise may decide the goal. Fail after too many tries."""
        knowledge = self.knowledge
        if not (test := knowledge.measurements.in_doubt(self.formula, knowledge.cautious)):
            return None
        reading = knowledge.measurements.least_sure(test)
        self._repeats[reading] += 1
        if self._repeats[reading] == MAX_MEASUREMENTS:
            return too_close(test, reading)
        knowledge.measure_again(test)
        return None

    def _adopt(self, how: Node, *, is_look: bool) -> None:
        self._is_looking, self._scene = is_look, self.knowledge.scene
        self._may_restore = True
        self._review.adopt()
        child: Any = self.children and self.children[0]
        if not (child and child.node is how and child.state == State.IDLE):
            self.adopt(how)
