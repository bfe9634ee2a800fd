"""The worked examples of the prompt for commands. A domain with few gets more from its skills."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, cycle, islice
from pathlib import Path

from bt_llm.language.domains import Domain, Example
from bt_llm.language.files.documents import read_document
from bt_llm.language.names import spoken, the, words_of
from bt_llm.planners.chat.replies import is_refusal
from bt_llm.planners.formats.commands.verbs import offered_commands, verbs
from bt_llm.planners.formats.commands.writing import as_commands
from bt_llm.planners.understanding.spellings import unnumbered

_ENOUGH = 25
_ADJECTIVES = ("small", "new", "big", "old", "spare")


def examples(domain: Domain) -> list[Example]:
    """Return instructions, each with the lines of its plan."""
    own = list(domain.examples.commands or _from_tasks(domain))
    made_up = [] if len(own) >= _ENOUGH else list(_made_up(domain))
    return [*made_up, *_two_readings(domain), *own]


def _from_tasks(domain: Domain) -> Iterator[Example]:
    """Yield the example tasks as commands. A refusal is left out, as it may rest on the scene."""
    things = {**domain.things, **domain.examples.things}

    def in_words(text: str, pattern: str, article: Callable[[str], str] = str) -> str:
        return re.sub(
            pattern, lambda w: article(" ".join(words_of(w[0]))) if w[0] in things else w[0], text
        )

    for task in (task for task in domain.examples.tasks if not is_refusal(task.plan)):
        lines = as_commands(task.plan, verbs(domain))
        is_flat = isinstance(lines, list) and all(isinstance(line, str) for line in lines)
        if is_flat and " for " not in str(lines):
            plan = [in_words(line, r"(?<=[(= ])\w+(?=[,)])", the) for line in lines]
            yield Example(task.instruction, in_words(task.restatement, r"\w+"), plan)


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


def _made_up(domain: Domain) -> Iterator[Example]:
    """Yield the orders, and sentences that join orders or move things."""
    known, plain = verbs(domain), orders(domain)
    for said, command in plain:
        yield _example(f"{said}.", f"{said}.", command)
        skill = domain.skills[name := command.partition("(")[0]]
        if skill.effects and name not in known and len(skill.params) == 1:  # such as charge(dock)
            (kind,) = map(str, skill.params.values())
            order = f"{spoken(name)} at any {spoken(kind)}."
            yield _example(f"Go and {spoken(name)}.", order, f"{name}(any {spoken(kind)})")
    templates = read_document(Path(__file__).with_name("templates.yaml"), default=".yaml").data
    turns = cycle(plain)  # each sentence has other skills, or the model would favour a few
    for texts in templates["joined"] if plain else ():
        words: dict[str, str] = {}
        for key, (said, command) in zip("abc", turns, strict=False):
            words |= {key: said, key.upper(): command}
        yield _example(*(text.format(**words) for text in texts))
    moves = (n for n, v in known.items() if len(v.params) == 2 and v.value and v.params == v.args)
    for name in islice(moves, 1):
        x, y = (_noun(str(domain.skills[name].params[key]), domain) for key in known[name].params)
        for texts in templates["moves"]:
            yield _example(*(text.format(V=name, x=x, y=y) for text in texts))


def _two_readings(domain: Domain) -> Iterator[Example]:
    if plain := orders(domain):
        (a, first), (b, second), (c, third) = islice(cycle(plain), 3)
        plans = [[first, f"{second} or {third}"], [f"({first} and {second}) or {third}"]]
        restatement = 'It is unclear how far the "or" reaches.'
        yield Example(f"{a} and {b} or {c}", restatement, {"readings": plans})


def _example(instruction: str, restatement: str, *lines: str) -> Example:
    said, restated = (text[0].upper() + text[1:] for text in (instruction, restatement))
    return Example(said, restated, list(lines))


def _noun(kind: str, domain: Domain) -> str:
    """Return a word for a thing of a type. An example of it is more like what people say."""
    things = domain.examples.things.items()
    named = (t for t, kinds in things if any(kind in domain.types.get(k, ()) for k in kinds))
    subtypes = (name for name, ancestors in domain.types.items() if kind in ancestors - {name})
    return " ".join(words_of(unnumbered(next(chain(named, subtypes), kind))))
