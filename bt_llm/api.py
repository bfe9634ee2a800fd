"""The engine: one robot in one world, with the model that plans for it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from py_trees.behaviour import Behaviour

from bt_llm.errors import InvalidInputError, PlanningError, RefusedError
from bt_llm.events import Event, Events
from bt_llm.language.linking import Library
from bt_llm.language.names import no_such
from bt_llm.language.trees import Tree
from bt_llm.llm.choice import LazyModel
from bt_llm.reasoning.gate import Report
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.catalog import DEFAULT_WORLD, Source, load_world
from bt_llm.robots.functions import FunctionRobot, Functions
from bt_llm.runtime.executor import Executor
from bt_llm.runtime.robot import Clock, Robot, WallClock
from bt_llm.runtime.task import Task

MAX_INSTRUCTION_CHARACTERS = 2_000

Status = Literal["success", "failure", "refused", "invalid", "unreachable", "cancelled"]


@dataclass(frozen=True, kw_only=True)
class Result:
    """How a run ended. It is true only for a success."""

    status: Status
    reason: str | None = None
    model_calls: int = 0
    actions: tuple[Mapping[str, Any], ...] = ()
    replans: tuple[Mapping[str, Any], ...] = ()
    facts: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.status == "success"


class Cancelled(KeyboardInterrupt):
    """Ctrl-C during a run, raised once the robot has been stopped."""

    def __init__(self, result: Result) -> None:
        self.result = result


class Engine:
    """What the robot has done and learnt carries over from one run to the next."""

    def __init__(
        self,
        world: Source = DEFAULT_WORLD,
        *,
        domain: Source | None = None,
        robot: str | Robot | Functions = "sim",
        model: Source | None = None,
        base_url: str | None = None,
        planner: str = "tree",
        trees: Source | Iterable[Source] = (),
        seed: int = 0,
        clock: Clock | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> None:
        loaded = load_world(world, domain)
        folders = [trees] if isinstance(trees, str | os.PathLike) else trees
        self._start = start = Situation.at_start(loaded, Library(map(Path, folders)))
        make_planner = _plugin("planner", planner)

        body = _plugin("robot", robot)(world=loaded, seed=seed) if isinstance(robot, str) else robot
        self._robot = FunctionRobot(body, loaded.domain) if isinstance(body, Mapping) else body
        if not all(callable(getattr(self._robot, name, None)) for name in ("start", "observe")):
            raise InvalidInputError(
                "a robot is a dictionary of functions, or has the methods start and observe"
            )
        clock = clock or getattr(self._robot, "clock", None) or WallClock()
        events = Events(clock.now)
        events.listeners += [on_event] if on_event else []
        self._executor = Executor(start.scene, start.belief, self._robot, clock, events)
        self._model = LazyModel(None if model is None else os.fspath(model), base_url, events.say)
        self._planner = make_planner(self._model, events)

    def plan(self, instruction: str) -> Tree:
        """The model's tree for an instruction, verified and expanded. Nothing moves."""
        _check_instruction(instruction)
        tree: Tree = self._planner.plan(instruction.strip(), self._situation())
        return tree

    def check(self, tree: Tree, args: Mapping[str, Any] | None = None) -> Report:
        """The gate's verdict, by what the robot believes now. Nothing moves."""
        return self._situation().check(_require_tree(tree), args or {})

    def run(
        self,
        task: str | Tree,
        args: Mapping[str, Any] | None = None,
        *,
        approve: Callable[[Tree], bool] | None = None,
        before_tick: Callable[[], None] = lambda: None,
    ) -> Result:
        """Carry out an instruction or a tree. Bad input and a silent model raise instead."""
        earlier_calls = self._model.calls
        running = None

        def result(status: Status, reason: object = None) -> Result:
            return Result(
                status=status,
                reason=None if reason is None else str(reason),
                model_calls=self._model.calls - earlier_calls,
                actions=tuple(call.record() for call in running.context.calls) if running else (),
                facts=self.facts(),
            )

        try:
            running = self._task(self.plan(task) if isinstance(task, str) else task, args)
            if (report := running.report()).verdict == "refuted":
                raise InvalidInputError(str(report))
            if approve and not approve(report.tree):
                return result("cancelled", "the tree was not approved")
            running.run(before_tick)
        except PlanningError as error:
            return result("refused" if isinstance(error, RefusedError) else "failure", error)
        except KeyboardInterrupt:
            reason = (running and running.failure) or "stopped by the user"
            raise Cancelled(result("cancelled", reason)) from None
        if failure := running.failure:
            return result("unreachable" if failure.code == "unreachable" else "failure", failure)
        return result("success")

    def behaviour(self, tree: Tree, args: Mapping[str, Any] | None = None) -> Behaviour:
        """The tree as a behaviour to mount in a py_trees tree. It passes the gate as it starts."""
        return self._task(tree, args)

    def facts(self) -> tuple[str, ...]:
        """What is true in a simulator, or what a real robot believes to be true."""
        true_facts = getattr(self._robot, "true_facts", lambda: self._executor.belief.true)
        return tuple(sorted(map(str, true_facts())))

    def close(self) -> None:
        """Free the model. Planning loads it again."""
        self._model.close()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _task(self, tree: Tree, args: Mapping[str, Any] | None) -> Task:
        linked = self._situation().link(_require_tree(tree), args or {})
        return Task(linked, self._executor, self._start.expander)

    def _situation(self) -> Situation:
        self._executor.begin_tick()
        return replace(self._start, belief=self._executor.belief)


def _plugin(kind: str, name: str) -> Any:
    found = entry_points(group=f"bt_llm.{kind}s")
    if name not in found.names:
        raise InvalidInputError(no_such(kind, name, sorted(found.names)))
    return found[name].load()


def _require_tree(tree: object) -> Tree:
    if not isinstance(tree, Tree):
        raise InvalidInputError("expected a tree: load_tree makes one from a file or a dictionary")
    return tree


def _check_instruction(instruction: str) -> None:
    if not instruction.strip():
        raise InvalidInputError("the instruction is empty")
    if len(instruction) > MAX_INSTRUCTION_CHARACTERS:
        raise InvalidInputError(
            f"the instruction is over the limit of {MAX_INSTRUCTION_CHARACTERS:,} characters"
        )
    try:
        instruction.encode()
    except UnicodeEncodeError:
        raise InvalidInputError("the instruction is not UTF-8 text") from None
