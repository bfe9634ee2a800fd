"""The engine and the tree that a command's options stand for."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from bt_llm.engine.engine import Engine
from bt_llm.errors import InvalidInputError
from bt_llm.events import Event
from bt_llm.language.trees import Tree
from bt_llm.language.trees.tree_file import load_tree, read_arguments
from bt_llm.runtime.execution.approval import Proposal
from bt_llm.runtime.robot import Robot


def make_engine(
    options: Namespace,
    on_event: Callable[[Event], None] | None,
    approve: Callable[[Proposal], bool] | None = None,
    answer: Callable[[str], str | None] | None = None,
    log: str | None = None,
    robot: Robot | None = None,
    robot_options: dict[str, Any] | None = None,
) -> Engine:
    """Return the engine that the options describe. A `robot` given here overrules --robot."""
    if options.robot == "ros" and not robot_options:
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
    )


def tree_and_arguments(options: Namespace) -> tuple[Tree | None, dict[str, Any]]:
    """Return the tree that --tree names, if any, and the values of --arg."""
    if options.tree is not None:
        return (tree := load_tree(options.tree)), read_arguments(options.arg, tree)
    if options.arg:
        raise InvalidInputError("--arg fills in a parameter of the tree that --tree names")
    return None, {}
