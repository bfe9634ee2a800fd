"""The base class of all behaviours: how a node is ticked, halted and kept waiting for recovery."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from functools import cached_property
from typing import Any, Generic, TypeVar

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from bt_llm.language import trees
from bt_llm.language.trees import Node
from bt_llm.language.trees.labels import label
from bt_llm.reasoning.expansion.commitments import Lineage, would_bring_about
from bt_llm.reasoning.expansion.limits import Limits
from bt_llm.reasoning.expansion.stored_steps import is_engine_written
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.runtime.nodes.context import Context
from bt_llm.runtime.nodes.state import Path, State

TickResult = Status | Failure
Ticking = Generator[Behaviour, None, TickResult]
N = TypeVar("N", bound=Node)

BESIDE_THE_TREE: Path = (-1,)  # the root of the steps that follow a tree, which no view draws

# An enum's members are slow to look up, and these are needed by every node on every tick.
_RUNNING, _FAILURE, _INVALID = Status.RUNNING, Status.FAILURE, Status.INVALID
_IDLE, _SUCCEEDED, _FAILED = State.IDLE, State.SUCCESS, State.FAILURE


class NodeBehaviour(Behaviour, Generic[N]):
    """A running node of a task tree.

    A subclass also derives from a py_trees class, so that py_trees' tools can draw it. It sets up a
    pass in `initialise`, and does each tick's work in `step`. That returns SUCCESS, RUNNING or a
    `Failure`, which stands for FAILURE and says why. `tick` does the rest: it runs the clean-ups
    that are owed, halts running children, and offers a failure to recovery.
    """

    children: list[Any]
    current_child: Any = None
    owes_a_clean_up = False

    def __init__(self, node: N, path: Path, context: Context, **py_trees_args: Any) -> None:
        super().__init__(name=label(node), **py_trees_args)
        self.node = node
        self.path = path
        self.is_in_the_tree = path[:1] != BESIDE_THE_TREE
        self.context, self.knowledge = context, context.knowledge
        self._forced = context.executor.forced
        self.failure: Failure | None = None  # why its status is FAILURE
        self.state = self.emitted_state = State.IDLE
        self.pending_failure: Failure | None = None  # while recovery works on it
        self._final_failure: Failure | None = None  # once recovery has given up
        self._ending: TickResult | None = None  # its result, while clean-ups below it still run
        # The only skills that the engine may plan with below here, where approval has set any.
        self.skills: frozenset[str] | None = None
        self.has_own_skills = False

    @property
    def is_recovering(self) -> bool:
        """Whether it has failed, and stays RUNNING while recovery works on that."""
        return self.pending_failure is not None

    @property
    def root(self) -> NodeBehaviour[Any]:
        """The topmost behaviour of its tree."""
        return self.self_and_ancestors()[-1]

    @property
    def limits(self) -> Limits:
        """The actions and skills that the engine may plan with at this node."""
        chain = self.self_and_ancestors()
        skills = next((each.skills for each in chain if each.has_own_skills), None)
        return self.context.limits(skills)

    @cached_property
    def ancestry(self) -> Lineage:
        """Each node above it, from the root down, with the index of the child that leads here."""
        return tuple((parent.node, child.path[-1]) for child, parent in self.edges_to_root())[::-1]

    @cached_property
    def is_engine_written(self) -> bool:
        """Whether it is a goal whose steps the engine writes."""
        return isinstance(self.node, trees.Achieve) and is_engine_written(self.node.how)

    @cached_property
    def owner(self) -> NodeBehaviour[Any]:
        """The outermost goal for which the engine wrote it, or else itself."""
        return next(
            (each for each in reversed(self.self_and_ancestors()) if each.is_engine_written), self
        )

    @cached_property
    def states_a_goal(self) -> bool:
        """Whether the task asks for what it brings about. Below an `achieve`, all is a means."""
        is_a_means = any(isinstance(node, trees.Achieve) for node, _ in self.ancestry)
        return self.is_in_the_tree and not is_a_means

    @property
    def is_only_planning(self) -> bool:
        """Whether it is running, but only waits for a plan."""
        running = [child for child in self.children if child.status is _RUNNING]
        return bool(running) and all(child.is_only_planning for child in running)

    def self_and_ancestors(self) -> list[NodeBehaviour[Any]]:
        """Return itself and all above it, ending with the root."""
        return [self, *(parent for _, parent in self.edges_to_root())]

    def edges_to_root(self) -> Iterator[tuple[NodeBehaviour[Any], NodeBehaviour[Any]]]:
        """Yield each child with its parent, from here up to the root."""
        child: NodeBehaviour[Any] = self
        while isinstance(parent := child.parent, NodeBehaviour):
            yield child, parent
            child = parent

    def walk(self) -> Iterator[NodeBehaviour[Any]]:
        """Yield itself and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def is_within(self, other: NodeBehaviour[Any]) -> bool:
        """Return whether it is `other`, or below that."""
        return any(each is other for each in self.self_and_ancestors())

    def handles_failure(self, child: NodeBehaviour[Any]) -> bool:
        """Return whether it would go on if that child failed now. If so, recovery stays out."""
        return False

    def expect(self, action: Action) -> None:
        """Hear that an action of its own has succeeded. Only a goal has a use for that."""

    def step(self) -> Ticking:
        """Do one tick's work, yielding each descendant that is ticked."""
        raise NotImplementedError

    def update(self) -> Status:
        return self.status

    def tip(self) -> Behaviour | None:
        """Return the deepest node that was ticked, or itself: py_trees' tools break on None."""
        return None if self.status == Status.INVALID else super().tip() or self

    def run(self, child: NodeBehaviour[Any]) -> Ticking:
        """Tick a child and return its result. Use it with `yield from`."""
        self.current_child = child
        yield from child.tick()
        return child.failure or child.status

    def tick(self) -> Iterator[Behaviour]:
        if self.status is not _RUNNING:
            for child in self.children:
                child.reset()
            self.initialise()
        result: TickResult
        if self.pending_failure:
            result = self.recovery_result()
        else:
            result = self._ending or (yield from self.step())
            if result is not _RUNNING and _RUNNING in [child.status for child in self.children]:
                result = yield from self._run_owed_clean_ups(result)
        self.conclude(result)
        yield self

    def conclude(self, result: TickResult) -> None:
        """End the tick with this result, or with RUNNING if recovery takes on the failure."""
        if self._forced and self.path in self._forced and not self.pending_failure:
            result = self._forced_result()
        if (
            isinstance(result, Failure)
            and not self.pending_failure
            and self._is_recoverable(result)
        ):
            self.start_recovery(result)
            result, self._ending = _RUNNING, None
        if isinstance(result, Failure):
            self.failure, self.feedback_message = result, str(result)
            self._abandon()
            self.stop(_FAILURE)
            self._enter(_FAILED)
            return
        self.failure = None
        if not self.pending_failure:
            self.feedback_message = ""
        if result is _RUNNING:
            self.status = result
            self._enter(State.RECOVERING if self.pending_failure else State.RUNNING)
        else:
            self.stop(result)
            self._enter(_SUCCEEDED)

    def _forced_result(self) -> TickResult:
        """Return what a person has chosen. A success that was not earned is listed as undone."""
        if not self._forced.pop(self.path):
            return Failure("forced", f"you made {self.name} fail")
        self.context.leave_undone(self.name, Failure("forced", "you made it succeed"))
        return Status.SUCCESS

    def _run_owed_clean_ups(self, result: TickResult) -> Ticking:
        """Tick the clean-ups that are owed below. Return RUNNING meanwhile, and then `result`."""
        owing = [each for child in self.children for each in child._owing_clean_ups()]
        if owing and not self._ending:
            self._ending = result
            self.context.stop_causes.node_halted()
            self.suspend()
        for behaviour in owing:
            if (yield from behaviour.clean_up()) == _RUNNING:
                return _RUNNING
        return result

    def _is_recoverable(self, failure: Failure) -> bool:
        recovery = self.context.recovery
        is_origin = _FAILURE not in [child.status for child in self.children]
        return recovery is not None and is_origin and recovery.claim(self, failure)

    def _abandon(self) -> None:
        """Release its goals, and mark its temporary changes to the world to be put back."""
        if not self.children:
            return

        def would_restore(literal: Literal) -> bool:
            steps = (each.node for each in self.walk() if each.state != State.SUCCESS)
            return any(would_bring_about(step, literal, self.knowledge.scene) for step in steps)

        self.context.commitments.release(self.node)
        self.context.leftovers.abandon(self.node, would_restore)

    def clean_ups_owed(self) -> list[Node]:
        """Return the clean-ups that halting it would skip, innermost first."""
        return [each.children[1].node for each in self._owing_clean_ups()]

    def _owing_clean_ups(self) -> Iterator[NodeBehaviour[Any]]:
        """Yield the running nodes from here down that have a clean-up to do, innermost first."""
        if self.status is _RUNNING:
            for child in self.children:
                yield from child._owing_clean_ups()
            if self.owes_a_clean_up:
                yield self

    def clean_up(self) -> Ticking:
        """Tick its clean-up. Only a node that sets `owes_a_clean_up` needs this."""
        raise NotImplementedError

    def suspend(self, *, spares_machines: bool = False) -> None:
        """Halt the actions below, but keep the progress, so that the next tick goes on from it.

        It may spare the work that goes on by itself.
        """
        for child in self.children:
            child.suspend(spares_machines=spares_machines)

    def start_recovery(self, failure: Failure) -> None:
        """Halt its children, and stay RUNNING until `end_recovery` or `give_up`."""
        self.pending_failure, self.feedback_message = failure, str(failure)
        for child in self.children:
            child.halt()
        self.context.ready_for_next_tick.append(self)

    def recovery_result(self) -> TickResult:
        """Return RUNNING while recovery works on it, and the failure once that has given up."""
        return self._final_failure or _RUNNING

    def end_recovery(self) -> None:
        """Let it go on with its work at the next tick."""
        self.pending_failure = self._final_failure = None

    def give_up(self, failure: Failure) -> None:
        """End its recovery with this failure at the next tick."""
        self._final_failure = failure

    def mark_failed(self) -> None:
        """End it as failed at once, when recovery moves on to a wider subtree."""
        self.stop(Status.FAILURE)
        self._enter(_FAILED)

    def stop(self, new_status: Status = Status.INVALID) -> None:
        """End it with this status, and halt its children. INVALID means that it is halted."""
        is_halted = new_status is _INVALID and self.status is _RUNNING
        # A node that is halted for the sake of a recovery keeps its goals.
        if is_halted and not any(each.is_recovering for each in self.self_and_ancestors()):
            self._abandon()
        for child in self.children:
            child.halt()
        self.pending_failure = self._final_failure = self._ending = None
        if new_status is _INVALID:
            if is_halted:
                self.context.stop_causes.node_halted()
                self._enter(State.HALTED)
            super().stop(new_status)
        else:  # as py_trees does, without the debug text that takes half of its time
            self.terminate(new_status)
            self.status = new_status

    def halt(self) -> None:
        """Stop it if it is running."""
        if self.status is _RUNNING:
            self.stop(_INVALID)

    def reset(self) -> None:
        """Set it and all below it back to idle, so that no view shows an earlier pass."""
        if self.state is not _IDLE:
            self._enter(_IDLE)
            self.status = _INVALID
            for child in self.children:
                child.reset()

    def _enter(self, state: State) -> None:
        if state is not self.state:
            self.state = state
            if self.is_in_the_tree:
                self.context.changed[self] = None
