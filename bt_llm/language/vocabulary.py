"""The names that a domain and a world declare, and whether a condition or a call keeps to them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import (
    Atom,
    Condition,
    Fact,
    Junction,
    Known,
    Member,
    Not,
    Quantified,
    Range,
    Term,
    Variable,
)
from bt_llm.language.names import no_such, normal, written
from bt_llm.language.parser import parse_literal

MAX_FACTS_IN_CONDITION = 100_000

Parameters = Mapping[str, str | Mapping[str, Any]]  # each a type of thing, or a JSON Schema
_Scope = Mapping[str, Collection[str]]  # the things that each variable may stand for


class Vocabulary:
    def __init__(
        self,
        types: Mapping[str, frozenset[str]],
        predicates: Mapping[str, Mapping[str, str]],
        things: Mapping[str, Iterable[str]],
    ) -> None:
        """`types` gives each declared type with its ancestors; any other label is a category."""
        self.predicates = predicates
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
        atom, value = parse_literal(text)
        self.check(atom)
        return Fact(atom.predicate, tuple(map(str, atom.args))), value

    def check(self, condition: Condition, variables: Parameters | None = None) -> None:
        scope = {
            name: self.range(kind)
            for name, kind in (variables or {}).items()
            if isinstance(kind, str)
        }
        if self._check(condition, scope) > MAX_FACTS_IN_CONDITION:
            raise InvalidInputError(
                f"the condition ranges over more than the limit of {MAX_FACTS_IN_CONDITION:,} facts"
            )

    def check_shape(self, pattern: Atom, variables: Iterable[str]) -> None:
        """Check a fact whose variables have no declared type."""
        self._check(pattern, dict.fromkeys(variables, ()))

    def arguments(self, callee: str, params: Parameters, args: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of a call, checked, in the parameters' order and with their defaults."""
        for name in args:
            if name not in params:
                raise InvalidInputError(f"{callee}: {no_such('parameter', name, params)}")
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
        if not isinstance(kind, str):
            if error := best_match(Draft202012Validator(kind).iter_errors(value)):
                raise InvalidInputError(f"{role}: {error.message:.200}")
            return value
        if not isinstance(value, str):
            raise InvalidInputError(f"{role} must be the name of a thing, in quotes")
        self._fit(normal(value), kind, role, {})
        return normal(value)

    def range(self, name: str) -> Collection[str]:
        if name not in self.members:
            raise InvalidInputError(no_such("type or category", name, self.members))
        return self.members[name]

    def _check(self, condition: Condition, scope: _Scope) -> int:
        """Raise on a wrong name, and count the facts that the condition ranges over."""
        match condition:
            case Atom(predicate, args):
                if predicate not in self.predicates:
                    raise InvalidInputError(no_such("predicate", predicate, self.predicates))
                params = self.predicates[predicate]
                if len(args) != len(params):
                    signature = f"{predicate}({', '.join(params)})"
                    raise InvalidInputError(f"{condition} does not fit {signature}")
                for arg, (name, kind) in zip(args, params.items(), strict=True):
                    self._fit(arg, kind, f"the {name} in {condition}", scope)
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

    def _things(self, things: Range, scope: _Scope) -> Collection[str]:
        if isinstance(things, str):
            return self.range(things)
        found: list[str] = []
        for term in things:
            if isinstance(term, Variable):
                if term.name not in scope:
                    raise InvalidInputError(f"{term.name} is a value, and only things can be here")
                found += scope[term.name]
            elif term in self.things:
                found.append(term)
            else:
                raise InvalidInputError(no_such("thing", term, [*self.things, *scope]))
        return found

    def _fit(self, term: Term, kind: str, role: str, scope: _Scope) -> None:
        fitting = self.range(kind)
        if isinstance(term, str) and term not in self.things:
            if term in self.members:
                raise InvalidInputError(f"{role} must be one thing, and {term} is a kind of thing")
            raise InvalidInputError(no_such(kind, term, [*fitting, *scope]))
        candidates = self._things((term,), scope)
        if candidates and not any(thing in fitting for thing in candidates):
            name = term.name if isinstance(term, Variable) else written(term)
            raise InvalidInputError(f"{role} must be of the type {kind}, and {name} is not")
