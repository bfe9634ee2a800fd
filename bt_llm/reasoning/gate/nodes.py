"""What each type of node does in one simulated tick. These rules mirror `bt_llm.runtime.nodes`.

To add a type of node, register one function for it; `_invert` and `_guard` are short examples.
It takes the `node`, the `tick`, `running` (what it returned on the last tick, or None at its start)
and the `scope`, and returns None for success, a `Failure` or a `Running`. In it:

- Tick a child with `_child`, passing the child's own last `Running`. Keep that, and any other
  state, with `_remember`. Call `tick.halt` on a running child that you give up.
- Test the node's condition with `tick.check`, or any formula with `tick.value`.
- Call `tick.choose` wherever a run could go more than one way. The gate tries every option.
- Set `handled` in a child's scope if its failure leads on to other steps.

tests/reasoning/test_conformance.py compares these rules with the runtime on random trees.
"""

from functools import singledispatch
from itertools import combinations

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Condition
from bt_llm.language.trees import Node
from bt_llm.reasoning.expansion import discovery, turns
from bt_llm.reasoning.expansion.commitments import effects_of
from bt_llm.reasoning.expansion.expander import unknowns
from bt_llm.reasoning.expansion.stored_steps import is_engine_written, process_for
from bt_llm.reasoning.gate.tick import (
    ANY_TIME,
    CLEAN_UP_DUE,
    Hazard,
    NodeResult,
    Running,
    Scope,
    Tick,
)
from bt_llm.reasoning.state import failures, travel
from bt_llm.reasoning.state.actions import Action, Wait
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.reasoning.state.outside_changes import make_true

_SENSED_FACTS_TRIED = 6  # both ways, before a goal is expanded


def simulate(node: Node, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Tick any node by the rule for its type, and record the goals that it reached or gave up."""
    outcome = _rule(node, tick, running, scope)
    if outcome is None and scope.lineage is not None and trees.awaits_its_condition(node):
        assert node.condition is not None
        tick.commitments.add(node.condition, scope.lineage, is_binding=False)
    if not isinstance(outcome, Failure):
        return outcome
    if node.children or isinstance(node, trees.Iteration):
        tick.commitments.release(node)
    return outcome if outcome.where else outcome._replace(where=node.where)


def _child(node: Node, index: int, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    return simulate(node.children[index], tick, running, scope.below(node, index))


def _remember(child: NodeResult, *more: object) -> NodeResult:
    """Return the child's result if it has ended, or a `Running` with the memory (child, *more)."""
    return Running((child, *more), child.actions) if isinstance(child, Running) else child


@singledispatch
def _rule(node: Node, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    raise NotImplementedError(f"the gate cannot simulate {trees.keyword(node)}")


@_rule.register
def _check(node: trees.Check, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    return tick.check(node)


@_rule.register
def _invert(node: trees.Invert, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Swap the child's success and failure."""
    outcome = _child(node, 0, tick, running, scope._replace(handled=True))
    return outcome if isinstance(outcome, Running) else failures.inverted(outcome)


@_rule.register
def _guard(node: trees.Guard, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Tick the child while the condition is true; else halt it and fail."""
    if failure := tick.check(node):
        tick.halt(running)
        return failure
    return _child(node, 0, tick, running, scope._replace(guards=(*scope.guards, node.condition)))


@_rule.register
def _do(node: trees.Do, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Get ready on the first tick, start the action on a later one, and end it on the next."""
    action = tick.simulation.scene.action(node.skill, node.args)
    started = running and running.actions and not scope.resumed
    if started and scope.parallel and tick.choose(2):  # another branch may end first
        return running
    if not started and not tick.decide(action.precondition):
        return failures.unmet_precondition(action, tick.belief)
    # A run holds back an action that clashes with one under way. The gate starts both, so that it
    # finds the clash and refutes the tree.
    if tick.belief.value(action.precondition) is False:
        unmet = failures.unmet_precondition(action, tick.belief)
        raise Hazard(node, f"{unmet.message} once a parallel branch has acted")
    if breach := tick.simulation.broken_rule(action, tick.belief):
        raise Hazard(node, breach.message)
    if not started and (failure := travel.no_route(action, tick.simulation.scene, tick.belief)):
        if failure.unknown:
            tick.depends_on(f"the doors on the way of {action}", incomplete=True)
        return failure
    if started:
        return _end_action(action, tick, scope)
    return tick.start(action) if running and tick.settled else Running()


def _end_action(action: Action, tick: Tick, scope: Scope) -> Failure | None:
    tick.settled = False
    if tick.fails(scope):
        codes = ["", *action.skill.failures, "error"]  # the first is a failure that changes nothing
        if code := codes[tick.choose(len(codes))]:
            tick.belief = action.failed(tick.belief, code)
        return Failure("error" if code == "error" else "fault", f"{action} fails")
    for case in action.effects:
        tick.value(case.when)
    if scope.lineage is not None:
        tick.commitments.add_effects(effects_of(action, tick.belief), scope.lineage)
    tick.belief = action.changed(tick.belief)
    for case in action.senses:
        if tick.value(case.when):
            tick.belief = action.sensed(case, tick.belief)
    return None


@_rule.register
def _achieve(node: trees.Achieve, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Succeed if the goal holds; else tick its steps, and check the goal after them."""
    if running and not (scope.resumed and is_engine_written(node.how)):
        inner, how = running.memory
    else:
        inner, how = None, _steps_for(node, tick, scope)
    outcome: NodeResult = how
    if isinstance(how, Node):
        is_subgoal = scope.is_subgoal or is_engine_written(node.how)
        outcome = simulate(how, tick, inner, scope._replace(lineage=None, is_subgoal=is_subgoal))
        outcome = _remember(outcome, how) or tick.check(node)
    if outcome is None and scope.lineage is not None:
        tick.commitments.add(node.condition, scope.lineage, is_binding=not node.restores_condition)
    return outcome


def _steps_for(node: trees.Achieve, tick: Tick, scope: Scope) -> Node | Failure | None:
    """Return the steps for a goal, or a failure if there are none, or None if it holds."""
    for kind in discovery.may_matter(node.condition, tick.simulation.scene, tick.belief):
        tick.depends_on(f"which things of the kind {kind} turn up", incomplete=True)
    if tick.value(goal := tick.formula(node.condition)):
        return None
    if not is_engine_written(node.how):
        return node.how
    # A run will expand with these facts in hand, and its steps may differ with each.
    for fact in sorted(tick.belief.sensed)[:_SENSED_FACTS_TRIED]:
        tick.value(Literal(fact, True))
    if tick.belief.sensed:
        tick.depends_on(*sorted(tick.belief.sensed), incomplete=True)
    if scope.is_subgoal and not (scope.parallel or tick.simulation.has_branched):
        return node.how
    while not tick.belief.holds(goal):
        if isinstance(how := tick.expand(node, scope), Node):
            return how
        if how.blockers:
            tick.depends_on(*unknowns(how.blockers, tick.belief), incomplete=True)
        if not how.blockers or not tick.choose(2):
            return how.failure
        tick.belief = tick.belief.learn(how.blockers[:1])  # a guess, to check the later steps
    return None


@_rule.register
def _series(node: trees.Series, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Tick the children in order, until one fails (`sequence`) or succeeds (`fallback`)."""
    # `attempts` has a child's index once for each time that it ran and then failed.
    inner, current, attempts, unknown = running.memory if running else (None, 0, (), False)
    is_fallback = isinstance(node, trees.Fallback)
    unknown = unknown and not node.reactive
    outcome = None
    for index in range(0 if node.reactive else current, len(node.children)):
        if attempts.count(index) >= failures.REACTIVE_ATTEMPTS:
            continue
        resumed, inner = (inner, None) if index == current else (None, inner)
        is_handled = is_fallback and index < len(node.children) - 1
        child_scope = scope._replace(handled=True) if is_handled else scope
        outcome = _child(node, index, tick, resumed, child_scope)
        if isinstance(outcome, Running) or (outcome is None) == is_fallback:
            tick.halt(inner)  # a later child, which this one has pre-empted
            return _remember(outcome, index, attempts, unknown)
        if outcome:
            unknown |= outcome.unknown
            if resumed and node.reactive:
                attempts += (index,)
    return outcome._replace(unknown=unknown) if isinstance(outcome, Failure) else None


@_rule.register
def _parallel(
    node: trees.Parallel, tick: Tick, running: Running | None, scope: Scope
) -> NodeResult:
    """Succeed once `need` children have, fail once that is out of reach, and halt the rest."""
    scope = scope._replace(parallel=True, handled=scope.handled or node.spare > 0)
    outcomes: list[NodeResult] = list(
        running.memory if running else [Running()] * len(node.children)
    )
    result = None
    for index, before in enumerate(outcomes):
        if isinstance(before, Running):
            outcomes[index] = _child(node, index, tick, running and before, scope)
            if result is None and not isinstance(outcomes[index], Running):
                failed = sum(isinstance(outcome, Failure) for outcome in outcomes)
                result = node.result(outcomes.count(None), failed)
    actions = tuple(a for o in outcomes if isinstance(o, Running) for a in o.actions)
    for one, other in combinations(actions, 2):
        if shared := one.skill.resources & other.skill.resources:
            raise Hazard(node, f"{one} and {other} would use the {min(shared)} at once")
    progress = Running(tuple(outcomes), actions)
    if result is None:
        return progress
    tick.halt(progress)
    return None if result else failures.combined([x for x in outcomes if isinstance(x, Failure)])


@_rule.register
def _branch(node: trees.Branch, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Tick the test, and then the child that its result selects."""
    inner, current = running.memory if running else (None, 0)
    if node.reactive or current == 0:
        test = _child(node, 0, tick, None if current else inner, scope._replace(handled=True))
        is_open = isinstance(test, Running) or (test and failures.is_inconclusive(test))
        chosen = 0 if is_open else 2 if test else 1
        if chosen != current:
            tick.halt(inner if current else None)
            inner, current = None, chosen
        if is_open:
            return _remember(test, 0)
    return _remember(_child(node, current, tick, inner, scope), current)


@_rule.register
def _loop(node: trees.Loop, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Tick the child again after a failure (`retry`) or after a success (`repeat`)."""
    inner, lap = running.memory if running else (None, 1)
    is_retry, until = isinstance(node, trees.Retry), node.condition
    if until and not inner:
        tick.waits_for(until)
        if tick.value(tick.formula(until)) or (running and _comes_true(until, tick)):
            return None
        if lap > node.times:
            return tick.check(node)
    if is_retry and lap < node.times:
        scope = scope._replace(handled=True)
    outcome = _child(node, 0, tick, inner, scope)
    again = (lap < node.times or until) and (outcome is not None) == is_retry
    if isinstance(outcome, Running) or not again:
        return _remember(outcome, lap)
    if not trees.is_endless(node):
        return Running((None, lap + 1))
    tick.seconds += ANY_TIME
    tick.has_lapped |= not (scope.timed or until)
    tick.starts_over = True
    return Running((None, lap))


@_rule.register
def _pause(node: trees.Pause, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Succeed on the second tick or, below a parallel, on any later one."""
    if not running:
        tick.seconds += node.seconds
    return Running() if not running or (scope.parallel and tick.choose(2)) else None


@_rule.register
def _wait(node: trees.Wait, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Succeed once the condition is true, by a delayed effect or else by an outside change."""
    formula = tick.formula(node.condition)
    if not tick.belief.holds(formula) and (process := process_for(formula, tick.belief)):
        if not running:
            tick.seconds += process.seconds
        if not running or (scope.parallel and tick.choose(2)):
            return Running()
        tick.belief = Wait.of(process).after_success(tick.belief)
    if tick.value(formula) or (running and _comes_true(node.condition, tick)):
        return None
    if not running:
        tick.seconds += ANY_TIME
    return Running()


def _comes_true(condition: Condition, tick: Tick) -> bool:
    """Choose whether an outside change makes the condition true now."""
    formula = tick.formula(condition)
    if not tick.choose(2) or not (after := make_true(formula, tick.belief)).holds(formula):
        return False
    tick.waits_for(condition)
    tick.belief, tick.starts_over = after, True
    return True


@_rule.register
def _interrupt(
    node: trees.Interrupt, tick: Tick, running: Running | None, scope: Scope
) -> NodeResult:
    """Tick the child. Whenever the condition becomes true, suspend it and tick the handler."""
    inner, handling, was_true = running.memory if running else (None, None, False)
    formula = tick.formula(node.condition)
    tick.waits_for(node.condition)
    is_true = bool(tick.value(formula))
    if not (is_true or handling) and running and tick.choose(2, is_fault=True):
        tick.belief, tick.starts_over, was_true = make_true(formula, tick.belief), True, False
        is_true = tick.belief.holds(formula)
    if handling or (is_true and not was_true):
        if not handling:
            tick.stop_actions(inner)
        outcome = _child(node, 1, tick, handling, scope)
        if isinstance(outcome, Running):
            return Running((inner, outcome, is_true), outcome.actions)
        if outcome:
            tick.halt(inner and inner._replace(actions=()))  # its actions have stopped already
            return outcome
        scope, is_true = scope._replace(resumed=True), bool(tick.value(formula))
    return _remember(_child(node, 0, tick, inner, scope), None, is_true)


@_rule.register
def _finally(node: trees.Finally, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Tick the child, then the clean-up, and give the child's result."""
    result: NodeResult
    inner, has_ended, result, _ = running.memory if running else (None, False, None, None)
    if not has_ended:
        result = _child(node, 0, tick, inner, scope._replace(handled=True))
        if isinstance(result, Running):
            return _remember(result, False, None, CLEAN_UP_DUE)
        inner = None
    outcome = _child(node, 1, tick, inner, scope._replace(handled=False))
    if isinstance(outcome, Running):
        return _remember(outcome, True, result, CLEAN_UP_DUE)
    if outcome:
        tick.note(f"a clean-up may fail: {outcome.message}")
    return result


@_rule.register
def _over(node: trees.Iteration, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Tick a child for each thing in turn, until one fails (`each`) or succeeds (`choose`)."""
    inner, taken, child, last = running.memory if running else (None, node.taken, None, None)
    is_choice, scene = isinstance(node, trees.Choose), tick.simulation.scene
    if discovery.open_kinds(turns.none_is_left(node, taken), scene):
        tick.depends_on(f"which things of the kind {node.kind} turn up", incomplete=True)
    while not child:
        thing, unsure = turns.next_thing(node, taken, scene, tick.decide)
        if thing is None:
            return turns.ending(node, unsure, last)
        taken |= {thing}
        try:
            child = node.bind(thing, scene.vocabulary)
        except InvalidInputError as error:
            return failures.child_does_not_fit(thing, error)
        child = None if _is_forbidden(child, tick, is_choice) else child
    scope = scope.below(node, 0)._replace(handled=scope.handled or is_choice)
    outcome = simulate(child, tick, inner, scope)
    if isinstance(outcome, Running):
        return _remember(outcome, taken, child, last)
    if is_choice != bool(outcome) and not (outcome and _is_forbidden(child, tick, is_choice)):
        return outcome
    last = outcome and turns.with_earlier(outcome, last)
    if is_choice and (later := turns.next_thing(node, taken, scene, tick.decide))[0] is None:
        return turns.ending(node, later[1], last)
    return Running((None, taken, None, last))


def _is_forbidden(child: Node, tick: Tick, is_choice: bool) -> bool:
    """Return whether the task's rules put a goal of the child out of reach, so it is skipped."""
    goal = turns.forbidden_goal(child, tick.simulation.scene, tick.simulation.expander, tick.belief)
    if goal and not is_choice:
        tick.note(f"to keep its rules, it will leave undone {goal}")
    return bool(goal)


@_rule.register
def _timeout(node: trees.Timeout, tick: Tick, running: Running | None, scope: Scope) -> NodeResult:
    """Tick the child. Time may be up once its steps' usual durations add up to the limit."""
    inner, elapsed = running.memory if running else (None, 0)
    is_due = elapsed >= node.seconds
    if is_due and not isinstance(node, trees.For):
        tick.depends_on(f"whether its steps take under {node.seconds:g} s")
    if tick.choose(2) if is_due else inner and inner.actions and tick.fails(scope):
        tick.halt(inner)
        return failures.timed_out(node)
    elapsed -= tick.seconds
    outcome = _child(node, 0, tick, inner, scope._replace(timed=True))
    return _remember(outcome, min(elapsed + tick.seconds, node.seconds))
