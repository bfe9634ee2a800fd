"""Instructions with their goals, in a file of cases: the shipped ones, or a user's own."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.evaluation.suites.case import DATA, Case, Selection, reaches, things_in
from bt_llm.language.conditions.facts import Fact, is_plain_fact
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.files.documents import Document, read_document
from bt_llm.language.files.schemas import VERSION, validate
from bt_llm.language.names import unknown_name
from bt_llm.language.trees.tree_file import read_tree
from bt_llm.language.worlds.world_file import open_world, read_world
from bt_llm.planners.chat.calls import parse_step
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Literal, literals
from bt_llm.reasoning.state.scene import Scene
from bt_llm.result import Result
from bt_llm.robots.catalog import DEFAULT_WORLD, domain_file, find_file, load_domain_file
from bt_llm.robots.simulator import true_state


def cases(selection: Selection) -> Iterator[Case]:
    """Yield the cases of the --data file, or of one half of it, or else of a shipped half."""
    file = selection.data or DATA / f"household_{selection.split or 'development'}.yaml"
    document = read_document(file, default=".yaml")
    validate(document, "cases")
    entries, opened = document.data["cases"], cache(open_world)
    halves = _halves(entries)
    for index, entry in enumerate(entries):
        if selection.data and selection.split not in (None, halves[_wording(entry)]):
            continue
        with document.at("cases", index):
            if isinstance(world := entry.get("world", DEFAULT_WORLD), str):
                base = opened(find_file("world", world, file.parent))
            else:
                validate(Document("its world", world), "world")
                base = Document(str(file), world)  # so that its domain is found from this folder
            case = _case(index + 1, entry, base)
        yield case


def _halves(entries: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """Deal the wordings out to two halves, evenly by group and by whether they are ambiguous."""

    def order(entry: Mapping[str, Any]) -> tuple[bool, str, bytes]:
        shuffled = hashlib.sha256(_wording(entry).encode()).digest()
        return entry.get("ambiguous", False), entry.get("group", ""), shuffled

    wordings = dict.fromkeys(map(_wording, sorted(entries, key=order)))
    return dict(zip(wordings, cycle(("development", "test"))))


def _wording(entry: Mapping[str, Any]) -> str:
    return " ".join(re.findall(r"\w+", entry["say"].casefold()))


def _case(number: int, entry: Mapping[str, Any], base: Document) -> Case:
    domain = domain_file(base).resolve()
    added = {k: [*(base.data.get(k) or ()), *entry.get(k, ())] for k in ("hidden", "faults")}
    validate(world := Document("its world", base.data | added | {"domain": str(domain)}), "world")
    tree = {"version": VERSION, "instruction": entry["say"], "root": entry.get("tree")}
    terms = (f"{key}: {entry[key]}" for key in ("order", "status", "may_change") if key in entry)
    judge = _Judge(entry, world, domain)
    return Case(
        name=str(number),
        group=entry.get("group", ""),
        instruction=entry["say"],
        world=world.data,
        label="; ".join([entry["goal"], *terms]) if "goal" in entry else None,
        is_right=judge,
        is_ambiguous=entry.get("ambiguous", False),
        answer=entry.get("answer"),
        wanted=judge.wanted,
        tree=read_tree(Document("its tree", tree)) if "tree" in entry else None,
    )


class _Judge:
    """Tells whether a result is right for one entry of the file, by the world's true state."""

    def __init__(self, entry: Mapping[str, Any], world: Document, domain: Path) -> None:
        loaded = read_world(world, load_domain_file(domain))
        things = {**loaded.things, **loaded.hidden_things}
        self._scene = scene = Scene(loaded.domain, things, world_map=loaded.map)
        self._start = true_state(scene, loaded)
        self._given_up = "failure" if "tree" in entry else "refused"
        self._entry = entry
        self.wanted: tuple[str, ...] = ()  # the things that the goal names
        if "goal" in entry:
            scene.vocabulary.check(goal := parse_condition(entry["goal"]))
            self._goal = scene.formula(goal)
            self.wanted = things_in(self._goal)
        self._order = list(map(self._call, entry.get("order", ())))
        self._by_themselves = {fact for change in loaded.changes for fact in change.values}
        for thing in entry.get("may_change", ()):
            if thing not in scene.things:
                raise InvalidInputError(unknown_name("thing", thing, scene.things))

    def __call__(self, result: Result) -> bool:
        if "goal" not in self._entry:
            return result.status == self._given_up
        scene, entry = self._scene, self._entry
        end = Belief(self._start.exclusion).learn(
            Literal(*scene.vocabulary.literal(text)) for text in result.facts
        )
        tried = [scene.action(each["skill"], each["args"]) for each in result.actions]
        done = (a for a, x in zip(tried, result.actions, strict=True) if x["status"] == "success")
        means = {literal for action in tried for literal in self._means_to(action)}

        def is_incidental(fact: Fact) -> bool:
            return (
                not is_plain_fact(fact)
                or fact in self._by_themselves
                or scene.exclusion.is_where_the_robot_is(fact)
                or Literal(fact, fact in end.true) in means
                or any(thing in entry.get("may_change", ()) for thing in fact.args[:1])
            )

        return (
            result.status == entry.get("status", "success")
            and reaches(self._goal, self._start, end, is_incidental)
            and all(call in done for call in self._order)  # `in` consumes `done`, so in this order
        )

    def _means_to(self, action: Action) -> Iterator[Literal]:
        """Yield the changes that the action needs, such as the open door of its thing's place."""
        if self._scene.map and action.destination:
            for link in self._scene.map.links_of(action.destination).values():
                yield from literals(self._scene.formula(link.door))
        named = [value for value in action.args.values() if isinstance(value, str)]
        near = {thing for f in self._start.true if set(f.args[:1]) & {*named} for thing in f.args}
        for need in (action.precondition, *(case.when for case in action.senses)):
            for literal in literals(need):
                if not self._start.excluded_by(literal.fact) and {*literal.fact.args} <= near | {
                    *named
                }:
                    yield literal

    def _call(self, text: str) -> Action:
        skills = self._scene.domain.skills
        step = parse_step(text, skills)
        args = self._scene.vocabulary.arguments(step.skill, skills[step.skill].params, step.args)
        return self._scene.action(step.skill, args)
