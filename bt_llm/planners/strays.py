"""Goals that stray from the restatement, as when a model says kettle and switches on the oven."""

from collections.abc import Iterator

from bt_llm.language.conditions import Atom, Not, parts_of
from bt_llm.language.names import words_of
from bt_llm.language.trees import Achieve, Node
from bt_llm.reasoning.situation import Situation

_STEM = 4  # letters, so that a plural is the same word


def strays(root: Node, said: str, situation: Situation) -> Iterator[str]:
    """The subjects of goals that the text names neither by name, by category nor by place."""
    scene, stems = situation.scene, _stems(said)
    goals = (node for node in root.walk() if isinstance(node, Achieve) and node.by == "model")
    for part in (part for goal in goals for part in parts_of(goal.condition)):
        match part:
            case Atom(_, (str(thing), *_)) | Not(Atom(_, (str(thing), *_))):
                kinds = (kind for kind in scene.things[thing] if kind not in scene.domain.types)
                facts = (fact for fact in situation.belief.true if fact.args[:1] == (thing,))
                names = {thing, *kinds, *(name for fact in facts for name in fact.args)}
                if not any(name in said or _stems(name) & stems for name in names):
                    yield thing


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in words_of(text)}
