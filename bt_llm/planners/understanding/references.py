"""What each phrase of one instruction refers to: some things, or else a question or a refusal."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from bt_llm.errors import InvalidInputError, RefusedError
from bt_llm.language.conditions.facts import Fact
from bt_llm.language.names import in_words, spoken, the
from bt_llm.planners.interface import Doubt
from bt_llm.planners.understanding.phrases import LANDMARK, Phrase, parse_phrase
from bt_llm.planners.understanding.resolver import DOUBTFUL, SURE, Resolver, spellings_of
from bt_llm.planners.understanding.spellings import singular, unnumbered
from bt_llm.reasoning.situation import Situation

# What a phrase stands for. In a rule, it is about every thing that fits.
Use = Literal["subject", "destination", "trip", "rule"]

_MAX_OPTIONS = 6
_NEAREST_OFFERED = 3
_CLEAR_LEAD = 8  # a thing is passed over if the best is so many times less likely to be wrong
_ANY_THING = ("", "thing", "things", "object", "objects", "item", "items")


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
        self._resolver, self._choices = resolver, choices or {}
        self._scene, self._belief = situation.scene, situation.belief
        self._members = situation.scene.vocabulary.members
        self.spellings = spellings_of(situation.scene)
        self._located = {name: set(places) for name, _, places in self._location_predicates()}

    def phrase(self, text: str) -> Phrase:
        """Take a phrase apart, by the scene's names and predicates."""
        predicates = self._scene.vocabulary.predicates
        states = [name for name, params in predicates.items() if len(params) == 1]
        return parse_phrase(text, self.spellings.is_name, states, self._located)

    def find(self, text: str, role: str, use: Use = "subject") -> Reference:
        """Return what a phrase means among the things of type `role`, or raise RefusedError."""
        if text in self._members[role]:
            return Reference((text,))
        if where := re.fullmatch("where (.+) (?:is|are)", text):
            return self._whereabouts(where[1], role)
        phrase = self.phrase(text)
        if phrase.amount in ("named", "the") and self.spellings.is_plural(phrase.noun):
            phrase = phrase._replace(amount="all")
        named = self.spellings.things(phrase.noun)
        if not named and len(self.spellings.things(head := LANDMARK.sub("", phrase.noun))) == 1:
            phrase = phrase._replace(noun=head)  # there is no other that it could tell this from
        phrase = self._with_state(phrase) if use == "subject" and not named else phrase
        if use in ("destination", "trip") and named and not self.fit(Reference(tuple(named)), role):
            with suppress(InvalidInputError):
                return self._beside(phrase, role)
        kind = role if phrase.noun in _ANY_THING else self.spellings.kind(phrase.noun)
        odds = self._narrowed(phrase, self._odds(phrase, role, kind, use))
        is_whole = kind is not None and odds.keys() == self._members[kind].keys()
        if is_whole and not odds and kind in self._scene.uncounted:
            return Reference((), _need(phrase, use), kind, phrase.state)
        things, need = self._decide(phrase, odds, kind, use)
        if not (kind or named):
            meant = in_words(map(the, things), "or" if need == 1 else "and")
            self.notes[f'"{phrase.text}" is taken to mean {meant}.'] = None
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
            options = [f"every {spoken(kind)}" for kind in ranked[:_MAX_OPTIONS]]
            question = f'What do you mean by "{text}": {in_words(options, "or")}?'
            return ranked[self.choose(_missing(phrase), question, options, text)]
        self.notes[f'"{text}" is taken to mean every {spoken(ranked[0])}.'] = None
        return ranked[0]

    def fit(self, meant: Reference, role: str) -> bool:
        """Tell whether some of the things are of the type `role`."""
        return any(thing in self._members[role] for thing in meant.things)

    def choose(self, reason: str, question: str, options: Sequence[str], words: str) -> int:
        """Return the index of the option that the person took, or else raise the question."""
        if (choice := self._choices.get(question)) not in options:
            raise Doubt(reason, question, options, words)
        return options.index(str(choice))

    def place_of(self, thing: str) -> str | None:
        """Return where the robot believes a thing to be."""
        facts = (fact for fact in self._belief.true if fact.predicate in self._located)
        return min((fact.args[1] for fact in facts if fact.args[0] == thing), default=None)

    def _location_predicates(self) -> list[tuple[str, Collection[str], Collection[str]]]:
        """Return those that say where a thing is, and not such as link(a, b)."""
        return [
            (name, things, places)
            for name, things, places in self._scene.vocabulary.location_predicates()
            if things is not places
        ]

    def _with_state(self, phrase: Phrase) -> Phrase:
        """Take "a cooked potato" for a heated one. Taken for the potato, it would be left raw."""
        _, _, head = phrase.noun.partition(" ")
        things, chance = self.spellings.things(head), self._resolver.chance
        things = [] if phrase.state or self.spellings.is_name(phrase.noun) else things
        for name, params in self._scene.vocabulary.predicates.items() if things else ():
            if len(params) == 1 and things[0] in self._members[next(iter(params.values()))]:
                is_state = not self._belief.excluded_by(Fact(name, (things[0],)))
                made = chance(phrase.noun, f"{spoken(name)} {head}") if is_state else 0
                if made >= SURE and made > chance(phrase.noun, head):
                    return phrase._replace(noun=head, state=name)
        return phrase

    def _odds(self, phrase: Phrase, role: str, kind: str | None, use: Use) -> dict[str, float]:
        """Return the probability of each thing that the noun may mean."""
        among = self._members[role]
        listed = re.split(" (?:and|or) ", phrase.noun)
        nouns = listed if all(map(self.spellings.things, listed)) else [phrase.noun]
        named = [thing for noun in nouns for thing in self.spellings.things(noun)]
        named += self._members[kind] if kind else ()
        odds = dict.fromkeys((thing for thing in named if thing in among), 1.0)
        if named and not odds:
            raise InvalidInputError(f"{phrase.text:.80} is no {role}, which that command needs")
        need = _need(phrase, use)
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
        likely = [thing for thing, chance in odds.items() if chance >= DOUBTFUL]
        for text in phrase.exceptions:
            unwanted = self._every(text, likely, DOUBTFUL)
            odds = {thing: chance for thing, chance in odds.items() if thing not in unwanted}
        if phrase.place:
            odds = self._at(phrase, odds)
        true = self._belief.true
        already = {t: p for t, p in odds.items() if Fact(str(phrase.state), (t,)) in true}
        is_filter = phrase.amount in ("the", "that", "all") and max(already.values(), default=0)
        return already if is_filter >= SURE else odds

    def _at(self, phrase: Phrase, odds: dict[str, float]) -> dict[str, float]:
        """Keep the things at the phrase's place. If none is there, all are doubtful at best."""
        where = {thing: self.place_of(thing) for thing, p in odds.items() if p >= DOUBTFUL}
        is_named = self.spellings.is_name(self.phrase(str(phrase.place)).noun)
        if len(set(where.values())) == 1 and not is_named and phrase.amount != "all":
            return odds  # whatever the place's words mean, they tell none of these apart
        places = self._every(str(phrase.place), set().union(*self._located.values()), SURE)
        unsure = (Fact(name, (t, p)) for name in self._located for t in where for p in places)
        unseen = {fact.args[0] for fact in unsure if fact in self._belief.unknown}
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
        return set(_sure(odds) or (thing for thing, chance in odds.items() if chance >= least))

    def _decide(
        self, phrase: Phrase, odds: Mapping[str, float], kind: str | None, use: Use
    ) -> tuple[Sequence[str], int | None]:
        """Return the things that are meant and how many of them, after a question if need be."""
        need, sure = _need(phrase, use), _sure(odds)
        likely = [thing for thing, chance in odds.items() if chance >= DOUBTFUL]
        if not likely and odds and (use, need) == ("destination", 1):  # the person knows where
            return self._ask(phrase, self._alike(list(odds))[:_NEAREST_OFFERED]), 1
        if not likely:
            nearest = f" The nearest is {the(next(iter(odds)))}." if odds else ""
            raise RefusedError(f"{_missing(phrase)}{nearest}")
        if len(likely) < (need or 0):
            known = in_words(map(the, likely))
            raise RefusedError(f"That takes {need}, and the robot knows of only {known}.")
        if use == "rule" and sure:  # to forbid too much is the safe side
            return [thing for thing in likely if odds[thing] >= SURE], need
        if need is None or use == "rule":
            sure = [thing for thing in likely if odds[thing] >= SURE]
            is_clear = all(odds[thing] >= SURE or odds[thing] < 4 * DOUBTFUL for thing in likely)
            return (sure if sure and is_clear else self._ask(phrase, [sure, likely])), need
        if need > 1:
            return (sure if len(sure) >= need else self._ask(phrase, self._alike(likely))), need
        is_free = phrase.amount in ("any", 1) or (phrase.amount == "a" and use != "destination")
        is_area = kind is not None and (phrase.amount == "named" or self._is_category(kind))
        if sure and (is_free or (use == "trip" and is_area)):
            return sure, 1
        if is_free:
            return self._ask(phrase, self._alike(likely)), 1
        if phrase.amount == "that":  # the person has a particular one in mind
            sure = [thing for thing in likely if odds[thing] >= SURE]
        if len(sure) == 1 or (sure and phrase.amount != "that" and self._are_twins(sure)):
            return sure, 1
        return self._ask(phrase, [[each] for each in sure or likely], is_sure=bool(sure)), 1

    def _ask(
        self, phrase: Phrase, groups: Sequence[Sequence[str]], *, is_sure: bool = False
    ) -> Sequence[str]:
        """Return the group of things that the person takes."""
        groups = [group for group in groups if group]
        if is_sure and len(groups) > _MAX_OPTIONS:
            groups = []
        joint = "and" if phrase.amount == "all" else "or"
        options = [self._option(group, joint) for group in groups[:_MAX_OPTIONS]]
        listed = "; or ".join(options) if joint == "and" else in_words(options or [""], "or")
        question = f'What do you mean by "{phrase.text}"' + (f": {listed}?" if listed else "?")
        if len(options) == 1:
            question = f'Did you mean {options[0]} by "{phrase.text}"?'
        reason = f'"{phrase.text}" fits several things.' if is_sure else _missing(phrase)
        return groups[self.choose(reason, question, options, phrase.text)]

    def _option(self, things: Sequence[str], joint: str) -> str:
        """Name things for a question. One that has only a number to go by gets its place too."""
        first, *others = things
        if others and joint == "or" and len(self._alike(things)) == 1:
            return f"any {spoken(unnumbered(first))}"
        if not others and first[-1].isdigit() and (place := self.place_of(first)):
            return f"{the(first)} (at {the(place)})"
        return in_words(map(the, things), joint)

    def _alike(self, things: Sequence[str]) -> list[list[str]]:
        """Group the things whose names differ only in a number."""
        names = dict.fromkeys(map(unnumbered, things))
        return [[thing for thing in things if unnumbered(thing) == name] for name in names]

    def _are_twins(self, things: Sequence[str]) -> bool:
        """Tell whether only a number tells the things apart, so that no question could help."""

        def known(thing: str) -> tuple[object, ...]:
            facts = {(f.predicate, f.args[1:]) for f in self._belief.true if f.args[:1] == (thing,)}
            return unnumbered(thing), self._scene.namings.get(thing), frozenset(facts)

        return len(set(map(known, things))) == 1 and self.place_of(things[0]) is not None

    def _beside(self, phrase: Phrase, role: str) -> Reference:
        """Offer the place of a thing that was named as if it were one: "put it by the laptop"."""
        places = self._whereabouts(f"any {phrase.noun}", role).things
        reason, options = f'"{phrase.text}" is no {role}.', list(map(the, places))
        question = f"{reason} Did you mean where it is: {in_words(options, 'or')}?"
        return Reference((places[self.choose(reason, question, options, phrase.text)],))

    def _whereabouts(self, text: str, role: str) -> Reference:
        """Return the place of the things that a phrase means."""
        predicates = self._scene.vocabulary.predicates
        kinds = [next(iter(predicates[name].values())) for name in self._located]
        things = self.find(text, kinds[0]).things if kinds else ()
        if not (places := [p for p in map(self.place_of, things) if p in self._members[role]]):
            raise RefusedError(f"The robot does not know where {text} is.")
        return Reference(tuple(map(str, dict.fromkeys(places))))


def _need(phrase: Phrase, use: Use) -> int | None:
    if phrase.amount == "all":
        return 1 if use == "rule" else None
    return phrase.amount if isinstance(phrase.amount, int) else 1


def _sure(odds: Mapping[str, float]) -> list[str]:
    """Return the things that are likely enough, and not far behind the best."""
    doubt = max(1 - max(odds.values(), default=0), 0.02)
    return [t for t, chance in odds.items() if chance >= SURE and 1 - chance <= _CLEAR_LEAD * doubt]


def _missing(phrase: Phrase) -> str:
    return f'Nothing here is known as "{spoken(phrase.text):.120}".'
