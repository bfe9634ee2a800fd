"""The parts of a phrase for things, such as "2 heated pies from the fridge except the old one"."""

import re
from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

from bt_llm.language.names import spoken
from bt_llm.planners.understanding.spellings import NUMBERS

# "named" is a name with no word before it. "a" and "any" differ only for a destination.
Amount = Literal["named", "the", "that", "a", "any", "all"] | int
# What a phrase stands for. In a rule, it is about every thing that fits.
Use = Literal["subject", "destination", "trip", "rule"]

_AMOUNTS: dict[str, Amount] = {
    **NUMBERS,
    **dict.fromkeys(("the", "my", "our", "your", "his", "her", "their"), "the"),
    **dict.fromkeys(("that", "this", "these", "those"), "that"),
    **dict.fromkeys(("a", "an"), "a"),
    **dict.fromkeys(("any", "one", "some"), "any"),
    **dict.fromkeys(("all", "every", "each"), "all"),
    "both": 2,
}
_NUMBER = rf"{'|'.join(NUMBERS)}|\d+(?= )"
AMOUNT = rf"(?:{'|'.join(_AMOUNTS)}|\d{{1,9}})"
_OPENING = re.compile(
    rf"(?:any |the (?!one))?({AMOUNT})\b"
    rf"(?: of)?(?: the\b| my\b)?(?:(?<=all) (?:{_NUMBER})\b)?(?: different)?(?: |$)",
    re.IGNORECASE,
)
_PREPOSITION = re.compile("^(?:out |over )?(?:on top of|on|onto|in|into|inside|to|at) ")
LANDMARK = re.compile(" (?:to the (?:left|right) of|next to|beside|by|near|under|above|behind) .*")
WHERE = re.compile("where (.+) (?:is|are)")
_LYING = re.compile("(?: (?:that|which) (?:is|are))?(?: lying| standing| sitting)?$")
_PIECES = re.compile("^(?:piece|bit|item|kind|sort)s? of ")
_PRONOUNS = {"it": "that", "them": "that", "something": "any", "anything": "any"}
_PRONOUNS |= {"somewhere": "any", "anywhere": "any", "everything": "all"}


class Phrase(NamedTuple):
    """How many things of what sort are meant."""

    text: str
    amount: Amount
    noun: str  # empty for "that" or "everything"
    state: str | None = None  # a predicate that stood before the noun, such as heated
    place: str | None = None  # a phrase for where the things are now
    exceptions: tuple[str, ...] = ()

    def need(self, use: Use) -> int | None:
        """Return how many things it takes, or None for all. One is enough to break a rule."""
        if self.amount == "all":
            return 1 if use == "rule" else None
        return self.amount if isinstance(self.amount, int) else 1

    @property
    def is_definite(self) -> bool:
        """Whether it speaks of things as known, as "the mug" does and "a mug" does not."""
        return self.amount in ("named", "the", "that")

    @property
    def is_pointing(self) -> bool:
        """Whether it is about particular things, as "those mugs" is."""
        return self.text.lower().startswith(("these", "those", "both"))

    @property
    def unknown(self) -> str:
        """What the person is told if the phrase fits nothing."""
        return f'Nothing here is known as "{spoken(self.text):.120}".'


def parse_phrase(
    text: str, is_name: Callable[[str], bool], states: Collection[str], places: Collection[str]
) -> Phrase:
    """Take a phrase apart. `states` and `places` are predicates. A name is never cut in two."""
    if is_name(text := " ".join(text.split())):
        return Phrase(text, "named", text)
    rest, _, but = _PREPOSITION.sub("", text).partition(" except ")
    amount: Amount = "named"
    if opening := _OPENING.match(rest):
        word = opening[1].lower()
        amount, rest = _AMOUNTS.get(word) or int(word), rest[opening.end() :]
    rest, place, state = _PIECES.sub("", rest), None, None
    prepositions = "|".join(["at", "on", "in", "from", *places])
    for cut in re.finditer(rf"(?<!not)(?<!different) (?:{prepositions}) ", rest):
        tail = rest[cut.end() :]
        if not (place or is_name(rest)) and (is_name(tail) or _OPENING.match(tail)):
            rest, place = _LYING.sub("", rest[: cut.start()]), tail
    first, _, others = rest.partition(" ")
    if first in states and others and not is_name(rest):
        state, rest = first, others
    if amount == "named" and first in _PRONOUNS:
        amount, rest = _AMOUNTS[_PRONOUNS[first]], rest if others else ""
    exceptions = [but] if is_name(but) else re.split(" (?:and|or) ", but)
    return Phrase(text, amount, rest, state, place, tuple(filter(None, exceptions)))
