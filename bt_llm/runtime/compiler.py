"""From a task tree to py_trees behaviours. `achieve` is here, since it compiles as it runs."""

from collections import Counter
from functools import cached_property
from typing import Any

from py_trees.common import ParallelPolicy, Status
from py_trees.composites import Composite

from bt_llm.language import trees
from bt_llm.language.conditions import Condition
from bt_llm.language.facts import Fact, Reading
from bt_llm.language.tree_file import node_data
from bt_llm.language.trees import Node
from bt_llm.reasoning.expansion import Impasse, Limits, is_the_engines
from bt_llm.reasoning.failures import Failure, not_found
from bt_llm.runtime import composites, decorators, iteration, leaves, waits
from bt_llm.runtime.base import Compiled, Context, Path, Result, Step
from bt_llm.runtime.measurements import MAX_MEASUREMENTS, TOO_CLOSE

_SERIES: dict[type, Any] = {
    trees.Sequence: composites.Sequence,
    trees.Fallback: composites.Fallback,
}
_LEAVES: dict[type, Any] = {
    trees.Do: leaves.Do,
    trees.Check: leaves.Check,
    trees.Wait: waits.Wait,
    trees.Pause: waits.Pause,
}
_PAIRS: dict[type, Any] = {trees.Interrupt: waits.Interrupt, trees.Finally: composites.Finally}
_DECORATORS: dict[type, Any] = {
    trees.Guard: decorators.Guard,
    trees.Retry: decorators.Loop,
    trees.Repeat: decorators.Loop,
    trees.Timeout: decorators.Timeout,
    trees.For: decorators.Timeout,
    trees.Invert: decorators.Invert,
}


def compile_node(node: Node, context: Context, path: Path = ()) -> Compiled[Any]:
    children = [
        compile_node(child, context, (*path, index)) for index, child in enumerate(node.children)
    ]
    behaviour: Compiled[Any]
    if isinstance(node, trees.Achieve | trees.Interrupt | trees.Finally):
        behaviour = _PAIRS.get(type(node), Achieve)(node, path, context, children=children)
    elif isinstance(node, trees.Over):
        behaviour = iteration.Over(node, path, context, compile_node)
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


def splice(old: Compiled[Any], new: Compiled[Any]) -> None:
    """Put one behaviour in another's place, and leave its siblings as they are.

    py_trees' own replace_subtree would restart them. Our parents keep their progress by position.
    """
    old.halt()
    old.context.announce()
    parent: Any = old.parent
    parent.children[parent.children.index(old)] = new
    new.parent, old.parent = parent, None
    for attribute in ("decorated", "current_child"):
        if getattr(parent, attribute, None) is old:
            setattr(parent, attribute, new)
    old.context.events.emit("replaced", path=list(new.path), node=node_data(new.node))


class Achieve(Compiled[trees.Achieve], Composite):
    """Succeeds at once if its goal is true; else runs its child, and then checks the goal.

    Where the child is the engine's, it is written anew whenever it does not fit. While the goal
    needs a thing that is lost, the child is one look after another.
    """

    _has_acted = False

    @cached_property
    def is_the_engines(self) -> bool:
        return is_the_engines(self.node.how)

    @property
    def is_reached(self) -> bool:
        return bool(self.holds())

    def initialise(self) -> None:
        self._has_begun = self._is_looking = False
        self._repeats: Counter[Reading] = Counter()

    def step(self) -> Step:
        if not self._has_begun and (early := self._begin()):
            return early
        self._has_begun = True
        result = yield from self.run(self.children[0])
        if self._is_looking and (too_close := self._doubt()):
            return too_close
        if result != Status.SUCCESS:
            return result
        if self.is_the_engines and not self.is_reached and self._has_news():
            self._has_begun = False
            self.context.due.append(self)
            return Status.RUNNING
        self._has_acted = True
        return self.evaluate()

    def suspend(self) -> None:
        if self.is_the_engines and not self.is_held and self.status == Status.RUNNING:
            self.start_over(None)
        else:
            super().suspend()

    def expand(self, limits: Limits, stored: Node | None = None) -> Node | Impasse:
        situation = self.context.knowledge.situation(limits)
        return situation.expander.how(self.node.condition, stored, situation.belief, self._guards)

    def look(self) -> Node | None:
        """The next look of a search. When all places are used up, it starts over once."""
        return self._look(frozenset()) or self._look(self.context.knowledge.overlooked())

    def look_elsewhere(self) -> Node | None:
        """The first look for a thing that is believed to be out of reach, in case it is not."""
        knowledge = self.context.knowledge
        doubtful = knowledge.doubtful(knowledge.scene.formula(self.node.condition), self.limits)
        if doubtful and (look := self._look(doubtful)):
            knowledge.reconsider(doubtful)
            return look
        return None

    def start_over(self, how: Node | None, *, is_look: bool = False) -> None:
        """Go on with these steps, or without any as if entered anew."""
        self.release()
        for child in self.children:
            child.halt()
        self._has_begun = how is not None
        if how:
            self._adopt(how, is_look=is_look)

    @property
    def _guards(self) -> tuple[Condition, ...]:
        nodes = (parent.node for _, parent in self.lineage())
        return tuple(node.condition for node in nodes if isinstance(node, trees.Guard))[::-1]

    def _look(self, doubted: frozenset[Fact]) -> Node | None:
        knowledge = self.context.knowledge
        expander = knowledge.situation(self.limits).expander
        belief = knowledge.belief.forget(doubted) if doubted else knowledge.belief
        impasse = expander.how(self.node.condition, None, belief, self._guards)
        if isinstance(impasse, Impasse) and (look := expander.look(impasse, belief, self._guards)):
            knowledge.reconsider(doubted & {fact for fact, _ in impasse.blockers})
            return look
        return None

    def _has_news(self) -> bool:
        """A look has ended, or perception has added things that the goal ranges over."""
        return self._is_looking or self._scene is not self.context.knowledge.scene

    def _doubt(self) -> Failure | None:
        """Have a reading taken again where noise may have decided what the goal means."""
        knowledge = self.context.knowledge
        goal = knowledge.scene.formula(self.node.condition)
        if not (test := knowledge.measurements.in_doubt(goal, knowledge.belief)):
            return None
        reading = knowledge.measurements.least_sure(test)
        self._repeats[reading] += 1
        if self._repeats[reading] == MAX_MEASUREMENTS:
            cause = f"{MAX_MEASUREMENTS} measurements of {reading} leave it in doubt whether {test}"
            return Failure(TOO_CLOSE, cause, unknown=True)
        self.context.events.say(f"Noise leaves {test} in doubt, so {reading} is measured again.")
        knowledge.measure_again(reading)
        return None

    def _begin(self) -> Result | None:
        if self.is_the_engines and (too_close := self._doubt()):
            return too_close
        # A reactive parent would otherwise mend the same condition for ever, at no cost.
        if self.is_reached or (self.node.mends and self._has_acted):
            return Status.SUCCESS
        if not self.is_the_engines:
            return None
        if waiting := leaves.await_stop(self.context):
            return waiting
        how = self.expand(self.limits, self.node.how)
        if isinstance(how, Node):
            self._adopt(how, is_look=False)
        elif look := self.look():
            self._adopt(look, is_look=True)
        else:
            return not_found(self.node.condition, how.failure) if self._is_looking else how.failure
        return None

    def _adopt(self, how: Node, *, is_look: bool) -> None:
        self._is_looking, self._scene = is_look, self.context.knowledge.scene
        if self.children and self.children[0].node is how and self.children[0].shown == "idle":
            return
        self.context.announce()
        self.remove_all_children()
        self.add_child(compile_node(how, self.context, (*self.path, 0)))
        self.context.events.emit("expanded", path=[*self.path], how=node_data(how))
