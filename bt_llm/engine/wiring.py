"""From the keywords of `Engine` to the parts that it runs on. A wrong keyword is refused here."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from bt_llm.engine import plugins
from bt_llm.errors import InvalidInputError
from bt_llm.events import Events, Listener
from bt_llm.language.conditions.readings import is_number
from bt_llm.language.domains import Domain
from bt_llm.language.names import normalize_name, unknown_name
from bt_llm.language.trees.library import Library
from bt_llm.language.worlds import World
from bt_llm.llm.choice import LazyModel
from bt_llm.llm.model import Model, is_distilled
from bt_llm.planners.interface import Planner, VerifiedPlanner
from bt_llm.planners.tree import TreePlanner
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.catalog import Source, with_requirements
from bt_llm.robots.functions import FunctionRobot, Functions
from bt_llm.runtime.belief.knowledge import Knowledge
from bt_llm.runtime.execution.approval import Approval, Proposal
from bt_llm.runtime.execution.executor import Executor
from bt_llm.runtime.history.failed_actions import REPLAN_MODES
from bt_llm.runtime.robot import HasAffordances, HasRequirements, Robot, clock_of, is_simulated
from bt_llm.runtime.task import Policy
from bt_llm.terminal.questions import ask_for_approval

Approve = Callable[[Proposal], bool] | bool | None

_OUTDATED = (
    "This model was distilled for another domain, or for this one before it was changed, and may "
    "misread instructions. Distill it again."
)


def check_settings(
    planner: object, replan: object, approve: object, answer: object, *timeouts: float | None
) -> None:
    """Refuse what is plainly wrong, before a robot is started for nothing."""
    if isinstance(planner, str):
        plugins.factory("planner", planner)
    elif not isinstance(planner, Planner):
        raise InvalidInputError("a planner is a name, or has the method plan")
    if replan not in (None, *REPLAN_MODES):
        raise InvalidInputError(unknown_name("way to re-plan", str(replan), REPLAN_MODES))
    if not all(each is None or (is_number(each) and 0 < each < 1e6) for each in timeouts):
        raise InvalidInputError("a timeout is a number of seconds, above 0 and below 1,000,000")
    if not (isinstance(approve, bool | None) or callable(approve)):
        raise InvalidInputError("approve is True, False or a function")
    if not (answer is None or callable(answer)):
        raise InvalidInputError("answer is a function from the model's question to text")


def make_library(subtrees: Source | Iterable[Source], domain: Domain) -> Library:
    """Return the shipped subtrees, with those in one or more folders."""
    folders = [subtrees] if isinstance(subtrees, str | os.PathLike) else subtrees
    return Library(map(Path, folders), domain)


def skill_names(names: Iterable[str], domain: Domain) -> frozenset[str]:
    """Return one or more names as a set, once they are known to be the domain's skills."""
    skills = frozenset(map(normalize_name, [names] if isinstance(names, str) else names))
    for name in sorted(skills.difference(domain.skills)):
        raise InvalidInputError(unknown_name("skill", name, domain.skills))
    return skills


def make_robot(
    robot: str | Robot | Functions, options: Mapping[str, Any] | None, world: World, seed: int
) -> Robot:
    """Return the robot that a name, a dictionary of functions or an object stands for."""
    if isinstance(robot, str):
        robot = plugins.robot_named(robot, {**(options or {}), "world": world, "seed": seed})
    elif options and not isinstance(robot, Mapping):
        raise InvalidInputError("robot_options are for a robot that is a name or a dictionary")
    if isinstance(robot, Mapping):
        return FunctionRobot(robot, world.domain, options)
    if not (isinstance(robot, Robot) and callable(robot.start) and callable(robot.observe)):
        raise InvalidInputError(
            "a robot is a dictionary of functions, or has the methods start and observe"
        )
    return robot


def make_executor(
    robot: Robot,
    world: World,
    library: Library,
    listeners: Iterable[Listener | None],
    planning_time: float,
) -> Executor:
    """Return the robot's executor, with its clock, its events and its first belief."""
    requires = robot.requires if isinstance(robot, HasRequirements) else {}
    start = Situation.at_start(with_requirements(world, requires), library, planning_time)
    if not is_simulated(robot):
        start = start.without_robot_location()
    clock = clock_of(robot)
    events = Events(clock.now)
    events.listeners += filter(None, listeners)
    knowledge = Knowledge(start, events, clock)
    for fact in world.facts:
        knowledge.freshness.note(fact)
    executor = Executor(knowledge, robot, clock, events)
    if executor.remote:
        executor.remote.attach(knowledge, events, lambda: executor.save())
    return executor


def make_model(
    model: Source | Model | None,
    base_url: str | None,
    timeout: float | None,
    threads: int | None,
    domain: Domain,
    events: Events,
) -> Model:
    """Return the model that a name, a path or an object stands for. Nothing is loaded yet."""
    if isinstance(model, str | os.PathLike | None):
        name = None if model is None else os.fspath(model)
        model = LazyModel(name, base_url, events.say, timeout, threads)
    elif not isinstance(model, Model):
        raise InvalidInputError("a model is a name or a path, or has the method reply")
    elif base_url or timeout or threads is not None:
        raise InvalidInputError(
            "base_url, model_timeout and threads are for a model that is given by name"
        )
    if isinstance(model, LazyModel) and model.distilled_for not in (None, domain.digest):
        events.say(_OUTDATED)
    return model


def make_planner(
    planner: str | Planner, options: Mapping[str, Any], model: Model, robot: Robot, events: Events
) -> Planner:
    """Return the planner that a name or an object stands for."""
    if not isinstance(planner, str):
        if options:
            raise InvalidInputError("planner_options are for a planner that is given by its name")
        return VerifiedPlanner(planner)
    if planner != "tree" and is_distilled(model):
        raise InvalidInputError("a distilled model serves only the planner 'tree'")
    # A planner is never handed the robot itself, which in a simulator knows the hidden state.
    if options.get("affordances") == "robot":
        if not isinstance(robot, HasAffordances):
            raise InvalidInputError("this robot has no value function to give affordances")
        options = {**options, "affordances": robot.affordances}
    factory = plugins.factory("planner", planner)
    what = f"the planner {planner!r}"
    made: Planner = plugins.instantiate(what, factory, model, events, **options)
    is_ours = type(made).__module__.startswith("bt_llm.")  # and so has met the gate already
    return made if is_ours else VerifiedPlanner(made)


def make_approval(
    approve: Approve, trusted_skills: frozenset[str], timeout: float | None, robot: Robot
) -> Approval:
    """Return who approves a tree. By default, only a robot that really moves asks."""
    if approve is None:
        approve = is_simulated(robot) or ask_for_approval
    ask = None if approve is True else approve or (lambda proposal: False)
    return Approval(ask=ask, trusted_skills=trusted_skills, seconds=timeout or math.inf)


def make_policy(replan: str, approval: Approval, model: Model, events: Events) -> Policy:
    """Return who may change a running tree in this mode of re-planning."""
    replanner = TreePlanner(model, events).replan if replan in ("auto", "model") else None
    return Policy(by_engine=replan in ("auto", "engine"), replanner=replanner, approval=approval)
