"""The bt-llm command: every outcome becomes a message or one JSON object, and an exit code."""

import gc
import io
import os
import signal
import sys
from pkgutil import resolve_name

from bt_llm.cli.options import parse
from bt_llm.cli.output import Output
from bt_llm.cli.signals import terminate
from bt_llm.errors import Error
from bt_llm.result import result_of_error

# Each is imported when it is called, so that a quick one starts quickly.
_COMMANDS = {
    "run": "commands:run",
    "plan": "commands:plan",
    "check": "checking:check",
    "show": "viewing:show",
    "import": "importing:import_files",
    "mcp": "agents:serve",
    "ui": "viewing:ui",
    "replay": "viewing:replay",
    "eval": "evaluation:evaluate",
    "distill": "distillation:distill",
    "ros-sim": "ros:simulate",
    "ros-serve": "ros:serve",
    "ros-init": "ros:init",
    "ros-teach": "ros:teach",
}
EXIT_CODES = {
    "success": 0,
    "failure": 1,
    "refused": 1,
    "invalid": 2,
    "unreachable": 3,
    "substituted": 4,
    "partial": 5,
    "cancelled": 130,
}


def main() -> int:
    """Set up the process, run the command in sys.argv, and return its exit code."""
    gc.set_threshold(20_000)  # or a tenth of the start goes on collections that find nothing
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, terminate)
    try:
        return execute(sys.argv[1:])
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def execute(argv: list[str]) -> int:
    """Run a command, print its result, and return its exit code."""
    output = Output(as_json="--json" in argv)
    try:
        options = parse(argv)
        result = resolve_name(f"bt_llm.cli.{_COMMANDS[options.command]}")(options, output)
    except (Error, KeyboardInterrupt) as error:
        result = result_of_error(error)
    output.print_result(result)
    return EXIT_CODES[result.status]
