"""Getting to where an action can run, by the quickest way.

A vehicle is a set of facts that only moves change, such as the robot's place or a lorry's. With
the moves left out, a plan is a short list of stops, which is cheap to try and to reorder.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from bt_llm.language.conditions.facts import POSITION
from bt_llm.reasoning.search.operators import Operator
from bt_llm.reasoning.search.states import (
    UNLIMITED,
    Function,
    Numbers,
    State,
    Test,
    mentioned_bits,
    mentioned_slots,
    whole_facts,
)
from bt_llm.reasoning.search.task import Task


class Trip(NamedTuple):
    """Some moves, with the state after them."""

    state: State
    seconds: float
    moves: tuple[Operator, ...]


class Vehicles:
    """The vehicles of a task, and the numbers that their moves use up."""

    def __init__(self, task: Task) -> None:
        self._vehicles = [_Vehicle(task, *each) for each in _find_vehicles(task)]
        self.moves = {move for vehicle in self._vehicles for move in vehicle.moves}
        self.fuels = sorted({slot for vehicle in self._vehicles for slot in vehicle.fuels})
        # Endless fuel must only open ways. It would not if it decided what an action does.
        effects = [each.effects for each in task.operators]
        conditions = [x.when for each in effects for x in each.changes]
        conditions += (x.when for each in effects for x in each.assignments)
        conditions += (x.when for each in task.operators[:1] for x in each.processes)
        self.may_ignore_fuel = self.unlimited(task.start) != task.start and not any(
            map(mentioned_slots, conditions)
        )
        self._position = task.code.slots.get(POSITION)
        self._anywhere = sum(vehicle.bits for vehicle in self._vehicles)
        self.unmoved = ~self._anywhere  # the bits that no trip changes
        self._needed: dict[Test, tuple[list[_Vehicle], bool]] = {}

    def unlimited(self, state: State) -> State:
        """Return the state with no end to any fuel."""
        return state[0], _unlimited(state[1], self.fuels)

    def trip(self, state: State, test: Test) -> Trip | None:
        """Return the quickest moves after which a test holds, or None if no moves will do."""
        if test.holds(*state):
            return Trip(state, 0, ())
        if test not in self._needed:
            needed = [each for each in self._vehicles if each.bits_for(test)]
            self._needed[test] = needed, self._position in mentioned_slots(test)
        vehicles, is_measured = self._needed[test]
        if not (
            is_measured or test.holds(state[0] | self._anywhere, _unlimited(state[1], self.fuels))
        ):
            return None
        if len(vehicles) == 1:
            return vehicles[0].trip(state, test, 0)
        trip = Trip(state, 0, ())
        for index, vehicle in enumerate(vehicles):
            yet_to_move = sum(each.bits for each in vehicles[index + 1 :])
            if not (more := vehicle.trip(trip.state, test, yet_to_move)):
                return None
            trip = Trip(more.state, trip.seconds + more.seconds, trip.moves + more.moves)
        return trip if vehicles else None


class _Vehicle:
    """Finds and remembers the quickest ways of one vehicle, by Dijkstra's algorithm."""

    def __init__(self, task: Task, places: int, moves: list[Operator]) -> None:
        self.bits, self.moves = whole_facts(places), moves
        self.bits_for: Callable[..., int] = cache(self._bits_for)
        assignments = [each for move in moves for each in move.effects.assignments]
        self._position = task.code.slots.get(POSITION, -1)
        self._moves_the_robot = any(each.slot == self._position for each in assignments)
        self.fuels = {each.slot for each in assignments if isinstance(each.value, Function)}
        others = {each.slot for each in assignments} - {self._position}
        self._side_effects = others - self.fuels or moves[0].processes
        self._context, slots = self.bits, {self._position} if self._moves_the_robot else set()
        self._from: dict[int, list[Operator]] = defaultdict(list)  # by the place that each needs
        self._direct: set[Operator] = set()  # no quicker by way of another place
        for move in moves:
            tests = [move.test, *(test for rule in move.rules for test in rule)]
            tests += [move.duration] if isinstance(move.duration, Function) else []
            for test in tests:
                self._context |= mentioned_bits(test)
                slots |= mentioned_slots(test)
            origins = move.required & places
            self._from[origins & -origins].append(move)
            if len(tests) == 1 and not self._bits_for(move.test):
                self._direct.add(move)
        self._onward = [move for move in self._from[0] if move not in self._direct]
        self._places, self._slots = places, sorted(slots - self.fuels)
        self._ways: dict[State, list[Trip]] = {}
        self._stops: dict[tuple[State, int], list[Trip]] = {}

    def _bits_for(self, test: Test) -> int:
        """Return the bits of the places at which it may help a test for this vehicle to be."""
        by_number = self._moves_the_robot and self._position in mentioned_slots(test)
        return self.bits if by_number else mentioned_bits(test) & self.bits

    def trip(self, state: State, test: Test, assumed: int) -> Trip | None:
        """Return the quickest trip after which the test holds, given the `assumed` bits too."""
        bits, numbers = state
        key = bits & self._context, tuple([numbers[slot] for slot in self._slots])
        unlimited, wanted = _unlimited(numbers, self.fuels), self.bits_for(test)
        if (stops := self._stops.get((key, wanted))) is None:
            if key not in self._ways:
                self._ways[key] = list(self._quickest((bits, unlimited)))
            first, *others = self._ways[key]
            stops = self._stops[key, wanted] = [first, *[x for x in others if x.state[0] & wanted]]
        for (there, at), seconds, moves in stops:
            after: State | None = bits & ~self.bits | there & self.bits, self._moved(unlimited, at)
            if after and test.holds(after[0] | assumed, after[1]):
                if not self._side_effects and unlimited == numbers:
                    return Trip(after, seconds, moves)
                after = state
                for move in moves:
                    after = after and move.after(after)
                if after and test.holds(after[0] | assumed, after[1]):
                    return Trip(after, seconds, moves)
        return None

    def _moved(self, numbers: Numbers, there: Numbers) -> Numbers:
        if not self._moves_the_robot:
            return numbers
        slot = self._position
        return *numbers[:slot], there[slot], *numbers[slot + 1 :]

    def _quickest(self, start: State) -> Iterator[Trip]:
        order, seen = count(1), set()
        frontier: list[tuple[float, int, State, tuple[Operator, ...]]] = [(0, 0, start, ())]
        while frontier:
            seconds, _, state, moves = heappop(frontier)
            if (place := state[0] & self.bits) in seen:
                continue
            seen.add(place)
            yield Trip(state, seconds, moves)
            along_links = self._from.get(origin, ()) if (origin := place & self._places) else ()
            for move in (*along_links, *(self._onward if moves else self._from[0])):
                if (after := move.after(state)) and after[0] & self.bits not in seen:
                    total = seconds + move.seconds(state[1]) + move.penalty
                    heappush(frontier, (total, next(order), after, (*moves, move)))


def _unlimited(numbers: Numbers, fuels: Iterable[int]) -> Numbers:
    for slot in fuels:
        if numbers[slot] is not UNLIMITED and numbers[slot] is not None:
            numbers = (*numbers[:slot], UNLIMITED, *numbers[slot + 1 :])
    return numbers


def _find_vehicles(task: Task) -> Iterator[tuple[int, list[Operator]]]:
    """Yield the bits of each vehicle's places, with its moves."""
    positive, groups, spoilt = task.code.positive, dict[int, list[Operator]](), 0
    for operator in task.operators:
        made, cleared = operator.made & positive, operator.cleared & positive
        is_a_move = made.bit_count() == 1 and cleared and not operator.is_conditional
        if not is_a_move or operator.reports or operator.started:
            spoilt |= operator.started
            for change in operator.effects.changes:
                spoilt |= change.made | change.cleared
            continue
        places, moves = made | cleared, [operator]
        for other in [each for each in groups if each & places]:
            earlier = groups.pop(other)
            earlier += moves
            places, moves = places | other, earlier
        groups[places] = moves
    every = sum(groups)
    for places, moves in groups.items():
        # A load is no vehicle, since it moves only where a vehicle is.
        rides = any(mentioned_bits(move.test) & every & ~places for move in moves)
        is_alone = all((move.made | move.cleared) & ~whole_facts(places) == 0 for move in moves)
        if is_alone and not (places & spoilt or rides):
            yield places, moves
