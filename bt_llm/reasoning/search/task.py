"""A planning task: the start, the goal, and the actions that were picked for it, compiled."""

from collections.abc import Iterable, Iterator

from bt_llm.language.conditions.facts import POSITION, Comparison, Fact, Reading, sources_of
from bt_llm.reasoning.search.effort import Effort
from bt_llm.reasoning.search.operators import Effects, Operator, RunningProcess
from bt_llm.reasoning.search.relevance import Relevance
from bt_llm.reasoning.search.states import ALWAYS, NEVER, Encoding, State, Test
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.formulas import (
    TRUE,
    Formula,
    Literal,
    Process,
    conjuncts,
    negate,
)

PENALTY = 1e7  # outweighs any real cost


class Task:
    """All that the search needs, in the form in which it is quick."""

    def __init__(self, goal: Formula, relevance: Relevance, effort: Effort) -> None:
        self.relevance, belief = relevance, relevance.belief
        started = (each for action in relevance.actions for each in action.processes)
        processes = list(dict.fromkeys([*sorted(belief.pending), *started]))
        facts, readings = _changing(relevance, processes)
        self.code = code = Encoding(belief, facts, readings)
        self.start = code.start
        self.goal = code.test(goal)
        self.parts: dict[Test, Formula] = {code.test(part): part for part in conjuncts(goal)}
        self.parts.pop(ALWAYS, None)
        running = [_compiled(process, code) for process in processes]
        self.operators: list[Operator] = []
        for action, rule_parts in relevance.actions.items():
            effort.check()
            if code.test(action.needs) is not NEVER:
                self.operators.append(Operator(action, code, rule_parts, running))
        asked_for = set(conjuncts(goal))
        for operator in self.operators:
            if operator.action.is_last_resort and asked_for.isdisjoint(operator.action.outcomes):
                operator.penalty = PENALTY
        self.operators.sort(key=lambda operator: operator.penalty)

    def end_of(self, plan: Iterable[Operator], start: State) -> State | None:
        """Return the state after a plan, or None if one of its operators may not run."""
        state: State | None = start
        for operator in plan:
            state = state and operator.after(state)
        return state


def _changing(relevance: Relevance, processes: list[Process]) -> tuple[list[Fact], list[Reading]]:
    """Return the facts and readings that some action changes, and that anything looks at."""
    belief, mentioned, actions = relevance.belief, relevance.mentioned, relevance.actions
    exclusion = belief.exclusion
    effects = [effect for action in actions for effect in action.outcomes]
    effects += (effect for process in processes for effect in process.effects)
    senses = [effect for action in actions for case in action.senses for effect in case.literals]
    changed = dict.fromkeys(fact for fact, _ in (*effects, *senses))
    groups = (exclusion.groups_of(fact) for fact, value in effects if value and type(fact) is Fact)
    for group in dict.fromkeys(group for each in groups for group in each):
        changed.update(dict.fromkeys(sorted(group & belief.true | group & belief.unknown)))
    facts = [
        fact
        for fact in changed
        if type(fact) is Fact and ((fact, True) in mentioned or (fact, False) in mentioned)
    ]
    assigned = [fact.left if isinstance(fact, Comparison) else fact for fact in changed]
    assigned += [POSITION] if not exclusion.positions.isdisjoint(changed) else []
    looked_at = set(_sources(mentioned, effects, actions)) if len(facts) < len(assigned) else set()
    readings = [each for each in assigned if isinstance(each, Reading) and each in looked_at]
    return [*facts, *processes], list(dict.fromkeys(readings))


def _sources(
    mentioned: Iterable[Literal], effects: Iterable[Literal], actions: Iterable[Action]
) -> Iterator[Reading]:
    for fact, _ in mentioned:
        if type(fact) is not Fact and isinstance(fact, Comparison | Reading):
            yield from fact.sources
    for fact, _ in effects:
        if isinstance(fact, Comparison):
            yield from sources_of(fact.right)
    for action in actions:
        yield from sources_of(action.duration)


def _compiled(process: Process, code: Encoding) -> RunningProcess:
    tests = code.test(process.when), code.test(negate(process.when))
    effects = Effects([(TRUE, process.effects)], code)
    return RunningProcess(process, code.bit(Literal(process, True)), *tests, effects)
