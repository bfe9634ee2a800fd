"""Grounding: turning conditions into formulas, by filling in variables with one world's things."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple, cast

from bt_llm.language.conditions import (
    Arithmetic,
    Atom,
    Binder,
    Compare,
    Condition,
    Constant,
    Junction,
    Known,
    Member,
    Not,
    Operand,
    Quantified,
    Term,
    Variable,
    spell_operand,
    substitute,
    substitute_operand,
)
from bt_llm.language.conditions.facts import Comparison, Fact, Reading
from bt_llm.language.conditions.parser import Statement, subject_of
from bt_llm.language.conditions.readings import Value
from bt_llm.language.conditions.vocabulary import Vocabulary
from bt_llm.language.domains import Clause, Skill
from bt_llm.language.worlds.maps import Map
from bt_llm.reasoning.state import calculations
from bt_llm.reasoning.state.formulas import (
    FALSE,
    TRUE,
    Formula,
    IsKnown,
    Literal,
    all_of,
    any_of,
    at_least,
    negate,
)

Substitution = Mapping[str, Any]


class GroundClause(NamedTuple):
    """The literals of an effect or `senses` clause that apply under one condition."""

    when: Formula
    literals: tuple[Literal, ...]
    ranged: bool  # they come from a `for`


class Grounder:
    """Grounds conditions and clauses. In each method, `bound` has the variables' values."""

    def __init__(self, vocabulary: Vocabulary, world_map: Map | None) -> None:
        self.map = world_map
        self._vocabulary = vocabulary
        self._members = vocabulary.members
        self._quantities = vocabulary.quantities
        signatures = {name: quantity.params for name, quantity in self._quantities.items()}
        self._used: dict[str, list[tuple[int, list[str]]]] = {}
        self._requirements: dict[tuple[str, int, tuple[Any, ...]], Formula] = {}
        self.ranges = {  # the things that may stand in each argument of a predicate or quantity
            name: [self._members[kind] for kind in params.values()]
            for name, params in {**vocabulary.predicates, **signatures}.items()
        }

    def formula(self, condition: Condition, bound: Substitution) -> Formula:
        """Ground a condition, with these values for its variables."""
        match condition:
            case Atom() | Compare():
                fact = self.fact(condition, bound)
                return Literal(fact, True) if fact else FALSE
            case Junction():
                parts = (self.formula(part, bound) for part in condition.parts)
                return all_of(parts) if condition.word == "and" else any_of(parts)
            case Not():
                return negate(self.formula(condition.operand, bound))
            case Member():
                things = self._things(condition.range, bound)
                return TRUE if _thing(condition.term, bound) in things else FALSE
            case Known():
                return IsKnown(self.formula(condition.operand, bound))
            case Quantified():
                return self._quantified(condition, bound)
        assert isinstance(condition, Constant)
        return TRUE if condition.value else FALSE

    def fact(self, statement: Statement, bound: Substitution) -> Fact | None:
        """Return the fact, or None if a thing has the wrong type: open(table) is never true."""
        if isinstance(statement, Compare):
            return self._comparison(statement, bound)
        atom = statement if isinstance(statement, Atom) else subject_of(statement)
        args = tuple([_thing(arg, bound) for arg in atom.args])
        for thing, members in zip(args, self.ranges[atom.predicate], strict=True):
            if thing not in members:
                return None
        return (Reading if atom.predicate in self._quantities else Fact)(atom.predicate, args)

    def cases(self, clauses: Iterable[Clause], bound: Substitution) -> tuple[GroundClause, ...]:
        """Ground a skill's effects or senses, grouped by the condition under which they apply."""
        cases = []
        for clause in clauses:
            groups: dict[Formula, list[Literal]] = {}
            shared = None if clause.when_varies else self.formula(clause.when, bound)
            for things in product(*(self._members[kind] for kind in clause.variables.values())):
                inner = {**bound, **dict(zip(clause.variables, things, strict=True))}
                when = shared or self.formula(clause.when, inner)
                if when is not FALSE and (fact := self.fact(clause.statement, inner)):
                    groups.setdefault(when, []).append(Literal(fact, clause.value))
            cases += [
                GroundClause(w, tuple(group), bool(clause.variables)) for w, group in groups.items()
            ]
        return tuple(cases)

    def requirements(self, skill: Skill, args: Substitution) -> Iterator[tuple[int, Formula]]:
        """Yield each of the skill's `requires` with its index, those with fewest arguments first.

        Actions that agree in the arguments that a requirement uses share its formula.
        """
        for index, used in self.parameters_used(skill):
            yield index, self.requirement(skill, index, used, args)

    def requirement(self, skill: Skill, index: int, used: list[str], args: Substitution) -> Formula:
        """Ground one of the skill's `requires`, for which `args` need only have the `used` ones."""
        key = skill.name, index, tuple([args[name] for name in used])
        if key not in self._requirements:
            self._requirements[key] = self.formula(skill.requires[index], args)
        return self._requirements[key]

    def parameters_used(self, skill: Skill) -> list[tuple[int, list[str]]]:
        """Return the index of each of `requires` with the parameters in it, the fewest first."""
        if skill.name not in self._used:
            used = [
                [name for name in skill.params if substitute(each, {name: ""}) != each]
                for each in skill.requires
            ]
            self._used[skill.name] = sorted(enumerate(used), key=lambda entry: len(entry[1]))
        return self._used[skill.name]

    def operand(self, operand: Operand, bound: Substitution) -> Reading | Value | None:
        """Ground one side of a comparison. Return None if a thing in it has the wrong type."""
        match operand:
            case Atom():
                return self._reading(operand, bound)
            case Variable(name):
                return cast(Value, bound[name])
            case Arithmetic(operator, operands):
                parts = [self.operand(each, bound) for each in operands]
                if any(part is None for part in parts):
                    return None
                text = spell_operand(substitute_operand(operand, bound))
                return calculations.arithmetic(text, operator, cast(list[Reading | Value], parts))
        return operand

    def _reading(self, atom: Atom, bound: Substitution) -> Reading | None:
        vocabulary = self._vocabulary
        is_distance = vocabulary.is_distance(atom)
        if not (is_distance or any(map(vocabulary.is_here, atom.args))):
            return cast(Reading | None, self.fact(atom, bound))
        args = [None if vocabulary.is_here(arg) else _thing(arg, bound) for arg in atom.args]
        text = str(substitute(atom, bound))
        if is_distance:
            return calculations.distance(text, self.map, *args)
        places = self._members[str(vocabulary.place_type)]
        return calculations.reading_here(text, atom.predicate, args, places)

    def _comparison(self, compare: Compare, bound: Substitution) -> Comparison | None:
        left, right = self.operand(compare.left, bound), self.operand(compare.right, bound)
        if not isinstance(left, Reading) or right is None:
            return None
        return Comparison.of(left, compare.sign, right)

    def _quantified(self, condition: Quantified, bound: Substitution) -> Formula:
        instances = [
            (applies, self.formula(condition.body, inner))
            for inner, applies in self._instances(condition.binders, bound, TRUE)
        ]
        if condition.word == "all":
            return all_of(any_of((negate(applies), body)) for applies, body in instances)
        parts = [
            body if applies is TRUE else all_of((applies, body)) for applies, body in instances
        ]
        sign, number = condition.comparison or (">=", 1)
        if sign in (">=", ">"):
            return at_least(number + (sign == ">"), parts)
        at_most = negate(at_least(number + (sign != "<"), parts))
        if sign in ("<=", "<"):
            return at_most
        exactly = all_of((at_most, at_least(number, parts)))
        return exactly if sign == "==" else negate(exactly)

    def _instances(
        self, binders: tuple[Binder, ...], bound: Substitution, applies: Formula
    ) -> Iterator[tuple[Substitution, Formula]]:
        """Yield each binding of the variables, with the formula that its filters come to."""
        if not binders:
            yield bound, applies
            return
        binder = binders[0]
        for thing in self._things(binder.range, bound):
            inner = {**bound, binder.variable: thing}
            tests = [self.formula(test, inner) for test in binder.filters]
            narrowed = all_of([applies, *tests]) if tests else applies
            if narrowed is not FALSE:
                yield from self._instances(binders[1:], inner, narrowed)

    def _things(self, things: str | tuple[Term, ...], bound: Substitution) -> Mapping[str, None]:
        if isinstance(things, str):
            return self._members[things]
        return dict.fromkeys(_thing(term, bound) for term in things)


def _thing(term: Term, bound: Substitution) -> str:
    return bound[term.name] if isinstance(term, Variable) else term
