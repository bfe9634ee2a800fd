"""Normalizing, quoting and listing names, and the error message for an unknown one."""

import difflib
import json
import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable

_LISTED = 12


def normalize_name(name: str) -> str:
    """Return the NFKC form, which Python's parser gives to the names in a condition."""
    return unicodedata.normalize("NFKC", name)


def is_plain(name: str) -> bool:
    """Tell whether a condition can hold the name without quotes."""
    return name.isidentifier() and not keyword.iskeyword(name)


def format_name(name: str) -> str:
    """Return the name as a condition spells it: in quotes, unless it is an identifier."""
    return name if is_plain(name) else quoted(name)


def quoted(value: object) -> str:
    """Return a value as JSON text."""
    return json.dumps(value, ensure_ascii=False)


def words_of(text: str) -> list[str]:
    """Return the words in lower case, splitting names such as desk_lamp, USBCable and table2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", normalize_name(text))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def identifier(name: str) -> str:
    """Return a name of another language in our style: MoveTo and move-to become move_to."""
    joined = re.sub(r"_(?=\d)", "", "_".join(words_of(name)))
    return joined if is_plain(joined) else f"{joined}_" if joined.isidentifier() else f"x_{joined}"


def spoken(name: str) -> str:
    """Return a name as people would write it in a sentence: desk_lamp is "desk lamp"."""
    return name.replace("_", " ").strip() or name


def the(name: str) -> str:
    """Return a thing's spoken name with its article, which "table 2" and "Margaret" go without."""
    is_proper = name[0].isupper() or name[-1].isdigit()
    return spoken(name) if is_proper else f"the {spoken(name)}"


def in_words(parts: Iterable[str], joint: str = "and") -> str:
    """Join texts as a sentence does: "a, b and c"."""
    *first, last = parts
    return f"{', '.join(first)} {joint} {last}" if first else last


def short_list(names: Iterable[str]) -> str:
    """Join the first few names with commas, and say how many more there are."""
    every = list(names)
    more = f" and {len(every) - _LISTED} more" if len(every) > _LISTED else ""
    return ", ".join(every[:_LISTED]) + more


def unknown_name(kind: str, name: str, valid: Collection[str]) -> str:
    """Return the message for an unknown name, with the nearest valid one or a list of them."""
    by_lower = {candidate.lower(): candidate for candidate in valid}
    start = f"there is no {kind} {name[:80]!r}"
    if nearest := difflib.get_close_matches(name[:80].lower(), by_lower, n=1):
        return f"{start}; did you mean {by_lower[nearest[0]]!r}?"
    return f"{start}; choose from {short_list(valid)}" if valid else start
