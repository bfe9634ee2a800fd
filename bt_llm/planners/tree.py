"""The default planner: the model writes a tree, and hears from the gate until one passes."""

from dataclasses import replace

from bt_llm.errors import InvalidInputError
from bt_llm.events import Events
from bt_llm.language.trees import Do, Over, Pause, Tree, has_unreachable_step
from bt_llm.planners import prompt
from bt_llm.planners.dialogue import Plan, converse
from bt_llm.planners.model import Model, Request
from bt_llm.planners.reading import read_plan, reject_blind_loops
from bt_llm.planners.reply_schema import reply_schema
from bt_llm.planners.talk import Talk
from bt_llm.reasoning.gate import UNREACHABLE_STEP, Report
from bt_llm.reasoning.situation import Situation

_IDLE = (
    "all that it asks for is true already, so the robot would do nothing. Name what must change, "
    "or give the same plan again if nothing has to"
)


class TreePlanner:
    def __init__(self, model: Model, events: Events) -> None:
        self._model = model
        self._events = events

    def plan(self, instruction: str, situation: Situation, talk: Talk) -> Tree:
        was_idle = False

        def accept(plan: Plan) -> Tree:
            nonlocal was_idle
            report = passed(replace(read_plan(plan, situation), instruction=instruction), situation)
            if _is_idle(report) and not was_idle:
                was_idle = True
                raise InvalidInputError(_IDLE)
            return report.tree

        request = self.request(instruction, situation, talk)
        return converse(self._model, self._events, request, accept, may_ask=talk.may_ask)

    def request(self, instruction: str, situation: Situation, talk: Talk) -> Request:
        scene, subtrees = situation.scene, offered_subtrees(situation, self._events)
        return Request(
            preamble=prompt.preamble(scene.domain, subtrees),
            scene=prompt.scene_text(scene, situation.belief),
            question=prompt.question(instruction, talk.last),
            schema=reply_schema(scene, situation.belief, subtrees, talk.may_ask),
        )


def passed(tree: Tree, situation: Situation) -> Report:
    """Or else it raises what the model should hear."""
    if not (report := situation.check(tree, {})):
        raise InvalidInputError(report.reason)
    if has_unreachable_step(report.tree.root):
        raise InvalidInputError(UNREACHABLE_STEP)
    reject_blind_loops(report.tree.root, situation.scene)
    return report


def offered_subtrees(situation: Situation, events: Events) -> dict[str, Tree]:
    """The library's trees that say what they do, and whose names all exist here."""
    offered = {}
    for name in situation.library.files:
        try:
            tree = situation.library.tree(name)
        except InvalidInputError as error:
            events.say(f"the model is not offered a broken subtree: {error}")
            continue
        try:
            situation.link(tree, next(situation.possible_arguments(tree, {}), {}))
        except InvalidInputError:
            continue
        if tree.instruction:
            offered[name] = tree
    return offered


def _is_idle(report: Report) -> bool:
    """Goals that hold already are often copied from the scene, and would be a false success."""
    acts = any(isinstance(node, Do | Over | Pause) for node in report.tree.root.walk())
    return report.verdict == "proved" and not acts
