"""Doubts about a plan that the gate accepts."""

from collections.abc import Iterator

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Atom, Not, parts_of
from bt_llm.language.names import words_of
from bt_llm.language.trees import Achieve, Check, Do, Node, Over, Pause
from bt_llm.planners.commands.translation import Lacking
from bt_llm.reasoning.gate import Report
from bt_llm.reasoning.situation import Situation

_STEM = 4  # letters, so that a plural is the same word
_IDLE = (
    "all that it asks for is true already, so the robot would do nothing. Name what must change, "
    "or give the same plan again if nothing has to"
)
_STRAY = "The plan is about {0}, and the restatement does not speak of that."
_STRAY_ADVICE = "If {0} is what the user asks for, name it there. If it is another thing, refuse."


def doubts(report: Report, said: str, situation: Situation) -> Iterator[InvalidInputError]:
    if _is_idle(report):
        yield InvalidInputError(_IDLE)
    for thing in _strays(report.tree.root, said, situation) if said else ():
        yield Lacking(_STRAY.format(thing), _STRAY_ADVICE.format(thing))


def _is_idle(report: Report) -> bool:
    """Goals that hold already are often copied from the scene, and would be a false success."""
    acts = any(isinstance(node, Do | Over | Pause | Check) for node in report.tree.root.walk())
    return report.verdict == "proved" and not acts


def _strays(root: Node, said: str, situation: Situation) -> Iterator[str]:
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
