"""The page as one HTML file, which loads nothing else."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from string import Template

from bt_llm.web.records import Record

_STATIC = Path(__file__).with_name("static")
_STYLES = ("page.css", "canvas/canvas.css", "panels/panels.css", "editor/editor.css")
_IMPORT = re.compile(r'^import \{[^}]*\} from "([^"]+)";\n', re.MULTILINE)


def page_html(records: Sequence[Record] | None = None) -> str:
    """Return the page that replays these records, or with None the live page."""
    licence, d3 = (_read(_STATIC / f"vendor/d3-hierarchy.{x}") for x in ("LICENSE", "min.js"))
    style = "\n".join(_read(_STATIC / name) for name in _STYLES)
    modules: dict[Path, str] = {}
    _add_module(_STATIC / "main.js", modules)
    script = "\n".join([f"/* d3-hierarchy\n{licence}*/", d3, *modules.values()])
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    recorded = json.dumps(records, separators=(",", ":")).replace("<", "\\u003c")
    fields = {"policy": policy, "style": style, "script": script, "recorded": recorded}
    return Template(_read(_STATIC / "page.html")).substitute(fields)


def _add_module(file: Path, modules: dict[Path, str]) -> None:
    """Add a module after those that it imports. They share one scope, so no name may repeat."""
    if (file := file.resolve()) not in modules:
        text = _read(file)
        for name in _IMPORT.findall(text):
            _add_module(file.parent / name, modules)
        modules[file] = re.sub(r"(?m)^export ", "", _IMPORT.sub("", text))


def _read(file: Path) -> str:
    return file.read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
