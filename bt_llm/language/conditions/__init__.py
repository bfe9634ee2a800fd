"""The data types of conditions, with substituting their variables and writing them as text.

`parser` reads a condition from text, and `vocabulary` checks its names and types. `facts` has the
ground facts that a belief holds, and `readings` the values that sensors report.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from bt_llm.language.conditions.readings import Value, format_value
from bt_llm.language.names import format_name, quoted


@dataclass(frozen=True)
class Variable:
    """A name that stands for a thing or a value: a parameter, or the variable of a loop."""

    name: str


class Kind(str):
    """The name of a type or category, as the argument for a tree's `kind_of` parameter."""


Term = str | Variable  # a string is the name of a thing
Range = str | tuple[Term, ...]  # a type or category, or a list of things
_LOOSEST, _OR, _AND, _NOT = range(4)  # how tightly each operator binds
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}

# Two names that a number may use undeclared, unless the domain gives them another meaning.
HERE = "here"  # the place at which the robot is
DISTANCE = "distance"  # the metres between two places, by the world's map


class Condition:
    """A formula about the world, such as `at(coke, table) and not open(fridge)`."""

    def __str__(self) -> str:
        return spell(self, frozenset())


@dataclass(frozen=True)
class Constant(Condition):
    """`True` or `False`."""

    value: bool


@dataclass(frozen=True)
class Atom(Condition):
    """A predicate or a reading with its arguments, such as `at(coke, table)` or `weight(x)`."""

    predicate: str
    args: tuple[Term, ...]


@dataclass(frozen=True)
class Arithmetic:
    """A number that is worked out from others: `battery() - 5`, `max(weight(x), 0.1)`."""

    operator: str  # one of + - * / or min, max, abs
    operands: tuple[Operand, ...]

    def __str__(self) -> str:
        return spell_operand(self)


Operand = Atom | Arithmetic | Variable | Value


@dataclass(frozen=True)
class Compare(Condition):
    """A reading compared with another reading, a value or a parameter: `weight(coke) > 0.3`."""

    left: Atom | Arithmetic
    sign: str
    right: Operand


@dataclass(frozen=True)
class Member(Condition):
    """`x in drink`, `x in (tea, coke)`, and `x == coke` as a list of one."""

    term: Term
    range: Range


@dataclass(frozen=True)
class Not(Condition):
    """`not operand`. The negation of unknown is unknown."""

    operand: Condition


@dataclass(frozen=True)
class Known(Condition):
    """`known(operand)`: the robot knows whether the operand holds, or the value of a reading."""

    operand: Condition


@dataclass(frozen=True)
class Junction(Condition):
    """Conditions joined by `and`, or by `or`."""

    word: Literal["and", "or"]
    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class Binder:
    """One `for variable in range if filter` clause of a quantified condition."""

    variable: str
    range: Range
    filters: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class Quantified(Condition):
    """`any(body for ...)`, `all(body for ...)`, or `count(body for ...)` against a number."""

    word: str  # any, all or count
    body: Condition
    binders: tuple[Binder, ...]
    comparison: tuple[str, int] | None = None  # a count's, such as (">=", 2)


def substitute(condition: Condition, values: Mapping[str, Any]) -> Condition:
    """Put things and values in place of the free variables."""

    def term(value: Term) -> Term:
        return _substitute_term(value, values)

    def span(value: Range) -> Range:
        return kind_for(value, values) if isinstance(value, str) else tuple(map(term, value))

    match condition:
        case Atom():
            return Atom(condition.predicate, tuple(map(term, condition.args)))
        case Compare(left, sign, right):
            return Compare(
                substitute_operand(left, values), sign, substitute_operand(right, values)
            )
        case Member():
            return Member(term(condition.term), span(condition.range))
        case Not() | Known():
            return replace(condition, operand=substitute(condition.operand, values))
        case Junction():
            return Junction(condition.word, tuple(substitute(p, values) for p in condition.parts))
        case Quantified():
            binders = []
            for binder in condition.binders:
                things = span(binder.range)
                values = {name: v for name, v in values.items() if name != binder.variable}
                filters = tuple(substitute(test, values) for test in binder.filters)
                binders.append(Binder(binder.variable, things, filters))
            body = substitute(condition.body, values)
            return replace(condition, body=body, binders=tuple(binders))
    return condition


def substitute_operand(operand: Operand, values: Mapping[str, Any]) -> Any:
    """Put things and values in place of the variables in one side of a comparison."""
    match operand:
        case Atom():
            return substitute(operand, values)
        case Arithmetic(operator, operands):
            return Arithmetic(operator, tuple(substitute_operand(x, values) for x in operands))
        case Variable(name) if name in values:
            return values[name]
    return operand


def _substitute_term(term: Term, values: Mapping[str, Any]) -> Term:
    thing = values.get(term.name) if isinstance(term, Variable) else None
    return thing if isinstance(thing, str | Variable) else term


def atoms(part: Condition | Operand | None) -> Iterator[Atom]:
    """Yield every fact and reading that is written in a condition or in a number."""
    inner: tuple[Condition | Operand, ...] = ()
    match part:
        case Atom():
            yield part
        case Compare(left, _, right):
            inner = left, right
        case Not(operand) | Known(operand):
            inner = (operand,)
        case Junction(_, parts):
            inner = parts
        case Arithmetic(_, operands):
            inner = operands
        case Quantified(_, body, binders):
            inner = body, *(test for binder in binders for test in binder.filters)
    for each in inner:
        yield from atoms(each)


def kind_for(name: str, values: Mapping[str, Any]) -> str:
    """Return the type or category that a name stands for, once the parameters have values.

    Only a `kind_of` parameter replaces the name, so one for a thing may be named after its type.
    """
    return str(values[name]) if isinstance(values.get(name), Kind) else name


def spell(condition: Condition, bound: frozenset[str], context: int = _LOOSEST) -> str:
    """Return the text of a condition. A thing that is named like a `bound` variable is quoted.

    `context` is the operator around it, which decides whether it needs parentheses.
    """
    match condition:
        case Atom(predicate, args):
            return f"{predicate}({', '.join(_term(arg, bound) for arg in args)})"
        case Compare(left, sign, right):
            return f"{spell_operand(left, bound)} {sign} {spell_operand(right, bound)}"
        case Member():
            return _membership(condition, bound, "==", "in")
        case Not(Member() as member):
            return _membership(member, bound, "!=", "not in")
        case Not(operand):
            return f"not {spell(operand, bound, _NOT)}"
        case Known(operand):
            return f"known({spell(operand, bound)})"
        case Junction(word, parts):
            level = _AND if word == "and" else _OR
            text = f" {word} ".join(spell(part, bound, level) for part in parts)
            return f"({text})" if context >= level else text
        case Quantified(word, body, binders, comparison):
            loops = ""
            for binder in binders:
                loops += f" for {binder.variable} in {_range(binder.range, bound)}"
                bound |= {binder.variable}
                loops += "".join(f" if {spell(f, bound)}" for f in binder.filters)
            limit = " {} {}".format(*comparison) if comparison else ""
            return f"{word}({spell(body, bound)}{loops}){limit}"
    assert isinstance(condition, Constant)
    return str(condition.value)


def spell_operand(operand: Operand, bound: frozenset[str] = frozenset(), context: int = 0) -> str:
    """Return the text of one side of a comparison, in parentheses if `context` binds tighter."""
    match operand:
        case Atom():
            return spell(operand, bound)
        case Variable(name):
            return name
        case Arithmetic(operator, (left, right)) if level := _PRECEDENCE.get(operator):
            sides = spell_operand(left, bound, level), spell_operand(right, bound, level + 1)
            text = f" {operator} ".join(sides)
            return f"({text})" if context > level else text
        case Arithmetic(function, operands):
            return f"{function}({', '.join(spell_operand(each, bound) for each in operands)})"
    return format_value(operand)


def _membership(member: Member, bound: frozenset[str], one: str, many: str) -> str:
    if not isinstance(member.range, str) and len(member.range) == 1:
        return f"{_term(member.term, bound)} {one} {_term(member.range[0], bound)}"
    return f"{_term(member.term, bound)} {many} {_range(member.range, bound)}"


def _range(things: Range, bound: frozenset[str]) -> str:
    if isinstance(things, str):
        return format_name(things)
    return f"[{', '.join(_term(thing, bound) for thing in things)}]"


def _term(term: Term, bound: frozenset[str]) -> str:
    if isinstance(term, Variable):
        return term.name
    return quoted(term) if term in bound else format_name(term)


def conjunction(parts: list[Condition]) -> Condition:
    """Join conditions with `and`, without repeats. A single one is returned as it is."""
    unique = tuple(dict.fromkeys(parts))
    return unique[0] if len(unique) == 1 else Junction("and", unique)


def parts_of(condition: Condition | None) -> list[Condition]:
    """Split a condition at its outermost `and`: the reverse of `conjunction`."""
    if isinstance(condition, Junction) and condition.word == "and":
        return list(condition.parts)
    return [condition] if condition else []
