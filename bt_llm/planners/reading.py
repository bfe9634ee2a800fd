"""From the plan in a model's reply to a tree."""

import re
from collections.abc import Iterator
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Junction
from bt_llm.language.documents import Document
from bt_llm.language.parser import parse_condition
from bt_llm.language.shorthand import branch, is_branching, longhand
from bt_llm.language.tree_file import read_tree
from bt_llm.language.trees import Achieve, Do, Node, Over, Subtree, Tree
from bt_llm.language.vocabulary import Vocabulary
from bt_llm.planners.commands.order import with_goals_kept, with_visits_in_turn
from bt_llm.planners.commands.translation import from_commands, has_commands
from bt_llm.planners.extremes import with_extremes_named
from bt_llm.planners.selection import with_things_selected
from bt_llm.planners.spelling import with_quotes
from bt_llm.reasoning.formulas import TRUE
from bt_llm.reasoning.scene import Scene
from bt_llm.reasoning.situation import Situation

SOURCE = "the reply"


def read_plan(plan: Any, situation: Situation) -> Tree:
    vocabulary = situation.scene.vocabulary
    nodes = with_quotes(from_commands(plan, situation), [*vocabulary.things, *vocabulary.members])
    nodes = _with_branch_taken(nodes, situation)
    data = longhand(with_extremes_named(nodes, situation), vocabulary)
    tree = read_tree(Document(SOURCE, data), by="model")
    _reject_unseen(tree.root, vocabulary)
    _reject_stutter(tree.root)
    root = with_things_selected(tree.root, situation)
    _reject_empty_goals(tree.root, situation)
    if has_commands(plan):
        root = with_goals_kept(with_visits_in_turn(root, situation), situation)
    return Tree(root, source=SOURCE, keep=tree.keep)


def reject_blind_loops(linked: Node, scene: Scene) -> None:
    """An `each` over cups would succeed at once, with none known and no step that looks."""
    nodes, skills = list(_with_templates(linked)), scene.domain.skills
    looks = (
        isinstance(n, Subtree) or (isinstance(n, Do) and skills[n.skill].senses) for n in nodes
    )
    if not any(looks):
        for node in nodes:
            if isinstance(node, Over) and not scene.vocabulary.members[node.kind]:
                raise _unseen(node.kind)


def _with_branch_taken(plan: Any, situation: Situation) -> Any:
    """Under a fallback, a slip in the right branch would go unmended."""
    if is_branching(plan):
        situation.scene.vocabulary.check(condition := parse_condition(plan["if"]))
        if (value := situation.belief.value(situation.scene.formula(condition))) is not None:
            return branch(plan, value)
    return plan


def _with_templates(root: Node) -> Iterator[Node]:
    for node in root.walk():
        yield node
        if isinstance(node, Over):
            yield from _with_templates(node.template)


def _reject_unseen(root: Node, vocabulary: Vocabulary) -> None:
    """A goal about all cups would be reached at once, with none known."""
    unseen = {name for kind in vocabulary.members for name in vocabulary.unseen(kind)}
    for goal in (node.condition for node in root.walk() if isinstance(node, Achieve)):
        words = set(re.findall(r"\w+", str(goal))) - vocabulary.things.keys()
        for kind in sorted(unseen & words):
            raise _unseen(kind)


def _unseen(kind: str) -> InvalidInputError:
    return InvalidInputError(
        f"the robot has seen no {kind} yet, and this plan does not look for any. If a subtree "
        f"looks for things of a kind, call it with {kind}"
    )


def _reject_stutter(root: Node) -> None:
    """A model that repeats itself has been forced off what it meant to write."""
    for node in root.walk():
        parts = node.condition.parts if isinstance(node.condition, Junction) else ()
        for index, part in enumerate(parts):
            if part in parts[:index]:
                raise InvalidInputError(f"the condition repeats {part}")


def _reject_empty_goals(root: Node, situation: Situation) -> None:
    for node in root.walk():
        if isinstance(node, Achieve) and situation.scene.formula(node.condition) is TRUE:
            raise InvalidInputError(f"{node.condition!s:.200} is always true, so it asks nothing")
