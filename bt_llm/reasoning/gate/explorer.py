"""A breadth-first search through every state that a simulated tree can reach."""

import graphlib
from collections import defaultdict, deque
from contextlib import suppress
from typing import NamedTuple

from bt_llm.language.trees import Node
from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.expansion.commitments import Commitments
from bt_llm.reasoning.gate.nodes import simulate
from bt_llm.reasoning.gate.tick import (
    ANY_TIME,
    Choices,
    Running,
    Scope,
    Simulation,
    Tick,
    Undecided,
)
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure

MAX_TICKS = 50_000
MAX_TICKS_AFTER_FAULTS = 5_000
_MAX_ENDINGS = 500
_TICKS_PER_EXPANSION = 25  # what expanding a goal counts for, against those limits


class _State(NamedTuple):
    running: Running | None  # the root's, which holds that of every running node
    belief: Belief
    faulted: bool


class _Way(NamedTuple):
    """The last tick of the first way that was found to a state."""

    before: "_Way | None"
    started: tuple[Action, ...]
    seconds: float  # since the tree's start


class Ending(NamedTuple):
    """One way in which a tree succeeds."""

    belief: Belief
    way: _Way

    @property
    def seconds(self) -> float | None:
        """The usual times of its steps, added up. None if it has waited for the world."""
        return self.way.seconds if self.way.seconds < ANY_TIME else None

    def actions(self) -> list[Action]:
        """Return the actions that it has started, in order."""
        ways = [self.way]
        while before := ways[-1].before:
            ways.append(before)
        return [action for way in reversed(ways) for action in way.started]


class Explorer:
    """Ticks every reachable state once for each combination of choices within that tick."""

    def __init__(self, root: Node, simulation: Simulation) -> None:
        self.successes: set[bool] = set()  # by whether a fault led there
        self.failure: Failure | None = None  # of the run without faults that got furthest
        self.endings: list[Ending] = []  # the successes without a fault
        self._root = root
        self._ways: dict[_State, _Way] = {}
        self._simulation = simulation
        self._ticks = 0
        self._has_rejoined = False  # a state was reached twice, as one in a cycle must be
        self._laps: set[bool] = set()  # of an endless repeat, by whether a fault led there
        # Each state seen, with the commitments of the first way to it. Were they part of the
        # state, each order of events would be another state.
        self._seen: dict[_State, Commitments] = {}
        self._edges: dict[_State, list[_State]] = defaultdict(list)
        self._edges_without_restarts: dict[_State, list[_State]] = defaultdict(list)
        # The ticks still to try, by whether a fault leads there.
        self._pending: dict[bool, deque[tuple[_State, Choices]]] = defaultdict(deque)

    def explore(self, belief: Belief) -> None:
        """Try the runs without faults, then those with. It may raise `Hazard` or `Undecided`."""
        self._reach(_State(None, belief, False), Commitments())
        if not self._try_pending(faulted=False, limit=MAX_TICKS):
            rest = f"what follows the {MAX_TICKS:,} ticks that the gate tries"
            self._simulation.depends_on[rest], self._simulation.is_incomplete = None, True
        with suppress(Undecided):  # a run would plan for that fault only once it has happened
            self._try_pending(faulted=True, limit=self._ticks + MAX_TICKS_AFTER_FAULTS)
        if self._laps and _has_cycle(self._edges):  # or else some lap is sure to fail
            self.successes |= self._laps

    def has_livelock(self) -> bool:
        """Return whether the tree can cycle with no endless repeat or outside change to blame."""
        return self._has_rejoined and _has_cycle(self._edges_without_restarts)

    def _reach(self, state: _State, commitments: Commitments) -> None:
        if state not in self._seen:
            self._seen[state] = commitments
            self._pending[state.faulted].append((state, ()))
        else:
            self._has_rejoined = True

    def _try_pending(self, *, faulted: bool, limit: int) -> bool:
        """Return whether all were tried within the limit."""
        pending = self._pending[faulted]
        while pending and self._ticks < limit:
            self._tick(*pending.popleft())
        return not pending

    def _tick(self, state: _State, script: Choices) -> None:
        checkpoint()
        tick = Tick(self._simulation, state.belief, self._seen[state].copy(), script, state.faulted)
        outcome = simulate(self._root, tick, state.running, Scope())
        # A long plan takes long to make, and a fault may call for one at every step.
        weights = (size**2 // 10 if tick.faulted else 0 for size in tick.expansion_sizes)
        self._ticks += 1 + sum(max(weight, _TICKS_PER_EXPANSION) for weight in weights)
        for choices, faulted in tick.untried:
            self._pending[faulted].append((state, choices))
        before = self._ways.get(state)
        way = _Way(before, tick.started, tick.seconds + (before.seconds if before else 0))
        if isinstance(outcome, Running):
            successor = _State(outcome, tick.belief, tick.faulted)
            self._ways.setdefault(successor, way)
            self._reach(successor, tick.commitments)
            has_changed = successor != state  # an action that is still under way is no cycle
            if has_changed and not tick.starts_over:
                self._edges_without_restarts[state].append(successor)
            if has_changed or tick.has_lapped:
                self._edges[state].append(successor)
            if tick.has_lapped:
                self._laps.add(tick.faulted)
        elif outcome is None:
            self.successes.add(tick.faulted)
            if not tick.faulted and len(self.endings) < _MAX_ENDINGS:
                self.endings.append(Ending(tick.belief, way))
            scene = self._simulation.scene
            for part in () if tick.faulted else tick.commitments.broken(scene, tick.belief):
                tick.note(f"other steps may undo {part}, which is then left undone or done again")
        elif not tick.faulted and not (self.failure and outcome.unknown):
            self.failure = outcome


def _has_cycle(edges: dict[_State, list[_State]]) -> bool:
    try:
        graphlib.TopologicalSorter(edges).prepare()
    except graphlib.CycleError:
        return True
    return False
