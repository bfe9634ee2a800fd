"""LLM-OBTEA's café instructions, from a folder with its files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bt_llm.errors import InvalidInputError
from bt_llm.evaluation.suites.case import DATA, Case, Selection, reaches, things_in
from bt_llm.language.conditions.facts import Fact
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.files.documents import Document, read_text
from bt_llm.language.files.schemas import VERSION
from bt_llm.language.worlds.world_file import read_world
from bt_llm.reasoning.state.formulas import FALSE, Formula
from bt_llm.reasoning.state.scene import Scene
from bt_llm.result import Result
from bt_llm.robots.catalog import load_domain_file

_DOMAIN = DATA / "cafe.yaml"
_SETS = {"development": ("easy", "medium"), "test": ("hard",)}
_SPELLINGS = {
    "RobotNear": "robot_at",
    "On": "at",
    "Holding": "holding",
    "Exists": "made",
    "IsClean": "clean",
    "Dirty": "not clean",
    "Active": "on",
    "Closed": "closed",
    "Low": "low",
}
_DOUBTS = {"medium-5": "it wants Bernachon for chocolate, though the café has Chocolate"}


def cases(selection: Selection) -> Iterator[Case]:
    """Yield the easy and medium instructions, or for the test split the hard ones."""
    assert selection.data
    things = _things(objects := selection.data / "prompt_test1.txt")
    world = {"version": VERSION, "domain": str(_DOMAIN), "things": things}
    loaded = read_world(Document(str(objects), world), load_domain_file(_DOMAIN))
    scene = Scene(loaded.domain, loaded.things)
    for group in _SETS[selection.split or "development"]:
        text = read_text(file := selection.data / f"{group}_instr_goal.txt")
        rows = re.findall(r"^\s*Instruction:(.+)\s+Goal:(.+)", text, re.MULTILINE)
        if not rows or len(rows) != text.count("Instruction:"):
            raise InvalidInputError(f"{file}: each `Instruction:` line needs a `Goal:` line")
        for number, (instruction, label) in enumerate(rows, 1):
            try:
                goal, doubt = _goal(label, scene), _DOUBTS.get(f"{group}-{number}")
            except InvalidInputError as error:
                goal, doubt = FALSE, str(error)
            yield Case(
                name=f"{group}-{number}",
                group=group,
                instruction=instruction.strip(),
                world=world,
                label=label.strip(),
                is_right=partial(_is_right, goal, scene),
                doubt=doubt,
                wanted=things_in(goal),
            )


def _things(file: Path) -> dict[str, list[str]]:
    things: dict[str, dict[str, None]] = defaultdict(dict)
    for kind, names in re.findall(r"<(\w+)> *= *\[(.*)\]", read_text(file)):
        for name in re.findall(r"\w+", names):
            things[name]["item" if kind == "items" else kind] = None
    if not things:
        raise InvalidInputError(f"{file}: it lists no objects")
    return {name: list(kinds) for name, kinds in things.items()}


def _goal(label: str, scene: Scene) -> Formula:
    """Translate a published goal, such as `On_Coffee_Bar & ~Active_AC`."""

    def fact(match: re.Match[str]) -> str:
        predicate, *args = match[0].split("_")
        return f"({_SPELLINGS.get(predicate, predicate)}({', '.join(args)}))"

    text = re.sub(r"\w+", fact, label)
    for sign, word in (("&", " and "), ("|", " or "), ("~", " not ")):
        text = text.replace(sign, word)
    scene.vocabulary.check(condition := parse_condition(text.strip()))
    return scene.formula(condition)


def _is_right(goal: Formula, scene: Scene, result: Result) -> bool:
    """Return whether the run's actions reach the goal, however the switches stood at first."""
    end = start = scene.belief({})
    for action in (each for each in result.actions if each["status"] == "success"):
        end = scene.action(action["skill"], action["args"]).after_success(end)
    picked = {each["args"]["item"] for each in result.actions if each["skill"] == "pick"}

    def is_incidental(fact: Fact) -> bool:
        is_a_means = fact.predicate == "made" and fact.args[0] in picked
        return is_a_means or scene.exclusion.is_where_the_robot_is(fact)

    return bool(result) and reaches(goal, start, end, is_incidental)
