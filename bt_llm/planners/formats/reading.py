"""From the plan in a model's reply to a tree."""

from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.events import Events
from bt_llm.language.conditions import Junction
from bt_llm.language.conditions.facts import is_plain_fact
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.files.documents import Document
from bt_llm.language.trees import Achieve, Node, Tree, Wait
from bt_llm.language.trees.shorthand import branch, expand_shorthand, is_branching
from bt_llm.language.trees.tree_file import read_tree
from bt_llm.planners.chat.extremes import with_extremes_named
from bt_llm.planners.chat.replies import SOURCE
from bt_llm.planners.chat.spelling import with_quotes
from bt_llm.planners.formats.commands.order import with_goals_kept, with_visits_in_turn
from bt_llm.planners.formats.commands.translation import from_commands, has_commands
from bt_llm.planners.understanding.references import References
from bt_llm.planners.understanding.resolver import Resolver
from bt_llm.planners.understanding.selection import with_things_selected
from bt_llm.reasoning.expansion.discovery import open_kinds
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.formulas import TRUE, literals


def read_plan(plan: Any, situation: Situation, references: References | None = None) -> Tree:
    """Return the unverified tree for a node or a list of commands, or raise InvalidInputError.

    Without `references`, a command must call each thing by its name.
    """
    vocabulary = situation.scene.vocabulary
    references = references or References(Resolver(None, Events(float)), situation)
    nodes = from_commands(plan, situation, references)
    nodes = with_quotes(nodes, [*vocabulary.things, *vocabulary.members])
    nodes = _with_branch_taken(nodes, situation)
    data = expand_shorthand(with_extremes_named(nodes, situation), vocabulary)
    tree = read_tree(Document(SOURCE, data), by="model")
    _reject_repetition(tree.root)
    root = with_things_selected(tree.root, situation)
    _reject_empty_goals(tree.root, situation)
    _reject_waits_for_itself(tree.root, situation)
    root = with_visits_in_turn(root, situation)
    if has_commands(plan):
        root = with_goals_kept(root, situation)
    return Tree(root, source=SOURCE, keep=tree.keep, notes=tuple(references.notes))


def _with_branch_taken(plan: Any, situation: Situation) -> Any:
    """Decide an `if` whose condition is known: under a fallback, a slip would go unrepaired."""
    if is_branching(plan):
        situation.scene.vocabulary.check(condition := parse_condition(plan["if"]))
        if (value := situation.belief.value(situation.scene.formula(condition))) is not None:
            return branch(plan, value)
    return plan


def _reject_repetition(root: Node) -> None:
    """Reject a condition that repeats a part: the schema has forced the model off its course."""
    for node in root.walk():
        parts = node.condition.parts if isinstance(node.condition, Junction) else ()
        for index, part in enumerate(parts):
            if part in parts[:index]:
                raise InvalidInputError(f"the condition repeats {part}")


def _reject_empty_goals(root: Node, situation: Situation) -> None:
    for goal in (node.condition for node in root.walk() if isinstance(node, Achieve)):
        if situation.scene.formula(goal) is TRUE and not open_kinds(goal, situation.scene):
            raise InvalidInputError(f"{goal!s:.200} is always true, so it asks nothing")


def _reject_waits_for_itself(root: Node, situation: Situation) -> None:
    """Told to "wait in the hall", a model may write a wait until the robot is there."""
    scene = situation.scene
    for node in (node for node in root.walk() if isinstance(node, Wait)):
        facts = [fact for fact, _ in literals(scene.formula(node.condition))]
        if facts and all(is_plain_fact(f) and scene.exclusion.is_robot_position(f) for f in facts):
            raise InvalidInputError("the robot cannot wait for itself to arrive; have it go there")
