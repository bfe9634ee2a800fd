"""A belief as the search holds it: one integer of bits, and a tuple of values.

Each fact that can change has three bits: known to be true, known to be false, and sensed. Every
other fact is left out, and is a constant in the tests that mention it.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, Protocol

from bt_llm.language.conditions.facts import (
    POSITION,
    Comparison,
    Fact,
    Reading,
    Values,
    subjects_of,
)
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import AtLeast, Formula, IsKnown, Literal, negate

Numbers = tuple[Any, ...]  # None is unknown
State = tuple[int, Numbers]

MEASURED = object()  # a reading that will be known, though the plan cannot tell its value
UNLIMITED = object()  # a reading that passes every test
_AS_AT_THE_START = object()  # likewise known, and with any bounds that the belief has for it


class Test(Protocol):
    """A formula, compiled."""

    def holds(self, bits: int, numbers: Numbers) -> bool:
        """Return whether it is known to be true in a state."""


class Quota:
    """Holds if at least `need` of the bits in `mask` and the other `parts` do."""

    __slots__ = ("mask", "need", "parts")

    def __init__(self, need: int, mask: int = 0, parts: tuple[Test, ...] = ()) -> None:
        self.need, self.mask, self.parts = need, mask, parts

    @property
    def is_conjunction(self) -> bool:
        """Whether every bit and part must hold."""
        return self.need == self.mask.bit_count() + len(self.parts)

    def holds(self, bits: int, numbers: Numbers) -> bool:
        missing = self.need - (bits & self.mask).bit_count()
        spare = len(self.parts) - missing
        for part in self.parts:
            if missing <= 0 or spare < 0:
                break
            if part.holds(bits, numbers):
                missing -= 1
            else:
                spare -= 1
        return missing <= 0


ALWAYS, NEVER = Quota(0), Quota(1)


class Unless:
    """Holds if another test does not. Only `not known(...)` needs it."""

    def __init__(self, test: Test) -> None:
        self.test = test

    def holds(self, bits: int, numbers: Numbers) -> bool:
        return not self.test.holds(bits, numbers)


class Function:
    """Something that depends on some of a state's numbers, with its results remembered."""

    def __init__(self, slots: Iterable[int], evaluate: Callable[[Numbers], Any]) -> None:
        self.slots = tuple(slots)
        self.evaluate = cache(evaluate)

    def value(self, numbers: Numbers) -> Any:
        """Return its result in a state."""
        return self.evaluate(tuple([numbers[slot] for slot in self.slots]))

    def holds(self, bits: int, numbers: Numbers) -> Any:
        return self.evaluate(tuple([numbers[slot] for slot in self.slots]))


class Encoding:
    """Gives bits to some facts and slots to some readings, and compiles formulas to tests."""

    def __init__(self, belief: Belief, facts: Iterable[Fact], readings: Iterable[Reading]) -> None:
        self._belief = belief
        self._true_bits = {fact: 1 << 3 * index for index, fact in enumerate(facts)}
        self.facts = frozenset(self._true_bits)
        self.positions = belief.exclusion.positions
        self.positive = sum(self._true_bits.values())
        self.slots = {reading: index for index, reading in enumerate(readings)}
        self._tests: dict[Formula, Test] = {}
        self._groups = cache(self._group_bits)
        self.start = self.state(belief)

    def state(self, belief: Belief) -> State:
        """Encode a belief."""
        bits = 0
        for fact in self._true_bits:
            if (value := belief.value(Literal(fact, True))) is not None:
                bits |= self.bit(Literal(fact, value))
            elif fact in belief.sensed:
                bits |= self.sensed_bit(fact)
        unvalued = (_AS_AT_THE_START if each in belief.true else None for each in self.slots)
        return bits, tuple(map(belief.values.get, self.slots, unvalued)) if self.slots else ()

    def bit(self, literal: Literal) -> int:
        """Return the bit that says that the literal holds, or 0 if it cannot change."""
        return self._true_bits.get(literal.fact, 0) << (not literal.value)

    def sensed_bit(self, fact: Fact) -> int:
        """Return the bit that says that a skill will have reported the fact."""
        return self._true_bits.get(fact, 0) << 2

    def rival_bits(self, fact: Fact) -> int:
        """Return the bits that say that a fact is true which this one excludes."""
        bits = 0
        for group in self._belief.exclusion.groups_of(fact) if type(fact) is Fact else ():
            bits |= self._groups(group)
        return bits & ~self._true_bits.get(fact, 0)

    def test(self, formula: Formula) -> Test:
        """Compile a formula."""
        if (test := self._tests.get(formula)) is None:
            test = self._tests[formula] = self._compiled(formula)
        return test

    def function(self, sources: Iterable[Reading], evaluate: Callable[[Values], Any]) -> Function:
        """Compile a function of readings. Its result is UNLIMITED if one of them is."""
        values = self._belief.values
        changing = [each for each in sources if each in self.slots]
        fixed = {
            each: values[each] for each in sources if each in values and each not in self.slots
        }

        def of_numbers(numbers: Numbers) -> Any:
            if UNLIMITED in numbers:
                return UNLIMITED
            pairs = zip(changing, numbers, strict=True)
            known = {x: n for x, n in pairs if is_a_value(n)}
            return evaluate(fixed | known)

        return Function(map(self.slots.__getitem__, changing), of_numbers)

    def _group_bits(self, group: frozenset[Fact]) -> int:
        return sum(map(self._true_bits.__getitem__, group & self.facts))

    def _compiled(self, formula: Formula) -> Test:
        if isinstance(formula, AtLeast):
            return self._quota(formula)
        if isinstance(formula, IsKnown):
            known = self._known(formula.operand)
            return known if formula.value else _unless(known)
        if isinstance(formula.fact, Comparison) and self.slots.keys() & formula.fact.sources:
            return self._comparison(formula.fact, formula.value)
        if isinstance(formula.fact, Reading) and formula.fact in self.slots and formula.value:
            return Function([self.slots[formula.fact]], lambda numbers: numbers[0] is not None)
        if bit := self.bit(formula):
            return Quota(1, bit)
        return ALWAYS if self._belief.holds(formula) else NEVER

    def _quota(self, formula: AtLeast) -> Test:
        belief, (wanted, unwanted, others) = self._belief, formula.split
        mask = sum(map(self._true_bits.__getitem__, wanted & self.facts))
        mask += sum(map(self._true_bits.__getitem__, unwanted & self.facts)) << 1
        holding = len((wanted - self.facts) & belief.true)
        holding += len(unwanted - self.facts - belief.true - belief.unknown)
        if formula.need - holding > mask.bit_count() + len(others):
            return NEVER
        return quota(formula.need - holding, mask, map(self.test, others))

    def _comparison(self, comparison: Comparison, wanted: bool) -> Test:
        verdict = self.function(comparison.sources, comparison.test)
        at_the_start = [self.start[1][slot] for slot in verdict.slots]
        held = self._belief.holds(Literal(comparison, wanted))
        missing = set(comparison.readings) - self.slots.keys() - self._belief.values.keys()
        if missing and not held and POSITION not in comparison.sources:
            return NEVER

        def holds(numbers: Numbers) -> bool:
            result = verdict.evaluate(numbers)
            if result is None:
                return held and [*numbers] == at_the_start
            return result is UNLIMITED or result is wanted

        return Function(verdict.slots, holds)

    def _known(self, formula: Formula) -> Test:
        if isinstance(formula, IsKnown):
            return ALWAYS
        if isinstance(formula, AtLeast):
            each = quota(len(formula.parts), 0, map(self._known, formula.parts))
        elif type(fact := formula.fact) is not Fact:
            readings = [Literal(x, True) for x in subjects_of(fact) if isinstance(x, Reading)]
            each = quota(len(readings), 0, map(self.test, readings))
        elif bit := self.sensed_bit(fact):
            each = Quota(1, bit)
        else:
            each = ALWAYS if fact in self._belief.sensed else NEVER
        return quota(1, 0, (self.test(formula), self.test(negate(formula)), each))


def quota(need: int, mask: int, parts: Iterable[Test]) -> Test:
    """Return the test that so many bits and parts hold, in its simplest form."""
    others: list[Test] = []
    for part in parts:
        if part is ALWAYS:
            need -= 1
        elif part is not NEVER:
            others.append(part)
    if not 0 < need <= mask.bit_count() + len(others):
        return ALWAYS if need <= 0 else NEVER
    is_conjunction, rest = need == mask.bit_count() + len(others), list[Test]()
    for part in others:
        if isinstance(part, Quota) and is_conjunction and part.is_conjunction:
            mask, rest = mask | part.mask, [*rest, *part.parts]
        elif isinstance(part, Quota) and _is_one_bit(part) and not part.mask & mask:
            mask |= part.mask
        else:
            rest.append(part)
    need = mask.bit_count() + len(rest) if is_conjunction else need
    return rest[0] if not mask and len(rest) == 1 else Quota(need, mask, tuple(rest))


def whole_facts(true_bits: int) -> int:
    """Return all three bits of each of the facts whose bits for "true" are given."""
    return true_bits * 0b111


def is_a_value(number: Any) -> bool:
    """Return whether a slot holds a real value, and not None or one of the stand-ins."""
    return number not in (None, MEASURED, UNLIMITED, _AS_AT_THE_START)


def bits_in(mask: int) -> Iterator[int]:
    """Yield each bit of a mask."""
    while mask:
        yield (lowest := mask & -mask)
        mask ^= lowest


def mentioned_bits(test: Test) -> int:
    """Return every bit that a test looks at."""
    if isinstance(test, Unless):
        return mentioned_bits(test.test)
    mask = 0
    if isinstance(test, Quota):
        mask = test.mask
        for part in test.parts:
            mask |= mentioned_bits(part)
    return mask


def mentioned_slots(test: Test) -> set[int]:
    """Return every slot that a test looks at."""
    if isinstance(test, Function):
        return set(test.slots)
    if isinstance(test, Quota) and not test.parts:
        return set()
    parts = (
        test.parts if isinstance(test, Quota) else [test.test] if isinstance(test, Unless) else ()
    )
    return set().union(*map(mentioned_slots, parts))


def _is_one_bit(test: Quota) -> bool:
    return not test.parts and test.mask.bit_count() == 1


def _unless(test: Test) -> Test:
    return NEVER if test is ALWAYS else ALWAYS if test is NEVER else Unless(test)
