"""The names that a world declares, facts that are checked against them, and its simulation."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Atom, Condition, Known, Not, Variable, substitute
from bt_llm.language.conditions.facts import Fact
from bt_llm.language.conditions.parser import parse_condition, parse_literal, subject_of
from bt_llm.language.conditions.readings import Quantity, Value, format_value
from bt_llm.language.conditions.vocabulary import Parameters
from bt_llm.language.names import unknown_name
from bt_llm.language.worlds import World
from bt_llm.reasoning.state.scene import Scene
from bt_llm.robots.simulator import SimulatedClock, Simulator


@dataclass(frozen=True)
class Template:
    """A checked fact or reading whose arguments may be variables, such as at(item, table)."""

    name: str  # of the predicate or the reading
    quantity: Quantity | None  # None for a fact
    _condition: Condition

    def fill(self, args: Mapping[str, Any]) -> str:
        """Return its text, with `args` in place of the variables."""
        return str(substitute(self._condition, args))

    def report(self, args: Mapping[str, Any], value: Value | bool | None) -> str:
        """Return the text that gives a fact or reading this value. A reading may have None."""
        text = self.fill(args)
        if not self.quantity:
            return text if value else f"not {text}"
        return f"not known({text})" if value is None else f"{text} == {format_value(value)}"


class WorldView:
    """The names in the `world` that a robot's factory is given. Nothing in it may be changed."""

    skills: Mapping[str, Parameters]
    predicates: Mapping[str, Parameters]
    quantities: Mapping[str, Quantity]
    failure_codes: Collection[str]
    types: Mapping[str, Collection[str]]  # each with itself and its ancestors
    things: Mapping[str, Collection[str]]  # each with its types and categories
    members: Mapping[str, Collection[str]]  # the things of each type and category
    position: str | None  # the predicate that says where the robot is
    places: Collection[str]  # at which it can be
    movers: Collection[str]  # the skills that travel, or that share a resource with one that does

    def __init__(self, world: World | Scene) -> None:
        domain = world.domain
        self._vocabulary = vocabulary = domain.vocabulary(world.things)
        self.skills = {name: skill.params for name, skill in domain.skills.items()}
        self.predicates, self.quantities = vocabulary.predicates, vocabulary.quantities
        self.failure_codes, self.types = domain.failure_codes, domain.types
        self.things, self.members = vocabulary.things, vocabulary.members
        self.position, self._destinations = domain.position, domain.destinations
        self.places = vocabulary.members[vocabulary.place_type] if vocabulary.place_type else ()
        base = {x for name in domain.destinations for x in domain.skills[name].resources}
        self.movers = {
            *domain.destinations,
            *(n for n, x in domain.skills.items() if x.resources & base),
        }

    def destination(self, skill: str, args: Mapping[str, Any]) -> str | None:
        """Return the place that a call takes the robot to, or None if it does not travel."""
        place = self._destinations.get(skill)
        return args[place.name] if isinstance(place, Variable) else place

    def arguments(self, skill: str, args: Mapping[str, Any]) -> dict[str, Any]:
        """Return a skill's arguments, checked, in the declared order and with their defaults."""
        if skill not in self.skills:
            raise InvalidInputError(unknown_name("skill", skill, self.skills))
        return self._vocabulary.arguments(skill, self.skills[skill], args)

    def statement(self, text: str, variables: Parameters) -> Template:
        """Read and check a report, such as `not open(door)` or `weight(item) == 0.2`."""
        statement, value = parse_literal(text, variables)
        self._vocabulary.check_statement(statement, variables)
        name = subject_of(statement).predicate
        return Template(name, self.quantities.get(name), statement if value else Not(statement))

    def subject(
        self, text: str, variables: Parameters, *, only: Literal["fact", "reading"] | None = None
    ) -> Template:
        """Read and check a fact or reading with no value, such as `weight(item)`."""
        if not isinstance(atom := parse_condition(text, variables), Atom):
            raise InvalidInputError(f"{text!r} must be one fact or reading")
        if only == "reading":
            self._vocabulary.quantity(atom, variables)
        else:
            self._vocabulary.check(atom if only == "fact" else Known(atom), variables)
        return Template(atom.predicate, self.quantities.get(atom.predicate), atom)


class SimulatedWorld(Simulator):
    """The built-in simulator, for a server that stands in for a robot.

    Its time passes only by `clock.idle(seconds)`.
    """

    clock: SimulatedClock
    world: WorldView  # with the hidden things

    def __init__(self, world: World, seed: int) -> None:
        super().__init__(world, seed)
        self.world = WorldView(self.scene)

    def is_true(self, fact: str) -> bool:
        """Return whether a fact is true, whatever a robot may believe."""
        return parse_fact(fact) in self.truth.true

    def would_find(self, skill: str, args: Mapping[str, Any]) -> list[str]:
        """Return the things that a skill which searches, such as detect, would find now."""
        holds, cases = self.truth.holds, self.scene.action(skill, args).senses
        sought = (each for c in cases if c.ranged and holds(c.when) for each in c.literals)
        return [each.fact.args[0] for each in sought if holds(each)]


@lru_cache(maxsize=4096)  # a robot asks about the same facts on every tick
def parse_fact(text: str) -> Fact:
    """Return the fact or reading that a text such as at(cup, table) names."""
    if not isinstance(atom := parse_condition(text), Atom):
        raise InvalidInputError(f"{text!r} must be one fact or reading")
    return Fact(atom.predicate, tuple(map(str, atom.args)))
