"""Expansion: writing the steps for an `achieve` node."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.facts import Fact, is_plain_fact
from bt_llm.language.names import short_list
from bt_llm.language.trees import Node
from bt_llm.reasoning.expansion.commitments import overrules
from bt_llm.reasoning.expansion.limits import NO_LIMITS, Limits
from bt_llm.reasoning.expansion.looking import next_look
from bt_llm.reasoning.expansion.plans import Plan
from bt_llm.reasoning.expansion.restoring import Restorer, SideGoals
from bt_llm.reasoning.expansion.stored_steps import replay
from bt_llm.reasoning.expansion.subgoals import as_tree
from bt_llm.reasoning.search.achievers import Achiever, Achievers
from bt_llm.reasoning.search.effort import DEFAULT_SECONDS
from bt_llm.reasoning.search.end_states import EndStates
from bt_llm.reasoning.search.obstacles import NoPlan
from bt_llm.reasoning.search.planner import Planner
from bt_llm.reasoning.search.reachability import Reachability
from bt_llm.reasoning.state import trends
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.concurrency import Concurrency
from bt_llm.reasoning.state.failures import Failure, no_way, undecided
from bt_llm.reasoning.state.formulas import (
    FALSE,
    TRUE,
    Formula,
    Literal,
    all_of,
    assume,
    conjuncts,
    knowing,
    literals,
    negate,
)
from bt_llm.reasoning.state.scene import Scene

Guards = tuple[Condition, ...]


class DeadEnd(NamedTuple):
    """Why no steps were found for a goal."""

    failure: Failure
    blockers: tuple[Literal, ...] = ()  # unknown facts that might open a way


class Expander:
    """Plans for goals in one scene, within some limits, and caches the plans."""

    def __init__(
        self,
        scene: Scene,
        seconds: float = DEFAULT_SECONDS,
        limits: Limits = NO_LIMITS,
        origin: "Expander | None" = None,
    ) -> None:
        """`seconds` is the most for one goal's search. It shares its caches with its `origin`."""
        self._scene = scene
        self.seconds = seconds
        self.limits = limits
        self._all: Achievers = origin._all if origin else Achievers(scene)
        self.rules = (
            scene.as_rules((*scene.domain.invariants, *limits.keep)) if limits.keep else scene.rules
        )
        self._kept = {part for rule in limits.keep for part in conjuncts(scene.formula(rule))}
        self._achievers = self._all if limits == NO_LIMITS else self._all.only(self._usable)
        self._expand: Callable[[Expander, Condition, Belief, Guards, bool], Plan | DeadEnd] = (
            origin._expand if origin else lru_cache(maxsize=256)(Expander._expand_afresh)
        )
        self._planner = lru_cache(maxsize=16)(self._planner_under)
        self.within: Callable[[Limits], Expander] = (  # the expander for other limits
            origin.within if origin else lru_cache(maxsize=32)(self._within)
        )

    def _within(self, limits: Limits) -> "Expander":
        if limits == self.limits:
            return self
        return Expander(self._scene, self.seconds, limits, self)

    def how(
        self,
        goal: Condition,
        stored: Node | None,
        belief: Belief,
        guards: Guards,
        side_goals: SideGoals | None = None,
    ) -> Node | DeadEnd:
        """Return the stored steps if they reach the goal and the side goals, or else new ones.

        Without `side_goals`, the steps do nothing but reach the goal.
        """
        formula, belief = self._scene.formula(goal), belief.with_processes()
        preferences = self._preferences(guards)
        for expander, kept_true in preferences:
            planner = expander._planner(kept_true)
            old = replay(stored, belief, planner.achievers, planner.rules) if stored else None
            if stored and old and old.belief.holds(formula):
                completed, _ = self._with_side_goals(old, formula, belief, guards, side_goals)
                if completed.actions == old.actions:
                    return stored
            is_last = (expander, kept_true) == preferences[-1]
            plan = self._expand(expander, goal, belief, kept_true, not is_last)
            if isinstance(plan, Plan):
                plan, reached = self._with_side_goals(plan, formula, belief, guards, side_goals)
                return self._tree(plan, belief, reached, guards, under=goal)
            dead_end = plan
        return dead_end

    def can_run(self, steps: Node, belief: Belief) -> bool:
        """Return whether each of the engine's steps would work, from this belief."""
        planner = self.within(self.limits.lenient)._planner(())
        return replay(steps, belief.with_processes(), planner.achievers, planner.rules) is not None

    def goes_on_by_itself(self, action: Action) -> bool:
        """Return whether an action may be left running while the robot does something else."""
        return Concurrency(self._scene, [self.rules]).goes_on_by_itself(action)

    def clean_up(
        self, goal: Condition, belief: Belief, guards: Guards, side_goals: SideGoals
    ) -> Node | None:
        """Return steps for as many side goals as can be reached, once the goal holds."""
        formula = self._scene.formula(goal)
        plan, reached = self._with_side_goals(Plan(belief), formula, belief, guards, side_goals)
        return self._tree(plan, belief, reached, guards) if plan.actions else None

    def look(
        self, dead_end: DeadEnd, belief: Belief, guards: Guards, side_goals: SideGoals | None = None
    ) -> Node | None:
        """Return steps that sense the most promising of the facts that block a goal."""
        facts = list(unknowns(dead_end.blockers, belief))
        for expander in self._by_strictness:
            if found := next_look(facts, belief, expander._planner(guards)):
                plan, goal = found
                if side_goals:
                    plan = Restorer(self._planner(guards)).in_passing(
                        plan, TRUE, belief, side_goals
                    )
                return self._tree(plan, belief, goal, guards) if plan.actions else None
        return None

    def ways_to_sense(self, fact: Fact) -> list[Achiever]:
        """Return the actions that can make a fact known."""
        return self._achievers.all_of(knowing(fact))

    def may_reach(self, goal: Formula, belief: Belief) -> bool:
        """Return False if the goal is certainly out of reach. True is only likely."""
        return Reachability(self.within(self.limits.lenient)._achievers, belief).includes(goal)

    def has_a_skill_for(self, literal: Literal) -> bool:
        """Return whether the robot has any skill with this effect, whatever it would need."""
        return self._all.exist(literal)

    def can_settle(self, fact: Fact, unknown: frozenset[Fact]) -> bool:
        """Return whether a skill that needs none of the unknown facts sets or senses this one."""
        ways = [*self._all.of(Literal(fact, True)), *self.ways_to_sense(fact)]
        needs = ([*literals(action.precondition), *literals(when)] for action, when in ways)
        return any(unknown.isdisjoint(fact for fact, _ in each) for each in needs)

    def is_last_resort(self, goal: Literal) -> bool:
        """Return whether every action that reaches the goal is a last resort."""
        return all(way.action.is_last_resort for way in self._achievers.of(goal))

    def _planner_under(self, guards: Guards) -> Planner:
        return Planner(self._achievers, (self.rules, self._scene.as_rules(guards)), self.seconds)

    def _usable(self, action: Action) -> list[Action]:
        """Leave out what is barred or always breaks a rule, so that `may_reach` knows too."""
        cases = (case for case in action.effects if case.when is TRUE) if self._kept else ()
        if any(negate(made) in self._kept for case in cases for made in case.literals):
            return []
        forms = filter(self.limits.allow, self._all.forms_of(action))
        return [trends.under(self.limits.trends, form) for form in forms]

    @cached_property
    def _by_strictness(self) -> list["Expander"]:
        """The expanders to try. Steps that repeat no failure come first."""
        limits = self.limits
        any_action = replace(limits, avoided=frozenset())
        each = limits.strict, any_action, limits.strict.lenient, limits.lenient
        return list(map(self.within, dict.fromkeys(each)))

    def _preferences(self, guards: Guards) -> list[tuple["Expander", Guards]]:
        """Return the expanders to try, each with the guards to keep true, the best first.

        Steps that do not keep them are worth a try, since a guard is not checked after the last.
        """
        return list(dict.fromkeys((x, kept) for x in self._by_strictness for kept in (guards, ())))

    def _tree(
        self,
        plan: Plan,
        belief: Belief,
        goal: Formula,
        guards: Guards,
        under: Condition | None = None,
    ) -> Node:
        concurrency = Concurrency(self._scene, self._planner(guards).rules)
        return as_tree(plan.actions, belief, goal, concurrency, under=under)

    def _with_side_goals(
        self,
        plan: Plan,
        goal: Formula,
        belief: Belief,
        guards: Guards,
        side_goals: SideGoals | None,
    ) -> tuple[Plan, Formula]:
        """Return the plan extended for the side goals, and the goal joined with those kept."""
        if not side_goals:
            return plan, goal
        scene, earlier = self._scene, side_goals.earlier_goals
        for part in earlier:
            if plan.belief.holds(part) or overrules(goal, part, scene, belief):
                continue
            if self.may_reach(part, belief):
                wanted = all_of([goal, *filter(plan.belief.holds, earlier), part])
                other = self._search(wanted, belief, guards, is_quick=True)
                plan = other if isinstance(other, Plan) else plan
        goal = all_of([goal, *filter(plan.belief.holds, earlier)])
        restorer = Restorer(self._planner(guards))
        if all(plan.belief.holds(scene.formula(guard)) for guard in guards):
            return restorer.completely(plan, goal, belief, side_goals), goal
        # The plan ends with a guard false, so a step after it would be halted.
        return restorer.in_passing(plan, goal, belief, side_goals), goal

    def _expand_afresh(
        self, condition: Condition, belief: Belief, guards: Guards, is_quick: bool
    ) -> Plan | DeadEnd:
        goal = self._scene.formula(condition)
        if self.limits != NO_LIMITS and not self.may_reach(goal, belief):
            return DeadEnd(no_way(condition, f"no way is left{self._under_rules}"))
        if cause := self._contradiction(goal, belief):
            return DeadEnd(no_way(condition, cause))
        result = self._search(goal, belief, guards, is_quick=is_quick)
        if isinstance(result, Plan):
            return result
        if not result.is_proved:
            return DeadEnd(undecided(condition, result.cause))
        if result.blockers:
            facts = short_list(dict.fromkeys(map(str, unknowns(result.blockers, belief))))
            failure = no_way(condition, f"the robot does not know {facts}", unknown=True)
            return DeadEnd(failure, result.blockers)
        rules = " that keeps the domain's rules" if self._scene.domain.invariants else ""
        return DeadEnd(
            no_way(condition, f"there is no way{self._under_rules or rules}: {result.cause}")
        )

    def _contradiction(self, goal: Formula, belief: Belief) -> str | None:
        """Return why no state can satisfy the goal, if that is plain without a search."""
        end_states = EndStates(goal, belief, self._achievers)
        if end_states.is_impossible():
            return end_states.obstacle
        parts = (part for part in conjuncts(goal) if isinstance(part, Literal))
        values = {fact: value for fact, value in parts if is_plain_fact(fact)}
        for rule, part, _ in self.rules.parts_about(values):
            if belief.holds(part) and assume(part, values) is FALSE:
                return f"it would break the rule {rule}"
        return None

    def _search(
        self, goal: Formula, belief: Belief, guards: Guards, *, is_quick: bool
    ) -> Plan | NoPlan:
        planner = self._planner(guards)
        actions = planner.plan(goal, belief, is_quick=is_quick)
        if isinstance(actions, NoPlan):
            return actions
        plan = Plan(belief).then(actions, planner.rules)
        if plan and plan.belief.holds(goal):
            return plan
        return NoPlan("the plan that the search found fails a check on the way", is_proved=False)

    @property
    def _under_rules(self) -> str:
        return f" that keeps {short_list(map(str, self.limits.keep))}" if self.limits.keep else ""


def unknowns(blockers: Iterable[Literal], belief: Belief) -> Iterator[Fact]:
    """Yield each unknown fact, and for a comparison the readings that it lacks."""
    for literal in blockers:
        yield from [literal.fact] if is_plain_fact(literal.fact) else belief.undecided(literal)
