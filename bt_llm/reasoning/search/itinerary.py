"""A plan as a list of stops: the operators that are no moves. The moves follow from their order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_

from bt_llm.reasoning.search.operators import Operator
from bt_llm.reasoning.search.states import State, mentioned_bits
from bt_llm.reasoning.search.task import Task
from bt_llm.reasoning.search.vehicles import Trip, Vehicles
from bt_llm.reasoning.state.actions import Action, Wait
from bt_llm.reasoning.state.concurrency import Concurrency
from bt_llm.reasoning.state.formulas import Process

_WORK = 0.001  # what a second of work beside other steps counts for, so that none is done idly
_TRAVEL = 0.1  # and a second of travel beside such work, which loses no time but is not free
_MOST_VARIANTS = 5
_AFRESH = 4  # the steps that a stop or a move counts for, if it was not tried from that state yet

_Job = tuple[Action | Process, float]  # work that goes on by itself, with the time of its end


@dataclass(slots=True)
class Progress:
    """How things stand after some stops."""

    cost: float  # the time at which all that has been started is over, plus `extra`
    state: State
    clock: float  # the time at which the robot is free
    jobs: tuple[_Job, ...] = ()
    earlier: "Progress | None" = None
    stop: Operator | None = None
    moves: tuple[Operator, ...] = ()  # on the way to it
    extra: float = 0  # the part of the cost that is for travel while jobs were running

    def history(self) -> list["Progress"]:
        """Return the progress at the start and after each stop."""
        found = [self]
        while earlier := found[-1].earlier:
            found.append(earlier)
        return found[::-1]

    def stops(self) -> list[Operator]:
        """Return the stops so far."""
        return [each.stop for each in self.history() if each.stop]

    def plan(self) -> list[Operator]:
        """Return the stops so far, with the moves."""
        return [x for each in self.history() for x in (*each.moves, each.stop) if x]


class Itinerary:
    """Follows lists of stops from one state, and tells what they cost."""

    def __init__(
        self, task: Task, vehicles: Vehicles, concurrency: Concurrency, start: State
    ) -> None:
        pending = tuple((each, each.seconds) for each in sorted(task.relevance.belief.pending))
        self.start = Progress(0, start, 0, pending)
        self.steps_taken = 0  # a measure of effort that is the same on every machine
        self._task, self._vehicles = task, vehicles
        self._goal_bits = mentioned_bits(task.goal) & task.code.positive
        stops = self.stops_of(task.operators)
        self._calls = {stop: _call(stop) for stop in stops}
        self._by_call = {call: stop for stop, call in self._calls.items()}
        self._but_for = defaultdict[object, list[Operator]](list)  # the same but for one argument
        for call, stop in self._by_call.items():
            for index in range(1, len(call)):
                self._but_for[index, call[:index] + call[index + 1 :]].append(stop)
        self.variants = cache(self._variants)
        self._drives = (
            bool(pending or any(x.started for x in stops)) or vehicles.unlimited(start) != start
        )
        self._visit = cache(self._visit_afresh)
        self._clash = cache(concurrency.clash)
        self._by_itself = {x for x in task.operators if concurrency.goes_on_by_itself(x.action)}
        self._about_jobs = self._by_itself.union(
            x for x in stops if x.started or isinstance(x.action, Wait)
        )
        self.order_matters = bool(vehicles.moves or self._about_jobs or pending)

    def stops_of(self, plan: Iterable[Operator]) -> list[Operator]:
        """Return a plan without its moves."""
        return [operator for operator in plan if operator not in self._vehicles.moves]

    def _variants(self, errand: tuple[Operator, ...]) -> list[tuple[Operator, ...]]:
        """Return some stops, and those with one thing in place of another that do as much."""

        def reached(stops: Iterable[Operator]) -> int:
            return reduce(or_, (stop.made for stop in stops)) & self._goal_bits

        def renamed(stop: Operator, old: str, new: str) -> Operator:
            name, *things = self._calls[stop]
            return self._by_call.get((name, *[new if x == old else x for x in things]), stop)

        first, found, needed = self._calls[errand[0]], [errand], reached(errand)
        for index in range(1, len(first)):
            for other in self._but_for[index, first[:index] + first[index + 1 :]]:
                if other is not errand[0] and len(found) < _MOST_VARIANTS:
                    old, new = first[index], self._calls[other][index]
                    variant = tuple([renamed(each, old, new) for each in errand])
                    found += [] if needed & ~reached(variant) else [variant]
        return found

    def then(self, now: Progress, stop: Operator) -> Progress | None:
        """Return the progress after one more stop, or None if it cannot be made."""
        self.steps_taken += 1
        if stop.required & self._vehicles.unmoved & ~now.state[0]:
            return None
        if not (visit := self._visit(now.state, stop)):
            return None
        state, trip, seconds = visit
        if now.jobs or stop in self._about_jobs:
            return self._beside_jobs(now, stop, *visit)
        clock = now.clock + trip.seconds + seconds
        return Progress(clock + now.extra, state, clock, (), now, stop, trip.moves, now.extra)

    def finish(self, now: Progress | None, stops: Sequence[Operator] = ()) -> Progress | None:
        """Return the progress after these stops and the way to the goal, if it is reached."""
        for stop in stops:
            if not (now := now and self.then(now, stop)):
                break
        if not (now and (trip := self._vehicles.trip(now.state, self._task.goal))):
            return None
        clock = now.clock + trip.seconds
        return Progress(
            max(now.cost, clock + now.extra), trip.state, clock, now.jobs, now, None, trip.moves
        )

    def _visit_afresh(self, state: State, stop: Operator) -> tuple[State, Trip, float] | None:
        trip = self._vehicles.trip(state, stop.test)
        self.steps_taken += _AFRESH * (1 + len(trip.moves) if trip and self._drives else 1)
        if not (trip and (after := stop.after(trip.state))):
            return None
        return after, trip, stop.seconds(trip.state[1]) + stop.penalty

    def _beside_jobs(
        self, now: Progress, stop: Operator, state: State, trip: Trip, seconds: float
    ) -> Progress:
        def free_for(action: Action, clock: float) -> float:
            jobs = (each for each in now.jobs if isinstance(each[0], Action))
            return max([clock, *(end for job, end in jobs if self._clash(job, action))])

        clock = free_for(trip.moves[0].action, now.clock) if trip.moves else now.clock
        action = stop.action
        clock, jobs = free_for(action, clock + trip.seconds), dict(now.jobs)
        if isinstance(action, Wait):
            clock = max(clock, jobs.pop(action.process, clock)) + _WORK
        elif stop in self._by_itself:
            jobs[action], clock = clock + seconds, clock + _WORK * seconds
        else:
            clock += seconds
        jobs |= {each: jobs.get(action, clock) + each.seconds for each in action.processes}
        running = tuple(job for job in jobs.items() if job[1] > clock)
        extra = now.extra + _TRAVEL * trip.seconds * bool(now.jobs)
        cost = max([clock, *jobs.values()]) + extra
        return Progress(cost, state, clock, running, now, stop, trip.moves, extra)


def _call(stop: Operator) -> tuple[str, ...]:
    """Return its name and its arguments. A wait has those of the action that it waits for."""
    action = stop.action
    delay = f" after {action.process.seconds}" if isinstance(action, Wait) else ""
    return action.skill.name + delay, *map(str, stop.action.args.values())
