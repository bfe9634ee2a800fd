"""What the robot takes to be true, false or unknown, as a value that never changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from bt_llm.language.conditions import Fact
from bt_llm.reasoning.formulas import Formula, IsKnown, Literal
from bt_llm.reasoning.grounding import Case


@dataclass(frozen=True)
class Belief:
    rivals: Callable[[Fact], frozenset[Fact]] = field(compare=False, repr=False)
    true: frozenset[Fact] = frozenset()
    unknown: frozenset[Fact] = frozenset()
    # Only when looking ahead: unknown now, but a skill will have reported them by this point.
    sensed: frozenset[Fact] = frozenset()

    def value(self, formula: Formula) -> bool | None:
        """Kleene's logic, with None for unknown."""
        if isinstance(formula, Literal):
            if formula.fact in self.unknown:
                return None
            return (formula.fact in self.true) == formula.value
        if isinstance(formula, IsKnown):
            return self.sensed.issuperset(self.undecided(formula.operand)) == formula.value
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
        return self.value(formula) is True

    def undecided(self, formula: Formula) -> Iterator[Fact]:
        """The unknown facts that keep a formula from being true or false."""
        if isinstance(formula, IsKnown) or self.value(formula) is not None:
            return
        if isinstance(formula, Literal):
            yield formula.fact
        else:
            for part in formula.parts:
                yield from self.undecided(part)

    def learn(self, literals: Iterable[Literal]) -> Belief:
        """Of two literals that disagree, the true one wins, and of two rivals the later."""
        added: set[Fact] = set()
        settled: set[Fact] = set()
        for fact, value in literals:
            settled.add(fact)
            if value:
                rivals = self.rivals(fact)
                settled |= rivals
                added = added - rivals | {fact}
        true = self.true - settled | added
        if self.unknown.isdisjoint(settled):
            return Belief(self.rivals, true, self.unknown, self.sensed)
        return Belief(self.rivals, true, self.unknown - settled, self.sensed - settled)

    def forget(self, facts: frozenset[Fact]) -> Belief:
        return Belief(self.rivals, self.true - facts, self.unknown | facts, self.sensed - facts)

    def expect(self, literals: Iterable[Literal]) -> Belief:
        """Look ahead to when these facts have been sensed."""
        facts = self.unknown.intersection(literal.fact for literal in literals)
        return Belief(self.rivals, self.true, self.unknown, self.sensed | facts)

    def apply(self, cases: Iterable[Case]) -> Belief:
        """Effects whose condition is unknown may or may not happen."""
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
        changed = self.true ^ other.true
        return changed if self.unknown is other.unknown else changed | self.unknown ^ other.unknown
