"""The usual way, as a baseline: the model writes every step of the tree under a schema."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.events import Events
from bt_llm.language.trees import Achieve, Do, Subtree, Tree
from bt_llm.language.trees.tree_file import node_data
from bt_llm.llm.model import Message, Model, ModelRequest
from bt_llm.planners.baselines.demonstrations import demonstrations
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.patterns import condition_pattern
from bt_llm.planners.chat.replies import PlanData
from bt_llm.planners.chat.reply_schema import (
    CONDITION,
    NODE,
    Schema,
    array_of,
    calls,
    matching,
    nested_nodes,
    record,
    ref,
    reply,
)
from bt_llm.planners.dialogue import ask_until_accepted
from bt_llm.planners.formats.base import ReplyFormat
from bt_llm.planners.formats.checks import verify_or_raise
from bt_llm.planners.formats.reading import read_plan
from bt_llm.planners.interface import PlanRequest
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.scene import Scene

_EXAMPLES = 8
_REFUSALS = 3
_JOB = """\
You turn a user's instruction into a behavior tree for a robot. {description}
Reply in JSON: {{"restatement": TEXT, "plan": NODE}}. The restatement says briefly, in English, \
what the user asks for. The plan has every step. If the instruction needs a thing that is not in \
the scene, or something that the robot cannot do, the plan is {{"refuse": REASON}}.

Facts:
{predicates}

A NODE is one of:
{{"sequence": [NODE, ...]}} one after the other
{{"fallback": [NODE, ...]}} try the first, and only if it fails the next
{{"stop_if": CONDITION, "child": NODE}} stop the child if the condition turns true
{{"check": CONDITION}} fail unless it is true already
{{"do": SKILL, "args": {{...}}}} one step, of:
{skills}"""


class StepsPlanner:
    """The planner `steps`. It sends back the gate's errors until the model's steps pass."""

    def __init__(self, model: Model, events: Events) -> None:
        self._model = model
        self._events = events

    def plan(self, task: PlanRequest) -> Tree:
        """Return the verified tree for an instruction."""
        return ask_until_accepted(self._model, self._events, StepsFormat(task))


class StepsFormat(ReplyFormat[Tree]):
    """The plan is a tree of skills and checks, without goals."""

    def __init__(self, task: PlanRequest) -> None:
        self._task = task

    def request(self) -> ModelRequest:
        task, scene = self._task, self._task.situation.scene
        job = _JOB.format(
            description=scene.domain.description,
            predicates=prompt.predicates_text(scene.domain),
            skills=prompt.skills_text(scene.domain),
        )
        return ModelRequest(
            preamble=(
                Message(role="system", content=job),
                *prompt.example_messages(scene.domain, _examples(scene)),
            ),
            scene=prompt.scene_text(scene, task.situation.belief),
            question=prompt.question(task.instruction, task.previous),
            schema=_schema(scene, task.situation.belief),
        )

    def read(self, plan: PlanData) -> Tree:
        situation = self._task.situation
        tree = replace(read_plan(plan, situation), instruction=self._task.instruction)
        if any(isinstance(node, Achieve | Subtree) for node in tree.root.walk()):
            raise InvalidInputError("the plan must have every step, and no goal or subtree")
        return verify_or_raise(tree, situation).tree


def _schema(scene: Scene, belief: Belief) -> Schema:
    skills = {name: skill.params for name, skill in scene.domain.skills.items()}
    nodes = nested_nodes([*calls(skills, scene), record(check=CONDITION)], _control_nodes)
    return reply([NODE], {"condition": matching(condition_pattern(scene, belief)), **nodes})


def _control_nodes(child: Schema) -> list[Schema]:
    children, guard = array_of(child, minItems=1), record(stop_if=CONDITION, child=child)
    return [record(sequence=children), record(fallback=children), guard, ref("node0")]


def _examples(scene: Scene) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield some of the default planner's examples, in their order, with steps for goals."""
    tasks = scene.domain.examples.tasks
    refusals = [task for task in tasks if "refuse" in task.plan][:_REFUSALS]
    plans: dict[str, Any] = {task.instruction: task.plan for task in refusals}
    for example in demonstrations(scene, _EXAMPLES, measuring=False):
        steps = (Do(skill=a.action.skill.name, args=a.action.args) for a in example.attempts)
        plans[example.instruction] = {"sequence": list(map(node_data, steps))}
    for task in tasks:
        if plan := plans.get(task.instruction):
            yield prompt.question(task.instruction), {**prompt.answer(task), "plan": plan}
