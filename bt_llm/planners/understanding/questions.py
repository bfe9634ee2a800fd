"""From the things that a phrase may mean to those that it does: take them, ask, or refuse."""

from collections.abc import Mapping, Sequence

from bt_llm.errors import RefusedError
from bt_llm.language.names import in_words, spoken, the
from bt_llm.language.trees import Tree
from bt_llm.planners.interface import Doubt
from bt_llm.planners.understanding.phrases import Phrase, Use
from bt_llm.planners.understanding.places import Places
from bt_llm.planners.understanding.resolver import DOUBTFUL, SURE, at_least, favourites
from bt_llm.planners.understanding.spellings import unnumbered
from bt_llm.reasoning.read_back import named, read_back
from bt_llm.reasoning.situation import Situation

MAX_OPTIONS = 6
_NEAREST_OFFERED = 3
_LEFT_OUT_OF_ALL = 0.2  # a thing that is less likely is not among "all", without a question

Odds = Mapping[str, float]


class Questions:
    """Raises a Doubt for the person, unless they have answered it already."""

    def __init__(self, situation: Situation, choices: Mapping[str, str]) -> None:
        self._scene, self._belief, self._choices = situation.scene, situation.belief, choices
        self._places = Places(situation)

    def choose(self, reason: str, question: str, options: Sequence[str], words: str | None) -> int:
        """Return the index of the option that the person took, or else raise the question."""
        if (choice := self._choices.get(question)) not in options:
            raise Doubt(reason, question, options, words)
        return options.index(str(choice))

    def confirm(self, tree: Tree) -> None:
        """Return if the person has accepted the tree's read-back, or else raise that question."""
        text, reason = read_back(tree, self._scene), "The model is unsure of the instruction."
        self.choose(reason, f"Is this what you mean? {text}", [text], None)

    def decide(self, phrase: Phrase, odds: Odds, use: Use, *, is_area: bool) -> Sequence[str]:
        """Return the things that are meant. A trip to an area may end at any part of it."""
        need, likely = phrase.need(use), at_least(DOUBTFUL, odds)
        if not likely and odds and (use, need) == ("destination", 1):  # the person knows where
            return self._ask(phrase, _alike(list(odds))[:_NEAREST_OFFERED])
        if not likely:
            nearest = f" The nearest is {the(next(iter(odds)))}." if odds else ""
            raise RefusedError(f"{phrase.unknown}{nearest}")
        if len(likely) < (need or 0):
            known = in_words(map(the, likely))
            raise RefusedError(f"That takes {need}, and the robot knows of only {known}.")
        sure = at_least(SURE, odds)
        if need != 1 and use != "rule" and phrase.is_pointing and len(sure) > 2:
            return self._ask(phrase, [] if need else [sure], is_sure=True)
        if need is None or use == "rule":
            return self._all(phrase, odds, use)
        is_free = phrase.amount in ("any", need) or (phrase.amount == "a" and use != "destination")
        best = favourites(odds)
        if len(best) >= need and (is_free or (use == "trip" and is_area)):
            return best
        return self._ask(phrase, _alike(likely)) if is_free else self._the_one(phrase, odds)

    def _all(self, phrase: Phrase, odds: Odds, use: Use) -> Sequence[str]:
        sure = at_least(SURE, odds)
        if sure and (use == "rule" or sure == at_least(_LEFT_OUT_OF_ALL, odds)):
            return sure
        return self._ask(phrase, [sure, at_least(DOUBTFUL, odds)])

    def _the_one(self, phrase: Phrase, odds: Odds) -> Sequence[str]:
        is_particular = phrase.amount == "that"
        sure = at_least(SURE, odds) if is_particular else favourites(odds)
        if len(sure) == 1 or (sure and not is_particular and self._are_twins(sure)):
            return sure
        offered = sure or at_least(DOUBTFUL, odds)
        return self._ask(phrase, [[thing] for thing in offered], is_sure=bool(sure))

    def _ask(
        self, phrase: Phrase, groups: Sequence[Sequence[str]], *, is_sure: bool = False
    ) -> Sequence[str]:
        """Return the group of things that the person takes."""
        groups = [group for group in groups if group]
        if is_sure and len(groups) > MAX_OPTIONS:
            groups = []
        joint = "and" if phrase.amount == "all" else "or"
        options = [self._option(group, joint) for group in groups[:MAX_OPTIONS]]
        listed = "; or ".join(options) if joint == "and" else in_words(options or [""], "or")
        question = f'What do you mean by "{phrase.text}"' + (f": {listed}?" if listed else "?")
        if len(options) == 1:
            question = f'Did you mean {options[0]} by "{phrase.text}"?'
        reason = f'"{phrase.text}" fits several things.' if is_sure else phrase.unknown
        return groups[self.choose(reason, question, options, phrase.text)]

    def _option(self, things: Sequence[str], joint: str) -> str:
        """Name things for a question. One that has only a number to go by gets its place too."""
        first, *others = things
        if others and joint == "or" and len(_alike(things)) == 1:
            return f"any {spoken(unnumbered(first))}"
        if not others and first[-1].isdigit() and (place := self._places.of(first)):
            return f"{named(first, self._scene)} (at {the(place)})"
        return in_words((named(thing, self._scene) for thing in things), joint)

    def _are_twins(self, things: Sequence[str]) -> bool:
        """Tell whether only a number tells the things apart, so that no question could help."""

        def known(thing: str) -> tuple[object, ...]:
            facts = {(f.predicate, f.args[1:]) for f in self._belief.true if f.args[:1] == (thing,)}
            return unnumbered(thing), self._scene.namings.get(thing), frozenset(facts)

        return len(set(map(known, things))) == 1 and self._places.of(things[0]) is not None


def _alike(things: Sequence[str]) -> list[list[str]]:
    """Group the things whose names differ only in a number."""
    names = dict.fromkeys(map(unnumbered, things))
    return [[thing for thing in things if unnumbered(thing) == name] for name in names]
