"""The model's replacement for a subtree that has failed."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from bt_llm.events import Events
from bt_llm.language import trees
from bt_llm.language.conditions import Condition, Fact
from bt_llm.language.documents import Document
from bt_llm.language.domains import Domain, RepairExample
from bt_llm.language.labels import meaning
from bt_llm.language.linking import Library
from bt_llm.language.tree_file import node_data, read_node
from bt_llm.language.trees import Node
from bt_llm.planners import prompt
from bt_llm.planners.dialogue import converse
from bt_llm.planners.model import Message, Model, Request
from bt_llm.planners.reply_schema import reply_schema
from bt_llm.reasoning import failures
from bt_llm.reasoning.expansion import Expander, Limits, is_the_engines
from bt_llm.reasoning.formulas import Literal, literals
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.trouble import Trouble

_JOB = """\
Part of a robot's plan has failed, and you write a new plan for that part. {description}
Reply in JSON: {{"restatement": TEXT, "plan": NODE}}. The restatement says briefly, in English, \
what will do now. If the goal is still within reach, achieve it. If not, choose another goal that \
serves the user about as well. If the user wants that very thing, or nothing else serves, the \
plan is {{"refuse": REASON}}.
"""
_LISTED = 4
_MAX_CHARACTERS = 400


class RepairPlanner:
    def __init__(self, model: Model, events: Events) -> None:
        self._model = model
        self._events = events

    def replan(self, trouble: Trouble) -> Node:
        def accept(node: Node) -> Node:
            trouble.admit(node)
            return node

        scene, belief = trouble.situation.scene, trouble.situation.belief
        request = Request(
            preamble=(prompt.system(_JOB, scene.domain, {}), *_examples(scene.domain)),
            scene=prompt.things_text(scene),
            question=prompt.facts_text(scene, belief) + _question(trouble),
            schema=reply_schema(scene, {}),
        )
        return converse(self._model, self._events, request, trouble.situation, accept)


def _question(trouble: Trouble) -> str:
    lines = [prompt.question(trouble.instruction)] if trouble.instruction else []
    if trouble.done:
        lines.append("Done: " + ", ".join(map(meaning, trouble.done[-_LISTED:])))
    lines += [f"Failed: {_brief(trouble.asked)}", f"Cause: {trouble.failure.message}"]
    lines += [f"Tried in vain: {_brief(node)}" for node in trouble.tried[-_LISTED:]]
    return "\n".join([*lines, *_prospects(trouble.goals, trouble.situation)])


def _prospects(goals: list[Condition], situation: Situation) -> Iterator[str]:
    """The engine knows what can be done, and the model what will do."""
    blocked = [goal for goal in goals if not situation.may_reach(goal)]
    if sound := [goal for goal in goals if goal not in blocked]:
        yield "Still within reach: " + ", ".join(map(str, sound))
    for goal in blocked[:_LISTED]:
        others = ", ".join(map(str, _neighbours(goal, situation))) or "none"
        yield f"Out of reach: {goal}\nSimilar goals within reach: {others}"


def _neighbours(goal: Condition, situation: Situation) -> list[Fact]:
    """The goal's facts with one thing swapped, the most alike first.

    A fact's subject is only swapped for one of its kind, but any other place may serve.
    """
    scene, belief, expander = situation.scene, situation.belief, situation.expander
    things = scene.vocabulary.things
    alike, unlike = {}, []
    for fact, value in list(literals(scene.formula(goal)))[:_LISTED]:
        roles = scene.vocabulary.predicates[fact.predicate].values()
        for index, (thing, role) in enumerate(zip(fact.args, roles, strict=True)):
            for other in scene.vocabulary.members[role] if value else ():
                swapped = Fact(fact.predicate, (*fact.args[:index], other, *fact.args[index + 1 :]))
                if shared := len((things[thing] & things[other]) - scene.domain.types[role]):
                    alike[swapped] = shared
                elif index:
                    unlike.append(swapped)

    def best(facts: Iterable[Fact]) -> Iterator[Fact]:
        new = (fact for fact in facts if fact not in belief.true)
        return islice((f for f in new if expander.may_reach(Literal(f, True), belief)), _LISTED)

    return [*best(sorted(alike, key=lambda fact: -alike[fact])), *best(unlike)]


def _brief(node: Node) -> str:
    def bare(node: Node) -> Node:
        is_goal = isinstance(node, trees.Achieve) and is_the_engines(node.how)
        children = () if is_goal else tuple(map(bare, node.children))
        return replace(node, name=None, by="person", children=children)

    text = json.dumps(node_data(bare(node)), ensure_ascii=False)
    return text if len(text) <= _MAX_CHARACTERS else text[:_MAX_CHARACTERS] + "..."


def _examples(domain: Domain) -> Iterable[Message]:
    """A domain that has no repairs among its examples still shows the format by its tasks."""
    if not domain.examples.repairs:
        return prompt.task_examples(domain)
    scene, belief = prompt.example_scene(domain)
    situation = Situation(scene, belief, Library(), Expander(scene))
    asked = ((_question(_staged(each, situation)), each) for each in domain.examples.repairs)
    return prompt.exchanges(domain, asked)


def _staged(example: RepairExample, situation: Situation) -> Trouble:
    """The example as the very trouble that a run would report."""
    scene, belief = situation.scene, situation.belief
    failed = read_node(dict(example.failed), Document(""), ())
    step = read_node(dict(example.step), Document(""), ()) if example.step else failed
    if isinstance(step, trees.Do):
        action = scene.action(step.skill, step.args)
        failure = failures.of_skill(action, example.code or "failed", "")
        # A step that is the failed node itself is worth another try unless the domain says never.
        declared = scene.domain.failure_code(step.skill, failure.code)
        may_retry = step is failed and declared and declared.retry != "never"
        limits = Limits(barred=frozenset([] if may_retry else [str(action)]))
        situation = replace(situation, expander=situation.expander.within(limits))
    else:
        assert isinstance(step, trees.Conditional)
        failure = failures.unmet_condition(step, belief.value(scene.formula(step.condition)))
    is_tripped = isinstance(step, trees.Guard | trees.Check)
    return Trouble(example.instruction, failure, failed, failed, situation, is_tripped=is_tripped)
