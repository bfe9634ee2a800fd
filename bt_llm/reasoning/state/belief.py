"""What the robot takes to be true, false or unknown, as a value that never changes."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from bt_llm.language.conditions.facts import (
    POSITION,
    Comparison,
    Fact,
    Reading,
    Values,
    readings_of,
    value_of,
)
from bt_llm.language.conditions.readings import Pose, Value
from bt_llm.language.domains.exclusion import Exclusion
from bt_llm.reasoning.state.formulas import TRUE, Formula, IsKnown, Literal, Process
from bt_llm.reasoning.state.grounding import GroundClause


@dataclass(frozen=True)
class Belief:
    """The facts that are true and those that are unknown. Every other plain fact is false."""

    exclusion: Exclusion = field(compare=False, repr=False)
    true: frozenset[Fact] = frozenset()
    unknown: frozenset[Fact] = frozenset()
    # Only when looking ahead: unknown now, but a skill will have reported them by this point.
    sensed: frozenset[Fact] = frozenset()
    # The delayed effects that have yet to come about. What they will change is unknown meanwhile.
    pending: frozenset[Process] = frozenset()
    # How far off each noisy reading may be. A comparison that this could change is unknown.
    margins: Mapping[Reading, float] = field(default_factory=dict, compare=False)

    @cached_property
    def readings(self) -> dict[Reading, Value]:
        """The known numbers and text. Of a pose, a plan needs only that it is known."""
        facts = (fact for fact in self.true if isinstance(fact, Comparison))
        return {fact.left: fact.given for fact in facts if fact.given is not None}

    @cached_property
    def places(self) -> tuple[str, ...]:
        """The place at which the robot is, or else all those at which it may be."""
        positions = self.exclusion.positions
        possible = positions & self.true or positions & self.unknown or positions
        return tuple(sorted(fact.args[0] for fact in possible))

    @cached_property
    def values(self) -> Values:
        """All that a calculation may depend on."""
        return {**self.readings, POSITION: self.places}

    def excluded_by(self, fact: Fact) -> frozenset[Fact]:
        """Return the facts that cannot be true together with this one."""
        return self.exclusion.excluded_by(fact)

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

        def gap(values: Values) -> float:
            left, right = value_of(test.left, values), value_of(test.right, values)
            return (
                float(left - right)
                if isinstance(left, int | float) and right is not None
                else math.inf
            )

        noisy = [each for each in test.readings if each in self.margins and each in self.readings]
        if not noisy:
            return False
        values = self.values
        shifted = (gap({**values, each: values[each] + self.margins[each]}) for each in noisy)
        return abs(gap(values)) < math.hypot(*(each - gap(values) for each in shifted))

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
        pending = self.pending
        for fact, value in literals:
            if isinstance(fact, Process):
                pending = pending | {fact} if value else pending - {fact}
                continue
            if type(fact) is not Fact:
                outdated, new = self._reading_update(fact, value, added)
                settled |= outdated
                added = added - outdated | new
                continue
            settled.add(fact)
            if value:
                excluded = self.exclusion.excluded_by(fact)
                settled |= excluded
                added -= excluded
                added.add(fact)
        true = self.true - settled | added
        if self.unknown.isdisjoint(settled):
            return Belief(self.exclusion, true, self.unknown, self.sensed, pending)
        return Belief(self.exclusion, true, self.unknown - settled, self.sensed - settled, pending)

    def forget(self, facts: frozenset[Fact]) -> Belief:
        """Return the belief with these facts unknown."""
        true = self.true - facts
        if others := {fact for fact in facts if type(fact) is not Fact}:
            true -= _about({reading for fact in others for reading in readings_of(fact)}, true)
            facts -= others
        return Belief(self.exclusion, true, self.unknown | facts, self.sensed - facts, self.pending)

    def after_sensing(self, literals: Iterable[Literal]) -> Belief:
        """Return the belief as it will be once these facts have been sensed."""
        facts = {literal.fact for literal in literals}
        sensed = self.sensed | self.unknown & facts
        readings = {fact for fact in facts if isinstance(fact, Reading)}
        true = self.true - _about(readings, self.true) | readings if readings else self.true
        return Belief(self.exclusion, true, self.unknown, sensed, self.pending)

    def apply(self, cases: Iterable[GroundClause]) -> Belief:
        """Return the belief after the effects. Those whose condition is unknown become unknown."""
        certain: list[Literal] = []
        possible: list[Literal] = []
        for case in cases:
            if (applies := case.when is TRUE or self.value(case.when)) is not False:
                (certain if applies else possible).extend(case.literals)
        after = self.learn(certain := self.worked_out(certain))
        if not possible:
            return after
        outcomes = (self.learn([*certain, literal]) for literal in self.worked_out(possible))
        return after.forget(frozenset().union(*map(after.differences, outcomes)))

    def worked_out(self, effects: Iterable[Literal]) -> list[Literal]:
        """Return the effects with each calculation done. Those of one reading add up."""
        done: list[Literal] = []
        latest: dict[Reading, Value | None] = {}
        for effect in effects:
            fact = effect.fact
            if isinstance(fact, Comparison) and isinstance(fact.right, Reading):
                own = {fact.left: latest[fact.left]} if fact.left in latest else {}
                latest[fact.left] = value = fact.right.value_in({**self.values, **own})
                is_known = value is not None
                effect = Literal(
                    Comparison.of(fact.left, "==", value) if is_known else fact.left, is_known
                )
            done.append(effect)
        return done

    def with_processes(self, started: Collection[Process] = ()) -> Belief:
        """Return the belief with these under way too, and without those whose condition is gone."""
        if not (self.pending or started):
            return self
        pending = self.pending.union(started)
        possible = [each for each in sorted(pending) if self.value(each.when) is not False]
        outcomes = (self.learn(self.worked_out([x])) for each in possible for x in each.effects)
        belief = self.forget(frozenset().union(*map(self.differences, outcomes)))
        return replace(belief, pending=frozenset(x for x in possible if self.holds(x.when)))

    def differences(self, other: Belief) -> frozenset[Fact]:
        """Return the facts whose value differs between the two beliefs."""
        changed = self.true ^ other.true
        return changed if self.unknown is other.unknown else changed | self.unknown ^ other.unknown

    def _reading_value(self, fact: Fact) -> bool | None:
        if isinstance(fact, Process):
            return fact in self.pending
        if isinstance(fact, Comparison):
            values = self.values if POSITION in fact.sources else self.readings
            if (value := fact.test(values)) is not None:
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
