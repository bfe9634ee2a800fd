"""What a tree asks of the end state, which is all that a PDDL goal can say."""

from collections.abc import Iterator

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Condition, parts_of
from bt_llm.language.trees import Node, Tree
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.reasoning.state.scene import Scene


def final_goals(tree: Tree, scene: Scene) -> list[Condition]:
    """Return the parts of a linked tree's goals, but for those that a later one contradicts."""
    goals: list[Condition] = []
    for part in (part for goal in _goals(tree.root) for part in parts_of(goal)):
        if isinstance(literal := scene.formula(part), Literal):
            rivals = scene.exclusion.excluded_by(literal.fact) if literal.value else ()
            opposed = {
                Literal(literal.fact, not literal.value),
                *(Literal(x, True) for x in rivals),
            }
            goals = [goal for goal in goals if scene.formula(goal) not in opposed]
        goals.append(part)
    return goals


def _goals(node: Node) -> Iterator[Condition]:
    if isinstance(node, trees.Achieve):
        yield node.condition
    elif isinstance(node, trees.Sequence) and not node.reactive:
        for child in node.children:
            yield from _goals(child)
    elif not isinstance(node, trees.Do):
        cause = "a PDDL plan is one line of steps, so only goals, skills and sequences can be"
        raise InvalidInputError(f"{node.where}: {trees.keyword(node)} cannot be exported: {cause}")
