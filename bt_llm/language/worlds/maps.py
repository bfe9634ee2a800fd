"""A world's map: where its places are, and the links along which the robot travels."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from bt_llm.language.conditions import Condition, Constant
from bt_llm.language.conditions.readings import Pose

OPEN = Constant(True)
_ALL_IN_ONE = ""  # the room of every place, on a map without links


class Link(NamedTuple):
    """A way between two places, in either direction."""

    length: float  # metres
    lift: float = 0  # the seconds that a ride adds
    door: Condition = OPEN  # what must hold for the robot to pass
    skill: str | None = None  # the only one that takes it


class _Route(NamedTuple):
    length: float
    lift: float
    by_way_of: str  # the place before its end


class Map:
    """The links, and the rooms within which the robot goes straight from place to place.

    A room is itself a place, and the only way into it. A map without links is one open floor.
    """

    def __init__(
        self,
        speed: float,
        poses: Mapping[str, Pose],
        rooms: Mapping[str, str],
        links: Iterable[tuple[str, str, Link]],
    ) -> None:
        self.speed = speed  # metres a second
        self.poses = {**{p: poses[room] for p, room in rooms.items() if room in poses}, **poses}
        self._links: dict[str, dict[str, Link]] = defaultdict(dict)
        for one, other, link in links:
            self._links[one][other] = self._links[other][one] = link
        self.has_links = bool(self._links)
        self._rooms = {**{room: room for room in rooms.values()}, **rooms}
        if not self.has_links:
            self._rooms = dict.fromkeys([*self._rooms, *self.poses], _ALL_IN_ONE)
        self._in_room: dict[str, list[str]] = defaultdict(list)
        for place, room in self._rooms.items():
            self._in_room[room].append(place)
        self.reserved_skills = {
            link.skill for ends in self._links.values() for link in ends.values() if link.skill
        }
        # Whether the robot can find its own way between any two places.
        self.is_plain = all(
            x == Link(x.length) for ends in self._links.values() for x in ends.values()
        )
        self._routes_from = lru_cache(maxsize=256)(self._quickest_routes)

    def links_of(self, place: str) -> Mapping[str, Link]:
        """Return the links that end at a place, by their other end."""
        return self._links.get(place, {})

    def room_of(self, place: str) -> list[str]:
        """Return the places of the room that a place is, or is in. The room itself is first."""
        return self._in_room[self._rooms[place]] if place in self._rooms else []

    def step(self, start: str, end: str) -> Link | None:
        """Return the way between two places, if it passes no third."""
        if start == end:
            return Link(0)
        if start in self._rooms and self._rooms[start] == self._rooms.get(end):
            poses = self.poses
            return Link(poses[start].distance(poses[end]) if {start, end} <= poses.keys() else 0)
        return self.links_of(start).get(end)

    def route(self, start: str, end: str) -> Link | None:
        """Return the direct way, or else the quickest through any door, summed up as one link."""
        if direct := self.step(start, end):
            return direct
        exit_, entrance = self._rooms.get(start, start), self._rooms.get(end, end)
        if not (between := self._routes_from(exit_).get(entrance)):
            return None
        ends = (self.step(start, exit_), self.step(entrance, end))
        return Link(between.length + sum(each.length for each in ends if each), between.lift)

    def links_between(self, start: str, end: str) -> Iterator[Link]:
        """Yield the links of the route between two places that have one."""
        if direct := self.step(start, end):
            yield direct
            return
        exit_, place = self._rooms.get(start, start), self._rooms.get(end, end)
        while place != exit_:
            earlier = self._routes_from(exit_)[place].by_way_of
            yield self._links[earlier][place]
            place = earlier

    def seconds(self, link: Link) -> float:
        """Return the time that a link takes at the map's speed."""
        return link.length / self.speed + link.lift

    def _quickest_routes(self, start: str) -> dict[str, _Route]:
        found: dict[str, _Route] = {}
        frontier = [(0.0, start, _Route(0, 0, start))]
        while frontier:
            seconds, place, route = heapq.heappop(frontier)
            if place not in found:
                found[place] = route
                for other, link in self.links_of(place).items():
                    if other not in found:
                        longer = _Route(route.length + link.length, route.lift + link.lift, place)
                        heapq.heappush(frontier, (seconds + self.seconds(link), other, longer))
        return found
