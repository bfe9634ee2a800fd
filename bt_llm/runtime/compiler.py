"""From a task tree to py_trees behaviours. `achieve` is here, since it compiles as it runs."""

from typing import Any

from py_trees.common import ParallelPolicy, Status
from py_trees.composites import Composite

from bt_llm.language import trees
from bt_llm.language.conditions import Condition
from bt_llm.language.tree_file import node_data
from bt_llm.language.trees import Node
from bt_llm.reasoning.expansion import Impasse, is_the_engines
from bt_llm.runtime import composites, decorators, leaves
from bt_llm.runtime.base import Compiled, Context, Path, Result, Step

_SERIES: dict[type, Any] = {
    trees.Sequence: composites.Sequence,
    trees.Fallback: composites.Fallback,
}
_LEAVES: dict[type, Any] = {trees.Do: leaves.Do, trees.Check: leaves.Check}
_DECORATORS: dict[type, Any] = {
    trees.Guard: decorators.Guard,
    trees.Retry: decorators.Loop,
    trees.Repeat: decorators.Loop,
    trees.Timeout: decorators.Timeout,
    trees.Invert: decorators.Invert,
}


def compile_node(
    node: Node, context: Context, path: Path = (), guards: tuple[Condition, ...] = ()
) -> Compiled[Any]:
    inner = (*guards, node.condition) if isinstance(node, trees.Guard) else guards
    children = [
        compile_node(child, context, (*path, index), inner)
        for index, child in enumerate(node.children)
    ]
    behaviour: Compiled[Any]
    if isinstance(node, trees.Achieve):
        behaviour = Achieve(node, path, context, children=children)
        behaviour.guards = guards
    elif isinstance(node, trees.Series):
        kind = _SERIES[type(node)]
        behaviour = kind(node, path, context, children=children, memory=not node.reactive)
    elif isinstance(node, trees.Parallel):
        every = node.need == len(children)
        policy = ParallelPolicy.SuccessOnAll() if every else ParallelPolicy.SuccessOnOne()
        behaviour = composites.Parallel(node, path, context, children=children, policy=policy)
    elif children:
        behaviour = _DECORATORS[type(node)](node, path, context, child=children[0])
    else:
        behaviour = _LEAVES[type(node)](node, path, context)
    return behaviour


class Achieve(Compiled[trees.Achieve], Composite):
    """Succeeds at once if its goal is true; else runs its child, and then checks the goal.

    It stays in place while its child is swapped, which py_trees' own replace_subtree cannot do
    safely in a running tree.
    """

    guards: tuple[Condition, ...]

    def initialise(self) -> None:
        self._begun = False

    def step(self) -> Step:
        if not self._begun and (early := self._begin()):
            return early
        self._begun = True
        result = yield from self.run(self.children[0])
        return leaves.evaluate(self.node, self.context) if result == Status.SUCCESS else result

    def _begin(self) -> Result | None:
        if leaves.evaluate(self.node, self.context) == Status.SUCCESS:
            return Status.SUCCESS
        if not is_the_engines(self.node.how):
            return None
        if waiting := leaves.await_stop(self.context):
            return waiting
        belief = self.context.executor.belief
        how = self.context.expander.how(self.node.condition, self.node.how, belief, self.guards)
        if isinstance(how, Impasse):
            return how.failure
        if not self.children or self.children[0].node is not how:
            self.remove_all_children()
            self.add_child(compile_node(how, self.context, (*self.path, 0), self.guards))
            self.context.executor.events.emit("expanded", path=[*self.path], how=node_data(how))
        return None
