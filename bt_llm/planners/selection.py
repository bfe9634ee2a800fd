"""What a model's goal means by "the things on the table".

In all(at(x, sink) for x in item if at(x, table)) the filter is about the end state, so taking the
things anywhere at all would satisfy it. People, and so models, mean those that are there now.
"""

from dataclasses import replace

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import (
    Binder,
    Condition,
    Junction,
    Not,
    Quantified,
    substitute,
)
from bt_llm.language.trees import Achieve, Node
from bt_llm.reasoning.formulas import FALSE, TRUE
from bt_llm.reasoning.situation import Situation


def with_things_selected(node: Node, situation: Situation) -> Node:
    """Each goal's filter on facts becomes a list of the things that pass it now."""
    children = tuple(with_things_selected(child, situation) for child in node.children)
    if isinstance(node, Achieve):
        situation.scene.vocabulary.check(node.condition)
        node = replace(node, condition=_select(node.condition, situation))
    return replace(node, children=children)


def _select(condition: Condition, situation: Situation) -> Condition:
    match condition:
        case Not(operand):
            return Not(_select(operand, situation))
        case Junction(word, parts):
            return Junction(word, tuple(_select(part, situation) for part in parts))
        case Quantified(binders=[Binder(variable, str(kind), filters)]) if filters:
            scene, test = situation.scene, Junction("and", filters)
            tests = {
                thing: scene.formula(substitute(test, {variable: thing}))
                for thing in scene.vocabulary.range(kind)
            }
            if all(formula in (TRUE, FALSE) for formula in tests.values()):
                return condition
            values = {thing: situation.belief.value(formula) for thing, formula in tests.items()}
            if None in values.values():
                raise InvalidInputError(f"the robot does not know for which things {test}")
            things = tuple(thing for thing, value in values.items() if value)
            return replace(condition, binders=(Binder(variable, things),))
    return condition
