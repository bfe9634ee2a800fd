"""Things that are spoken of twice: in "heat an apple, and bring it", both are the same apple."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import NamedTuple

from bt_llm.planners.understanding.phrases import WHERE, Phrase, Use
from bt_llm.planners.understanding.references import Reference, References


class _Mention(NamedTuple):
    phrase: Phrase
    predicate: str
    meant: Reference
    is_settled: bool = True  # not if only the run will tell which thing it is


class Mentions:
    """Resolves a plan's phrases in their order. The plan is read twice, since a later phrase
    decides whether an earlier one may leave the choice of a thing to the engine."""

    def __init__(self, references: References) -> None:
        self._references = references
        self._earlier: list[_Mention] = []
        self._touched: set[str] = set()  # the nouns of the commands before this one
        self._destinations: set[str] = set()  # their nouns
        self._repeated: set[tuple[str, ...]] = set()

    def start_over(self) -> None:
        """Go back to the plan's beginning."""
        self._earlier.clear()
        self._touched.clear()
        self._destinations.clear()

    def begin_command(self) -> None:
        """Take it that the commands so far may have moved their things."""
        self._touched = {each.phrase.noun for each in self._earlier}

    @contextmanager
    def alternatives(self) -> Iterator[None]:
        """Enclose those of an `or`. If they are about different things, "it" is none of them."""
        start = len(self._earlier)
        yield
        if len({each.meant.things for each in self._earlier[start:]}) > 1:
            self._earlier[start:] = [e._replace(is_settled=False) for e in self._earlier[start:]]

    def find(
        self, text: str, role: str, use: Use, predicate: str, *, is_test: bool = False
    ) -> Reference:
        """Return what a phrase means in a fact of this predicate, in a goal or in a test."""
        references, phrase = self._references, self._references.phrase(text)
        self._ask_if_moved(phrase)
        if use != "destination" and (same := self._meant_again(phrase, role, use, predicate)):
            self._repeated.update(each.things for each in same)
            things = tuple(dict.fromkeys(thing for each in same for thing in each.things))
            meant = Reference(things, None) if same[1:] else same[0]
            return meant._replace(state=phrase.state)
        meant = references.find(text, role, use)
        if meant.things in self._repeated and meant.need and use != "rule" and not is_test:
            seen_first = sorted(meant.things, key=lambda thing: not references.places.of(thing))
            meant = Reference(tuple(seen_first[: meant.need]), None, state=meant.state)
        if use == "destination":
            self._destinations.add(phrase.noun)
        elif use != "rule":
            is_open = is_test and meant.need not in (None, len(meant.things))
            self._earlier.append(_Mention(phrase, predicate, meant, not is_open))
        return meant

    def _meant_again(self, phrase: Phrase, role: str, use: Use, predicate: str) -> list[Reference]:
        """Return the earlier references that the phrase stands for, if it stands for any."""
        if phrase.place or phrase.exceptions:
            return []
        earlier = [e for e in reversed(self._earlier) if self._references.fit(e.meant, role)]
        if phrase.is_definite and not phrase.noun:
            same = list(takewhile(lambda each: each.predicate == earlier[0].predicate, earlier))
            same = same[::-1] if phrase.text == "them" or phrase.is_pointing else same[:1]
        else:
            same = [e for e in earlier if use != "rule" and _repeats(phrase, predicate, e)][:1]
        return [each.meant for each in same] if all(each.is_settled for each in same) else []

    def _ask_if_moved(self, phrase: Phrase) -> None:
        """Places are looked up before anything moves, which may not be what the person means."""
        parse = self._references.phrase
        if where := WHERE.fullmatch(phrase.text):
            is_moved = parse(where[1]).noun in self._touched
        else:
            is_all = phrase.amount == "all" or self._references.spellings.is_plural(phrase.noun)
            is_moved = is_all and parse(phrase.place or "").noun in self._destinations - {""}
        if is_moved:
            reason = f'An earlier step may change what "{phrase.text}" means.'
            question = f"{reason} Did you mean as things are now?"
            self._references.choose(reason, question, ["as things are now"], None)


def _repeats(phrase: Phrase, predicate: str, earlier: _Mention) -> bool:
    """Tell whether a noun is about the same things again. Their number must agree."""
    before = earlier.phrase
    nouns = (before.noun,) if before.need("subject") == 1 else (before.noun, f"{before.noun}s")
    if not phrase.noun or phrase.noun not in nouns:
        return False
    is_as_many = phrase.amount != "all" and phrase.need("subject") == before.need("subject")
    return phrase.is_definite or (predicate != earlier.predicate and is_as_many)
