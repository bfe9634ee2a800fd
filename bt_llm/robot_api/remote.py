"""The base class of a robot on a network, and the view of the engine's belief that it gets."""

from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any

from bt_llm.events import Events
from bt_llm.language.conditions.facts import Reading, is_plain_fact, readings_of
from bt_llm.language.conditions.readings import Value
from bt_llm.robot_api.world import WorldView, parse_fact
from bt_llm.runtime.belief.freshness import Retraction
from bt_llm.runtime.belief.knowledge import Knowledge
from bt_llm.runtime.execution import remote


class Beliefs:
    """A live, read-only view of what the engine believes. Only a robot's reports change that."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._scene, self._world = knowledge.scene, WorldView(knowledge.scene)

    @property
    def world(self) -> WorldView:
        """The names known by now, with the things that reports have added."""
        if self._scene is not (scene := self._knowledge.scene):
            self._scene, self._world = scene, WorldView(scene)
        return self._world

    def value(self, fact: str) -> bool | None:
        """Return whether a fact such as at(cup, table) is true, or None if that is unknown."""
        belief, parsed = self._knowledge.belief, parse_fact(fact)
        return None if parsed in belief.unknown else parsed in belief.true

    def reading(self, reading: str, *, allow_stale: bool = False) -> Value | None:
        """Return the value of a reading such as weight(cup), or None if it is unknown or stale."""
        knowledge, key = self._knowledge, Reading(*parse_fact(reading))
        return knowledge.freshness.last.get(key) if allow_stale else knowledge.reading(key)

    def location(self, places: Container[str]) -> str | None:
        """Return the one of `places` where the robot is believed to be, or None."""
        exclusion = self._knowledge.scene.exclusion
        facts = (f for f in self._knowledge.belief.true if f.args and f.args[0] in places)
        return next((fact.args[0] for fact in facts if exclusion.is_robot_position(fact)), None)

    def is_held(self, fact: str) -> bool:
        """Return whether a fact such as at(cup, table) is false because the robot holds the cup."""
        belief, exclusion = self._knowledge.belief, self._knowledge.scene.exclusion
        return any(
            map(exclusion.is_about_the_robot, belief.excluded_by(parse_fact(fact)) & belief.true)
        )

    def effects(self, skill: str, args: Mapping[str, Any]) -> dict[str, bool | None]:
        """Return each fact that a call would set now with its value, and each reading with None."""
        action, holds = self._knowledge.scene.action(skill, args), self._knowledge.belief.holds
        literals = [each for case in action.effects if holds(case.when) for each in case.literals]
        readings = {str(reading): None for fact, _ in literals for reading in readings_of(fact)}
        return {str(fact): value for fact, value in literals if is_plain_fact(fact)} | readings

    def senses(self, skill: str, args: Mapping[str, Any]) -> bool:
        """Return whether the domain says that a call senses anything."""
        return bool(self._knowledge.scene.action(skill, args).senses)

    def location_retractions(self, skills: Iterable[str]) -> list[Retraction]:
        """Return the reports that make the robot's place unknown, if one of `skills` moves it."""
        scene, belief = self._knowledge.scene, self._knowledge.belief
        effects = (effect for name in skills for effect in scene.domain.skills[name].effects)
        changed = {effect.atom.predicate for effect in effects}
        possible = (fact for fact in belief.true | belief.unknown if fact.predicate in changed)
        here = next(filter(scene.exclusion.is_where_the_robot_is, possible), None)
        places = sorted({here, *belief.excluded_by(here)} - belief.unknown) if here else []
        return [Retraction.of(fact, fact in belief.true) for fact in places]


class RemoteRobot(remote.RemoteRobotBase):
    """A robot on a network: a `Robot` that also has `connect`, `rest` and `close`.

    Its activities keep their own deadline for a stop, as the robot's clock may die with it.
    """

    def setup(self, beliefs: Beliefs, say: Callable[[str], None]) -> None:
        """Take the engine's beliefs, and a function that tells the user something. Called once."""

    def tick(self, root: Any) -> None:
        """Tick a task's py_trees root once. Override it to let other programs watch the tree."""
        root.tick_once()

    def write_ahead(self) -> None:
        """Have the engine save its state, with each `receipt`. It raises if that fails."""
        self.__save()

    def attach(self, knowledge: Knowledge, events: Events, save: Callable[[], None]) -> None:
        """Call `setup` with views of the engine's private parts. It is not to be overridden."""
        self.__save = save
        self.setup(Beliefs(knowledge), events.say)
