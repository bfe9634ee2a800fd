"""A tree in plain sentences, made from its domain's descriptions. No model has a part in it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from bt_llm.language import conditions, trees
from bt_llm.language.conditions import Atom, Binder, Condition, Term, Variable
from bt_llm.language.conditions.readings import format_value
from bt_llm.language.names import in_words, spoken, the
from bt_llm.language.trees import Node, Tree
from bt_llm.reasoning.expansion.stored_steps import is_engine_written
from bt_llm.reasoning.state.scene import Scene

_SIGNS = {
    "<": "below",
    "<=": "at most",
    ">": "above",
    ">=": "at least",
    "==": "exactly",
    "!=": "other than",
}
_MAX_LISTED = 12

_Bound = Mapping[str, str]  # the words for each variable


def read_back(tree: Tree, scene: Scene) -> str:
    """Return what a linked tree will do, in what order, under which rules, and its notes."""
    writer = _Writer(scene)
    steps = tree.root.children if _is_plain(tree.root) else (tree.root,)
    sentences = [
        f"{'Then ' if index else ''}{writer.node(step, {})}." for index, step in enumerate(steps)
    ]
    for rule in tree.keep:
        if isinstance(rule, conditions.Not):
            sentences.append(f"No step may bring about that {writer.condition(rule.operand, {})}.")
        elif rule != conditions.Constant(True):
            sentences.append(f"It must stay true that {writer.condition(rule, {})}.")
    return " ".join([*(text[0].upper() + text[1:] for text in sentences), *tree.notes])


def statement(condition: Condition, scene: Scene) -> str:
    """Return a condition in words."""
    return _Writer(scene).condition(condition, {})


def named(thing: str, scene: Scene) -> str:
    """Return a thing's name for a sentence, with its first alias: "r201 (Mrs Lee's room)"."""
    aliases = scene.namings[thing].aliases if thing in scene.namings else ()
    return f"{the(thing)} ({aliases[0]})" if aliases else the(thing)


class _Writer:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._domain = scene, scene.domain

    def node(self, node: Node, bound: _Bound) -> str:
        """Return an order that says what the node does."""
        is_goal = isinstance(node, trees.Achieve) and is_engine_written(node.how)
        parts = [] if is_goal else [self._part(child, bound) for child in node.children]
        test = self.condition(node.condition, bound) if node.condition else ""
        match node:
            case trees.Achieve(condition=conditions.Known(fact)):
                return f"find out whether {self.condition(fact, bound)}"
            case trees.Achieve():
                return f"see to it that {test}" + "".join(f", in this way: {p}" for p in parts)
            case trees.Do(skill=skill, args=args):
                return self._step(skill, args, bound)
            case trees.Check(condition=conditions.Constant(value)):
                return "do nothing" if value else "fail"
            case trees.Check():
                return f"check that {test}"
            case trees.Guard(condition=conditions.Not(danger)):
                return f"{parts[0]}, but stop if {self.condition(danger, bound)}"
            case trees.Guard():
                return f"{parts[0]}, but stop unless {test}"
            case trees.Wait():
                return f"wait until {test}"
            case trees.Pause(seconds=seconds):
                return f"wait {self._value(seconds, bound)} s"
            case trees.Interrupt():
                return f"{parts[0]}, and whenever {test}, break off to {parts[1]}"
            case trees.Finally():
                return f"{parts[0]}, and whatever happens, {parts[1]}"
            case trees.Sequence():
                return ", then ".join(parts)
            case trees.Fallback():
                return ", or failing that, ".join(parts)
            case trees.Parallel(need=need):
                enough = "of which {} must succeed" if node.finish else "until {} of them is done"
                more = "" if need == len(parts) else f", {enough.format(need)}"
                if node.spare < len(parts) - need:
                    more += f" or {node.spare + 1} has failed"
                return f"at the same time, {in_words(parts)}{more}"
            case trees.Branch(reactive=reactive):
                when = "for as long as" if reactive else "if"
                return f"{parts[0]}, and {when} that succeeds, {parts[1]}, and otherwise {parts[2]}"
            case trees.Retry(times=times):
                return f"{parts[0]}, with up to {times} tries"
            case trees.Repeat(times=times):
                often = "without end" if trees.is_endless(node) else f"{times} times"
                return f"{parts[0]}, {f'again until {test}' if test else often}"
            case trees.Timed(seconds=seconds):
                limit = "for" if isinstance(node, trees.For) else "within"
                return f"{parts[0]}, {limit} {self._value(seconds, bound)} s"
            case trees.Iteration(variable=variable, kind=kind):
                inner = {**bound, variable: f"that {spoken(kind)}"}
                is_free = node.filter == conditions.Constant(True)
                where = "" if is_free else f" such that {self.condition(node.filter, inner)}"
                many = "each" if isinstance(node, trees.Each) else "one"
                return f"for {many} {spoken(kind)}{where}, {self._part(node.template, inner)}"
            case trees.Subtree(tree=name, args=args):
                return f"run {spoken(name)}{self._with(args, bound)}"
        return f"fail if it can {parts[0]}"

    def condition(self, condition: Condition, bound: _Bound) -> str:
        """Return a statement that says what the condition does."""
        match condition:
            case Atom():
                return self._fact(condition, bound)
            case conditions.Not(Atom() as atom):
                denied, found = re.subn(
                    r"\b(is|are|has)\b", r"\1 not", self._fact(atom, bound), count=1
                )
                return denied if found else f"it is not so that {denied}"
            case conditions.Not(operand):
                return f"it is not so that {self._clause(operand, bound)}"
            case conditions.Known(operand):
                return f"the robot knows whether {self._clause(operand, bound)}"
            case conditions.Junction(word, parts):
                return f" {word} ".join(self._clause(part, bound) for part in parts)
            case conditions.Compare(left, sign, right):
                return f"{self._value(left, bound)} is {_SIGNS[sign]} {self._value(right, bound)}"
            case conditions.Member(term, things):
                return f"{self._term(term, bound)} is {self._some('any', things, bound)}"
            case conditions.Quantified():
                return self._quantified(condition, bound)
        return "nothing more is needed" if condition == conditions.Constant(True) else "never"

    def _part(self, node: Node, bound: _Bound) -> str:
        is_compound = len(node.children) > 1 and node.condition is None
        return f"({self.node(node, bound)})" if is_compound else self.node(node, bound)

    def _clause(self, condition: Condition, bound: _Bound) -> str:
        text = self.condition(condition, bound)
        return f"({text})" if isinstance(condition, conditions.Junction) else text

    def _quantified(self, condition: conditions.Quantified, bound: _Bound) -> str:
        """Say "each drink is at the table" if that is clear, and else name the things first."""
        amount = condition.word
        if condition.comparison:
            amount = f"{_SIGNS[condition.comparison[0]]} {condition.comparison[1]}"
        first, *others = condition.binders
        is_simple = isinstance(condition.body, Atom) and not (others or first.filters)
        if is_simple:
            words = self._some(amount, first.range, bound)
            return self.condition(condition.body, {**bound, first.variable: words})
        openings = []
        for binder in condition.binders:
            if condition.word == "any" and (superlative := _superlative(binder)):
                bound = {**bound, binder.variable: superlative}
                continue
            bound = {**bound, binder.variable: _back_reference(binder, bound)}
            tests = [self._clause(test, bound) for test in binder.filters]
            where = f" such that {' and '.join(tests)}" if tests else ""
            openings.append(f"for {self._some(amount, binder.range, bound)}{where}")
        return ", ".join([*openings, self._clause(condition.body, bound)])

    def _some(self, amount: str, things: conditions.Range, bound: _Bound) -> str:
        if isinstance(things, str):
            words = {"all": "every", "any": "some"}.get(amount, f"{amount} of the kind")
            return f"{words} {spoken(things)}"
        names = [self._term(thing, bound) for thing in things[:_MAX_LISTED]]
        names += [f"{len(things) - _MAX_LISTED} more"] if things[_MAX_LISTED:] else []
        if len(names) == 1 and amount in ("all", "any"):
            return names[0]
        words = {"all": "each", "any": "one"}.get(amount, amount)
        return f"{words} of {in_words(names or ['no things'])}"

    def _fact(self, atom: Atom, bound: _Bound) -> str:
        """Fill in the predicate's description if it names its parameters, or else use its name."""
        terms = [self._term(arg, bound) for arg in atom.args]
        if not (predicate := self._domain.predicates.get(atom.predicate)):
            return self._value(atom, bound)
        name, words = spoken(atom.predicate), dict(zip(predicate.params, terms, strict=True))
        if not words:
            return predicate.description or f"the robot is {name}"
        slots = rf"\bthe ({'|'.join(words)})\b" + (r"|^it\b|\bit$" if len(words) == 1 else "")
        description = re.sub(r"\bthere$", "at it", predicate.description)
        text, filled = re.subn(slots, lambda m: words[m[1] or next(iter(words))], description)
        # One with a comma lists cases, such as "on or in the place, or with the person".
        if text and filled == len(words) and "," not in predicate.description:
            return text
        subject, *objects = terms
        return f"{subject} is {name}" + (f" {in_words(objects)}" if objects else "")

    def _step(self, name: str, args: Mapping[str, Any], bound: _Bound) -> str:
        text = self._domain.skills[name].description or spoken(name)
        others = {key: value for key, value in args.items() if f"{{{key}}}" not in text}
        text = re.sub(r"\{(\w+)\}", lambda m: self._value(args.get(m[1], m[1]), bound), text)
        return text + self._with(others, bound)

    def _with(self, args: Mapping[str, Any], bound: _Bound) -> str:
        given = [f"{spoken(key)} {self._value(value, bound)}" for key, value in args.items()]
        return f" with {in_words(given)}" if given else ""

    def _value(self, value: Any, bound: _Bound) -> str:
        match value:
            case Atom(name, args):
                about = f" of {in_words(self._terms(args, bound))}" if args else ""
                return f"the {spoken(name)}{about}"
            case Variable() | str() if isinstance(value, Variable) or value in self._scene.things:
                return self._term(value, bound)
        return f"{value:g}" if isinstance(value, float) else format_value(value)

    def _terms(self, terms: Iterable[Term], bound: _Bound) -> list[str]:
        return [self._term(term, bound) for term in terms]

    def _term(self, term: Term, bound: _Bound) -> str:
        if isinstance(term, Variable):
            return bound.get(term.name, spoken(term.name))
        return named(term, self._scene)


def _superlative(binder: Binder) -> str | None:
    """Return "the cup with the least weight" for the loop that min(cup, key=weight) becomes."""
    match binder:
        case Binder(
            name,
            str(kind),
            [conditions.Quantified("all", conditions.Compare(Atom(key)) as test, [rivals])],
        ):
            own, other = (Atom(key, (Variable(x),)) for x in (name, rivals.variable))
            is_another = conditions.Not(conditions.Member(other.args[0], own.args))
            is_among_all = rivals == Binder(rivals.variable, kind, (is_another,))
            for word, more, less in (("most", own, other), ("least", other, own)):
                if is_among_all and test == conditions.Compare(more, ">", less):
                    return f"the {spoken(kind)} with the {word} {spoken(key)}"
    return None


def _back_reference(binder: Binder, bound: _Bound) -> str:
    noun = spoken(binder.range) if isinstance(binder.range, str) else "one"
    return f"the other {noun}" if f"that {noun}" in bound.values() else f"that {noun}"


def _is_plain(node: Node) -> bool:
    return isinstance(node, trees.Sequence) and not node.reactive
