"""Asking before the robot moves, and before it follows a model's replacement."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from bt_llm.language.trees import Achieve, Do, Iteration, Node, Tree
from bt_llm.language.trees.tree_file import tree_data
from bt_llm.runtime.execution.background import Background, Waiting


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """What a person is asked to approve."""

    tree: Tree
    replaces: Tree | None = None
    """The failed subtree, or None before the first move."""
    cause: str | None = None
    """The failure or, before the first move, why a task that was held needs a person."""
    verdict: str | None = None
    """The gate's, before the first move."""
    understood: str | None = None
    """The tree in plain sentences."""
    notes: tuple[str, ...] = ()
    """The gate's warnings."""
    moved: tuple[str, ...] | None = None
    """The things that it moves if all goes well. None if the gate has seen no end to it."""
    changed: tuple[str, ...] | None = None
    """What else is then different."""
    seconds: tuple[float, float] | None = None
    """The least and the most that its steps add up to. None also if it waits for the world."""
    withdrawn: threading.Event = field(default_factory=threading.Event)
    """Set once an answer is no longer wanted."""


class Answer(NamedTuple):
    """The decision on a proposal."""

    granted: bool
    # Set if the tree was granted unseen, for its trusted skills. No later plan may use others.
    skills: frozenset[str] | None = None


@dataclass(frozen=True)
class Approval:
    """Who is asked to approve a tree, which skills need no asking, and how long to wait."""

    ask: Callable[[Proposal], bool] | None = None  # None grants everything
    trusted_skills: frozenset[str] = frozenset()
    seconds: float = math.inf

    def obtain(self, proposal: Proposal, background: Background) -> Waiting[Answer]:
        """Return the decision on a proposal. No answer in time counts as a refusal."""
        events = background.events
        if not (ask := self.ask):
            return Answer(True)
        if self.trusted_skills and all(map(self._is_trusted, proposal.tree.root.walk())):
            return Answer(True, self.trusted_skills)
        events.emit(
            "proposal",
            tree=tree_data(proposal.tree),
            replaces=proposal.replaces and tree_data(proposal.replaces),
            cause=proposal.cause,
            verdict=proposal.verdict,
            understood=proposal.understood,
            moved=None if proposal.moved is None else list(proposal.moved),
            changed=None if proposal.changed is None else list(proposal.changed),
            seconds=proposal.seconds and list(proposal.seconds),
            notes=list(proposal.notes),
        )
        granted = False
        try:
            granted = yield from background.run(lambda: ask(proposal) is True, self.seconds)
        except TimeoutError:
            events.say(f"No answer came within {self.seconds:g} s.")
        finally:
            proposal.withdrawn.set()
            events.emit("decision", granted=granted)
        return Answer(granted)

    def _is_trusted(self, node: Node) -> bool:
        if isinstance(node, Do):
            return node.skill in self.trusted_skills
        is_open = isinstance(node, Iteration) or (isinstance(node, Achieve) and node.how is None)
        return not is_open
