"""The bt-llm command: every outcome becomes a message or one JSON object, and an exit code."""

import io
import os
import signal
import sys

from bt_llm.cli.commands import COMMANDS
from bt_llm.cli.options import parse
from bt_llm.cli.output import Output
from bt_llm.cli.session import terminate
from bt_llm.errors import Error
from bt_llm.result import result_of_error

_EXIT_CODES = {
    "success": 0,
    "failure": 1,
    "refused": 1,
    "invalid": 2,
    "unreachable": 3,
    "substituted": 4,
    "cancelled": 130,
}


def main() -> int:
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
    output = Output(as_json="--json" in argv)
    try:
        options = parse(argv)
        result = COMMANDS[options.command](options, output)
    except (Error, KeyboardInterrupt) as error:
        result = result_of_error(error)
    output.conclude(result)
    return _EXIT_CODES[result.status]
