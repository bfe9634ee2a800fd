"""What a tree uses of a robot, so that a task waits for no other skill or sensor."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bt_llm.language import trees
from bt_llm.language.conditions import atoms
from bt_llm.language.conditions.facts import Fact, subjects_of
from bt_llm.language.trees import Node, Tree
from bt_llm.reasoning.state.formulas import Literal, conjuncts, literals
from bt_llm.reasoning.state.scene import Scene


class Needs(NamedTuple):
    """The skills that a task will call, and the facts and readings that it will go by."""

    skills: frozenset[str] = frozenset()
    subjects: frozenset[str] = frozenset()  # such as open(fridge), or `open` for all of those

    def joined(self, other: "Needs") -> "Needs":
        """Return what either needs."""
        return Needs(self.skills | other.skills, self.subjects | other.subjects)


def needs_of(tree: Tree, scene: Scene) -> Needs:
    """Return the needs of a linked tree and of the domain's rules. A bare goal needs no skill."""
    rules = (scene.formula(rule) for rule in (*scene.domain.invariants, *tree.keep))
    subjects = {name for rule in rules for name in _names(fact for fact, _ in literals(rule))}
    skills = set()
    for node, is_template in _nodes(tree.root, is_template=False):
        if isinstance(node, trees.Do):
            skills.add(node.skill)
        if is_template or isinstance(node, trees.Iteration):
            test = node.filter if isinstance(node, trees.Iteration) else node.condition
            subjects.update(atom.predicate for atom in atoms(test))
        else:
            subjects.update(_names(_facts(node, scene)))
    return Needs(frozenset(skills), frozenset(subjects))


def _nodes(root: Node, *, is_template: bool) -> Iterator[tuple[Node, bool]]:
    for node in root.walk():
        yield node, is_template
        if isinstance(node, trees.Iteration):
            yield from _nodes(node.template, is_template=True)


def _facts(node: Node, scene: Scene) -> Iterator[Fact]:
    """Yield what a node tests or changes. Of a skill's alternatives, no single one is needed."""
    if node.condition:
        yield from (fact for fact, _ in literals(scene.formula(node.condition)))
    if isinstance(node, trees.Do):
        action = scene.action(node.skill, node.args)
        parts = (*conjuncts(action.precondition), *action.outcomes)
        yield from (part.fact for part in parts if isinstance(part, Literal))


def _names(facts: Iterable[Fact]) -> Iterator[str]:
    return (str(subject) for fact in facts for subject in subjects_of(fact))
