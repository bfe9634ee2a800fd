"""Adding to a plan the steps that put back what it changes only as a means."""

from collections.abc import Iterable
from dataclasses import dataclass

from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.expansion.plans import Plan, belief_after
from bt_llm.reasoning.search.planner import Planner
from bt_llm.reasoning.search.reachability import Reachability
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Formula, Literal, all_of, literals, negate


@dataclass(frozen=True)
class SideGoals:
    """What the steps for a goal must see to besides that goal."""

    earlier_goals: tuple[Formula, ...] = ()  # to hold afterwards, unless the goal overrules them
    to_restore: tuple[Literal, ...] = ()  # even if that takes a trip
    in_passing: tuple[Literal, ...] = ()  # to restore only where the robot is anyway


class Restorer:
    """Closes each door before the robot leaves it, and goes back for those where it could not."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._scene = planner.achievers.scene
        self.rules = planner.rules

    def in_passing(self, plan: Plan, goal: Formula, belief: Belief, side_goals: SideGoals) -> Plan:
        """Return the plan with each change put back just before the robot leaves its reach."""
        owed = [*side_goals.to_restore, *side_goals.in_passing]
        if not (owed or self._changes_anything(plan.actions)):
            return plan
        lasting = {negate(literal) for literal in literals(goal)}
        while True:
            attempt = _Pass(self, belief, owed, lasting)
            if attempt.through(plan.actions) and attempt.plan.belief.holds(goal):
                return attempt.plan
            if not attempt.restored:
                return plan
            # A later step needs one of them, and cannot simply change it again.
            lasting.update(attempt.in_the_way or attempt.restored)

    def completely(self, plan: Plan, goal: Formula, belief: Belief, side_goals: SideGoals) -> Plan:
        """Return the plan with all put back that can be while the goal holds, even by a trip."""
        plan = first = self.in_passing(plan, goal, belief, side_goals)
        for literal in dict.fromkeys(
            [*side_goals.to_restore, *self.changed_by(belief, plan.belief)]
        ):
            if not plan.belief.learn([literal]).holds(goal):
                continue
            if Reachability(self._planner.achievers, plan.belief).includes(literal):
                both = all_of([literal, goal])
                more = self._planner.plan(both, plan.belief, is_quick=True)
                if isinstance(more, list) and (longer := plan.then(more, self.rules)):
                    plan, goal = longer, both
        is_the_same = len(plan.actions) == len(first.actions)
        return first if is_the_same else self.in_passing(plan, goal, belief, side_goals)

    def changed_by(self, before: Belief, after: Belief) -> list[Literal]:
        """Return the literals that held before, do not after, and are to be restored."""
        changed = (Literal(fact, fact in before.true) for fact in sorted(before.true ^ after.true))
        return list(filter(self._scene.is_to_be_restored, changed))

    def one_step(self, wanted: Literal, belief: Belief) -> Action | None:
        """Return an action that brings the literal about from here, if there is one."""
        for action, when in self._planner.achievers.all_of(wanted):
            after = belief.holds(when) and belief_after(action, belief, self.rules)
            if after and after.holds(wanted):
                return action
        return None

    def _changes_anything(self, actions: Iterable[Action]) -> bool:
        predicates = {atom.predicate for atom, _ in self._scene.domain.restore}
        return any(x.atom.predicate in predicates for each in actions for x in each.skill.effects)


class _Pass:
    """One pass through a plan that adds restoring steps, except for the `lasting` changes."""

    def __init__(
        self, restorer: Restorer, belief: Belief, owed: list[Literal], lasting: set[Formula]
    ) -> None:
        self.plan = Plan(belief)
        self.restored: dict[Literal, None] = {}  # by steps that this pass has added
        self.in_the_way: list[Literal] = []  # those restored that made a later step fail
        self._restorer, self._rules = restorer, restorer.rules
        self._owed = dict.fromkeys(owed)
        self._lasting = lasting

    def through(self, actions: Iterable[Action]) -> bool:
        """Add the actions, and the restoring ones between them. Return whether all still work."""
        for action in actions:
            checkpoint()
            self._change_again(action)
            self._restore_before(action)
            if not self._take(action):
                needs = literals(action.needs)
                self.in_the_way = [each for each in self.restored if each.opposite in needs]
                return False
        return True

    def _change_again(self, action: Action) -> None:
        """Open again the door that was closed on leaving, if the action needs it open."""
        for literal in filter(self.plan.belief.holds, self.restored):
            if belief_after(action, self.plan.belief, self._rules):
                break
            if change := self._restorer.one_step(literal.opposite, self.plan.belief):
                self._take(change)

    def _restore_before(self, action: Action) -> None:
        """Restore what can be restored now, but no longer after the action."""
        restorer = self._restorer
        for literal in [each for each in self._owed if each not in self._lasting]:
            belief = self.plan.belief
            if belief.holds(literal) or not (now := restorer.one_step(literal, belief)):
                continue
            later = action.after_success(belief)
            can_wait = later.holds(literal) or restorer.one_step(literal, later)
            if not can_wait and Plan(belief).then([now, action], self._rules):
                self._take(now)
                self.restored[literal] = None

    def _take(self, action: Action) -> bool:
        if not (longer := self.plan.then([action], self._rules)):
            return False
        self._owed.update(dict.fromkeys(self._restorer.changed_by(self.plan.belief, longer.belief)))
        self.plan = longer
        return True
