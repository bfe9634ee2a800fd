"""Signs that a plan which passes the gate is not what was asked for."""

from collections.abc import Iterator

from bt_llm.language.conditions import Atom, Not, parts_of
from bt_llm.language.trees import Achieve, Check, Do, Iteration, Node, Pause
from bt_llm.planners.understanding.resolver import spellings_of
from bt_llm.reasoning.gate.verdict import Report
from bt_llm.reasoning.situation import Situation

IDLE = (
    "all that it asks for is true already, so the robot would do nothing. Name what must change, "
    "or give the same plan again if nothing has to"
)


def is_idle(report: Report) -> bool:
    """Tell whether the tree would do nothing. A misread instruction often ends so."""
    acts = any(isinstance(node, Do | Iteration | Pause | Check) for node in report.tree.root.walk())
    return report.verdict == "proved" and not acts


def strays(root: Node, said: str, situation: Situation) -> Iterator[str]:
    """Yield the things of a model's goals that a text names neither by name, kind nor place."""
    scene, named = situation.scene, set(spellings_of(situation.scene).within(said))
    for thing in dict.fromkeys(_subjects(root)):
        places = (fact.args[-1] for fact in situation.belief.true if fact.args[:1] == (thing,))
        if named.isdisjoint([thing, *scene.vocabulary.things[thing], *places]):
            yield thing


def _subjects(root: Node) -> Iterator[str]:
    goals = (node for node in root.walk() if isinstance(node, Achieve) and node.by == "model")
    for part in (part for goal in goals for part in parts_of(goal.condition)):
        match part:
            case Atom(_, (str(thing), *_)) | Not(Atom(_, (str(thing), *_))):
                yield thing
