"""The commands that plan or move a robot, each a thin layer over the engine."""

import os
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from functools import partial

from bt_llm.cli.engine import make_engine, state_of_one_command
from bt_llm.cli.inputs import task_tree, tree_and_arguments
from bt_llm.cli.output import Output, refuse_to_overwrite_inputs
from bt_llm.cli.session import Session
from bt_llm.cli.stepping import ActionStepper, Stepper
from bt_llm.errors import InvalidInputError
from bt_llm.events import Event
from bt_llm.exchange.text import draw_difference, draw_tree
from bt_llm.language.files.documents import SUFFIXES
from bt_llm.language.trees import xml
from bt_llm.language.trees.tree_file import tree_data, tree_json
from bt_llm.result import Result
from bt_llm.robots.catalog import SIMULATORS
from bt_llm.terminal.live import TerminalView
from bt_llm.terminal.questions import Questions


def run(options: Namespace, output: Output) -> Result:
    """Run an instruction or a tree, or with neither prompt for instructions."""
    if options.tree is not None and options.instruction is not None:
        raise InvalidInputError("give an instruction or --tree, not both")
    if (options.instruction or "").endswith((*SUFFIXES, *xml.SUFFIXES)) and os.path.isfile(
        options.instruction
    ):
        raise InvalidInputError(f"{options.instruction} is a file; run a tree with --tree")
    tree, args = tree_and_arguments(options)
    # With --json, not even a robot's own prints may reach standard output.
    with redirect_stdout(sys.stderr if output.as_json else sys.stdout):
        view = TerminalView(sys.stdout, animate=not options.step, pace=options.robot == "sim")
        stepper_type = Stepper if options.robot in SIMULATORS else ActionStepper
        stepper = stepper_type(view) if options.step else None
        questions = Questions(stepper.on_event if stepper else view.on_event)
        new_engine = partial(
            make_engine, options, questions.on_event, answer=questions.ask, log=options.log
        )
        with state_of_one_command(options, view.say) as state, new_engine(state=state) as engine:
            session = Session(engine, view, stepper)
            session.offer_unfinished(keeps_them=options.state is not None)
            task = tree or options.instruction
            return session.prompt_loop() if task is None else session.run(task, args)


def plan(options: Namespace, output: Output) -> Result:
    """Write the verified, expanded tree for an instruction."""
    if options.output is not None:
        folder = os.path.dirname(options.output) or "."
        if not os.path.isdir(folder) or os.path.isdir(options.output):
            raise InvalidInputError(f"cannot write {options.output}: name a file in a folder")
        refuse_to_overwrite_inputs(options.output)
    view = TerminalView(sys.stderr, animate=False, pace=False)
    output.fields["model_calls"] = 0

    def on_event(event: Event) -> None:
        output.fields["model_calls"] += event.kind == "model_request"
        if event.kind == "understood":
            output.fields["understood"] = event.data["text"]
        view.on_event(event)

    old = None if options.amend is None else task_tree(options.amend, options)
    questions = Questions(on_event)
    with make_engine(options, questions.on_event, answer=questions.ask) as engine:
        try:
            tree = engine.plan(options.instruction, amend=old)
        finally:
            view.finish()
        report = engine.check(tree)
    print(draw_difference(old, tree) if old else draw_tree(tree), file=sys.stderr)
    view.say(f"The gate's verdict: {report}")
    output.write(tree_json(tree), options.output)
    output.fields |= {"verdict": report.verdict, "depends_on": report.depends_on}
    output.fields["tree"] = tree_data(tree)
    return Result(status="success")
