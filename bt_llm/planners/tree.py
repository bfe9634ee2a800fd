"""The default planner, which also amends trees and replaces failed subtrees."""

from typing import TypeVar

from bt_llm.errors import InvalidInputError, RefusedError
from bt_llm.events import Events
from bt_llm.language.trees import Node, Tree
from bt_llm.llm.model import Model, ModelReply, is_distilled
from bt_llm.planners.dialogue import ask_until_accepted
from bt_llm.planners.formats.amendment import Amendment
from bt_llm.planners.formats.base import ReplyFormat
from bt_llm.planners.formats.choice import TASK_FORMATS, Formats, formats_for
from bt_llm.planners.formats.commands.format import Commands
from bt_llm.planners.interface import Doubt, PlanRequest
from bt_llm.planners.options import one_of
from bt_llm.planners.understanding.resolver import Resolver
from bt_llm.reasoning.repair.request import RepairRequest
from bt_llm.reasoning.situation import Situation

T = TypeVar("T")


class TreePlanner:
    """Has the model name goals, and sends back the gate's errors until the tree passes."""

    def __init__(
        self, model: Model, events: Events, format: object = None, scene: object = None
    ) -> None:
        self._model, self._events = model, events
        self._resolver = Resolver(None if is_distilled(model) else model, events)
        self._replies: dict[str, ModelReply] = {}  # to the instruction in hand
        self._format = one_of("format", format, *TASK_FORMATS) if format else None
        if is_distilled(model) and self._format not in (None, "commands"):
            raise InvalidInputError("a distilled model writes only commands")
        self._narrows = one_of("scene", scene, "narrow", "whole") == "narrow" if scene else None

    def plan(self, task: PlanRequest) -> Tree:
        """Return the verified and expanded tree for an instruction."""
        narrows = self._should_narrow(task.situation)
        offered = self._formats.tasks
        chosen = offered[self._format or next(iter(offered))]
        format_ = chosen(task, self._events, self._resolver, narrows=narrows)
        try:
            return self._ask(format_, task).tree
        except Doubt as doubt:
            doubt.rules = tuple(format_.rules)
            raise
        except RefusedError as refusal:
            if refusal.question or format_.shown is None:
                raise
            share = f"{len(format_.shown)} of the {len(format_.scene.things)} things"
            raise RefusedError(f"{refusal} (The model was shown {share}.)") from None

    def amend(self, tree: Tree, task: PlanRequest) -> Tree:
        """Return the tree with the change that the instruction asks for."""
        if not issubclass(commands := self._formats.tasks["commands"], Commands):
            raise InvalidInputError("a distilled model has not learnt to amend; name another model")
        return self._ask(Amendment(tree, commands(task, self._events, self._resolver)), task)

    def replan(self, repair: RepairRequest) -> Node:
        """Return the replacement for a subtree that has failed."""
        format_ = self._formats.replacement(
            repair, self._resolver, narrows=self._should_narrow(repair.situation)
        )
        return ask_until_accepted(self._model, self._events, format_)

    @property
    def _formats(self) -> Formats:
        """They are not chosen sooner, since a ready tree must run without the model's server."""
        return formats_for(self._model)

    def _ask(self, format_: ReplyFormat[T], task: PlanRequest) -> T:
        """Ask the model, unless the person has only chosen an option since its last reply."""
        if not task.choices:
            self._replies = {}
        return ask_until_accepted(self._model, self._events, format_, self._replies)

    def _should_narrow(self, situation: Situation) -> bool:
        is_large = len(situation.scene.things) > self._formats.max_things_shown
        return is_large if self._narrows is None else self._narrows
