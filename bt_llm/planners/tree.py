"""The default planner: the model writes a tree, and hears from the gate until one passes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bt_llm.errors import InvalidInputError, PlanningError, RefusedError
from bt_llm.events import Events
from bt_llm.language.conditions import Junction
from bt_llm.language.documents import Document, parse_json
from bt_llm.language.schemas import VERSION
from bt_llm.language.tree_file import read_tree
from bt_llm.language.trees import Do, Tree
from bt_llm.planners import prompt
from bt_llm.planners.model import Model, Reply, Request
from bt_llm.planners.reply_schema import reply_schema
from bt_llm.planners.selection import with_things_selected
from bt_llm.planners.spelling import with_quotes
from bt_llm.reasoning.gate import Report
from bt_llm.reasoning.situation import Situation

MAX_ATTEMPTS = 3
_SOURCE = "the reply"
_IDLE = (
    "all that it asks for is true already, so the robot would do nothing. Name what must change, "
    "or give the same plan again if nothing has to"
)


class TreePlanner:
    def __init__(self, model: Model, events: Events) -> None:
        self._model = model
        self._events = events

    def plan(self, instruction: str, situation: Situation) -> Tree:
        request = self.request(instruction, situation)
        rejected: dict[str, str] = {}
        for _ in range(MAX_ATTEMPTS):
            self._events.emit("model_request", messages=request.messages)
            reply = self._model.reply(request)
            self._events.emit("model_reply", text=reply.text)
            try:
                restatement, report = self._read(reply, instruction, situation)
                if _is_idle(report) and _IDLE not in rejected.values():
                    raise InvalidInputError(_IDLE)
            except InvalidInputError as error:
                reason = str(error)
            else:
                self._events.emit("planned", restatement=restatement)
                return report.tree
            self._events.emit("rejected", reason=reason)
            if reply.text in rejected:
                break
            rejected[reply.text] = reason
            corrections = (*request.corrections, *prompt.correction(reply.text, reason))
            request = replace(request, corrections=corrections)
        raise PlanningError(f"the model wrote no acceptable tree. Its last fault: {reason}")

    def request(self, instruction: str, situation: Situation) -> Request:
        scene = situation.scene
        subtrees = dict(self._subtrees(situation))
        return Request(
            preamble=prompt.preamble(scene.domain, subtrees),
            scene=prompt.scene_text(scene, situation.belief),
            question=prompt.question(instruction),
            schema=reply_schema(scene, subtrees),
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

    def _read(self, reply: Reply, instruction: str, situation: Situation) -> tuple[str, Report]:
        if reply.cut_off:
            raise InvalidInputError("the reply was cut off at the token limit; write a shorter one")
        data = parse_json(_without_fence(reply.text), _SOURCE).data
        plan: Any = data.get("plan") if isinstance(data, dict) else None
        if not isinstance(plan, dict):
            raise InvalidInputError('the reply must be {"restatement": TEXT, "plan": NODE}')
        if "refuse" in plan:
            raise RefusedError(str(plan["refuse"]))
        vocabulary = situation.scene.vocabulary
        plan = with_quotes(plan, [*vocabulary.things, *vocabulary.members])
        file = {"version": VERSION, "instruction": instruction, "root": plan}
        tree = read_tree(Document(_SOURCE, file), by="model")
        _reject_stutter(tree)
        tree = replace(tree, root=with_things_selected(tree.root, situation))
        report = situation.check(tree, {})
        if report.verdict == "refuted":
            raise InvalidInputError(report.reason)
        return str(data.get("restatement", "")), report


def _reject_stutter(tree: Tree) -> None:
    """A model that repeats itself has been forced off what it meant to write."""
    for node in tree.root.walk():
        parts = node.condition.parts if isinstance(node.condition, Junction) else ()
        for index, part in enumerate(parts):
            if part in parts[:index]:
                raise InvalidInputError(f"the condition repeats {part}")


def _is_idle(report: Report) -> bool:
    """Goals that hold already are often copied from the scene, and would be a false success."""
    acts = any(isinstance(node, Do) for node in report.tree.root.walk())
    return report.verdict == "proved" and not acts


def _without_fence(text: str) -> str:
    """A server that ignores the schema often wraps the JSON in a Markdown block."""
    return text.strip().removeprefix("```json").removeprefix("```").removesuffix("```")
