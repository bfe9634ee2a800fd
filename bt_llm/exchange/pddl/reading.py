"""Parsing a PDDL domain and problem, within our limits and with errors that name the file."""

import re
import warnings
from itertools import accumulate

from unified_planning.environment import Environment, get_environment
from unified_planning.io import PDDLReader
from unified_planning.model import Problem

from bt_llm.errors import InvalidInputError
from bt_llm.language.files.documents import MAX_DEPTH, MAX_VALUES, read_text

# What has no counterpart here, by the word that opens its list.
_REFUSED = {
    ":derived": "a derived predicate",
    ":axiom": "an axiom",
    ":process": "a process",
    ":event": "an event",
    ":task": "a hierarchical task",
    ":method": "a hierarchical method",
    ":htn": "a hierarchical task network",
    ":observe": "a sensing action",
    "either": "an `either` type",
    "preference": "a preference",
    "probabilistic": "a probabilistic effect",
    "oneof": "an uncertain fact",
    "scale-up": "scale-up",
    "scale-down": "scale-down",
    "#t": "a continuous effect",
}
# Likewise, by what the parser says of it.
_UNPARSED = {
    "name found: duration": "?duration in a condition or an effect",
    "expression: total-time": "a metric other than total-cost or total-time",
}
_REFUSED_WORD = re.compile(rf"(?:\(\s*|(?=:observe|#t))({'|'.join(_REFUSED)})(?=[\s()])")
# Other planners take these, and the parser does not. PlanSys2's examples have an empty :functions.
_IGNORED = re.compile(r"\(\s*(?::(?:functions|types|predicates)\s*|:requirements[^()]*)\)")
_NO_PARAMETERS = re.compile(r"(:(?:durative-)?action\s+[\w-]+)(?=\s+:(?!parameters))")


def environment() -> Environment:
    """Return the library's global environment, as parts of its reader can use no other."""
    shared = get_environment()
    shared.error_used_name = False  # in PDDL, an action may have a predicate's name
    return shared


def read_pddl(domain_path: str, problem_path: str | None) -> tuple[Problem, Problem | None]:
    """Return the domain alone, and the problem if there is one."""
    domain = _checked(domain_path, "domain")
    alone = _parse(domain_path, domain, None)
    if problem_path is None:
        return alone, None
    return alone, _parse(problem_path, domain, _checked(problem_path, "problem"))


def _checked(path: str, kind: str) -> str:
    """Return a file's text for the parser, with everything on the line that it had."""
    text = re.sub(r";.*", "", re.sub(r"\r\n?", "\n", read_text(path))).lower()
    tokens = re.findall(r"[()]|[^\s()]+", text)
    if tokens[:4] != ["(", "define", "(", kind]:
        raise InvalidInputError(f"{path}: a PDDL {kind} starts with (define ({kind} NAME)")
    if len(tokens) > MAX_VALUES:
        raise InvalidInputError(f"{path}: it holds more than the limit of {MAX_VALUES:,} values")
    depths = list(accumulate((token == "(") - (token == ")") for token in tokens))
    if max(depths) > MAX_DEPTH:
        raise InvalidInputError(f"{path}: it nests deeper than the limit of {MAX_DEPTH} levels")
    if depths[-1]:
        raise InvalidInputError(
            f"{path}: a parenthesis is never {'closed' if depths[-1] > 0 else 'opened'}"
        )
    if kind == "domain" and re.search(r"\(\s*:constraints", text):
        raise InvalidInputError(f"{path}: a domain's :constraints cannot be carried over")
    if found := _REFUSED_WORD.search(text):
        line = text.count("\n", 0, found.start(1)) + 1
        raise InvalidInputError(f"{path}:{line}: {_REFUSED[found[1]]} cannot be carried over")
    text = _NO_PARAMETERS.sub(r"\1 :parameters ()", re.sub(r"[^\S\n]", " ", text))
    return _IGNORED.sub(lambda match: "\n" * match[0].count("\n"), text)


def _parse(path: str, domain: str, problem: str | None) -> Problem:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return PDDLReader(environment()).parse_problem_string(domain, problem)
    except Exception as error:  # for bad input, the parser raises a dozen kinds
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        for sign, what in _UNPARSED.items():
            if sign in cause:
                raise InvalidInputError(f"{path}: {what} cannot be carried over") from None
        if isinstance(error, KeyError):
            cause = f"the domain has no type {cause}"
        raise InvalidInputError(f"{path}: not valid PDDL: {cause}") from None
