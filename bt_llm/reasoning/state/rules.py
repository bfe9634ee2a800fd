"""Conditions that no action may break."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.facts import POSITION, Comparison, Fact, subjects_of
from bt_llm.language.domains.exclusion import Exclusion
from bt_llm.language.worlds.maps import Map
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Formula, Literal, conjuncts, literals

_RANK = {False: 0, None: 1, True: 2}


class Breach(NamedTuple):
    """A rule, and the part of it that an action makes worse."""

    rule: Condition
    part: Formula
    is_on_the_way: bool = False  # at a place that the robot might pass


class Rules:
    """A set of rules, indexed by the facts that they mention."""

    def __init__(
        self,
        rules: Iterable[tuple[Condition, Formula]],
        exclusion: Exclusion,
        world_map: Map | None,
    ) -> None:
        self._by_fact: dict[Fact, dict[Breach, None]] = {}
        self._map = world_map if world_map and world_map.has_links else None
        self._positions = positions = exclusion.positions
        self.about_places: dict[Breach, None] = {}  # the parts that name a place of the robot
        for rule, formula in rules:
            for breach in (Breach(rule, part) for part in conjuncts(formula)):
                for fact, _ in literals(breach.part):
                    moves_with_it = isinstance(fact, Comparison) and POSITION in fact.sources
                    for key in (*subjects_of(fact), *(positions if moves_with_it else ())):
                        self._by_fact.setdefault(key, {})[breach] = None
                    if fact in positions:
                        self.about_places[breach] = None
        self.subjects = frozenset(self._by_fact)

    def parts_about(self, facts: Iterable[Fact]) -> Iterable[Breach]:
        """Return the parts that mention any of these facts and readings, once each."""
        about = sorted(self.subjects.intersection(facts))
        return dict.fromkeys(chain.from_iterable(map(self._by_fact.__getitem__, about)))

    def breach(self, before: Belief, after: Belief) -> Breach | None:
        """Return a part of a rule that goes from true towards false. One already false is free."""
        if not self._by_fact:
            return None
        changed = (key for each in before.differences(after) for key in subjects_of(each))
        broken = (each for each in self.parts_about(changed) if _is_worse(each.part, before, after))
        return next(broken, None) or self._on_the_way(before, after)

    def _on_the_way(self, before: Belief, after: Belief) -> Breach | None:
        """Return a part that some place would break, if the robot is not sent along one link."""
        if not (self._map and self.about_places) or len(after.places) > 1:
            return None
        if all(self._map.step(start, after.places[0]) for start in before.places):
            return None
        for breach in self.about_places:
            named = self._positions.intersection(fact for fact, _ in literals(breach.part))
            for position in (*named, *sorted(self._positions - named)[:1]):
                if _is_worse(breach.part, after, after.learn([Literal(position, True)])):
                    return breach._replace(is_on_the_way=True)
        return None


def _is_worse(part: Formula, before: Belief, after: Belief) -> bool:
    return _RANK[after.value(part)] < _RANK[before.value(part)]
