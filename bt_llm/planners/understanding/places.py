"""Where the robot believes things to be."""

from bt_llm.language.conditions.facts import Fact
from bt_llm.reasoning.situation import Situation


class Places:
    """Goes by the predicates that say where a thing is, and not by such as link(a, b)."""

    def __init__(self, situation: Situation) -> None:
        self._belief = situation.belief
        self.by_predicate = {
            name: set(places)
            for name, things, places in situation.scene.vocabulary.location_predicates()
            if things is not places
        }
        self.all: set[str] = set().union(*self.by_predicate.values())

    def of(self, thing: str) -> str | None:
        """Return a thing's place, if it is known."""
        facts = (fact for fact in self._belief.true if fact.predicate in self.by_predicate)
        return min((fact.args[1] for fact in facts if fact.args[0] == thing), default=None)

    def may_hide(self, place: str, thing: str) -> bool:
        """Tell whether the robot has yet to see if the thing is there."""
        return any(Fact(name, (thing, place)) in self._belief.unknown for name in self.by_predicate)
