"""Reading a world file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import HERE, atoms
from bt_llm.language.conditions.facts import Reading, is_plain_fact, readings_of
from bt_llm.language.domains import Domain, Things
from bt_llm.language.domains.exclusion import Exclusion
from bt_llm.language.domains.sections import read_namings, read_things
from bt_llm.language.files.documents import Document, Location, from_mapping, read_document
from bt_llm.language.files.schemas import validate
from bt_llm.language.names import normalize_name, unknown_name
from bt_llm.language.worlds import Change, SkillFault, Values, World
from bt_llm.language.worlds.map_section import read_map
from bt_llm.language.worlds.maps import Map
from bt_llm.language.worlds.stated_facts import StatedFacts


def open_world(source: Path | Mapping[str, Any]) -> Document:
    """Load and validate a world's file or data, which names the domain that `read_world` needs."""
    if isinstance(source, Path):
        document = read_document(source, default=".yaml")
    else:
        document = from_mapping(source, "the world")
    validate(document, "world")
    return document


def read_world(document: Document, domain: Domain) -> World:
    """Check an opened world file against its domain, and return the world."""
    return _WorldReader(document, domain).world()


class _WorldReader:
    """Builds a World from data that fits the schema."""

    def __init__(self, document: Document, domain: Domain) -> None:
        self._document = document
        self._domain = domain
        self._things = read_things(document, ("things",), document.data["things"], domain.types)
        self._vocabulary = domain.vocabulary(self._things)
        self._exclusion = Exclusion(domain, self._vocabulary)

    def world(self) -> World:
        data = self._document.data
        facts = self._values(("facts",), data.get("facts"))
        unknown = set()
        for index, text in enumerate(data.get("unknown") or ()):
            with self._document.at("unknown", index):
                fact = self._vocabulary.subject(text)
                if any(fact in readings_of(given) for given in facts):
                    raise InvalidInputError(f"{fact} cannot be unknown: facts gives its value")
                for known in (fact, *self._exclusion.excluded_by(fact)):
                    if facts.get(known) or (known == fact and fact in facts):
                        raise InvalidInputError(f"{fact} cannot be unknown: facts lists {known}")
                unknown.add(fact)
        uncounted = self._uncounted()
        world_map = self._map()
        hidden_things = self._admit_hidden_things()
        faults = list(enumerate(data.get("faults") or ()))
        return World(
            domain=self._domain,
            things=self._things,
            namings=read_namings(data["things"]),
            facts=facts,
            unknown=frozenset(filter(is_plain_fact, unknown)),  # readings are unknown anyway
            uncounted=uncounted,
            map=world_map,
            hidden_things=hidden_things,
            hidden=self._values(("hidden",), data.get("hidden")),
            faults=tuple(self._fault(i, entry) for i, entry in faults if "skill" in entry),
            changes=tuple(self._change(i, entry) for i, entry in faults if "skill" not in entry),
        )

    def _map(self) -> Map | None:
        """Read the map. Refuse a world in which the domain's `distance` or `here` cannot work."""
        domain, has_map = self._domain, "map" in self._document.data
        named = [atom for skill in domain.skills.values() for atom in skill.atoms()]
        named += (atom for rule in domain.invariants for atom in atoms(rule))
        for atom in named:
            if self._vocabulary.is_distance(atom) and not has_map:
                raise self._document.error((), f"the domain uses {atom}, so the world needs a map")
            if HERE in atom.args and HERE in self._things and HERE not in domain.things:
                cause = (
                    f"the domain uses {HERE} for the robot's place, so no thing can be called so"
                )
                raise self._document.error(("things", HERE), cause)
        return read_map(self._document, domain, self._vocabulary) if has_map else None

    def _uncounted(self) -> frozenset[str]:
        """Return the kinds that the file calls uncounted, and each type with no listed thing."""
        members = self._vocabulary.members
        named = list(map(normalize_name, self._document.data.get("uncounted") or ()))
        for index, kind in enumerate(named):
            if kind not in members:
                cause = unknown_name("type or category", kind, members)
                raise self._document.error(("uncounted", index), cause)
        return frozenset(named).union(kind for kind, things in members.items() if not things)

    def _admit_hidden_things(self) -> Things:
        """Read `hidden_things`, and let the sections that are read later name them."""
        here, domain = ("hidden_things",), self._domain
        hidden = read_things(self._document, here, self._document.data.get(here[0]), domain.types)
        for name in hidden.keys() & self._vocabulary.things:
            raise self._document.error((*here, name), f"{name} is among the things already")
        self._vocabulary = domain.vocabulary({**self._things, **hidden})
        self._exclusion = Exclusion(domain, self._vocabulary)
        return hidden

    def _values(self, location: Location, texts: list[str] | None) -> Values:
        """Read a list of literals that must not contradict each other."""
        stated = StatedFacts(self._vocabulary, self._exclusion)
        for index, text in enumerate(texts or ()):
            with self._document.at(*location, index):
                stated.add(text)
        return stated.values

    def _fault(self, index: int, entry: dict[str, Any]) -> SkillFault:
        with self._document.at("faults", index):
            name, code = normalize_name(entry["skill"]), normalize_name(entry["fail"])
            if name not in self._domain.skills:
                raise InvalidInputError(unknown_name("skill", name, self._domain.skills))
            skill = self._domain.skills[name]
            codes = self._domain.failure_codes  # a skill may fail with another skill's code
            if code not in codes:
                raise InvalidInputError(unknown_name("failure code", code, codes))
            args = {}
            for param, value in entry.get("args", {}).items():
                if param not in skill.params:
                    raise InvalidInputError(unknown_name("parameter", param, skill.params))
                role = f"{name}'s {param}"
                args[param] = self._vocabulary.argument(role, skill.params[param], value)
        return SkillFault(name, code, args, entry.get("call"), entry.get("chance", 1))

    def _change(self, index: int, entry: dict[str, Any]) -> Change:
        values = self._values(("faults", index, "set"), entry.get("set"))
        with self._document.at("faults", index, "when"):
            when = self._vocabulary.condition(entry.get("when", "True"))
        additions = {}
        for text, amount in entry.get("add", {}).items():
            with self._document.at("faults", index, "add", text):
                reading = self._vocabulary.subject(text)
                quantity = self._domain.quantities.get(reading.predicate)
                if not (isinstance(reading, Reading) and quantity and quantity.value == "number"):
                    raise InvalidInputError(f"{reading} is no reading of a number")
                additions[reading] = amount
        every, seen = entry.get("every", 0), entry.get("seen", False)
        after, time = entry.get("after", 0), entry.get("time", every)
        return Change(values, after, time, seen, when, every, additions)
