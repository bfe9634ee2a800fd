"""Conditions with every variable filled in, in the form that is quick to evaluate and to plan for.

`and`, `or`, `any`, `all` and `count` all become "at least so many of these parts", and `not`
stands only before a fact.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from bt_llm.language.conditions import Atom, Condition, Known, Not
from bt_llm.language.conditions.facts import Comparison, Fact, Reading, is_plain_fact
from bt_llm.language.conditions.parser import parse_condition


class Literal(NamedTuple):
    """A fact with a truth value."""

    fact: Fact
    value: bool

    def __str__(self) -> str:
        text = f"known({self.fact})" if isinstance(self.fact, Reading) else str(self.fact)
        return text if self.value else f"not {text}"

    @property
    def opposite(self) -> Literal:
        """The same fact with the other value."""
        return Literal(self.fact, not self.value)


@dataclass(frozen=True)
class IsKnown:
    """The formula `known(operand)`, or with a false `value` its negation."""

    operand: Formula
    value: bool = True


@dataclass(frozen=True, eq=False)
class AtLeast:
    """True if at least `need` of the parts are."""

    need: int
    parts: tuple[Formula, ...]

    @property
    def is_conjunction(self) -> bool:
        """Whether every part must hold."""
        return self.need == len(self.parts)

    @cached_property
    def split(self) -> tuple[frozenset[Fact], frozenset[Fact], tuple[Formula, ...]]:
        """The plain facts that should be true, those that should be false, and the other parts."""
        facts: dict[bool, set[Fact]] = {True: set(), False: set()}
        others = []
        for part in self.parts:
            match part:
                case Literal(fact, value) if is_plain_fact(fact) and fact not in facts[value]:
                    facts[value].add(fact)
                case _:
                    others.append(part)
        return frozenset(facts[True]), frozenset(facts[False]), tuple(others)

    @cached_property
    def literals(self) -> dict[Literal, None]:
        """Every literal in it, once each and in order."""
        return {literal: None for part in self.parts for literal in literals(part)}


Formula = Literal | AtLeast | IsKnown


class Process(Fact):
    """The delayed effects of an action. As a fact, it is true while they are on their way."""

    seconds: float
    when: Formula  # they come about only if this holds all the time
    effects: tuple[Literal, ...]
    starter: Any  # the action, whose module imports this one

    @classmethod
    def of(cls, starter: Any, seconds: float, when: Formula, effects: list[Literal]) -> Process:
        """Return the process that an action starts."""
        made = cls(f"{starter}, for {effects[0]} after {seconds:g} s", ())
        made.starter = starter
        made.seconds, made.when, made.effects = seconds, when, tuple(effects)
        return made

    def __str__(self) -> str:
        return self.predicate


TRUE = AtLeast(0, ())
FALSE = AtLeast(1, ())


def literals(formula: Formula) -> Collection[Literal]:
    """Return every literal in a formula."""
    if isinstance(formula, IsKnown):
        return literals(formula.operand)
    return (formula,) if isinstance(formula, Literal) else formula.literals


def at_least(need: int, parts: Iterable[Formula]) -> Formula:
    """Return the formula that `need` of the parts hold, with constants simplified away."""
    open_parts = []
    for part in parts:
        if part is TRUE:
            need -= 1
        elif part is not FALSE:
            open_parts.append(part)
    if need <= 0:
        return TRUE
    if need > len(open_parts):
        return FALSE
    return open_parts[0] if len(open_parts) == 1 else AtLeast(need, tuple(open_parts))


def all_of(parts: Iterable[Formula]) -> Formula:
    """Return the conjunction of the parts."""
    flat: dict[Formula, None] = {}
    for part in parts:
        if part is FALSE:
            return FALSE
        flat.update(dict.fromkeys(conjuncts(part)))
    return at_least(len(flat), flat)


def any_of(parts: Iterable[Formula]) -> Formula:
    """Return the disjunction of the parts."""
    return at_least(1, parts)


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    """Return the parts of an `and`, or any other formula alone."""
    return formula.parts if isinstance(formula, AtLeast) and formula.is_conjunction else (formula,)


def negate(formula: Formula) -> Formula:
    """Return the formula that is true exactly when this one is false."""
    if isinstance(formula, Literal):
        return formula.opposite
    if isinstance(formula, IsKnown):
        return IsKnown(formula.operand, not formula.value)
    parts = map(negate, formula.parts)
    need = len(formula.parts) - formula.need + 1
    return all_of(parts) if formula.need == 1 else at_least(need, parts)


def assume(formula: Formula, values: Mapping[Fact, bool]) -> Formula:
    """Return what is left of a formula once some facts are given these values."""
    if isinstance(formula, Literal):
        if formula.fact not in values:
            return formula
        return TRUE if values[formula.fact] == formula.value else FALSE
    if isinstance(formula, IsKnown):
        return IsKnown(assume(formula.operand, values), formula.value)
    return at_least(formula.need, (assume(part, values) for part in formula.parts))


def knowing(fact: Fact) -> IsKnown:
    """Return the goal of knowing whether the fact is true."""
    return IsKnown(Literal(fact, True))


def condition_of(goal: Formula) -> Condition:
    """Return a literal, or the goal of knowing one, as a condition for a tree."""
    (literal,) = literals(goal)
    fact = literal.fact
    atom = parse_condition(str(fact)) if isinstance(fact, Comparison) else Atom(*fact)
    if isinstance(goal, IsKnown):
        return Known(atom)
    if isinstance(fact, Reading):
        atom = Known(atom)
    return atom if literal.value else Not(atom)
