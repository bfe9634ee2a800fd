"""Where to look for a thing, and what to make of not finding it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice

from bt_llm.language.conditions.facts import Fact, is_plain_fact
from bt_llm.reasoning.expansion.plans import Plan
from bt_llm.reasoning.search.achievers import Achievers
from bt_llm.reasoning.search.planner import Planner
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import (
    Formula,
    IsKnown,
    Literal,
    any_of,
    conjuncts,
    knowing,
    literals,
)
from bt_llm.reasoning.state.scene import Scene

_COMPARED = 12  # looks of equal odds, the nearest first


def next_look(
    facts: Iterable[Fact], belief: Belief, planner: Planner
) -> tuple[Plan, Formula] | None:
    """Return the look with the least cost for its odds, and the goal of knowing what it senses."""
    achievers, best, least = planner.achievers, None, math.inf
    by_odds = _by_odds(dict.fromkeys(facts), belief, achievers.scene)
    for odds in sorted(by_odds, reverse=True):
        candidates = _nearest_first(by_odds[odds], belief, achievers.scene)
        sensed = filter(achievers.exist, map(knowing, candidates))
        while goals := list(islice(sensed, _COMPARED)):
            if best and min(_least_cost(x, belief, achievers) for x in goals) / odds >= least:
                break
            actions = planner.plan(goal := any_of(goals), belief, is_quick=True)
            if isinstance(actions, list) and (plan := Plan(belief).then(actions, planner.rules)):
                if plan.cost / odds < least:
                    best, least = (plan, goal), plan.cost / odds
                break
    return best


def nowhere(facts: Iterable[Fact], belief: Belief, scene: Scene) -> frozenset[Fact]:
    """Return those facts that place a thing and are false, while no other place of it is known."""
    placing = scene.unknown_by_default.intersection(facts) - belief.unknown - belief.true
    return frozenset(
        fact
        for fact in placing
        if (excluded := belief.excluded_by(fact)) and not excluded & belief.true
    )


def beyond_checking(
    goal: Formula, belief: Belief, scene: Scene, may_reach: Callable[[Formula, Belief], bool]
) -> frozenset[Fact]:
    """Return the believed places of the goal's things that no look could confirm."""
    things = {literal.fact.args[:1] for literal in literals(goal) if not belief.holds(literal)}
    placing = (f for f in scene.unknown_by_default & belief.true if f.args[:1] in things)
    return frozenset(
        fact for fact in placing if not may_reach(knowing(fact), belief.forget(frozenset([fact])))
    )


def _least_cost(goal: IsKnown, belief: Belief, achievers: Achievers) -> float:
    """Return a cost that no plan for a look can beat: its own, and that of one thing it needs."""

    def preparation(action: Action) -> float:
        needs = (x for x in conjuncts(action.needs) if isinstance(x, Literal))
        false = (x for x in needs if is_plain_fact(x.fact) and belief.value(x) is False)
        return max(map(achievers.least_seconds, false), default=0)

    return achievers.least_seconds(goal) + min(preparation(x) for x, _ in achievers.all_of(goal))


def _by_odds(facts: Iterable[Fact], belief: Belief, scene: Scene) -> dict[int, list[Fact]]:
    """Score the places for a thing: higher where other things are, and highest among its kind."""
    things_at = defaultdict[object, list[str]](list)
    for predicate, args in belief.true:
        things_at[predicate, args[1:]] += args[:1] if args[1:] else ()
    groups = defaultdict(list)
    for fact in facts:
        others = things_at.get((fact.predicate, fact.args[1:]))
        odds = 2 + 2 * any(scene.alike(fact.args[0], other) for other in others) if others else 1
        groups[odds].append(fact)
    return groups


def _nearest_first(facts: list[Fact], belief: Belief, scene: Scene) -> list[Fact]:
    """Sort facts by the way to the place that they end in. Without a map, only here is nearer."""
    here, world_map = belief.places[:1], scene.map
    if not (world_map and here):
        return sorted(facts, key=lambda fact: fact.args[-1:] != here)

    def seconds(fact: Fact) -> float:
        route = world_map.route(here[0], fact.args[-1]) if fact.args else None
        return world_map.seconds(route) if route else math.inf

    return sorted(facts, key=seconds)
