"""Setting one entry of a user's file."""

import json

import pytest

from bt_llm.language.files.documents import parse_bytes
from bt_llm.language.files.editing import with_entry

POSE = {"frame": "map", "position": [1.5, 2]}


@pytest.mark.parametrize(
    "text",
    [
        "version: 1  # kept\n",
        "version: 1  # kept",
        "version: 1\r\nposes:  # kept\r\n  a: {x: 1}\r\n",
        "poses:\n    a:\n      x: [1]  # kept\n\n# kept too\nversion: 1\n",
        "poses:\n  café:\n    x: 1\n  z: 2  # kept\nversion: 1\n",
        "poses: {}  # kept\nversion: 1\n",
        "poses:  # kept\nversion: 1\n",
        "poses: {a: 1,}  # kept\nversion: 1\n",
        "\ufeffposes:\n  café: {x: 1}  # kept\n",
        json.dumps({"version": 1, "poses": {"a": 1}}, indent="\t"),
        json.dumps({"version": 1, "poses": {}}),
        json.dumps({"version": 1}),
    ],
)
def test_the_rest_of_the_file_stays(tmp_path, text):
    file = tmp_path / ("b.json" if text.startswith("{") else "b.yaml")
    file.write_bytes(text.encode())
    before = parse_bytes(text.encode(), file.name, default=".yaml").data
    edited = with_entry(file, "poses", "café", POSE)
    after = parse_bytes(edited.encode(), file.name, default=".yaml").data
    assert after == {**before, "poses": {**(before.get("poses") or {}), "café": POSE}}
    assert edited.count("# kept") == text.count("# kept")
    assert "\r" not in text or edited.count("\n") == edited.count("\r\n")
