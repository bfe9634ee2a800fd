"""Which actions have failed in a run, and so which are worth another try."""

from collections import Counter

from bt_llm.reasoning.expansion.limits import Limits
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.failures import Failure
from bt_llm.runtime.belief.knowledge import (
    DOUBT_CODES,
    NO_DATA,
    NO_SERVER,
    NO_TRANSFORM,
    ROBOT_FAULT,
    SERVER_LOST,
    Knowledge,
)
from bt_llm.runtime.belief.measurements import TOO_CLOSE

REPLAN_MODES = ("auto", "engine", "model", "off")  # who may repair a failure
MAX_STRIKES = 3  # failures in a row that teach nothing
MAX_FAILURES = 5  # in a row, whatever they teach

PREEMPTED = "preempted"  # somebody else has taken the robot, which ends the task
# After these the robot must not roam: it is half broken, or no longer ours.
ROBOT_FAULTS = (
    "error",
    "not_stopped",
    NO_SERVER,
    NO_DATA,
    SERVER_LOST,
    NO_TRANSFORM,
    ROBOT_FAULT,
    PREEMPTED,
)
# A guard is the person's order to stop, so no model may decide to go on.
NO_MORE_MOVES = ("guard", *ROBOT_FAULTS)  # not even to put things back
UNRECOVERABLE = ("timeout", TOO_CLOSE, *NO_MORE_MOVES)  # nobody re-plans after these


class FailedActions:
    """Counts each action's failures, and bars it from plans once it has too many."""

    def __init__(self) -> None:
        self.barred: dict[Action, Failure] = {}  # no plan may use these again
        self._strikes: Counter[Action] = Counter()
        self._failures: Counter[Action] = Counter()
        self._misses: Counter[Action] = Counter()

    def limits(self, skills: frozenset[str] | None) -> Limits:
        """Return the actions that a plan must not use, and those that it should avoid."""
        avoided = (
            x for x in self._strikes if x.origin is None
        )  # a link is avoided only for a time
        return Limits(frozenset(self.barred), frozenset(avoided), skills)

    def failed(self, action: Action, failure: Failure, knowledge: Knowledge) -> bool:
        """Count a failure, and return whether to try the action again at once."""
        declared = knowledge.scene.domain.failure_code(action.skill.name, failure.code)
        retry = declared.retry if declared else "later" if failure.code in DOUBT_CODES else "never"
        is_ready = knowledge.belief.holds(action.precondition)
        teaches = (declared and declared.implies) or failure.code in DOUBT_CODES
        self._failures[action] += 1
        if is_ready or not teaches:
            self._strikes[action] += MAX_STRIKES if retry == "never" else 1
        if self._strikes[action] >= MAX_STRIKES or self._failures[action] >= MAX_FAILURES:
            self.barred[action] = failure
        return retry == "now" and is_ready and action not in self.barred

    def missed_its_goal(self, action: Action, failure: Failure) -> None:
        """Count a success that missed its goal. Bar a look at once: it would say the same."""
        self._misses[action] += 1
        if self._misses[action] >= MAX_STRIKES or not action.skill.effects:
            self.barred[action] = failure

    def succeeded(self, action: Action) -> None:
        """Forget an action's earlier failures."""
        del self._strikes[action], self._failures[action]
