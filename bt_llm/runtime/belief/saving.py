"""The belief as JSON data, for a later process to start from.

Only what differs from the world file is kept, so that a change to that file still counts.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions.facts import Comparison, Fact, is_plain_fact, readings_of
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.names import format_name, short_list
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.runtime.belief.knowledge import Knowledge, LeftBehind


def belief_data(knowledge: Knowledge, left_behind: LeftBehind) -> dict[str, Any]:
    """Return what the robot has learnt. What holds only for a time is saved as unknown."""
    start, expiring = knowledge.start, knowledge.freshness.expiring
    belief = knowledge.blockages.without_lessons(knowledge.belief).forget(expiring)
    changed = start.belief.differences(belief)
    facts = {x: belief.value(Literal(x, True)) for x in changed if is_plain_fact(x)}
    poses = (x for x in start.belief.true if x in knowledge.freshness.last)
    readings = {reading for fact in (*changed, *poses) for reading in readings_of(fact)}
    values = {x: knowledge.reading(x) if x in belief.true else None for x in readings}
    stated = [str(Literal(fact, value)) for fact, value in facts.items() if value is not None]
    stated += (str(Comparison.of(x, "==", v)) for x, v in values.items() if v is not None)
    things = knowledge.scene.things.items()
    return {
        "things": {x: list(kinds) for x, kinds in things if kinds != start.scene.things.get(x)},
        "facts": sorted(stated),
        "unknown": sorted(
            str(x) for x, value in (*facts.items(), *values.items()) if value is None
        ),
        "processes": [
            {
                "skill": process.starter.skill.name,
                "args": dict(process.starter.args),
                "name": str(process),
                "seconds": seconds,
            }
            for process, seconds in knowledge.processes.seconds_left().items()
        ],
        "to_put_back": {str(x): goal and str(goal) for x, goal in left_behind.items()},
    }


def restore_belief(knowledge: Knowledge, data: Mapping[str, Any]) -> str | None:
    """Believe saved data. Return a notice if the world or the domain no longer has some of it."""
    dropped: list[str] = []

    @contextmanager
    def if_it_fits(what: str) -> Iterator[None]:
        try:
            yield
        except InvalidInputError:
            dropped.append(what)

    try:
        knowledge.read(_kinds(data["things"]))
    except InvalidInputError:  # each would make a new scene, so this is not the first try
        for thing, kinds in data["things"].items():
            with if_it_fits(thing):
                knowledge.read(_kinds({thing: kinds}))
    scene, stated, unknown = knowledge.scene, list[Literal](), set[Fact]()
    for text in data["facts"]:
        with if_it_fits(text):
            stated.append(Literal(*scene.vocabulary.literal(text)))
            knowledge.freshness.note(stated[-1].fact)
    for text in data["unknown"]:
        with if_it_fits(text):
            unknown.add(scene.vocabulary.subject(text))
    belief = knowledge.belief.forget(frozenset(unknown)).learn(stated)
    for entry in data["processes"]:
        with if_it_fits(entry["name"]):
            starter = scene.checked_action(entry["skill"], entry["args"])
            for process in (each for each in starter.processes if str(each) == entry["name"]):
                knowledge.processes.start(process, belief, entry["seconds"])
                belief = belief.with_processes([process])
    for text, goal in data["to_put_back"].items():
        with if_it_fits(text):
            original = Literal(*scene.vocabulary.literal(text))
            knowledge.left_behind[original] = goal and parse_condition(goal)
    knowledge.assume(belief)
    return (
        f"The world no longer has {short_list(dropped)}, so that is forgotten." if dropped else None
    )


def _kinds(things: Mapping[str, list[str]]) -> list[str]:
    pairs = ((thing, kind) for thing, kinds in things.items() for kind in kinds)
    return [f"{format_name(thing)} in {format_name(kind)}" for thing, kind in pairs]
