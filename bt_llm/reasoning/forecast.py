"""What a tree should come to if no skill fails, for the person who is to approve it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bt_llm.language.conditions import Atom, Not
from bt_llm.language.conditions.facts import Fact, is_plain_fact
from bt_llm.reasoning.gate.explorer import Ending
from bt_llm.reasoning.read_back import named, statement
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.reasoning.state.scene import Scene


class Forecast(NamedTuple):
    """It sums up the successes that the gate has seen. What only some have is marked "perhaps"."""

    moved: tuple[str, ...]  # each thing, with where from and where to
    changed: tuple[str, ...]  # what else is then different
    seconds: tuple[float, float] | None  # the least and the most; None if it waits for the world


def forecast_of(endings: Sequence[Ending], start: Belief, scene: Scene) -> Forecast:
    """Compare each ending with the start, in the facts that its actions set."""
    moved, changed = Counter[str](), Counter[str]()
    for ending in endings:
        cases = (case for action in ending.actions() for case in action.effects)
        touched = dict.fromkeys(
            x.fact for case in cases for x in case.literals if is_plain_fact(x.fact)
        )
        placing = dict.fromkeys(fact for fact in touched if _places_a_thing(fact, scene))
        others = (
            x for x in touched if x not in placing and not scene.exclusion.is_robot_position(x)
        )
        moved.update(_move(x, start, scene) for x in placing if x in ending.belief.true)
        changed.update(filter(None, (_change(x, start, ending.belief, scene) for x in others)))

    def listed(counts: Counter[str]) -> tuple[str, ...]:
        return tuple(text if n >= len(endings) else f"perhaps {text}" for text, n in counts.items())

    times = [ending.seconds for ending in endings if ending.seconds is not None]
    seconds = (min(times), max(times)) if len(times) == len(endings) else None
    return Forecast(listed(moved), listed(changed), seconds)


def _places_a_thing(fact: Fact, scene: Scene) -> bool:
    """Tell whether it says where its first thing is, as at(cup, table) and holding(cup) do."""
    is_at_one_place = len(fact.args) == 2 and bool(scene.exclusion.excluded_by(fact))
    return is_at_one_place or (bool(fact.args) and scene.exclusion.is_held(fact))


def _move(fact: Fact, start: Belief, scene: Scene) -> str:
    def place(fact: Fact) -> str:
        return named(fact.args[1], scene) if len(fact.args) > 1 else "the robot"

    thing = named(fact.args[0], scene)
    if fact in start.true:
        return f"{thing}, and back to {place(fact)}"
    rivals = start.true & scene.exclusion.excluded_by(fact)
    source = next((place(x) for x in rivals if x.args[:1] == fact.args[:1]), "wherever it is found")
    return f"{thing}, from {source} to {place(fact)}"


def _change(fact: Fact, start: Belief, end: Belief, scene: Scene) -> str | None:
    before, after = (belief.value(Literal(fact, True)) for belief in (start, end))
    if after in (None, before):
        return None
    return statement(Atom(*fact) if after else Not(Atom(*fact)), scene)
