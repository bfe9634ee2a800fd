"""What a plan has to respect, besides the domain."""

from __future__ import annotations

from dataclasses import dataclass, replace

from bt_llm.language.conditions import Condition
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.trends import Trends

Way = tuple[str, str]  # along a link of the map, from one place to the other


@dataclass(frozen=True)
class Limits:
    """Restrictions on the actions that a plan may use."""

    barred: frozenset[Action | Way] = frozenset()  # never to be used
    avoided: frozenset[Action | Way] = frozenset()  # unless there is no other way
    skills: frozenset[str] | None = None  # the only ones that may be used
    keep: tuple[Condition, ...] = ()  # the task's rules
    trends: Trends = ()  # to allow for, unless there is then no way

    @property
    def strict(self) -> Limits:
        """These limits, with the avoided actions barred as well."""
        return replace(self, barred=self.barred | self.avoided, avoided=frozenset())

    @property
    def lenient(self) -> Limits:
        """Only those of these limits that can never be dropped."""
        return replace(self, avoided=frozenset(), trends=())

    def allow(self, action: Action) -> bool:
        """Return whether a plan may use this action."""
        is_permitted = self.skills is None or action.skill.name in self.skills
        return is_permitted and self.barred.isdisjoint(
            [action, (action.origin, action.destination)]
        )


NO_LIMITS = Limits()
