"""What the page's editor asks about the tree that it holds. None of it moves the robot."""

import base64
import binascii
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from bt_llm.engine.engine import Engine
from bt_llm.errors import InvalidInputError
from bt_llm.exchange.exports import FORMATS, export
from bt_llm.language.conditions.vocabulary import Parameters
from bt_llm.language.files.documents import from_mapping
from bt_llm.language.names import unknown_name
from bt_llm.language.trees import Achieve, Node, Tree
from bt_llm.language.trees.tree_file import parse_tree, read_tree, tree_data, tree_json
from bt_llm.planners.formats.task import usable_subtrees
from bt_llm.reasoning.expansion.stored_steps import is_engine_written
from bt_llm.reasoning.read_back import read_back
from bt_llm.reasoning.situation import Situation
from bt_llm.web.records import Record, node_record

T = TypeVar("T")


class Driver(Protocol):
    """What the workbench needs of the controller."""

    last_task: tuple[Tree, Mapping[str, Any]] | None

    def belief(self) -> dict[str, Any]: ...

    def between_tasks(self, work: Callable[[Engine], T]) -> Future[T]: ...

    def think(self, work: Callable[[Engine], T]) -> T: ...


class Workbench:
    """Each of `commands` is a method that returns JSON data."""

    commands = ("palette", "source", "open", "review", "amend", "export")

    def __init__(self, driver: Driver, start: Situation) -> None:
        self._driver, self._start = driver, start

    def palette(self) -> Record:
        """Return what a tree may name, with the things that the robot knows of by now."""
        domain, subtrees = self._start.scene.domain, usable_subtrees(self._start)
        vocabulary = domain.vocabulary(self._driver.belief()["things"])

        def entry(params: Parameters, description: str | None) -> Record:
            return {"params": dict(params), "description": description or ""}

        return {
            "skills": {name: entry(x.params, x.description) for name, x in domain.skills.items()},
            "subtrees": {name: entry(x.params, x.instruction) for name, x in subtrees.items()},
            "predicates": {
                name: entry(x.params, x.description) for name, x in domain.predicates.items()
            },
            "readings": {
                name: entry(x.params, x.description) for name, x in domain.quantities.items()
            },
            "members": {kind: list(things) for kind, things in vocabulary.members.items()},
            "kinds": {kind: vocabulary.kinds_of(kind) for kind in vocabulary.members},
        }

    def source(self) -> Record:
        """Return the last task's tree and arguments."""
        if not self._driver.last_task:
            raise InvalidInputError("there is no tree yet")
        tree, args = self._driver.last_task
        return {"tree": tree_data(without_engine_steps(tree)), "args": dict(args)}

    def open(self, name: str, content: str) -> Record:
        """Return the tree in a file that comes in base64, or a drawing of XML that cannot run."""
        try:
            tree = parse_tree(base64.b64decode(content), name)
        except binascii.Error:
            raise InvalidInputError("the file did not arrive whole") from None
        try:
            converted = self._start.library.converted(tree)
        except InvalidInputError as error:
            return {"drawing": node_record(tree.root), "problem": str(error)}
        return {"tree": tree_data(converted), "notes": converted.notes}

    def review(self, tree: dict[str, Any], args: dict[str, Any]) -> Record:
        """Return the gate's verdict and, once every parameter has a value, the read-back."""
        try:
            draft = read_draft(tree)
        except InvalidInputError as error:
            return {"verdict": "refuted", "text": f"refuted: {error}"}
        report = self._driver.between_tasks(lambda engine: engine.check(draft, args)).result()
        is_linked = report and not report.tree.params
        said = read_back(report.tree, self._start.scene) if is_linked else None
        return {
            "verdict": report.verdict,
            "text": str(report),
            "notes": report.notes,
            "understood": said,
        }

    def amend(self, tree: dict[str, Any], text: str) -> Record:
        """Have the model make a change that is given in words."""
        draft = read_draft(tree)
        amended = self._driver.think(lambda engine: engine.plan(text, amend=draft))
        return {"tree": tree_data(without_engine_steps(amended))}

    def export(self, tree: dict[str, Any], format: str) -> Record:
        """Return the text of a file. As JSON it is one that opens again, whatever its verdict."""
        if format == "json":
            return {"text": tree_json(read_draft(tree)), "caveats": []}
        if format not in FORMATS:
            raise InvalidInputError(unknown_name("format", format, FORMATS))
        text, caveats = export(read_draft(tree), format, self._start.library)
        return {"text": text, "caveats": list(caveats.values())}


def read_draft(data: Mapping[str, Any]) -> Tree:
    """Read the editor's tree. The page finds a node at fault by this name of its source."""
    return read_tree(from_mapping(data, "the tree"))


def without_engine_steps(tree: Tree) -> Tree:
    """Return the tree with its goals bare again, since the engine will write their steps anew."""

    def bare(node: Node) -> Node:
        is_goal = isinstance(node, Achieve) and is_engine_written(node.how)
        return replace(node, children=() if is_goal else tuple(map(bare, node.children)))

    return replace(tree, root=bare(tree.root))
