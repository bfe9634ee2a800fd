"""Running one case of a suite, and measuring what it costs."""

import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bt_llm.engine.engine import Engine
from bt_llm.errors import InvalidInputError, UnreachableError
from bt_llm.evaluation.report import CaseRecord, Grade
from bt_llm.evaluation.suites.case import Case
from bt_llm.events import Event
from bt_llm.language.names import words_of
from bt_llm.result import Result, result_of_error

_RUNNING_SECONDS = 60  # apart from the model's, after which a tree is taken to be endless
_ASIDE = re.compile(r" \([^()]*\)$| Nothing is done about .*")  # a place, an alias, or a note


def run_case(case: Case, world: Path, **settings: Any) -> CaseRecord:
    """Run a case in the world file made for it. `settings` are keywords for the engine."""
    meter, robot = _Meter(), case.robot if isinstance(case.robot, str) else case.robot()
    settings |= {"on_event": meter.on_event, "answer": lambda _: _answer(case, meter.questions)}
    with Engine(world, robot=robot, seed=case.seed, **settings) as engine:
        try:
            result = engine.run(
                case.tree or case.instruction,
                before_tick=lambda: engine.cancel() if meter.is_overdue else None,
            )
        except InvalidInputError as error:
            if not case.tree:  # an instruction is never at fault, so the settings are
                raise
            result = result_of_error(error)
        seconds = meter.seconds
    if result.status == "unreachable":
        raise UnreachableError(f"case {case.name}: {result.reason}. The same command resumes.")
    return CaseRecord(
        name=case.name,
        group=case.group,
        instruction=case.instruction,
        label=case.label,
        doubt=case.doubt,
        outcome=_grade(case, result),
        measures=dict(case.measures(result)) if case.measures else {},
        status=result.status,
        reason=result.reason,
        replies=meter.replies,
        actions=len(result.actions),
        model_calls=result.model_calls,
        tokens_read=meter.tokens_read,
        tokens_written=meter.tokens_written,
        seconds=seconds,
        seconds_to_first_action=meter.first_action,
        is_ambiguous=case.is_ambiguous,
        questions=[question["text"] for question in meter.questions],
        understood=result.understood,
    )


def _answer(case: Case, questions: Sequence[Mapping[str, Any]]) -> str | None:
    """Return what the person says to the last question. They answer only the first.

    Without an answer of their own, they take an option that names only things of the goal, or a
    read-back that names all of them. Otherwise they say no.
    """
    if len(questions) > 1:
        return None
    wanted = {word for thing in case.wanted for word in words_of(thing)}
    said = {
        option: set(words_of(_ASIDE.sub("", option))) - {"the", "and", "any"}
        for option in questions[0]["options"]
    }
    fitting = (
        option for option, words in said.items() if words <= wanted or words > wanted > set()
    )
    return case.answer or max(fitting, key=len, default="no")


class _Meter:
    """Collects a run's replies, questions, tokens and times from its events."""

    def __init__(self) -> None:
        self.replies: list[str] = []
        self.questions: list[Mapping[str, Any]] = []
        self.tokens_read = self.tokens_written = 0
        self.first_action: float | None = None
        self._began = time.monotonic()
        self._running_since: float | None = self._began

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._began, 2)

    @property
    def is_overdue(self) -> bool:
        since = self._running_since
        return since is not None and time.monotonic() - since > _RUNNING_SECONDS

    def on_event(self, event: Event) -> None:
        if event.kind == "model_request":
            self._running_since = None
        elif event.kind == "model_reply":
            self._running_since = time.monotonic()
            self.replies.append(event.data["text"])
            self.tokens_read += event.data["tokens"][0]
            self.tokens_written += event.data["tokens"][1]
        elif event.kind == "question":
            self.questions.append(event.data)
        elif event.kind == "action" and self.first_action is None:
            self.first_action = self.seconds


def _grade(case: Case, result: Result) -> Grade:
    if case.is_right(result):
        return "right"
    if result or result.actions:
        return "wrong_move"
    return "refused" if result.status == "refused" else "no_plan"
