"""Things named in words, such as `all fruit except pear`. A small model miscounts brackets."""

import re
from collections.abc import Collection

from bt_llm.errors import InvalidInputError

_QUOTED = r""""[^"]*"|'[^']*'"""
UNQUOTED = rf"""(?=(?:[^"']|{_QUOTED})*$)"""  # a place in no quoted name
_ARGUMENT = re.compile(rf"(?<=[(,]) *(?P<text>(?:[\w .-]|{_QUOTED})+)(?=[,)])|{_QUOTED}")
_OPENINGS = {"all": "all(", "every": "all(", "one": "one(", "any": "one("}


def with_phrases_as_calls(command: str, predicates: Collection[str]) -> str:
    """So place(2 cup at desk, sink) becomes place(some(2, ['cup'], at=['desk']), sink)."""
    phrase = re.compile(
        rf"(?P<amount>{'|'.join(_OPENINGS)}|\d+) (?P<among>.+?)"
        rf"(?: (?P<key>{'|'.join(predicates)}) (?P<where>.+?))?(?: except (?P<but>.+))?"
    )

    def rewritten(argument: re.Match[str]) -> str:
        if not (text := (argument["text"] or "").strip()):
            return argument[0]
        if not (parts := phrase.fullmatch(text)):
            if re.search(f" except {UNQUOTED}", text):
                raise InvalidInputError(f"write 'one {text:.200}' or 'all {text:.200}'")
            return repr(text) if _is_one_name(text) else text
        filters = {parts["key"]: parts["where"], "but": parts["but"]}
        args = [_list(parts["among"]), *(f"{k}={_list(v)}" for k, v in filters.items() if v)]
        return _OPENINGS.get(parts["amount"], f"some({parts['amount']}, ") + ", ".join(args) + ")"

    return _ARGUMENT.sub(rewritten, command)


def _is_one_name(text: str) -> bool:
    """Such as `hearing aid`, and not `tea or milk`."""
    return " " in text and not re.search(r"""["']| (or|and) """, text)


def _list(names: str) -> str:
    parts = re.split(f" (?:and|or) {UNQUOTED}", names)
    return repr([part.strip("\"'") for part in parts])
