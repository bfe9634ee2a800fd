"""A whole tree as one py_trees behaviour."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.decorators import Decorator

from bt_llm.errors import UnreachableError
from bt_llm.language.names import listing
from bt_llm.language.tree_file import tree_data
from bt_llm.language.trees import Tree
from bt_llm.reasoning.failures import Failure
from bt_llm.reasoning.gate import Report, verify
from bt_llm.runtime.approval import Approval, Proposal
from bt_llm.runtime.background import Waiting
from bt_llm.runtime.base import Compiled, Context
from bt_llm.runtime.compiler import compile_node
from bt_llm.runtime.executor import Executor
from bt_llm.runtime.ledger import Ledger
from bt_llm.runtime.recovery import Recovery
from bt_llm.runtime.repair import Repairs, Replanner
from bt_llm.runtime.robot import WallClock
from bt_llm.runtime.signals import signals_deferred, stop_before_dying


@dataclass(frozen=True)
class Policy:
    """Who may change a running tree, and who must agree."""

    by_engine: bool = False
    replanner: Replanner | None = None
    approval: Approval = field(default_factory=Approval)


class Task(Decorator):
    """Passes the gate each time that it starts, and ends only when nothing is moving any more."""

    decorated: Compiled[Any]

    def __init__(self, tree: Tree, executor: Executor, policy: Policy) -> None:
        self.context = Context(executor)
        super().__init__(tree.instruction or "task", compile_node(tree.root, self.context))
        self.failure: Failure | None = None
        self.instruction = tree.instruction
        self._tree = tree
        self._executor = executor
        self._policy = policy
        self._verified: tuple[object, Report] | None = None
        self._opening: Waiting[None] | None = None
        self._recovery: Recovery | None = None
        self._begun = False
        self._last_tick = time.monotonic()

    def report(self) -> Report:
        """The gate's verdict, by what the robot believes now."""
        now = self.context.knowledge.situation()
        if not self._verified or self._verified[0] != now.belief:
            self._verified = now.belief, verify(self._tree, now.scene, now.expander, now.belief)
        return self._verified[1]

    def run(self, before_tick: Callable[[], None] = lambda: None) -> None:
        """Tick to the end. Whatever interrupts that, the robot is stopped before it propagates."""
        remote = self._executor.remote
        with stop_before_dying():
            try:
                while self.status not in (Status.SUCCESS, Status.FAILURE):
                    before_tick()
                    with signals_deferred():
                        remote.tick(self) if remote else self.tick_once()
                    self._rest()
            finally:
                if self.status not in (Status.SUCCESS, Status.FAILURE):
                    with signals_deferred():
                        self._wind_down()

    def _wind_down(self) -> None:
        executor = self._executor
        self.stop(Status.INVALID)
        for call in self.context.calls:  # an interrupted tick may have left one without a leaf
            executor.halt(call)
        try:
            while executor.awaits_a_stop:
                executor.clock.idle(math.inf)
                self._rest()
                for call in executor.stopping:
                    executor.poll(call)
        finally:  # further signals may cut the wait short
            moving = listing(str(call.action) for call in executor.stopping)
            message = f"{moving} has not stopped, and may be moving"
            self.failure = Failure("not_stopped", message) if executor.stopping else None
            if executor.remote:
                self.failure = executor.stuck() or self.failure

    def _rest(self) -> None:
        if self.status in (Status.SUCCESS, Status.FAILURE):
            return
        if self.status == Status.RUNNING and self.context.eager:
            return
        period = self._executor.clock.tick_period
        sleep = self._executor.remote.rest if self._executor.remote else time.sleep
        sleep(max(period, WallClock.tick_period) if self.context.background.jobs else period)

    def tick(self) -> Iterator[Behaviour]:
        if self.status != Status.RUNNING:
            self._begun, self.failure, self._opening = False, None, self._open()
        self.context.due.clear()
        try:
            self._executor.begin_tick()
            if self._opening and not self.failure and next(self._opening, True):
                self._opening = None
            if self._begun and not self.failure and self.decorated.status != Status.SUCCESS:
                yield from self._tick_the_tree()
        except UnreachableError as error:
            self.decorated.halt()
            self.failure = Failure("unreachable", str(error))
        except Exception:
            self.stop(Status.INVALID)
            raise
        self.status = self.update()
        if self.status != Status.RUNNING:
            self._close()
        self.context.announce()
        self._let_time_pass()
        yield self

    def _open(self) -> Waiting[None]:
        context, policy = self.context, self._policy
        while self._executor.stopping:
            yield
        context.start_afresh()
        context.keep = self._tree.keep
        skills = None
        if self.report().verdict != "refuted":
            proposal = Proposal(tree=self.report().tree, verdict=str(self.report()))
            granted, skills = yield from policy.approval.obtain(
                proposal, context.background, context.events
            )
            if not granted:
                self.failure = Failure("not_approved", "the tree was not approved")
                return
        if (report := self.report()).verdict == "refuted":  # the world may have changed meanwhile
            self.failure = Failure("refuted", str(report.reason))
            return
        self.decorated = compile_node(report.tree.root, context)
        self.decorated.parent, self.children = self, [self.decorated]
        self.decorated.skills, self.decorated.has_own_skills = skills, True
        self._ledger = Ledger(context)
        if policy.by_engine or policy.replanner:
            repairs = Repairs(
                context,
                self._ledger,
                policy.replanner,
                policy.approval,
                self.instruction,
                context.knowledge.belief,
            )
            context.ladder = self._recovery = Recovery(context, repairs, policy.by_engine)
        self._begun = True
        context.knowledge.announce()
        context.events.emit("tree", tree=tree_data(report.tree), verdict=str(report))
        for note in report.notes:
            context.events.say(note)

    def _tick_the_tree(self) -> Iterator[Behaviour]:
        if self._recovery:
            self._recovery.advance()
        self._ledger.update()
        yield from self.decorated.tick()
        self._ledger.update()
        self.failure = self.decorated.failure
        if self.decorated.status == Status.SUCCESS and (
            missed := self._ledger.settle(self.decorated)
        ):
            message = f"the model's replacement reached another goal than {listing(missed)}"
            self.failure = Failure("substituted", message)

    def _let_time_pass(self) -> None:
        """Simulated time jumps ahead, but keeps the wall's pace while somebody is thinking."""
        last, self._last_tick = self._last_tick, time.monotonic()
        if self.status == Status.RUNNING and self._executor.settled and not self.context.eager:
            is_waiting = self.context.background.jobs
            self._executor.clock.idle(self._last_tick - last if is_waiting else math.inf)

    def update(self) -> Status:
        if stuck := self._executor.stuck():
            self.decorated.halt()
            self.failure = stuck
        if self._executor.awaits_a_stop or not (self.failure or self._begun):
            return Status.RUNNING
        self.feedback_message = str(self.failure or "")
        return Status.FAILURE if self.failure else self.decorated.status

    def stop(self, new_status: Status) -> None:
        super().stop(new_status)
        self._close()
        self.context.announce()

    def _close(self) -> None:
        """Withdraw any question that is still open."""
        if self._opening:
            self._opening.close()
        if self._recovery:
            self._recovery.drop_halted()
        self.context.knowledge.end_searches()
