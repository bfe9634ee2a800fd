"""Examples of repairs: a step of a plan is made to fail, and the teacher replaces that subtree."""

import random
from collections.abc import Iterator
from contextlib import suppress

from bt_llm.distill.patterns import Pattern
from bt_llm.distill.teacher import Teacher
from bt_llm.errors import InvalidInputError, RefusedError, UnreachableError
from bt_llm.events import Events
from bt_llm.language.trees import Do, Node
from bt_llm.language.worlds import SkillFault
from bt_llm.planners import prompt
from bt_llm.planners.commands.translation import Lacking
from bt_llm.planners.dialogue import json_of
from bt_llm.planners.model import Message, Reply, Request
from bt_llm.planners.repair import BRIEF_JOB, RepairPlanner
from bt_llm.reasoning.trouble import Trouble


def repairs(pattern: Pattern, teacher: Teacher, rng: random.Random) -> Iterator[list[Message]]:
    """The teacher's first answer, if it gives up or if the run then reaches a goal."""
    stage, example = pattern.stage, pattern.example
    if not isinstance(example.plan, list):
        return
    domain = stage.situation.scene.domain
    answers: list[tuple[Request, Reply] | None] = []
    with suppress(RefusedError, Lacking):
        tree = stage.checked(example.plan, example.instruction).tree
        steps = [node for node in tree.root.walk() if isinstance(node, Do)]
        faults = [(step, code) for step in steps for code in domain.skills[step.skill].failures]
        if not faults:
            return
        step, code = rng.choice(faults)

        def replan(trouble: Trouble) -> Node:
            if answers:
                raise RefusedError("one try is all")
            try:
                return RepairPlanner(teacher, Events(float)).replan(trouble)
            finally:
                answers.append(teacher.last)

        failure = stage.run(tree, SkillFault(step.skill, code, step.args, None, 1), replan).failure
        if failure and failure.code == "unreachable":
            raise UnreachableError(failure.message)
        for request, reply in filter(None, answers):
            with suppress(InvalidInputError, KeyError, TypeError):
                data = json_of(reply)
                if "refuse" in data["plan"] or not failure or failure.code == "substituted":
                    asked = Request(prompt.brief(BRIEF_JOB), request.scene, request.question)
                    yield [*asked.messages, prompt.said(data)]
