"""The behaviours that meet the robot and the belief."""

from collections.abc import Iterator
from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from bt_llm.language import trees
from bt_llm.reasoning import failures
from bt_llm.reasoning.actions import Action
from bt_llm.reasoning.expansion import Limits
from bt_llm.reasoning.failures import Failure
from bt_llm.reasoning.rules import Rules
from bt_llm.runtime.base import Compiled, Context, Result
from bt_llm.runtime.executor import Call


def await_stop(context: Context) -> Result | None:
    """What a node returns while a halted action has yet to say where it left things."""
    if not context.executor.stopping:
        return None
    return context.executor.stuck() or Status.RUNNING


class Leaf(Compiled[Any]):
    def tick(self) -> Iterator[Behaviour]:
        if self.status is not Status.RUNNING:
            self.initialise()
        self.conclude(self.held_result() if self.is_held else self.act())
        yield self

    def act(self) -> Result:
        raise NotImplementedError


class Check(Leaf):
    node: trees.Check

    def act(self) -> Result:
        result = self.evaluate()
        if isinstance(result, Failure) and result.unknown:
            return await_stop(self.context) or result
        return result


class Do(Leaf):
    """Starts its skill on a later tick than its first, and only on one in which no action ended.

    By then every guard above it has seen the latest belief, and a branch that it pre-empts has
    been halted.
    """

    node: trees.Do
    call: Call | None = None

    def initialise(self) -> None:
        self.call, self._is_suspended = None, False

    def suspend(self) -> None:
        if self.status == Status.RUNNING and self.call:
            self._is_suspended = True
            self.context.executor.halt(self.call)

    def act(self) -> Result:
        executor = self.context.executor
        if self._is_suspended and self.call and (failure := self.call.failure):
            self.call = None if failure.code == "cancelled" else self.call
            self._is_suspended = False
        if self.call is None:
            return self._start(self.context.knowledge.scene.action(self.node.skill, self.node.args))
        executor.poll(self.call)
        if self.call.failure or not self.call.outcome:
            return self.call.failure or Status.RUNNING
        self.context.setbacks.succeeded(self.call.action)
        return Status.SUCCESS

    def _start(self, action: Action) -> Result:
        executor, knowledge = self.context.executor, self.context.knowledge
        if waiting := await_stop(self.context):
            return waiting
        if not knowledge.belief.holds(action.precondition):
            return failures.unmet_precondition(action, knowledge.belief)
        if breach := failures.broken_rule(action, knowledge.belief, self._rules()):
            return breach
        if self.status != Status.RUNNING:
            self.context.due.append(self)
        elif executor.may_start(action):
            self.call = Call(action, executor.clock.now() + action.skill.deadline)
            self.context.calls.append(self.call)
            executor.start(self.call)
        return Status.RUNNING

    def _rules(self) -> Rules:
        return self.context.knowledge.situation(Limits(keep=self.context.keep)).expander.rules

    def terminate(self, new_status: Status) -> None:
        if self.call:
            self.context.executor.halt(self.call)
