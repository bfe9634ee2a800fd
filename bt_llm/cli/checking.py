"""`bt-llm check`."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from bt_llm.cli.inputs import library_for, task_tree
from bt_llm.cli.output import Output
from bt_llm.errors import InvalidInputError
from bt_llm.events import Events
from bt_llm.exchange.text import printable
from bt_llm.language.trees import Tree
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.tree_file import read_arguments
from bt_llm.reasoning.audit import audit
from bt_llm.reasoning.gate.verdict import Report
from bt_llm.reasoning.situation import Situation
from bt_llm.result import Result
from bt_llm.robots.catalog import load_world
from bt_llm.robots.simulator import Simulator
from bt_llm.runtime.belief.knowledge import Knowledge


def check(options: Namespace, output: Output) -> Result:
    """Verify a tree, and print the gate's verdict. With no tree, check the world and its domain."""
    if options.live:
        from bt_llm.cli.ros import check_live  # which imports the engine

        if not (result := check_live(options, output)) or options.file is None:
            return result
    if options.file is None:
        return _check_world(options, output)
    with _gate(options) as verify:
        output.fields |= {"verdict": "refuted", "depends_on": []}
        tree = task_tree(options.file, options)
        report = verify(tree, read_arguments(options.arg, tree))
    output.fields |= {"verdict": report.verdict, "depends_on": report.depends_on}
    if not report:
        raise InvalidInputError(f"{report} (in the world {options.world})")
    for note in report.notes:
        print(printable(note), file=sys.stderr)
    output.write(printable(str(report)) + "\n", None)
    return Result(status="success")


def _check_world(options: Namespace, output: Output) -> Result:
    """Print each finding. Any but a lack of examples is a failure."""
    if options.arg:
        raise InvalidInputError("--arg fills in a tree's parameter, and no tree was given")
    start = Situation.at_start(load_world(options.world, options.domain), Library())
    findings = audit(start.scene, start.belief)
    output.fields["findings"] = [finding._asdict() for finding in findings]
    lines = [finding.message for finding in findings] or ["no mistakes found"]
    output.write("".join(printable(line) + "\n" for line in lines), None)
    if mistakes := sum(finding.kind != "examples" for finding in findings):
        return Result(status="failure", reason=f"likely mistakes in {options.world}: {mistakes}")
    return Result(status="success")


@contextmanager
def _gate(options: Namespace) -> Iterator[Callable[[Tree, Mapping[str, Any]], Report]]:
    """Yield the gate. The simulator's is made with no engine, which is slow to import."""
    if options.robot != "sim":
        from bt_llm.cli.engine import make_engine

        with make_engine(options, None) as engine:
            yield engine.check
        return
    world = load_world(options.world, options.domain)
    robot = Simulator(world, options.seed)
    start = Situation.at_start(world, library_for(options, world), options.planning_time)
    knowledge = Knowledge(start, Events(robot.clock.now), robot.clock)
    knowledge.observe(knowledge.read(robot.observe()))
    yield knowledge.situation().check
