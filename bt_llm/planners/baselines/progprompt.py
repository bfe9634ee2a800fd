"""ProgPrompt (Singh et al., arXiv 2209.11302): the model completes a Python program."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bt_llm.errors import InvalidInputError, PlanningError
from bt_llm.events import Events
from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.facts import is_plain_fact
from bt_llm.language.trees import Tree
from bt_llm.llm.model import Message, Model, ModelRequest
from bt_llm.planners.baselines.base import BaselinePlanner, OpenFailures
from bt_llm.planners.baselines.demonstrations import (
    Demonstration,
    demonstrations,
    facts_for,
    nearest_demonstration,
)
from bt_llm.planners.baselines.program import Assertion, Section, SkillCall, nodes_of, read_program
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.replies import ask, content_of, json_of
from bt_llm.planners.chat.reply_schema import record
from bt_llm.planners.formats.checks import verify_or_raise
from bt_llm.planners.interface import PlanRequest
from bt_llm.planners.options import is_on, one_of
from bt_llm.planners.rounds import Rounds
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import literals
from bt_llm.reasoning.state.scene import Scene

_EXAMPLES = 5
_JOB = "# {description}\n# Write the body of the last function, and nothing else.\n"
_ASSERTIONS = "# `assert FACT, RECOVERY` runs the recovery steps if the fact is not true.\n"
_JUDGE = (
    "You are told what is true around a robot, and then a condition. A fact that is not listed is "
    'false. "at table: cup" means at(cup, table). Reply in JSON: {"is_true": true or false}.'
)


class ProgPrompt(BaselinePlanner):
    """The planner `progprompt`. The belief or the model decides its program's assertions."""

    def __init__(
        self,
        model: Model,
        events: Events,
        assertions: object = "belief",
        comments: object = True,
        expand: object = False,
    ) -> None:
        super().__init__(model, events, expand)
        self._assertions = one_of("assertions", assertions, "belief", "model", "off")
        self._has_comments = is_on("comments", comments)

    def plan(self, task: PlanRequest) -> Tree:
        return self._ask_for_program(task.instruction, task.situation)[1]

    def _rounds(self, instruction: str, situation: Situation) -> Rounds:
        """Yield the whole program, or one statement at a time if the model decides assertions."""
        program, tree = self._ask_for_program(instruction, situation)
        if self._assertions != "model":
            if failure := (yield tree).failure:
                raise PlanningError(str(failure))
            return
        failures = OpenFailures()
        for statement in (each for section in program for each in section.statements):
            if isinstance(statement, SkillCall):
                steps, may_fail = [statement.step], statement.may_fail
            elif self._model_says_true(statement.condition, situation):
                continue
            elif not statement.recovery:
                raise PlanningError(f"false: the model finds that {statement.condition} is false")
            else:
                steps, may_fail = list(statement.recovery), False
            feedback = yield self._tree([*steps], instruction, situation)
            situation = feedback.situation
            if feedback.failure and not may_fail:
                raise PlanningError(str(feedback.failure))
            failures.record(steps, feedback)
        failures.raise_if_any()

    def _ask_for_program(
        self, instruction: str, situation: Situation
    ) -> tuple[list[Section], Tree]:
        """Return the program and its verified tree. As in the paper, there is one attempt."""
        scene = situation.scene
        near = nearest_demonstration(instruction, situation, self._model)
        lines = [_header(near.instruction, near.facts), *self._body(near), ""] if near else []
        request = ModelRequest(
            preamble=tuple(self._preamble(scene)),
            scene=_scene_text(scene, situation.belief),
            question="\n".join([*lines, _header(instruction, facts_for(instruction, situation))]),
        )
        reply = ask(self._model, self._events, request)
        with self._rejecting_bad_reply():
            written = read_program(content_of(reply), _name(instruction), scene)
            program = list(self._ablated(written))
            if not any(isinstance(each, SkillCall) for part in program for each in part.statements):
                raise InvalidInputError("the program has no steps")
            tree = self._tree(nodes_of(program), instruction, situation)
            return program, verify_or_raise(tree, situation).tree

    @contextmanager
    def _rejecting_bad_reply(self) -> Iterator[None]:
        try:
            yield
        except InvalidInputError as error:
            self._events.emit("rejected", reason=str(error))
            raise PlanningError(f"the model wrote no acceptable reply: {error}") from None

    def _ablated(self, program: list[Section]) -> Iterator[Section]:
        """Drop the assertions and comments that are switched off, as the model may write them."""
        for comment, statements in program:
            if self._assertions == "off":
                statements = [SkillCall(s.step) for s in statements if not isinstance(s, Assertion)]
            if statements:
                yield Section(comment if self._has_comments else None, statements)

    def _model_says_true(self, condition: Condition, situation: Situation) -> bool:
        state = prompt.state_text(situation.scene, situation.belief)
        request = ModelRequest(
            preamble=(Message(role="system", content=_JUDGE),),
            scene="",
            question=f"{state}\nIs {condition} true?",
            schema=record(is_true={"type": "boolean"}),
        )
        reply = ask(self._model, self._events, request)
        with self._rejecting_bad_reply():
            match json_of(reply):
                case {"is_true": bool(answer)}:
                    self._events.emit("remark", by="assertion", text=f"{condition}: {answer}")
                    return answer
            raise InvalidInputError('the reply must be {"is_true": true or false}')

    def _preamble(self, scene: Scene) -> Iterator[Message]:
        domain = scene.domain
        text = _JOB.format(description=" ".join(domain.description.split()))
        text += _imports("actions", ((name, skill.params) for name, skill in domain.skills.items()))
        if self._assertions != "off":
            text += _ASSERTIONS
            text += _imports("facts", ((n, each.params) for n, each in domain.predicates.items()))
        yield Message(role="system", content=text)
        lead = _scene_text(*prompt.example_scene(domain))
        for example in demonstrations(scene, _EXAMPLES, measuring=False):
            yield Message(role="user", content=lead + _header(example.instruction, example.facts))
            yield Message(role="assistant", content="\n".join(self._body(example)))
            lead = ""

    def _body(self, example: Demonstration) -> Iterator[str]:
        """Yield an example's lines. A step's effect is asserted if a later step needs it."""
        later = [attempt.action for attempt in example.attempts]
        for number, stage in enumerate(example.stages, 1):
            if self._has_comments:
                yield f"    # {number}: {stage.attempts[-1].action.description}"
            for action in (attempt.action for attempt in stage.attempts):
                del later[0]
                yield f"    {(call := _call(action.skill.name, action.args.values()))}"
                needed = {need for each in later for need in literals(each.precondition)}
                made = (each for case in action.effects for each in case.literals)
                for fact, value in made if self._assertions != "off" else ():
                    if (fact, value) in needed and is_plain_fact(fact):
                        yield f"    assert {'' if value else 'not '}{_call(*fact)}, {call}"
                        break


def _imports(module: str, signatures: Iterable[tuple[str, Iterable[str]]]) -> str:
    lines = "".join(f"    {name},  # {name}({', '.join(params)})\n" for name, params in signatures)
    return f"from {module} import (\n{lines})\n" if lines else ""


def _scene_text(scene: Scene, belief: Belief) -> str:
    state = "".join(f"# {line}\n" for line in prompt.state_text(scene, belief).splitlines())
    return f"objects = {list(scene.things)}\n{state}\n"


def _header(instruction: str, facts: str) -> str:
    return f"# Known: {facts}\ndef {_name(instruction)}():"


def _name(instruction: str) -> str:
    name = "_".join(re.findall(r"\w+", instruction.lower().replace("'", "")))
    return name if name.isidentifier() else f"task_{name}"


def _call(name: str, args: Iterable[object]) -> str:
    return f"{name}({', '.join(map(repr, args))})"
