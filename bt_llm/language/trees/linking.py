"""Binding a tree to a world: names are checked, parameters filled in and subtrees put in place."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Condition, Variable, kind_for, substitute
from bt_llm.language.conditions.readings import is_number
from bt_llm.language.conditions.vocabulary import Vocabulary
from bt_llm.language.domains import Domain
from bt_llm.language.files.documents import from_mapping, prefix_errors
from bt_llm.language.names import unknown_name
from bt_llm.language.trees import Do, Node, Subtree, Tree
from bt_llm.language.trees.labels import call_text
from bt_llm.language.trees.library import Library

_MAX_SECONDS = 1_000_000_000

_Values = Mapping[str, Any]  # of parameters and variables, by name


def link(
    tree: Tree, args: Mapping[str, Any], domain: Domain, vocabulary: Vocabulary, library: Library
) -> Tree:
    """Return the tree with its arguments filled in, subtrees inlined and all names checked."""
    tree = library.converted(tree)
    with prefix_errors(tree.source):
        values = vocabulary.arguments("the task", tree.params, from_mapping(args, "args").data)
    linker = _Linker(domain, vocabulary, library)
    root = linker.tree(tree, values, (), 0)
    return replace(
        tree, root=root, params={}, keep=tuple(linker.rules), schema=None, notes=tuple(linker.notes)
    )


class _Linker:
    """Links one task, counting its nodes and collecting its rules across subtrees."""

    def __init__(self, domain: Domain, vocabulary: Vocabulary, library: Library) -> None:
        self.rules: dict[Condition, None] = {}  # those of subtrees apply to the whole task too
        self.notes: dict[str, None] = {}
        self._domain = domain
        self._vocabulary = vocabulary
        self._library = library
        self._nodes = self._finally_nodes = 0

    def tree(self, tree: Tree, values: _Values, callers: tuple[str, ...], depth: int) -> Node:
        """Collect the tree's rules and return its linked root. `callers` names the open calls."""
        self.notes |= dict.fromkeys(tree.notes)
        for rule in (substitute(rule, values) for rule in tree.keep):
            with prefix_errors(f"{tree.source}: $.keep"):
                self._vocabulary.check(rule)
            self.rules[rule] = None
        return self.node(_with_values(tree.root, values), callers, depth)

    def node(self, node: Node, callers: tuple[str, ...], depth: int) -> Node:
        """Check a node whose variables have been filled in, and return a linked copy."""
        self._nodes += 1
        trees.require_small(self._nodes, depth, node.where)
        with prefix_errors(node.where):
            match node:
                case Subtree():
                    return self._subtree(node, callers, depth)
                case Do(skill=skill):
                    if skill not in self._domain.skills:
                        raise InvalidInputError(unknown_name("skill", skill, self._domain.skills))
                    params = self._domain.skills[skill].params
                    return replace(node, args=self._vocabulary.arguments(skill, params, node.args))
                case trees.Iteration():
                    return self._over(node, callers, depth)
                case trees.Timed():
                    node = replace(node, seconds=_seconds(node.seconds))
                case trees.Finally():
                    self._finally_nodes += 1
            if node.condition:
                self._vocabulary.check(node.condition)
        children = []
        for index, child in enumerate(node.children):
            before = self._finally_nodes
            children.append(self.node(child, callers, depth + 1))
            if index and self._finally_nodes > before and trees.is_reactive(node):
                raise InvalidInputError(
                    f"{node.where}: a reactive node cannot wait for the clean-up of a finally; use "
                    "an interrupt or a guard"
                )
        return replace(node, children=tuple(children))

    def _over(self, node: trees.Iteration, callers: tuple[str, ...], depth: int) -> Node:
        """Check the template on a sample thing, made up if none is known yet, and set `bind`."""
        variable, kind, template = node.variable, node.kind, node.template
        known, rules = self._vocabulary, len(self.rules)
        sample = next(iter(known.range(kind)), None)
        if sample is None:
            sample, things = f"some {kind}", {x: tuple(kinds) for x, kinds in known.things.items()}
            self._vocabulary = self._domain.vocabulary({**things, sample: (kind,)})
        self._vocabulary.check(node.filter, {variable: kind})
        self.node(_with_values(template, {variable: sample}), callers, depth + 1)
        self._vocabulary = known
        if len(self.rules) > rules:
            raise InvalidInputError("a subtree under it has rules, which belong to the whole task")
        made: dict[str, Node] = {}  # the gate tells nodes apart by identity

        def bind(thing: str, vocabulary: Vocabulary) -> Node:
            if thing not in made:
                linker = _Linker(self._domain, vocabulary, self._library)
                child = _with_values(template, {variable: thing})
                made[thing] = linker.node(child, callers, depth + 1)
            return made[thing]

        return replace(node, bind=bind)

    def _subtree(self, node: Subtree, callers: tuple[str, ...], depth: int) -> Node:
        callers = (*callers, node.tree)
        if node.tree in callers[:-1]:
            raise InvalidInputError(f"a subtree calls itself: {' > '.join(callers)}")
        tree = self._library.tree(node.tree)
        args = self._vocabulary.arguments(node.tree, tree.params, node.args)
        root = self.tree(tree, args, callers, depth + 1)
        return replace(root, name=node.name or call_text(node.tree, args))


def _value(value: Any, values: _Values) -> Any:
    return values.get(value.name, value) if isinstance(value, Variable) else value


def _seconds(seconds: Any) -> float:
    if not (is_number(seconds) and 0 < seconds <= _MAX_SECONDS):
        raise InvalidInputError(f"seconds are a number above 0, up to {_MAX_SECONDS:,}")
    return float(seconds)


def _with_values(node: Node, values: _Values) -> Node:
    """Fill in these variables throughout a node. Other variables and subtree calls stay."""
    if not values:
        return node
    fields: dict[str, Any] = {"children": tuple(_with_values(c, values) for c in node.children)}
    if node.condition:
        fields["condition"] = substitute(node.condition, values)
    if isinstance(node, Do | Subtree):
        fields["args"] = {name: _value(value, values) for name, value in node.args.items()}
    if isinstance(node, trees.Timed):
        fields["seconds"] = _value(node.seconds, values)
    if isinstance(node, trees.Iteration):
        fields |= {"kind": kind_for(node.kind, values), "filter": substitute(node.filter, values)}
        fields["template"] = _with_values(node.template, values)
    return replace(node, **fields)
