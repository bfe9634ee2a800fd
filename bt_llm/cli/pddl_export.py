"""`bt-llm show --format pddl`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bt_llm.cli.inputs import library_for, task_tree
from bt_llm.cli.output import Output, write_new_files
from bt_llm.engine.engine import Engine
from bt_llm.errors import InvalidInputError
from bt_llm.exchange.pddl.exporting import Export, Step
from bt_llm.exchange.pddl.goals import final_goals
from bt_llm.language.conditions import Condition
from bt_llm.language.files.documents import read_document
from bt_llm.language.names import short_list
from bt_llm.language.trees.tree_file import read_arguments
from bt_llm.language.worlds import World
from bt_llm.reasoning.situation import Situation
from bt_llm.result import Result
from bt_llm.robots.catalog import load_domain_file, load_world
from bt_llm.robots.simulator import Simulator


def show_pddl(options: Namespace, output: Output) -> Result:
    """Write a domain's PDDL. A world adds a problem, and a tree its goal and the engine's plan."""
    keys, result = _top_keys(options.file), Result(status="success")
    if "skills" in keys:
        export = Export(load_domain_file(Path(options.file)))
        texts = {"domain.pddl": export.texts()["domain.pddl"]}
    elif "things" in keys:
        export = _export_of(load_world(options.file, options.domain))
        texts = export.texts()
    else:
        export, steps, result = _plan(options)
        texts = export.texts(steps if result else None)
    output.fields |= {"caveats": export.caveats, "texts": texts, "text": "\n".join(texts.values())}
    for caveat in export.caveats.values():
        print(f"In PDDL, {caveat}", file=sys.stderr)
    if options.output is None or options.output.lower().endswith(".pddl"):
        if options.output and len(texts) > 1:
            raise InvalidInputError(f"this gives {short_list(texts)}, so name a folder with -o")
        output.write(output.fields["text"], options.output)
    else:
        output.fields["files"] = write_new_files(options.output, texts)
    return result


def _top_keys(file: str) -> set[str]:
    with suppress(InvalidInputError):  # reading it as a tree will say what is wrong
        if isinstance(data := read_document(file, default=".yaml").data, dict):
            return set(data)
    return set()


def _export_of(
    world: World, goals: Sequence[Condition] = (), rules: Sequence[Condition] = ()
) -> Export:
    return Export(world.domain, world, Simulator(world, 0).truth.true, goals, rules)


def _plan(options: Namespace) -> tuple[Export, list[Step], Result]:
    """Run the tree on a simulator without faults, so that the plan is what the engine does."""
    world = replace(load_world(options.world, options.domain), faults=(), changes=())
    tree, start = (
        task_tree(options.file, options),
        Situation.at_start(world, library_for(options, world)),
    )
    tree = start.link(tree, read_arguments(options.arg, tree))
    export = _export_of(world, final_goals(tree, start.scene), tree.keep)
    robot = Simulator(world, 0)
    with Engine(options.world, domain=options.domain, robot=robot, replan="engine") as engine:
        try:
            ran = engine.run(tree)
        except InvalidInputError as error:
            ran = Result(status="failure", reason=str(error))
    steps = [(x["skill"], x["args"]) for x in ran.actions if x["status"] == "success"]
    reason = None if ran else f"there is no plan to export: {ran.reason}"
    return export, steps, Result(status="success" if ran else "failure", reason=reason)
