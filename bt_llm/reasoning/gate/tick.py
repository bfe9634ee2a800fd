"""One simulated tick: the belief as it changes, and the choices where a run could go two ways."""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, NamedTuple

from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.facts import Fact, Reading
from bt_llm.language.trees import Achieve, Node
from bt_llm.reasoning.expansion.commitments import Commitments, Lineage
from bt_llm.reasoning.expansion.expander import DeadEnd, Expander
from bt_llm.reasoning.expansion.restoring import SideGoals
from bt_llm.reasoning.state import failures
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.formulas import Formula, Literal
from bt_llm.reasoning.state.scene import Scene

ANY_TIME = 1e12  # seconds, beyond every timeout
CLEAN_UP_DUE = object()  # in the memory of a running `finally`

Choices = tuple[int, ...]  # the option taken at each choice within one tick


class Running(NamedTuple):
    """The outcome of a node that has not ended. The node gets it back on its next tick."""

    memory: Any = None  # hashable, and of few values: each is another state to explore
    actions: tuple[Action, ...] = ()  # under way at or below the node


NodeResult = Running | Failure | None  # None is success


class Scope(NamedTuple):
    """What a node is told by the nodes above it."""

    guards: tuple[Condition, ...] = ()
    handled: bool = False  # a failure here leads on to other steps
    parallel: bool = False  # below a parallel
    timed: bool = False  # below a timeout
    resumed: bool = False  # an interrupt's handler has just ended
    lineage: Lineage | None = ()  # None below an achieve, where all steps are means to its goal
    is_subgoal: bool = False  # the engine wrote it, and the plan around it covers the side goals

    def below(self, parent: Node, index: int) -> "Scope":
        """Return the scope of one of a node's children."""
        if self.lineage is None:
            return self
        return self._replace(lineage=(*self.lineage, (parent, index)))


class Hazard(Exception):
    """Refutes the whole tree for a step that must never be tried, on whichever branch it lies."""

    def __init__(self, node: Node, message: str) -> None:
        self.failure = Failure("hazard", message, where=node.where)


class Undecided(Exception):
    """Ends the verification, because the search for a goal's steps has run out of time."""

    def __init__(self, node: Node, failure: Failure) -> None:
        self.failure = failure._replace(where=node.where)


@dataclass
class Simulation:
    """What all simulated ticks of one tree share, and what they have found for the report."""

    scene: Scene
    expander: Expander
    expansions: dict[Node, Node] = field(default_factory=dict)  # the first steps of each achieve
    depends_on: dict[object, None] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    is_incomplete: bool = False  # some cases were left out
    has_branched: bool = False  # until then, all goes just as the engine has planned it
    waits_for_world: bool = False  # the tree waits for an outside change, or gives way to one

    def __post_init__(self) -> None:
        # An action is tested on each of its ticks, and the belief has seldom changed in between.
        self.broken_rule = lru_cache(maxsize=16)(
            partial(failures.broken_rule, rules=self.expander.rules)
        )


@dataclass
class Tick:
    """One way that one tick of the tree can go.

    At each choice it follows `script`. Past the end of that it takes the first option, and lists
    the others in `untried` for the explorer.
    """

    simulation: Simulation
    belief: Belief
    commitments: Commitments
    script: Choices = ()
    faulted: bool = False  # a fault has led here, in this tick or an earlier one
    untried: list[tuple[Choices, bool]] = field(default_factory=list)  # and whether each is faulted
    seconds: float = 0  # the usual durations of all that this tick has started
    started: tuple[Action, ...] = ()
    settled: bool = True  # no action has ended in this tick, so one may start
    expansion_sizes: list[int] = field(default_factory=list)  # the nodes of each new one
    has_lapped: bool = False  # a lap of a repeat that nothing will end has succeeded
    starts_over: bool = False  # by a lap of an endless repeat, or by an outside change
    _made: Choices = ()
    _is_guessing: bool = False  # the belief holds a guess at a fact that blocked a goal

    def choose(self, options: int, *, is_fault: bool = False) -> int:
        """Return a number below `options`. Other ticks from the same state try the others."""
        if len(self._made) < len(self.script):
            choice = self.script[len(self._made)]
        else:
            self.simulation.has_branched = True
            choice, faulted = 0, self.faulted or is_fault
            self.untried += [((*self._made, other), faulted) for other in range(1, options)]
        self._made += (choice,)
        self.faulted |= is_fault and choice > 0
        return choice

    def fails(self, scope: Scope) -> bool:
        """Choose whether a step fails by a fault. Only failures that the tree handles are tried."""
        return scope.handled and bool(self.choose(2, is_fault=True))

    def depends_on(self, *causes: object, incomplete: bool = False) -> None:
        """Record what the outcome depends on, and whether some of its cases are left out."""
        if not self.faulted:
            self.simulation.depends_on.update(dict.fromkeys(causes))
            self.simulation.is_incomplete |= incomplete

    def waits_for(self, condition: Condition) -> None:
        """Record that only the world decides whether and when the condition comes true."""
        self.depends_on(condition)
        self.simulation.waits_for_world |= not self.faulted

    def note(self, text: str) -> None:
        """Add a note to the report."""
        if not self.faulted:
            self.simulation.notes[text] = None

    def formula(self, condition: Condition) -> Formula:
        """Ground a condition in the scene."""
        return self.simulation.scene.formula(condition)

    def check(self, node: Node) -> Failure | None:
        """Return the node's failure unless its condition is true."""
        assert node.condition is not None
        value = self.decide(self.formula(node.condition))
        return None if value else failures.unmet_condition(node, value)

    def value(self, formula: Formula) -> bool | None:
        """Return the formula's value, choosing what each skill has sensed. None is unknown."""
        while (value := self.belief.value(formula)) is None:
            sensed = filter(self.belief.will_be_sensed, self.belief.undecided(formula))
            if not (fact := next(sensed, None)):
                break
            self._choose_value(fact)
        return value

    def decide(self, formula: Formula) -> bool | None:
        """Return `value`, except that an unknown formula may also turn out true or false."""
        if (value := self.value(formula)) is not None:
            return value
        self.depends_on(*self.belief.undecided(formula))
        if self.choose(2):
            while fact := next(self.belief.undecided(formula), None):
                self._choose_value(fact)
        return self.belief.value(formula)

    def start(self, action: Action) -> Running:
        """Start the action, and return the outcome of its `do`."""
        self.seconds += action.seconds_from(self.belief)
        self.started += (action,)
        self.commitments.action_started()
        return Running(actions=(action,))

    def halt(self, child: Running | None) -> None:
        """Halt a child for good, if it is running."""
        if _has_clean_up_due(child):
            self.depends_on("the clean-up of a finally that is halted", incomplete=True)
        self.stop_actions(child)

    def stop_actions(self, child: Running | None) -> None:
        """Stop a child's actions. Each has done nothing yet, or all, or an unknown part."""
        for action in child.actions if child else ():
            self.settled = False
            self.depends_on(f"how far {action} gets before it is halted")
            if choice := self.choose(3):
                self.belief = (action.after_success if choice == 1 else action.interrupted)(
                    self.belief
                )

    def expand(self, node: Achieve, scope: Scope) -> Node | DeadEnd:
        """Return steps for the node's goal, and keep the first for the report's tree."""
        simulation, side_goals = self.simulation, None
        if not scope.is_subgoal:
            earlier = self.commitments.holding(simulation.scene, self.belief)
            side_goals = SideGoals(tuple(part.formula for part in earlier))
        stored = simulation.expansions.get(node, node.how)
        how = simulation.expander.how(node.condition, stored, self.belief, scope.guards, side_goals)
        if how is not stored:
            self.expansion_sizes.append(sum(1 for _ in how.walk()) if isinstance(how, Node) else 0)
        if isinstance(how, DeadEnd):
            if how.failure.code == failures.UNDECIDED:
                raise Undecided(node, how.failure)
            self._is_guessing |= bool(how.blockers)
        elif not self._is_guessing:  # steps that rest on a guess do not belong in the tree
            simulation.expansions.setdefault(node, how)
        return how

    def _choose_value(self, fact: Fact) -> None:
        self.depends_on(fact)
        value = isinstance(fact, Reading) or not self.choose(2)
        self.belief = self.belief.learn([Literal(fact, value)])


def _has_clean_up_due(memory: Any) -> bool:
    if isinstance(memory, tuple):
        return any(map(_has_clean_up_due, memory))
    return memory is CLEAN_UP_DUE
