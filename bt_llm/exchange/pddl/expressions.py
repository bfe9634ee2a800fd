"""PDDL's names, conditions and numbers, in our condition language."""

import operator
import re
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Literal

from unified_planning.model import Effect, FNode, OperatorKind

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import (
    Arithmetic,
    Atom,
    Binder,
    Compare,
    Condition,
    Constant,
    Junction,
    Member,
    Not,
    Operand,
    Quantified,
    Term,
    Variable,
)
from bt_llm.language.conditions.parser import RESERVED
from bt_llm.language.names import is_plain

TRUE, FALSE = Constant(True), Constant(False)
TOTAL_COST = "total-cost"

Signed = tuple[str, bool]  # a fluent's name, and a truth value. A number has both.

_TAKEN = (*RESERVED, "min", "max", "abs")
_OPERATORS = {
    OperatorKind.PLUS: "+",
    OperatorKind.MINUS: "-",
    OperatorKind.TIMES: "*",
    OperatorKind.DIV: "/",
}
_COMPARISONS = {
    OperatorKind.LE: ("<=", ">=", operator.le),
    OperatorKind.LT: ("<", ">", operator.lt),
    OperatorKind.EQUALS: ("==", "==", operator.eq),
}


class Names:
    """Gives each PDDL name one of its own that a condition can hold: on-table is on_table."""

    def __init__(self) -> None:
        self._given: dict[tuple[str, str], str] = {}

    def __call__(self, name: str, role: str = "") -> str:
        if (name, role) not in self._given:
            ours = re.sub(r"\W", "_", name)
            while not is_plain(ours) or ours in (*_TAKEN, *self._given.values()):
                ours += "_"
            self._given[name, role] = ours
        return self._given[name, role]

    @property
    def all(self) -> frozenset[str]:
        """Every name that has been given."""
        return frozenset(self._given.values())


class Expressions:
    """Translates the expressions of one action, or of a problem."""

    def __init__(self, fluents: Names) -> None:
        self.variables = Names()
        self._fluents = fluents

    def condition(self, node: FNode, after: Sequence[Effect] = ()) -> Condition:
        """Return a condition that holds just if this one would, `after` some effects."""
        if node.is_bool_constant():
            return Constant(node.is_true())
        if node.is_fluent_exp():
            return self._fact_after(node, after)
        if node.is_equals() and node.arg(0).type.is_user_type():
            return self.same(node.args[:1], node.args[1:])
        if node.node_type in _COMPARISONS:
            sign, mirrored, compare = _COMPARISONS[node.node_type]
            left, right = (self.number(side, after) for side in node.args)
            if isinstance(left, Atom | Arithmetic):
                return Compare(left, sign, right)
            if isinstance(right, Atom | Arithmetic):
                return Compare(right, mirrored, left)
            return Constant(compare(*map(number_of, node.args)))
        parts = [self.condition(part, after) for part in node.args]
        if node.is_not():
            return negation(parts[0])
        if node.is_and() or node.is_or():
            return junction("and" if node.is_and() else "or", parts)
        if node.is_implies():
            return junction("or", [negation(parts[0]), parts[1]])
        if node.is_exists() or node.is_forall():
            binders = (
                Binder(self.variables(x.name, "bound"), x.type.name) for x in node.variables()
            )
            return Quantified("any" if node.is_exists() else "all", parts[0], tuple(binders))
        raise InvalidInputError(f"{node.node_type.name.lower()} cannot be carried over")

    def number(self, node: FNode, after: Sequence[Effect] = ()) -> Operand:
        """Return a number that may be worked out."""
        if node.is_int_constant() or node.is_real_constant():
            return number_of(node)
        if node.is_fluent_exp():
            if any(effect.fluent.fluent() == node.fluent() for effect in after):
                cause = "is changed at start and read later, which cannot be carried over"
                raise InvalidInputError(f"{node.fluent().name} {cause}")
            return self.atom(node)
        if not (sign := _OPERATORS.get(node.node_type)):
            raise InvalidInputError(f"{node} is no number")
        operands = (self.number(part, after) for part in node.args)
        return reduce(lambda left, right: Arithmetic(sign, (left, right)), operands)

    def atom(self, node: FNode) -> Atom:
        """Return a fact or a reading."""
        if node.fluent().name == TOTAL_COST:
            raise InvalidInputError(f"any use of {TOTAL_COST} but increase cannot be carried over")
        return Atom(self._fluents(node.fluent().name), tuple(map(self._term, node.args)))

    def same(self, ones: Sequence[FNode], others: Sequence[FNode]) -> Condition:
        """Return the condition that two lists of arguments name the same things."""
        parts: list[Condition] = []
        for one, other in zip(ones, others, strict=True):
            is_related = one.type.is_subtype(other.type) or other.type.is_subtype(one.type)
            if one != other and (not is_related or (one.is_object_exp() and other.is_object_exp())):
                return FALSE
            if one != other:
                parts.append(Member(self._term(one), (self._term(other),)))
        return junction("and", parts)

    def _term(self, node: FNode) -> Term:
        if node.is_parameter_exp():
            return Variable(self.variables(node.parameter().name))
        if node.is_variable_exp():
            return Variable(self.variables(node.variable().name, "bound"))
        if not node.is_object_exp():
            raise InvalidInputError(f"{node} as an argument cannot be carried over")
        return str(node.object().name)

    def _fact_after(self, fact: FNode, effects: Sequence[Effect]) -> Condition:
        """It holds afterwards if it is added, or if it held before and is not deleted."""
        added, deleted = (self.sets(effects, fact, value) for value in (True, False))
        return junction("or", [added, junction("and", [self.atom(fact), negation(deleted)])])

    def sets(
        self, effects: Sequence[Effect], fact: FNode, value: bool, after: Sequence[Effect] = ()
    ) -> Condition:
        """Return the condition under which one of the effects gives the fact this value."""
        cases = []
        for effect in effects:
            if effect.fluent.fluent() == fact.fluent() and effect.value.is_true() == value:
                if effect.is_forall():
                    cause = "by a forall and used at the action's other end cannot be carried over"
                    raise InvalidInputError(f"{fact.fluent().name} being set {cause}")
                when = self.condition(effect.condition, after)
                cases.append(junction("and", [when, self.same(effect.fluent.args, fact.args)]))
        return junction("or", cases)


def wanted_by(node: FNode, value: bool = True) -> set[Signed]:
    """Return the fluents in a condition, each with the value that helps to give it this one."""
    if node.is_fluent_exp():
        return {
            (node.fluent().name, x)
            for x in ([value] if node.type.is_bool_type() else [True, False])
        }
    flipped = 1 if node.is_not() or node.is_implies() else 0
    parts = (wanted_by(part, value != (index < flipped)) for index, part in enumerate(node.args))
    return set().union(*parts)


def number_of(node: FNode) -> float:
    """Return a constant as an int, or else as a float."""
    value = node.constant_value()
    return int(value) if value == int(value) else float(value)


def negation(condition: Condition) -> Condition:
    """Return the opposite condition."""
    if isinstance(condition, Constant):
        return Constant(not condition.value)
    return condition.operand if isinstance(condition, Not) else Not(condition)


def junction(word: Literal["and", "or"], conditions: Iterable[Condition]) -> Condition:
    """Join conditions, without constants, repeats or needless nesting."""
    neutral = Constant(word == "and")
    nested = (x.parts if isinstance(x, Junction) and x.word == word else (x,) for x in conditions)
    parts = tuple(dict.fromkeys(part for each in nested for part in each if part != neutral))
    if negation(neutral) in parts:
        return negation(neutral)
    return Junction(word, parts) if len(parts) > 1 else next(iter(parts), neutral)
