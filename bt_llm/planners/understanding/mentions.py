"""Things that are spoken of twice: in "heat an apple, and bring it", both are the same apple."""

from bt_llm.planners.understanding.phrases import Use
from bt_llm.planners.understanding.references import Reference, References


class Mentions:
    """Resolves a plan's phrases in their order. The plan is read twice, since a later phrase
    decides whether an earlier one may leave the choice of a thing to the engine."""

    def __init__(self, references: References) -> None:
        self._references = references
        self._earlier: list[tuple[str, str, Reference]] = []  # each with its noun and predicate
        self._repeated: set[tuple[str, ...]] = set()

    def start_over(self) -> None:
        """Go back to the plan's beginning."""
        self._earlier.clear()

    def find(self, text: str, role: str, use: Use, predicate: str) -> Reference:
        """Return what a phrase means in a fact of this predicate."""
        references, phrase = self._references, self._references.phrase(text)
        is_definite = phrase.amount in ("named", "the", "that")
        for noun, other, meant in reversed(self._earlier) if use != "destination" else ():
            is_pronoun = is_definite and not phrase.noun and references.fit(meant, role)
            is_same = phrase.noun and phrase.noun in (noun, f"{noun}s") and not phrase.place
            is_again = is_definite or (other != predicate and phrase.amount != "all")
            if is_pronoun or (is_same and is_again and use != "rule" and not phrase.exceptions):
                self._repeated.add(meant.things)
                return meant._replace(state=phrase.state)
        meant = references.find(text, role, use)
        if meant.things in self._repeated and meant.need and use != "rule":
            seen_first = sorted(meant.things, key=lambda thing: not references.places.of(thing))
            meant = Reference(tuple(seen_first[: meant.need]), None, state=meant.state)
        if use not in ("destination", "rule"):
            self._earlier.append((phrase.noun, predicate, meant))
        return meant
