"""The phases of a task: verify, get approval, run the tree, confirm, put things back, report."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from bt_llm.errors import UnreachableError
from bt_llm.language import trees
from bt_llm.language.conditions import Atom
from bt_llm.language.names import short_list
from bt_llm.language.trees import Node, Tree
from bt_llm.language.trees.labels import summary
from bt_llm.language.trees.tree_file import tree_data
from bt_llm.reasoning.forecast import forecast_of
from bt_llm.reasoning.gate.verdict import ROUTE_NOT_CHECKED, Report, endings_of, verify
from bt_llm.reasoning.needs import Needs, needs_of
from bt_llm.reasoning.read_back import read_back
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure
from bt_llm.runtime.execution.approval import Approval, Proposal
from bt_llm.runtime.execution.background import Waiting
from bt_llm.runtime.history.failed_actions import NO_MORE_MOVES
from bt_llm.runtime.nodes.base import BESIDE_THE_TREE, NodeBehaviour
from bt_llm.runtime.nodes.compiler import compile_node
from bt_llm.runtime.nodes.context import Context
from bt_llm.runtime.nodes.state import State
from bt_llm.runtime.recovery.repair import Repairs, Replanner
from bt_llm.runtime.recovery.steps import Recovery
from bt_llm.runtime.recovery.substitution import Substitutions
from bt_llm.runtime.robot import WallClock
from bt_llm.runtime.task.checkpoint import Checkpoint, rest_of
from bt_llm.runtime.wrap_up.confirmation import Confirmation
from bt_llm.runtime.wrap_up.extra_steps import ExtraSteps
from bt_llm.runtime.wrap_up.restoring import Restoration

_OUTDATED = "Things have changed since you were asked, so it would now do something else."

Root = Callable[[], NodeBehaviour[Any]]  # gives a tree's root, which a repair may replace
Mount = Callable[[NodeBehaviour[Any]], Root]  # makes a compiled tree the child of its task


@dataclass(frozen=True)
class Policy:
    """Who may change a running tree, and who must agree."""

    by_engine: bool = False
    replanner: Replanner | None = None
    approval: Approval = field(default_factory=Approval)


class Hold(NamedTuple):
    """Why a task needs a person's approval whatever its policy, and whom to ask."""

    cause: str
    ask: Callable[[Proposal], bool]


class Lifecycle:
    """The phases of one task. Its `Task` advances them once a tick, and may halt them."""

    def __init__(self, tree: Tree, context: Context, policy: Policy, mount: Mount) -> None:
        self.context = context
        self.failure: Failure | None = None
        self.is_a_round = False  # one of several trees of a planner, so it has no wrap-up
        self.ticked: list[Behaviour] = []  # in this tick, for py_trees' visitors
        self.resumed = Checkpoint(tree)  # what an earlier run of the task has left
        self.held: Hold | None = None
        self._tree = tree
        self._root: Root | None = None  # from the tree's first tick
        self._substitutions = Substitutions(context)
        self._is_approved = self._is_robot_ready = False
        self._policy = policy
        self._mount = mount
        self._verified: tuple[Belief, Report] | None = None
        self._running: NodeBehaviour[Any] | None = None  # the tree, or steps of the wrap-up
        self._recovery: Recovery | None = None
        self._restoration: Restoration | None = None
        self._skills: frozenset[str] | None = None  # to which approval has limited the task

    def report(self, now: Situation) -> Report:
        """Return the gate's verdict on the tree. Any thread may call it."""
        if not (verified := self._verified) or verified[0] != now.belief:
            verified = now.belief, verify(self._tree, now.scene, now.expander, now.belief)
            self._verified = verified
        return verified[1]

    def await_robot(self, *, with_skills: bool = True) -> Waiting[None]:
        """Wait for what the tree uses of a robot on a network. Its steps may then need more."""
        remote, knowledge = self.context.executor.remote, self.context.knowledge
        if not remote:
            return
        needs, awaited = needs_of(self._tree, knowledge.scene), None
        while needs != awaited:
            awaited = needs
            yield from remote.prepare(needs if with_skills else Needs(subjects=needs.subjects))
            if report := (yield from self._check()):
                needs = needs.joined(needs_of(report.tree, knowledge.scene))
                needs = needs.joined(Needs(subjects=frozenset(report.depends_on)))
        self._is_robot_ready = True

    def checkpoint(self) -> Checkpoint | None:
        """Return how far the task has got, or None once its tree has failed or been halted."""
        if self.is_a_round:
            return None
        if not self._root:
            return replace(self.resumed, is_approved=self._is_approved or self.resumed.is_approved)
        if self.failure or self._root().state in (State.FAILURE, State.HALTED):
            return None
        rest, steps = rest_of(self._root())
        return Checkpoint(
            replace(self._tree, root=rest),
            self.context.commitments.reached(),
            tuple(self.context.undone),
            *self._substitutions.outstanding(),
            steps,
            self._chosen_place(),
            self._is_approved,
        )

    def phases(self) -> Waiting[None]:
        """Go through the phases, yielding once a tick, and set `failure` if one fails."""
        context, self.failure = self.context, None
        yield from context.executor.wait_for_stops()
        if not self.is_a_round:
            context.reset()
        self._recovery = self._running = self._root = None
        context.keep = self._tree.keep
        context.undone += map(dict, self.resumed.undone)
        for goal, is_binding in self.resumed.reached:
            context.commitments.add(goal, (), is_binding=is_binding)
            context.commitments.action_started()
        if not self._is_robot_ready:  # in another's tree, each node fails by itself
            with suppress(UnreachableError):
                yield from self.await_robot(with_skills=False)
        self._is_robot_ready = False  # for its next start
        self.failure = yield from self._get_approval()
        if self.failure:
            return
        steps = ExtraSteps(context, self._run_beside_the_tree)
        self._restoration = restoration = Restoration(context, steps)
        confirmation = Confirmation(context, self._skills, steps)
        self.failure = yield from self._run_tree()
        if self.is_a_round:
            return
        was_idle = not (self.failure or context.calls)
        if not self.failure and _can_act(self._tree.root):
            was_idle = yield from self._confirm(confirmation, steps, was_idle=was_idle)
        if not (self.failure and self.failure.code in NO_MORE_MOVES):
            yield from restoration.restore()
        self.failure = context.stop_causes.preempted or self.failure
        if not self.failure:
            yield from restoration.report_goals()
            context.assumed = yield from confirmation.assumptions(was_idle=was_idle)

    def finish_rounds(self) -> None:
        """Leave undone what any round had reached and others have undone."""
        steps = ExtraSteps(self.context, self._run_beside_the_tree)
        for _ in Restoration(self.context, steps).report_goals():
            self.context.executor.rest(WallClock.tick_period)

    def halt_steps(self, cause: Failure) -> None:
        """Halt what is running, and list the clean-ups that this skips as left undone."""
        if self._running:
            skipped = self._running.clean_ups_owed()
            self._running.halt()
            for clean_up in skipped:
                reason = f"the clean-up was skipped: {cause.message}"
                self.context.leave_undone(summary(clean_up), cause._replace(message=reason))

    def finish(self, cause: Failure | None) -> None:
        """Close the task's records, and list what the robot has not put back."""
        self._drop_halted_recoveries()
        self.context.knowledge.end_searches()
        if self._restoration and not self.is_a_round:
            self._restoration.report_changes(cause)
            self.context.leftovers.pass_to_later_tasks()
        self._restoration = None

    def _chosen_place(self) -> str | None:
        """Return the robot's place, if one of the task's own steps or goals has named it."""
        knowledge, reached = self.context.knowledge, dict(self.context.commitments.reached())
        here = knowledge.scene.exclusion.positions & knowledge.belief.true
        return next((fact.args[0] for fact in here if Atom(*fact) in reached), None)

    def _confirm(
        self, confirmation: Confirmation, steps: ExtraSteps, *, was_idle: bool
    ) -> Waiting[bool]:
        """Look at what the tree's success rests on. Return whether it has still done nothing."""
        is_file_right = not was_idle or (yield from confirmation.confirm_world_file())
        refuted = (yield from confirmation.confirm_checks()) if is_file_right else []
        if steps.stopped_by:
            self.failure = steps.stopped_by
        elif was_idle and (refuted or not is_file_right):
            self.context.events.say("The robot has seen otherwise, so the tree runs again.")
            self.context.commitments.clear()
            self.failure = yield from self._run_tree()
            return False
        confirmation.report(refuted)
        return was_idle

    def _get_approval(self) -> Waiting[Failure | None]:
        approval = self._policy.approval
        if not (report := (yield from self._check())):
            return Failure(report.verdict, str(report.reason))
        understood = read_back(self._tree, self.context.knowledge.scene)
        if not self.is_a_round:
            self.context.events.emit("understood", text=understood)
        cause = self.held and self.held.cause
        if self.held:
            approval = Approval(self.held.ask, seconds=approval.seconds)
        elif self.resumed.is_approved:
            approval = Approval()
        proposal = self._proposal(report, understood, cause, is_read=bool(approval.ask))
        while True:
            granted, self._skills = yield from approval.obtain(proposal, self.context.background)
            is_seen = granted and approval.ask and self._skills is None
            if not (is_seen and (report := (yield from self._check()))):
                break
            # The world may have changed while the person was reading.
            shown, proposal = proposal, self._proposal(report, understood, _OUTDATED, is_read=True)
            if not _says_more(proposal, shown):
                break
        self._is_approved = granted and self._skills is None
        return None if granted else Failure("not_approved", "the tree was not approved")

    def _proposal(
        self, report: Report, understood: str, cause: str | None, *, is_read: bool
    ) -> Proposal:
        caveats = (note for note in report.notes if note == ROUTE_NOT_CHECKED)
        verdict = "; ".join([str(report), *caveats])
        notes = tuple(note for note in report.notes if note != ROUTE_NOT_CHECKED)
        proposal = Proposal(
            tree=report.tree, cause=cause, verdict=verdict, understood=understood, notes=notes
        )
        if not (is_read and (endings := endings_of(report))):
            return proposal
        knowledge = self.context.knowledge
        return replace(
            proposal, **forecast_of(endings, knowledge.belief, knowledge.scene)._asdict()
        )

    def _check(self) -> Waiting[Report]:
        now = self.context.knowledge.situation()
        if self._verified and self._verified[0] == now.belief:
            return self._verified[1]
        return (yield from self.context.background.compute(self.report, now))

    def _run_tree(self) -> Waiting[Failure | None]:
        context = self.context
        if not (report := (yield from self._check())):  # the world may have changed meanwhile
            return Failure(report.verdict, str(report.reason))
        root = self._root = self._mount(compile_node(report.tree.root, context))
        context.knowledge.emit_start()
        context.events.emit("tree", tree=tree_data(report.tree), verdict=str(report))
        for note in report.notes:
            context.events.say(note)
        substitutions = Substitutions(context, self.resumed.missed, self.resumed.owed)
        self._substitutions = substitutions
        failure = yield from self._tick_to_end(root, substitutions, self._policy.replanner)
        if not failure and (missed := substitutions.settle(root())):
            message = f"the model's replacement reached another goal than {short_list(missed)}"
            return Failure("substituted", message)
        substitutions.mark_means()
        return failure

    def _run_beside_the_tree(self, node: Node) -> Waiting[Failure | None]:
        steps = compile_node(node, self.context, BESIDE_THE_TREE)
        return self._tick_to_end(lambda: steps, Substitutions(self.context), replanner=None)

    def _tick_to_end(
        self, root: Root, substitutions: Substitutions, replanner: Replanner | None
    ) -> Waiting[Failure | None]:
        """Tick a root, which a repair may replace, until it has ended and nothing moves."""
        context, policy = self.context, self._policy
        root().skills, root().has_own_skills = self._skills, True
        if policy.by_engine or policy.replanner:
            words, began = self._tree.instruction, context.knowledge.belief
            repairs = Repairs(context, substitutions, replanner, policy.approval, words, began)
            context.recovery = self._recovery = Recovery(context, repairs, policy.by_engine)
        while True:
            if self._recovery:
                self._recovery.advance()
            self._running = root()
            substitutions.update()
            ticked = list(self._running.tick())
            if self._running.is_in_the_tree:
                self.ticked += ticked
            substitutions.update()
            context.leftovers.forget_restored()
            context.stop_causes.end_tick()
            if preempted := context.stop_causes.preempted:
                self.halt_steps(preempted)
            if self._running.status != Status.RUNNING:
                break
            yield
        self._drop_halted_recoveries()
        yield from self.context.executor.wait_for_stops()
        return context.stop_causes.preempted or self._running.failure

    def _drop_halted_recoveries(self) -> None:
        """Withdraw any question that is still open."""
        if self._recovery:
            self._recovery.drop_halted()


def _says_more(new: Proposal, old: Proposal) -> bool:
    """Return whether a proposal moves or changes anything that another does not."""
    said = {*(old.moved or ()), *(old.changed or ())}
    items = (*(new.moved or ()), *(new.changed or ()))
    return any(x not in said and f"perhaps {x}" not in said for x in items)


def _can_act(root: Node) -> bool:
    """Return whether a tree may move the robot. One of only checks and waits is a question."""
    return any(isinstance(node, trees.Do | trees.Achieve | trees.Iteration) for node in root.walk())
