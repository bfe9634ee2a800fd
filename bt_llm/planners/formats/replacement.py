"""The format in which a model replaces a subtree that has failed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Condition, conjunction
from bt_llm.language.domains import Domain, RepairExample
from bt_llm.language.trees import Node
from bt_llm.language.trees.labels import describe_node
from bt_llm.language.trees.tree_file import node_from
from bt_llm.llm.model import Message, ModelRequest
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.replies import PlanData
from bt_llm.planners.chat.reply_schema import NODE, TEXT, enum, goal_nodes, reply
from bt_llm.planners.formats.base import ReplyFormat
from bt_llm.planners.formats.reading import read_plan
from bt_llm.planners.understanding.focus import part_for
from bt_llm.planners.understanding.resolver import Resolver
from bt_llm.reasoning.expansion.limits import Limits
from bt_llm.reasoning.expansion.stored_steps import is_engine_written
from bt_llm.reasoning.repair.alternatives import alternatives
from bt_llm.reasoning.repair.request import RepairRequest
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state import failures
from bt_llm.reasoning.state.formulas import literals
from bt_llm.reasoning.state.scene import Scene

_JOB = """\
Part of a robot's plan has failed, and you write a new plan for that part. {description}
Reply in JSON: {{"purpose": TEXT, "choice": CHOICE, "restatement": TEXT, "plan": NODE}}. The \
purpose is what the user is really after. The choice is the listed one that serves it best, and \
the restatement says whether it will do. Another thing of the same kind usually will, unless the \
instruction gives a reason for that very one. If so, the plan achieves it, or whatever serves \
better. If not, the plan is {{"refuse": REASON}}.
"""
_LISTED = 4
_MAX_CHARACTERS = 400


class Replacement(ReplyFormat[Node]):
    """The plan is the node that takes the failed one's place."""

    def __init__(self, repair: RepairRequest, resolver: Resolver, *, narrows: bool) -> None:
        """If it `narrows`, the model is shown only the things that the failure is about."""
        self._repair, self._resolver, self._narrows = repair, resolver, narrows

    def preamble(self) -> tuple[Message, ...]:
        """Return the system message and the worked examples."""
        domain = self._repair.situation.scene.domain
        return prompt.system(_JOB, domain), *prompt.example_messages(
            domain, example_repairs(domain)
        )

    def request(self) -> ModelRequest:
        situation = self._repair.situation
        scene, belief = situation.scene, situation.belief
        question, choices = _question(self._repair)
        nodes = goal_nodes(scene, belief)
        # Unless it must name a purpose and a choice first, a small model clings to what failed.
        schema = reply([NODE], nodes, purpose=TEXT, choice=enum(choices))
        if self._narrows:
            _, constant, varying = part_for(
                question, situation, self._resolver, has_constant=self.shows_constant_things
            )
        else:
            constant, varying = prompt.things_text(scene), prompt.facts_text(scene, belief)
        return ModelRequest(self.preamble(), constant, varying + question, schema)

    def read(self, plan: PlanData) -> Node:
        tree = read_plan(plan, self._repair.situation)
        if tree.keep:
            raise InvalidInputError("a replacement cannot add a rule to the task")
        self._repair.admit(tree.root)
        return tree.root


def _question(repair: RepairRequest) -> tuple[str, list[str]]:
    """Return the failure's description, and the reachable goals for the model to choose from."""
    lines = [prompt.question(repair.instruction)] if repair.instruction else []
    if repair.done:
        lines.append("Done: " + ", ".join(map(describe_node, repair.done[-_LISTED:])))
    lines += [f"Failed: {_outline(repair.asked)}", f"Cause: {repair.failure.message}"]
    lines += [f"Tried in vain: {_outline(node)}" for node in repair.tried[-_LISTED:]]
    situation, goals = repair.situation, repair.goals
    found = []
    if blocked := [goal for goal in goals if not situation.may_reach(goal)]:
        lines.append("Out of reach: " + ", ".join(map(str, blocked)))
        lines += dict.fromkeys(_categories(blocked[0], situation.scene))
        others = (alternatives(goal, situation, repair.began) for goal in blocked[:_LISTED])
        found = [str(fact) for facts in others for fact in facts]
    elif goals:
        lines.append("The same goal is still within reach.")
        found = [str(conjunction(goals))]
    # Single quotes need no escape inside JSON.
    choices = [text.replace('"', "'") for text in dict.fromkeys(found)] or ["none"]
    return "\n".join([*lines, f"Choices: {', '.join(choices)}"]), choices


def _categories(goal: Condition, scene: Scene) -> Iterator[str]:
    """Yield the categories of a goal's things, which hint at what they are for."""
    for fact, _ in islice(literals(scene.formula(goal)), _LISTED):
        for thing in fact.args[:1]:
            if kinds := scene.categories(thing):
                yield f"{thing} is a kind of {', '.join(kinds)}"


def _outline(node: Node) -> str:
    """Describe a subtree in a line. From JSON, a small model copies steps that the schema lacks."""
    is_goal = isinstance(node, trees.Achieve) and is_engine_written(node.how)
    inner = "" if is_goal else "; ".join(map(_outline, node.children))
    text = f"{describe_node(node)} [{inner}]" if inner else describe_node(node)
    return text if len(text) <= _MAX_CHARACTERS else text[:_MAX_CHARACTERS] + "..."


def example_repairs(domain: Domain) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the domain's example repairs as questions with their answers."""
    situation = prompt.example_situation(domain)
    for example in domain.examples.repairs:
        question, choices = _question(_request_for(example, situation))
        choice = example.plan.get("achieve", choices[0])
        yield question, {"purpose": example.purpose, "choice": choice, **prompt.answer(example)}


def _request_for(example: RepairExample, situation: Situation) -> RepairRequest:
    """Return the request that a run would make for the example's failure."""
    scene, belief = situation.scene, situation.belief
    failed = node_from(example.failed)
    step = node_from(example.step) if example.step else failed
    if isinstance(step, trees.Do):
        action = scene.action(step.skill, step.args)
        failure = failures.skill_failure(action, example.code or "failed", "")
        # A step that is the failed node itself is worth another try unless the domain says never.
        declared = scene.domain.failure_code(step.skill, failure.code)
        may_retry = step is failed and declared and declared.retry != "never"
        limits = Limits(barred=frozenset([] if may_retry else [action]))
        situation = replace(situation, expander=situation.expander.within(limits))
    else:
        assert isinstance(step, trees.Conditional)
        failure = failures.unmet_condition(step, belief.value(scene.formula(step.condition)))
    is_tripped = isinstance(step, trees.Guard | trees.Check)
    return RepairRequest(
        example.instruction, failure, failed, failed, situation, belief, is_tripped=is_tripped
    )
