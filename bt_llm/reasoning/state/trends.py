"""Actions as they are expected to go while a reading keeps falling, as a battery's charge does."""

from dataclasses import replace

from bt_llm.language.conditions.facts import (
    Calculation,
    Comparison,
    Reading,
    Values,
    sources_of,
    value_of,
)
from bt_llm.language.conditions.readings import Value
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.formulas import TRUE, Literal, all_of, conjuncts
from bt_llm.reasoning.state.grounding import GroundClause

Trends = tuple[tuple[Reading, float], ...]  # each reading with its fall in a second


def under(trends: Trends, action: Action) -> Action:
    """Return the action with each fall as an effect, and its comparisons due at its end too."""
    assigned = (fact for fact, _ in action.outcomes if isinstance(fact, Comparison))
    reset = {fact.left for fact in assigned if fact.given is not None}
    falling = {reading: rate for reading, rate in trends if reading not in reset}
    if not falling:
        return action

    def at_the_end(side: Reading | Value) -> Calculation:
        def evaluate(values: Values) -> float | None:
            seconds = action.seconds(values)
            now = ((each, values.get(each), rate) for each, rate in falling.items())
            later = {
                x: round(value - rate * seconds, 6) for x, value, rate in now if value is not None
            }
            result: float | None = value_of(side, {**values, **later})
            return result

        sources = sources_of(side) + sources_of(action.duration)
        return Calculation.of(f"{side} after {action}", sources, evaluate)

    tests = [
        Literal(Comparison.of(at_the_end(fact.left), fact.sign, at_the_end(fact.right)), value)
        for fact, value in (x for x in conjuncts(action.precondition) if isinstance(x, Literal))
        if isinstance(fact, Comparison) and falling.keys() & fact.readings
    ]
    falls = tuple(Literal(Comparison.of(each, "==", at_the_end(each)), True) for each in falling)
    expected = replace(action, route=all_of([action.route, *tests]))
    expected.effects = (*action.effects, GroundClause(TRUE, falls, False))
    return expected
