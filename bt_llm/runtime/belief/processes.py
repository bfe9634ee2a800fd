"""The delayed effects that are on their way, and when each is believed to have come about."""

import math
from typing import NamedTuple

from bt_llm.language.conditions.facts import Fact, is_plain_fact, subjects_of
from bt_llm.language.domains import Domain
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Literal, Process
from bt_llm.runtime.robot import Clock

_LEAST_GRACE = 60  # seconds; a sensor is given as long again as the delay, or this


class _Timer(NamedTuple):
    due: float
    overdue: float
    before: list[Literal]  # what holds again if the process is cut short


class Processes:
    """A process is over once the sensors report its live facts or, without any, when it is due."""

    def __init__(self, domain: Domain, clock: Clock) -> None:
        self._domain, self._clock = domain, clock
        self._timers: dict[Process, _Timer] = {}
        self.overdue: set[Process] = set()  # given up, and not started again since

    def seconds_left(self) -> dict[Process, float]:
        """Return the whole seconds until each process is due."""
        now = self._clock.now()
        return {x: max(math.ceil(timer.due - now), 0) for x, timer in self._timers.items()}

    def start(self, process: Process, before: Belief, seconds: float) -> None:
        """Note that a process is under way, and due in so many seconds."""
        self.overdue.discard(process)
        facts = (fact for fact, _ in process.effects if is_plain_fact(fact))
        values = [
            Literal(fact, fact in before.true) for fact in facts if fact not in before.unknown
        ]
        due = self._clock.now() + seconds
        self._timers[process] = timer = _Timer(
            due, due + max(process.seconds, _LEAST_GRACE), values
        )
        self._clock.alarm(timer.due)
        self._clock.alarm(timer.overdue)

    def update(self, belief: Belief) -> tuple[Belief, list[Literal]]:
        """Return the belief without the processes that have ended, and the effects of those."""
        now, happened = self._clock.now(), list[Literal]()
        for process, timer in list(self._timers.items()):
            signs = [x for x in process.effects if is_plain_fact(x.fact) and self._is_live(x.fact)]
            is_done = all(map(belief.holds, signs)) if signs else now >= timer.due
            if process not in belief.pending or not belief.holds(process.when):
                is_cut_short = now < timer.due and belief.value(process.when) is False
                effects = [x for x in timer.before if is_cut_short and x.fact in belief.unknown]
            elif is_done:
                effects = belief.worked_out(x for x in process.effects if not self._is_live(x.fact))
                happened += effects
            elif now >= timer.overdue:
                effects = []
                self.overdue.add(process)
            else:
                continue
            belief = belief.learn([*effects, Literal(process, False)])
            del self._timers[process]
        return belief, happened

    def _is_live(self, fact: Fact) -> bool:
        name = subjects_of(fact)[0].predicate
        return (self._domain.predicates.get(name) or self._domain.quantities[name]).is_live
