"""The commands, each a thin layer over the engine."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from functools import partial
from typing import Any

from bt_llm.api import Engine
from bt_llm.cli.output import Output
from bt_llm.cli.session import Session
from bt_llm.errors import InvalidInputError
from bt_llm.events import Event
from bt_llm.language.documents import parse_json, read_document
from bt_llm.language.log_file import load_log
from bt_llm.language.names import normal
from bt_llm.language.tree_file import load_tree, tree_data, tree_json
from bt_llm.language.trees import Tree
from bt_llm.result import Result
from bt_llm.robots.catalog import DEFAULT_WORLD, load_world
from bt_llm.runtime.approval import Proposal
from bt_llm.view.question import answer_at_the_terminal
from bt_llm.view.terminal import TerminalView
from bt_llm.view.text import draw_difference, draw_tree, harmless
from bt_llm_ros import ros_imports

_MAX_SPEED = 10_000
_SERVED_APPROVAL_SECONDS = 300  # or a client that has gone would block the node for good


def run(options: Namespace, output: Output) -> Result:
    if options.tree is not None and options.instruction is not None:
        raise InvalidInputError("give an instruction or --tree, not both")
    if options.arg and options.tree is None:
        raise InvalidInputError("--arg fills in a parameter of the tree that --tree names")
    tree = None if options.tree is None else load_tree(options.tree)
    args = _arguments(options.arg, tree) if tree else {}
    # With --json, not even a robot's own prints may reach standard output.
    with redirect_stdout(sys.stderr if output.as_json else sys.stdout):
        view = TerminalView(sys.stdout, animate=not options.step, pace=options.robot == "sim")
        with _engine(options, view.on_event) as engine:
            session = Session(engine, view, step=options.step)
            task = tree or options.instruction
            return session.prompt_loop() if task is None else session.run(task, args)


def plan(options: Namespace, output: Output) -> Result:
    if options.output is not None:
        folder = os.path.dirname(options.output) or "."
        if not os.path.isdir(folder) or os.path.isdir(options.output):
            raise InvalidInputError(f"cannot write {options.output}: name a file in a folder")
        _spare_other_formats(options.output)
    view = TerminalView(sys.stderr, animate=False, pace=False)
    output.fields["model_calls"] = 0

    def on_event(event: Event) -> None:
        output.fields["model_calls"] += event.kind == "model_request"
        view.on_event(event)

    old = None if options.amend is None else load_tree(options.amend)
    with _engine(options, on_event) as engine:
        tree = engine.plan(options.instruction, amend=old)
        report = engine.check(tree)
    print(draw_difference(old, tree) if old else draw_tree(tree), file=sys.stderr)
    view.say(f"The gate's verdict: {report}")
    output.deliver(tree_json(tree), options.output)
    output.fields |= {"verdict": report.verdict, "depends_on": report.depends_on}
    output.fields["tree"] = tree_data(tree)
    return Result(status="success")


def check(options: Namespace, output: Output) -> Result:
    with _engine(options, None) as engine:
        output.fields |= {"verdict": "refuted", "depends_on": []}
        tree = load_tree(options.file)
        report = engine.check(tree, _arguments(options.arg, tree))
    output.fields |= {"verdict": report.verdict, "depends_on": report.depends_on}
    if report.verdict == "refuted":
        raise InvalidInputError(str(report))
    for note in report.notes:
        print(harmless(note), file=sys.stderr)
    output.deliver(harmless(str(report)) + "\n", None)
    return Result(status="success")


def show(options: Namespace, output: Output) -> Result:
    text = draw_tree(load_tree(options.file)) + "\n"
    target = options.output
    if target is not None and os.path.exists(target) and os.path.samefile(target, options.file):
        raise InvalidInputError(f"{target}: the drawing would overwrite the tree itself")
    if target is not None:
        _spare_other_formats(target)
    output.deliver(text, target)
    output.fields["text"] = text
    return Result(status="success")


def replay(options: Namespace, output: Output) -> Result:
    events = load_log(options.file)
    view = TerminalView(sys.stderr if output.as_json else sys.stdout, animate=False, pace=False)
    output.fields["recorded"] = [event.data for event in events if event.kind == "result"]
    for number, event in enumerate(events, 1):
        try:
            view.on_event(event)
        except (LookupError, TypeError, AttributeError, ValueError, AssertionError):
            raise InvalidInputError(f"{options.file}: event {number} fits no tree") from None
        if event.kind == "result":
            view.finish()
            view.say(": ".join(filter(None, [event.data["status"], event.data["reason"]])))
    if not events or events[-1].kind != "result":
        view.finish()
        view.say("The log ends before the run did.")
    return Result(status="success")


def evaluate(options: Namespace, output: Output) -> Result:
    from bt_llm.bench import faults

    if not 0 < options.episodes <= faults.MAX_EPISODES:
        raise InvalidInputError(f"--episodes takes a number from 1 to {faults.MAX_EPISODES:,}")
    if options.world != DEFAULT_WORLD or options.domain or options.robot == "ros":
        raise InvalidInputError(
            "this suite makes its own worlds, so it takes no --world, --domain or ROS robot"
        )
    scores = faults.evaluate(
        range(options.seed, options.seed + options.episodes),
        [options.replan] if options.replan else faults.MODES,
        robot=options.robot,
        model=options.model,
        base_url=options.base_url,
        model_timeout=options.model_timeout,
    )
    output.deliver(faults.table(scores), None)
    output.fields["scores"] = {mode: asdict(score) for mode, score in scores.items()}
    return Result(status="success")


def ros_sim(options: Namespace, output: Output) -> Result:
    if not 0 < options.speed <= _MAX_SPEED:
        raise InvalidInputError(f"--speed takes a number above 0, up to {_MAX_SPEED:,}")
    world = load_world(options.world, options.domain)
    with ros_imports():
        from bt_llm_ros.commands import simulate
    settings = {"seed": options.seed, "speed": options.speed, "say": output.say}
    facts = simulate(world, options.bindings, options.ros_args, **settings)
    return Result(status="success", facts=tuple(facts))


def ros_serve(options: Namespace, output: Output) -> Result:
    with ros_imports():
        from bt_llm_ros.commands import serve
    if options.approval_timeout is None:
        options.approval_timeout = _SERVED_APPROVAL_SECONDS
    facts = serve(partial(_engine, options), options.bindings, options.ros_args, output.say)
    return Result(status="success", facts=facts)


COMMANDS = {
    "run": run,
    "plan": plan,
    "check": check,
    "show": show,
    "replay": replay,
    "eval": evaluate,
    "ros-sim": ros_sim,
    "ros-serve": ros_serve,
}


def _engine(
    options: Namespace,
    on_event: Callable[[Event], None] | None,
    approve: Callable[[Proposal], bool] | None = None,
    robot_options: dict[str, Any] | None = None,
) -> Engine:
    if options.robot == "ros" and not robot_options:
        robot_options = {"bindings": options.bindings, "ros_args": options.ros_args}
    return Engine(
        options.world,
        domain=options.domain,
        robot=options.robot,
        robot_options=robot_options,
        model=options.model,
        base_url=options.base_url,
        model_timeout=options.model_timeout,
        planner=options.planner,
        replan=options.replan or "auto",
        approve=options.yes or approve,
        answer=None if options.command == "ros-serve" else answer_at_the_terminal,
        trusted_skills=[n.strip() for names in options.trusted_skills for n in names.split(",")],
        approval_timeout=options.approval_timeout,
        subtrees=options.subtrees,
        seed=options.seed,
        log=getattr(options, "log", None),
        on_event=on_event,
    )


def _spare_other_formats(file: str) -> None:
    data = None
    with suppress(InvalidInputError):
        data = os.path.isfile(file) and read_document(file, default=".yaml").data
    if isinstance(data, dict) and data.keys() & {"things", "skills", "include", "poses"}:
        raise InvalidInputError(
            f"{file} is a world, a domain or bindings, and would be overwritten"
        )


def _arguments(pairs: list[str], tree: Tree) -> dict[str, Any]:
    args = {}
    for pair in pairs:
        spelling, equals, text = pair.partition("=")
        name = normal(spelling)
        if not equals or name in args:
            raise InvalidInputError(f"--arg {pair}: give each parameter once, as NAME=VALUE")
        kind = tree.params.get(name, "")
        is_text = isinstance(kind, str) or kind.get("type") == "string" or "kind_of" in kind
        args[name] = text if is_text else parse_json(text, f"--arg {name}").data
    return args
