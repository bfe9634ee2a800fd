"""What each phrase of one instruction refers to: some things, or else a question or a refusal."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from bt_llm.errors import InvalidInputError, RefusedError
from bt_llm.language.conditions.facts import Fact
from bt_llm.language.names import in_words, spoken, the
from bt_llm.planners.understanding.phrases import LANDMARK, WHERE, Phrase, Use, parse_phrase
from bt_llm.planners.understanding.places import Places
from bt_llm.planners.understanding.questions import MAX_OPTIONS, Questions
from bt_llm.planners.understanding.resolver import (
    DOUBTFUL,
    SURE,
    Resolver,
    at_least,
    favourites,
    spellings_of,
)
from bt_llm.planners.understanding.spellings import singular
from bt_llm.reasoning.situation import Situation

_ANY_THING = ("", "thing", "things", "object", "objects", "item", "items", "one", "ones")


class Reference(NamedTuple):
    """Some things, and how many of them are meant."""

    things: tuple[str, ...]
    need: int | None = 1  # None for all
    kind: str | None = None  # of which they are members, so that any found later count too
    state: str | None = None  # a predicate that they are to satisfy


class References:
    """Resolves phrases, and keeps notes on them for the read-back."""

    def __init__(
        self, resolver: Resolver, situation: Situation, choices: Mapping[str, str] | None = None
    ) -> None:
        self.notes: dict[str, None] = {}
        self._resolver, self._questions = resolver, Questions(situation, choices or {})
        self.choose = self._questions.choose
        self._scene, self._belief = situation.scene, situation.belief
        self._members = situation.scene.vocabulary.members
        self.spellings = spellings_of(situation.scene)
        self.places = Places(situation)

    def phrase(self, text: str) -> Phrase:
        """Take a phrase apart, by the scene's names and predicates."""
        predicates = self._scene.vocabulary.predicates
        states = [name for name, params in predicates.items() if len(params) == 1]
        return parse_phrase(text, self.spellings.is_name, states, self.places.by_predicate)

    def find(self, text: str, role: str, use: Use = "subject") -> Reference:
        """Return what a phrase means among the things of type `role`, or raise RefusedError."""
        if text in self._members[role]:
            return Reference((text,))
        if where := WHERE.fullmatch(text):
            return self._whereabouts(where[1], role)
        phrase = self._simplified(self._with_last_place(self.phrase(text)), use)
        named = self.spellings.things(phrase.noun)
        if use in ("destination", "trip") and named and not self.fit(Reference(tuple(named)), role):
            with suppress(InvalidInputError):
                return self._beside(phrase, role)
        kind = role if phrase.noun in _ANY_THING else self.spellings.kind(phrase.noun)
        odds = self._narrowed(phrase, self._odds(phrase, role, kind, use))
        is_whole = kind is not None and odds.keys() == self._members[kind].keys()
        if is_whole and not odds and kind in self._scene.uncounted:
            return Reference((), phrase.need(use), kind, phrase.state)
        is_area = kind is not None and (phrase.amount == "named" or self._is_category(kind))
        things, need = self._questions.decide(phrase, odds, use, is_area=is_area), phrase.need(use)
        if not (kind or named):
            self._note(phrase.text, in_words(map(the, things), "or" if need == 1 else "and"))
        is_open = is_whole and len(things) == len(odds) and phrase.amount not in ("the", "that")
        return Reference(tuple(things), need, kind if is_open else None, phrase.state)

    def kind(self, text: str, role: str) -> str:
        """Return the type or category within `role` that a phrase means."""
        kinds, phrase = self._scene.vocabulary.kinds_of(role), self.phrase(text)
        if (named := self.spellings.kind(phrase.noun)) in kinds:
            return str(named)
        if phrase.noun in _ANY_THING:
            return role
        odds = {kind: self._resolver.chance(phrase.noun, spoken(kind)) for kind in kinds}
        ranked = sorted(odds, key=lambda kind: (odds[kind] < SURE, len(self._members[kind])))
        if odds[ranked[0]] < SURE:
            options = [f"every {spoken(kind)}" for kind in ranked[:MAX_OPTIONS]]
            question = f'What do you mean by "{text}": {in_words(options, "or")}?'
            return ranked[self.choose(phrase.unknown, question, options, text)]
        self._note(text, f"every {spoken(ranked[0])}")
        return ranked[0]

    def fit(self, meant: Reference, role: str) -> bool:
        """Tell whether some of the things are of the type `role`."""
        return any(thing in self._members[role] for thing in meant.things)

    def _note(self, words: str, meaning: str) -> None:
        self.notes[f'"{words}" is taken to mean {meaning}.'] = None

    def _with_last_place(self, phrase: Phrase) -> Phrase:
        """Ask whose the place is in "all except the water from the counter", if that names one."""
        if phrase.place or not phrase.exceptions:
            return phrase
        last = self.phrase(phrase.exceptions[-1])
        if not last.place or len(self.spellings.things(last.noun)) != 1:
            return phrase
        options = [f"only those at {last.place}", "those anywhere"]
        question = f'What do you mean by "{phrase.text}": {in_words(options, "or")}?'
        is_anywhere = self.choose(
            f'"{phrase.text}" can be read in two ways.', question, options, None
        )
        return phrase if is_anywhere else phrase._replace(place=last.place)

    def _simplified(self, phrase: Phrase, use: Use) -> Phrase:
        """Take a plural for all, and leave of the noun only a name, if the rest can be placed."""
        may_be_several = use != "destination" or self.spellings.is_name(phrase.noun)
        if phrase.is_definite and may_be_several and self.spellings.is_plural(phrase.noun):
            phrase = phrase._replace(amount="all")
        if self.spellings.things(phrase.noun):
            return phrase
        if len(self.spellings.things(head := LANDMARK.sub("", phrase.noun))) == 1:
            return phrase._replace(noun=head)  # there is no other that it could tell this from
        return self._with_state(phrase) if use == "subject" else phrase

    def _with_state(self, phrase: Phrase) -> Phrase:
        """Take "a cooked potato" for a heated one. Taken for the potato, it would be left raw."""
        one, head = singular(phrase.noun), phrase.noun.partition(" ")[2]
        things, chance = self.spellings.things(head), self._resolver.chance
        things = [] if phrase.state or self.spellings.is_name(phrase.noun) else things
        for name, params in self._scene.vocabulary.predicates.items() if things else ():
            if len(params) == 1 and things[0] in self._members[next(iter(params.values()))]:
                is_state = not self._belief.excluded_by(Fact(name, (things[0],)))
                made = chance(one, f"{spoken(name)} {singular(head)}") if is_state else 0
                if made >= SURE and made > chance(one, singular(head)):
                    return phrase._replace(noun=head, state=name)
        return phrase

    def _odds(self, phrase: Phrase, role: str, kind: str | None, use: Use) -> dict[str, float]:
        """Return the probability of each thing that the noun may mean."""
        among = self._members[role]
        listed = re.split(" (?:and|or) (?:the )?", phrase.noun)
        nouns = listed if all(map(self.spellings.things, listed)) else [phrase.noun]
        named = [thing for noun in nouns for thing in self.spellings.things(noun)]
        named += self._members[kind] if kind else ()
        odds = dict.fromkeys((thing for thing in named if thing in among), 1.0)
        if named and not odds:
            raise InvalidInputError(f"{phrase.text:.80} is no {role}, which that command needs")
        need = phrase.need(use)
        wants_all = need != 1 or use == "rule" or phrase.amount == "that"
        is_enough = len(odds) >= (need or 2) if wants_all else bool(odds)
        if kind or is_enough:
            return odds
        # A "salty snack" is among the snacks, if the world says which those are.
        kinds = [name for name in self.spellings.within(phrase.noun) if self._is_category(name)]
        fitting = [thing for thing in among if any(thing in self._members[k] for k in kinds)]
        others = [thing for thing in fitting or among if thing not in odds]
        wants_all = wants_all or bool(phrase.place or phrase.exceptions)
        words = phrase.noun if need == 1 and phrase.amount != "all" else singular(phrase.noun)
        more = self._resolver.meanings(words, others, self._scene, wants_all=wants_all)
        return odds | {
            thing: chance for thing, chance in more.items() if chance >= SURE or not odds
        }

    def _is_category(self, name: str) -> bool:
        return name in self._members and name not in self._scene.domain.types

    def _narrowed(self, phrase: Phrase, odds: dict[str, float]) -> dict[str, float]:
        """Apply the phrase's exceptions, its place and its state."""
        likely = at_least(DOUBTFUL, odds)
        for text in phrase.exceptions if likely else ():
            unwanted = self._excepted(self.phrase(text), likely)
            odds = {thing: chance for thing, chance in odds.items() if thing not in unwanted}
        if phrase.place:
            odds = self._at(phrase, odds)
        true = self._belief.true
        already = {t: p for t, p in odds.items() if Fact(str(phrase.state), (t,)) in true}
        is_filter = phrase.amount in ("the", "that", "all") and max(already.values(), default=0)
        return already if is_filter >= SURE else odds

    def _excepted(self, phrase: Phrase, among: Collection[str]) -> Collection[str]:
        """Return the things that an exception takes out. If it fits nothing, ask."""
        found = dict.fromkeys(sorted(self._every(phrase.text, among, DOUBTFUL)), 1.0)
        if not (things := at_least(SURE, self._narrowed(phrase, found))):
            question = f"{phrase.unknown} Shall nothing be left out for it?"
            self.choose(phrase.unknown, question, ["leave nothing out"], None)
        elif not self.spellings.is_name(phrase.noun):
            self._note(phrase.text, in_words(map(the, things)))
        return things

    def _at(self, phrase: Phrase, odds: dict[str, float]) -> dict[str, float]:
        """Keep the things at the phrase's place. If none is there, all are doubtful at best."""
        where = {thing: self.places.of(thing) for thing in at_least(DOUBTFUL, odds)}
        is_named = self.spellings.is_name(self.phrase(str(phrase.place)).noun)
        if len(set(where.values())) == 1 and not is_named and phrase.amount != "all":
            return odds  # whatever the place's words mean, they tell none of these apart
        places = self._every(str(phrase.place), self.places.all, SURE)
        unseen = {thing for thing in where if any(self.places.may_hide(p, thing) for p in places)}
        there = {thing for thing, place in where.items() if {thing, place} & places}
        if unseen and phrase.amount == "all":
            raise RefusedError(f"The robot does not know all that is at {phrase.place}.")
        if found := there or unseen:
            return {thing: odds[thing] for thing in odds if thing in found}
        return {thing: min(chance, DOUBTFUL) for thing, chance in odds.items()}

    def _every(self, text: str, among: Collection[str], least: float) -> set[str]:
        """Return all that the phrase may mean. If nothing is sure, those as likely as `least`."""
        if (noun := self.phrase(text).noun) in _ANY_THING:
            return set(among)
        if kind := self.spellings.kind(noun):
            return set(self._members[kind])
        if named := self.spellings.things(noun):
            return set(named)
        odds = self._resolver.meanings(noun, sorted(among), self._scene)
        return set(favourites(odds) or at_least(least, odds))

    def _beside(self, phrase: Phrase, role: str) -> Reference:
        """Offer the place of a thing that was named as if it were one: "put it by the laptop"."""
        places = self._whereabouts(f"any {phrase.noun}", role).things
        reason, options = f'"{phrase.text}" is no {role}.', list(map(the, places))
        question = f"{reason} Did you mean where it is: {in_words(options, 'or')}?"
        return Reference((places[self.choose(reason, question, options, phrase.text)],))

    def _whereabouts(self, text: str, role: str) -> Reference:
        """Return the place of the things that a phrase means."""
        predicates = self._scene.vocabulary.predicates
        kinds = [next(iter(predicates[name].values())) for name in self.places.by_predicate]
        things = self.find(text, kinds[0]).things if kinds else ()
        if not (places := [p for p in map(self.places.of, things) if p in self._members[role]]):
            raise RefusedError(f"The robot does not know where {text} is.")
        return Reference(tuple(map(str, dict.fromkeys(places))))
