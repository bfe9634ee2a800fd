"""All that a planner may know, and the gate that its trees must pass."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Condition, Variable
from bt_llm.language.conditions.facts import fact_texts
from bt_llm.language.conditions.vocabulary import is_kind
from bt_llm.language.files.documents import prefix_errors
from bt_llm.language.trees import Tree
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.linking import link
from bt_llm.language.worlds import World
from bt_llm.language.worlds.maps import OPEN
from bt_llm.reasoning.expansion.expander import Expander
from bt_llm.reasoning.gate.verdict import Report, verify
from bt_llm.reasoning.search.effort import DEFAULT_SECONDS
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.scene import Scene

_ARGUMENTS_TRIED = 20


@dataclass(frozen=True)
class Situation:
    """A snapshot of what the robot knows, against which trees are linked and verified."""

    scene: Scene
    belief: Belief
    library: Library
    expander: Expander

    @classmethod
    def at_start(
        cls, world: World, library: Library, seconds: float = DEFAULT_SECONDS
    ) -> "Situation":
        """Return the situation that a world file describes, without its hidden facts."""
        scene = Scene(world.domain, world.things, world.uncounted, world.namings, world.map)
        return cls(
            scene, scene.belief(world.facts, world.unknown), library, Expander(scene, seconds)
        )

    def without_robot_location(self) -> "Situation":
        """Forget where the robot stands, if a skill can settle that again.

        A robot that moves only from one known place to the next would otherwise never move.
        """
        belief = self.belief
        for fact in sorted(filter(self.scene.exclusion.is_robot_position, belief.true)):
            places = belief.excluded_by(fact) | {fact}
            if self.expander.can_settle(fact, places):
                belief = belief.forget(places)
        return replace(self, belief=belief)

    def overview(self) -> dict[str, Any]:
        """Return the belief as JSON data, with the places and the robot's own predicates."""
        scene, belief = self.scene, self.belief
        places = (
            place for *_, places in scene.vocabulary.location_predicates() for place in places
        )
        return {
            "things": {name: list(kinds) for name, kinds in scene.things.items()},
            "facts": fact_texts(belief.true),
            "unknown": sorted(map(str, belief.unknown)),
            "places": list(dict.fromkeys(places)),
            "own": scene.exclusion.predicates_of_the_robot(),
            **({"map": _map_overview(scene)} if scene.map and scene.map.poses else {}),
        }

    def may_reach(self, goal: Condition) -> bool:
        """Return False if the goal is certainly out of reach. True is only likely."""
        return self.expander.may_reach(self.scene.formula(goal), self.belief)

    def link(self, tree: Tree, args: Mapping[str, Any]) -> Tree:
        """Return the tree with its arguments and subtrees filled in, and its names checked."""
        return link(tree, args, self.scene.domain, self.scene.vocabulary, self.library)

    def check(self, tree: Tree, args: Mapping[str, Any]) -> Report:
        """Link and verify a tree. Each parameter without an argument is tried with many things."""
        try:
            tree = self.library.converted(tree)
            unfilled = _unfilled(tree, args)
            if not unfilled:
                return verify(self.link(tree, args), self.scene, self.expander, self.belief)
            trials = list(islice(self._possible_arguments(tree, args), _ARGUMENTS_TRIED + 1))
            self.link(tree, trials[0] if trials else args)
        except InvalidInputError as error:
            return Report("refuted", tree, str(error))
        reports = (self.check(tree, trial) for trial in trials)
        if len(trials) > _ARGUMENTS_TRIED or any(r.verdict != "refuted" for r in reports):
            return Report("depends", tree, None, tuple(f"the argument {n}" for n in unfilled))
        return Report("refuted", tree, self.check(tree, trials[0]).reason)

    def link_with_any_arguments(self, tree: Tree) -> Tree:
        """Link the tree with the first thing that fits each parameter."""
        return self.link(tree, next(self._possible_arguments(tree, {}), {}))

    def _possible_arguments(self, tree: Tree, args: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        unfilled = _unfilled(tree, args)
        with prefix_errors(tree.source):
            vocabulary = self.scene.vocabulary
            ranges = [
                vocabulary.kinds_of(kind["kind_of"]) if is_kind(kind) else vocabulary.range(kind)
                for kind in unfilled.values()
            ]
        for things in product(*ranges):
            yield {**args, **dict(zip(unfilled, things, strict=True))}


def _map_overview(scene: Scene) -> dict[str, Any]:
    """Return the places' positions, the links, and the parameter that says where a skill goes."""
    assert scene.map
    links = (
        {"between": [one, other], "door": link.door != OPEN, "lift": bool(link.lift)}
        for one in scene.things
        for other, link in scene.map.links_of(one).items()
        if one < other
    )
    destinations = scene.domain.destinations.items()
    return {
        "positions": {place: list(pose.position[:2]) for place, pose in scene.map.poses.items()},
        "links": list(links),
        "rooms": {
            x: room[0]
            for x in scene.things
            if scene.map.has_links and (room := scene.map.room_of(x))
        },
        "travel": {skill: to.name for skill, to in destinations if isinstance(to, Variable)},
    }


def _unfilled(tree: Tree, args: Mapping[str, Any]) -> dict[str, Any]:
    named = {n: kind for n, kind in tree.params.items() if isinstance(kind, str) or is_kind(kind)}
    return {name: kind for name, kind in named.items() if name not in args}
