"""The default planner: the model writes a tree, and hears from the gate until one passes."""

from collections.abc import Iterator

from bt_llm.errors import InvalidInputError
from bt_llm.events import Events
from bt_llm.language.trees import Do, Node, Over, Pause, Tree
from bt_llm.planners import prompt
from bt_llm.planners.dialogue import converse
from bt_llm.planners.model import Model, Request
from bt_llm.planners.reply_schema import reply_schema
from bt_llm.reasoning.gate import Report
from bt_llm.reasoning.situation import Situation

_IDLE = (
    "all that it asks for is true already, so the robot would do nothing. Name what must change, "
    "or give the same plan again if nothing has to"
)


class TreePlanner:
    def __init__(self, model: Model, events: Events) -> None:
        self._model = model
        self._events = events

    def plan(self, instruction: str, situation: Situation) -> Tree:
        was_idle = False

        def accept(root: Node) -> Tree:
            nonlocal was_idle
            report = situation.check(Tree(root, instruction, source="the reply"), {})
            if report.verdict == "refuted":
                raise InvalidInputError(report.reason)
            if _is_idle(report) and not was_idle:
                was_idle = True
                raise InvalidInputError(_IDLE)
            return report.tree

        request = self.request(instruction, situation)
        return converse(self._model, self._events, request, situation, accept)

    def request(self, instruction: str, situation: Situation) -> Request:
        scene = situation.scene
        subtrees = dict(self._subtrees(situation))
        return Request(
            preamble=prompt.preamble(scene.domain, subtrees),
            scene=prompt.scene_text(scene, situation.belief),
            question=prompt.question(instruction),
            schema=reply_schema(scene, situation.belief, subtrees),
        )

    def _subtrees(self, situation: Situation) -> Iterator[tuple[str, Tree]]:
        """The library's trees that say what they do, and whose names all exist here."""
        for name in situation.library.files:
            try:
                tree = situation.library.tree(name)
            except InvalidInputError as error:
                self._events.say(f"the model is not offered a broken subtree: {error}")
                continue
            try:
                situation.link(tree, next(situation.possible_arguments(tree, {}), {}))
            except InvalidInputError:
                continue
            if tree.instruction:
                yield name, tree


def _is_idle(report: Report) -> bool:
    """Goals that hold already are often copied from the scene, and would be a false success."""
    acts = any(isinstance(node, Do | Over | Pause) for node in report.tree.root.walk())
    return report.verdict == "proved" and not acts
