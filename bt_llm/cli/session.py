"""A person at the terminal: one run, or the prompt loop."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bt_llm.cli.output import print_unless_success
from bt_llm.cli.signals import terminated
from bt_llm.cli.stepping import Stepper, read_line
from bt_llm.engine.engine import Engine
from bt_llm.errors import InvalidInputError, UnreachableError
from bt_llm.language.names import short_list
from bt_llm.language.trees import Tree
from bt_llm.result import Cancelled, Result, event_data, result_of_error
from bt_llm.terminal.live import TerminalView


class Session:
    """Runs tasks on one engine, and shows them in the terminal."""

    def __init__(self, engine: Engine, view: TerminalView, stepper: Stepper | None) -> None:
        self._engine = engine
        self._view = view
        self._stepper = stepper

    def run(self, task: str | Tree, args: Mapping[str, Any]) -> Result:
        """Run one instruction or tree, drawn live, and return its result."""
        before_tick = self._stepper.start(self._engine) if self._stepper else None
        try:
            result = self._engine.run(task, args, before_tick=before_tick)
        except Cancelled as stop:
            self._show_ending(stop.result)
            raise
        finally:
            self._view.finish()
        self._show_ending(result)
        return result

    def offer_unfinished(self, *, keeps_them: bool) -> None:
        """Ask about each task that the state has kept, and run those that are approved.

        `keeps_them` is for when nobody can be asked.
        """
        queue = self._engine.queue
        if len(queue) and not sys.stdin.isatty():
            tasks = queue.tasks(len(queue))
            texts = short_list(task.text for task in tasks)
            self._view.say(f"With no terminal to ask on, this is not resumed: {texts}", "yellow")
            for task in () if keeps_them else tasks:
                queue.cancel(task.id)
            return
        while len(queue) and (ended := queue.run_next()):
            self._show_ending(ended[1])
            print_unless_success(ended[1])

    def _show_ending(self, result: Result) -> None:
        self._view.finish()
        if result:
            actions = "1 action" if len(result.actions) == 1 else f"{len(result.actions)} actions"
            ways = f", by way of: {short_list(result.branches)}" if result.branches else ""
            self._view.say(f"success: {actions}{ways}", "bold green")
        self._view.ending(event_data(result))

    def prompt_loop(self) -> Result:
        """Run each instruction of standard input, and return their combined result."""
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  # gives input() a history and line editing
            self._view.say("Type an instruction. 'facts' shows the world, and 'quit' ends.", "dim")
        results, prompt = [], "> " if sys.stdin.isatty() else ""
        while (line := read_line(prompt)) not in (None, "quit", "exit"):
            if line == "facts":
                self._view.say(", ".join(self._engine.facts()))
            elif line:
                try:
                    results.append(self.run(line, {}))
                except (InvalidInputError, UnreachableError, KeyboardInterrupt) as error:
                    results.append(result_of_error(error))
                    # Without a terminal, nobody is there to decide what comes next.
                    if terminated.is_set() or not sys.stdin.isatty():
                        break
                print_unless_success(results[-1])
        return self._combined(results)

    def _combined(self, results: list[Result]) -> Result:
        """Return the last result that is no success, if any, with the actions and costs of all."""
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
            left=tuple(what for result in results for what in result.left),
            assumed=tuple(fact for result in results for fact in result.assumed),
            may_be_moving=any(result.may_be_moving for result in results[-1:]),
        )
