"""A suite's cases, run one after another into a folder from which a later run resumes."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bt_llm.api import Engine
from bt_llm.bench.report import Outcome, Record
from bt_llm.bench.suites.case import Case
from bt_llm.errors import InvalidInputError, UnreachableError
from bt_llm.events import Event
from bt_llm.language.documents import read_document, write_text
from bt_llm.language.schemas import VERSION
from bt_llm.language.tree_file import tree_data
from bt_llm.llm.choice import LazyModel
from bt_llm.result import Result, result_of_error

_RUNNING_SECONDS = 60  # apart from the model's, after which a tree is taken to be endless


class Evaluation:
    def __init__(self, folder: Path, settings: Mapping[str, Any], model: LazyModel) -> None:
        """`settings` has all that its cases share, and under "engine" the engine's keywords."""
        self._folder = folder
        self._settings = {"version": VERSION, **settings}
        self._model = model

    def records(self, cases: Sequence[Case]) -> Iterator[tuple[Record, bool]]:
        """Each with whether it is from an earlier run."""
        self._claim_folder()
        for case in cases:
            file, digest = self._file(case, "result.json"), _digest(case)
            if record := _saved(file, digest):
                yield record, True
            else:
                record = self._run(case)
                _write(file, {"version": VERSION, "digest": digest, "record": asdict(record)})
                yield record, False

    def conclude(self, results: Mapping[str, Any], table: str) -> None:
        _write(self._folder / "results.json", {**self._settings, **results})
        write_text(self._folder / "table.md", table)

    def _claim_folder(self) -> None:
        """One in which no case has ended is free, so that a mistyped option costs nothing."""
        folder, file = self._folder, self._folder / "settings.json"
        earlier = read_document(file, default=".json").data if file.exists() else None
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidInputError(f"cannot write {folder}: {error.strerror}") from None
        if not (isinstance(earlier, dict) and "suite" in earlier) and any(folder.iterdir()):
            raise InvalidInputError(f"{folder} holds other files; name another with --out")
        if earlier != self._settings and any(folder.glob("case-*.result.json")):
            changed = ", ".join(k for k, v in self._settings.items() if (earlier or {}).get(k) != v)
            raise InvalidInputError(
                f"{folder} holds a run with other settings ({changed}); name another with --out"
            )
        _write(file, self._settings)

    def _file(self, case: Case, suffix: str) -> Path:
        return self._folder / f"case-{case.name}.{suffix}"

    def _run(self, case: Case) -> Record:
        _write(world := self._file(case, "world.json"), case.world)
        meter = _Meter()
        with Engine(
            world,
            model=self._model,
            robot=case.robot if isinstance(case.robot, str) else case.robot(),
            seed=case.seed,
            log=self._file(case, "log.jsonl"),
            on_event=meter.hear,
            **self._settings["engine"],
        ) as engine:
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
        return Record(
            name=case.name,
            group=case.group,
            instruction=case.instruction,
            label=case.label,
            doubt=case.doubt,
            outcome=_outcome(case, result),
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
        )


class _Meter:
    def __init__(self) -> None:
        self.replies: list[str] = []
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

    def hear(self, event: Event) -> None:
        if event.kind == "model_request":
            self._running_since = None
        elif event.kind == "model_reply":
            self._running_since = time.monotonic()
            self.replies.append(event.data["text"])
            self.tokens_read += event.data["tokens"][0]
            self.tokens_written += event.data["tokens"][1]
        elif event.kind == "action" and self.first_action is None:
            self.first_action = self.seconds


def _outcome(case: Case, result: Result) -> Outcome:
    if case.is_right(result):
        return "right"
    if result or result.actions:
        return "wrong_move"
    return "refused" if result.status == "refused" else "no_plan"


def _saved(file: Path, digest: str) -> Record | None:
    with suppress(InvalidInputError, KeyError, TypeError):
        if (saved := read_document(file, default=".json").data)["digest"] == digest:
            return Record(**saved["record"])
    return None


def _digest(case: Case) -> str:
    """A case that has been edited is run again."""
    tree = case.tree and tree_data(case.tree)
    parts = [case.group, case.instruction, case.world, case.label, case.doubt, tree]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _write(file: Path, data: Mapping[str, Any]) -> None:
    write_text(file, json.dumps(data, indent=1) + "\n")
