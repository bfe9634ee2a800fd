"""The format in which a model changes a tree: it names one edit, and the engine makes it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.domains import Domain
from bt_llm.language.trees import Node, Tree
from bt_llm.language.trees.labels import describe_node, roles
from bt_llm.language.trees.tree_file import node_data
from bt_llm.llm.model import ModelRequest
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.replies import SOURCE, PlanData
from bt_llm.planners.chat.reply_schema import COUNT, TEXT, record, ref
from bt_llm.planners.formats import tree_edits
from bt_llm.planners.formats.base import ReplyFormat
from bt_llm.planners.formats.checks import verify_or_raise
from bt_llm.planners.formats.commands.examples import orders
from bt_llm.planners.formats.commands.format import Commands
from bt_llm.planners.formats.reading import read_plan
from bt_llm.reasoning.read_back import read_back
from bt_llm.reasoning.state.scene import Scene

MAX_STEPS = 60

_JOB = """\
Now the user changes a plan whose steps are numbered. Reply in JSON. Your plan is one edit:
{"append": [COMMAND]} do this too, at the end
{"insert": [COMMAND], "before": STEP} do this too, earlier
{"replace": STEP, "with": [COMMAND]}
{"remove": STEP}
{"never": COMMAND} forbid something throughout

"""
_EDITS = "the plan must be one of append, insert with before, replace with with, remove, never"


class Amendment(ReplyFormat[Tree]):
    """The plan is an edit. Reading it gives the changed tree."""

    def __init__(self, tree: Tree, commands: Commands) -> None:
        self._commands, task = commands, commands.task
        self._tree, self._task, self.may_ask = tree, task, task.may_ask
        self._steps = list(tree_edits.outline(tree.root))
        if len(self._steps) > MAX_STEPS:
            raise InvalidInputError(
                f"{tree.source}: a tree to amend has at most {MAX_STEPS} nodes down to its goals"
            )
        task.situation.link_with_any_arguments(tree)

    def request(self) -> ModelRequest:
        """The prompt goes on from that for tasks, so the model has read most of it already."""
        scene, request = self._task.situation.scene, self._commands.request()
        step, lines = {**COUNT, "maximum": len(self._steps)}, ref("lines")
        edits = [
            record(append=lines),
            record(insert=lines, before=step),
            record({"replace": step, "with": lines}),
            record(remove=step),
            record(never=TEXT),
        ]
        return replace(
            request,
            preamble=(*request.preamble, *prompt.as_messages(_examples(scene.domain), _JOB)),
            question=_question(_step_texts(self._tree.root, scene), self._task.instruction),
            pattern=None,
            schema={
                **record(restatement=TEXT, plan={"anyOf": edits}),
                "$defs": self._commands.definitions(),
            },
        )

    def read(self, plan: PlanData) -> Tree:
        tree, situation = self._tree, self._task.situation
        references = self._commands.references()
        read = partial(read_plan, situation=situation, references=references)
        amended, new = _edited(tree, self._steps, plan, read)
        words = " ".join(filter(None, [tree.instruction, f"Amended: {self._task.instruction}"]))
        amended = replace(amended, instruction=words, notes=tuple(references.notes))
        return _with_expansion(amended, new, verify_or_raise(amended, situation).tree)


def _edited(
    tree: Tree,
    steps: list[tree_edits.OutlineStep],
    plan: PlanData,
    read: Callable[[PlanData], Tree],
) -> tuple[Tree, Node | None]:
    """Return the tree after the edit in `plan`, and the node that is new in it, if any."""

    def step(key: str) -> tree_edits.OutlineStep:
        if type(plan.get(key)) is not int or not 1 <= plan[key] <= len(steps):
            raise InvalidInputError(f"{key!r} must be a step's number, from 1 to {len(steps)}")
        return steps[int(plan[key]) - 1]

    if not isinstance(plan, dict):
        raise InvalidInputError(_EDITS)
    if plan.keys() == {"remove"}:
        return _swapped(tree, step("remove"), None)
    if plan.keys() == {"never"}:
        rules = read({**plan, "child": [{"check": "True"}]}).keep
        return replace(tree, keep=(*tree.keep, *rules)), None
    if not (key := next((key for key in ("append", "insert", "with") if key in plan), None)):
        raise InvalidInputError(_EDITS)
    part = read(plan[key])
    part = replace(part, root=_marked_as_new(part.root, tree))
    tree = replace(tree, keep=(*tree.keep, *part.keep))
    if key == "append":
        return replace(tree, root=tree_edits.appended(tree.root, part.root)), part.root
    if key == "insert":
        root = tree_edits.inserted(tree.root, part.root, step("before").node)
        return replace(tree, root=root), part.root
    old, new = step("replace").as_node, part.root
    if type(old) is type(new) and not new.children and _own_data(old) == _own_data(new):
        raise InvalidInputError("that is the same step, so nothing would change")
    return _swapped(tree, step("replace"), new)


def _swapped(
    tree: Tree, step: tree_edits.OutlineStep, new: Node | None
) -> tuple[Tree, Node | None]:
    if new := step.successor(new):
        new = _marked_as_new(new, tree)
        return replace(tree, root=tree.root.with_swapped(step.node, new)), new
    if not (root := tree_edits.removed(tree.root, step.node)):
        raise InvalidInputError("nothing would be left of the plan")
    return replace(tree, root=root), None


def _marked_as_new(node: Node, tree: Tree) -> Node:
    """Return the node with a `where` to find it by. The tree's own may be from a reply too."""
    taken = {each.where for each in tree.root.walk()}
    names = (f"{SOURCE}{f' {number}' if number > 1 else ''}: $.root" for number in count(1))
    return replace(node, where=next(name for name in names if name not in taken))


def _with_expansion(tree: Tree, new: Node | None, expanded: Tree) -> Tree:
    """Return the tree with the engine's steps for the new node alone. A subtree stays a call."""
    if not new or any(isinstance(node, trees.Subtree) for node in new.walk()):
        return tree
    worked_out = next(node for node in expanded.root.walk() if node.where == new.where)
    return replace(tree, root=tree.root.with_swapped(new, worked_out))


def _question(steps: Iterable[str], instruction: str) -> str:
    lines = (f"{number}. {step}" for number, step in enumerate(steps, 1))
    return "\n".join(["The plan:", *lines, f"Change: {instruction}"])


def _step_texts(root: Node, scene: Scene) -> Iterator[str]:
    marks = {child: f"{role}: " for node in root.walk() for child, role in roles(node).items()}
    for step in tree_edits.outline(root):
        node = step.as_node
        is_leaf = isinstance(node, trees.Achieve) or not node.children
        text = read_back(Tree(node), scene) if is_leaf else describe_node(node)
        yield f"{'  ' * step.depth}{marks.get(step.node, '')}{text}"


def _own_data(node: Node) -> dict[str, Any]:
    """Return a leaf's or a goal's JSON data, without its steps, name and author."""
    return node_data(replace(node, children=(), name=None, by="person"))


def _examples(domain: Domain) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield an example of each kind of edit, made from orders for the domain's skills."""
    if not (found := orders(domain)):
        return
    (a, _), (b, _), (c, new), (d, other) = islice(cycle(found), 4)
    edits = {
        f"Also {c}.": {"append": [new]},
        f"Don't {b}, {d} instead.": {"replace": 3, "with": [other]},
        f"No need to {a}.": {"remove": 2},
        f"Before anything else, {d}.": {"insert": [other], "before": 2},
        f"You must not {c}.": {"never": new},
    }
    for words, edit in edits.items():
        yield (
            _question(["sequence", f"  {a}.", f"  {b}."], words),
            {"restatement": words, "plan": edit},
        )
