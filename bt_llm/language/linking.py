"""Binding a tree to a world: names are checked, parameters filled in and subtrees put in place."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Variable, substitute
from bt_llm.language.documents import MAX_DEPTH, blame
from bt_llm.language.domains import Domain
from bt_llm.language.labels import call_text
from bt_llm.language.names import no_such, normal
from bt_llm.language.schemas import shipped_folder
from bt_llm.language.tree_file import MAX_NODES, load_tree
from bt_llm.language.trees import Do, Node, Subtree, Tree
from bt_llm.language.vocabulary import Vocabulary


class Library:
    """The trees that a `subtree` node can call, by file name. A user's hide the shipped ones."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self.files: dict[str, Path] = {}
        self._loaded: dict[str, Tree] = {}
        for folder in (shipped_folder("trees"), *folders):
            if not folder.is_dir():
                raise InvalidInputError(f"{folder}: there is no such folder of trees")
            for file in sorted(folder.iterdir()):
                if file.suffix.lower() in (".json", ".yaml", ".yml") and file.name[0] != ".":
                    self.files[normal(file.stem)] = file

    def tree(self, name: str) -> Tree:
        if name not in self.files:
            raise InvalidInputError(no_such("subtree", name, self.files))
        if name not in self._loaded:
            self._loaded[name] = load_tree(self.files[name])
        return self._loaded[name]


def link(
    tree: Tree, args: Mapping[str, Any], domain: Domain, vocabulary: Vocabulary, library: Library
) -> Tree:
    with blame(tree.source):
        values = vocabulary.arguments("the tree", tree.params, args)
    root = _Linker(domain, vocabulary, library).node(tree.root, values, (), 0)
    return replace(tree, root=root, params={})


class _Linker:
    def __init__(self, domain: Domain, vocabulary: Vocabulary, library: Library) -> None:
        self._skills = domain.skills
        self._vocabulary = vocabulary
        self._library = library
        self._nodes = 0

    def node(
        self, node: Node, values: Mapping[str, Any], callers: tuple[str, ...], depth: int
    ) -> Node:
        self._nodes += 1
        with blame(node.where):
            if self._nodes > MAX_NODES or depth > MAX_DEPTH:
                raise InvalidInputError(
                    f"with its subtrees, the tree is over the limit of {MAX_NODES:,} nodes or "
                    f"{MAX_DEPTH} levels"
                )
            if isinstance(node, Subtree):
                return self._subtree(node, values, callers, depth)
            if isinstance(node, Do):
                if node.skill not in self._skills:
                    raise InvalidInputError(no_such("skill", node.skill, self._skills))
                params = self._skills[node.skill].params
                args = self._vocabulary.arguments(node.skill, params, _filled(node.args, values))
                return replace(node, args=args)
            condition = node.condition and substitute(node.condition, values)
            if condition:
                self._vocabulary.check(condition)
        children = tuple(self.node(child, values, callers, depth + 1) for child in node.children)
        return replace(node, condition=condition, children=children)

    def _subtree(
        self, node: Subtree, values: Mapping[str, Any], callers: tuple[str, ...], depth: int
    ) -> Node:
        callers = (*callers, node.tree)
        if node.tree in callers[:-1]:
            raise InvalidInputError(f"a subtree calls itself: {' > '.join(callers)}")
        tree = self._library.tree(node.tree)
        args = self._vocabulary.arguments(node.tree, tree.params, _filled(node.args, values))
        root = self.node(tree.root, args, callers, depth + 1)
        return replace(root, name=node.name or call_text(node.tree, args))


def _filled(args: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: values[v.name] if isinstance(v, Variable) else v for name, v in args.items()}
