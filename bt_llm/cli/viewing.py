"""The commands that show a tree or a run: show, replay and ui."""

import os
import sys
import threading
import webbrowser
from argparse import Namespace
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from bt_llm.cli.engine import make_engine, state_of_one_command
from bt_llm.cli.inputs import library_for, tree_and_arguments
from bt_llm.cli.output import Output, refuse_to_overwrite_inputs
from bt_llm.cli.signals import terminate_on_hangup
from bt_llm.errors import InvalidInputError, require_extra
from bt_llm.events import Event
from bt_llm.exchange.exports import export
from bt_llm.language.files.log_file import load_sessions
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.tree_file import load_tree
from bt_llm.reasoning.situation import Situation
from bt_llm.result import Result
from bt_llm.robots.catalog import SIMULATORS, load_world
from bt_llm.robots.simulator import Simulator
from bt_llm.terminal.live import TerminalView
from bt_llm.web.attached import Attached
from bt_llm.web.controller import Controller
from bt_llm.web.document import page_html
from bt_llm.web.records import record_of
from bt_llm.web.server import PageServer
from bt_llm_ros import ros_imports

_FORMAT_OF_SUFFIX = {
    ".txt": "text",
    ".svg": "svg",
    ".mmd": "mermaid",
    ".dot": "dot",
    ".gv": "dot",
    ".xml": "xml",
    ".pddl": "pddl",
}
_MALFORMED_EVENT = (
    InvalidInputError,
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    AssertionError,
)


def show(options: Namespace, output: Output) -> Result:
    """Draw a tree as text, SVG, Mermaid or dot, or export it as XML or PDDL."""
    _check_target(options.output, options.file, "tree")
    if (chosen := options.format or _format_of(options.output or "")) == "pddl":
        require_extra("pddl", "unified_planning", "PDDL")
        from bt_llm.cli.pddl_export import show_pddl

        return show_pddl(options, output)
    library = Library()
    if options.subtrees:  # of which those in XML need the domain
        library = library_for(options, load_world(options.world, options.domain))
    text, caveats = export(load_tree(options.file), chosen, library)
    if chosen == "xml":
        output.fields["caveats"] = caveats
    for caveat in caveats.values():
        print(f"In XML, {caveat}", file=sys.stderr)
    output.write(text, options.output)
    output.fields["text"] = text
    return Result(status="success")


def replay(options: Namespace, output: Output) -> Result:
    """Show a log in a served page, or write that page, or print the run as text."""
    sessions = load_sessions(options.file)
    _check_target(options.output, options.file, "log")
    output.fields["recorded"] = [e.data for each in sessions for e in each if e.kind == "result"]
    if options.text and options.output is not None:
        raise InvalidInputError("--text prints the run, and -o writes its page; give one of them")
    as_text = options.text or (output.as_json and options.output is None)
    view = TerminalView(sys.stderr if output.as_json else sys.stdout, animate=False, pace=False)
    events = (event for session in sessions for event in _with_ending(session))
    records = []
    for number, event in enumerate(events, 1):
        try:
            _print(event, view) if as_text else records.append(record_of(event))
        except _MALFORMED_EVENT:
            raise InvalidInputError(f"{options.file}: event {number} fits no tree") from None
    if options.output is not None:
        output.write(page_html(records), None if options.output == "-" else options.output)
    elif not as_text:
        with PageServer(options.port, page_html(records)) as server:
            _serve(server, options, output)
    return Result(status="success")


def ui(options: Namespace, output: Output) -> Result:
    """Serve the live page until Ctrl-C, and return the last task's result."""
    if options.attach:
        return _attach(options, output)
    with state_of_one_command(options, output.say) as state:
        return _drive(options, output, state)


def _attach(options: Namespace, output: Output) -> Result:
    with ros_imports():
        from bt_llm_ros.server.watcher import Watcher
    with (
        closing(Watcher(options.attach, options.ros_args)) as watcher,
        closing(Attached(watcher)) as feed,
        PageServer(options.port, page_html(), feed) as server,
    ):
        _serve(server, options, output)
    return Result(status="success")


def _drive(options: Namespace, output: Output, state: str | None) -> Result:
    tree, args = tree_and_arguments(options)
    world = load_world(options.world, options.domain)
    simulator = Simulator(world, options.seed) if options.robot == "sim" else None
    start = Situation.at_start(world, library_for(options, world))
    is_simulated = options.robot in SIMULATORS
    controller = Controller(
        partial(make_engine, options, robot=simulator, state=state),
        start if is_simulated else start.without_robot_location(),
        simulator,
        is_simulated=is_simulated,
        log=options.log,
    )
    with closing(controller), PageServer(options.port, page_html(), controller) as server:
        if tree:
            controller.begin(tree, args)
        _serve(server, options, output)
    return controller.result


def _format_of(file: str) -> str:
    suffix = Path(file).suffix.lower() or ".txt"
    if suffix not in _FORMAT_OF_SUFFIX:
        known = ", ".join(_FORMAT_OF_SUFFIX)
        raise InvalidInputError(f"{file}: the suffixes are {known}; for another, give --format")
    return _FORMAT_OF_SUFFIX[suffix]


def _with_ending(events: list[Event]) -> list[Event]:
    """Return a session's events, with a result added if it was killed before it had one."""
    kinds = [event.kind for event in events if event.kind != "notice"]
    if kinds[-1:] == ["result"]:
        return events
    ending = {"status": "unknown", "reason": "the log ends before the run did"}
    return [*events, Event("result", events[-1].time if events else 0, ending)]


def _print(event: Event, view: TerminalView) -> None:
    if event.kind == "appended":
        view.say("A later session was added to the log:", "bold")
    view.on_event(event)
    if event.kind == "result":
        view.finish()
        view.say(": ".join(filter(None, [event.data["status"], event.data["reason"]])))
        view.ending(event.data)


def _serve(server: PageServer, options: Namespace, output: Output) -> None:
    terminate_on_hangup()
    with suppress(KeyboardInterrupt):
        output.say(f"The page is at {server.url}\nCtrl-C ends it.")
        if not options.no_browser and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()


def _check_target(target: str | None, source: str, kind: str) -> None:
    """Raise if writing `target` would overwrite the source, or a file of another format."""
    if target and all(map(os.path.exists, (target, source))) and os.path.samefile(target, source):
        raise InvalidInputError(f"{target}: the drawing would overwrite the {kind} itself")
    if target is not None:
        refuse_to_overwrite_inputs(target)
