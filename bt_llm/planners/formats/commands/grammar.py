"""The grammar of a command, as a regular expression. It holds all but the phrases for things.

Held to the scene's names, a model that is asked for the headphones writes the phone.
"""

from collections.abc import Mapping
from typing import Any

from bt_llm.language.conditions.vocabulary import Parameters, is_kind
from bt_llm.language.domains import Domain
from bt_llm.planners.chat.extremes import rankable_quantities
from bt_llm.planners.chat.patterns import NUMBER, either
from bt_llm.planners.formats.commands.lines import ON_FAILURE
from bt_llm.planners.formats.commands.verbs import CANNOT, offered_commands

# These have no greatest length, since llama.cpp rejects a grammar with so many counted repeats.
_WORDS = r'[^,()";:\\\n]+'
_TEXT = r"""'[^'"\\\n]+'"""
_COUNT = "[1-9][0-9]{0,4}"


def line_pattern(domain: Domain, subtrees: Mapping[str, Parameters]) -> str:
    """Return the pattern of one line of a plan."""
    keys = rankable_quantities(domain)
    thing = either([_WORDS, rf"(min|max)\([A-Za-z_]+, key={either(keys)}\)"]) if keys else _WORDS
    commands = offered_commands(domain)
    facts = {name: each.params for name, each in domain.predicates.items()}
    goals = [_calls(commands, thing), *_comparisons(domain)]
    fact = f"(not )?{either([_calls(facts | commands, thing), *_comparisons(domain)])}"
    goal = either(goals)
    routines = [_keyword_call(name, params) for name, params in subtrees.items()]
    option = either([goal, rf"\({goal}( and {goal})+\)"])
    step = either([f"{option}( or {option})*", *routines])
    codes = [rf"{either(domain.failure_codes)}\({_WORDS}\)"] if domain.failure_codes else []
    head = either(
        [
            f"(if|whenever) {either([f'{fact}( (and|or) {fact})?', *codes])}",
            f"else|{ON_FAILURE}|finally|repeat forever|repeat {_COUNT} times",
            f"(within|for) {_COUNT} seconds",
        ]
    )
    forms = [
        f"({head}: ({step}; )*)?{step}",
        f"(never|stop if|wait until) {fact}( or {fact})*",
        rf"wait {_COUNT} seconds|{CANNOT}\({_WORDS}\)",
    ]
    return either(forms)


def _calls(callees: Mapping[str, Parameters], thing: str) -> str:
    """Match a call of any of these. A value with a default may be given by its name."""
    by_arguments: dict[str, list[str]] = {}
    for name, params in callees.items():
        optional = {k: v for k, v in params.items() if isinstance(v, Mapping) and "default" in v}
        needed = ", ".join(_value(v, thing) for k, v in params.items() if k not in optional)
        lead = ", " if needed else "(, )?"
        more = "".join(f"({lead}{key}={_value(v, thing)})?" for key, v in optional.items())
        by_arguments.setdefault(needed + more, []).append(name)
    return either(rf"{either(names)}\({args}\)" for args, names in by_arguments.items())


def _keyword_call(name: str, params: Parameters) -> str:
    """A subtree's arguments are named, or a model gives one the parameters of another."""
    args = ", ".join(f"{key}={_value(kind, _WORDS)}" for key, kind in params.items())
    return rf"{name}\({args}\)"


def _value(kind: str | Mapping[str, Any], thing: str) -> str:
    if isinstance(kind, str) or is_kind(kind):
        return thing
    numbers = {"number": NUMBER, "integer": NUMBER, "boolean": "(True|False)", "string": _TEXT}
    return numbers.get(str(kind.get("type")), either([NUMBER, _TEXT, r'[\[{][^"\\]*[\]}]']))


def _comparisons(domain: Domain) -> list[str]:
    tests = {"number": f"(<|<=|>|>=|==) {NUMBER}", "text": f"(==|!=) {_TEXT}"}
    return [
        f"{_calls({name: quantity.params}, _WORDS)} {tests[quantity.value]}"
        for name, quantity in domain.quantities.items()
        if quantity.value in tests
    ]
