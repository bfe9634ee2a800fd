"""Ground facts, which name things and have no variables. A belief gives each a truth value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product, repeat
from typing import Any, NamedTuple, cast

from bt_llm.language.conditions.readings import SIGNS, Value, format_value
from bt_llm.language.names import format_name

_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


class Fact(NamedTuple):
    """A predicate applied to things, such as at(coke, table)."""

    predicate: str
    args: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.predicate}({', '.join(map(format_name, self.args))})"


class Reading(Fact):
    """A reading such as weight(coke). As a fact, it is true while it has a value, never false."""

    __slots__ = ()

    @property
    def sources(self) -> tuple[Reading, ...]:
        """The readings that its value depends on, which may include `POSITION`."""
        return (self,)

    def value_in(self, values: Values) -> Any:
        """Return its value, or None if it has none."""
        return values.get(self)


Values = Mapping[Reading, Any]

# Among the values: the places at which the robot may be. No domain can declare this name.
POSITION = Reading("\0position", ())


class Calculation(Reading):
    """A number that is worked out from readings, such as battery() - 5. Its name is its text."""

    _sources: tuple[Reading, ...]
    _evaluate: Callable[[Values], float | None]

    @classmethod
    def of(
        cls, text: str, sources: Iterable[Reading], evaluate: Callable[[Values], float | None]
    ) -> Calculation:
        """Return the calculation that `evaluate` does on the values of the sources."""
        unique = tuple(dict.fromkeys(sources))
        made = cls(text, tuple(dict.fromkeys(thing for each in unique for thing in each.args)))
        made._sources, made._evaluate = unique, evaluate
        return made

    def __str__(self) -> str:
        return self.predicate

    @property
    def sources(self) -> tuple[Reading, ...]:
        return self._sources

    def value_in(self, values: Values) -> Any:
        return self._evaluate(values)


def value_of(side: Reading | Value, values: Values) -> Any:
    """Return the value of one side of a comparison, or None if it has none."""
    return side.value_in(values) if isinstance(side, Reading) else side


def sources_of(side: Reading | Value) -> tuple[Reading, ...]:
    """Return the readings that one side of a comparison depends on."""
    return side.sources if isinstance(side, Reading) else ()


class Comparison(Fact):
    """A fact such as weight(coke) > 0.3. Its `predicate` is its text, so it sorts among facts."""

    left: Reading
    sign: str
    right: Reading | Value
    sources: tuple[Reading, ...]  # of both sides
    readings: tuple[Reading, ...]  # the same, without `POSITION`

    @classmethod
    def of(cls, left: Reading, sign: str, right: Reading | Value) -> Comparison:
        """Compare a reading with another, or with a value."""
        sources = tuple(dict.fromkeys(left.sources + sources_of(right)))
        text = f"{left} {sign} {right if isinstance(right, Reading) else format_value(right)}"
        made = cls(text, tuple(thing for reading in sources for thing in reading.args))
        made.left, made.sign, made.right, made.sources = left, sign, right, sources
        made.readings = tuple(each for each in sources if each is not POSITION)
        return made

    def __str__(self) -> str:
        return self.predicate

    @property
    def is_simple(self) -> bool:
        """Whether it compares one reading with a fixed value."""
        return not (isinstance(self.left, Calculation) or isinstance(self.right, Reading))

    @property
    def given(self) -> Value | None:
        """The value that an equality gives its reading, as in weight(coke) == 0.35; else None."""
        return cast(Value, self.right) if self.sign == "==" and self.is_simple else None

    @property
    def opposite(self) -> Comparison:
        """The comparison that is true exactly when this one is false."""
        return Comparison.of(self.left, _OPPOSITE[self.sign], self.right)

    def test(self, values: Values) -> bool | None:
        """Evaluate the comparison with these values. Return None if one of them is missing."""
        left, right = self.left.value_in(values), value_of(self.right, values)
        return None if left is None or right is None else SIGNS[self.sign](left, right)


def every_fact(predicate: str, ranges: Iterable[Iterable[str]]) -> Iterator[Fact]:
    """Yield a predicate's fact for each choice of things. There may be a million."""
    return map(tuple.__new__, repeat(Fact), zip(repeat(predicate), product(*ranges)))


def is_plain_fact(fact: Fact) -> bool:
    """Tell whether the fact is neither a reading nor a comparison."""
    return type(fact) is Fact


def is_worked_out(effect: Fact) -> bool:
    """Tell whether an effect gives a reading a value that depends on readings."""
    return isinstance(effect, Comparison) and isinstance(effect.right, Reading)


def readings_of(fact: Fact) -> tuple[Reading, ...]:
    """Return the readings that a fact is about. A plain fact has none."""
    if isinstance(fact, Comparison):
        return fact.readings
    return (fact,) if isinstance(fact, Reading) else ()


def subjects_of(fact: Fact) -> tuple[Fact, ...]:
    """Return what must be sensed to know the fact: its readings, or else the fact itself."""
    return readings_of(fact) or (fact,)


def fact_texts(facts: Iterable[Fact]) -> list[str]:
    """Return the facts as a world file lists them, sorted and without bare readings."""
    return sorted(str(fact) for fact in facts if not isinstance(fact, Reading))
