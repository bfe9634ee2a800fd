"""Carrying out one task on an engine: planning it, running it, and keeping its progress."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from bt_llm.engine.conversation import Conversation
from bt_llm.engine.runs import Run
from bt_llm.engine.tasks import QueuedTask, TaskList
from bt_llm.errors import InvalidInputError, PlanningError, RefusedError, UnreachableError
from bt_llm.events import Event
from bt_llm.language.names import short_list
from bt_llm.language.trees import Tree
from bt_llm.language.trees.tree_file import require_tree
from bt_llm.planners.interface import PastTask, Planner, PlanRequest
from bt_llm.planners.rounds import RoundsPlanner
from bt_llm.reasoning.checkpoints import at_checkpoints
from bt_llm.reasoning.situation import Situation
from bt_llm.result import STOPPED_BY_THE_USER, Cancelled, Result, Status, event_data
from bt_llm.runtime.belief.knowledge import LeftBehind
from bt_llm.runtime.execution.approval import Proposal
from bt_llm.runtime.execution.background import Background
from bt_llm.runtime.execution.executor import Executor
from bt_llm.runtime.history.failed_actions import ROBOT_FAULTS
from bt_llm.runtime.shutdown import Shutdown
from bt_llm.runtime.task import Policy, Task
from bt_llm.runtime.task.checkpoint import Checkpoint
from bt_llm.runtime.task.lifecycle import Hold
from bt_llm.terminal.questions import ask_for_approval

_REST_SECONDS = 0.01
_SAVE_SECONDS = 1.0  # between writes for the sensors' sake alone
_PROGRESS = ("action", "status", "expanded", "replaced", "undone", "things", "understood")
_GAVE_WAY = "it has given way to a more urgent task, and will go on afterwards"

T = TypeVar("T")


class Attempt(NamedTuple):
    """How one run of a task has ended."""

    result: Result
    is_unfinished: bool = False  # it has given way, or waits to be offered again
    is_a_robot_fault: bool = False


class Turn(NamedTuple):
    """A task that is to run now, with the hooks of whoever runs it."""

    task: QueuedTask
    before_tick: Callable[[], None] | None
    ask: Callable[[Proposal], bool] = ask_for_approval  # for a task that is held
    must_give_way: Callable[[], bool] | None = None  # None if it is not run from the queue


class _CancelRequested(Exception):
    pass


class _GivesWay(Exception):
    pass


class Runner:
    """Gives the engine's tasks their turns, one at a time."""

    def __init__(
        self,
        tasks: TaskList,
        executor: Executor,
        policy: Policy,
        planner: Planner,
        answer: Callable[[str], str | None] | None,
        shutdown: Shutdown,
        facts: Callable[[], tuple[str, ...]],
    ) -> None:
        self._tasks, self._executor, self._events = tasks, executor, executor.events
        self._policy, self._planner, self._shutdown, self._facts = policy, planner, shutdown, facts
        self._conversation = Conversation(self._events, self.situation, answer)
        self._write: Callable[[LeftBehind], None] | None = None
        self._running: tuple[QueuedTask, Task] | None = None
        self._model_calls = 0
        self._understood: str | None = None  # the read-back of the run under way
        self._is_declined = self._has_progressed = self._has_learnt = False
        self._saved_at = time.monotonic()
        self._events.listeners.insert(0, self._keep_track)

    def keep_state(self, write: Callable[[LeftBehind], None]) -> None:
        """Write the state now, and from now on whenever it changes."""
        self._write, self._executor.save = write, self._save
        self._save()

    def situation(self) -> Situation:
        """Read the sensors, and return what the robot then knows."""
        self._executor.begin_tick()
        return self._executor.knowledge.situation()

    def make_task(self, tree: Tree, args: Mapping[str, Any] | None) -> Task:
        """Link a tree, and return it as a behaviour."""
        linked = self.situation().link(require_tree(tree), args or {})
        return Task(linked, self._executor, self._policy)

    def plan(
        self,
        planner: Callable[[PlanRequest], Tree],
        instruction: str,
        between: Callable[[], None],
    ) -> Tree:
        """Return the tree that `planner` writes, and call `between` while it works."""
        try:
            return self._conversation.plan(
                instruction,
                lambda request: self._run_cancellable(partial(planner, request), between),
            )
        except RefusedError:
            between()  # a question that a stop has cut short was not refused
            raise

    def plan_alone(self, planner: Callable[[PlanRequest], Tree], instruction: str) -> Tree:
        """Return the same outside any task. A cancel ends it with a PlanningError."""
        cancel_requested = self._executor.cancel_requested

        def heed_cancel() -> None:
            if cancel_requested.is_set():
                raise _CancelRequested

        if not self._tasks.running:
            cancel_requested.clear()
        try:
            return self.plan(planner, instruction, heed_cancel)
        except _CancelRequested:
            raise PlanningError(STOPPED_BY_THE_USER) from None

    def idle(self) -> None:
        """Follow the sensors and any stop that is due, while no task runs."""
        with self._executor.lock, suppress(UnreachableError):  # the next task will say so
            self._executor.begin_tick()
        self._save_if_due()

    def attempt(self, turn: Turn) -> Attempt:
        """Run a task until it ends or gives way. Bad input and a silent model raise instead."""
        self._executor.cancel_requested.clear()
        with self._shutdown.during_a_run():
            self._tasks.running = turn.task
            try:
                return self._attempt(turn)
            finally:
                self._tasks.running = self._running = None
                self._executor.forced.clear()

    def _attempt(self, turn: Turn) -> Attempt:
        """Turn each way in which a run may end into a result."""
        task, executor = turn.task, self._executor
        self._model_calls, self._understood, self._is_declined = 0, None, False
        has_begun = bool(task.checkpoint)
        between = partial(self._heed_requests, turn)

        def prepare_tick() -> None:
            between()
            if turn.before_tick:
                turn.before_tick()
                between()  # it may have waited long

        run_cancellable = partial(self._run_cancellable, between=between)
        wait_for = partial(self._wait_for, between=between)
        make_task = partial(self._task_for, turn)
        run = Run(make_task, prepare_tick, run_cancellable, wait_for, self._events)

        def ended(status: Status, reason: object = None, **more: Any) -> Attempt:
            result = replace(
                run.result(status, reason),
                may_be_moving=executor.may_be_moving(),
                model_calls=self._model_calls,
                facts=self._facts(),
                understood=self._understood,
                **more,
            )
            self._events.emit("result", **event_data(result))
            code = run.failure and run.failure.code
            is_unanswered = code == "not_approved" and not self._is_declined
            return Attempt(
                _after(task.earlier, result),
                is_unfinished=bool(task.held) and (is_unanswered or status == "unreachable"),
                is_a_robot_fault=code in (*ROBOT_FAULTS, "unreachable"),
            )

        try:
            return ended(*self._plan_and_run(turn, run))
        except RefusedError as error:
            return ended("refused", error, question=error.question, options=error.options)
        except PlanningError as error:
            return ended("failure", error)
        except InvalidInputError as error:
            if has_begun:  # so the robot may have moved, which that error would deny
                return ended("failure", error)
            raise
        except UnreachableError as error:
            if task.held or has_begun or run.has_moved or executor.may_be_moving():
                return ended("unreachable", error)
            self._events.emit("result", status="unreachable", reason=str(error))
            raise
        except _GivesWay:
            attempt = ended("cancelled", _GAVE_WAY)
            task.earlier = attempt.result
            return attempt._replace(is_unfinished=True)
        except (KeyboardInterrupt, _CancelRequested) as stop:
            is_stuck = run.failure and executor.may_be_moving()
            attempt = ended("cancelled", run.failure if is_stuck else STOPPED_BY_THE_USER)
            if isinstance(stop, _CancelRequested):
                return attempt._replace(is_unfinished=False)
            raise Cancelled(attempt.result) from None

    def _plan_and_run(self, turn: Turn, run: Run) -> tuple[Status, object]:
        task, remote = turn.task, self._executor.remote
        request, between = task.request, partial(self._heed_requests, turn)
        if isinstance(request, str):
            self._events.emit("task", text=request.strip())
        elif turn.must_give_way:
            self._events.emit("task", text=task.text)
        if turn.must_give_way:  # whoever watches a queue has seen no world file
            self._executor.knowledge.emit_start()
        if remote:
            if isinstance(request, Tree):  # bad input is named even if the robot does not answer
                self.situation().link(request, task.args)
            self._wait_for(self._stops(), between)
            remote.connect(between)
        try:
            if task.checkpoint:
                task.checkpoint = self._to_go_on_from(task.checkpoint)
                return run.run_tree(task.checkpoint.rest)
            if isinstance(request, Tree):
                return run.run_tree(request)
            if not isinstance(self._planner, RoundsPlanner):
                return run.run_tree(self.plan(self._planner.plan, request, between))
            return run.run_rounds(self._planner.rounds(request.strip(), self.situation()))
        finally:
            if run.tasks:
                changes = self._executor.knowledge.net_changes()
                self._conversation.previous = PastTask(run.tasks[0].instruction, *changes)

    def _to_go_on_from(self, checkpoint: Checkpoint) -> Checkpoint:
        now, checkpoint = self.situation(), checkpoint.without_finished_steps()
        is_there = not checkpoint.place or now.belief.holds(now.scene.at(checkpoint.place))
        return checkpoint if is_there else checkpoint.from_its_place(now.scene)

    def _task_for(self, turn: Turn, tree: Tree) -> Task:
        entry, checkpoint = turn.task, turn.task.checkpoint
        task = self.make_task(tree, None if checkpoint else entry.args)
        if entry.held:
            task.lifecycle.held = Hold(_why_held(entry), partial(self._ask_for_held, turn))
        if checkpoint:
            task.lifecycle.resumed = checkpoint
        self._running = entry, task
        return task

    def _ask_for_held(self, turn: Turn, proposal: Proposal) -> bool:
        is_granted = turn.ask(proposal) is True
        if not proposal.withdrawn.is_set():
            self._is_declined = not is_granted
            turn.task.held, turn.task.is_unanswered, turn.task.cut_short = None, False, []
        return is_granted

    def _heed_requests(self, turn: Turn) -> None:
        """Raise if the task is to stop. Between ticks is also when its progress is kept."""
        self._save_if_due(turn)
        if self._executor.cancel_requested.is_set():
            raise _CancelRequested
        if turn.must_give_way and turn.must_give_way():
            self._note_progress()
            raise _GivesWay

    def _stops(self) -> Iterator[None]:
        while self._executor.awaits_a_stop:
            yield

    def _wait_for(self, waiting: Iterator[None], between: Callable[[], None]) -> None:
        """Drive a generator that yields once a tick, while no tree is ticked."""
        for _ in waiting:
            self._executor.rest(_REST_SECONDS)
            between()
            with self._executor.lock:
                self._executor.begin_tick()

    def _run_cancellable(self, work: Callable[[], T], between: Callable[[], None]) -> T:
        """Do long work, and call `between` meanwhile.

        It gets a thread of its own if a network must be served, or if Ctrl-C cannot reach this one.
        """
        if not self._executor.remote and threading.current_thread() is threading.main_thread():
            with at_checkpoints(between):
                return work()

        def rest() -> None:
            self._executor.rest(_REST_SECONDS)
            between()

        return Background(self._events).wait(work, rest)

    def _note_progress(self) -> None:
        self._has_progressed = False
        if self._running:
            entry, task = self._running
            entry.checkpoint = task.lifecycle.checkpoint() or entry.checkpoint

    def _save_if_due(self, turn: Turn | None = None) -> None:
        is_news = self._has_learnt and time.monotonic() > self._saved_at + _SAVE_SECONDS
        if self._write and (self._has_progressed or is_news):
            self._executor.try_to_save()
        elif self._has_progressed and turn and turn.must_give_way:  # Ctrl-C leaves it queued
            self._note_progress()

    def _save(self) -> None:
        assert self._write
        with self._executor.lock:
            self._note_progress()
            self._has_learnt, self._saved_at = False, time.monotonic()
            self._write(self._running[1].context.leftovers.to_put_back() if self._running else {})

    def _keep_track(self, event: Event) -> None:
        self._model_calls += event.kind == "model_request"
        self._has_progressed |= event.kind in _PROGRESS
        self._has_learnt |= event.kind == "belief"
        if event.kind == "understood":
            self._understood = event.data["text"]


def _why_held(task: QueuedTask) -> str:
    calls = [call for call in task.cut_short if not call.succeeded]
    cut_short = short_list(str(call.action) for call in calls)
    doubt = f" The step {cut_short} was under way, and may have been done." if calls else ""
    return f"{task.held}{doubt}"


def _after(earlier: Result | None, result: Result) -> Result:
    """Return a task's result with the actions and costs of its earlier runs."""
    if earlier is None:
        return result
    return replace(
        result,
        model_calls=earlier.model_calls + result.model_calls,
        actions=earlier.actions + result.actions,
        replans=earlier.replans + result.replans,
        branches=earlier.branches + result.branches,
        understood=earlier.understood or result.understood,
    )
