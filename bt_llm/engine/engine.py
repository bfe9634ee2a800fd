"""The engine: one robot in one world, with the model that plans for it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

from py_trees.behaviour import Behaviour

from bt_llm.engine import wiring
from bt_llm.engine.conversation import Conversation, check_instruction
from bt_llm.engine.runs import Run
from bt_llm.errors import InvalidInputError, PlanningError, RefusedError, UnreachableError
from bt_llm.events import Event
from bt_llm.language.conditions.facts import Reading, fact_texts
from bt_llm.language.conditions.readings import Pose
from bt_llm.language.files.log_file import LogWriter
from bt_llm.language.trees import Tree
from bt_llm.language.trees.tree_file import require_tree
from bt_llm.language.worlds.reports import read_news
from bt_llm.llm.choice import LazyModel
from bt_llm.llm.model import Model
from bt_llm.planners.interface import PastTask, Planner, PlanRequest
from bt_llm.planners.rounds import RoundsPlanner
from bt_llm.planners.tree import TreePlanner
from bt_llm.reasoning.checkpoints import at_checkpoints
from bt_llm.reasoning.gate.verdict import Report
from bt_llm.reasoning.read_back import read_back
from bt_llm.reasoning.search.effort import DEFAULT_SECONDS
from bt_llm.reasoning.situation import Situation
from bt_llm.result import STOPPED_BY_THE_USER, Cancelled, Result, Status, event_data
from bt_llm.robots.catalog import Source, default_world, load_world
from bt_llm.robots.functions import Functions
from bt_llm.runtime.execution.approval import Proposal
from bt_llm.runtime.execution.background import Background
from bt_llm.runtime.robot import HasTrueFacts, Listens, Robot
from bt_llm.runtime.shutdown import Shutdown
from bt_llm.runtime.task import Task

_PLANNING_REST_SECONDS = 0.01

T = TypeVar("T")


class _CancelRequested(Exception):
    pass


class Engine:
    """Plans, checks and runs trees on one robot. docs/reference/python.md describes the keywords.

    What the robot has done and learnt carries over from one run to the next.
    """

    def __init__(
        self,
        world: Source | Mapping[str, Any] | None = None,
        *,
        domain: Source | None = None,
        robot: str | Robot | Functions = "sim",
        robot_options: Mapping[str, Any] | None = None,
        model: Source | Model | None = None,
        base_url: str | None = None,
        model_timeout: float | None = None,
        threads: int | None = None,
        planner: str | Planner = "tree",
        planner_options: Mapping[str, Any] | None = None,
        replan: str | None = None,
        planning_time: float = DEFAULT_SECONDS,
        approve: Callable[[Proposal], bool] | bool | None = None,
        answer: Callable[[str], str | None] | None = None,
        trusted_skills: Iterable[str] = (),
        approval_timeout: float | None = None,
        subtrees: Source | Iterable[Source] = (),
        seed: int = 0,
        log: Source | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> None:
        timeouts = model_timeout, approval_timeout, planning_time or 0
        wiring.check_settings(planner, replan, approve, answer, *timeouts)
        loaded = load_world(default_world(robot) if world is None else world, domain)
        library = wiring.make_library(subtrees)
        trusted = wiring.skill_names(trusted_skills, loaded.domain)
        self._robot = robot = wiring.make_robot(robot, robot_options, loaded, seed)

        self._model_calls = 0
        self._understood: str | None = None  # the read-back of the run under way
        self._log = None if log is None else LogWriter(log)
        listeners = [self._keep_track, self._log.write if self._log else None, on_event]
        self._executor = executor = wiring.make_executor(
            robot, loaded, library, listeners, planning_time
        )
        self._events = events = executor.events
        self._knowledge = executor.knowledge
        self._shutdown = Shutdown(executor)

        self._model = wiring.make_model(
            model, base_url, model_timeout, threads, loaded.domain, events
        )
        self._owns_model = self._model is not model
        options = planner_options or {}
        self._planner = wiring.make_planner(planner, options, self._model, robot, events)
        self._conversation = Conversation(events, self._situation, answer)
        approval = wiring.make_approval(approve, trusted, approval_timeout, robot)
        replan = replan or ("auto" if planner == "tree" else "off")
        self._policy = wiring.make_policy(replan, approval, self._model, events)

    def plan(self, instruction: str, *, amend: Tree | None = None) -> Tree:
        """Return the planner's tree for an instruction, verified and expanded. Nothing moves.

        With `amend`, the instruction is a change to that tree, and the rest stays as it is.
        """
        check_instruction(instruction)
        planner = self._planner.plan
        if amend is not None:
            planner = partial(TreePlanner(self._model, self._events).amend, require_tree(amend))
        tree, situation = self._plan(planner, instruction), self._knowledge.situation()
        linked = tree if tree.params else situation.link(tree, {})
        self._events.emit("understood", text=read_back(linked, situation.scene))
        return tree

    def check(self, tree: Tree, args: Mapping[str, Any] | None = None) -> Report:
        """Return the gate's verdict, by what the robot believes now. Nothing moves."""
        return self._situation().check(require_tree(tree), args or {})

    def run(
        self,
        task: str | Tree,
        args: Mapping[str, Any] | None = None,
        *,
        before_tick: Callable[[], None] | None = None,
    ) -> Result:
        """Carry out an instruction or a tree. Bad input and a silent model raise instead."""
        if args and isinstance(task, str):
            raise InvalidInputError("args fill in a tree's parameters, and an instruction has none")
        self._executor.cancel_requested.clear()
        with self._shutdown.during_a_run():
            return self._run(task, args, before_tick)

    def cancel(self) -> None:
        """Have the `run` under way stop the robot and end as cancelled. Any thread may call it."""
        self._executor.cancel_requested.set()

    def hold(self, is_held: bool = True) -> None:
        """Start no more actions until `hold(False)`. Ticks go on. Any thread may call it."""
        self._executor.is_holding = is_held

    def tell(self, facts: str | Iterable[str]) -> None:
        """Add things and facts, such as "s6 in sample" and "at(s6, lab)". Any thread may call it.

        A task under way plans anew if it must. If any of the facts is wrong, none is taken.
        """
        is_a_list = isinstance(facts, Iterable) and not isinstance(facts, str | bytes | Mapping)
        texts, executor = list(facts) if is_a_list else [cast(str, facts)], self._executor
        with executor.lock:
            scene = self._knowledge.scene
            things, plain = read_news(texts, scene.domain, scene.things)
            if isinstance(self._robot, Listens):
                self._robot.take_in(things, plain)
            executor.sensors.told.append(texts)
            if not executor.is_ticking:  # the belief never changes in mid-tick
                executor.sensors.believe_told()

    def behaviour(self, tree: Tree, args: Mapping[str, Any] | None = None) -> Behaviour:
        """Return the tree as a behaviour to mount in py_trees. It is verified as it starts."""
        task = self._task(tree, args)
        self._shutdown.watch(task)
        return task

    def facts(self) -> tuple[str, ...]:
        """Return what is true in a simulator, or what a real robot believes to be true."""
        if isinstance(self._robot, HasTrueFacts):
            return tuple(sorted(map(str, self._robot.true_facts())))
        return tuple(sorted(fact_texts(self._knowledge.belief.true)))

    def reading(self, name: str) -> Any:
        """Return the value that the robot has for a reading such as "weight(coke)", or None."""
        fact = self._knowledge.scene.vocabulary.subject(name)
        if not isinstance(fact, Reading):
            raise InvalidInputError(f"{fact} is a fact, and has no value")
        value = self._knowledge.reading(fact)
        return value.data if isinstance(value, Pose) else value

    def close(self) -> None:
        """Stop the robot, leave ROS, and free the model and the log until further use."""
        self._shutdown.stop_robot()
        if self._executor.remote:
            self._executor.remote.close()
        if self._owns_model and isinstance(self._model, LazyModel):
            self._model.close()
        if self._log:
            self._log.close()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(
        self,
        task: str | Tree,
        args: Mapping[str, Any] | None,
        before_tick: Callable[[], None] | None,
    ) -> Result:
        """Run a task, and turn each way in which it may end into a result."""
        earlier_calls, self._understood = self._model_calls, None

        def prepare_tick() -> None:
            self._raise_if_cancelled()
            if before_tick:
                before_tick()
                self._raise_if_cancelled()  # it may have waited long

        run_cancellable = partial(self._run_cancellable, between=self._raise_if_cancelled)
        run = Run(partial(self._task, args=args), prepare_tick, run_cancellable, self._events)

        def result(status: Status, reason: object = None) -> Result:
            may_be_moving = self._executor.may_be_moving()
            ended = replace(
                run.result(status, reason),
                may_be_moving=may_be_moving,
                model_calls=self._model_calls - earlier_calls,
                facts=self.facts(),
                understood=self._understood,
            )
            self._events.emit("result", **event_data(ended))
            return ended

        try:
            return result(*self._plan_and_run(task, args, run))
        except RefusedError as error:
            return replace(result("refused", error), question=error.question, options=error.options)
        except PlanningError as error:
            return result("failure", error)
        except UnreachableError as error:
            if run.has_moved or self._executor.may_be_moving():  # which an exception could not say
                return result("unreachable", error)
            self._events.emit("result", status="unreachable", reason=str(error))
            raise
        except (KeyboardInterrupt, _CancelRequested) as stop:
            is_stuck = run.failure and self._executor.may_be_moving()
            ended = result("cancelled", run.failure if is_stuck else STOPPED_BY_THE_USER)
            if isinstance(stop, _CancelRequested):
                return ended
            raise Cancelled(ended) from None

    def _plan_and_run(
        self, task: str | Tree, args: Mapping[str, Any] | None, run: Run
    ) -> tuple[Status, object]:
        if isinstance(task, str):
            check_instruction(task)
            self._events.emit("task", text=task.strip())
        elif self._executor.remote:  # bad input is named even if the robot does not answer
            self._situation().link(require_tree(task), args or {})
        if self._executor.remote:
            self._executor.remote.connect(self._raise_if_cancelled)
        try:
            if not isinstance(task, str):
                return run.run_tree(task)
            if not isinstance(self._planner, RoundsPlanner):
                return run.run_tree(self._plan(self._planner.plan, task, self._raise_if_cancelled))
            rounds = self._planner.rounds(task.strip(), self._situation())
            return run.run_rounds(rounds)
        finally:
            if run.tasks:
                changes = self._knowledge.net_changes()
                self._conversation.previous = PastTask(run.tasks[0].instruction, *changes)

    def _plan(
        self,
        planner: Callable[[PlanRequest], Tree],
        instruction: str,
        between: Callable[[], None] = lambda: None,
    ) -> Tree:
        """Return the tree that `planner` writes, and call `between` while it works."""
        return self._conversation.plan(
            instruction, lambda request: self._run_cancellable(partial(planner, request), between)
        )

    def _run_cancellable(self, work: Callable[[], T], between: Callable[[], None]) -> T:
        """Do long work, and call `between` meanwhile.

        It gets a thread of its own if a network must be served, or if Ctrl-C cannot reach this one.
        """
        if not self._executor.remote and threading.current_thread() is threading.main_thread():
            with at_checkpoints(between):
                return work()

        def rest() -> None:
            self._executor.rest(_PLANNING_REST_SECONDS)
            between()

        return Background(self._events).wait(work, rest)

    def _raise_if_cancelled(self) -> None:
        if self._executor.cancel_requested.is_set():
            raise _CancelRequested

    def _task(self, tree: Tree, args: Mapping[str, Any] | None) -> Task:
        linked = self._situation().link(require_tree(tree), args or {})
        return Task(linked, self._executor, self._policy)

    def _situation(self) -> Situation:
        """Read the sensors, and return what the robot then knows."""
        self._executor.begin_tick()
        return self._knowledge.situation()

    def _keep_track(self, event: Event) -> None:
        self._model_calls += event.kind == "model_request"
        if event.kind == "understood":
            self._understood = event.data["text"]
