"""SayCan (Ahn et al., arXiv 2204.01691): each step is the likeliest that the robot can do."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from bt_llm.errors import InvalidInputError, PlanningError, RefusedError
from bt_llm.events import Events
from bt_llm.language.trees import Do, Node, Tree
from bt_llm.llm.model import Message, Model, ModelRequest, ScoringModel
from bt_llm.planners.baselines import affordances
from bt_llm.planners.baselines.base import BaselinePlanner, OpenFailures
from bt_llm.planners.baselines.demonstrations import (
    Demonstration,
    demonstrations,
    facts_for,
    nearest_demonstration,
)
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.replies import reporting
from bt_llm.planners.formats.checks import verify_or_raise
from bt_llm.planners.interface import PlanRequest
from bt_llm.planners.options import one_of
from bt_llm.planners.rounds import Rounds
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.scene import Scene

MAX_STEPS = 20
DONE = "done"
_DONE_AFFORDANCE = 0.1  # the paper's
_EXAMPLES = 12
_OPTIONS_SHOWN = 4
_JOB = "{description} A human asks for something, and the robot lists its steps, up to: done.\n\n"


class SayCan(BaselinePlanner):
    """The planner `saycan`. A step scores its probability ("say") times its affordance ("can")."""

    def __init__(
        self, model: Model, events: Events, affordances: object = "belief", expand: object = False
    ) -> None:
        super().__init__(model, events, expand)
        if not isinstance(model, ScoringModel):
            raise InvalidInputError("saycan needs probabilities, which this model does not give")
        self._score = model.score
        self._affordances = (
            affordances
            if callable(affordances)
            else one_of("affordances", affordances, "belief", "robot", "off")
        )

    def plan(self, task: PlanRequest) -> Tree:
        """Return all the steps that would be chosen if each one succeeded."""
        instruction, situation = task.instruction, task.situation
        request, now = _request(instruction, situation, self._model), situation
        steps: list[Node] = []
        try:
            while choice := self._choose(request, now, len(steps)):
                request, action = choice
                steps.append(_step(action))
                now = self._foreseen(self._tree(steps[-1:], instruction, now), now)
            return verify_or_raise(self._tree(steps, instruction, situation), situation).tree
        except InvalidInputError as error:
            if not steps:
                raise
            raise PlanningError(f"the model's steps are refuted: {error}") from None

    def _rounds(self, instruction: str, situation: Situation) -> Rounds:
        """Yield one step at a time. A step that failed and was not made up for fails the task."""
        request = _request(instruction, situation, self._model)
        failures, steps = OpenFailures(), 0
        while choice := self._choose(request, situation, steps):
            request, action = choice
            feedback = yield self._tree([_step(action)], instruction, situation)
            situation, steps = feedback.situation, steps + 1
            failures.record([_step(action)], feedback)
        failures.raise_if_any()  # the model is never told of a failure

    def _choose(
        self, request: ModelRequest, situation: Situation, steps: int
    ) -> tuple[ModelRequest, Action] | None:
        """Return the prompt with the best step appended, and that step; or None for done."""
        options = affordances.options(situation.scene)
        can = self._can(options, situation)
        can[DONE] = 1 if self._affordances == "off" else _DONE_AFFORDANCE
        request = replace(request, question=f"{request.question}{steps + 1}.")
        self._events.emit("model_request", messages=request.messages)
        weights = {_line(text): value for text, value in can.items()}
        scores = self._score(reporting(request, self._events), weights)
        say = {line[1:-1]: value for line, value in scores.log_probabilities.items()}
        combined = {t: say[t] + math.log(can[t]) if can[t] else -math.inf for t in say}
        best, *others = sorted(combined, key=lambda text: -combined[text])
        self._events.emit("model_reply", text=best, tokens=list(scores.tokens))
        shown = [best, *others[: _OPTIONS_SHOWN - 2], max(say, key=lambda text: say[text])]
        rows = [
            {"text": t, "say": math.exp(say[t]), "can": can[t], "combined": math.exp(combined[t])}
            for t in dict.fromkeys(shown)
        ]
        self._events.emit("scores", step=steps + 1, options=rows)
        if best == DONE:
            if not steps:
                raise RefusedError("the model chose done before any step")
            return None
        if steps == MAX_STEPS:
            raise PlanningError(f"the model had not chosen done after {MAX_STEPS} steps")
        return replace(request, question=request.question + _line(best)), options[best]

    def _can(self, options: Mapping[str, Action], situation: Situation) -> dict[str, float]:
        if callable(self._affordances):
            values = affordances.by_function(self._affordances, list(options.values()))
            return dict(zip(options, values, strict=True))
        if self._affordances == "off":
            return dict.fromkeys(options, 1)
        return {
            text: affordances.by_belief(action, situation, expands=self._expands)
            for text, action in options.items()
        }

    def _foreseen(self, tree: Tree, situation: Situation) -> Situation:
        """Return the situation after the tree's steps have succeeded."""
        belief = situation.belief
        for node in verify_or_raise(tree, situation).tree.root.walk():
            if isinstance(node, Do):
                belief = situation.scene.action(node.skill, node.args).after_success(belief)
        return replace(situation, belief=belief)


def _request(instruction: str, situation: Situation, model: Model) -> ModelRequest:
    scene = situation.scene
    text = _JOB.format(description=scene.domain.description)
    if examples := demonstrations(scene, _EXAMPLES, measuring=False):
        text += _scene_text(*prompt.example_scene(scene.domain)) + _worked(examples, scene)
    near = filter(None, [nearest_demonstration(instruction, situation, model)])
    return ModelRequest(
        preamble=(Message(role="user", content=text),),
        scene=_scene_text(scene, situation.belief),
        question=_worked(near, scene) + _question(instruction, facts_for(instruction, situation)),
    )


def _worked(examples: Iterable[Demonstration], scene: Scene) -> str:
    staged, _ = prompt.example_scene(scene.domain)
    words, text = {action: said for said, action in affordances.options(staged).items()}, ""
    for example in examples:
        steps = [*(words[attempt.action] for attempt in example.attempts), DONE]
        lines = (f"{number}.{_line(step)}" for number, step in enumerate(steps, 1))
        # After a blank line, "done" would end in another token than the one that is scored.
        text += _question(example.instruction, example.facts) + "".join(lines)
    return text


def _scene_text(scene: Scene, belief: Belief) -> str:
    return f"{prompt.things_text(scene)}{prompt.state_text(scene, belief)}\n\n"


def _question(instruction: str, facts: str) -> str:
    return f"Known: {facts}\nHuman: {' '.join(instruction.split())}\nRobot:\n"


def _line(text: str) -> str:
    return f" {text}\n"


def _step(action: Action) -> Do:
    return Do(skill=action.skill.name, args=action.args)
