"""What the published planners share: how their steps become a tree."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from bt_llm.errors import PlanningError
from bt_llm.events import Events
from bt_llm.language.conditions import Condition, Constant, Junction, Not, substitute
from bt_llm.language.files.documents import Document
from bt_llm.language.names import short_list
from bt_llm.language.trees import Achieve, Do, Node, Sequence, Tree
from bt_llm.language.trees.tree_file import read_tree, tree_data
from bt_llm.llm.model import Model
from bt_llm.planners.baselines.judging import faults
from bt_llm.planners.chat.replies import SOURCE
from bt_llm.planners.interface import PlanRequest
from bt_llm.planners.options import is_on
from bt_llm.planners.rounds import Feedback, Rounds
from bt_llm.planners.tree import TreePlanner
from bt_llm.reasoning.read_back import read_back
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.formulas import FALSE, TRUE
from bt_llm.reasoning.state.scene import Scene


class BaselinePlanner(ABC):
    """A planner whose model gives steps. With `expand`, the engine meets their preconditions."""

    def __init__(self, model: Model, events: Events, expand: object) -> None:
        self._model = model
        self._events = events
        self._expands = is_on("expand", expand)

    def rounds(self, instruction: str, situation: Situation) -> Rounds:
        """Yield the method's trees. Its success stands only if they did what was asked."""
        trees, history = self._rounds(instruction, situation), list[Feedback]()
        with suppress(StopIteration):
            tree = next(trees)
            while True:
                history.append(feedback := (yield tree))
                tree = trees.send(feedback)
        try:  # only now, so that the goals cannot help the method
            task = TreePlanner(self._model, self._events).plan(
                PlanRequest(instruction, situation, may_ask=False)
            )
        except PlanningError as error:
            raise PlanningError(f"the steps cannot be checked against the words: {error}") from None
        self._events.emit("understood", text=read_back(task, situation.scene))
        if found := list(faults(task, situation, history)) if history else ["nothing was done"]:
            raise PlanningError(f"the model said that it was done, but {short_list(found)}")

    @abstractmethod
    def _rounds(self, instruction: str, situation: Situation) -> Rounds:
        """Yield each tree to run, and return once the model holds the task to be done."""

    def _tree(self, nodes: list[Node], instruction: str, situation: Situation) -> Tree:
        """Return the steps as a linked tree, read from JSON so that it meets the tree's schema."""
        data = tree_data(Tree(sequence_of(nodes), instruction))
        tree = situation.link(read_tree(Document(SOURCE, data), by="model"), {})
        if not self._expands:
            return tree
        return replace(tree, root=_with_preconditions(tree.root, situation.scene))


class OpenFailures:
    """The steps that failed and have not succeeded since, which a model may have overlooked."""

    def __init__(self) -> None:
        self._failures: dict[tuple[str, str], Failure | None] = {}

    def record(self, steps: Iterable[Do], feedback: Feedback) -> None:
        """Record how a round with these steps ended."""
        for step in steps:
            self._failures[step.skill, json.dumps(step.args, sort_keys=True)] = feedback.failure

    def raise_if_any(self) -> None:
        """Raise PlanningError for the first failure that is still open."""
        for failure in filter(None, self._failures.values()):
            raise PlanningError(str(failure))


def sequence_of(nodes: list[Node]) -> Node:
    """Return a sequence of the nodes, or the node itself if there is one."""
    return nodes[0] if len(nodes) == 1 else Sequence(children=tuple(nodes))


def _with_preconditions(node: Node, scene: Scene) -> Node:
    """Return the node with a goal before each step, for that step's preconditions."""
    if not isinstance(node, Do):
        return replace(node, children=tuple(_with_preconditions(c, scene) for c in node.children))
    needs = [substitute(need, node.args) for need in scene.domain.skills[node.skill].requires]
    goal = _without_constants(Junction("and", tuple(needs)), scene)
    if goal == Constant(True):
        return node
    ready = Achieve(condition=goal, name=f"get ready to {node.skill}", by="engine")
    return Sequence(children=(ready, node), by="engine", where=node.where)


def _without_constants(condition: Condition, scene: Scene) -> Condition:
    """Drop the parts that types decide: a domain may say open(table), and a tree may not."""
    if (formula := scene.formula(condition)) in (TRUE, FALSE):
        return Constant(formula is TRUE)
    match condition:
        case Not(operand):
            return Not(_without_constants(operand, scene))
        case Junction(word, parts):
            left = [
                p
                for part in parts
                if not isinstance(p := _without_constants(part, scene), Constant)
            ]
            return left[0] if len(left) == 1 else Junction(word, tuple(left))
    return condition
