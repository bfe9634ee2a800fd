"""The engine: one robot in one world, with the model that plans for it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, cast

from py_trees.behaviour import Behaviour

from bt_llm.engine import wiring
from bt_llm.engine.conversation import check_instruction
from bt_llm.engine.queue import TaskQueue
from bt_llm.engine.runner import Runner, Turn
from bt_llm.engine.state import StateKeeper
from bt_llm.engine.tasks import TaskList, new_task
from bt_llm.errors import InvalidInputError
from bt_llm.events import Event
from bt_llm.language.conditions.facts import Reading, fact_texts
from bt_llm.language.conditions.readings import Pose
from bt_llm.language.files.log_file import LogWriter
from bt_llm.language.files.state_file import StateFile
from bt_llm.language.trees import Tree
from bt_llm.language.trees.tree_file import require_tree
from bt_llm.language.worlds.reports import read_news
from bt_llm.llm.choice import LazyModel
from bt_llm.llm.model import Model
from bt_llm.planners.interface import Planner
from bt_llm.planners.tree import TreePlanner
from bt_llm.reasoning.gate.verdict import Report
from bt_llm.reasoning.read_back import read_back
from bt_llm.reasoning.search.effort import DEFAULT_SECONDS
from bt_llm.result import Result
from bt_llm.robots.catalog import Source, default_world, load_world
from bt_llm.robots.functions import FunctionRobot, Functions
from bt_llm.runtime.execution.approval import Proposal
from bt_llm.runtime.robot import HasTrueFacts, Listens, Robot, is_simulated
from bt_llm.runtime.shutdown import Shutdown


class Engine:
    """Plans, checks and runs trees on one robot. docs/reference/python.md describes the keywords.

    What the robot has done and learnt carries over from one run to the next.
    """

    queue: TaskQueue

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
        state: Source | None = None,
    ) -> None:
        timeouts = model_timeout, approval_timeout, planning_time or 0
        wiring.check_settings(planner, replan, approve, answer, *timeouts)
        loaded = load_world(default_world(robot) if world is None else world, domain)
        self._library = library = wiring.make_library(subtrees, loaded.domain)
        trusted = wiring.skill_names(trusted_skills, loaded.domain)
        self._robot = robot = wiring.make_robot(robot, robot_options, loaded, seed)

        self._log = None if log is None else LogWriter(log)
        listeners = [self._log.write if self._log else None, on_event]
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
        approval = wiring.make_approval(approve, trusted, approval_timeout, robot)
        replan = replan or ("auto" if planner == "tree" else "off")
        policy = wiring.make_policy(replan, approval, self._model, events)
        self._tasks = TaskList()
        self._runner = Runner(
            self._tasks, executor, policy, self._planner, answer, self._shutdown, self.facts
        )
        self.queue = TaskQueue(self._tasks, executor, self._runner, self.tell)
        self._state: StateKeeper | None = None
        if state is not None:
            self._keep_state(state)

    def plan(self, instruction: str, *, amend: Tree | None = None) -> Tree:
        """Return the planner's tree for an instruction, verified and expanded. Nothing moves.

        With `amend`, the instruction is a change to that tree, and the rest stays as it is.
        """
        check_instruction(instruction)
        planner = self._planner.plan
        if amend is not None:
            old = self._library.converted(require_tree(amend))
            planner = partial(TreePlanner(self._model, self._events).amend, old)
        tree, situation = self._runner.plan_alone(planner, instruction), self._knowledge.situation()
        linked = tree if tree.params else situation.link(tree, {})
        self._events.emit("understood", text=read_back(linked, situation.scene))
        return tree

    def check(self, tree: Tree, args: Mapping[str, Any] | None = None) -> Report:
        """Return the gate's verdict, by what the robot believes now. Nothing moves."""
        return self._runner.situation().check(require_tree(tree), args or {})

    def run(
        self,
        task: str | Tree,
        args: Mapping[str, Any] | None = None,
        *,
        before_tick: Callable[[], None] | None = None,
    ) -> Result:
        """Carry out an instruction or a tree. Bad input and a silent model raise instead."""
        self._tasks.put(entry := new_task(task, args, 0, "", self._library))  # for the state
        try:
            return self._runner.attempt(Turn(entry, before_tick)).result
        finally:
            self._tasks.remove(entry)
            self._executor.try_to_save()

    def cancel(self) -> None:
        """Have the `run` under way stop the robot and end as cancelled. Any thread may call it."""
        self._executor.cancel_requested.set()

    def hold(self, is_held: bool = True) -> None:
        """Start no more actions until `hold(False)`. Ticks go on. Any thread may call it."""
        self._executor.is_holding = is_held

    def force(self, path: Sequence[int], succeeds: bool) -> None:
        """On a simulator, end the node at this path so at its next tick. Any thread may call it."""
        if not is_simulated(self._robot):
            raise InvalidInputError("only on a simulator can a node's result be forced")
        self._executor.forced[tuple(path)] = succeeds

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
            executor.try_to_save()

    def behaviour(self, tree: Tree, args: Mapping[str, Any] | None = None) -> Behaviour:
        """Return the tree as a behaviour to mount in py_trees. It is verified as it starts."""
        task = self._runner.make_task(tree, args)
        self._shutdown.watch(task)
        return task

    def facts(self) -> tuple[str, ...]:
        """Return what is true in a simulator, or what a real robot believes to be true."""
        if isinstance(self._robot, HasTrueFacts):
            return tuple(sorted(map(str, self._robot.true_facts())))
        return tuple(sorted(fact_texts(self._knowledge.belief.true)))

    def belief(self) -> dict[str, Any]:
        """Return the `things`, the believed `facts` and the `unknown`. Any thread may call it."""
        with self._executor.lock:
            now = self._knowledge.situation() if self._tasks.running else self._runner.situation()
        overview = now.overview()
        return {key: overview[key] for key in ("things", "facts", "unknown")}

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
        if self._state:
            self._executor.try_to_save()
            self._state.file.close()
        if self._executor.remote:
            self._executor.remote.close()
        if self._owns_model and isinstance(self._model, LazyModel):
            self._model.close()
        if self._log:
            self._log.close()
        if isinstance(self._robot, FunctionRobot):
            self._robot.close()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _keep_state(self, path: Source) -> None:
        """Go on from a state file. If that fails, the file stays as it is."""
        try:
            if is_simulated(self._robot):
                raise InvalidInputError("a simulator starts from its world, so it keeps no state")
            self._state = keeper = StateKeeper(StateFile(path), self._executor, self._tasks)
            keeper.restore()
            self._runner.keep_state(keeper.save)
        except BaseException:
            self.close()
            raise
