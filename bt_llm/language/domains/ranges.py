"""The conditions that keep a reading within its `range`, where an effect works out its value."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from bt_llm.language.conditions import (
    Arithmetic,
    Atom,
    Binder,
    Compare,
    Condition,
    Constant,
    Junction,
    Not,
    Quantified,
    Variable,
)
from bt_llm.language.conditions.readings import SIGNS, Quantity
from bt_llm.language.domains import Clause, Skill

_CANNOT_CROSS = {">=": ("+", "max"), "<=": ("-", "min")}  # by the sign of the bound


def preconditions(
    effects: Iterable[Clause], quantities: Mapping[str, Quantity]
) -> Iterator[Condition]:
    """Yield for each such effect the conditions that its result is within the range."""
    for effect, value in _worked_out(effects):
        for sign, bound in _bounds(quantities[effect.atom.predicate]):
            if _may_cross(effect.atom, value, sign, bound):
                test: Condition = Compare(value, sign, bound)
                if effect.when != Constant(True):
                    test = Junction("or", (Not(effect.when), test))
                yield _for_all(effect.variables, test)


def invariants(skills: Iterable[Skill], quantities: Mapping[str, Quantity]) -> Iterator[Condition]:
    """Yield the range of each reading that one action may change twice, as the changes add up."""
    names: dict[str, None] = {}
    for skill in skills:
        changes = Counter[str]()
        for effect, _ in _worked_out(skill.effects):
            is_repeated = any(Variable(name) not in effect.atom.args for name in effect.variables)
            changes[effect.atom.predicate] += 2 if is_repeated else 1
        names |= {name: None for name, times in changes.items() if times > 1}
    for name in names:
        params = quantities[name].params
        reading = Atom(name, tuple(map(Variable, params)))
        yield from (_for_all(params, Compare(reading, *each)) for each in _bounds(quantities[name]))


def _worked_out(effects: Iterable[Clause]) -> Iterator[tuple[Clause, Atom | Arithmetic]]:
    for effect in effects:
        match effect.statement:
            case Compare(_, _, Atom() | Arithmetic() as value):
                yield effect, value


def _bounds(quantity: Quantity) -> list[tuple[str, float]]:
    bounds = zip((">=", "<="), quantity.range, strict=True)
    return [(sign, bound) for sign, bound in bounds if math.isfinite(bound)]


def _may_cross(reading: Atom, value: object, sign: str, bound: float) -> bool:
    """Return False if the form of a value shows that it stays on this side of the bound."""
    change, limit = _CANNOT_CROSS[sign]
    match value:
        case int() | float():
            return not SIGNS[sign](value, bound)
        case Arithmetic("min" | "max" as function, operands):
            crossings = (_may_cross(reading, each, sign, bound) for each in operands)
            return all(crossings) if function == limit else any(crossings)
        case Arithmetic(operator, (first, amount)):
            is_negative = isinstance(amount, int | float) and amount < 0
            return (operator, first) != (change, reading) or is_negative
    return True


def _for_all(variables: Mapping[str, object], condition: Condition) -> Condition:
    binders = tuple(Binder(name, str(kind)) for name, kind in variables.items())
    return Quantified("all", condition, binders) if binders else condition
