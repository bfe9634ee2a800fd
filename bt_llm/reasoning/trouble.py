"""A failed subtree as a re-planner is given it, and the gate for what comes back."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Condition, Constant, Junction, conjunction
from bt_llm.language.tree_file import node_data
from bt_llm.language.trees import Node, Tree
from bt_llm.reasoning.belief import Belief
from bt_llm.reasoning.expansion import is_the_engines
from bt_llm.reasoning.failures import Failure
from bt_llm.reasoning.formulas import Literal, literals
from bt_llm.reasoning.gate import Report, verify
from bt_llm.reasoning.goals import goals_of
from bt_llm.reasoning.scene import Scene
from bt_llm.reasoning.situation import Situation


@dataclass(frozen=True)
class Trouble:
    """A snapshot, which another thread may read while the run goes on."""

    instruction: str | None
    failure: Failure
    failed: Node  # what is left to do of the subtree
    task: Node  # what is left to do of the whole tree, with `failed` in it
    situation: Situation
    began: Belief  # when the task did
    done: tuple[Node, ...] = ()
    tried: tuple[Node, ...] = ()
    is_tripped: bool = False  # `failed` is a guard or a check, and its own condition is the cause

    @cached_property
    def asked(self) -> Node:
        """The part to replace. Of a goal with several parts, those within reach are left out."""
        if not self._sound_parts:
            return self.failed
        blocked = [part for part in _parts(self.failed.condition) if part not in self._sound_parts]
        return replace(self.failed, condition=conjunction(blocked), children=())

    @cached_property
    def goals(self) -> list[Condition]:
        if self.is_tripped and self.failed.condition:
            return [self.failed.condition]
        scene, belief = self.situation.scene, self.situation.belief
        return goals_of(_marked(self.asked, stand_in=False), scene, belief)[0].conditions

    @property
    def is_indispensable(self) -> bool:
        """Its goal is out of reach and the rest cannot do without it, so no replacement fits."""
        if all(map(self.situation.may_reach, self.goals)):
            return False
        return self._verify(trees.Check(condition=Constant(True))).verdict == "refuted"

    def admit(self, proposal: Node) -> Node:
        """The node to splice in, with its goals expanded; or InvalidInputError with the cause."""
        linked = _marked(self.situation.link(Tree(proposal), {}).root, stand_in=True)
        self._reject_repeats(linked)
        self._reject_unguarded(linked)
        self._reject_idle(linked)
        report = self._verify(self._assemble(linked))
        if report.verdict == "refuted":
            raise InvalidInputError(str(report.reason))
        replacement = report.tree.root
        for index in _path(self.task, self.failed) or ():
            replacement = replacement.children[index]
        if any(_steps(replacement) == _steps(earlier) for earlier in self.tried):
            raise InvalidInputError("that was tried, and failed")
        return replacement

    @cached_property
    def _sound_parts(self) -> list[Condition]:
        if not isinstance(self.failed, trees.Achieve) or not is_the_engines(self.failed.how):
            return []
        parts = _parts(self.failed.condition)
        sound = [part for part in parts if self.situation.may_reach(part)]
        return sound if len(sound) < len(parts) else []

    def _assemble(self, proposal: Node) -> Node:
        """Whatever the proposal says, no guard, timeout or sound part of the goal is lost."""
        if self.is_tripped:
            return trees.Sequence(children=(proposal, self.failed), by=proposal.by)
        if self._sound_parts:
            if isinstance(proposal, trees.Achieve) and not proposal.children:
                parts = [*_parts(proposal.condition), *self._sound_parts]
                return replace(proposal, condition=conjunction(parts))
            rest = replace(self.failed, condition=conjunction(self._sound_parts), children=())
            return trees.Sequence(children=(proposal, rest), by=proposal.by)
        for node in reversed(list(self.failed.walk())):
            if isinstance(node, trees.Guard | trees.Timeout):
                proposal = replace(node, children=(proposal,))
        return proposal

    def _reject_repeats(self, proposal: Node) -> None:
        """An action without effects leaves no trace by which a second run could be skipped."""
        scene = self.situation.scene
        replaced = Counter() if self.is_tripped else _actions(self.failed, scene)
        coming = _actions(self.task, scene) - replaced
        done = sum((_actions(node, scene) for node in self.done), Counter())
        for step in (node for node in proposal.walk() if isinstance(node, trees.Do)):
            action = scene.action(step.skill, step.args)
            if not self.situation.expander.limits.allow(action):
                raise InvalidInputError(f"{action} has failed, and will not be tried again")
            if not (action.skill.effects or action.skill.senses or replaced[str(action)]):
                if done[str(action)]:
                    raise InvalidInputError(f"{action} is done already")
                if coming[str(action)]:
                    raise InvalidInputError(f"{action} comes later in the plan, so leave it out")

    def _reject_unguarded(self, proposal: Node) -> None:
        """What mends a guard runs outside it, and so must not do the work that it guards."""
        scene, belief = self.situation.scene, self.situation.belief

        def aims(node: Node) -> set[Literal]:
            branches = goals_of(_marked(node, stand_in=False), scene, belief)
            formulas = (scene.formula(goal) for each in branches for goal in each.conditions)
            return {x for formula in formulas for x in literals(formula) if not belief.holds(x)}

        if self.is_tripped and isinstance(self.failed, trees.Guard):
            mending = set(literals(scene.formula(self.failed.condition)))
            if (aims(proposal) & aims(self.failed)) - mending:
                raise InvalidInputError(
                    f"only make {self.failed.condition} true, since the rest follows by itself"
                )

    def _reject_idle(self, proposal: Node) -> None:
        scene, belief = self.situation.scene, self.situation.belief
        goals = [node.condition for node in proposal.walk() if isinstance(node, trees.Achieve)]
        holds = [belief.holds(scene.formula(goal)) for goal in goals]
        if not _actions(proposal, scene) and all(holds) and not self.is_tripped:
            raise InvalidInputError(
                "all that it asks for is true already. Refuse if nothing will do"
            )

    def _verify(self, replacement: Node) -> Report:
        def swapped(node: Node) -> Node:
            if node is self.failed:
                return replacement
            return replace(node, children=tuple(map(swapped, node.children)))

        situation = self.situation
        task = Tree(swapped(self.task))
        return verify(task, situation.scene, situation.expander, situation.belief)


def _actions(root: Node, scene: Scene) -> Counter[str]:
    steps = (node for node in root.walk() if isinstance(node, trees.Do))
    return Counter(str(scene.action(step.skill, step.args)) for step in steps)


def _parts(condition: Condition | None) -> list[Condition]:
    if isinstance(condition, Junction) and condition.word == "and":
        return list(condition.parts)
    return [condition] if condition else []


def _marked(node: Node, *, stand_in: bool) -> Node:
    children = tuple(_marked(child, stand_in=stand_in) for child in node.children)
    return replace(node, stand_in=stand_in, children=children)


def _path(root: Node, node: Node) -> tuple[int, ...] | None:
    if root is node:
        return ()
    for index, child in enumerate(root.children):
        if (path := _path(child, node)) is not None:
            return (index, *path)
    return None


def _steps(node: Node) -> Any:
    """What a node does, whatever it is named and however much of a timeout is left."""
    own = replace(node, name=None, by="person")
    head = {k: v for k, v in node_data(own).items() if k in ("do", "args", "achieve", "check")}
    return trees.keyword(node), head, [_steps(child) for child in node.children]
