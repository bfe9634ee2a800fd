"""What a command prints or writes, and the files that it must not overwrite."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.exchange.text import printable
from bt_llm.language.files.documents import read_document, write_text
from bt_llm.language.files.log_file import is_log
from bt_llm.language.names import short_list
from bt_llm.result import Result


class Output:
    """A command's output. With --json, standard output gets one object and nothing else."""

    def __init__(self, *, as_json: bool) -> None:
        self.as_json = as_json
        self.fields: dict[str, Any] = {}  # what the command adds to the JSON object

    def write(self, text: str, file: str | None) -> None:
        """Write the command's product to the file, or with None print it, unless --json is on."""
        if file is not None:
            write_text(file, text)
        elif not self.as_json:
            print(text, end="", flush=True)

    def say(self, text: str) -> None:
        """Print a message for the user, with control characters escaped."""
        lines = "\n".join(map(printable, text.splitlines()))
        print(lines, file=sys.stderr if self.as_json else sys.stdout, flush=True)

    def print_result(self, result: Result) -> None:
        """Print the result as JSON if that was asked for, and any reason to standard error."""
        if self.as_json:
            print(json.dumps(asdict(result) | self.fields), flush=True)
        print_unless_success(result)


def print_unless_success(result: Result) -> None:
    """Print the status and the reason to standard error, unless all went well."""
    if not result:
        print(printable(f"{result.status}: {result.reason}"), file=sys.stderr)
    if result.question and result.question not in str(result.reason):
        print(printable(result.question), file=sys.stderr)


def new_paths(folder: str, names: Iterable[str]) -> list[str]:
    """Return the paths of these files in a folder, or raise if any of them exists."""
    paths = [os.path.normpath(os.path.join(folder, name)) for name in names]
    if taken := list(filter(os.path.lexists, paths)):
        raise InvalidInputError(f"{short_list(taken)} would be overwritten; name a folder with -o")
    return paths


def write_new_files(folder: str, texts: Mapping[str, str]) -> list[str]:
    """Write each text under its name in a folder, and return the paths. Nothing is overwritten."""
    paths = new_paths(folder, texts)
    try:
        for path in paths:
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    except OSError as error:
        raise InvalidInputError(f"{error.filename}: {error.strerror}") from None
    for path, text in zip(paths, texts.values(), strict=True):
        write_text(path, text)
    return paths


def refuse_to_overwrite_inputs(file: str) -> None:
    """Raise if the file is a log, a world, a domain or bindings, which no output may replace."""
    if is_log(file):
        raise InvalidInputError(f"{file} is a log, and would be overwritten")
    data = None
    with suppress(InvalidInputError):
        data = os.path.isfile(file) and read_document(file, default=".yaml").data
    if isinstance(data, dict) and data.keys() & {"things", "skills", "include", "poses", "state"}:
        what = "a world, a domain, bindings or a state"
        raise InvalidInputError(f"{file} is {what}, and would be overwritten")
