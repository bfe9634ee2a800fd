"""A domain's example goals worked out into steps, for prompts that teach by steps."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple
from functools import lru_cache
from itertools import cycle, islice
from typing import NamedTuple

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions.facts import Comparison, Fact, Reading, is_plain_fact
from bt_llm.language.conditions.readings import Value
from bt_llm.language.domains import Example
from bt_llm.language.names import spoken
from bt_llm.language.trees import Achieve, Do, Node, Sequence
from bt_llm.llm.model import Model, similarities
from bt_llm.planners.chat.prompt import example_situation
from bt_llm.planners.formats.reading import read_plan
from bt_llm.planners.rounds import Attempt
from bt_llm.planners.understanding.resolver import spellings_of
from bt_llm.reasoning.expansion.expander import DeadEnd
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Formula, Literal, literals
from bt_llm.reasoning.state.scene import Scene

_MADE_UP_VALUES = (0.34, 0.17, 0.52, 0.08, 0.41, 0.26)
_USUAL_STEPS = 6
_MAX_NAMED = 12


class Stage(NamedTuple):
    """The steps towards one part of the goal."""

    attempts: tuple[Attempt, ...]
    after: Belief


class Demonstration(NamedTuple):
    """An example task, with the steps that the engine would take for it."""

    instruction: str
    restatement: str
    facts: str  # about the things of its goals
    goals: tuple[Formula, ...]
    measuring: tuple[Stage, ...]  # before the other steps could be chosen
    stages: tuple[Stage, ...]

    @property
    def attempts(self) -> list[Attempt]:
        """All of its actions, in order."""
        return [each for stage in (*self.measuring, *self.stages) for each in stage.attempts]


@lru_cache(maxsize=16)
def demonstrations(scene: Scene, count: int, *, measuring: bool) -> list[Demonstration]:
    """Return up to `count`: those that show the most skills for their length, then short ones.

    Only with `measuring` are there any in which the robot must measure before it can choose its
    steps.
    """
    situation = example_situation(scene.domain)
    values = _made_up_values()
    worked = (_demonstrate(example, situation, values) for example in scene.domain.examples.tasks)
    usable = [each for each in worked if each and (measuring or not each.measuring)]
    chosen: list[Demonstration] = []
    shown: set[str] = set()

    def worth(demonstration: Demonstration) -> tuple[float, bool]:
        steps, new = len(demonstration.attempts), len(_skills_shown(demonstration) - shown)
        return new / max(steps, _USUAL_STEPS), steps <= _USUAL_STEPS

    while len(chosen) < min(count, len(usable)):
        chosen.append(max((each for each in usable if each not in chosen), key=worth))
        shown |= _skills_shown(chosen[-1])
    return [each for each in usable if each in chosen]


def nearest_demonstration(instruction: str, now: Situation, model: Model) -> Demonstration | None:
    """Return the example or wording that is most like the instruction, if the model can tell.

    It is told of a thing that lies as the task's does: behind a shut door, or in the open.
    """
    examples = now.scene.domain.examples
    worded = [
        Example(text, text, {"achieve": goal})
        for goal, texts in examples.wordings.items()
        for text in texts
    ]
    pool = [*examples.tasks, *worded]
    staged, states = example_situation(now.scene.domain), _predicates(facts_for(instruction, now))
    patterns = [_with_types(each.instruction, staged.scene) for each in pool]
    if not (alike := similarities(model, _with_types(instruction, now.scene), patterns)):
        return None
    for _, example in sorted(zip(alike, pool, strict=True), key=lambda pair: -pair[0]):
        retold = min(
            _retellings(example, staged.scene),
            key=lambda each: len(states ^ _predicates(facts_for(each.instruction, staged))),
        )
        for each in (retold, example):
            if (worked := _demonstrate(each, staged, _made_up_values())) and not worked.measuring:
                return worked
    return None


def _with_types(text: str, scene: Scene) -> str:
    """Put each thing's type for its name. Embeddings go by the nouns, and the steps do not."""
    for thing in filter(scene.things.__contains__, spellings_of(scene).within(text)):
        kind = next(kind for kind in scene.things[thing] if kind in scene.domain.types)
        text = re.sub(rf"(?i)\b{re.escape(spoken(thing))}\b", spoken(kind), text)
    return text


def _retellings(example: Example, scene: Scene) -> Iterator[Example]:
    """Yield the example, and then the same about each thing of its first thing's type."""
    yield example
    text, types = json.dumps(astuple(example)), scene.domain.types.keys()
    named = (word for word in re.findall(r"\w+", json.dumps(example.plan)) if word in scene.things)
    for first in islice(named, 1):
        for other, kinds in scene.things.items():
            if types & set(kinds) == types & set(scene.things[first]) and other not in text:
                yield Example(*json.loads(re.sub(rf"\b{first}\b", other, text)))


def _predicates(facts: str) -> set[str]:
    return set(re.sub(r"\(.*?\)", "", facts).split(", "))


def facts_for(instruction: str, situation: Situation) -> str:
    """Return what is known of the things that a task names. In a long scene, a model loses it."""
    members, named = situation.scene.vocabulary.members, spellings_of(situation.scene).within
    things = (thing for name in named(instruction) for thing in members.get(name, [name]))
    return _facts_about(set(islice(things, _MAX_NAMED)), situation)


def _facts_about(things: set[str], situation: Situation) -> str:
    """List where the things are, and the states of those places, such as a shut door."""
    scene, belief = situation.scene, situation.belief
    where = sorted(f for f in filter(is_plain_fact, belief.true) if {*f.args[:-1]} & things)
    states = (
        Fact(atom.predicate, (place,))
        for place in sorted(things.union(fact.args[-1] for fact in where))
        for atom, _ in scene.domain.restore
        if place in scene.vocabulary.members.get(str(atom.args[0] if atom.args else ""), ())
    )
    known = (Literal(fact, fact in belief.true) for fact in states if fact not in belief.unknown)
    return ", ".join(map(str, [*where, *known])) or "nothing"


def _made_up_values() -> dict[Fact, Value]:
    return defaultdict(cycle(_MADE_UP_VALUES).__next__)


def _skills_shown(demonstration: Demonstration) -> set[str]:
    skills = {attempt.action.skill.name for attempt in demonstration.attempts}
    return skills | ({"how to measure"} if demonstration.measuring else set())


def _demonstrate(
    example: Example, situation: Situation, values: dict[Fact, Value]
) -> Demonstration | None:
    """Return the example's steps, or None unless it is a row of reachable goals with no rule."""
    try:
        tree = read_plan(example.plan, situation)
    except InvalidInputError:
        return None
    nodes = tree.root.children if isinstance(tree.root, Sequence) else (tree.root,)
    goals = [node.condition for node in nodes if isinstance(node, Achieve)]
    if tree.keep or len(goals) < len(nodes) or "\n" in example.instruction:
        return None
    scene, belief, expander = situation.scene, situation.belief, situation.expander
    measuring: list[Stage] = []
    stages: list[Stage] = []
    for goal in goals:
        while not belief.holds(scene.formula(goal)):
            how = expander.how(goal, None, belief, ())
            if is_look := isinstance(how, DeadEnd):
                look = None if stages else expander.look(how, belief, ())
                if not (look and all(isinstance(fact, Comparison) for fact, _ in how.blockers)):
                    return None
                how = look
            assert isinstance(how, Node)
            simulated = list(_simulate(how, scene, belief, values))
            if simulated[-1].after == belief or len(measuring) + len(stages) > 10 * _USUAL_STEPS:
                return None
            (measuring if is_look else stages).extend(simulated)
            belief = simulated[-1].after
    formulas = tuple(map(scene.formula, goals))
    actions = (attempt.action for stage in stages for attempt in stage.attempts)
    moved = {arg for action in actions for arg in action.args.values() if isinstance(arg, str)}
    said = example.instruction, example.restatement, _facts_about(moved, situation)
    return Demonstration(*said, formulas, tuple(measuring), tuple(stages)) if stages else None


def _simulate(
    how: Node, scene: Scene, belief: Belief, values: dict[Fact, Value]
) -> Iterator[Stage]:
    """Yield the stages of an expansion in which each step succeeds and senses made-up `values`."""
    for part in how.children if isinstance(how, Sequence) else (how,):
        attempts = []
        for step in (node for node in part.walk() if isinstance(node, Do)):
            action = scene.action(step.skill, step.args)
            sensed = (fact for case in action.senses for fact, _ in case.literals)
            reported = []
            for fact in (fact for fact in sensed if isinstance(fact, Reading)):
                if scene.domain.quantities[fact.predicate].value == "number":
                    value = belief.readings.get(fact, values[fact])
                    reported.append(Literal(Comparison.of(fact, "==", value), True))
            belief = action.after_success(belief).learn(reported)
            attempts.append(Attempt(action, tuple(reported)))
        yield Stage(tuple(attempts), belief)


def comparisons(demonstration: Demonstration) -> list[Comparison]:
    """Return the comparisons of readings in a demonstration's goals."""
    facts = (fact for goal in demonstration.goals for fact, _ in literals(goal))
    return list(dict.fromkeys(fact for fact in facts if isinstance(fact, Comparison)))
