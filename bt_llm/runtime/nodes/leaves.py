"""The behaviours without children: actions, checks and waits."""

from collections.abc import Iterator
from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from bt_llm.language import trees
from bt_llm.language.conditions.facts import Comparison
from bt_llm.reasoning.expansion.commitments import effects_of
from bt_llm.reasoning.expansion.limits import Limits
from bt_llm.reasoning.expansion.stored_steps import process_for
from bt_llm.reasoning.state import failures, travel
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.scene import Scene
from bt_llm.runtime.belief.measurements import MAX_MEASUREMENTS, too_close
from bt_llm.runtime.belief.sensors import falls_short
from bt_llm.runtime.execution.call import Call
from bt_llm.runtime.nodes.base import NodeBehaviour, TickResult
from bt_llm.runtime.nodes.conditional import ConditionalBehaviour
from bt_llm.runtime.nodes.context import Context


def await_stop(context: Context) -> TickResult | None:
    """Return RUNNING while a halted action is stopping, a failure once that is overdue, or None."""
    if not context.executor.stopping:
        return None
    return context.executor.overdue_stop() or Status.RUNNING


def last_call_below(behaviour: NodeBehaviour[Any]) -> Call | None:
    """Return the call of the last `do` in a subtree that has started one."""
    calls = [each.call for each in behaviour.walk() if isinstance(each, DoBehaviour) and each.call]
    return calls[-1] if calls else None


class Leaf(NodeBehaviour[Any]):
    """A node without children. It implements `act` in place of `step`."""

    def tick(self) -> Iterator[Behaviour]:
        if self.status is not Status.RUNNING:
            self.initialise()
        self.conclude(self.recovery_result() if self.pending_failure else self.act())
        yield self

    def act(self) -> TickResult:
        """Do one tick's work, and return SUCCESS, RUNNING or a `Failure`."""
        raise NotImplementedError


class CheckBehaviour(Leaf, ConditionalBehaviour[Any]):
    """Tests its condition.

    - True: succeed.
    - False: fail.
    - Unknown: fail, but first return RUNNING until any halted action has said where it left things.
    """

    node: trees.Check
    _last_result: TickResult | None = None
    _last_scene: Scene | None = None

    def act(self) -> TickResult:
        result = self.evaluate()
        if isinstance(result, Failure) and result.unknown:
            result = await_stop(self.context) or result
        # A reactive parent asks on every tick, and nearly always gets the same answer.
        if result is not self._last_result or self._grounded_in is not self._last_scene:
            self._last_result, self._last_scene = result, self._grounded_in
            self.watch(result is Status.SUCCESS)
            if result is Status.SUCCESS:
                self.note_passed()
        return result


class DoBehaviour(Leaf):
    """Calls a skill of the robot, and cancels the call when it is halted.

    - The precondition does not hold, or the call would break a rule: fail, and start nothing.
    - The skill is waiting to start, or under way: return RUNNING.
    - The skill ends: succeed, or fail with its code.

    The skill starts on a later tick than the node's first, and on one in which no action ended. By
    then every guard above has seen the latest belief, and a pre-empted branch has been halted.
    """

    node: trees.Do
    call: Call | None = None

    def initialise(self) -> None:
        self.call, self._is_suspended = None, False

    @property
    def is_a_machine_running(self) -> bool:
        """Whether its call is under way, and can go on while the robot does something else."""
        if self.status != Status.RUNNING or not self.call or self.call.outcome:
            return False
        expander = self.knowledge.situation(Limits(keep=self.context.keep)).expander
        return not self.call.is_halted and expander.goes_on_by_itself(self.call.action)

    def suspend(self, *, spares_machines: bool = False) -> None:
        executor = self.context.executor
        if self.status == Status.RUNNING and self.call:
            self._is_suspended = True
            if not (spares_machines and self.is_a_machine_running):
                executor.halt(self.call)
            elif self.call not in executor.unattended:
                executor.unattended.append(self.call)

    def act(self) -> TickResult:
        executor = self.context.executor
        if self.call in executor.unattended:
            executor.unattended.remove(self.call)
        if self._is_suspended and self.call and (failure := self.call.failure):
            self.call = None if failure.code == "cancelled" else self.call
            self._is_suspended = False
        if self.call is None:
            return self._start(self.knowledge.scene.action(self.node.skill, self.node.args))
        executor.poll(self.call)
        if not (self.call.outcome or self.call.failure):
            return Status.RUNNING
        self.context.stop_causes.skill_ended(self.node.skill, self.call.failure)
        if failure := self.call.failure:
            return failure
        self._note_success(self.call)
        return Status.SUCCESS

    def _start(self, action: Action) -> TickResult:
        context, executor, knowledge = self.context, self.context.executor, self.knowledge
        if call := executor.attend(action):
            self.call, self._before = call, knowledge.belief
            return Status.RUNNING
        if waiting := await_stop(context):
            return waiting
        if not knowledge.cautious.holds(action.precondition):
            return self._unmet_precondition(action)
        rules = knowledge.situation(Limits(keep=context.keep)).expander.rules
        if breach := failures.broken_rule(action, knowledge.belief, rules):
            return breach
        if failure := travel.no_route(action, knowledge.scene, knowledge.belief):
            return failure
        if self.status != Status.RUNNING:
            context.ready_for_next_tick.append(self)
        elif executor.may_start(action):
            leg = travel.leg_from_here(action, knowledge.scene, knowledge.belief) or action
            self.call = Call(action, leg, executor.clock.now() + action.deadline(knowledge.belief))
            self._before = knowledge.belief
            context.calls.append(self.call)
            if self.is_in_the_tree:
                context.commitments.action_started()
            owner = self.owner
            context.leftovers.note(self.call, owner.node, owner.ancestry, is_a_goal=self._is_a_goal)
            executor.start(self.call)
        return Status.RUNNING

    @property
    def _is_a_goal(self) -> bool:
        return self.states_a_goal and not self.node.is_replacement

    def _unmet_precondition(self, action: Action) -> Failure:
        """Return the failure. If only noise is in the way, have the next plan measure again."""
        knowledge, measurements = self.knowledge, self.knowledge.measurements
        failure = failures.unmet_precondition(action, knowledge.cautious)
        test = measurements.in_doubt(action.precondition, knowledge.cautious)
        if test and failure.unknown:
            if measurements.count(reading := measurements.least_sure(test)) >= MAX_MEASUREMENTS:
                return too_close(test, reading)
            knowledge.measure_again(test)
        return failure

    def _note_success(self, call: Call) -> None:
        context = self.context
        context.failed_actions.succeeded(call.leg)
        self.owner.expect(call.action)
        if call.action.senses and call.outcome:
            has_reported = call.outcome.facts is not None
            context.looks[call.action] = self.knowledge.belief if has_reported else None
        if self._is_a_goal:
            effects = effects_of(call.action, self._before)
            context.commitments.add_effects(effects, self.ancestry)
            for effect in (fact for fact, _ in effects if isinstance(fact, Comparison)):
                self._compare_with_reading(effect)

    def _compare_with_reading(self, effect: Comparison) -> None:
        """Leave undone a value that the skill was to set, if the robot has measured another."""
        context, value = self.context, self.knowledge.reading(effect.left)
        if value is not None and falls_short(effect, value, self._before, self.knowledge.scene):
            measured = Comparison.of(effect.left, "==", value)
            cause = Failure("not_reached", f"the sensors say {measured}")
            context.leave_undone(str(effect), cause, subject=effect)
        else:
            context.clear_undone(effect)

    def terminate(self, new_status: Status) -> None:
        if self.call:
            self.context.executor.halt(self.call)


class WaitBehaviour(Leaf, ConditionalBehaviour[Any]):
    """Returns RUNNING until its condition is true, even for a moment, and then succeeds.

    One that the engine wrote is for a delayed effect, and fails once that is no longer on its way.
    """

    node: trees.Wait

    def act(self) -> TickResult:
        is_over = self.holds() or self.held_since_last_tick()
        self.watch(is_over)
        if not is_over:
            if self.owner is not self and not process_for(self.formula, self.knowledge.belief):
                return Failure("timeout", f"{self.node.condition} has not come about in time")
            return Status.RUNNING
        self.note_passed()
        return Status.SUCCESS


class PauseBehaviour(Leaf):
    """Returns RUNNING until its time has passed on the robot's clock, and then succeeds."""

    node: trees.Pause

    def initialise(self) -> None:
        clock = self.context.executor.clock
        self.end = clock.now() + self.node.seconds
        clock.alarm(self.end)

    def act(self) -> TickResult:
        is_over = self.context.executor.clock.now() >= self.end
        return Status.SUCCESS if is_over else Status.RUNNING
