"""Setting one entry in a user's file, with its comments and its layout kept."""

import json
from typing import Any

from ruamel.yaml import YAML, MappingNode

from bt_llm.errors import InvalidInputError
from bt_llm.language.files.documents import FilePath, parse_bytes, read_document, read_text
from bt_llm.language.names import normalize_name


def with_entry(path: FilePath, section: str, key: str, value: Any) -> str:
    """Return the text of a JSON or YAML file with `key` set in one of its top-level mappings."""
    document, text = read_document(path, default=".yaml"), read_text(path)
    is_json = text.lstrip().startswith("{")
    # JSON is YAML, but for tabs. One space for each keeps every position.
    root = YAML(typ="safe", pure=True).compose(text.replace("\t", " ") if is_json else text)
    spelt = json.dumps(value, ensure_ascii=False)
    if not is_json and isinstance(value, str) and value.isidentifier():
        spelt = value
    edited = _set(text, root, [section, key], spelt, is_json=is_json)
    wanted = {**document.data, section: {**(document.data.get(section) or {}), key: value}}
    try:
        is_right = parse_bytes(edited.encode(), document.source, default=".yaml").data == wanted
    except InvalidInputError:
        is_right = False
    if not is_right:
        raise InvalidInputError(
            f"{document.source}: add this to `{section}` by hand: {key}: {spelt}"
        )
    return edited


def _set(text: str, mapping: Any, keys: list[str], spelt: str, *, is_json: bool) -> str:
    found = (pair for pair in mapping.value if normalize_name(pair[0].value) == keys[0])
    name, value = next(found, (None, None))
    if keys[1:] and isinstance(value, MappingNode) and value.value:
        return _set(text, value, keys[1:], spelt, is_json=is_json)
    newline, is_block = "\r\n" if "\r\n" in text else "\n", not mapping.flow_style
    margin = " " * mapping.start_mark.column
    if keys[1:]:
        inner = f"{_key(keys[1], is_json)}: {spelt}"
        spelt = f"{newline}{margin}  {inner}" if is_block else f"{{{inner}}}"
    space = "" if spelt.startswith(newline) else " "
    if name and value:
        start = text.index(":", name.end_mark.index) + 1
        if value.value == "" and not value.style:  # nothing but perhaps a comment follows the key
            start = end = _end_of_line(text, start) if not space else start
        else:
            end = _end_of(value)
        return f"{text[:start]}{space}{spelt}{text[end:]}"
    entry = f"{_key(keys[0], is_json)}:{space}{spelt}"
    end = _end_of(mapping.value[-1][1])
    if not is_block:
        return f"{text[:end]}, {entry}{text[end:]}"
    end = _end_of_line(text, end)
    return f"{text[:end]}{newline}{margin}{entry}{text[end:]}"


def _end_of_line(text: str, index: int) -> int:
    return index + len(text[index:].partition("\n")[0].removesuffix("\r"))


def _end_of(node: Any) -> int:
    """Return where a value ends. A block's own mark lies after the comments that follow it."""
    if isinstance(node.value, list) and node.value and not node.flow_style:
        last = node.value[-1]
        return _end_of(last[1] if isinstance(node, MappingNode) else last)
    return int(node.end_mark.index)


def _key(key: str, is_json: bool) -> str:
    return key if key.isidentifier() and not is_json else json.dumps(key, ensure_ascii=False)
