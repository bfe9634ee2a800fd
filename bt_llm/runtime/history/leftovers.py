"""What the robot has opened, switched on or picked up in a task, and has not put back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from bt_llm.language.conditions.facts import Comparison, Fact, Reading, is_plain_fact
from bt_llm.language.conditions.readings import Value
from bt_llm.language.trees import Node
from bt_llm.reasoning.expansion.commitments import Lineage, effects_of
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Formula, Literal, literals
from bt_llm.runtime.belief.knowledge import Knowledge, LeftBehind
from bt_llm.runtime.execution.call import Call
from bt_llm.runtime.execution.executor import NO_EFFECT


class Purpose(Enum):
    """Why a fact was changed, which decides whether it is put back."""

    MEANS = auto()  # to a goal, so it is put back
    ABANDONED = auto()  # a means on a branch that has failed or was halted; it is put back too
    STEP = auto()  # of a `do` outside any goal, for a later step; it stays if its branch succeeds
    GOAL = auto()  # it stays
    LAPSED = auto()  # a goal on a branch that has failed or was halted; it stays, and is listed


@dataclass(eq=False)
class Leftover:
    """One fact that an action has changed, or may have."""

    original: Literal
    purpose: Purpose
    owner: Node  # the `do`, or the outermost goal whose steps the engine wrote
    lineage: Lineage  # the owner's
    call: Call | None = None  # None if an earlier task has made it

    @property
    def made(self) -> Literal:
        """The fact as the action has left it."""
        return self.original.opposite

    def is_below(self, node: Node) -> bool:
        """Return whether it was made by this node, or by one below it."""
        return node is self.owner or any(node is above for above, _ in self.lineage)


class Leftovers:
    """The changes that a task's actions have made, each with its purpose."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._changes: dict[Literal, Leftover] = {}
        self._last_made: dict[Fact, bool] = {}  # of every fact that an action has changed
        self._last_set: dict[Reading, Value] = {}  # and of every reading

    @property
    def changes(self) -> list[Leftover]:
        """The changes that are not known to have been put back."""
        belief = self._knowledge.belief
        return [change for change in self._changes.values() if not belief.holds(change.original)]

    def left(self, *, has_finished: bool) -> list[Literal]:
        """Return what is still on, open or held, except what a finished task has asked for."""
        belief = self._knowledge.belief
        earlier = [x.opposite for x in self._knowledge.left_behind if not belief.holds(x)]
        own = [c.made for c in self.changes if not (has_finished and c.purpose is Purpose.GOAL)]
        return list(dict.fromkeys([*earlier, *own]))

    def note(self, call: Call, owner: Node, lineage: Lineage, *, is_a_goal: bool) -> None:
        """Note what a call sets out to change. The belief will tell how much of it happened."""
        scene, before = self._knowledge.scene, self._knowledge.belief

        def is_relied_on(original: Literal) -> bool:
            return not before.learn([original]).holds(call.action.precondition)

        for change in self._changes.values():
            is_by_a_do = change.purpose is Purpose.GOAL and not change.owner.condition
            if is_by_a_do and is_relied_on(change.original):
                change.purpose = Purpose.STEP
        for original in list(filter(is_relied_on, self._knowledge.left_behind)):
            self._add(
                Leftover(original, Purpose.STEP if is_a_goal else Purpose.MEANS, owner, lineage)
            )
        after = before.apply(call.action.effects)
        for fact, _ in effects_of(call.action, before):
            if isinstance(fact, Comparison) and fact.given is not None:
                self._last_set[fact.left] = fact.given
        purpose = Purpose.GOAL if is_a_goal else Purpose.MEANS
        for fact in sorted(filter(is_plain_fact, before.differences(after))):
            value = fact not in before.true if fact in after.unknown else fact in after.true
            self._last_made[fact] = value
            original = Literal(fact, not value)
            if scene.is_to_be_restored(original) or (value and scene.exclusion.is_held(fact)):
                self._add(Leftover(original, purpose, owner, lineage, call))

    def resume(self, goal: Node, lineage: Lineage) -> bool:
        """Take over what an earlier task has changed for this same goal. Return whether any."""
        left_behind = self._knowledge.left_behind
        originals = [each for each, served in left_behind.items() if served == goal.condition]
        for original in originals:
            self._add(Leftover(original, Purpose.MEANS, goal, lineage))
        return bool(originals)

    def pass_to_later_tasks(self) -> None:
        """Leave to later tasks what this one should have put back."""
        self._knowledge.left_behind |= self.to_put_back()

    def to_put_back(self) -> LeftBehind:
        """Return what the task would leave to later ones, if it ended now."""
        return {change.original: change.owner.condition for change in self.unasked()}

    def goal_reached(self, goal: Formula, owner: Node, lineage: Lineage) -> None:
        """Note that a goal has been reached, so that what it names stays."""
        for original in [*self._changes, *self._knowledge.left_behind]:
            earlier = self._changes.get(original)
            is_the_tasks = owner.is_replacement and earlier and earlier.purpose is Purpose.GOAL
            if original.opposite in literals(goal) and not is_the_tasks:
                self._add(Leftover(original, Purpose.GOAL, owner, lineage))

    def abandon(self, node: Node, would_restore: Callable[[Literal], bool]) -> None:
        """Mark the changes below a failed or halted node: goals stay, and means are put back."""
        for change in self._changes.values():
            if change.is_below(node):
                is_asked_for = change.purpose in (Purpose.GOAL, Purpose.LAPSED)
                stays = is_asked_for and not would_restore(change.original)
                change.purpose = Purpose.LAPSED if stays else Purpose.ABANDONED

    def forget_restored(self) -> None:
        """Drop the changes that are back. If others change them again, that is not the robot's."""
        belief, left_behind = self._knowledge.belief, self._knowledge.left_behind
        for original, change in list(self._changes.items()):
            call = change.call
            # A door that had not opened when its skill was given up may still do so.
            may_yet_happen = call and (not call.outcome or call.outcome.code == NO_EFFECT)
            if belief.holds(original) and not may_yet_happen:
                del self._changes[original]
        for original in list(filter(belief.holds, left_behind)):
            del left_behind[original]

    def unasked(self) -> list[Leftover]:
        """Return the changes that the domain wants put back, and that were only a means."""
        means = (c for c in self.changes if c.purpose in (Purpose.MEANS, Purpose.ABANDONED))
        return [c for c in means if self._knowledge.scene.is_to_be_restored(c.original)]

    def is_own_doing(self, unmet: Formula) -> bool:
        """Return whether one of the robot's own actions has worked against this condition."""
        return any(self._made(fact) == (not value) for fact, value in literals(unmet))

    def _add(self, change: Leftover) -> None:
        self._changes[change.original] = change
        self._knowledge.left_behind.pop(change.original, None)

    def _made(self, fact: Fact) -> bool | None:
        return (
            fact.test(self._last_set) if isinstance(fact, Comparison) else self._last_made.get(fact)
        )


def reversible(
    changes: Iterable[Leftover], goals: Iterable[Formula], belief: Belief
) -> list[Leftover]:
    """Return the changes that can be put back without undoing any of these goals."""
    met = list(filter(belief.holds, goals))
    return [change for change in changes if all(map(belief.learn([change.original]).holds, met))]
