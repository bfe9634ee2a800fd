"""The manifest of a folder that `bt-llm distill` wrote."""

import json
from pathlib import Path
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.documents import read_document, write_text
from bt_llm.language.schemas import validate

MANIFEST = "distilled.json"


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (file := folder / MANIFEST).exists():
        raise InvalidInputError(f"{folder} is no folder of bt-llm distill: it has no {MANIFEST}")
    validate(document := read_document(file, default=".json"), "distilled")
    return dict(document.data)


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    write_text(folder / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")


def distilled_model(folder: Path) -> tuple[Path, str]:
    """Its GGUF file, and the digest of the domain that it has learnt."""
    manifest = read_manifest(folder)
    if "model" not in manifest or not (file := folder / manifest["model"]).is_file():
        raise InvalidInputError(f"{folder} has no model yet; run bt-llm distill on it again")
    return file, manifest["distilled_for"]["digest"]
