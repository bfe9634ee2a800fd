"""What LLM-POP's planner and evaluator are told, and the shapes of their replies."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bt_llm.language.conditions.facts import Comparison, is_plain_fact
from bt_llm.language.conditions.readings import Pose
from bt_llm.language.domains import Domain
from bt_llm.llm.model import Message
from bt_llm.planners.baselines.demonstrations import Demonstration, comparisons, demonstrations
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.patterns import call_pattern
from bt_llm.planners.chat.reply_schema import TEXT, Schema, array_of, enum, matching, record
from bt_llm.planners.rounds import Attempt
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import skill_failure, unmet_precondition
from bt_llm.reasoning.state.formulas import literals
from bt_llm.reasoning.state.scene import Scene

MAX_ACTIONS = 12  # in one round
FINDINGS = {"unknown": "Still unknown", "implied": "The results imply", "wrong": "Went wrong"}
EVALUATION_SCHEMA = record(**dict.fromkeys(FINDINGS, TEXT))

_EXAMPLES = 4
_NOTHING = "nothing"
_NOT_DONE = "The task is not done yet."
_PLANNER = """\
You plan for a robot that does not know everything. {description} Its actions:
{skills}
Reply in JSON: {{"explanation": TEXT, "actions": [ACTION, ...]}}. The robot runs the actions, and \
you hear the results. If the task turns on something unknown, first give only the actions that \
find it out. If something goes wrong, give the actions that are still needed. "actions" is "done" \
once the task is done, and "give up" only if it cannot be.
"""
_EVALUATOR = """\
You evaluate what a robot has done for a task. {description} Its actions:
{skills}
Reply in JSON: {{"unknown": TEXT, "implied": TEXT, "wrong": TEXT}}: what the task needs that is \
still unknown, what the results imply for the task, and which action went wrong and why.
"""


def planner_schema(scene: Scene) -> Schema:
    """Return the schema of the planner's reply."""
    calls = array_of(matching(call_pattern(scene)), minItems=1, maxItems=MAX_ACTIONS)
    return record(explanation=TEXT, actions={"anyOf": [calls, enum(["done", "give up"])]})


def preambles(scene: Scene, *, has_evaluator: bool) -> list[tuple[Message, ...]]:
    """Return the system message and the examples of the planner, and those of the evaluator."""
    domain = scene.domain
    _, start = prompt.example_scene(domain)
    planning: list[tuple[str, dict[str, Any]]] = []
    evaluating: list[tuple[str, dict[str, Any]]] = []
    examples = demonstrations(scene, _EXAMPLES, measuring=True)
    failing = next((each for each in examples if _failed_round(each, start)), None)
    for example in examples:
        heard = task = task_text(example.instruction, example.facts)
        belief = start
        failed = _failed_round(example, start) if example is failing else None
        for explanation, planned, attempts, after, findings in _rounds(example, failed):
            planning.append((heard, {"explanation": explanation, "actions": _calls(planned)}))
            results = results_text(attempts, belief, after)
            evaluating.append((task + results, findings))
            heard = results + findings_text(findings) if has_evaluator else results
            task, belief = "", after
        planning.append((heard, {"explanation": "The task is done.", "actions": "done"}))
    evaluating += list(_rejections(examples, start))[:1]
    return [
        (_system(job, domain), *prompt.example_messages(domain, turns))
        for job, turns in ((_PLANNER, planning), (_EVALUATOR, evaluating))
    ]


def task_text(instruction: str, facts: str) -> str:
    """Return the lines that give the instruction."""
    return f"Task: {instruction}\nKnown: {facts}\n"


def example_text(example: Demonstration | None) -> str:
    """Return an example that is near the task, to stand just before it."""
    if not example:
        return ""
    task = task_text(example.instruction, example.facts)
    return f"An example from elsewhere:\n{task}Actions: {json.dumps(_calls(example.attempts))}\n\n"


def _calls(attempts: Iterable[Attempt]) -> list[str]:
    return [str(attempt.action).replace('"', "'") for attempt in attempts]


def results_text(attempts: Iterable[Attempt], before: Belief, after: Belief) -> str:
    """Describe how each action of a round ended, and which facts have changed."""
    lines = ["Results:"]
    for action, reported, failure in attempts:
        readings = (_reading(fact) for fact, _ in reported if isinstance(fact, Comparison))
        lines.append(", ".join([f"{action}: {failure or 'ok'}", *readings]))
    news = [*map(str, sorted(filter(is_plain_fact, after.true - before.true)))]
    gone = (fact for fact in before.true - after.true - after.unknown if is_plain_fact(fact))
    news += [
        f"not {fact}" for fact in sorted(gone) if after.true.isdisjoint(after.excluded_by(fact))
    ]
    return "\n".join([*lines, f"Changed: {', '.join(news) or _NOTHING}\n"])


def rejection_text(cause: str) -> str:
    """Return what the planner hears when the gate has refuted its actions."""
    return f"The robot did none of it, because {cause}\n"


def findings_text(findings: Mapping[str, Any]) -> str:
    """Return the evaluator's findings as the planner hears them."""
    return "".join(f"{title}: {findings[key]}\n" for key, title in FINDINGS.items())


class _Round(NamedTuple):
    """One round of an example: what is planned, what is run, and what the evaluator finds."""

    explanation: str
    planned: Sequence[Attempt]
    attempts: Sequence[Attempt]
    after: Belief
    findings: dict[str, Any]


def _rounds(example: Demonstration, failed: _Round | None) -> Iterator[_Round]:
    explanation = example.restatement
    if example.measuring:
        after, tests = example.measuring[-1].after, comparisons(example)
        readings = ", ".join(dict.fromkeys(str(r) for test in tests for r in test.readings))
        learnt = next(str(test) for test in tests if test.test(after.readings))
        steps = [attempt for stage in example.measuring for attempt in stage.attempts]
        findings = _findings(f"{learnt}. {_NOT_DONE}")
        yield _Round(f"The task turns on {readings}. Measure first.", steps, steps, after, findings)
        explanation = f"{learnt}. {explanation}"
    after = example.stages[-1].after
    wanted = (each for goal in example.goals for each in literals(goal) if is_plain_fact(each.fact))
    reached = ", ".join(dict.fromkeys(map(str, filter(after.holds, wanted))))
    steps = [attempt for stage in example.stages for attempt in stage.attempts]
    if failed:
        yield failed
        steps = steps[len(failed.attempts) - 1 :]
        explanation = f"{steps[0].action} failed. Try it again, and go on."
    findings = _findings(f"{reached}. The task is done.".lstrip(". "))
    yield _Round(explanation, steps, steps, after, findings)


def _failed_round(example: Demonstration, belief: Belief) -> _Round | None:
    """Return a first round that a failure cuts short. Shown none, a model gives up at once."""
    steps = example.attempts
    for index, action in enumerate(step.action for step in steps if not example.measuring):
        for code in (code for code, each in action.skill.failures.items() if each.retry == "now"):
            failure = skill_failure(action, code, "")
            attempts = [*steps[:index], Attempt(action, (), failure)]
            findings = _findings(_NOT_DONE, failure.message)
            after = action.failed(belief, code)
            return _Round(example.restatement, steps, attempts, after, findings)
        belief = action.after_success(belief)
    return None


def _rejections(
    examples: list[Demonstration], start: Belief
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield examples for the evaluator in which a step comes too early."""
    for example in examples:
        for action in (attempt.action for attempt in example.attempts[1:2]):
            if not start.holds(action.precondition):
                cause = unmet_precondition(action, start).message
                wrong = f"{action} came too early. {example.attempts[0].action} must come first."
                heard = task_text(example.instruction, example.facts) + rejection_text(cause)
                yield heard, _findings(_NOT_DONE, wrong)


def _findings(implied: str, wrong: str = _NOTHING) -> dict[str, Any]:
    return {"unknown": _NOTHING, "implied": implied, "wrong": wrong}


def _system(job: str, domain: Domain) -> Message:
    text = job.format(description=domain.description, skills=prompt.skills_text(domain))
    return Message(role="system", content=text)


def _reading(fact: Comparison) -> str:
    if not isinstance(fact.right, Pose):
        return str(fact)
    return f"{fact.left} == {json.dumps([round(metres, 2) for metres in fact.right.position])}"
