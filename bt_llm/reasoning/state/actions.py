"""A skill with its arguments, and what it does to a belief."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bt_llm.language.conditions import Term, Variable
from bt_llm.language.conditions.facts import (
    Fact,
    Reading,
    Values,
    subjects_of,
    value_of,
)
from bt_llm.language.conditions.readings import Value
from bt_llm.language.domains import Skill
from bt_llm.language.trees.labels import call_text
from bt_llm.reasoning.state import calculations
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import TRUE, Formula, Literal, Process, at_least, literals
from bt_llm.reasoning.state.grounding import GroundClause, Grounder

_LEAST_SECONDS = 0.1  # so that no way round in circles is free
_LEAST_DEADLINE = 60


@dataclass(eq=False, repr=False)
class Action:
    """A skill with its arguments. Two are equal if these are, even in different scenes.

    Each part is grounded on first use, since planning rejects most actions at a glance.
    """

    skill: Skill
    args: Mapping[str, Any]
    grounder: Grounder
    travels_to: Term | None = None  # as in `Domain.destinations`
    origin: str | None = None  # where it starts, if it is one leg of a route on the map
    route: Formula = TRUE  # what a plan needs besides the precondition, to keep to the map

    def __str__(self) -> str:
        return call_text(self.skill.name, self.args)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Action) and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(self._key)

    @cached_property
    def _key(self) -> tuple[object, ...]:
        plain = all(isinstance(value, str) for value in self.args.values())
        args = (
            frozenset(self.args.items()) if plain else json.dumps(dict(self.args), sort_keys=True)
        )
        return self.skill.name, args, self.origin

    @property
    def destination(self) -> str | None:
        """The place that it takes the robot to, if any."""
        place = self.travels_to
        return self.args[place.name] if isinstance(place, Variable) else place

    @cached_property
    def duration(self) -> Reading | Value:
        """Its usual seconds, or the calculation of them."""
        formula, world_map = self.skill.cost_formula, self.grounder.map
        declared = None if formula is None else self.grounder.operand(formula, self.args)
        if world_map and self.destination:
            return calculations.travel_time(world_map, self.destination, declared)
        return self.skill.cost if declared is None else declared

    def seconds(self, values: Values) -> float:
        """Return how long it usually takes, if it starts with these values."""
        if not isinstance(self.duration, Reading) and self.skill.cost_formula is None:
            return self.skill.cost
        seconds = value_of(self.duration, values)
        return self.skill.cost if seconds is None else max(float(seconds), _LEAST_SECONDS)

    def seconds_from(self, belief: Belief) -> float:
        """Return how long it usually takes, if it starts from this belief."""
        return self.seconds(belief.values if isinstance(self.duration, Reading) else {})

    def deadline(self, belief: Belief) -> float:
        """Return the seconds after which it is cancelled. A long way gets twice its time."""
        seconds, declared = self.seconds_from(belief), self.skill.deadline
        if declared is None:
            return max(_LEAST_DEADLINE, 10 * seconds)
        return max(declared, 2 * seconds) if isinstance(self.duration, Reading) else declared

    @property
    def description(self) -> str:
        """The skill's description, with the arguments filled in."""
        filled = re.sub(r"\{(\w+)\}", lambda f: str(self.args[f[1]]), self.skill.description)
        return filled or str(self)

    def requirements(self) -> Iterator[Formula]:
        """Yield the parts of the precondition, those shared with most other actions first."""
        return (formula for _, formula in self.grounder.requirements(self.skill, self.args))

    @cached_property
    def precondition(self) -> Formula:
        """What must hold for it to start."""
        parts = sorted(self.grounder.requirements(self.skill, self.args), key=lambda part: part[0])
        return at_least(len(parts), (formula for _, formula in parts))

    @cached_property
    def effects(self) -> tuple[GroundClause, ...]:
        """What it has changed by the time that it succeeds."""
        return self.grounder.cases((x for x in self.skill.effects if not x.after), self.args)

    @cached_property
    def processes(self) -> tuple[Process, ...]:
        """What it sets going, to come about later."""
        groups: dict[tuple[float, Formula], list[Literal]] = {}
        for clause in (clause for clause in self.skill.effects if clause.after):
            for case in self.grounder.cases([clause], self.args):
                groups.setdefault((clause.after, case.when), []).extend(case.literals)
        return tuple(
            Process.of(self, seconds, when, effects) for (seconds, when), effects in groups.items()
        )

    @cached_property
    def needs(self) -> Formula:
        """What must hold for a plan to use it."""
        return at_least(2, (self.precondition, self.route))

    @cached_property
    def reads(self) -> frozenset[Fact]:
        """The facts and readings that it depends on."""
        cases = (*self.effects, *self.senses)
        formulas = (self.needs, *(case.when for case in cases), *(x.when for x in self.processes))
        facts = [fact for formula in formulas for fact, _ in literals(formula)]
        facts += (fact for case in self.senses for fact, _ in case.literals)
        facts += (
            fact for case in self.effects for fact, _ in case.literals if type(fact) is not Fact
        )
        return frozenset(subject for fact in facts for subject in subjects_of(fact))

    @cached_property
    def outcomes(self) -> tuple[Literal, ...]:
        """All that it may bring about, at once or later."""
        later = (effect for process in self.processes for effect in process.effects)
        return *(effect for case in self.effects for effect in case.literals), *later

    @cached_property
    def senses(self) -> tuple[GroundClause, ...]:
        """What it reports if it succeeds."""
        return self.grounder.cases(self.skill.senses, self.args)

    @cached_property
    def is_last_resort(self) -> bool:
        """Whether the domain wants this action used only where nothing else will do."""
        return self.grounder.formula(self.skill.last_resort, self.args) is TRUE

    def lessons(self, code: str) -> tuple[GroundClause, ...]:
        """Return what a failure with this code implies about the world."""
        return self.grounder.cases(self.skill.failures[code].implies, self.args)

    def changed(self, belief: Belief) -> Belief:
        """Return the belief with its effects, and with its processes under way."""
        return belief.apply(self.effects).with_processes(self.processes)

    def after_success(self, belief: Belief) -> Belief:
        """Return the belief that is predicted after the action has succeeded."""
        belief = self.changed(belief)
        for case in self.senses:
            if belief.holds(case.when):
                belief = self.sensed(case, belief)
        return belief

    def sensed(self, case: GroundClause, belief: Belief) -> Belief:
        """Return the belief that is predicted once this case of `senses` has been reported.

        A value that is measured in passing, as by lifting, is expected to be what it was.
        """
        kept = belief.readings if self.skill.effects else ()
        return belief.after_sensing(
            literal for literal in case.literals if literal.fact not in kept
        )

    def interrupted(self, belief: Belief) -> Belief:
        """Return the belief after a stop midway: all that the action would change is unknown."""
        return belief.forget(belief.differences(self.changed(belief)))

    def spoils(self, other: Action, belief: Belief) -> bool:
        """Return whether this action would undo the other's precondition."""
        needs = other.precondition
        return belief.holds(needs) and not self.after_success(belief).holds(needs)

    def failed(self, belief: Belief, code: str) -> Belief:
        """Return the belief after the action has failed with this code."""
        if code not in self.skill.failures:
            return self.interrupted(belief)
        if self.skill.failures[code].unsure:
            belief = self.interrupted(belief)
        return belief.apply(self.lessons(code))


@dataclass(eq=False, repr=False, kw_only=True)
class Wait(Action):
    """Waiting for the delayed effects of an action, as a step of a plan. The robot does nothing."""

    process: Process

    @classmethod
    def of(cls, process: Process) -> Wait:
        """Return the wait for a process."""
        starter: Action = process.starter
        skill = replace(
            starter.skill,
            description=f"wait until {process.effects[0]}",
            requires=(),
            effects=(),
            senses=(),
            resources=frozenset(),
            cost=process.seconds,
            cost_formula=None,
        )
        return cls(skill, starter.args, starter.grounder, process=process)

    def __str__(self) -> str:
        return self.skill.description

    @property
    def description(self) -> str:
        return str(self)

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return (self.process,)

    def requirements(self) -> Iterator[Formula]:
        yield self.precondition

    @cached_property
    def precondition(self) -> Formula:
        return Literal(self.process, True)

    @cached_property
    def effects(self) -> tuple[GroundClause, ...]:
        return (GroundClause(TRUE, (*self.process.effects, Literal(self.process, False)), False),)
