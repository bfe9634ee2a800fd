"""The base classes of the formats in which a model answers an instruction."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from bt_llm.errors import InvalidInputError, RefusedError
from bt_llm.events import Events
from bt_llm.language.conditions import Condition
from bt_llm.language.names import the
from bt_llm.language.trees import Tree
from bt_llm.llm.model import Message, ModelRequest
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.replies import PlanData
from bt_llm.planners.chat.reply_schema import Schema
from bt_llm.planners.formats.base import ReplyFormat
from bt_llm.planners.formats.checks import verify_or_refuse
from bt_llm.planners.formats.commands.lines import nested
from bt_llm.planners.formats.reading import read_plan
from bt_llm.planners.interface import Doubt, PlanRequest
from bt_llm.planners.understanding.focus import part_for
from bt_llm.planners.understanding.objections import IDLE, is_idle, strays
from bt_llm.planners.understanding.references import References
from bt_llm.planners.understanding.resolver import SURE, Resolver
from bt_llm.reasoning.gate.verdict import Report
from bt_llm.reasoning.read_back import read_back
from bt_llm.reasoning.situation import Situation


class TaskFormat(ReplyFormat[Report]):
    """A reply to an instruction. Reading it gives the gate's report on its tree."""

    def __init__(
        self, task: PlanRequest, events: Events, resolver: Resolver, *, narrows: bool = False
    ) -> None:
        """If it `narrows`, a prompt that shows the scene has only a part of it."""
        self.task, self.events, self.resolver, self.narrows = task, events, resolver, narrows
        self.scene, self.may_ask = task.situation.scene, task.may_ask
        self.question = prompt.question(task.instruction, task.previous)
        self.shown: set[str] | None = None  # the things in the prompt, if only some are
        self.rules = list(task.rules)  # of earlier replies, as a corrected model drops them

    def read(self, plan: PlanData) -> Report:
        match plan:
            case {"readings": list(plans)} if plans:
                return self._choose_reading(plans)
        situation = self.task.situation
        try:
            tree = self._tree(plan)
        except (InvalidInputError, Doubt):
            with suppress(InvalidInputError, RefusedError):
                self.rules += _rules_that_hold(self._tree(_only_rules(plan)), situation)
            raise
        tree = replace(tree, keep=tuple(dict.fromkeys([*self.rules, *tree.keep])))
        self.rules += _rules_that_hold(tree, situation)
        return verify_or_refuse(tree, situation)

    def objection(self, accepted: Report, restatement: str) -> str | None:
        return IDLE if is_idle(accepted) else None

    def references(self) -> References:
        """Return what resolves the phrases of one plan, with the options that the person took."""
        return References(self.resolver, self.task.situation, self.task.choices)

    @cached_property
    def subtrees(self) -> dict[str, Tree]:
        """Those that the model is offered in this world."""
        return offered_subtrees(self.task.situation, self.events)

    def _tree(self, plan: PlanData) -> Tree:
        tree = read_plan(plan, self.task.situation, self.references())
        return replace(tree, instruction=self.task.instruction)

    def _choose_reading(self, plans: list[PlanData]) -> Report:
        """Have the person choose among readings of the sentence, by the read-back of each."""
        situation = self.task.situation
        reports = (verify_or_refuse(self._tree(plan), situation) for plan in plans)
        options = {read_back(report.tree, self.scene): report for report in reports}
        reason = "The instruction can be read in several ways."
        listed = " ".join(f"({number}) {text}" for number, text in enumerate(options, 1))
        if len(texts := list(options)) > 1:
            question = f"Which do you mean? {listed}"
            return options[texts[self.references().choose(reason, question, texts, None)]]
        return options[texts[0]]


class SceneFormat(TaskFormat):
    """A format whose prompt shows the scene, so that the model writes the things' own names."""

    @abstractmethod
    def preamble(self) -> tuple[Message, ...]:
        """Return the system message and the worked examples."""

    @abstractmethod
    def schema(self) -> Schema:
        """Return the JSON Schema of the reply."""

    def scene_text(self) -> str:
        """Describe the things, and what the robot knows of them."""
        return prompt.scene_text(self.scene, self.task.situation.belief)

    def request(self) -> ModelRequest:
        if not self.narrows:
            return ModelRequest(self.preamble(), self.scene_text(), self.question, self.schema())
        self.shown, constant, varying = part_for(
            self.question,
            self.task.situation,
            self.resolver,
            has_constant=self.shows_constant_things,
        )
        return ModelRequest(self.preamble(), constant, varying + self.question, self.schema())

    def objection(self, accepted: Report, restatement: str) -> str | None:
        """Such a model may take another thing for one that is missing, so the person is asked."""
        words, said = self.task.instruction, f"{self.question} {restatement}"
        for thing in strays(accepted.tree.root, said, self.task.situation) if restatement else ():
            if self.resolver.probability(words, thing, self.scene) < SURE:
                reason = f"The plan is about {the(thing)}, and the instruction does not name that."
                self.references().choose(reason, f"Did you mean {the(thing)}?", [the(thing)], words)
        return super().objection(accepted, restatement)


def offered_subtrees(situation: Situation, events: Events | None = None) -> dict[str, Tree]:
    """Return the usable subtrees that say what they do."""
    return {name: x for name, x in usable_subtrees(situation, events).items() if x.instruction}


def usable_subtrees(situation: Situation, events: Events | None = None) -> dict[str, Tree]:
    """Return the library's trees whose names all exist here."""
    usable = {}
    for name in situation.library.files:
        try:
            tree = situation.library.tree(name)
        except InvalidInputError as error:
            if events:
                events.say(f"the model is not offered a broken subtree: {error}")
            continue
        with suppress(InvalidInputError):
            situation.link_with_any_arguments(tree)
            usable[name] = tree
    return usable


def _only_rules(plan: PlanData) -> PlanData:
    """Return the plan's outermost rules, around a step that asks nothing."""
    nothing = {"check": "True"}
    match nested([*plan, nothing]) if isinstance(plan, list) else plan:
        case {"never": rule, "child": child}:
            return {"never": rule, "child": [_only_rules(child)]}
    return nothing


def _rules_that_hold(tree: Tree, situation: Situation) -> Iterator[Condition]:
    """Yield the rules of a tree and its subtrees that hold now. A broken one may be corrected."""
    with suppress(InvalidInputError):
        for rule in situation.link(tree, {}).keep:
            if situation.belief.holds(situation.scene.formula(rule)):
                yield rule
