"""The ladder that a failure climbs when the tree has no answer to it: retry, engine, model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bt_llm.language import trees
from bt_llm.language.trees import Node, Tree
from bt_llm.reasoning.failures import Failure
from bt_llm.reasoning.gate import Unsafe, verify
from bt_llm.runtime import leaves, progress
from bt_llm.runtime.background import Waiting
from bt_llm.runtime.base import Compiled, Context
from bt_llm.runtime.compiler import Achieve
from bt_llm.runtime.knowledge import NO_DATA, NO_SERVER, SERVER_LOST
from bt_llm.runtime.measurements import TOO_CLOSE
from bt_llm.runtime.repair import Case, Repairs
from bt_llm.runtime.setbacks import Setbacks

MAX_ENGINE_REPLANS = 100

# A time limit is final, and so is a fault of the robot itself: it must not roam half broken.
ROBOT_FAULTS = ("error", "not_stopped", NO_SERVER, NO_DATA, SERVER_LOST)
_FINAL = ("timeout", TOO_CLOSE, *ROBOT_FAULTS)


@dataclass
class Recovery:
    context: Context
    repairs: Repairs
    by_engine: bool
    _climbs: dict[Case, Waiting[None]] = field(default_factory=dict)
    _replans: int = 0
    # Why each goal that looks elsewhere does so.
    _doubts: dict[Compiled[Any], Failure] = field(default_factory=dict)

    def claim(self, behaviour: Compiled[Any], failure: Failure) -> bool:
        """If so, the behaviour keeps running until the ladder releases it or gives up."""
        if _is_handled(behaviour) or failure.code in _FINAL or self.context.executor.stuck():
            return False
        case = Case(behaviour, failure, held=behaviour)
        self._climbs[case] = self._climb(case)
        return True

    def advance(self) -> None:
        """Called between ticks, so that no behaviour is replaced while it is being ticked."""
        for case, climb in list(self._climbs.items()):
            if not case.held.is_held or next(climb, True):
                self._climbs.pop(case).close()

    def drop_halted(self) -> None:
        for case in [case for case in self._climbs if not case.held.is_held]:
            self._climbs.pop(case).close()

    def new_lap(self, loop: Compiled[Any]) -> None:
        if not loop.node.stand_in:  # or a model could refill its own budget
            self._replans, self._doubts, self.context.setbacks = 0, {}, Setbacks()
            self.context.knowledge.end_searches()
            self.repairs.new_lap(loop)

    def _climb(self, case: Case) -> Waiting[None]:
        while self.context.executor.stopping:
            yield
        if self._retry(case) or self._expand_again(case.origin, case):
            return
        if not (yield from self.repairs.mend(case, lambda: self._is_overtaken(case))):
            case.held.give_up(self._verdict(case))

    def _retry(self, case: Case) -> bool:
        origin, context = case.origin, self.context
        if isinstance(origin, leaves.Do) and origin.call:
            if context.setbacks.failed(origin.call.action, case.failure, context.knowledge):
                origin.call = None
                origin.release()
                return True
        elif case.failure.code == "not_reached" and isinstance(origin, Achieve):
            leaves_below = (each for each in origin.walk() if isinstance(each, leaves.Do))
            for call in [each.call for each in leaves_below if each.call][-1:]:
                context.setbacks.was_in_vain(call.action, case.failure)
        return False

    def _expand_again(self, failed: Compiled[Any], case: Case) -> bool:
        if not self.by_engine or self._replans >= MAX_ENGINE_REPLANS:
            return False
        chain = failed.chain()
        goals = [each for each in chain if isinstance(each, Achieve) and each.is_the_engines]
        for goal, how, is_look in self._ways(goals, case.failure):
            if not self._fits_the_rest(goal):
                return False
            self._replans += 1
            self.context.note_replan("engine", goal, case.failure)
            goal.start_over(how, is_look=is_look)
            return True
        return False

    def _ways(
        self, goals: list[Achieve], cause: Failure
    ) -> Iterator[tuple[Achieve, Node | None, bool]]:
        """Innermost first. Any plan comes before one that repeats a failure, and a search last."""
        if not goals:
            return
        limits = goals[0].limits
        for each in dict.fromkeys((limits.strict, limits)):
            for goal in goals:
                if goal.is_reached:
                    yield goal, None, False
                elif isinstance(how := goal.expand(each), Node):
                    yield goal, how, False
        if look := goals[-1].look():
            yield goals[-1], look, True
        # The belief is nearly always right, so this is only for when there is no model to ask.
        if not self.repairs.replanner and (look := goals[-1].look_elsewhere()):
            self._doubts[goals[-1]] = cause
            yield goals[-1], look, True

    def _fits_the_rest(self, goal: Achieve) -> bool:
        """The engine's steps are sound alone, but may clash with a branch that runs beside them."""
        nodes = [parent.node for _, parent in goal.lineage()]
        if not any(isinstance(n, trees.Parallel) or getattr(n, "reactive", False) for n in nodes):
            return True
        others = {case.held: None for case in self._climbs if not case.held.is_within(goal)}
        rest = progress.remaining(goal.root, others)
        situation = self.context.knowledge.situation(goal.limits)
        scene, expander, belief = situation.scene, situation.expander, situation.belief
        return not rest or not isinstance(verify(Tree(rest), scene, expander, belief), Unsafe)

    def _is_overtaken(self, case: Case) -> bool:
        """While the model thinks, the world may mend the failure or open a way for the engine."""
        held = case.held
        if isinstance(held, Achieve | leaves.Check) and held.holds():
            held.start_over(None) if isinstance(held, Achieve) else held.release()
            return True
        return self._expand_again(held, case)

    def _verdict(self, case: Case) -> Failure:
        failure = case.failure
        if failure.code == "not_found" and case.origin in self._doubts:
            failure = self._doubts[case.origin]
            case.notes.append("the robot has looked elsewhere in vain")
        others = [str(each) for each in self.context.setbacks.barred.values() if each != failure]
        notes = [*(f"before that, {other}" for other in reversed(others)), *case.notes]
        if self._replans >= MAX_ENGINE_REPLANS:
            notes.append(f"the engine has used its {MAX_ENGINE_REPLANS} re-plans")
        return failure._replace(message="; ".join([failure.message, *dict.fromkeys(notes)]))


def _is_handled(behaviour: Compiled[Any]) -> bool:
    for child, parent in behaviour.lineage():
        if isinstance(parent.node, trees.Finally) and child is parent.children[1]:
            return False  # nothing above hears that a clean-up has failed
        if parent.has_answer(child):
            return True
    return False
