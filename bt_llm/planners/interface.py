"""What the engine asks of a planner, and what it gives one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

from bt_llm.errors import PlanningError, RefusedError
from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.facts import fact_texts
from bt_llm.language.trees import Tree
from bt_llm.language.trees.tree_file import require_tree
from bt_llm.reasoning.gate.verdict import Report
from bt_llm.reasoning.situation import Situation


@dataclass(frozen=True)
class PastTask:
    """A task that was run, with the facts that its actions made false and made true."""

    instruction: str | None
    before: tuple[str, ...]
    after: tuple[str, ...]


class Doubt(RefusedError):
    """A question of the engine's own about the person's words. No model sees the option taken."""

    def __init__(
        self, reason: str, question: str, options: Iterable[str], words: str | None
    ) -> None:
        super().__init__(reason, question, options)
        self.words = words  # those in doubt, or None if the options are whole plans
        self.rules: tuple[Condition, ...] = ()  # that were read from the instruction so far


@dataclass(frozen=True)
class PlanRequest:
    """An instruction, with all that the robot knows. It holds no simulator's hidden state."""

    instruction: str
    situation: Situation
    previous: PastTask | None = None  # to which "undo that" refers
    may_ask: bool = True  # whether a question to the person can still be answered
    choices: Mapping[str, str] = field(default_factory=dict)  # the option taken for each Doubt
    rules: tuple[Condition, ...] = ()  # read before an answer, since a model may then drop them

    @property
    def things(self) -> Mapping[str, tuple[str, ...]]:
        """The name of each thing, with its types and categories."""
        return dict(self.situation.scene.things)

    @property
    def facts(self) -> tuple[str, ...]:
        """What the robot believes to be true, such as "at(coke, table)"."""
        return tuple(fact_texts(self.situation.belief.true))

    def check(self, tree: Tree) -> Report:
        """Return the gate's verdict on a tree. Nothing moves."""
        return self.situation.check(require_tree(tree), {})


@runtime_checkable
class Planner(Protocol):
    """Turns an instruction into a tree."""

    def plan(self, request: PlanRequest) -> Tree:
        """Return the tree, or raise RefusedError or PlanningError. It may block."""


@dataclass(frozen=True)
class VerifiedPlanner:
    """A user's planner, whose trees pass the gate before they are handed on, as ours do."""

    planner: Planner

    def plan(self, request: PlanRequest) -> Tree:
        """Return the planner's tree with its goals expanded, or raise PlanningError."""
        tree = self.planner.plan(request)
        if not isinstance(tree, Tree):
            raise TypeError(f"a planner's plan() must return a Tree, not {tree!r:.80}")
        report = request.check(replace(tree, instruction=tree.instruction or request.instruction))
        if not report:
            raise PlanningError(f"the planner's tree is {report}")
        return report.tree
