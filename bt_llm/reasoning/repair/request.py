"""A failed subtree as a re-planner is given it, and the gate for what comes back."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Condition, Constant, conjunction, parts_of
from bt_llm.language.trees import Node, Tree
from bt_llm.language.trees.tree_file import node_data
from bt_llm.reasoning.expansion.stored_steps import is_engine_written
from bt_llm.reasoning.gate.verdict import Report, verify
from bt_llm.reasoning.repair.goals import goals_of
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.formulas import literals
from bt_llm.reasoning.state.scene import Scene


@dataclass(frozen=True)
class RepairRequest:
    """A request to replace a failed subtree. Another thread may read it while the run goes on."""

    instruction: str | None
    failure: Failure
    failed: Node  # what is left to do of the subtree
    task: Node  # what is left to do of the whole tree, with `failed` in it
    situation: Situation
    began: Belief  # the belief when the task began
    done: tuple[Node, ...] = ()  # the steps that have succeeded
    performed: frozenset[Action] = frozenset()  # every action that has succeeded in this task
    tried: tuple[Node, ...] = ()  # earlier replacements, which failed
    is_tripped: bool = False  # `failed` is a condition, which is itself the cause

    @cached_property
    def asked(self) -> Node:
        """The part to replace. Of a goal with several parts, those within reach are left out."""
        if not self._reachable_parts:
            return self.failed
        parts = parts_of(self.failed.condition)
        blocked = [part for part in parts if part not in self._reachable_parts]
        return replace(self.failed, condition=conjunction(blocked), children=())

    @cached_property
    def goals(self) -> list[Condition]:
        """The conditions that a replacement should bring about."""
        if self.is_tripped and self.failed.condition:
            return [self.failed.condition]
        scene, belief = self.situation.scene, self.situation.belief
        return goals_of(_marked(self.asked, is_replacement=False), scene, belief)[0].conditions

    @property
    def is_indispensable(self) -> bool:
        """Whether the goal is out of reach and the rest of the task needs it, so nothing fits."""
        if all(map(self.situation.may_reach, self.goals)):
            return False
        return self._verify(trees.Check(condition=Constant(True))).verdict == "refuted"

    def admit(self, proposal: Node) -> Node:
        """Verify a proposal, and return it expanded for splicing in; or raise InvalidInputError."""
        tree = self.situation.link(Tree(proposal), {})
        if tree.keep:
            raise InvalidInputError("a replacement cannot call a subtree that has rules")
        linked = _marked(tree.root, is_replacement=True)
        if any(map(trees.has_unknown_iterations, linked.walk())):
            raise InvalidInputError("a replacement names its things, and comes to an end")
        self._reject_repeats(linked)
        self._reject_idle(linked)
        report = self._verify(self._assemble(linked))
        if not report:
            raise InvalidInputError(str(report.reason))
        replacement = report.tree.root
        for index in _path(self.task, self.failed) or ():
            replacement = replacement.children[index]
        if any(_steps(replacement) == _steps(earlier) for earlier in self.tried):
            raise InvalidInputError("that was tried, and failed")
        return replacement

    @cached_property
    def _reachable_parts(self) -> list[Condition]:
        """The parts of the failed goal that are within reach, if some others are not."""
        if not isinstance(self.failed, trees.Achieve) or not is_engine_written(self.failed.how):
            return []
        parts = parts_of(self.failed.condition)
        reachable = [part for part in parts if self.situation.may_reach(part)]
        return reachable if len(reachable) < len(parts) else []

    def _assemble(self, proposal: Node) -> Node:
        """Add to the proposal the failed node's guards, timeouts and reachable goal parts."""
        if self.is_tripped:
            return trees.Sequence(
                children=(self._as_condition_repair(proposal), self.failed), by=proposal.by
            )
        if self._reachable_parts:
            if isinstance(proposal, trees.Achieve) and not proposal.children:
                parts = [*parts_of(proposal.condition), *self._reachable_parts]
                return replace(proposal, condition=conjunction(parts))
            rest = replace(self.failed, condition=conjunction(self._reachable_parts), children=())
            return trees.Sequence(children=(proposal, rest), by=proposal.by)
        for node in reversed(list(self.failed.walk())):
            if isinstance(node, trees.Guard | trees.Timeout):
                proposal = replace(node, children=(proposal,))
        return proposal

    def _reject_repeats(self, proposal: Node) -> None:
        """Reject barred actions, and extra runs of one without effects, which leaves no trace."""
        scene = self.situation.scene
        replaced, planned = _actions(self.failed, scene), _actions(self.task, scene)
        for action, times in _actions(proposal, scene).items():
            if not self.situation.expander.limits.allow(action):
                raise InvalidInputError(f"{action} has failed, and will not be tried again")
            if times > replaced[action] and not (action.skill.effects or action.skill.senses):
                if action in self.performed:
                    raise InvalidInputError(f"{action} is done already")
                if planned[action]:
                    raise InvalidInputError(f"{action} would run more often than was planned")

    def _as_condition_repair(self, proposal: Node) -> Node:
        """Accept only a bare `achieve` of the failed condition, as it runs before the check."""
        formula, condition = self.situation.scene.formula, self.failed.condition
        assert condition is not None
        if isinstance(proposal, trees.Achieve) and not proposal.children:
            wanted = set(literals(formula(proposal.condition)))
            if wanted <= set(literals(formula(condition))):
                return replace(proposal, restores_condition=True)
        raise InvalidInputError(f"only achieve {condition}, since the rest follows by itself")

    def _reject_idle(self, proposal: Node) -> None:
        scene, belief = self.situation.scene, self.situation.belief
        goals = [node.condition for node in proposal.walk() if isinstance(node, trees.Achieve)]
        holds = [belief.holds(scene.formula(goal)) for goal in goals]
        if not _actions(proposal, scene) and all(holds) and not self.is_tripped:
            raise InvalidInputError(
                "all that it asks for is true already. Refuse if nothing will do"
            )

    def _verify(self, replacement: Node) -> Report:
        situation = self.situation
        task = Tree(self.task.with_swapped(self.failed, replacement))
        return verify(task, situation.scene, situation.expander, situation.belief)


def _actions(node: Node, scene: Scene) -> Counter[Action]:
    if isinstance(node, trees.Do):
        return Counter([scene.action(node.skill, node.args)])
    found = sum((_actions(child, scene) for child in node.children), Counter[Action]())
    times = node.times if isinstance(node, trees.Repeat) else 1
    return Counter({action: count * times for action, count in found.items()})


def _marked(node: Node, *, is_replacement: bool) -> Node:
    children = tuple(_marked(child, is_replacement=is_replacement) for child in node.children)
    return replace(node, is_replacement=is_replacement, children=children)


def _path(root: Node, node: Node) -> tuple[int, ...] | None:
    if root is node:
        return ()
    for index, child in enumerate(root.children):
        if (path := _path(child, node)) is not None:
            return (index, *path)
    return None


def _steps(node: Node) -> Any:
    """Return what a node does, ignoring its name and how much of a timeout is left."""
    own = replace(node, name=None, by="person")
    head = {k: v for k, v in node_data(own).items() if k in ("do", "args", "achieve", "check")}
    return trees.keyword(node), head, [_steps(child) for child in node.children]
