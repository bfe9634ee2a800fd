"""The household skills on pyrobosim, a simulator with its own navigation, sensing and failures."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from bt_llm.errors import InvalidInputError, require_extra
from bt_llm.language.conditions import Member
from bt_llm.language.conditions.facts import Fact
from bt_llm.language.worlds import SkillFault, World
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.reasoning.state.scene import Scene
from bt_llm.robots.functions import FunctionRobot
from bt_llm.robots.simulator import true_state
from bt_llm.robots.simulator.faults import FaultInjector
from bt_llm.runtime.belief.knowledge import IMPOSSIBLE
from bt_llm.runtime.robot import Outcome

_EMPTY_GRIPPER = "not any(holding(x) for x in item)"
_SKILLS = ("navigate", "detect", "pick", "place", "open", "close")


class PyroboSimRobot(FunctionRobot):
    """A mobile manipulator in one pyrobosim room, with six of the household's skills."""

    simulated = True

    def __init__(self, world: World, seed: int) -> None:
        require_extra("pyrobosim", "pyrobosim", "this robot")
        if world.domain.name != "household":
            raise InvalidInputError("pyrobosim has the skills of the household domain only")
        if world.changes:
            raise InvalidInputError("pyrobosim cannot play a fault that has `set`; use `hidden`")
        super().__init__({s: partial(self._run, s) for s in _SKILLS}, world.domain)
        self.requires |= dict.fromkeys(("open", "close"), _EMPTY_GRIPPER)
        self._hidden_things = world.hidden_things
        # pyrobosim plays the random faults itself. The others are injected before it is called.
        self._random_faults = {f.skill: f for f in world.faults if _is_random(f)}
        others = [f for f in world.faults if f is not self._random_faults.get(f.skill)]
        self._faults = FaultInjector(others, seed)
        self._build(Scene(world.domain, {**world.things, **world.hidden_things}), world, seed)

    def true_facts(self) -> list[str]:
        places = ((item, self._place_of(item)) for item in self._room.items)
        facts = [Fact("at", (item, place)) for item, place in places if place]
        facts += [Fact("open", (c,)) for c in self._containers if self._room.places[c].is_open]
        facts += [fact for fact, value in self._own_state() if value]
        return sorted(map(str, facts + self._unchanging))

    def _build(self, scene: Scene, world: World, seed: int) -> None:
        from bt_llm.robots.pyrobosim.room import Room

        facts = sorted(true_state(scene, world).true)
        members = scene.vocabulary.members
        if not members["place"] or any(fact.predicate == "holding" for fact in facts):
            raise InvalidInputError("pyrobosim needs a place, and starts with an empty gripper")
        self._containers, self._devices = members["container"], members["device"]
        self._unchanging = [fact for fact in facts if fact.predicate in ("on", "heated")]
        closed = [c for c in self._containers if Fact("open", (c,)) not in facts]
        self._room = Room(members["place"], closed)
        for fact in facts:
            if fact.predicate == "at":
                self._room.add_item(*fact.args)
        start = next((fact.args[0] for fact in facts if fact.predicate == "robot_at"), None)
        rates = {skill: fault.chance for skill, fault in self._random_faults.items()}
        self._robot = self._room.add_robot(start, rates, seed)

    def _run(self, skill: str, /, **args: str) -> Outcome:
        if code := self._faults.code_for(skill, args) or self._act(skill, args):
            return Outcome(code, facts=list(map(str, self._known_after_failure(skill, args))))
        return Outcome(facts=list(self._detections(args["place"])) if skill == "detect" else None)

    def _act(self, skill: str, args: dict[str, str]) -> str | None:
        """Carry out the skill, and return its failure code, if any."""
        robot, here = self._robot, self._room.place_of(self._robot.location)
        is_open = here is not None and self._room.places[here].is_open
        if skill == "navigate":
            if here == args["place"]:
                return None  # pyrobosim fails on a path of no length
            result = robot.navigate(goal=self._room.places[args["place"]], realtime_factor=-1)
        elif skill == "pick":
            if args["item"] not in self._room.items:
                return "not_found" if is_open else IMPOSSIBLE
            result = robot.pick_object(self._room.items[args["item"]].name)
        elif here != args.get("place", args.get("container")):
            return IMPOSSIBLE
        elif skill == "detect":
            if not is_open:
                return None  # it has seen that the door is closed
            result = robot.detect_objects()
        else:
            result = getattr(robot, "place_object" if skill == "place" else f"{skill}_location")()
        match result.status.name:
            case "SUCCESS":
                return None
            case "EXECUTION_FAILURE" if skill in self._random_faults:
                return self._random_faults[skill].code
            case "PRECONDITION_FAILURE":
                is_absent = skill == "pick" and is_open and not robot.manipulated_object
                return "not_found" if is_absent else IMPOSSIBLE
        return "blocked"

    def _detections(self, place: str) -> Iterator[str]:
        is_open = self._room.places[place].is_open
        if place in self._containers:
            yield str(Literal(Fact("open", (place,)), is_open))
        if place in self._devices:
            yield str(Literal(switch := Fact("on", (place,)), switch in self._unchanging))
        for item, body in self._room.items.items() if is_open else ():
            if body in self._robot.last_detected_objects:
                yield from (str(Member(item, kind)) for kind in self._hidden_things.get(item, ()))
                yield str(Fact("at", (item, place)))

    def _known_after_failure(self, skill: str, args: dict[str, str]) -> Iterator[Literal]:
        """Yield the robot's own state, and that of what it has just touched."""
        yield from self._own_state()
        here = self._room.place_of(self._robot.location)
        if here in self._containers:
            yield Literal(Fact("open", (here,)), self._room.places[here].is_open)
        if here and skill == "pick" and self._room.places[here].is_open:
            yield Literal(Fact("at", (args["item"], here)), self._place_of(args["item"]) == here)

    def _own_state(self) -> Iterator[Literal]:
        here = self._room.place_of(self._robot.location)
        yield from (Literal(Fact("robot_at", (p,)), p == here) for p in self._room.places)
        for item, body in self._room.items.items():
            yield Literal(Fact("holding", (item,)), body is self._robot.manipulated_object)

    def _place_of(self, item: str) -> str | None:
        body: Any = self._room.items.get(item)
        return self._room.place_of(body.parent) if body else None


def _is_random(fault: SkillFault) -> bool:
    return fault.skill in _SKILLS and fault.chance < 1 and not fault.args and not fault.call
