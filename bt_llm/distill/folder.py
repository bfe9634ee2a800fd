"""The stages of a distillation, in a folder from which each can be resumed."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tqdm import tqdm

from bt_llm.distill.card import card
from bt_llm.distill.examples.dataset import make_dataset
from bt_llm.distill.examples.sandbox import Sandbox
from bt_llm.distill.teacher import Teacher
from bt_llm.errors import InvalidInputError
from bt_llm.language.domains import Domain
from bt_llm.language.files.documents import prefix_errors, read_json_lines, write_text
from bt_llm.language.files.schemas import VERSION, validate
from bt_llm.llm.choice import LazyModel, Say
from bt_llm.llm.embedded.convert import convert
from bt_llm.llm.embedded.distilled import MANIFEST, read_manifest, write_manifest
from bt_llm.llm.embedded.prompts import template_switches
from bt_llm.llm.model import Model

_MAX_DATA_BYTES = 2_000_000_000


def require_training_extra() -> None:
    """Raise unless the packages for training are installed."""
    if not all(map(find_spec, ("peft", "torch", "transformers"))):
        raise InvalidInputError(
            "training needs an extra: pip install 'bt-llm[distill]'. --stage data does not"
        )


class Distillation:
    """The folder that --out names. Its `manifest` records each stage that is done."""

    def __init__(self, path: Path, domain: Domain, say: Say) -> None:
        self._path, self._domain, self._say = path, domain, say
        self._subject = {"domain": domain.name, "digest": domain.digest}
        self.manifest = read_manifest(path) if (path / MANIFEST).exists() else {}
        if not domain.examples.things:
            raise InvalidInputError("distill needs the domain's `examples`, with things and facts")
        if not self.manifest and path.exists() and (path.is_file() or any(path.iterdir())):
            raise InvalidInputError(f"{path} holds other files; name another with --out")
        if self.has_data and self.manifest["distilled_for"]["digest"] != domain.digest:
            raise InvalidInputError(
                f"{path} holds data for another domain, or for this one before it was changed; "
                "name another with --out"
            )

    @property
    def has_data(self) -> bool:
        """Whether the stage that makes the examples has finished."""
        return "counts" in self.manifest

    def make_data(self, model: Model, teacher: str, examples: int, seed: int) -> int:
        """Write the examples, unless they are there, and return the calls made to the teacher."""
        settings = {"teacher": teacher, "examples": examples, "seed": seed}
        if self.has_data:
            self._require_same("data", settings)
            return 0
        try:
            self._path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidInputError(f"cannot write {self._path}: {error.strerror}") from None
        self._update_manifest(version=VERSION, distilled_for=self._subject, data=settings)
        self._say(f"Making examples for the domain {self._domain.name}.")
        recorded = Teacher(model, teacher, self._path / "teacher.jsonl")
        dataset = make_dataset(self._domain, recorded, examples, seed)
        cases = (
            {"world": world, "instruction": example.instruction, "plan": example.plan}
            for world, example in dataset.held_out
        )
        self._write("held_out.jsonl", cases)
        self._write("train.jsonl", ({"messages": chat} for chat in dataset.chats))
        self._update_manifest(counts=dict(dataset.counts))
        if dataset.warning:
            self._say(dataset.warning)
        return recorded.calls

    def train(self, base: Path, name: str, epochs: int) -> None:
        """Tune the weights in `base`, score them before and after, and write the model card."""
        if not self.has_data:
            raise InvalidInputError(f"{self._path} has no data yet; make it with --stage data")
        chats = [line["messages"] for line in self._read("train.jsonl", "chat")]
        if not chats or any(chat[-1]["role"] != "assistant" for chat in chats):
            raise InvalidInputError(
                "train.jsonl needs chats, each ending with the assistant's reply"
            )
        cases = list(self._read("held_out.jsonl", "case"))
        digest = hashlib.sha256(json.dumps(chats).encode()).hexdigest()
        settings = {"base": name, "epochs": epochs, "digest": digest}
        checkpoint, file = self._path / "checkpoint.pt", f"{Path(name).name}.gguf"
        if checkpoint.exists() or "model" in self.manifest:
            self._require_same("training", settings)
        self._update_manifest(training=settings)
        if "model" not in self.manifest or not (self._path / file).exists():
            from bt_llm.distill.training import lora

            for chat in chats:
                chat[0]["content"] += template_switches(file)
            model = lora.train(base, chats, checkpoint, epochs, self.manifest["data"]["seed"])
            lora.export(model, base, self._path / "adapter", self._path / file)
            self._update_manifest(model=file)
            checkpoint.unlink()
        if "scores" not in self.manifest:
            with tempfile.TemporaryDirectory(dir=self._path) as folder:
                convert(base, untuned := Path(folder, file), name)
                before = self._score(untuned, cases, "Before")
            after = self._score(self._path, cases, "After")
            self._update_manifest(scores={"cases": len(cases), "before": before, "after": after})
        write_text(self._path / "README.md", card(self.manifest))

    def _score(self, model: Path, cases: list[dict[str, Any]], title: str) -> int:
        """Return how many of the held-out cases the model gets right."""
        right = 0
        with closing(LazyModel(str(model.absolute()), None, self._say)) as student:
            for case in tqdm(cases, desc=title, unit=" cases"):
                with prefix_errors("held_out.jsonl"):
                    sandbox = Sandbox(self._domain, case["world"])
                    wanted = sandbox.meaning_of(case["plan"])
                read = sandbox.interpret(student, case["instruction"])
                right += read is not None and sandbox.meaning_of(read.plan) == wanted
        return right

    def _require_same(self, stage: str, settings: dict[str, Any]) -> None:
        earlier = self.manifest.get(stage, {})
        for key in (key for key in settings if earlier.get(key) != settings[key]):
            what = "another train.jsonl" if key == "digest" else f"the {key} {earlier.get(key)}"
            raise InvalidInputError(
                f"{self._path} holds {stage} with {what}. Give the same settings to go on, or name "
                "another folder with --out"
            )

    def _update_manifest(self, **entries: Any) -> None:
        self.manifest |= entries
        write_manifest(self._path, self.manifest)

    def _write(self, name: str, lines: Iterable[dict[str, Any]]) -> None:
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        write_text(self._path / name, text)

    def _read(self, name: str, part: str) -> Iterator[dict[str, Any]]:
        for document in read_json_lines(self._path / name, _MAX_DATA_BYTES):
            validate(document, "distilled", part)
            yield document.data
