"""Facts that are stated together, as in a world file, and so must not contradict each other."""

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions.facts import Comparison, Fact, readings_of
from bt_llm.language.conditions.vocabulary import Vocabulary
from bt_llm.language.domains.exclusion import Exclusion


class StatedFacts:
    """Collects the facts in `values`."""

    def __init__(self, vocabulary: Vocabulary, exclusion: Exclusion) -> None:
        self.values: dict[Fact, bool] = {}
        self._vocabulary, self._exclusion = vocabulary, exclusion
        self._first: dict[object, Fact] = {}  # of each reading, and of each exclusive group

    def add(self, text: str) -> None:
        """Add a literal, or raise InvalidInputError."""
        fact, value = self._vocabulary.literal(text)
        if self.values.setdefault(fact, value) != value:
            raise InvalidInputError(f"{fact} is listed as both true and false")
        for reading in readings_of(fact):
            quantity = self._vocabulary.quantities[reading.predicate]
            if isinstance(fact, Comparison) and not quantity.allows(fact.given):
                raise InvalidInputError(quantity.out_of_range(reading, fact.given))
            if self._first.setdefault(reading, fact) != fact:
                raise InvalidInputError(f"{reading} is listed with two values")
        for group in self._exclusion.group_names(fact) if value else ():
            if (rival := self._first.setdefault(group, fact)) != fact:
                raise InvalidInputError(f"{fact} and {rival} cannot both be true")
