"""What the behaviours of one task share."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from bt_llm.events import Events
from bt_llm.language.conditions import Condition
from bt_llm.reasoning.expansion import discovery
from bt_llm.reasoning.expansion.commitments import Commitments, Lineage
from bt_llm.reasoning.expansion.limits import Limits
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure
from bt_llm.runtime.belief.knowledge import Knowledge
from bt_llm.runtime.execution.background import Background
from bt_llm.runtime.execution.call import Call
from bt_llm.runtime.execution.executor import Executor
from bt_llm.runtime.history.failed_actions import FailedActions
from bt_llm.runtime.history.leftovers import Leftovers
from bt_llm.runtime.history.stop_causes import StopCauses
from bt_llm.runtime.nodes.state import Path, State

if TYPE_CHECKING:
    from bt_llm.runtime.nodes.base import NodeBehaviour

MAX_HISTORY = 1_000


class RecoveryHooks(Protocol):
    """What the behaviours call of `recovery.steps.Recovery`, which lies in a layer above them."""

    def claim(self, behaviour: NodeBehaviour[Any], failure: Failure) -> bool: ...

    def new_lap(self, loop: NodeBehaviour[Any]) -> None: ...


class Context:
    """The state of one task that is no single node's: its goals, its history and its robot."""

    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self.knowledge: Knowledge = executor.knowledge
        self.events: Events = executor.events
        self.background = Background(executor.events, self._may_block)
        self.signals: list[int] = []  # OS signals that wait for the end of this tick
        self.reset()

    def reset(self) -> None:
        """Forget all that an earlier start of the task has recorded."""
        self.commitments = Commitments()
        self.leftovers = Leftovers(self.knowledge)
        self.looks: dict[Action, Belief | None] = {}  # as `discovery.Looks`
        self.looked_around: set[Condition] = set()  # no look is left that could change these
        self.consulted: dict[Condition, Lineage] = {}  # the conditions tested before any action
        # The checks that passed while things that the robot had not seen could have failed them.
        self.passed_unseen: dict[Condition, Lineage] = {}
        self.assumed: list[str] = []  # what the success rests on, and the robot has not seen
        self.stop_causes = StopCauses()
        self.recovery: RecoveryHooks | None = None
        self.failed_actions = FailedActions()
        self.calls: list[Call] = []
        self.replans: list[dict[str, str]] = []
        self.keep: tuple[Condition, ...] = ()  # the tree's rules
        self.branches: dict[Path, str | None] = {}  # by which child each fallback last succeeded
        self.undone: list[dict[str, str]] = []
        self._undone_of: dict[object, dict[Failure, dict[str, str]]] = {}
        self.ready_for_next_tick: list[Behaviour] = []  # with work that needs no time to pass
        self.changed: dict[NodeBehaviour[Any], None] = {}  # whose state is yet to be emitted

    def begin_tick(self) -> None:
        """Reset what lasts for one tick only."""
        self.ready_for_next_tick.clear()
        self.background.begin_tick()

    def must_look_around(self, condition: Condition) -> bool:
        """Return whether things that the robot has not yet seen could bear on the condition."""
        kinds = discovery.open_kinds(condition, self.knowledge.scene)
        return bool(kinds) and condition not in self.looked_around

    def consult(self, condition: Condition, behaviour: NodeBehaviour[Any]) -> None:
        """Record that the tree has tested a condition, if no action has started yet."""
        if not self.calls:
            self.consulted.setdefault(condition, behaviour.ancestry)

    def limits(self, skills: frozenset[str] | None = None) -> Limits:
        """Return what a plan must respect: the tree's rules, failed actions and these skills."""
        limits, knowledge = self.failed_actions.limits(skills), self.knowledge
        avoided, trends = limits.avoided | knowledge.blockages.ways, knowledge.trend_watch.trends
        return replace(limits, avoided=avoided, keep=self.keep, trends=trends)

    def forget_old_history(self) -> None:
        """Trim the history, so that an endless task does not grow. The events have all of it."""
        old, self.calls = self.calls[:-MAX_HISTORY], self.calls[-MAX_HISTORY:]
        self.calls[:0] = [call for call in old if not call.outcome]
        del self.replans[:-MAX_HISTORY], self.undone[:-MAX_HISTORY]
        self._undone_of = dict(list(self._undone_of.items())[-MAX_HISTORY:])
        self.looks.clear()  # new things may have come since
        self.looked_around.clear()

    @property
    def has_immediate_work(self) -> bool:
        """Whether a node that is still running wants its next tick before any time passes."""
        return any(behaviour.status == Status.RUNNING for behaviour in self.ready_for_next_tick)

    def leave_undone(self, what: str, cause: Failure, subject: object = None) -> None:
        """List something in the result. With a `subject`, a later success can take that back."""
        entry = {"what": what, "code": cause.code, "reason": cause.message}
        if entry not in self.undone:
            self.undone.append(entry)
            self.events.emit("undone", **entry)
        if subject is not None:
            self._undone_of.setdefault(subject, {})[cause] = entry

    def clear_undone(self, subject: object) -> None:
        """Take back what was left undone of this subject, since a later attempt has succeeded."""
        entries = self._undone_of.pop(subject, {}).values()
        self.undone[:] = [entry for entry in self.undone if entry not in entries]

    def note_replan(self, by: str, behaviour: NodeBehaviour[Any], cause: Failure) -> None:
        """Record and emit that the "engine" or the "model" has re-planned a node."""
        self.replans.append({"by": by, "cause": str(cause)})
        path = list(behaviour.path) if behaviour.is_in_the_tree else []
        self.events.emit("replanned", path=path, **self.replans[-1])

    def emit_state_changes(self) -> None:
        """Emit each node's state if it differs from the last one emitted, to keep checks quiet."""
        changed, self.changed = self.changed, {}
        news = [each for each in changed if each.state != each.emitted_state]
        for behaviour in sorted(news, key=lambda each: each.path):
            behaviour.emitted_state = state = behaviour.state
            has_failed = state in (State.FAILURE, State.RECOVERING)
            reason = behaviour.feedback_message if has_failed else None
            self.events.emit("status", path=list(behaviour.path), status=state.value, reason=reason)

    def _may_block(self) -> bool:
        """Return whether a tick may wait for a plan: time is simulated, and no stop is pending."""
        is_stopping = self.signals or self.executor.cancel_requested.is_set()
        return self.executor.clock.tick_period == 0 and not is_stopping
