"""Looking for things that the robot has never heard of, where a goal ranges over their kind.

The scene is given one more thing of the kind, which may be anywhere. Each place in which that thing
would matter to the goal is then one to look at, in the way that a lost thing is looked for.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from bt_llm.language.conditions import Condition, Junction, Known, Not, Quantified
from bt_llm.language.conditions.facts import Fact
from bt_llm.language.trees import Node
from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.expansion.expander import DeadEnd, Expander
from bt_llm.reasoning.expansion.limits import NO_LIMITS, Limits
from bt_llm.reasoning.expansion.restoring import SideGoals
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.formulas import Literal, knowing, literals
from bt_llm.reasoning.state.scene import Scene

_UNSEEN = "\0unseen"  # no thing can have this name
_MAX_UNSEEN = 50

# Each look that a task has made, with the belief after it, or None if the skill reported nothing.
Looks = Mapping[Action, Belief | None]


class NextLook(NamedTuple):
    """The next look. If there is none, `missed` names the needed looks that cannot be made."""

    look: Node | None
    missed: tuple[str, ...] = ()


def open_kinds(condition: Condition, scene: Scene) -> list[str]:
    """Return the kinds that the world may hold more of, and that the condition ranges over."""
    if not scene.uncounted:
        return []
    ranges = {binder.range for each in _quantifiers(condition) for binder in each.binders}
    return [kind for kind in sorted(scene.uncounted) if ranges & _labels(kind, scene)]


def may_matter(condition: Condition, scene: Scene, belief: Belief) -> list[str]:
    """Return the open kinds of which one more thing could change the condition's outcome."""
    return [
        kind
        for kind in open_kinds(condition, scene)
        if _ExtendedScene(kind, condition, scene, belief, NO_LIMITS).facts_to_sense({})
    ]


def search(
    condition: Condition,
    scene: Scene,
    belief: Belief,
    limits: Limits,
    guards: tuple[Condition, ...],
    side_goals: SideGoals,
    looks: Looks,
) -> NextLook:
    """Plan a look for a thing that would make a true goal false, or a blocked one possible."""
    missed: list[str] = []
    for kind in open_kinds(condition, scene):
        extended = _ExtendedScene(kind, condition, scene, belief, limits)
        facts = extended.facts_to_sense(looks)
        untried = [
            fact for fact in facts if looks.keys().isdisjoint(extended.sensing_actions(fact))
        ]
        untried += [f for f in facts if any(map(looks.get, extended.sensing_actions(f)))]
        dead_end = DeadEnd(Failure("unknown", kind), tuple(Literal(f, True) for f in untried))
        if look := extended.expander.look(dead_end, extended.belief, guards, side_goals):
            return NextLook(extended.without_the_unseen(look))
        missed += (f"{extended.sensing_actions(fact)[0]}, for any other {kind}" for fact in facts)
    return NextLook(None, tuple(dict.fromkeys(missed)))


class _ExtendedScene:
    """The scene and the belief with one more thing of a kind, or several if they are counted."""

    def __init__(
        self, kind: str, condition: Condition, scene: Scene, belief: Belief, limits: Limits
    ) -> None:
        self._condition = condition
        counts = (each.comparison[1] for each in _quantifiers(condition) if each.comparison)
        count = min(max(counts, default=0) + 1, _MAX_UNSEEN)
        self._names = tuple(_UNSEEN + "'" * index for index in range(count))
        self._real_scene, self._real_belief = scene, belief
        self._scene, self._free = _with_more(kind, scene, self._names)
        self.expander = self._free.within(limits)
        self._facts = list(self._sensed_facts())
        self.belief = self._scene.carry_over(belief, scene).forget(frozenset(self._facts))

    def facts_to_sense(self, looks: Looks) -> list[Fact]:
        """Return the unseen thing's facts that matter, can be sensed, and have not been yet."""
        goal = self._scene.formula(self._condition)
        is_true = self._real_belief.holds(self._real_scene.formula(self._condition))
        facts = []
        for fact in self._facts:
            checkpoint()
            if any(
                (then := looks.get(way.action)) and then.holds(way.when)
                for way in self._free.ways_to_sense(fact)
            ):
                continue
            found = self.belief.learn(Literal(_renamed(fact, name), True) for name in self._names)
            matters = not found.holds(goal) if is_true else self.expander.may_reach(goal, found)
            if matters and self._can_be_sensed(fact):
                facts.append(fact)
        return facts

    def sensing_actions(self, fact: Fact) -> list[Action]:
        return [way.action for way in self._free.ways_to_sense(fact)]

    def without_the_unseen(self, node: Node) -> Node:
        """Return the steps without the subgoals that name the unseen thing."""
        node = replace(node, children=tuple(map(self.without_the_unseen, node.children)))
        named = literals(self._scene.formula(node.condition)) if node.condition else ()
        if any(_UNSEEN in fact.args for fact, _ in named):
            return replace(node.children[0], name=node.name)
        return node

    def _can_be_sensed(self, fact: Fact) -> bool:
        ways = self._free.ways_to_sense(fact)
        if any(_UNSEEN in way.action.args.values() for way in ways):
            return False
        return self._free.may_reach(knowing(fact), self.belief)

    def _sensed_facts(self) -> Iterator[Fact]:
        """Yield the unseen thing's facts that a skill reports of every thing in view."""
        vocabulary, skills = self._scene.vocabulary, self._scene.domain.skills.values()
        sensed = {c.atom.predicate for skill in skills for c in skill.senses if c.variables}
        for predicate in sorted(sensed & vocabulary.predicates.keys()):
            ranges = [
                vocabulary.members[kind] for kind in vocabulary.predicates[predicate].values()
            ]
            for index in (index for index, things in enumerate(ranges) if _UNSEEN in things):
                for args in product(*ranges[:index], [_UNSEEN], *ranges[index + 1 :]):
                    yield Fact(predicate, args)


@lru_cache(maxsize=4)
def _with_more(kind: str, scene: Scene, names: tuple[str, ...]) -> tuple[Scene, Expander]:
    labels = tuple(sorted(_labels(kind, scene)))
    larger = scene.with_things(dict.fromkeys(names, labels))
    return larger, Expander(larger)


def _renamed(fact: Fact, name: str) -> Fact:
    return Fact(fact.predicate, tuple(name if arg == _UNSEEN else arg for arg in fact.args))


def _labels(kind: str, scene: Scene) -> frozenset[str]:
    """Return the kind, and the types that every thing of it has."""
    types, vocabulary = scene.domain.types, scene.vocabulary
    if kind in types:
        return types[kind]
    shared = frozenset.intersection(*map(vocabulary.things.__getitem__, vocabulary.members[kind]))
    return shared.intersection(types) | {kind}


def _quantifiers(condition: Condition) -> Iterator[Quantified]:
    match condition:
        case Not(operand) | Known(operand):
            yield from _quantifiers(operand)
        case Junction(_, parts):
            for part in parts:
                yield from _quantifiers(part)
        case Quantified(_, body, binders):
            yield condition
            for inner in (body, *(test for binder in binders for test in binder.filters)):
                yield from _quantifiers(inner)
