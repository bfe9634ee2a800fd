"""Checking conditions and arguments against the names and types of a domain and a world."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import (
    DISTANCE,
    HERE,
    Arithmetic,
    Atom,
    Compare,
    Condition,
    Junction,
    Kind,
    Known,
    Member,
    Not,
    Operand,
    Quantified,
    Range,
    Term,
    Variable,
)
from bt_llm.language.conditions.facts import Comparison, Fact, Reading
from bt_llm.language.conditions.parser import parse_condition, parse_literal, subject_of
from bt_llm.language.conditions.readings import Quantity, kind_of
from bt_llm.language.names import format_name, normalize_name, unknown_name

MAX_FACTS_IN_CONDITION = 100_000

Parameters = Mapping[str, str | Mapping[str, Any]]  # each a type of thing, or a JSON Schema
# The things that each variable may stand for, or the name of its kind of value.
_Scope = Mapping[str, Collection[str] | str]
_VALUES = {"number": "number", "integer": "number", "string": "text"}


class Vocabulary:
    """The declared names. Its methods raise InvalidInputError for a wrong name or type.

    `types` gives each declared type with its ancestors; any other label of a thing is a category.
    `things` gives each thing's types and categories, and `members` the things of each of those.
    `is_partial` says that a world will add things, which a variable may then stand for.
    `place_type` is the type of the places at which the robot can be, if the domain has one.
    """

    def __init__(
        self,
        types: Mapping[str, frozenset[str]],
        predicates: Mapping[str, Mapping[str, str]],
        quantities: Mapping[str, Quantity],
        things: Mapping[str, Iterable[str]],
        *,
        is_partial: bool = False,
        place_type: str | None = None,
    ) -> None:
        self.place_type = place_type
        self._is_partial = is_partial
        self._types = types
        self.predicates = predicates
        self.quantities = quantities
        self.things = {
            thing: frozenset().union(*(types.get(label, {label}) for label in labels))
            for thing, labels in things.items()
        }
        # Dictionaries keep the world's order, so that plans do not vary from run to run.
        self.members: dict[str, dict[str, None]] = {name: {} for name in types}
        for thing, labels in self.things.items():
            for label in sorted(labels):
                self.members.setdefault(label, {})[thing] = None

    def literal(self, text: str) -> tuple[Fact, bool]:
        """Parse and check a text such as "not open(fridge)". Return the fact and its value."""
        statement, value = parse_literal(text)
        self.check_statement(statement)
        atom = subject_of(statement)
        args = tuple(map(str, atom.args))
        if isinstance(statement, Atom):
            return Fact(atom.predicate, args), value
        reading = Reading(atom.predicate, args)
        if isinstance(statement, Known):
            return reading, False
        assert not isinstance(statement.right, Atom | Arithmetic | Variable)
        return Comparison.of(reading, "==", statement.right), True

    def subject(self, text: str) -> Fact:
        """Parse and check a fact, or a reading without its value."""
        atom = subject_of(parse_literal(text)[0])
        self.check(Known(atom))
        kind = Reading if atom.predicate in self.quantities else Fact
        return kind(atom.predicate, tuple(map(str, atom.args)))

    def condition(self, text: str, variables: Parameters | None = None) -> Condition:
        """Parse and check a condition."""
        self.check(condition := parse_condition(text, variables or ()), variables)
        return condition

    def quantity(self, reading: Atom, variables: Parameters) -> Quantity:
        """Check a reading's arguments, and return its declaration."""
        quantity = self._quantity(reading)
        self.check(Known(reading), variables)
        return quantity

    def check_statement(self, statement: Condition, variables: Parameters | None = None) -> None:
        """Check a literal's statement, which unlike a condition may give a pose."""
        match statement:
            case Compare(Atom() as left, _, right):
                kind = self.quantity(left, variables or {}).value
                if kind_of(right) != "pose":
                    self.check(statement, variables)
                elif kind != "pose":
                    raise InvalidInputError(f"{left} is a {kind}, and not a pose")
            case Known(Atom() as atom):
                self.quantity(atom, variables or {})
            case _:
                self.check(statement, variables)

    def check(self, condition: Condition, variables: Parameters | None = None) -> None:
        """Check a condition's names and types, and that it ranges over few enough facts."""
        if self._check(condition, self._scope(variables)) > MAX_FACTS_IN_CONDITION:
            raise InvalidInputError(
                f"the condition ranges over more than the limit of {MAX_FACTS_IN_CONDITION:,} facts"
            )

    def check_number(self, number: Operand, variables: Parameters) -> None:
        """Check a number that may be worked out from readings."""
        if self._kind_of_value(number, self._scope(variables)) != "number":
            raise InvalidInputError("it must be a number, or be worked out from numbers")

    def is_here(self, term: Term) -> bool:
        """Tell whether a reading's argument stands for the robot's place."""
        return term == HERE and HERE not in self.things and self.place_type is not None

    def is_distance(self, atom: Atom) -> bool:
        """Tell whether it asks the map for a distance."""
        is_declared = DISTANCE in self.quantities or DISTANCE in self.predicates
        return atom.predicate == DISTANCE and not is_declared and self.place_type is not None

    def check_pattern(self, pattern: Atom, variables: Iterable[str]) -> None:
        """Check a fact whose variables have no declared type."""
        self._check(pattern, dict.fromkeys(variables, ()))

    def arguments(self, callee: str, params: Parameters, args: Mapping[str, Any]) -> dict[str, Any]:
        """Check a call's arguments. Return them in the parameters' order, with defaults."""
        for name in args:
            if name not in params:
                raise InvalidInputError(f"{callee}: {unknown_name('parameter', name, params)}")
        complete = {}
        for name, kind in params.items():
            if name in args:
                complete[name] = self.argument(f"{callee}'s {name}", kind, args[name])
            elif not isinstance(kind, str) and "default" in kind:
                complete[name] = kind["default"]
            else:
                raise InvalidInputError(f"{callee} needs the argument {name!r}")
        return complete

    def argument(self, role: str, kind: str | Mapping[str, Any], value: Any) -> Any:
        """Check one argument, and return it normalized. `role` names it in an error."""
        if not isinstance(kind, str) and is_kind(kind):
            if normalize_name(str(value)) not in (kinds := self.kinds_of(kind["kind_of"])):
                cause = unknown_name(f"kind of {kind['kind_of']}", str(value), kinds)
                raise InvalidInputError(f"{role}: {cause}")
            return Kind(normalize_name(value))
        if not isinstance(kind, str):
            if error := best_match(Draft202012Validator(kind).iter_errors(value)):
                raise InvalidInputError(f"{role}: {error.message:.200}")
            return value
        if not isinstance(value, str):
            raise InvalidInputError(f"{role} must be the name of a thing, in quotes")
        self._check_type(normalize_name(value), kind, role, {})
        return normalize_name(value)

    def location_predicates(self) -> Iterator[tuple[str, Collection[str], Collection[str]]]:
        """Yield each binary predicate, such as at(item, place), with its things and places."""
        for name, params in self.predicates.items():
            match [self.members[kind] for kind in params.values()]:
                case [things, places]:
                    yield name, things, places

    def kinds_of(self, kind: str) -> list[str]:
        """Return the types and categories whose things are all of `kind`, itself included."""
        things = set(self.range(kind))
        return [
            name
            for name, members in self.members.items()
            if (kind in self._types[name] if name in self._types else things.issuperset(members))
        ]

    def unseen(self, kind: str) -> list[str]:
        """Return the subtypes of `kind` of which no thing is known yet."""
        return [name for name in self.kinds_of(kind) if name != kind and not self.members[name]]

    def range(self, name: str) -> Collection[str]:
        """Return the things of a type or category."""
        if name not in self.members:
            raise InvalidInputError(unknown_name("type or category", name, self.members))
        return self.members[name]

    def _scope(self, variables: Parameters | None) -> _Scope:
        return {
            name: self.range(kind)
            if isinstance(kind, str)
            else _VALUES.get(str(kind.get("type")), "")
            for name, kind in (variables or {}).items()
        }

    def _check(self, condition: Condition, scope: _Scope) -> int:
        """Raise on a wrong name, and count the facts that the condition ranges over."""
        match condition:
            case Atom(predicate) if predicate in self.quantities:
                raise InvalidInputError(
                    f"{condition} is a reading, so compare it or ask known({condition})"
                )
            case Atom(predicate):
                if predicate not in self.predicates:
                    names = [*self.predicates, *self.quantities]
                    raise InvalidInputError(unknown_name("predicate", predicate, names))
                self._check_arguments(condition, self.predicates[predicate], scope)
            case Known(Atom(name) as reading) if name in self.quantities:
                self._check_arguments(reading, self.quantities[name].params, scope)
            case Compare():
                self._check_comparison(condition, scope)
            case Member(term, things):
                self._things((term,), scope)
                self._things(things, scope)
            case Not(operand) | Known(operand):
                return self._check(operand, scope)
            case Junction(_, parts):
                return sum(self._check(part, scope) for part in parts)
            case Quantified(_, body, binders):
                cases, size = 1, 0
                for binder in binders:
                    scope = {**scope, binder.variable: self._things(binder.range, scope)}
                    cases *= len(scope[binder.variable])
                    size += sum(self._check(test, scope) for test in binder.filters)
                return cases * (size + self._check(body, scope))
        return 1

    def _check_arguments(self, atom: Atom, params: Mapping[str, str], scope: _Scope) -> None:
        if len(atom.args) != len(params):
            raise InvalidInputError(f"{atom} does not fit {atom.predicate}({', '.join(params)})")
        for arg, (name, kind) in zip(atom.args, params.items(), strict=True):
            self._check_type(arg, kind, f"the {name} in {atom}", scope)

    def _check_comparison(self, compare: Compare, scope: _Scope) -> None:
        kinds = [self._kind_of_value(side, scope) for side in (compare.left, compare.right)]
        if "pose" in kinds:
            raise InvalidInputError(f"a pose cannot be compared; ask known({compare.left})")
        if kinds[0] != kinds[1]:
            raise InvalidInputError(f"{compare.left} can only be compared with a {kinds[0]} value")
        if kinds[0] == "text" and compare.sign not in ("==", "!="):
            raise InvalidInputError(f"{compare.left} is text, so compare it with == or !=")

    def _kind_of_value(self, operand: Operand, scope: _Scope) -> str | None:
        """Check one side of a comparison, and return "number", "text" or "pose"."""
        match operand:
            case Atom(predicate, args):
                place = self.place_type or ""
                here = {HERE: self.members[place]} if any(map(self.is_here, args)) else {}
                terms = tuple(Variable(HERE) if self.is_here(arg) else arg for arg in args)
                atom, scope = Atom(predicate, terms), {**scope, **here}
                if self.is_distance(atom):
                    self._check_arguments(atom, {"start": place, "end": place}, scope)
                    return "number"
                self._check_arguments(atom, self._quantity(atom).params, scope)
                return self._quantity(atom).value
            case Arithmetic(operator, operands):
                if any(self._kind_of_value(each, scope) != "number" for each in operands):
                    raise InvalidInputError(f"{operand}: {operator} takes only numbers")
                if operator == "/" and operands[1] == 0:
                    raise InvalidInputError(f"{operand} divides by zero")
                return "number"
            case Variable(name):
                return kind if isinstance(kind := scope[name], str) else "text"
        return kind_of(operand)

    def _quantity(self, atom: Atom) -> Quantity:
        if atom.predicate in self.predicates:
            raise InvalidInputError(f"{atom} is a fact, and has no value")
        if atom.predicate not in self.quantities:
            raise InvalidInputError(unknown_name("reading", atom.predicate, self.quantities))
        return self.quantities[atom.predicate]

    def _things(self, things: Range, scope: _Scope) -> Collection[str]:
        """Return the things that a range can stand for."""
        if isinstance(things, str):
            return self.range(things)
        found: list[str] = []
        for term in things:
            if isinstance(term, Variable):
                if isinstance(scope.get(term.name, ""), str):
                    raise InvalidInputError(f"{term.name} is a value, and only things can be here")
                found += scope[term.name]
            elif term in self.things:
                found.append(term)
            else:
                raise InvalidInputError(unknown_name("thing", term, [*self.things, *scope]))
        return found

    def _check_type(self, term: Term, kind: str, role: str, scope: _Scope) -> None:
        fitting = self.range(kind)
        if isinstance(term, str) and term not in self.things:
            if term in self.members:
                raise InvalidInputError(f"{role} must be one thing, and {term} is a kind of thing")
            raise InvalidInputError(unknown_name(kind, term, [*fitting, *scope]))
        candidates = self._things((term,), scope)
        is_open = isinstance(term, Variable) and (self._is_partial or not candidates)
        if not is_open and not any(thing in fitting for thing in candidates):
            name = term.name if isinstance(term, Variable) else format_name(term)
            raise InvalidInputError(f"{role} must be of the type {kind}, and {name} is not")


def is_kind(parameter: Any) -> bool:
    """Tell whether a parameter takes a type or a category, as {"kind_of": "item"} does."""
    return (
        not isinstance(parameter, str)
        and parameter.keys() == {"kind_of"}
        and isinstance(parameter["kind_of"], str)
    )
