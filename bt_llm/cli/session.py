"""A person at the terminal: stepping through a tree, and the prompt loop."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bt_llm.api import Engine
from bt_llm.cli.output import complain
from bt_llm.cli.signals import terminated
from bt_llm.errors import InvalidInputError, UnreachableError
from bt_llm.language.names import listing
from bt_llm.language.trees import Tree
from bt_llm.result import Result, result_of_error
from bt_llm.view.terminal import TerminalView


class Session:
    def __init__(self, engine: Engine, view: TerminalView, *, step: bool) -> None:
        self._engine = engine
        self._view = view
        self._step = step

    def run(self, task: str | Tree, args: Mapping[str, Any]) -> Result:
        self._stepping, self._ticks = self._step, 0
        try:
            result = self._engine.run(task, args, before_tick=self._before_tick)
        finally:
            self._view.finish()
        if result:
            count = len(result.actions)
            ways = f", by way of: {listing(result.branches)}" if result.branches else ""
            self._view.say(f"success: {count} action{'s' * (count != 1)}{ways}", "bold green")
        for entry in result.undone:
            self._view.say(f"left undone: {entry['what']}", "yellow")
        return result

    def prompt_loop(self) -> Result:
        """The outcome is that of the last instruction that did not succeed, with all actions."""
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  # gives input() a history and line editing
            self._view.say("Type an instruction. 'facts' shows the world, and 'quit' ends.", "dim")
        results = []
        while (line := _read("> " * sys.stdin.isatty())) not in (None, "quit", "exit"):
            if line == "facts":
                self._view.say(", ".join(self._engine.facts()))
            elif line:
                try:
                    results.append(self.run(line, {}))
                except (InvalidInputError, UnreachableError, KeyboardInterrupt) as error:
                    # Without a terminal, nobody is there to decide what comes next.
                    if terminated.is_set() or not sys.stdin.isatty():
                        return self._total([*results, result_of_error(error)])
                    results.append(result_of_error(error))
                complain(results[-1])
        return self._total(results)

    def _total(self, results: list[Result]) -> Result:
        worst = next((result for result in reversed(results) if not result), None)
        if worst is not None and worst.status == "invalid" and any(r.actions for r in results):
            worst = replace(worst, status="failure")  # `invalid` says that nothing has moved
        return replace(
            Result(status="success") if worst is None else worst,
            model_calls=sum(result.model_calls for result in results),
            actions=tuple(action for result in results for action in result.actions),
            replans=tuple(replan for result in results for replan in result.replans),
            facts=self._engine.facts(),
            branches=tuple(branch for result in results for branch in result.branches),
            undone=tuple(what for result in results for what in result.undone),
            may_be_moving=any(result.may_be_moving for result in results[-1:]),
        )

    def _before_tick(self) -> None:
        if self._view.is_asking:  # the keyboard is the question's
            return
        self._ticks += 1
        if not self._stepping or self._ticks == 1:  # the first tick starts no action
            return
        self._view.draw()
        answer: str | None = "?"
        while answer not in ("", "c"):
            answer = _read(f"tick {self._ticks}: Enter steps, c runs on, q stops > ")
            if answer is None or answer.lower() in ("q", "quit", "exit"):
                raise KeyboardInterrupt
        self._stepping = answer != "c"


def _read(prompt: str) -> str | None:
    try:
        return input(prompt).lstrip("\ufeff").strip()
    except EOFError:
        return None
    except UnicodeDecodeError:
        raise InvalidInputError("standard input is not UTF-8 text") from None
    finally:
        if prompt and not sys.stdin.isatty():
            print()
