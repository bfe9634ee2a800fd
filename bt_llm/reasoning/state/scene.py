"""A domain together with the things of one world. It holds nothing that is hidden."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.facts import Fact, Reading, every_fact
from bt_llm.language.domains import Domain, Naming, Things
from bt_llm.language.domains.exclusion import Exclusion
from bt_llm.language.names import unknown_name
from bt_llm.language.worlds.maps import Map
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Formula, Literal
from bt_llm.reasoning.state.grounding import Grounder
from bt_llm.reasoning.state.rules import Rules

MAX_UNKNOWN_FACTS = 1_000_000


class Scene:
    """Grounds and caches the formulas and actions over one set of things."""

    def __init__(
        self,
        domain: Domain,
        things: Things,
        uncounted: Iterable[str] = (),
        namings: Mapping[str, Naming] | None = None,
        world_map: Map | None = None,
    ) -> None:
        self.map = world_map
        self.domain = domain
        self.namings = {**domain.namings, **(namings or {})}
        self.uncounted = frozenset(uncounted)  # the kinds of which perception may add things
        self.things = {**domain.things, **things}
        self.vocabulary = domain.vocabulary(things)
        self.exclusion = Exclusion(domain, self.vocabulary)
        self.grounder = Grounder(self.vocabulary, world_map)
        self._actions: dict[tuple[str, str], Action] = {}
        self.formula = lru_cache(maxsize=10_000)(self._formula)
        for rule in domain.invariants:
            self.vocabulary.check(rule)
        self.rules = self.as_rules(domain.invariants)

    def _formula(self, condition: Condition) -> Formula:
        return self.grounder.formula(condition, {})

    def with_things(self, things: Things) -> "Scene":
        """Return the scene with more things, or with more kinds for some."""
        return Scene(self.domain, {**self.things, **things}, self.uncounted, self.namings, self.map)

    def at(self, place: str) -> Literal:
        """Return the literal that the robot is at a place."""
        return Literal(Fact(str(self.domain.position), (place,)), True)

    def as_rules(self, conditions: Iterable[Condition]) -> Rules:
        """Ground conditions that no action may break."""
        return Rules([(each, self.formula(each)) for each in conditions], self.exclusion, self.map)

    def action(self, skill: str, args: Mapping[str, Any]) -> Action:
        """Return the action of a skill with these arguments."""
        key = skill, repr(args)
        if key not in self._actions:
            destination = self.domain.destinations.get(skill)
            action = Action(self.domain.skills[skill], args, self.grounder, destination)
            self._actions.setdefault(key, action)  # another thread may have been first
        return self._actions[key]

    def checked_action(self, skill: str, args: Mapping[str, Any]) -> Action:
        """Return the same, or raise InvalidInputError if the skill or an argument is wrong."""
        if skill not in self.domain.skills:
            raise InvalidInputError(unknown_name("skill", skill, self.domain.skills))
        params = self.domain.skills[skill].params
        return self.action(skill, self.vocabulary.arguments(skill, params, args))

    @cached_property
    def unknown_by_default(self) -> frozenset[Fact]:
        """The facts that are unknown, rather than false, until they are stated."""
        facts: set[Fact] = set()
        for name, predicate in self.domain.predicates.items():
            if predicate.unknown_by_default:
                ranges = self.grounder.ranges[name]
                if prod(map(len, ranges)) > MAX_UNKNOWN_FACTS:
                    raise InvalidInputError(
                        f"{name} has more than the limit of {MAX_UNKNOWN_FACTS:,} facts in this "
                        "world, for a predicate that is unknown by default"
                    )
                facts.update(every_fact(name, ranges))
        return frozenset(facts)

    @cached_property
    def live(self) -> list[Fact]:
        """The facts and readings that the sensors report all the time."""
        declared = (Fact, self.domain.predicates), (Reading, self.domain.quantities)
        return [
            kind(name, args)
            for kind, entries in declared
            for name, entry in entries.items()
            if entry.is_live
            for args in product(*self.grounder.ranges[name])
        ]

    def is_to_be_restored(self, literal: Literal) -> bool:
        """Return whether the domain wants this put back after it was changed as a means."""
        fact, members = literal.fact, self.vocabulary.members
        return any(
            (pattern.predicate, value) == (fact.predicate, literal.value)
            and all(
                thing in members.get(str(name), (name,))
                for thing, name in zip(fact.args, pattern.args, strict=True)
            )
            for pattern, value in self.domain.restore
        )

    def categories(self, thing: str) -> list[str]:
        """Return the thing's labels that are not types of the domain."""
        return [kind for kind in self.things[thing] if kind not in self.domain.types]

    def belief(self, facts: Mapping[Fact, bool], unknown: frozenset[Fact] = frozenset()) -> Belief:
        """Return the belief of a robot that has been told these facts and no others."""
        blank = Belief(self.exclusion, unknown=unknown | self.unknown_by_default)
        return blank.learn(Literal(*entry) for entry in facts.items())

    def carry_over(self, belief: Belief, smaller: "Scene") -> Belief:
        """Convert a belief about a scene with fewer things to one about this scene."""
        unknown = belief.unknown | self.unknown_by_default - smaller.unknown_by_default
        blank = Belief(self.exclusion, unknown=unknown, pending=belief.pending)
        return blank.learn(Literal(fact, True) for fact in belief.true)

    def alike(self, thing: str, other: str) -> int:
        """Return how many categories two things share."""
        shared = self.vocabulary.things[thing] & self.vocabulary.things[other]
        return len(shared - self.domain.types.keys())
