"""Names in the model's conditions.

A model writes at(7up, user) as it saw the name. If its grammar insisted on quotes, it would be
forced into another thing altogether, so the quotes are put in afterwards.
"""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from bt_llm.language.names import is_plain, quoted
from bt_llm.language.trees.shorthand import with_conditions_rewritten

_CONDITION_KEYS = ("achieve", "check", "guard", "wait", "interrupt", "where", "until")
_SHORTHAND_KEYS = ("if", "stop_if", "never")  # these hold conditions too


def spellings(name: str) -> list[str]:
    """Return the ways to write a name: bare, or in single quotes, which JSON need not escape."""
    if is_plain(name):
        return [name]
    return [name, repr(name)] if _may_stand_bare(name) else [repr(name)]


def quoter(names: Iterable[str]) -> Callable[[str], str]:
    """Return a function that quotes those of the names that are bare in a text and need quotes."""
    odd = [re.escape(name) for name in names if not is_plain(name) and _may_stand_bare(name)]
    if not odd:
        return str
    bare = rf"(?<=[(\[= ])(?P<name>{'|'.join(odd)})(?=[,)\]]| and | for | if )"
    # Quoted names and the number of a count are matched too, so that they are passed over.
    pattern = re.compile(rf"""'[^']*'|"[^"]*"|\) *[<>=!]+ *-?[\d.]+|{bare}""")
    return partial(pattern.sub, lambda m: quoted(m["name"]) if m["name"] else m[0])


def with_quotes(data: Any, names: Iterable[str]) -> Any:
    """Return a reply's JSON data with the names in its conditions quoted."""
    return with_conditions_rewritten(data, quoter(names), _CONDITION_KEYS + _SHORTHAND_KEYS)


def _may_stand_bare(name: str) -> bool:
    return re.fullmatch(r"[\w .-]+", name) is not None
