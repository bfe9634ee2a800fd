"""The engine and the tree that a command's options stand for."""

import hashlib
import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from bt_llm.engine.engine import Engine
from bt_llm.errors import InvalidInputError
from bt_llm.events import Event
from bt_llm.language.files.state_file import StateFile
from bt_llm.runtime.execution.approval import Proposal
from bt_llm.runtime.robot import Robot


def make_engine(
    options: Namespace,
    on_event: Callable[[Event], None] | None,
    approve: Callable[[Proposal], bool] | None = None,
    answer: Callable[[str], str | None] | None = None,
    log: str | None = None,
    robot: Robot | None = None,
    state: str | None = None,
) -> Engine:
    """Return the engine that the options describe. A `robot` given here overrules --robot."""
    robot_options = None
    if options.robot == "ros" and not robot:
        robot_options = {"bindings": options.bindings, "ros_args": options.ros_args}
    return Engine(
        options.world,
        domain=options.domain,
        robot=robot or options.robot,
        robot_options=robot_options,
        model=options.model,
        base_url=options.base_url,
        model_timeout=options.model_timeout,
        threads=options.threads,
        planner=options.planner,
        planner_options=dict(options.planner_option),
        replan=options.replan,
        planning_time=options.planning_time,
        approve=options.yes or approve,
        answer=answer,
        trusted_skills=[n.strip() for names in options.trusted_skills for n in names.split(",")],
        approval_timeout=options.approval_timeout,
        subtrees=options.subtrees,
        seed=options.seed,
        log=log,
        on_event=on_event,
        state=state,
    )


def state_path(options: Namespace, say: Callable[[str], None]) -> str | None:
    """Return the state file: by default, one for each command, world and ROS robot."""
    if options.no_state or options.state is not None or options.robot != "ros":
        named: str | None = options.state
        return named
    namespaces = [each for each in options.ros_args if "__ns:=" in each]
    world = os.path.realpath(options.world) if os.path.exists(options.world) else options.world
    robot = [world, *namespaces, os.environ.get("ROS_DOMAIN_ID") or "0"]
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "bt-llm")
    with suppress(OSError):  # opening the file will say so
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    key = hashlib.sha256(ascii(robot).encode()).hexdigest()[:12]
    own, other = ("ros-serve", "run") if options.command == "ros-serve" else ("run", "ros-serve")
    if (left := folder / f"{other}-{key}.json").exists():
        with suppress(InvalidInputError), closing(StateFile(left)) as file:  # unless it is running
            if (document := file.read()) and (document.data["actions"] or document.data["robot"]):
                say(f"`bt-llm {other}` has left an action unfinished. Start that again to end it.")
    return str(folder / f"{own}-{key}.json")


@contextmanager
def state_of_one_command(options: Namespace, say: Callable[[str], None]) -> Iterator[str | None]:
    """Yield the state file. One that nobody has named lasts only until a clean end."""
    path = state_path(options, say)
    if path is None or options.state is not None:
        yield path
        return
    try:
        StateFile(path).close()
    except InvalidInputError as error:
        say(f"This command keeps no state, since {error}.")
        yield None
        return
    try:
        yield path
    finally:
        with suppress(InvalidInputError), closing(StateFile(path)) as file:
            file.delete_if_at_rest()
