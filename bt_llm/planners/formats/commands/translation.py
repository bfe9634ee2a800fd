"""From commands to the nodes of a tree, with each phrase resolved. Nothing in them is ever run."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from bt_llm.errors import InvalidInputError, RefusedError
from bt_llm.language.conditions.facts import Fact
from bt_llm.language.conditions.parser import MAX_CHARACTERS, MAX_NESTING, RESERVED
from bt_llm.language.conditions.vocabulary import Parameters, is_kind
from bt_llm.language.names import format_name, in_words, unknown_name
from bt_llm.language.trees.shorthand import EXTREME
from bt_llm.planners.chat.calls import parse_value
from bt_llm.planners.formats.commands.lines import nested, split
from bt_llm.planners.formats.commands.verbs import CANNOT, verbs
from bt_llm.planners.understanding.mentions import Mentions
from bt_llm.planners.understanding.phrases import AMOUNT, Use
from bt_llm.planners.understanding.references import Reference, References
from bt_llm.reasoning.situation import Situation

CHILD_KEYS = ("child", "then", "else", "try", "handler", "finally")
_CONDITION_KEYS = ("if", "never", "stop_if", "interrupt", "wait")
_CALL = re.compile(r"(\w+)\((.*?)\)( *[<>=!]=? *[^=].*)?", re.DOTALL)

_Purpose = Literal["goal", "test", "rule"]  # of a condition


def from_commands(plan: Any, situation: Situation, references: References) -> Any:
    """Return the nodes for a plan. Whatever is a node already stays as it is."""
    if not has_commands(plan):
        return plan
    mentions = Mentions(references)
    translator = _Translator(situation, references, mentions)
    plan = translator.without_the_impossible(plan) if isinstance(plan, list) else plan
    translator.node(plan)
    mentions.start_over()  # now it is known which things are spoken of again
    return translator.node(plan)


def has_commands(plan: Any) -> bool:
    """Return whether a plan has a list of commands anywhere in it."""
    if isinstance(plan, dict):
        return any(has_commands(plan[key]) for key in CHILD_KEYS if key in plan)
    return isinstance(plan, list)


class _Translator:
    def __init__(self, situation: Situation, references: References, mentions: Mentions) -> None:
        self._scene, self._library = situation.scene, situation.library
        self._domain, self._belief = situation.scene.domain, situation.belief
        self._verbs = verbs(self._domain)
        self._references, self._mentions = references, mentions
        actions = self._verbs.keys() - self._domain.predicates.keys()
        self._failures = [*self._domain.failure_codes, *(f"not {verb}" for verb in actions)]

    def without_the_impossible(self, lines: list[Any]) -> list[Any]:
        """Leave out what no command can do, if the person agrees."""
        found = {str(line): re.fullmatch(rf"{CANNOT}\((.*)\)", str(line)) for line in lines}
        if not (wishes := in_words([each[1] for each in found.values() if each] or [""])):
            return lines
        reason, rest = f"The robot cannot {wishes}.", [x for x in lines if not found[str(x)]]
        if not rest:
            raise RefusedError(reason)
        self._references.choose(reason, f"{reason} Shall it do the rest?", ["do the rest"], None)
        self._references.notes[f"Left out, as the robot cannot do it: {wishes}."] = None
        return rest

    def node(self, plan: Any) -> Any:
        match plan:
            case str():
                return self._command(plan.strip())
            case list():
                match nested(plan, self._failures):
                    case [only]:
                        return self.node(only)
                    case list(steps):
                        return {"sequence": list(map(self.node, steps))}
                    case around:
                        return self.node(around)
            case {"try": first, "else": second, **others} if not others:
                return {"fallback": [self.node(first), self.node(second)]}
            case dict():
                return {key: self._part(key, value) for key, value in plan.items()}
        return plan

    def _part(self, key: str, value: Any) -> Any:
        if key in _CONDITION_KEYS and isinstance(value, str):
            return self._condition(value, "rule" if key == "never" else "test")
        return self.node(value) if key in CHILD_KEYS else value

    def _command(self, text: str) -> dict[str, Any]:
        """Return a goal; or a subtree or a step, for what no goal can say."""
        self._mentions.begin_command()
        call = (
            _CALL.fullmatch(text) if len(split(text, " or ") + split(text, " and ")) == 2 else None
        )
        name, skills = call[1] if call else "", self._domain.skills
        if call and name in skills:
            verb = self._verbs.get(name)
            if not verb or len(split(call[2], ",")) > max(len(verb.params), 1):
                return self._step("do", name, call[2], skills[name].params)
        elif call and name in self._library.files and name not in self._domain.predicates:
            return self._step("subtree", name, call[2], self._library.tree(name).params)
        return {"achieve": self._condition(text, "goal")}

    def _condition(self, text: str, purpose: _Purpose) -> str:
        if len(text := text.strip()) > MAX_CHARACTERS or text.count("(") > 4 * MAX_NESTING:
            raise InvalidInputError("a command is too long")
        if len(parts := split(text, " or ")) > 1:
            with self._mentions.alternatives():
                return self._any_of(parts, purpose)
        if len(parts := split(text, " and ")) > 1:
            return " and ".join(f"({self._condition(part, purpose)})" for part in parts)
        if negation := re.match("(not +)+", text):
            inner = self._condition(text[negation.end() :], purpose)
            return f"not ({inner})" if negation[0].count("not") % 2 else inner
        if text.startswith("(") and text.endswith(")"):
            return self._condition(text[1:-1], purpose)
        if not (call := _CALL.fullmatch(text)):
            raise InvalidInputError(f"{text[:200]!r} is no command. Write VERB(THING, ...)")
        return text if call[1] in RESERVED else self._fact(call[1], call[2], call[3], purpose)

    def _any_of(self, parts: list[str], purpose: _Purpose) -> str:
        """Join alternatives. Only a goal may do without those that are in doubt."""
        found, problems = [], []
        for part in parts:
            try:
                found.append(f"({self._condition(part, purpose)})")
            except RefusedError as problem:
                problems.append(problem)
        if problems and (purpose != "goal" or not found):
            raise max(problems, key=lambda problem: bool(problem.question))
        self._references.notes |= {
            f"{problem} That choice is left out.": None for problem in problems
        }
        return " or ".join(dict.fromkeys(found))

    def _fact(self, name: str, arguments: str, comparison: str | None, purpose: _Purpose) -> str:
        verb, domain = self._verbs.get(name), self._domain
        predicate = verb.predicate if verb else name
        if not (declared := domain.predicates.get(predicate) or domain.quantities.get(predicate)):
            if purpose == "rule" and name in domain.skills:  # asked again, a model would drop it
                raise RefusedError(f"The robot cannot keep a rule against {name}.")
            raise InvalidInputError(
                unknown_name("command", name, [*self._verbs, *domain.predicates])
            )
        params = (
            {k: domain.skills[name].params[k] for k in verb.params} if verb else declared.params
        )
        given = _by_parameter(name, arguments, params)
        if given.keys() != params.keys():
            raise InvalidInputError(f"{name} takes ({', '.join(params)})")
        for key, text in given.items():
            for joint in ("or", "and"):
                if len(parts := self._listed(text, joint)) > 1:
                    calls = (
                        ", ".join(f"{k}={v}" for k, v in {**given, key: p}.items()) for p in parts
                    )
                    glue = " or " if purpose == "rule" else f" {joint} "
                    joined = glue.join(f"{name}({call}){comparison or ''}" for call in calls)
                    return self._condition(joined, purpose)
        terms, loops, facts = [], list[tuple[str, Reference]](), []
        for index, key in enumerate(verb.args if verb else params):
            if EXTREME.fullmatch(given[key]):
                terms.append(given[key])
                continue
            use = "rule" if purpose == "rule" else self._use(predicate, index, str(params[key]))
            meant = self._find(given[key], str(params[key]), use, predicate, purpose)
            is_one = len(meant.things) == 1 and meant.need in (1, None) and not meant.kind
            terms.append(term := format_name(meant.things[0]) if is_one else "x" + "_" * len(loops))
            loops += [] if is_one else [(term, meant)]
            facts += [f"{meant.state}({term})"] if meant.state and meant.state != predicate else []
        fact = f"{'not ' if verb and not verb.value else ''}{predicate}({', '.join(terms)})"
        text = " and ".join([*facts, fact + (comparison or "")])
        for variable, meant in sorted(loops, key=lambda loop: loop[1].need is None):
            text = _quantified(text, variable, meant)
        return text

    def _find(self, text: str, role: str, use: Use, predicate: str, purpose: _Purpose) -> Reference:
        """Return what a phrase means. If it is of the wrong type, say which commands take it."""
        verb, _, rest = text.partition(" ")
        if verb in self._verbs and rest.startswith("the "):
            raise InvalidInputError(f"{text!r} is no thing. Give it as a command of its own")
        try:
            return self._mentions.find(text, role, use, predicate, is_test=purpose == "test")
        except InvalidInputError as error:
            things = self._references.spellings.things(self._references.phrase(text).noun)
            named, skills = Reference(tuple(things)), self._domain.skills
            fitting = [
                name
                for name, verb in self._verbs.items()
                for key in verb.params[:1]
                if self._references.fit(named, str(skills[name].params[key]))
            ]
            # For a rule, that advice would have the model do what is forbidden.
            advice = f". These take it: {', '.join(fitting)}" if fitting and use != "rule" else ""
            raise InvalidInputError(f"{error}{advice}") from None

    def _listed(self, text: str, joint: str) -> list[str]:
        """Split "the tea and a cup", but not "something sweet and sour"."""
        is_name, parts = self._references.spellings.is_name, split(text, f" {joint} ")
        are_phrases = all(is_name(part) or re.match(f"{AMOUNT} ", part) for part in parts[1:])
        are_counted = re.match(r"(all|\d+) ", text) and all(map(is_name, parts[1:]))
        is_whole = re.search(r"^\d+ of .* or | except ", text) or is_name(
            self._references.phrase(text).noun
        )
        return parts if are_phrases and not (are_counted or is_whole) else [text]

    def _use(self, predicate: str, index: int, role: str) -> Use:
        example = Fact(predicate, tuple(self._scene.vocabulary.members[role])[:1])
        if len(self._scene.vocabulary.predicates.get(predicate, ())) == 1:
            return "trip" if self._scene.exclusion.is_about_the_robot(example) else "subject"
        return "destination" if index else "subject"

    def _step(self, node: str, name: str, arguments: str, params: Parameters) -> dict[str, Any]:
        """Return a `do` or a `subtree` node, after a goal for each such word as "clean"."""
        values, goals = {}, []
        for key, text in _by_parameter(name, arguments, params).items():
            if isinstance(role := params[key], str):
                meant = self._mentions.find(text, role, "subject", name)
                if len(meant.things) != 1 and (meant.need != 1 or not meant.things):
                    raise InvalidInputError(f"{name} takes one known thing as its {key}")
                states = {thing: Fact(str(meant.state), (thing,)) for thing in meant.things}
                values[key] = max(states, key=lambda thing: states[thing] in self._belief.true)
                if meant.state:
                    goals.append({"achieve": f"{meant.state}({format_name(values[key])})"})
            elif is_kind(role):
                values[key] = self._references.kind(text, role["kind_of"])
            else:
                values[key] = parse_value(text)
        step = {node: name, "args": values}
        return {"sequence": [*goals, step]} if goals else step


def _by_parameter(name: str, arguments: str, params: Mapping[str, Any]) -> dict[str, str]:
    """Return each argument's text. A name is without its quotes, and a value keeps them."""
    texts, given = [text for text in split(arguments, ",") if text], {}
    for position, text in zip(params, texts, strict=False):
        keyword = re.fullmatch(r"(\w+) *= *(.*)", text, re.DOTALL)
        key, text = keyword.groups() if keyword else (position, text)
        if key in params:
            is_name = isinstance(params[key], str) or is_kind(params[key])
            given[key] = re.sub(r"""(?<!\w)(["'])(.*?)\1(?!\w)""", r"\2", text) if is_name else text
    if len(given) < len(texts):
        raise InvalidInputError(f"{name} takes ({', '.join(params)})")
    return given


def _quantified(body: str, variable: str, meant: Reference) -> str:
    among = (
        format_name(meant.kind) if meant.kind else f"[{', '.join(map(format_name, meant.things))}]"
    )
    loop = f"({body} for {variable} in {among})"
    return {None: f"all{loop}", 1: f"any{loop}"}.get(meant.need, f"count{loop} >= {meant.need}")
