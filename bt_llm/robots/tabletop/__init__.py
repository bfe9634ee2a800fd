"""The tabletop domain on real physics, in MuJoCo. A weight is known only by lifting."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bt_llm.errors import InvalidInputError, require_extra
from bt_llm.language.conditions.facts import Comparison, Fact, Reading
from bt_llm.language.worlds import World
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.reasoning.state.scene import Scene
from bt_llm.robots.simulator import SimulatedClock, true_state
from bt_llm.robots.simulator.faults import FaultInjector
from bt_llm.robots.tabletop.layout import lay_out
from bt_llm.runtime.belief.knowledge import IMPOSSIBLE
from bt_llm.runtime.robot import Outcome

_FAILURE_IF_MISSED = {"pick": "slipped", "place": "toppled"}


@dataclass
class _ArmAction:
    """A motion under way. The physics runs one slice ahead of the clock."""

    clock: SimulatedClock
    motion: Iterator[float]
    conclude: Callable[[str | None], Outcome]
    due: float = 0
    outcome: Outcome | None = None

    def poll(self) -> Outcome | None:
        if not self.outcome and self.clock.now() >= self.due:
            if seconds := next(self.motion, None):
                self.due = self.clock.now() + seconds
                self.clock.alarm(self.due)
            else:
                self.outcome = self.conclude(None)
        return self.outcome

    def cancel(self) -> None:
        self.outcome = self.outcome or self.conclude("cancelled")


class TabletopRobot:
    """A gripper over a table of blocks and cups, with a noisy camera and wrist force sensor."""

    simulated = True

    def __init__(self, world: World, seed: int) -> None:
        require_extra("tabletop", "mujoco", "this robot")
        if world.domain.name != "tabletop":
            raise InvalidInputError("this robot needs a world of its own domain, such as tabletop")
        if world.changes or world.hidden_things:
            raise InvalidInputError(
                "the tabletop has no hidden_things, and no fault that has `set`"
            )
        from bt_llm.robots.tabletop.arm import Arm

        self.clock = SimulatedClock()
        self._scene = Scene(world.domain, world.things)
        bodies = lay_out(self._scene, true_state(self._scene, world), seed)
        self._arm = Arm(bodies, world.domain.quantities["weight"].noise, seed)
        self._faults = FaultInjector(world.faults, seed)
        self._unreported = [*map(str, self._state()), *self._arm.camera_report()]

    def true_facts(self) -> list[str]:
        """Return every fact that is true in the physics."""
        return sorted(map(str, self._arm.facts()))

    def observe(self) -> list[str]:
        news, self._unreported = self._unreported, []
        return news

    def start(self, skill: str, args: Mapping[str, Any]) -> _ArmAction:
        action = self._scene.action(skill, args)
        now = self._scene.belief(dict.fromkeys(self._arm.facts(), True))
        fault = self._faults.code_for(skill, args) if now.holds(action.precondition) else IMPOSSIBLE
        motion = iter(()) if fault else getattr(self._arm, skill)(**args)
        self.clock.alarm(self.clock.now() + 0.1)
        return _ArmAction(self.clock, motion, lambda end: self._conclude(skill, args, fault or end))

    def _conclude(self, skill: str, args: Mapping[str, Any], code: str | None) -> Outcome:
        """Return a motion's outcome: a failure if the skill's effects did not come about."""
        self._unreported = list(self._arm.camera_report())
        state = self._state()
        effects = (x for case in self._scene.action(skill, args).effects for x in case.literals)
        if not code and not all(effect in state for effect in effects):
            code = _FAILURE_IF_MISSED.get(skill, "failed")
        subject = args.get("item", args.get("thing"))
        if subject in self._scene.vocabulary.members["item"]:
            state.append(self._arm.pose(subject))
        if skill == "pick" and not code:
            weight = Comparison.of(Reading("weight", (args["item"],)), "==", self._arm.weight)
            state.append(Literal(weight, True))
        return Outcome(code, facts=list(map(str, state)))

    def _state(self) -> list[Literal]:
        """Return the true facts, and deny only the arm's poses: the others exclude their rivals."""
        facts = self._arm.facts()
        poses = [Fact("parked", ()), *(Fact("above", (thing,)) for thing in self._scene.things)]
        denied = (Literal(fact, False) for fact in poses if fact not in facts)
        return [*denied, *(Literal(fact, True) for fact in facts)]
