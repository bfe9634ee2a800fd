"""Trees in the XML of BehaviorTree.CPP 4.

`xml_file` reads a file as it is written, which is enough to draw it. `conversion` makes a task tree
of it for one domain, with the help of `built_ins`, `exported`, `leaves` and `blackboard`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bt_llm.language.files.documents import FilePath
from bt_llm.language.trees import Tree, XmlNode

SUFFIXES = (".xml", ".btproj")


def has_xml_suffix(path: FilePath) -> bool:
    """Tell whether a file's name says that it is XML."""
    return os.fspath(path).lower().endswith(SUFFIXES)


class Port(NamedTuple):
    """A port as a TreeNodesModel declares it."""

    is_input: bool = True
    is_output: bool = False
    type: str = ""  # in C++
    default: str = ""
    description: str = ""


class NodeModel(NamedTuple):
    """A node as a TreeNodesModel declares it."""

    category: str = ""
    ports: Mapping[str, Port] = {}
    description: str = ""


class Definition(NamedTuple):
    """One BehaviorTree element."""

    root: XmlNode
    description: str
    source: str  # its file
    problems: tuple[str, ...] = ()  # why it can be drawn and not run, each with its line


@dataclass
class Definitions:
    """The trees and the models in some files, by their IDs."""

    trees: dict[str, Definition] = field(default_factory=dict)
    models: dict[str, NodeModel] = field(default_factory=dict)

    def over(self, other: Definitions) -> Definitions:
        """Return these, with those of `other` that they do not hide."""
        return Definitions({**other.trees, **self.trees}, {**other.models, **self.models})

    def model_of(self, node: XmlNode) -> NodeModel:
        """Return what is known of a node. Its own tag may tell its category."""
        model = self.models.get(node.id, NodeModel())
        return model._replace(category=node.category or model.category)


@dataclass(frozen=True)
class XmlTree(Tree):
    """An XML file. Its `root` is only for drawing, as its leaves mean nothing without a domain."""

    definitions: Definitions = field(default_factory=Definitions)
    main: str | None = None  # the ID of the tree to run, if the file tells
