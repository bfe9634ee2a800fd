"""A PDDL action as a skill. A durative one becomes one step with the same net result."""

from collections.abc import Sequence
from typing import Any

from unified_planning.model import Action, DurativeAction, Effect, FNode

from bt_llm.errors import InvalidInputError
from bt_llm.exchange.pddl.expressions import FALSE, TRUE, Expressions, Names, junction, negation
from bt_llm.language.conditions import Condition, parts_of, spell, spell_operand

TOTAL_COST = "total-cost"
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
        costs = [effect.value for effect in action.effects if _is_a_cost(effect)]
        cost = action.environment.expression_manager.Plus(costs) if costs else None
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


def held_meanwhile(action: Action) -> set[str]:
    """Return the predicates that an action makes true at its start, and false again at its end."""
    first, last = _effects(action)
    undone = {effect.fluent for effect in last if effect.value.is_false()}
    return {x.fluent.fluent().name for x in first if x.value.is_true() and x.fluent in undone}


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
