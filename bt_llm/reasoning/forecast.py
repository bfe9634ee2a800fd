"""What a tree should come to if all goes well, for the person who is to approve it."""

from typing import NamedTuple

from bt_llm.language.conditions import Atom, Not
from bt_llm.language.conditions.facts import Fact, is_plain_fact
from bt_llm.reasoning.gate.explorer import Ending
from bt_llm.reasoning.read_back import named, statement
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.reasoning.state.scene import Scene


class Forecast(NamedTuple):
    """The shortest run in which no skill fails. A run that has to search may do more."""

    moved: tuple[str, ...]  # each thing, with where from and where to
    changed: tuple[str, ...]  # what else is then different
    seconds: float | None  # the steps' usual times added up; None if the tree waits for the world


def forecast_of(ending: Ending, start: Belief, scene: Scene) -> Forecast:
    """Compare an ending with the start, in the facts that its actions set."""
    effects = (case for action in ending.actions for case in action.effects)
    touched = dict.fromkeys(
        x.fact for case in effects for x in case.literals if is_plain_fact(x.fact)
    )
    placing = {name for name, _, _ in scene.vocabulary.location_predicates()}
    moved, changed, exclusion = dict[str, str](), list[str](), scene.exclusion
    for fact in touched:
        before, after = (each.value(Literal(fact, True)) for each in (start, ending.belief))
        if after in (None, before) or exclusion.is_robot_position(fact):
            continue
        if not (
            exclusion.is_held(fact) or (fact.predicate in placing and exclusion.excluded_by(fact))
        ):
            changed.append(statement(Atom(*fact) if after else Not(Atom(*fact)), scene))
        elif after and fact.args:
            rivals = start.true & exclusion.excluded_by(fact)
            source = next((each for each in rivals if each.args[:1] == fact.args[:1]), None)
            whence = f"from {_place(source, scene)}" if source else "from wherever it is found"
            moved[fact.args[0]] = f"{named(fact.args[0], scene)}, {whence} to {_place(fact, scene)}"
    return Forecast(tuple(moved.values()), tuple(changed), ending.seconds)


def _place(fact: Fact, scene: Scene) -> str:
    return named(fact.args[1], scene) if len(fact.args) > 1 else "the robot"
