"""Reading a sensor report: facts, and the kinds of new things, as in "mug in dish"."""

from collections.abc import Iterable
from functools import lru_cache

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Member
from bt_llm.language.conditions.parser import parse_condition, parse_literal, subject_of
from bt_llm.language.domains import Domain, Things
from bt_llm.language.domains.exclusion import Exclusion
from bt_llm.language.domains.sections import MAX_THINGS
from bt_llm.language.worlds.stated_facts import StatedFacts

_MAX_NAME_CHARACTERS = 100

_parse = lru_cache(maxsize=4096)(parse_condition)  # a sensor repeats itself on every tick
_parse_fact = lru_cache(maxsize=4096)(parse_literal)


def read_report(texts: Iterable[str], domain: Domain, known: Things) -> tuple[Things, list[str]]:
    """Return the things that are new or have a new kind, and the texts of the facts.

    A new thing in a true fact gets the type of the parameter that it fills.
    """
    kinds: dict[str, list[str]] = {}
    facts = []
    for text in [texts] if isinstance(texts, str) else texts:
        if not isinstance(text, str):
            raise TypeError(f'a fact is text, such as "at(cup, table)", not {text!r:.80}')
        match _parse(text):
            case Member(str(thing), str(kind)):
                kinds.setdefault(thing, []).append(kind)
                continue
        statement, value = _parse_fact(text)
        atom = subject_of(statement)
        facts.append((text, atom))
        declared = domain.predicates.get(atom.predicate) or domain.quantities.get(atom.predicate)
        if value and declared:
            for thing, kind in zip(map(str, atom.args), declared.params.values(), strict=False):
                if thing not in known:
                    kinds.setdefault(thing, []).append(kind)
    things = {
        thing: tuple(dict.fromkeys([*known.get(thing, ()), *labels]))
        for thing, labels in kinds.items()
        if not set(labels) <= set(known.get(thing, ()))
    }
    _check(things, domain, known)
    # Drop a negative fact about a thing that was never seen: it carries no information.
    named = known.keys() | things.keys()
    return things, [text for text, atom in facts if named.issuperset(atom.args)]


def read_news(texts: list[str], domain: Domain, known: Things) -> tuple[Things, list[str]]:
    """Return the same for what a program tells, and raise if any part of it cannot be believed."""
    for text in (text for text in texts if not isinstance(text, str)):
        raise InvalidInputError(f'a fact is text, such as "at(cup, table)", not {text!r:.80}')
    things, facts = read_report(texts, domain, known)
    vocabulary = domain.vocabulary({**known, **things})
    stated = StatedFacts(vocabulary, Exclusion(domain, vocabulary))
    for text in (text for text in texts if not isinstance(_parse(text), Member)):
        stated.add(text)
    return things, facts


def _check(things: Things, domain: Domain, known: Things) -> None:
    for thing, labels in things.items():
        for name in (thing, *labels):
            if not (0 < len(name) <= _MAX_NAME_CHARACTERS and name.strip().isprintable()):
                raise InvalidInputError(f"{name!r:.80} is no name")
        if not any(label in domain.types for label in labels):
            raise InvalidInputError(f"the new thing {thing!r} needs a type, or a fact about it")
    if things and len(known.keys() | things.keys()) > MAX_THINGS:
        raise InvalidInputError(f"there would be more than the limit of {MAX_THINGS:,} things")
