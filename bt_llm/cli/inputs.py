"""The trees that a command's options name."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.trees import Tree
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.tree_file import load_tree, read_arguments
from bt_llm.language.trees.xml import XmlTree
from bt_llm.language.worlds import World
from bt_llm.robots.catalog import load_world


def library_for(options: Namespace, world: World) -> Library:
    """Return the shipped subtrees and those of --subtrees."""
    return Library(map(Path, options.subtrees), world.domain)


def task_tree(file: str, options: Namespace) -> Tree:
    """Return a file's tree. One in XML is converted, since only then are its parameters known."""
    tree = load_tree(file)
    if not isinstance(tree, XmlTree):
        return tree
    return library_for(options, load_world(options.world, options.domain)).converted(tree)


def tree_and_arguments(options: Namespace) -> tuple[Tree | None, dict[str, Any]]:
    """Return the tree that --tree names, if any, and the values of --arg."""
    if options.tree is not None:
        return (tree := task_tree(options.tree, options)), read_arguments(options.arg, tree)
    if options.arg:
        raise InvalidInputError("--arg fills in a parameter of the tree that --tree names")
    return None, {}
