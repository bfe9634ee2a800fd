"""`each` and `choose`: one child after another, each made for a thing as its turn comes."""

from collections.abc import Callable
from typing import Any

from py_trees.common import Status
from py_trees.composites import Composite

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.tree_file import node_data
from bt_llm.reasoning import failures, turns
from bt_llm.reasoning.failures import Failure
from bt_llm.runtime.base import Compiled, Context, Path, Step
from bt_llm.runtime.leaves import await_stop

Compile = Callable[[trees.Node, Context, Path], Compiled[Any]]


class Over(Compiled[trees.Over], Composite):
    """`each` fails when a child does, and `choose` succeeds when one does.

    Either passes over a thing that the task's rules put out of reach.
    """

    def __init__(self, node: trees.Over, path: Path, context: Context, compile_: Compile) -> None:
        super().__init__(node, path, context)
        self._compile = compile_

    def initialise(self) -> None:
        self.taken = self.node.taken
        self.is_mid_turn = False
        self._failure: Failure | None = None

    def has_answer(self, child: Compiled[Any]) -> bool:
        return isinstance(self.node, trees.Choose) and self._next()[0] is not None

    def step(self) -> Step:
        while not self.is_mid_turn:
            if waiting := await_stop(self.context):
                return waiting
            thing, unsure = self._next()
            if thing is None:
                return turns.ending(self.node, unsure, self._failure) or Status.SUCCESS
            self.taken |= {thing}
            try:
                child = self.node.bind(thing, self.context.knowledge.scene.vocabulary)
            except InvalidInputError as error:
                return failures.misfit(thing, error)
            if not self._is_forbidden(child):
                self._adopt(child)
        result = yield from self.run(self.children[0])
        is_choice = isinstance(self.node, trees.Choose)
        if result == Status.RUNNING or (is_choice and result == Status.SUCCESS):
            return result
        if isinstance(result, Failure):
            if not (self.has_answer(self) if is_choice else self._is_forbidden(self._turn, result)):
                return result
            self._failure = result
        self.is_mid_turn = False
        self.context.due.append(self)
        return Status.RUNNING

    def _next(self) -> tuple[str | None, str | None]:
        knowledge = self.context.knowledge
        return turns.next_thing(self.node, self.taken, knowledge.scene, knowledge.belief.value)

    def _is_forbidden(self, child: trees.Node, failure: Failure | None = None) -> bool:
        """After a failure, such as a search in vain, only ways that break a rule may be left."""
        situation = self.context.knowledge.situation(self.limits)
        goal = turns.forbidden_goal(child, situation.scene, situation.expander, situation.belief)
        if goal and isinstance(self.node, trees.Each):
            rules = f"to keep {' and '.join(map(str, self.context.keep))}"
            cause = Failure("rule", rules)
            if failure:
                cause = failure._replace(message=f"{failure.message}; it tries no more, {rules}")
            self.context.leave_undone(str(goal), cause)
        return bool(goal)

    def _adopt(self, child: trees.Node) -> None:
        if self.children and self.context.ladder:
            self.context.ladder.new_lap(self)
        self.context.announce()
        self.remove_all_children()
        self.add_child(self._compile(child, self.context, (*self.path, 0)))
        self.context.events.emit("expanded", path=[*self.path], how=node_data(child))
        self._turn, self.is_mid_turn = child, True
