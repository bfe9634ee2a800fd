"""The formats of a distilled model. It has learnt its prompts, so they must never change."""

import re
from dataclasses import replace

from bt_llm.errors import RefusedError
from bt_llm.events import Events
from bt_llm.language.conditions.vocabulary import is_kind
from bt_llm.llm.model import Message
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.replies import PlanData
from bt_llm.planners.chat.reply_schema import TEXT, Schema, record
from bt_llm.planners.formats.replacement import Replacement
from bt_llm.planners.formats.task import SceneFormat, offered_subtrees
from bt_llm.planners.interface import PlanRequest
from bt_llm.planners.understanding.resolver import Resolver
from bt_llm.reasoning.gate.verdict import Report
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.scene import Scene

FOR_TASKS = (Message(role="system", content="Plan for the robot."),)
FOR_REPAIRS = (Message(role="system", content="Mend the robot's plan."),)
SCHEMA = record(restatement=TEXT, plan={"type": ["array", "object"]})

_OTHER_SCRIPT = re.compile(r"[^\W\d\x00-\u024f]")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")


class DistilledCommands(SceneFormat):
    """Commands, from a model that has learnt no corrections, side questions or earlier tasks."""

    attempts = 1
    shows_constant_things = False

    def __init__(
        self, task: PlanRequest, events: Events, resolver: Resolver, *, narrows: bool = False
    ) -> None:
        if has_non_latin_letters(task.instruction, task.situation.scene):
            raise RefusedError("a distilled model has learnt only English")  # it would only guess
        super().__init__(replace(task, previous=None), events, resolver, narrows=narrows)

    def preamble(self) -> tuple[Message, ...]:
        return FOR_TASKS

    def schema(self) -> Schema:
        return SCHEMA

    def scene_text(self) -> str:
        return learnt_scene_text(self.task.situation)

    def read(self, plan: PlanData) -> Report:
        _require_numbers(self.task.instruction, plan, self.scene)
        return super().read(plan)


class DistilledReplacement(Replacement):
    """A replacement, from a model that has learnt no corrections."""

    attempts = 1
    shows_constant_things = False

    def preamble(self) -> tuple[Message, ...]:
        return FOR_REPAIRS


def learnt_scene_text(situation: Situation) -> str:
    """Describe the scene, with a line for each unseen kind that some subtree takes."""
    vocabulary = situation.scene.vocabulary
    unseen = {name for kind in vocabulary.members for name in vocabulary.unseen(kind)}
    taken: set[str] = set()
    for tree in offered_subtrees(situation).values():
        for kind in tree.params.values():
            if not isinstance(kind, str) and is_kind(kind):
                taken.update(vocabulary.kinds_of(kind["kind_of"]))
    advice = (f"Only a subtree can look for every {kind}.\n\n" for kind in sorted(unseen & taken))
    return prompt.scene_text(situation.scene, situation.belief) + "".join(advice)


def has_non_latin_letters(instruction: str, scene: Scene) -> bool:
    """Tell whether the instruction has non-Latin letters outside the scene's names."""
    return bool(_OTHER_SCRIPT.search(_without_names(instruction, scene)))


def _require_numbers(instruction: str, plan: object, scene: Scene) -> None:
    """Refuse a plan that drops a number, as the model does with one that it was not taught."""
    planned = {1.0, *map(float, re.findall(r"\d+(?:\.\d+)?", str(plan)))}
    for number in _NUMBER.findall(_without_names(instruction, scene)):
        if float(number) not in planned:
            raise RefusedError(f"the distilled model's plan leaves out the number {number}")


def _without_names(text: str, scene: Scene) -> str:
    for name in sorted([*scene.things, *scene.vocabulary.members], key=len, reverse=True):
        text = text.replace(name, " ")
    return text
