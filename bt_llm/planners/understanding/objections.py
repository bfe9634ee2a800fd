"""Signs that a plan which passes the gate is not what was asked for."""

from collections.abc import Iterator
from difflib import get_close_matches

from bt_llm.language.conditions import Atom, Not, Quantified, parts_of
from bt_llm.language.names import the, words_of
from bt_llm.language.trees import Achieve, Check, Do, Iteration, Node, Pause, Tree
from bt_llm.planners.understanding.resolver import spellings_of
from bt_llm.planners.understanding.spellings import TYPO, unnumbered
from bt_llm.reasoning.gate.verdict import Report
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.formulas import literals
from bt_llm.reasoning.state.scene import Scene

IDLE = (
    "all that it asks for is true already, so the robot would do nothing. Name what must change, "
    "or give the same plan again if nothing has to"
)
_BRANCHING = {"or", "either", "if", "else", "otherwise", "unless", "failing"}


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


def omissions(instruction: str, plan: str, tree: Tree, situation: Situation) -> list[str]:
    """Return the things and kinds that the instruction names, and that the plan has no word of."""
    scene, spellings = situation.scene, spellings_of(situation.scene)
    nodes = (node for node in tree.root.walk() if not _is_a_waypoint(node, scene))
    tests = [*tree.keep, *(node.condition for node in nodes if node.condition)]
    facts = (fact for test in tests for fact, _ in literals(scene.formula(test)))
    about = {thing for fact in facts for thing in fact.args}
    places = {
        fact.args[1] for fact in situation.belief.true if fact.args[1:] and fact.args[0] in about
    }
    # What a loop merely ranges over does not count, since "but not the tea" may be what is missing.
    atoms = (part for test in tests for part in parts_of(test) if not isinstance(part, Quantified))
    covered = {*places, *spellings.things("me"), *spellings.within(f"{plan} {[*map(str, atoms)]}")}
    words = {word for name in covered for word in words_of(name)}.union(words_of(plan))
    said, members = list(spellings.within(instruction)), scene.vocabulary.members
    known = {*about, *covered, *said}  # a kind is covered by any of its things
    named = (unnumbered(n) for n in said if n in scene.things or known.isdisjoint(members[n]))
    return [the(name) for name in dict.fromkeys(named) if not words >= set(words_of(name))]


def misspelling(instruction: str, plan: str, scene: Scene) -> str | None:
    """Object if the model has mended a typo into one name, and it is more like another."""
    spellings, names = spellings_of(scene), {word for t in scene.things for word in words_of(t)}
    typos = [word for word in words_of(instruction) if not spellings.is_name(word)]
    for written in sorted(names.intersection(words_of(plan)) - set(words_of(instruction))):
        for typo in get_close_matches(written, typos, 1, TYPO):
            (nearest,) = get_close_matches(typo, sorted(names), 1, 0)
            if nearest not in words_of(plan):
                return f'"{typo}" is more like {nearest}, which is here too, than like {written}'
    return None


def stray_choice(restatement: str, plan: str) -> str | None:
    """Object to a plan that may skip a command, if the model's own restatement allows no choice."""
    if restatement and _BRANCHING.isdisjoint(words_of(restatement)):
        for word in sorted(_BRANCHING.intersection(words_of(plan))):
            return f'the restatement wants all of it done, and the plan has "{word}"'
    return None


def broken_rule(tree: Tree, situation: Situation) -> str | None:
    """Object to a rule against what is so already. A rule only keeps the robot's steps from it."""
    for rule in tree.keep:
        if situation.belief.value(situation.scene.formula(rule)) is False:
            return f'"never" changes nothing that is so already. To have {rule}, give a command'
    return None


def _subjects(root: Node) -> Iterator[str]:
    goals = (node for node in root.walk() if isinstance(node, Achieve) and node.by == "model")
    for part in (part for goal in goals for part in parts_of(goal.condition)):
        match part:
            case Atom(_, (str(thing), *_)) | Not(Atom(_, (str(thing), *_))):
                yield thing


def _is_a_waypoint(node: Node, scene: Scene) -> bool:
    """A place that the route merely passes may be the very one that was to be avoided."""
    is_a_visit = (
        isinstance(node.condition, Atom) and node.condition.predicate == scene.domain.position
    )
    return bool(scene.map) and node.by == "engine" and is_a_visit
