"""Reading the `map` of a world file."""

from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions.readings import Pose, read_pose
from bt_llm.language.conditions.vocabulary import Vocabulary
from bt_llm.language.domains import Domain
from bt_llm.language.files.documents import Document
from bt_llm.language.names import normalize_name, unknown_name
from bt_llm.language.worlds.maps import Link, Map

_SPEED = 0.5  # metres a second


def read_map(document: Document, domain: Domain, vocabulary: Vocabulary) -> Map:
    """Check the map of an opened world file against its domain and things, and return it."""
    if not domain.destinations:
        cause = (
            "a map needs a domain with a predicate for the robot's place, listed under `exclusive` "
            "as in robot_at(_), and a skill that has it as an effect"
        )
        raise document.error(("map",), cause)
    return _MapReader(document, domain, vocabulary).map()


class _MapReader:
    """Builds a Map from data that fits the schema."""

    def __init__(self, document: Document, domain: Domain, vocabulary: Vocabulary) -> None:
        self._document = document
        self._domain = domain
        self._vocabulary = vocabulary
        self._poses: dict[str, Pose] = {}
        self._rooms: dict[str, str] = {}

    def map(self) -> Map:
        data = self._document.data["map"]
        for name, entry in data.get("places", {}).items():
            with self._document.at("map", "places", name):
                self._read_place(self._place(name), entry)
        for name, room in self._rooms.items():
            if room in self._rooms:
                cause = f"its room {room} is itself in a room; join the two with a link instead"
                raise self._document.error(("map", "places", name), cause)
        links: dict[frozenset[str], tuple[str, str, Link]] = {}
        for index, entry in enumerate(data.get("links", ())):
            with self._document.at("map", "links", index):
                one, other, link = self._link(entry)
                if one == other or frozenset((one, other)) in links:
                    raise InvalidInputError(f"{one} and {other} are joined already")
                links[frozenset((one, other))] = one, other, link
        return Map(data.get("speed", _SPEED), self._poses, self._rooms, links.values())

    def _place(self, name: str) -> str:
        kind = str(self._vocabulary.place_type)
        return str(self._vocabulary.argument("a place on the map", kind, name))

    def _read_place(self, place: str, entry: list[float] | dict[str, Any]) -> None:
        fields: dict[str, Any] = {"pose": entry} if isinstance(entry, list) else entry
        if "pose" in fields:
            x, y, yaw = (*fields["pose"], 0)[:3]
            self._poses[place] = read_pose({"frame": "map", "position": [x, y], "yaw": yaw})
        if "room" in fields:
            self._rooms[place] = self._place(fields["room"])

    def _link(self, entry: list[str] | dict[str, Any]) -> tuple[str, str, Link]:
        fields: dict[str, Any] = {"between": entry} if isinstance(entry, list) else entry
        one, other = map(self._place, fields["between"])
        for place in filter(self._rooms.__contains__, (one, other)):
            raise InvalidInputError(
                f"{place} is in {self._rooms[place]}, so link that room instead"
            )
        skill = normalize_name(fields["skill"]) if "skill" in fields else None
        if skill is not None and skill not in self._domain.destinations:
            raise InvalidInputError(
                unknown_name("skill that travels", skill, self._domain.destinations)
            )
        length = fields.get("length", 0 if "lift" in fields else None)
        if length is None:
            for place in (place for place in (one, other) if place not in self._poses):
                raise InvalidInputError(f"the link needs a length, since {place} has no pose")
            length = self._poses[one].distance(self._poses[other])
        door = self._vocabulary.condition(fields.get("door", "True"))
        return one, other, Link(length, fields.get("lift", 0), door, skill)
