"""Rejects a loop over a kind of which the robot has seen no thing. It would succeed at once."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions.vocabulary import is_kind
from bt_llm.language.trees import Do, Iteration, Node, Subtree
from bt_llm.planners.chat.prompt import scene_text, signature
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.scene import Scene


def scene_with_advice(situation: Situation) -> str:
    """For the prompt. It names no subtree, or a small model would call that for any task."""
    kinds = (kind for kind in _unseen(situation.scene) if any(_finders(kind, situation)))
    advice = "".join(f"Only a subtree can look for every {kind}.\n\n" for kind in kinds)
    return scene_text(situation.scene, situation.belief) + advice


def reject_blind_loops(linked: Node, situation: Situation) -> None:
    """Raise InvalidInputError if a tree loops over an empty kind, and never looks for any."""
    if not _may_look(linked, situation.scene):
        for node in _with_templates(linked):
            if isinstance(node, Iteration) and not situation.scene.vocabulary.members[node.kind]:
                raise _unseen_error(node.kind, situation)


def _unseen(scene: Scene) -> list[str]:
    vocabulary = scene.vocabulary
    return sorted({name for kind in vocabulary.members for name in vocabulary.unseen(kind)})


def _unseen_error(kind: str, situation: Situation) -> InvalidInputError:
    finders = " or ".join(_finders(kind, situation))
    error = f"the robot has seen no {kind} yet, and this plan does not look for any"
    advice = f". The subtree {finders} does, if it is called with {kind}" if finders else ""
    return InvalidInputError(error + advice)


def _finders(kind: str, situation: Situation) -> Iterator[str]:
    """The subtrees that take this kind, and look around."""
    vocabulary = situation.scene.vocabulary
    for name in situation.library.files:
        with suppress(InvalidInputError):
            tree = situation.library.tree(name)
            params: Iterable[Any] = tree.params.values()
            wanted = (each["kind_of"] for each in params if is_kind(each))
            if any(kind in vocabulary.kinds_of(each) for each in wanted):
                linked = situation.link_with_any_arguments(tree)
                if _may_look(linked.root, situation.scene):
                    yield signature(name, tree.params)


def _may_look(linked: Node, scene: Scene) -> bool:
    skills = scene.domain.skills
    return any(
        isinstance(node, Subtree) or (isinstance(node, Do) and skills[node.skill].senses)
        for node in _with_templates(linked)
    )


def _with_templates(root: Node) -> Iterator[Node]:
    for node in root.walk():
        yield node
        if isinstance(node, Iteration):
            yield from _with_templates(node.template)
