"""The actions that a goal leads to, found by working backwards from it.

A literal needs achievers only if it is not true now, or if an action that was picked may undo it.
So the things that a goal has nothing to do with are never grounded.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice

from bt_llm.language.conditions.facts import POSITION, Comparison, Fact, Reading, subjects_of
from bt_llm.reasoning.search.achievers import Achiever, Achievers, Subgoal
from bt_llm.reasoning.search.arguments import Arguments
from bt_llm.reasoning.search.effort import Effort, GaveUp
from bt_llm.reasoning.state.actions import Action, Wait
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import (
    TRUE,
    AtLeast,
    Formula,
    IsKnown,
    Literal,
    Process,
    knowing,
    literals,
    negate,
)
from bt_llm.reasoning.state.grounding import GroundClause
from bt_llm.reasoning.state.rules import Rules

MAX_ACTIONS = 50_000
_GOAL_WIDTH = 8  # times the width, since the goal's own alternatives matter most
_FAR_SECONDS = 100


class Relevance:
    """Picks `actions`, following only the `width` most promising alternatives of each choice.

    Unless that `is_cut` short, they have a plan whenever all the scene's actions do.
    """

    def __init__(
        self,
        goal: Formula,
        belief: Belief,
        achievers: Achievers,
        rules: Sequence[Rules],
        width: int,
        effort: Effort,
        levels: Mapping[Fact, int] | None,
    ) -> None:
        """`levels` are those of `horizon.possible_facts`, if they are known."""
        self.levels = levels
        self.belief = belief
        self.actions: dict[Action, list[Formula]] = {}  # each with the rules' parts that it affects
        self.ways: dict[Subgoal, list[Achiever]] = {}  # of the subgoals that need achievers
        self.wanted: set[Formula] = set()
        self.mentioned: set[Literal] = set()  # also in the alternatives that were not followed
        self.is_cut = False
        self._achievers, self._rules, self._width, self._effort = achievers, rules, width, effort
        self.scene = achievers.scene
        self._arguments = Arguments(self.scene, belief, self._rank, levels, rules)
        self._remoteness = cache(self._remoteness_afresh)
        self._queue: deque[Formula] = deque()
        # A threat is a literal that an action undoes, a group or a reading that it changes.
        self._threats: set[object] = set()
        self._watchers: dict[object, list[Subgoal]] = defaultdict(list)
        self._conditional: list[GroundClause] = []  # effects that nothing has cared about so far
        self._processes: list[Process] = []  # likewise
        self._want(goal, width * _GOAL_WIDTH)
        for process in sorted(belief.pending):
            self._note_process(process)
        self._follow_conditions()
        while self._queue:
            effort.check()
            self._pursue(self._queue.popleft())
            if not self._queue:
                self._follow_conditions()

    def _want(self, formula: Formula, width: int = 0) -> None:
        """Note that a plan may need the formula to hold."""
        if formula in self.wanted:
            return
        self.wanted.add(formula)
        self.mentioned.update(literals(formula))
        if isinstance(formula, Literal):
            self._watch(formula, self._threats_to(formula))
        elif isinstance(formula, IsKnown):
            self._want_known(formula)
        elif formula.is_conjunction or width:
            for part in self._best_parts(formula, width):
                self._want(part, width)
        else:
            self._queue.append(formula)  # by its turn, more is known of what is wanted anyway

    def _want_known(self, formula: IsKnown) -> None:
        if not formula.value:  # only an action that may or may not change a fact makes it unknown
            if not all(fact in self.scene.exclusion.positions for fact, _ in literals(formula)):
                self._keep_track(formula.operand)
            return
        for fact in (key for each in literals(formula) for key in subjects_of(each.fact)):
            either = (Literal(fact, True), Literal(fact, False))
            self.mentioned.add(either[0])
            self._watch(knowing(fact), [x for each in either for x in self._threats_to(each)])

    def _keep_track(self, formula: Formula) -> None:
        """Want both values of a formula, since either may be the one that a plan needs."""
        if formula is not TRUE:
            self._want(formula)
            self._want(negate(formula))

    def _threats_to(self, literal: Literal) -> Iterable[object]:
        fact = literal.fact
        if isinstance(fact, Comparison | Reading):
            return fact.sources
        return (literal, *self.scene.exclusion.groups_of(fact)) if literal.value else (literal,)

    def _watch(self, goal: Subgoal, threats: Iterable[object]) -> None:
        if not (self.belief.holds(goal) and self._threats.isdisjoint(threats)):
            self._queue.append(goal)
            return
        for threat in threats:
            self._watchers[threat].append(goal)

    def _best_parts(self, formula: AtLeast, width: int) -> Sequence[Formula]:
        if formula.is_conjunction:
            return formula.parts
        ranks = {part: self._arguments.rank(part) for part in formula.parts}
        possible = [part for part, rank in ranks.items() if rank < math.inf]
        count = formula.need + width - 1
        self.is_cut |= len(possible) > count
        best = set(sorted(possible, key=ranks.__getitem__)[:count])
        return [part for part in possible if part in best] or formula.parts[:1]

    def _pursue(self, goal: Formula) -> None:
        if isinstance(goal, AtLeast):
            for part in self._best_parts(goal, self._width):
                self._want(part)
        elif goal not in self.ways:
            self.ways[goal] = ways = list(self._best_ways(goal))
            for way in ways:
                self._add(way.action)
                self._want(way.when)

    def _best_ways(self, goal: Subgoal) -> Iterator[Achiever]:
        if (
            isinstance(goal, Literal)
            and isinstance(goal.fact, Comparison)
            and not goal.fact.is_simple
        ):
            for source in goal.fact.sources:
                self._want_changed(source)
                yield from self.ways.get(Literal(source, True), ())
            return
        for choice in self._achievers.choices(goal, self._arguments):
            for ways in islice(choice.ways, self._width if choice.may_be_many else None):
                self._effort.check()
                yield from filter(self._can_start, ways)
            self.is_cut |= next(choice.ways, None) is not None

    def _want_changed(self, reading: Reading) -> None:
        """Pick the actions that change a reading, of which any may be the one that helps."""
        if (any_value := Literal(reading, True)) in self.ways:
            return
        if reading is not POSITION:
            self._pursue(any_value)
            return
        self.ways[any_value] = []
        places = self.scene.vocabulary.members[str(self.scene.vocabulary.place_type)]
        self._want(AtLeast(1, tuple(map(self.scene.at, places))))

    def _can_start(self, way: Achiever) -> bool:
        """Leave out the leg for a robot that is unsure of its place, unless it is and may go."""
        action, belief = way.action, self.belief
        if action.origin is None or action.origin != action.destination:
            return True
        world_map = self.scene.map
        if not world_map or belief.value(self.scene.at(action.origin)) is not None:
            return False
        is_near = all(world_map.step(place, action.origin) for place in belief.places)
        breaches = (each.breach(belief, action.changed(belief)) for each in self._rules)
        return (is_near or world_map.is_plain) and not any(breaches)

    def _add(self, action: Action) -> None:
        if action in self.actions:
            return
        if len(self.actions) >= MAX_ACTIONS:
            raise GaveUp(f"it turns on more than the limit of {MAX_ACTIONS:,} actions")
        self.actions[action] = self._rule_parts(action)
        self._want(action.needs)
        world_map = self.scene.map
        if world_map and world_map.has_links and action.destination:
            for entrance in world_map.room_of(action.destination)[:1]:
                self._want(self.scene.at(entrance))
        for case in action.senses:
            self.mentioned.update(literals(case.when))
        self._conditional += (case for case in action.effects if case.when is not TRUE)
        for process in action.processes:
            self._note_process(process)
        for threat in self._threats_of(action):
            if threat not in self._threats:
                self._threats.add(threat)
                self._queue += self._watchers.pop(threat, ())
        for fact, _ in action.outcomes:
            if isinstance(fact, Comparison) and isinstance(fact.right, Reading):
                for source in fact.right.sources:
                    self._watch_input(source)

    def _note_process(self, process: Process) -> None:
        self._keep_track(process.when)
        self._processes.append(process)

    def _follow_conditions(self) -> None:
        """Keep track of the condition of each effect that bears on something mentioned.

        If the effect is delayed, a plan may have to wait for it even though it is not wanted.
        """

        def matters(effect: Literal) -> bool:
            if type(effect.fact) is not Fact or self.scene.exclusion.groups_of(effect.fact):
                return True
            return effect in self.mentioned or effect.opposite in self.mentioned

        while cases := [case for case in self._conditional if any(map(matters, case.literals))]:
            self._conditional = [case for case in self._conditional if case not in cases]
            for case in cases:
                self._keep_track(case.when)
        for process in [each for each in self._processes if any(map(matters, each.effects))]:
            self._processes.remove(process)
            for wait in self._achievers.forms_of(Wait.of(process)):
                self._add(wait)

    def _watch_input(self, reading: Reading) -> None:
        """Pick what changes a reading from which an effect is worked out."""
        if reading is not POSITION and reading.predicate not in self.scene.domain.fixed:
            self._queue.append(Literal(reading, True))

    def _threats_of(self, action: Action) -> Iterator[object]:
        exclusion = self.scene.exclusion
        for fact, value in action.outcomes:
            if type(fact) is not Fact:
                yield fact.left if isinstance(fact, Comparison) else fact
                continue
            yield Literal(fact, not value)
            if value:
                yield from exclusion.groups_of(fact)
            if fact in exclusion.positions:
                yield POSITION
        yield from (x for case in action.senses for x, _ in case.literals if isinstance(x, Reading))

    def _rule_parts(self, action: Action) -> list[Formula]:
        """Return the parts of rules that the action may make worse, and want them to hold."""
        if not any(each.subjects for each in self._rules):
            return []
        excluded_by, effects = self.scene.exclusion.excluded_by, action.outcomes
        rivals = frozenset[Fact]().union(*(excluded_by(fact) for fact, value in effects if value))
        numbers = {
            key for fact, _ in effects if type(fact) is not Fact for key in subjects_of(fact)
        }
        sensed = {x for case in action.senses for x, _ in case.literals if isinstance(x, Reading)}
        undone = {effect.opposite for effect in effects}
        touched = rivals.union(numbers, sensed, (fact for fact, _ in effects))

        def may_worsen(part: Formula) -> bool:
            return not self.belief.holds(part) or any(
                each in undone
                or (each.value and each.fact in rivals)
                or type(each.fact) is not Fact
                for each in literals(part)
            )

        found = (breach.part for each in self._rules for breach in each.parts_about(touched))
        parts = list(filter(may_worsen, dict.fromkeys(found)))
        for part in (part for part in parts if part not in self.wanted):
            (self._want if self.belief.holds(part) else self._keep_track)(part)
        return parts

    def _rank(self, goal: Subgoal) -> float:
        """Prefer what is true already, then what the plan needs anyway, and near places to far."""
        if isinstance(goal, IsKnown):
            return 0 if self.belief.holds(goal) else 1
        is_a_place = goal.value and goal.fact in self.scene.exclusion.positions
        if self.belief.holds(goal):
            return -1 if goal.value and not is_a_place else 0
        rank = 0.25 if goal in self.wanted else 0.5 if is_a_place else 1
        rank += self.levels.get(goal.fact, 0) if self.levels and goal.value else 0
        return rank + self._remoteness(goal.fact.args[0]) if is_a_place else rank

    def _remoteness_afresh(self, place: str) -> float:
        """Return a little more for a place the further off it is, to break ties."""
        if not (world_map := self.scene.map):
            return 0
        route = world_map.route(self.belief.places[0], place)
        seconds = world_map.seconds(route) if route else 1e9
        return 0.2 * seconds / (seconds + _FAR_SECONDS)
