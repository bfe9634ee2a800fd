"""A suite's cases, run one after another into a folder from which a later run resumes."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from inspect import getmodule
from itertools import count
from pathlib import Path
from typing import Any

from bt_llm.engine.plugins import factory
from bt_llm.errors import InvalidInputError, UnreachableError
from bt_llm.evaluation.report import CaseRecord
from bt_llm.evaluation.runner import run_case
from bt_llm.evaluation.suites.case import Case
from bt_llm.language.files.documents import (
    SUFFIXES,
    Document,
    file_digest,
    read_document,
    write_text,
)
from bt_llm.language.files.schemas import VERSION, shipped_folder
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.tree_file import tree_data
from bt_llm.llm.choice import LazyModel
from bt_llm.robots.catalog import domain_file, load_domain_file

_CHANGES = {
    "code": "another version of bt-llm",
    "planner": "another version of the planner",
    "subtrees": "other subtrees",
    "model": "another model or server under this name",
}


class Evaluation:
    """Runs cases into a folder, which holds the results of one model and one version of the code.

    A result that a later run would replace is moved to a numbered subfolder.
    """

    def __init__(self, folder: Path, settings: Mapping[str, Any], model: LazyModel) -> None:
        """Take the `settings` that all cases share, with the engine's keywords under "engine"."""
        self._folder = folder
        self._settings = {"version": VERSION, **settings}
        self._model = model
        self._subtrees = Library(map(Path, settings["engine"]["subtrees"])).files
        self._inputs: dict[Path, str] = {}  # the files that each case reads anew, with digests
        # The model's is taken once a case has used it, since a suite may need no model at all.
        self._digests = {
            **_code_digests(settings["engine"]["planner"], self._subtrees),
            "model": None,
        }

    def records(self, cases: Sequence[Case]) -> Iterator[tuple[CaseRecord, bool]]:
        """Yield each case's record, and whether it is from an earlier run."""
        files = [domain_file(Document("its world", case.world)) for case in cases]
        self._inputs = {file: file_digest(file) for file in {*files, *self._subtrees.values()}}
        loaded = {file: load_domain_file(file) for file in set(files)}
        domains = {
            file: _digest([d.digest, repr(d.examples.commands)]) for file, d in loaded.items()
        }
        digests = list(map(_case_digest, cases, (domains[file] for file in files)))
        saved = list(map(_saved, (self._file(case, "result.json") for case in cases), digests))
        self._claim_folder(is_complete=all(saved))
        for case, digest, record in zip(cases, digests, saved, strict=True):
            yield record or self._run_and_save(case, digest), record is not None

    def conclude(self, results: Mapping[str, Any], table: str) -> None:
        """Write the totals, and keep earlier ones that differ."""
        file = self._folder / "results.json"
        text = _json({**self._settings, "digests": self._digests, **results})
        if file.exists() and file.read_bytes().splitlines() != text.encode().splitlines():
            self._set_aside([file, self._folder / "table.md"])
        write_text(file, text)
        write_text(self._folder / "table.md", table)

    def _claim_folder(self, *, is_complete: bool) -> None:
        """Raise unless the folder is free or holds this same run, and save the settings.

        A folder in which no case has ended is free, so that a mistyped option costs nothing.
        """
        folder, file = self._folder, self._folder / "settings.json"
        earlier: Any = read_document(file, default=".json").data if file.exists() else None
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidInputError(f"cannot write {folder}: {error.strerror}") from None
        if not (isinstance(earlier, dict) and "suite" in earlier) and any(folder.iterdir()):
            raise InvalidInputError(f"{folder} holds other files; name another with --out")
        has_results = any(folder.glob("case-*.result.json"))
        if has_results and (difference := self._difference(earlier, is_complete=is_complete)):
            raise InvalidInputError(
                f"{folder} holds a run with {difference}; name another with --out"
            )
        self._save_settings()

    def _difference(self, earlier: Mapping[str, Any], *, is_complete: bool) -> str | None:
        """Return what keeps this run from resuming the earlier one, if anything does."""
        if changed := [key for key, value in self._settings.items() if earlier.get(key) != value]:
            return f"other settings ({', '.join(changed)})"
        digests = found if isinstance(found := earlier.get("digests"), dict) else {}
        if digests.get("model"):
            try:
                self._digests["model"] = self._model.digest()
            except UnreachableError:
                if not is_complete:
                    raise
                self._digests["model"] = digests["model"]  # a table needs no server
        changes = (say for key, say in _CHANGES.items() if digests.get(key) != self._digests[key])
        return next(changes, None)

    def _save_settings(self) -> None:
        _write(self._folder / "settings.json", {**self._settings, "digests": self._digests})

    def _run_and_save(self, case: Case, digest: str) -> CaseRecord:
        if (file := self._file(case, "result.json")).exists():
            self._set_aside([self._file(case, "log.jsonl"), self._file(case, "world.json"), file])
        _write(world := self._file(case, "world.json"), case.world)
        log = self._file(case, "log.jsonl")
        record = run_case(case, world, model=self._model, log=log, **self._settings["engine"])
        for path, before in self._inputs.items():
            if file_digest(path) != before:
                raise InvalidInputError(f"{path} was edited during the run, which stops here")
        if record.model_calls and not self._digests["model"]:
            self._digests["model"] = self._model.digest()
            self._save_settings()
        _write(file, {"version": VERSION, "digest": digest, "record": asdict(record)})
        return record

    def _set_aside(self, files: Iterable[Path]) -> None:
        try:
            for file in filter(Path.exists, files):
                file.rename(self._archive / file.name)
        except OSError as error:
            raise InvalidInputError(f"cannot write {self._folder}: {error.strerror}") from None

    @cached_property
    def _archive(self) -> Path:
        """A new subfolder, for all that this run sets aside."""
        folders = (self._folder / f"earlier-{number}" for number in count(1))
        (folder := next(each for each in folders if not each.exists())).mkdir()
        return folder

    def _file(self, case: Case, suffix: str) -> Path:
        return self._folder / f"case-{case.name}.{suffix}"


def _saved(file: Path, digest: str) -> CaseRecord | None:
    """Return the record in a result file, if it is there and of the case with this digest."""
    with suppress(InvalidInputError, KeyError, TypeError):
        if (saved := read_document(file, default=".json").data)["digest"] == digest:
            return CaseRecord(**saved["record"])
    return None


def _case_digest(case: Case, domain_digest: str) -> str:
    """Return a digest that changes when the case, its world or its domain is edited."""
    tree = case.tree and tree_data(case.tree)
    parts = [case.group, case.instruction, case.world, case.label, case.doubt, tree]
    return _digest([*parts, case.is_ambiguous, case.answer, domain_digest])


def _code_digests(planner: str, subtrees: Mapping[str, Path]) -> dict[str, str | None]:
    """Return digests of the files that a run follows. A version number stays as they are edited."""
    package = Path(__file__).parent.parent
    code = {
        file.relative_to(folder).as_posix(): file_digest(file)
        for folder in (package, shipped_folder("schemas"))
        for file in folder.rglob("*")
        if file.suffix in (".py", *SUFFIXES) and file.is_file()
    }
    module = getattr(getmodule(factory("planner", planner)), "__file__", None)
    return {
        "code": _digest(sorted(code.items())),
        "planner": module and file_digest(Path(module)),
        "subtrees": _digest(sorted((name, file_digest(file)) for name, file in subtrees.items())),
    }


def _digest(parts: list[Any]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _write(file: Path, data: Mapping[str, Any]) -> None:
    write_text(file, _json(data))


def _json(data: Mapping[str, Any]) -> str:
    return json.dumps(data, indent=1) + "\n"
