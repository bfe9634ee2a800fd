"""Travel on a map. The engine's plans go leg by leg, so that the robot takes the planned route."""

from collections.abc import Iterator
from dataclasses import replace

from bt_llm.language.worlds.maps import Link
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.formulas import IsKnown, all_of, any_of
from bt_llm.reasoning.state.scene import Scene


def legs(action: Action, scene: Scene) -> Iterator[Action]:
    """Yield each way in which a plan may use an action. Off the map, that is the action itself.

    One leg comes along each link, and one from within the room. The last is for a robot that is
    unsure of its place, and goes to one at which it may be already.
    """
    world_map, end = scene.map, action.destination
    if not (world_map and end):
        yield action
        return
    for start, link in world_map.links_of(end).items():
        if _takes(action, link, scene):
            route = all_of([scene.at(start), scene.formula(link.door)])
            yield replace(action, origin=start, route=route)
    if _takes(action, Link(0), scene):
        if others := [place for place in world_map.room_of(end) if place != end]:
            yield replace(action, route=any_of(map(scene.at, others)))
        yield replace(action, origin=end, route=IsKnown(scene.at(end), False))


def leg_from_here(action: Action, scene: Scene, belief: Belief) -> Action | None:
    """Return the leg by which the action would go now, or None if it has no open one."""
    return next((leg for leg in legs(action, scene) if belief.holds(leg.route)), None)


def no_route(action: Action, scene: Scene, belief: Belief) -> Failure | None:
    """Return a failure unless the action can take the route that its cost is worked out from."""
    world_map, end = scene.map, action.destination
    if not (world_map and end):
        return None
    is_unsure = len(belief.places) > 1
    starts = [start for start in belief.places if world_map.route(start, end)]
    if not starts:
        return Failure("precondition", f"{action} has no route on the map")
    for start in (start for start in starts if start != end):
        for link in world_map.links_between(start, end):
            if not _takes(action, link, scene):
                cause = f"only {link.skill} can" if link.skill else "it is only for its own links"
                return Failure("precondition", f"{action} cannot go that way: {cause}", is_unsure)
            if not (is_open := belief.value(scene.formula(link.door))):
                message = f"{action} needs {link.door}, for a door on the way"
                return Failure("precondition", message, is_unsure or is_open is None)
    return None


def _takes(action: Action, link: Link, scene: Scene) -> bool:
    """A skill that some link names is for those links alone."""
    assert scene.map
    name = action.skill.name
    return name == link.skill if link.skill else name not in scene.map.reserved_skills
