"""A PDDL action as a skill. A durative one becomes one step with the same net result."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from unified_planning.model import Action, DurativeAction, Effect, FNode

from bt_llm.errors import InvalidInputError
from bt_llm.exchange.pddl.expressions import (
    FALSE,
    TOTAL_COST,
    TRUE,
    Expressions,
    Names,
    Signed,
    junction,
    negation,
)
from bt_llm.language.conditions import Condition, Known, atoms, parts_of, spell, spell_operand

_LEAST_COST = 0.001  # a skill takes some time


def skill_of(action: Action, fluents: Names) -> dict[str, Any]:
    """Return a skill's entry for a domain file."""
    ours = Expressions(fluents)
    params = {ours.variables(each.name): each.type.name for each in action.parameters}
    first, last = _effects(action)
    if isinstance(action, DurativeAction):
        cost = _duration(action)
        requires = [
            ours.condition(test, () if _is_at_start(interval) else first)
            for interval, tests in action.conditions.items()
            for test in tests
        ]
    else:
        requires = list(map(ours.condition, action.preconditions))
        cost = _cost(action)
    _refuse_resets(first, last)
    # In PDDL, an action cannot be used where a number that it needs has no value.
    numbers = [x for each in (*first, *last) for x in _numbers_read_by(each)]
    numbers += [] if cost is None else [cost]
    read = (ours.number(number) for number in numbers)
    requires += (Known(reading) for number in read for reading in atoms(number))
    effects = [
        *(_clause(ours, x, _lasts(ours, x, first, last), ()) for x in first),
        *(_clause(ours, x, ours.condition(x.condition, first), first) for x in last),
    ]
    bound = ours.variables.all
    entry = {
        "params": params,
        "requires": [spell(x, bound) for x in parts_of(junction("and", requires)) if x != TRUE],
        "effects": [clause for clause in effects if clause],
        "cost": cost is not None and _seconds(ours, cost),
    }
    return {key: value for key, value in entry.items() if value}


def set_at_start(action: Action, *, only_undone: bool = False) -> set[Signed]:
    """Return each fluent that a durative action sets at its start, with the value if it has one."""
    first, last = _effects(action)
    undone = {effect.fluent for effect in last if effect.value.is_false()}
    effects = (each for each in first if each.fluent in undone or not only_undone)
    values = {True: [True], False: [False], None: [True, False]}
    return {
        (effect.fluent.fluent().name, value)
        for effect in effects
        for value in values[effect.value.is_true() if effect.value.is_bool_constant() else None]
    }


def conditions_of(action: Action) -> list[FNode]:
    """Return all that an action needs, at any time."""
    if isinstance(action, DurativeAction):
        return [test for tests in action.conditions.values() for test in tests]
    return list(action.preconditions)


def _cost(action: Action) -> FNode | None:
    costs = [effect for effect in action.effects if _is_a_cost(effect)]
    if any(effect.is_conditional() or effect.is_forall() for effect in costs):
        raise InvalidInputError("a cost under when or forall cannot be carried over")
    return action.environment.expression_manager.Plus(x.value for x in costs) if costs else None


def _refuse_resets(first: list[Effect], last: list[Effect]) -> None:
    for one, other in product(first, last):
        is_one_number = (
            one.fluent.fluent() == other.fluent.fluent() and not one.fluent.type.is_bool_type()
        )
        if is_one_number and (one.is_assignment() or other.is_assignment()):
            cause = "is assigned at one end and changed at the other, which cannot be carried over"
            raise InvalidInputError(f"{one.fluent.fluent().name} {cause}")


def _numbers_read_by(effect: Effect) -> list[FNode]:
    if effect.fluent.type.is_bool_type() or effect.is_conditional() or effect.is_forall():
        return []
    return [effect.value] if effect.is_assignment() else [effect.fluent, effect.value]


def _effects(action: Action) -> tuple[list[Effect], list[Effect]]:
    """Return the effects at an action's start and those at its end, but for its cost."""
    if not isinstance(action, DurativeAction):
        return [], [effect for effect in action.effects if not _is_a_cost(effect)]
    timed = [(when, x) for when, each in action.effects.items() for x in each if not _is_a_cost(x)]
    return [x for t, x in timed if t.is_from_start()], [x for t, x in timed if t.is_from_end()]


def _is_a_cost(effect: Effect) -> bool:
    return bool(effect.fluent.fluent().name == TOTAL_COST and effect.is_increase())


def _is_at_start(interval: Any) -> bool:
    return bool(interval.upper.is_from_start())


def _duration(action: DurativeAction) -> FNode:
    if action.duration.lower != action.duration.upper:
        raise InvalidInputError("a duration that the planner may choose cannot be carried over")
    return action.duration.lower


def _seconds(ours: Expressions, cost: FNode) -> float | str:
    number = ours.number(cost.simplify())
    if isinstance(number, int | float):
        return max(number, _LEAST_COST)
    return spell_operand(number, ours.variables.all)


def _lasts(ours: Expressions, effect: Effect, first: list[Effect], last: list[Effect]) -> Condition:
    """Return when an effect at the start comes about, and is not undone at the end."""
    when = ours.condition(effect.condition)
    if not effect.fluent.type.is_bool_type():
        return when
    undone = ours.sets(last, effect.fluent, not effect.value.is_true(), first)
    if effect.value.is_false() and undone != TRUE:  # of two effects on one fact, true wins anyway
        return when
    return junction("and", [when, negation(undone)])


def _clause(ours: Expressions, effect: Effect, when: Condition, after: Sequence[Effect]) -> Any:
    """Return an effect as a domain file has it, or None if it never comes about."""
    atom, variables = ours.atom(effect.fluent), effect.forall
    loop = {ours.variables(each.name, "bound"): each.type.name for each in variables}
    then = spell(atom, ours.variables.all)
    if effect.fluent.type.is_bool_type():
        then = then if effect.value.is_true() else f"not {then}"
    else:
        sign = "+=" if effect.is_increase() else "-=" if effect.is_decrease() else "=="
        then += f" {sign} {spell_operand(ours.number(effect.value, after), ours.variables.all)}"
    clause = {"for": loop, "when": when != TRUE and spell(when, ours.variables.all), "then": then}
    if when == FALSE:
        return None
    return {key: value for key, value in clause.items() if value} if loop or when != TRUE else then
