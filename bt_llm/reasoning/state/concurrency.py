"""Which work can go on by itself while the robot does something else."""

from collections.abc import Sequence

from bt_llm.language.conditions.facts import POSITION, Comparison, Fact, sources_of
from bt_llm.reasoning.state.actions import Action, Wait
from bt_llm.reasoning.state.rules import Rules
from bt_llm.reasoning.state.scene import Scene


class Concurrency:
    """Judges actions in one scene, under some rules."""

    def __init__(self, scene: Scene, rules: Sequence[Rules]) -> None:
        self._exclusion = scene.exclusion
        self._rules = rules
        domain = scene.domain
        # What the robot needs to get about. In a domain without travel, the default resource.
        needs = [domain.skills[name].resources for name in domain.destinations]
        self._base = frozenset({"robot"}).union(*needs)

    def goes_on_by_itself(self, action: Action) -> bool:
        """Return whether an action is a machine's work: it needs no robot, and bears on no rule."""
        resources = action.skill.resources
        if isinstance(action, Wait) or resources & self._base or not action.effects:
            return False
        changes = self._changes(action)
        return not (
            POSITION in sources_of(action.duration)
            or any(map(self._exclusion.is_about_the_robot, action.reads | changes))
            or any(changes & each.subjects for each in self._rules)
        )

    def clash(self, one: Action, other: Action) -> bool:
        """Return whether two actions share a resource, or one changes what the other touches."""
        changes = self._changes(one), self._changes(other)
        return bool(
            one.skill.resources & other.skill.resources
            or changes[0] & (changes[1] | other.reads)
            or changes[1] & one.reads
        )

    def _changes(self, action: Action) -> frozenset[Fact]:
        rivals = (self._exclusion.excluded_by(fact) for fact, value in action.outcomes if value)
        facts = (x.left if isinstance(x, Comparison) else x for x, _ in action.outcomes)
        return frozenset(facts).union(*rivals)
