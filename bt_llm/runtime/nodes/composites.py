"""The behaviours with several children."""

from functools import cached_property
from typing import Any

from py_trees import composites
from py_trees.common import Status

from bt_llm.language import trees
from bt_llm.language.trees.labels import summary
from bt_llm.reasoning.expansion.commitments import opposite
from bt_llm.reasoning.state.failures import REACTIVE_ATTEMPTS, Failure, combined, is_inconclusive
from bt_llm.runtime.nodes.base import NodeBehaviour, Ticking, TickResult
from bt_llm.runtime.nodes.conditional import ConditionalBehaviour


class SequenceBehaviour(NodeBehaviour[trees.Series], composites.Sequence):
    """Ticks its children in order. A reactive one starts from the first on every tick.

    - A child succeeds: tick the next, or succeed after the last.
    - A child is running: return RUNNING, and halt any later one that was.
    - A child fails: fail.
    """

    def initialise(self) -> None:
        self.current = 0

    def step(self) -> Ticking:
        previous = self.children[self.current]
        for index in range(0 if self.node.reactive else self.current, len(self.children)):
            self.current = index
            result = yield from self.run(self.children[index])
            if result != Status.SUCCESS:
                break
        if previous is not self.current_child:
            previous.halt()
        return result


class FallbackBehaviour(NodeBehaviour[trees.Series], composites.Selector):
    """Ticks its children in order. A reactive one starts from the first on every tick.

    - A child succeeds: succeed.
    - A child is running: return RUNNING, and halt any later one that was. A child that is only
      planning halts none yet, as it may find no plan.
    - A child fails: tick the next, or fail after the last. A reactive one would restart a failing
      child for ever, so it skips one that has run and failed `REACTIVE_ATTEMPTS` times.
    """

    def initialise(self) -> None:
        self.current = 0
        self._failures: dict[int, Failure] = {}
        self._attempts = [0] * len(self.children)

    def handles_failure(self, child: NodeBehaviour[Any]) -> bool:
        return child is not self.children[-1]

    def step(self) -> Ticking:
        previous = self.children[self.current]
        if self.node.reactive:
            self._failures = {}
        planning: int | None = None
        for index in range(0 if self.node.reactive else self.current, len(self.children)):
            if self._attempts[index] >= REACTIVE_ATTEMPTS:
                continue
            self.current, child = index, self.children[index]
            was_running = child.status == Status.RUNNING and not child.is_only_planning
            result = yield from self.run(child)
            if isinstance(result, Failure):
                self._failures[index] = result
                self._attempts[index] += was_running
                if planning is not None and child is previous:
                    self.current = planning
                    return Status.RUNNING
            elif child is not previous and previous.status == result and child.is_only_planning:
                planning = index if planning is None else planning
            else:
                for later in self.children[index + 1 :]:
                    later.halt()
                if result == Status.SUCCESS:
                    self.context.branches[self.path] = child.node.name
                return result
        return combined(list(self._failures.values()))


class ParallelBehaviour(NodeBehaviour[trees.Parallel], composites.Parallel):
    """Ticks every child that has not ended. When it ends, it halts those that still run.

    - `need` children have succeeded: succeed.
    - Too many have failed for that, or more than it tolerates: fail.
    - Otherwise, or with `finish` while any child runs: return RUNNING.

    Of children that end in one tick, the earlier decides.
    """

    def initialise(self) -> None:
        self.results: list[TickResult] = [Status.RUNNING] * len(self.children)

    def handles_failure(self, child: NodeBehaviour[Any]) -> bool:
        failed = sum(isinstance(result, Failure) for result in self.results)
        return failed < self.node.spare

    def step(self) -> Ticking:
        failures = sum(isinstance(each, Failure) for each in self.results)
        successes, has_succeeded = self.results.count(Status.SUCCESS), None
        for index, child in enumerate(self.children):
            if self.results[index] == Status.RUNNING:
                result = self.results[index] = yield from self.run(child)
                if result is not Status.RUNNING and has_succeeded is None:
                    successes += result is Status.SUCCESS
                    failures += result is not Status.SUCCESS
                    has_succeeded = self.node.result(successes, failures)
        if has_succeeded is False:
            return combined([each for each in self.results if isinstance(each, Failure)])
        return Status.SUCCESS if has_succeeded else Status.RUNNING


class BranchBehaviour(NodeBehaviour[trees.Branch], composites.Composite):
    """Ticks its test, and then one of two children. A reactive one tests on every tick.

    - The test succeeds or fails: halt the other child, and return the result of `then` or `else`.
    - The test is running, or fails for lack of knowledge: halt both, and return its result.
    """

    def initialise(self) -> None:
        self.current = 0

    def handles_failure(self, child: NodeBehaviour[Any]) -> bool:
        return child is self.children[0]

    def step(self) -> Ticking:
        if self.node.reactive or self.current == 0:
            test = yield from self.run(self.children[0])
            is_false = isinstance(test, Failure) and not is_inconclusive(test)
            previous, self.current = self.current, 2 if is_false else int(test is Status.SUCCESS)
            if previous != self.current:
                self.children[previous].halt()
            if self.current == 0:
                return test
        return (yield from self.run(self.children[self.current]))


class FinallyBehaviour(NodeBehaviour[trees.Finally], composites.Composite):
    """Ticks its child, and then its clean-up.

    - Either is running: return RUNNING.
    - The clean-up ends: return the child's result. A failed clean-up is listed as left undone.
    - A node above ends first: that node runs the clean-up, before it returns its own result.
    """

    def initialise(self) -> None:
        self.result: TickResult = Status.RUNNING
        self.owes_a_clean_up = True

    def step(self) -> Ticking:
        if self.result == Status.RUNNING:
            self.result = yield from self.run(self.children[0])
        if self.result == Status.RUNNING or (yield from self.clean_up()) == Status.RUNNING:
            return Status.RUNNING
        return self.result

    def clean_up(self) -> Ticking:
        self.children[0].halt()
        result = yield from self.run(self.children[1])
        self.owes_a_clean_up = result == Status.RUNNING
        if isinstance(result, Failure):
            self.context.leave_undone(summary(self.children[1].node), result, subject=self.node)
        elif result is Status.SUCCESS:
            self.context.clear_undone(self.node)
        return result


class InterruptBehaviour(ConditionalBehaviour[trees.Interrupt], composites.Composite):
    """Ticks its child, but suspends it for the handler each time that the condition turns true.

    - The handler succeeds: resume the child.
    - The handler is running or fails: return its result.
    - No handler is due: return the child's result.

    Work that goes on by itself is left running, unless the handler waits or needs what it uses.
    """

    def initialise(self) -> None:
        self.is_handling = self._was_true = False

    def step(self) -> Ticking:
        child, handler = self.children
        is_true, tripped = bool(self.holds()), self.context.stop_causes.tripped
        has_been = self.held_since_last_tick()
        if (is_true or has_been) and not self._was_true and not self.is_handling:
            self.is_handling = True
            child.suspend(spares_machines=self._is_an_errand)
            tripped[opposite(self.node.condition)] = False
        self._was_true = is_true
        if self.is_handling:
            if (result := (yield from self.run(handler))) != Status.SUCCESS:
                return result
            self.is_handling, self._was_true = False, bool(self.holds())
            tripped.pop(opposite(self.node.condition), None)
            # Recovery may have planned for it from where the handler then was.
            child.suspend(spares_machines=self._is_an_errand)
        return (yield from self.run(child))

    @cached_property
    def _is_an_errand(self) -> bool:
        """Whether the handler only acts. One that waits or checks is meant to stop everything."""
        nodes = (node for node in self.node.children[1].walk() if node.by != "engine")
        return not any(isinstance(node, trees.Wait | trees.Pause | trees.Check) for node in nodes)
