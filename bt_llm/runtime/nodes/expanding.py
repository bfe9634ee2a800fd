"""The base class of behaviours that plan their own child while the tree runs."""

from collections.abc import Callable
from typing import Any

from py_trees.common import Status

from bt_llm.language.trees import Node
from bt_llm.language.trees.tree_file import node_data
from bt_llm.runtime.execution.background import Waiting
from bt_llm.runtime.nodes.base import N, NodeBehaviour, TickResult
from bt_llm.runtime.nodes.context import Context
from bt_llm.runtime.nodes.state import Path

Compile = Callable[[Node, Context, Path], NodeBehaviour[Any]]


class Expanding(NodeBehaviour[N]):
    """A node whose one child is planned while the tree runs, which may take several ticks."""

    def __init__(self, *args: Any, compile_: Compile, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self._compile = compile_
        self.compute = self.context.background.compute
        self._planning: Waiting[TickResult | None] | None = None

    @property
    def is_only_planning(self) -> bool:
        return bool(self._planning) or super().is_only_planning

    def continue_planning(
        self, begin: Callable[[], Waiting[TickResult | None]]
    ) -> TickResult | None:
        """Advance the planning under way, or else `begin` it. Return RUNNING until its result."""
        self._planning = planning = self._planning or begin()
        try:
            next(planning)
        except StopIteration as end:
            self._planning = None
            result: TickResult | None = end.value
            return result
        return Status.RUNNING

    def cancel_planning(self) -> None:
        """Abandon the planning under way, if there is any."""
        planning, self._planning = self._planning, None
        if planning:
            planning.close()

    def suspend(self, *, spares_machines: bool = False) -> None:
        self.cancel_planning()
        super().suspend(spares_machines=spares_machines)

    def stop(self, new_status: Status = Status.INVALID) -> None:
        self.cancel_planning()
        super().stop(new_status)

    def adopt(self, child: Node) -> None:
        """Compile a node as its only child, and halt the one that it had."""
        self.context.emit_state_changes()
        for old in self.children:
            old.halt()
            old.parent = None
        self.children = [self._compile(child, self.context, (*self.path, 0))]
        self.children[0].parent, self.current_child = self, None
        if self.is_in_the_tree:
            self.context.events.emit("expanded", path=[*self.path], how=node_data(child))
