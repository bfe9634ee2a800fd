"""The conditions that a model may write in one scene, as regular expressions."""

import re
from collections.abc import Iterable

from bt_llm.language.names import is_plain
from bt_llm.planners.chat.extremes import rankable_quantities
from bt_llm.planners.chat.prompt import comparable
from bt_llm.planners.chat.spelling import spellings
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.scene import Scene

NUMBER = "-?[0-9]{1,9}([.][0-9]{1,6})?"

_MAX_TERMS = 12
_COMPARED = {
    "number": ("(<|<=|>|>=|==)", NUMBER),
    "text": ("(==|!=)", "'[A-Za-z0-9_ ]{0,40}'"),
}


def condition_pattern(scene: Scene, belief: Belief) -> str:
    """Return the pattern of any condition: facts, comparisons and loops, joined by and or or."""
    members = scene.vocabulary.members
    fact = _literal_pattern(scene, extremes=True)
    if comparisons := list(_comparison_patterns(scene, belief)):
        fact = either([fact, *comparisons])
    roles, unseen = _argument_types(scene), scene.vocabulary.unseen
    ranges = either(
        f"{_literal_pattern(scene, role)} for x in "
        + _names([*(k for k in members if members[k].keys() & members[role]), *unseen(role)])
        for role in roles
    )
    other = f"x != {_names(scene.things)}"
    kinds = _names(kind for kind, things in members.items() if things)
    about_x = (_literal_pattern(scene, role) for role in roles)
    test = either([f"{other}( and {other})*", f"x not in {kinds}", *about_x])
    loop = rf"\({ranges}( if {test})?\)"
    group = rf"\({fact}( (and|or) {fact})+\)"
    term = either([fact, group, f"(not )?(any|all){loop}", f"count{loop} (>=|<=|==) [0-9][0-9]?"])
    # Without brackets, a model that mixes `and` with `or` seldom means Python's precedence.
    return f"^{term}(( and {term}){{0,{_MAX_TERMS - 1}}}|( or {term}){{1,3}})$"


def call_pattern(scene: Scene) -> str:
    """Return the pattern of any skill with its arguments, as in place(cup, table)."""
    members, calls = scene.vocabulary.members, []
    for name, skill in scene.domain.skills.items():
        kinds = skill.params.values()
        if all(members[kind] for kind in kinds if isinstance(kind, str)):
            args = (_names(members[k]) if isinstance(k, str) else '[^"]{1,200}' for k in kinds)
            calls.append(rf"{_names([name])}\({', '.join(args)}\)")
    return f"^{either(calls)}$"


def _argument_types(scene: Scene) -> list[str]:
    """Return the types that facts are about, and that have things here."""
    kinds = (kind for params in scene.vocabulary.predicates.values() for kind in params.values())
    return [kind for kind in dict.fromkeys(kinds) if scene.vocabulary.members[kind]]


def _comparison_patterns(scene: Scene, belief: Belief) -> Iterable[str]:
    members = scene.vocabulary.members
    for name, quantity in comparable(scene, belief).items():
        if all(members[kind] for kind in quantity.params.values()):
            args = ", ".join(_names(members[kind]) for kind in quantity.params.values())
            reading = rf"{name}\({args}\)"
            signs, value = _COMPARED[quantity.value]
            yield f"{reading} {signs} ({value}|{reading})"


def _extreme_patterns(scene: Scene, role: str) -> Iterable[str]:
    vocabulary = scene.vocabulary
    for key, subject in rankable_quantities(scene.domain).items():
        fitting = (kind for kind in vocabulary.kinds_of(role) if vocabulary.members[kind])
        if kinds := [k for k in fitting if k in vocabulary.kinds_of(subject) and is_plain(k)]:
            yield rf"(min|max)\({either(kinds)}, key={key}\)"


def _literal_pattern(scene: Scene, role: str | None = None, *, extremes: bool = False) -> str:
    """Match any fact or its negation; or, given a type, those with x in the place of that type."""
    members = scene.vocabulary.members
    atoms = []
    for name, params in scene.vocabulary.predicates.items():
        kinds = list(params.values())
        # Kept from naming a cup that nobody has seen, a model would name the parcel instead.
        args = [_names([*members[kind], *scene.vocabulary.unseen(kind)]) for kind in kinds]
        for index, kind in enumerate(kinds) if extremes else ():
            if others := list(_extreme_patterns(scene, kind)):
                args[index] = either([args[index], *others])
        if role is None:
            shapes = [args]
        else:
            shapes = [[*args[:i], "x", *args[i + 1 :]] for i, k in enumerate(kinds) if k == role]
        if all(members[kind] for kind in kinds):
            atoms += [rf"{name}\({', '.join(shape)}\)" for shape in shapes]
    return f"(not )?{either(atoms)}"


def _names(names: Iterable[str]) -> str:
    """Match any of the names, except those with quotes, backslashes, brackets or ^."""
    usable = (name for name in names if not re.search(r"[\"'\\\[\]^]", name))
    spelt = (spelling for name in usable for spelling in spellings(name))
    # llama.cpp reads few escapes in a pattern, but any character in brackets.
    return either(re.sub(r"[.()|{}*+?$]", r"[\g<0>]", name) for name in spelt)


def either(patterns: Iterable[str]) -> str:
    """Return the pattern that matches any of these."""
    return f"({'|'.join(patterns)})"
