"""What a goal keeps of its running plan: the belief that it expects, and the work left running."""

from collections.abc import Iterator
from typing import Any

from py_trees.common import Status

from bt_llm.language import trees
from bt_llm.language.trees import Node
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.runtime.execution.call import Call
from bt_llm.runtime.nodes.base import NodeBehaviour
from bt_llm.runtime.nodes.leaves import DoBehaviour
from bt_llm.runtime.nodes.state import State

_MAX_NEW_PLANS = 100  # after which a step that does not fit is left to fail


class PlanReview:
    """Tells a goal when to check its remaining steps: between actions, after any surprise."""

    def __init__(self, goal: NodeBehaviour[Any]) -> None:
        self._goal = goal
        self._expected: Belief | None = None  # None until the goal has a plan of its own
        self._last: object = None  # the moment of the last check
        self.new_plans = 0  # that checks have led to, since the goal was entered
        self._machines: list[Call] = []

    @property
    def is_due(self) -> bool:
        """Whether to check now. That is done once between two actions, as sensors never rest."""
        if not self._expected or self._last == self._moment or self.new_plans >= _MAX_NEW_PLANS:
            return False
        if self._expected == self._goal.knowledge.belief or self._goal.context.executor.stopping:
            return False
        if self._expected.pending & self._goal.knowledge.processes.overdue:
            return False  # the wait for it is to fail, rather than the machine be started again
        running = list(_running(self._goal))
        calls = (each for each in running if isinstance(each, DoBehaviour) and each.call)
        is_moving = not all(each.is_a_machine_running for each in calls)
        return not (is_moving or any(each.is_recovering for each in running))

    def adopt(self) -> None:
        """Note that the goal has got steps that fit the present belief."""
        self._expected, self._last = self._goal.knowledge.belief, None

    def expect(self, action: Action) -> None:
        """Note that one of the steps has succeeded."""
        self._expected = self._expected and action.after_success(self._expected)

    def begin(self) -> Node | None:
        """Note that a check is under way, and return the steps that are left."""
        self._expected, self._last = self._goal.knowledge.belief, self._moment
        rest = tuple(_unfinished(self._goal.children[0]))
        return trees.Sequence(children=rest, by="engine") if rest else None

    def leave_machines_running(self) -> None:
        """Take the work that goes on by itself from its nodes, for the next plan to take over."""
        unattended = self._goal.context.executor.unattended
        for each in list(_running(self._goal)):
            if isinstance(each, DoBehaviour) and each.call and each.is_a_machine_running:
                self._machines.append(each.call)
                if each.call not in unattended:
                    unattended.append(each.call)
                each.call = None

    def stop_machines(self) -> None:
        """Halt the work that was left running, and that no node has taken over."""
        executor, machines, self._machines = self._goal.context.executor, self._machines, []
        for call in filter(executor.unattended.__contains__, machines):
            executor.halt(call)

    @property
    def _moment(self) -> object:
        knowledge = self._goal.knowledge
        return self._goal.context.executor.started, knowledge.belief.pending, knowledge.scene


def _running(behaviour: NodeBehaviour[Any]) -> Iterator[NodeBehaviour[Any]]:
    for child in behaviour.children:
        if child.status is Status.RUNNING:
            yield child
            yield from _running(child)


def _unfinished(behaviour: NodeBehaviour[Any]) -> Iterator[Node]:
    if behaviour.state is State.SUCCESS:
        return
    has_begun = any(child.state is not State.IDLE for child in behaviour.children)
    if not has_begun:
        yield behaviour.node
    for child in behaviour.children if has_begun else ():
        yield from _unfinished(child)
