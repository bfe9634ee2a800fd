"""Step 3 of recovery: a re-planner replaces the failed subtree, or one around it."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from bt_llm.errors import InvalidInputError, PlanningError, RefusedError, UnreachableError
from bt_llm.language import trees
from bt_llm.language.conditions import Constant
from bt_llm.language.trees import Check, Node, Tree
from bt_llm.reasoning.read_back import read_back
from bt_llm.reasoning.repair.request import RepairRequest
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure
from bt_llm.runtime.execution.approval import Approval, Proposal
from bt_llm.runtime.execution.background import Waiting
from bt_llm.runtime.nodes import composites, leaves
from bt_llm.runtime.nodes.achieve import AchieveBehaviour
from bt_llm.runtime.nodes.base import NodeBehaviour
from bt_llm.runtime.nodes.compiler import compile_node, splice
from bt_llm.runtime.nodes.context import Context
from bt_llm.runtime.recovery import progress
from bt_llm.runtime.recovery.substitution import Substitutions

MAX_TURNS = 6  # in each, the re-planner may correct its reply
_NOTHING = Constant(True)

Replanner = Callable[[RepairRequest], Node]  # may block; raises PlanningError if it has no answer
IsResolved = Callable[[], Waiting[bool]]  # whether the failure has been resolved in another way


@dataclass(eq=False)
class RecoveryCase:
    """One failure that recovery works on."""

    origin: NodeBehaviour[Any]
    failure: Failure
    scope: NodeBehaviour[Any]  # the subtree that waits for recovery
    notes: list[str] = field(default_factory=list)  # what was tried


class _Resolved(Exception):
    """The failure was resolved in another way."""


@dataclass
class Repairs:
    """Asks the re-planner for replacements, and splices in those that are verified and approved."""

    context: Context
    substitutions: Substitutions
    replanner: Replanner | None
    approval: Approval
    instruction: str | None
    began: Belief  # when the tree started
    _tried: list[Node] = field(default_factory=list)
    _turns: int = 0
    _is_busy: bool = False

    def repair(self, case: RecoveryCase, is_resolved: IsResolved) -> Waiting[bool]:
        """Return whether the failure was repaired, or resolved meanwhile. Cases take turns."""
        if not self.replanner:
            return False
        while self._is_busy:
            yield
        self._is_busy = True
        try:
            return (yield from self._widen(case, is_resolved))
        except _Resolved:
            self.context.events.say("The model's answer is no longer needed.")
            return True
        finally:
            self._is_busy = False

    def new_lap(self, loop: NodeBehaviour[Any]) -> None:
        """Renew the budget, and put the loop's child back as it was written."""
        self.substitutions.update()
        self.substitutions.settle(loop)
        self._tried, self._turns = [], 0
        if loop.node.children and any(each.node.is_replacement for each in loop.walk()):
            child = loop.children[0]
            splice(child, compile_node(loop.node.children[0], self.context, child.path))

    def _widen(self, case: RecoveryCase, is_resolved: IsResolved) -> Waiting[bool]:
        """Try to replace each subtree around the failure, smallest first."""
        scopes = list(_scopes(case.origin))
        for scope in scopes:
            if scope is not case.scope:
                case.scope.mark_failed()
                case.scope = scope
                scope.start_recovery(case.failure)
            yield from self.context.executor.wait_for_stops()
            if scope is not scopes[-1] and (yield from self._is_indispensable(case)):
                continue
            if (is_repaired := (yield from self._replace(case, is_resolved))) is not None:
                return is_repaired
        return False

    def _is_indispensable(self, case: RecoveryCase) -> Waiting[bool]:
        request = self._request(case)
        return self.context.background.compute(lambda: request.is_indispensable)

    def _replace(self, case: RecoveryCase, is_resolved: IsResolved) -> Waiting[bool | None]:
        """Return whether the case's scope was replaced, or None if a wider one is worth a try."""
        while self._turns < MAX_TURNS:
            self._turns += 1
            if not (proposal := (yield from self._unless_resolved(is_resolved, self._ask(case)))):
                return None
            try:
                request = self._request(case)
                admitted = yield from self.context.background.compute(request.admit, proposal)
                question = Proposal(
                    tree=Tree(admitted, keep=self.context.keep),
                    replaces=Tree(request.failed, keep=self.context.keep),
                    cause=str(case.failure),
                    understood=read_back(Tree(admitted), self.context.knowledge.scene),
                )
                asking = self.approval.obtain(question, self.context.background)
                answer = yield from self._unless_resolved(is_resolved, asking)
                if not answer.granted:
                    case.notes.append("the model's replacement was not approved")
                    return False
                yield from self._splice(case, proposal, answer.skills)
                return True
            except InvalidInputError as error:
                self.context.events.say(f"The world has overtaken the model's answer: {error}")
        case.notes.append(f"the model has had its {MAX_TURNS} turns")
        return False

    def _ask(self, case: RecoveryCase) -> Waiting[Node | None]:
        replanner, request = self.replanner, self._request(case)
        assert replanner is not None
        try:
            return (yield from self.context.background.run(lambda: replanner(request)))
        except RefusedError as error:
            case.notes.append(f"the model gave up: {str(error).rstrip('.')}")
        except PlanningError as error:
            case.notes.append(str(error))
        except (InvalidInputError, UnreachableError) as error:
            raise UnreachableError(f"{error}; it was needed after {case.failure}") from None
        return None

    def _unless_resolved(self, is_resolved: IsResolved, waiting: Waiting[Any]) -> Waiting[Any]:
        """Return the result of `waiting`, or raise `_Resolved` if the failure is gone first."""
        belief = self.context.knowledge.belief
        with closing(waiting):
            while True:
                if belief != self.context.knowledge.belief:
                    belief = self.context.knowledge.belief
                    if (yield from is_resolved()):
                        raise _Resolved
                try:
                    next(waiting)
                except StopIteration as end:
                    return end.value
                yield

    def _splice(
        self, case: RecoveryCase, proposal: Node, skills: frozenset[str] | None
    ) -> Waiting[None]:
        """Verify the proposal once more, by the latest belief, and put it in the tree."""
        request, old = self._request(case), case.scope
        node = yield from self.context.background.compute(request.admit, proposal)
        new = compile_node(node, self.context, old.path)
        new.skills, new.has_own_skills = skills, True
        self._tried.append(node)
        self.substitutions.take_over(old, None if request.is_tripped else request.failed, new)
        self.context.note_replan("model", old, case.failure)
        splice(old, new)

    def _request(self, case: RecoveryCase) -> RepairRequest:
        scope, root = case.scope, case.scope.root
        others = {each: None for each in root.walk() if each.is_recovering and each is not scope}
        # A subtree with nothing left to do still needs a node to stand for it.
        failed = progress.remaining(scope, {}) or Check(condition=scope.node.condition or _NOTHING)
        task = progress.remaining(root, {**others, scope: failed})
        assert task is not None
        return RepairRequest(
            instruction=self.instruction,
            failure=case.failure,
            failed=failed,
            task=task,
            situation=self.context.knowledge.situation(self.context.limits()),
            began=self.began,
            done=tuple(progress.finished(root)),
            performed=frozenset(call.action for call in self.context.calls if call.succeeded),
            tried=tuple(self._tried),
            is_tripped=isinstance(scope, leaves.CheckBehaviour) and scope is case.origin,
        )


def _is_irreplaceable(node: Node) -> bool:
    kinds = trees.Wait | trees.Pause | trees.Interrupt | trees.Finally | trees.For
    return isinstance(node, kinds) or trees.has_unknown_iterations(node)


def _scopes(origin: NodeBehaviour[Any]) -> Iterator[NodeBehaviour[Any]]:
    """Yield the smallest subtree that the engine did not write, then each with more work in it.

    A check that has failed is never replaced, and neither is what mends it, anything around
    either, or a subtree with a check, a wait, an interrupt or a clean-up still to come. Nor is an
    each, a choose or an endless loop, but only what failed in one of their turns.
    """
    inner, *outer = origin.owner.self_and_ancestors()
    rest = progress.remaining(inner, {})
    if inner.node.restores_condition or (rest and any(map(_is_irreplaceable, rest.walk()))):
        return
    yield inner
    if isinstance(inner, leaves.CheckBehaviour):
        return
    for scope in outer:
        has_more = isinstance(scope, composites.ParallelBehaviour | AchieveBehaviour) or (
            isinstance(scope, composites.SequenceBehaviour)
            and scope.current < len(scope.children) - 1
        )
        rest = progress.remaining(scope, {})
        nodes = [scope.node, *(rest.walk() if rest else ())]
        if any(isinstance(node, Check) or _is_irreplaceable(node) for node in nodes):
            return
        if has_more:
            yield scope
