"""Which actions can make a fact true, false or known."""

import math
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import cache, partial
from typing import NamedTuple

from bt_llm.language.conditions import Variable
from bt_llm.language.conditions.facts import Comparison, Fact, is_worked_out, subjects_of
from bt_llm.language.domains import Clause, Skill
from bt_llm.reasoning.search.arguments import Args, Arguments
from bt_llm.reasoning.state import travel
from bt_llm.reasoning.state.actions import Action, Wait
from bt_llm.reasoning.state.formulas import (
    FALSE,
    Formula,
    IsKnown,
    Literal,
    Process,
    any_of,
    negate,
)
from bt_llm.reasoning.state.grounding import GroundClause
from bt_llm.reasoning.state.scene import Scene

Subgoal = Literal | IsKnown  # the latter of one fact. A reading's literal asks for any new value.
Forms = Callable[[Action], Iterable[Action]]

_Pattern = tuple[str, tuple[str | None, ...]]  # a predicate and arguments; None is any thing


class Achiever(NamedTuple):
    """An action that brings a subgoal about."""

    action: Action
    when: Formula  # the condition under which it does


class Choice(NamedTuple):
    """The ways in which one skill serves a subgoal: the achievers for each set of arguments."""

    ways: Iterator[list[Achiever]]  # the most promising first
    may_be_many: bool


class Achievers:
    """Finds the achievers of subgoals in one scene."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._unranked = Arguments(scene)
        self._clauses = cache(lambda goal: list(self._fitting_clauses(goal)))
        self._use(partial(travel.legs, scene=scene))

    def only(self, usable: Forms) -> "Achievers":
        """Return the achievers for a plan that may use an action only in some forms, or in none."""
        other = copy(self)
        other._use(usable)
        return other

    def _use(self, usable: Forms) -> None:
        self.forms_of = cache(lambda action: tuple(usable(action)))
        self.all_of = cache(lambda goal: list(self.of(goal)))  # for a subgoal that has few
        self.exist = cache(self._exist)

    def of(self, goal: Subgoal, arguments: Arguments | None = None) -> Iterator[Achiever]:
        """Yield the actions that can bring about a subgoal."""
        for choice in self.choices(goal, arguments or self._unranked):
            for ways in choice.ways:
                yield from ways

    def _exist(self, goal: Subgoal) -> bool:
        """Return whether any action has this effect, whatever else it would need."""
        return next(self.of(goal), None) is not None

    def least_seconds(self, goal: Subgoal) -> float:
        """Return a time that no action with this effect can beat."""
        travels = self.scene.domain.destinations if self.scene.map else ()
        skills = (skill for skill, _, _ in self._clauses(goal))
        fixed = (0 if x.cost_formula is not None or x.name in travels else x.cost for x in skills)
        return min(fixed, default=math.inf)

    def choices(self, goal: Subgoal, arguments: Arguments) -> Iterator[Choice]:
        """Yield the achievers of a subgoal, skill by skill. They are grounded only on demand."""
        if isinstance(goal, Literal) and isinstance(process := goal.fact, Process):
            starts = [Achiever(each, process.when) for each in self.forms_of(process.starter)]
            yield Choice(iter([starts]), may_be_many=False)
            return
        seen = set()
        for skill, clause, given in self._clauses(goal):
            if (key := (skill.name, bool(clause.after), *given.items())) not in seen:
                seen.add(key)
                # What holds as an action starts may not by the time of a delayed effect.
                is_plain = isinstance(goal, Literal) and type(goal.fact) is Fact
                unmet = (
                    goal if isinstance(goal, Literal) and is_plain and not clause.after else None
                )
                ways = self._ways(goal, skill, clause, arguments.completions(skill, given, unmet))
                yield Choice(ways, may_be_many=not arguments.are_few(skill, given))

    def _fitting_clauses(self, goal: Subgoal) -> Iterator[tuple[Skill, Clause, Args]]:
        """Yield each clause that fits the goal, with the arguments that this settles."""
        literal = goal.operand if isinstance(goal, IsKnown) else goal
        assert isinstance(literal, Literal)
        fact, patterns = literal.fact, list[tuple[_Pattern, bool | None]]()
        domain, is_sensed = self.scene.domain, isinstance(goal, IsKnown)
        if is_sensed:
            patterns.append((fact, None))
        elif type(fact) is not Fact:
            patterns += ((reading, True) for reading in subjects_of(fact))
        else:
            patterns.append((fact, literal.value))
            rivals = () if literal.value else self.scene.exclusion.rival_patterns(fact)
            patterns += ((rival, True) for rival in rivals)
        for (predicate, things), value in patterns:
            for skill, clause in domain.clauses_about.get((predicate, is_sensed), ()):
                if value in (None, clause.value) and (given := _given(clause, things)) is not None:
                    yield skill, clause, {k: v for k, v in given.items() if k in skill.params}

    def _ways(
        self, goal: Subgoal, skill: Skill, clause: Clause, completions: Iterable[Args]
    ) -> Iterator[list[Achiever]]:
        for args in completions:
            action = self.scene.action(skill.name, args)
            steps = map(Wait.of, action.processes) if clause.after else [action]
            forms = (form for step in steps for form in self.forms_of(step))
            ways = (Achiever(form, self._when(goal, form)) for form in forms)
            if useful := [way for way in ways if way.when is not FALSE]:
                yield useful

    def _when(self, goal: Subgoal, action: Action) -> Formula:
        """Return the condition under which the action brings the goal about."""
        if isinstance(goal, IsKnown):
            either = goal.operand, negate(goal.operand)
            cases = (x for x in action.senses if either[0] in x.literals or either[1] in x.literals)
        else:
            cases = (case for case in action.effects if self._serves(case, goal))
        return any_of([case.when for case in cases])

    def _serves(self, case: GroundClause, goal: Literal) -> bool:
        fact = goal.fact
        if type(fact) is not Fact:
            return any(_may_satisfy(effect, goal) for effect, _ in case.literals)
        if goal in case.literals or goal.value:
            return goal in case.literals
        groups = self.scene.exclusion.groups_of(fact)
        made = (effect for effect, value in case.literals if value and effect != fact)
        return any(effect in group for effect in made for group in groups)


def _given(clause: Clause, things: tuple[str | None, ...]) -> dict[str, str] | None:
    """Return the variables' values with which the clause is about these things, or None."""
    given: dict[str, str] = {}
    for term, thing in zip(clause.atom.args, things, strict=True):
        if thing is not None:
            value = given.setdefault(term.name, thing) if isinstance(term, Variable) else term
            if value != thing:
                return None
    return given


def _may_satisfy(effect: Fact, goal: Literal) -> bool:
    """Return whether an effect sets a reading of the goal, and not to a value that fails it."""
    if not (isinstance(effect, Comparison) and effect.left in subjects_of(goal.fact)):
        return False
    if isinstance(goal.fact, Comparison) and goal.fact.is_simple:
        return is_worked_out(effect) or goal.fact.test({effect.left: effect.right}) is goal.value
    return True
