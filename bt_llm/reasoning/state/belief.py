"""What the robot takes to be true, false or unknown, as a value that never changes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from bt_llm.language.conditions.facts import Comparison, Fact, Reading, readings_of
from bt_llm.language.conditions.readings import Pose, Value
from bt_llm.reasoning.state.formulas import Formula, IsKnown, Literal
from bt_llm.reasoning.state.grounding import GroundClause


@dataclass(frozen=True)
class Belief:
    """The facts that are true and those that are unknown. Every other plain fact is false."""

    # The facts that cannot be true together with a given one.
    excluded_by: Callable[[Fact], frozenset[Fact]] = field(compare=False, repr=False)
    true: frozenset[Fact] = frozenset()
    unknown: frozenset[Fact] = frozenset()
    # Only when looking ahead: unknown now, but a skill will have reported them by this point.
    sensed: frozenset[Fact] = frozenset()
    # How far off each noisy reading may be. A comparison that this could change is unknown.
    margins: Mapping[Reading, float] = field(default_factory=dict, compare=False)

    @cached_property
    def readings(self) -> dict[Reading, Value]:
        """The known numbers and text. Of a pose, a plan needs only that it is known."""
        facts = (fact for fact in self.true if isinstance(fact, Comparison))
        return {fact.left: fact.given for fact in facts if fact.given is not None}

    def value(self, formula: Formula) -> bool | None:
        """Return the formula's value in Kleene's three-valued logic, with None for unknown."""
        if isinstance(formula, Literal):
            if type(formula.fact) is not Fact:
                value = self._reading_value(formula.fact)
                return None if value is None else value == formula.value
            if formula.fact in self.unknown:
                return None
            return (formula.fact in self.true) == formula.value
        if isinstance(formula, IsKnown):
            return all(map(self.will_be_sensed, self.undecided(formula.operand))) == formula.value
        wanted, unwanted, others = formula.split
        unsure = len(unwanted & self.unknown)
        certain = len(wanted & self.true) + len(unwanted) - len(unwanted & self.true) - unsure
        possible = certain + unsure + len(wanted & self.unknown) + len(others)
        for part in others:
            if not certain < formula.need <= possible:
                break
            value = self.value(part)
            certain += value is True
            possible -= value is False
        if certain >= formula.need:
            return True
        return None if possible >= formula.need else False

    def holds(self, formula: Formula) -> bool:
        """Return whether a formula is known to be true."""
        return self.value(formula) is True

    def is_within_noise(self, test: Comparison) -> bool:
        """Return whether the two sides, which must be known, lie within their margins."""
        margin = math.hypot(*(self.margins.get(reading, 0) for reading in test.readings))
        left = self.readings[test.left]
        right = self.readings[test.right] if isinstance(test.right, Reading) else test.right
        if not (isinstance(left, int | float) and isinstance(right, int | float)):
            return False
        return abs(left - right) < margin

    def will_be_sensed(self, undecided: Fact) -> bool:
        """Return whether a skill will have reported a fact that `undecided` has yielded.

        That is so of every comparison: one whose readings are missing yields those instead.
        """
        return undecided in self.sensed or isinstance(undecided, Comparison)

    def undecided(self, formula: Formula) -> Iterator[Fact]:
        """Yield the unknown facts that keep a formula from being true or false."""
        if isinstance(formula, IsKnown) or self.value(formula) is not None:
            return
        if isinstance(formula, Literal):
            missing: list[Fact] = [
                each for each in readings_of(formula.fact) if each not in self.true
            ]
            yield from missing or [formula.fact]
        else:
            for part in formula.parts:
                yield from self.undecided(part)

    def learn(self, literals: Iterable[Literal]) -> Belief:
        """Return the belief with the literals set. True beats false, and the later rival wins."""
        added: set[Fact] = set()
        settled: set[Fact] = set()
        for fact, value in literals:
            if type(fact) is not Fact:
                outdated, new = self._reading_update(fact, value, added)
                settled |= outdated
                added = added - outdated | new
                continue
            settled.add(fact)
            if value:
                excluded = self.excluded_by(fact)
                settled |= excluded
                added -= excluded
                added.add(fact)
        true = self.true - settled | added
        if self.unknown.isdisjoint(settled):
            return Belief(self.excluded_by, true, self.unknown, self.sensed)
        return Belief(self.excluded_by, true, self.unknown - settled, self.sensed - settled)

    def forget(self, facts: frozenset[Fact]) -> Belief:
        """Return the belief with these facts unknown."""
        true = self.true - facts
        if others := {fact for fact in facts if type(fact) is not Fact}:
            true -= _about({reading for fact in others for reading in readings_of(fact)}, true)
            facts -= others
        return Belief(self.excluded_by, true, self.unknown | facts, self.sensed - facts)

    def after_sensing(self, literals: Iterable[Literal]) -> Belief:
        """Return the belief as it will be once these facts have been sensed."""
        facts = {literal.fact for literal in literals}
        sensed = self.sensed | self.unknown & facts
        readings = {fact for fact in facts if isinstance(fact, Reading)}
        true = self.true - _about(readings, self.true) | readings if readings else self.true
        return Belief(self.excluded_by, true, self.unknown, sensed)

    def apply(self, cases: Iterable[GroundClause]) -> Belief:
        """Return the belief after the effects. Those whose condition is unknown become unknown."""
        certain: list[Literal] = []
        possible: list[Literal] = []
        for case in cases:
            if (applies := self.value(case.when)) is not False:
                (certain if applies else possible).extend(case.literals)
        after = self.learn(certain)
        if not possible:
            return after
        outcomes = (self.learn([*certain, literal]) for literal in possible)
        return after.forget(frozenset().union(*map(after.differences, outcomes)))

    def differences(self, other: Belief) -> frozenset[Fact]:
        """Return the facts whose value differs between the two beliefs."""
        changed = self.true ^ other.true
        return changed if self.unknown is other.unknown else changed | self.unknown ^ other.unknown

    def _reading_value(self, fact: Fact) -> bool | None:
        if isinstance(fact, Comparison):
            if (value := fact.test(self.readings)) is not None:
                return None if self.margins and self.is_within_noise(fact) else value
            if fact.opposite in self.true:
                return False
        return fact in self.true or None

    def _reading_update(
        self, fact: Fact, value: bool, added: set[Fact]
    ) -> tuple[set[Fact], set[Fact]]:
        """Return what a fact about readings outdates and adds. Only the gate adds a bound."""
        readings = set(readings_of(fact))
        if not isinstance(fact, Comparison):
            return (set(), {fact}) if value else (_about(readings, [*self.true, *added]), set())
        if not value or fact.given is None:
            return set(), {fact if value else fact.opposite, *readings}
        new = {fact.left} if isinstance(fact.given, Pose) else {fact.left, fact}
        return _about(readings, [*self.true, *added]), set(new)


def _about(readings: set[Reading], facts: Iterable[Fact]) -> set[Fact]:
    return {f for f in facts if type(f) is not Fact and not readings.isdisjoint(readings_of(f))}
