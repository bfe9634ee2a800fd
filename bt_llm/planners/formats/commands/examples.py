"""The worked examples of the prompt for commands. A domain with few gets more from its skills."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice

from bt_llm.language.domains import Domain
from bt_llm.language.names import spoken, the, words_of
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.replies import is_refusal
from bt_llm.planners.formats.commands.lines import ON_FAILURE
from bt_llm.planners.formats.commands.verbs import CANNOT, TOUCH, offered_commands, verbs
from bt_llm.planners.formats.commands.writing import as_commands
from bt_llm.planners.understanding.spellings import unnumbered

Examples = list[tuple[str, Sequence[str]]]

_ENOUGH = 25
_ADJECTIVES = ("small", "new", "big", "old", "spare")
# {a}, {b} and {c} are orders, and {A}, {B} and {C} their commands.
_JOINED = {
    "{a}, but first {b}.": ["{B}", "{A}"],
    "Sing me a song.": [f"{CANNOT}(sing a song)"],
    "Could you {b} or {c}? And {a} too, please.": ["{B} or {C}", "{A}"],
    "{c}, and don't {a}.": ["{C}", "never {A}"],
    "{a}. If that doesn't work, {c}.": ["{A}", f"{ON_FAILURE}: {{C}}"],
    "{b} and paint the wall.": ["{B}", f"{CANNOT}(paint the wall)"],
    "{c} and then either {a} or {b}.": ["{C}", "{A} or {B}"],
    "{c} or {a}, and {b}.": ["{C} or {A}", "{B}"],
    "Leave the easel alone, but {a} and {c}.": [f"never {TOUCH}(the easel)", "{A}", "{C}"],
}
# {x} and {y} are the types of a thing and its place, and {V} is the verb that puts it there.
_MOVES = {
    "Pick up that {x} and bring it to the far {y}.": ["{V}(that {x}, the far {y})"],
    "We need two {x}s in {y} four.": ["{V}(2 {x}s, {y} 4)"],
    "Get a {x} from the far {y} over to {y} 7.": ["{V}(a {x} from the far {y}, {y} 7)"],
    "Everything in {y} 2 goes to {y} 3, apart from the old {x}.": [
        "{V}(all things from {y} 2 except the old {x}, {y} 3)"
    ],
    "Leave the ninth {x} and the old {x} in the far {y}.": [
        "{V}({x} 9 and the old {x}, the far {y})"
    ],
    "{x} 7 to {y} 6 or {y} 8, please": ["{V}({x} 7, {y} 6 or {y} 8)"],
    "Send {x}s 6 and 8 to the third {y}.": ["{V}({x} 6 and {x} 8, {y} 3)"],
    'Move it to {y} 1.\nQuestion: What do you mean by "it"?\nAnswer: the big {x}': [
        "{V}(the big {x}, {y} 1)"
    ],
}


def examples(domain: Domain) -> Examples:
    """Return questions, each with the lines of its plan."""
    own: Examples = list(domain.examples.commands.items()) or list(_from_tasks(domain))
    made_up = [] if len(own) >= _ENOUGH else _made_up(domain)
    return [
        (said if said.startswith(prompt.JUST_DONE) else prompt.question(said), lines)
        for said, lines in (*made_up, *own)
    ]


def _from_tasks(domain: Domain) -> Iterator[tuple[str, list[str]]]:
    """Yield the example tasks as commands. A refusal is left out, as it may rest on the scene."""
    things = {**domain.things, **domain.examples.things}

    def with_articles(line: str) -> str:
        return re.sub(
            r"(?<=[(= ])\w+(?=[,)])", lambda w: _in_words(w[0]) if w[0] in things else w[0], line
        )

    for task in (task for task in domain.examples.tasks if not is_refusal(task.plan)):
        lines = as_commands(task.plan, verbs(domain))
        is_flat = isinstance(lines, list) and all(isinstance(line, str) for line in lines)
        if is_flat and " for " not in str(lines):
            yield task.instruction, list(map(with_articles, lines))


def _in_words(name: str) -> str:
    return the(" ".join(words_of(name)))


def orders(domain: Domain) -> list[tuple[str, str]]:
    """Return an order for each skill that takes only things, with its command."""
    found, adjectives = [], cycle(_ADJECTIVES)
    for name, params in offered_commands(domain).items():
        skill = domain.skills.get(name)
        if skill and all(isinstance(kind, str) for kind in params.values()):
            args = {k: f"the {next(adjectives)} {_noun(str(t), domain)}" for k, t in params.items()}
            said = skill.description or " ".join([spoken(name), *args.values()])
            for key, words in args.items():
                said = said.replace(f"{{{key}}}", words)
            found.append((said, f"{name}({', '.join(args.values())})"))
    return found


def _made_up(domain: Domain) -> Examples:
    """Return the orders, and sentences that join orders or count things."""
    plain = orders(domain)
    found: Examples = [(f"{said}.", [command]) for said, command in plain]
    for name, skill in domain.skills.items():
        kinds = [kind for kind in skill.params.values() if isinstance(kind, str)]
        if skill.effects and name not in verbs(domain) and len(kinds) == len(skill.params) == 1:
            found.append((f"Time to {spoken(name)}.", [f"{name}(any {spoken(kinds[0])})"]))
    words: dict[str, str] = {}
    for key, (said, command) in zip("abc", islice(cycle(plain), 1, None), strict=False):
        words |= {key: said, key.upper(): command}
    templates = dict(_JOINED) if plain else {}
    for name, verb in verbs(domain).items():
        if len(verb.params) == 2 and verb.value and verb.params == verb.args and "V" not in words:
            x, y = (_noun(str(domain.skills[name].params[key]), domain) for key in verb.params)
            words, templates = {**words, "V": name, "x": x, "y": y}, templates | _MOVES
    for said, lines in templates.items():
        found.append((said.format(**words), [line.format(**words) for line in lines]))
    return [(said[0].upper() + said[1:], lines) for said, lines in found]


def _noun(kind: str, domain: Domain) -> str:
    """Return a word for a thing of a type. An example of it is more like what people say."""
    things = domain.examples.things.items()
    named = (t for t, kinds in things if any(kind in domain.types.get(k, ()) for k in kinds))
    subtypes = (name for name, ancestors in domain.types.items() if kind in ancestors - {name})
    return " ".join(words_of(unnumbered(next(chain(named, subtypes), kind))))
