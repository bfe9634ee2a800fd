"""The checks that every example must pass: the gate, and a run in the simulator."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import count

from bt_llm.distill.examples.labelling import Labels
from bt_llm.distill.scenes.generator import WorldData
from bt_llm.distill.teacher import json_reply
from bt_llm.errors import InvalidInputError, RefusedError
from bt_llm.events import Events
from bt_llm.language.conditions import Condition
from bt_llm.language.domains import Domain, Example
from bt_llm.language.files.documents import Document
from bt_llm.language.trees import Achieve, Node, Tree, keyword, never_succeeds
from bt_llm.language.trees.labels import describe_node
from bt_llm.language.trees.library import Library
from bt_llm.language.worlds import SkillFault
from bt_llm.language.worlds.world_file import read_world
from bt_llm.llm.model import Model, is_distilled
from bt_llm.planners.chat.replies import PlanData, is_refusal
from bt_llm.planners.formats.checks import verify_or_refuse
from bt_llm.planners.formats.distilled import DistilledCommands
from bt_llm.planners.formats.reading import read_plan
from bt_llm.planners.interface import Doubt, PlanRequest
from bt_llm.planners.understanding.objections import is_idle
from bt_llm.planners.understanding.resolver import Resolver
from bt_llm.reasoning.gate.verdict import Report
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.formulas import AtLeast, Formula, IsKnown
from bt_llm.robots.simulator import Simulator
from bt_llm.runtime.belief.knowledge import Knowledge
from bt_llm.runtime.execution.executor import Executor
from bt_llm.runtime.task import Policy, Task

REACHED, REFUSAL = "reached", "refusal"
_TICKS = 400  # for which an endless tree must run


class _Endless(Exception):
    """Ends the run of a tree that would not end by itself."""


class Sandbox:
    """A world, on which any number of plans are tried, each from the start."""

    def __init__(self, domain: Domain, data: WorldData) -> None:
        self.data = data
        self._world = read_world(Document("a made-up world", data), domain)
        self.situation = Situation.at_start(self._world, Library())

    def verify(self, plan: PlanData, instruction: str = "") -> Report:
        """Return the gate's report on the plan, or raise if the plan is refused or refuted."""
        tree = replace(read_plan(plan, self.situation), instruction=instruction)
        return verify_or_refuse(tree, self.situation)

    def outcome(self, plan: PlanData) -> str | None:
        """Return REACHED if the plan acts and succeeds, REFUSAL if it is refused, else None."""
        if not isinstance(report := self._report_or_outcome(plan), Report):
            return report
        return None if is_idle(report) or self.run(report.tree, Policy(by_engine=True)) else REACHED

    def run(self, tree: Tree, policy: Policy, fault: SkillFault | None = None) -> Failure | None:
        """Run the tree in a new simulator, and return its failure, if any."""
        robot = Simulator(replace(self._world, faults=(fault,) if fault else ()), 0)
        events, ticks = Events(robot.clock.now), count()
        knowledge = Knowledge(self.situation, events, robot.clock)
        task = Task(tree, Executor(knowledge, robot, robot.clock, events), policy)

        def count_ticks() -> None:
            is_dormant = robot.clock.tick_period > 0
            if not task.context.background.jobs and (is_dormant or next(ticks) > _TICKS):
                raise _Endless

        try:
            task.run(count_ticks)
        except _Endless:
            return None if never_succeeds(tree.root) else Failure("timeout", "it never ends")
        return task.failure

    def meaning_of(self, plan: PlanData) -> Hashable:
        """Return a key that is equal for plans that ask for the same, or None if it is refuted."""
        if not isinstance(report := self._report_or_outcome(plan), Report):
            return report
        return self._node_key(report.tree.root), frozenset(map(self._key, report.tree.keep))

    def interpret(self, model: Model, instruction: str) -> Example | None:
        """Return the model's plan for the instruction, or None if the gate rejects it.

        There is no second try: once corrected, a model finds a plan for any wording.
        """
        task, events = PlanRequest(instruction, self.situation), Events(float)
        format_ = DistilledCommands if is_distilled(model) else Labels
        try:
            request = format_(task, events, Resolver(None, events)).request()
        except RefusedError:
            return None
        match json_reply(model, request):
            case {"restatement": restatement, "plan": plan} if self.meaning_of(plan):
                return Example(instruction, str(restatement), plan)
        return None

    def _report_or_outcome(self, plan: PlanData) -> Report | str | None:
        """Return the gate's report, or REFUSAL, or None if the plan is refuted."""
        try:
            return REFUSAL if is_refusal(plan) else self.verify(plan)
        except (InvalidInputError, Doubt):
            return None
        except RefusedError:
            return REFUSAL

    def _node_key(self, node: Node) -> Hashable:
        children = () if isinstance(node, Achieve) else tuple(map(self._node_key, node.children))
        own = describe_node(node) if node.condition is None else self._key(node.condition)
        return keyword(node), own, children

    def _key(self, condition: Condition) -> Hashable:
        return _unordered(self.situation.scene.formula(condition))


def _unordered(formula: Formula) -> Hashable:
    if isinstance(formula, AtLeast):
        return formula.need, frozenset(map(_unordered, formula.parts))
    if isinstance(formula, IsKnown):
        return formula.value, _unordered(formula.operand)
    return formula
