"""The texts and messages of prompts. All derive from the domain, the library and the scene."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import islice
from typing import Any

from bt_llm.language.conditions import conjunction
from bt_llm.language.conditions.facts import Fact, is_plain_fact
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.conditions.readings import Quantity, format_value
from bt_llm.language.conditions.vocabulary import Parameters
from bt_llm.language.domains import Domain, Example, Skill
from bt_llm.language.trees import Tree
from bt_llm.language.trees.library import Library
from bt_llm.llm.model import Message
from bt_llm.planners.chat.extremes import rankable_quantities
from bt_llm.planners.interface import PastTask
from bt_llm.reasoning.expansion.expander import Expander
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.reasoning.state.scene import Scene

JUST_DONE = "Just done:"

_FORMAT = """
Facts:
{predicates}
A condition joins facts with and, or, not. Over a kind of thing it is any(FACT for x in KIND), \
all(FACT for x in KIND) or count(FACT for x in KIND) >= N.

A NODE is one of:
{{"achieve": CONDITION}} make it true; this is nearly always all you need
{{"sequence": [NODE, ...]}} one after the other
{{"fallback": [NODE, ...]}} try the first, and only if it fails{codes} the next
{{"stop_if": CONDITION, "child": NODE}} stop the child if the condition turns true
{{"check": CONDITION}} fail unless it is true already
{{"retry": N, "child": NODE}}, {{"repeat": N, "child": NODE}}, \
{{"timeout": SECONDS, "child": NODE}}\
"""

TASK_NODES = """
{"if": CONDITION, "then": NODE, "else": NODE} by how things are now
{"repeat": "forever", "child": NODE}, {"wait": SECONDS}, {"wait": CONDITION}
{"for": SECONDS, "child": NODE} go on with an endless child for that long
{"interrupt": CONDITION, "handler": NODE, "child": NODE} whenever it turns true, pause the child \
for the handler
{"finally": NODE, "child": NODE} clean up after the child, even if that fails
{"each": "x", "in": KIND, "child": NODE} for every such thing; with "choose", until one succeeds
{"never": CONDITION, "child": NODE} around the whole plan, for what is forbidden\
"""

_EXTREMES = """
In a goal, min(KIND, key=K) and max(KIND, key=K) name the thing with the least and the most, \
where K is {keys}. The robot measures what it needs to.\
"""

_SKILLS = '\n{"do": SKILL, "args": {...}} one step, of:\n'

_SUBTREES = 'In the next scene, a NODE may be {"subtree": NAME, "args": {...}}, a routine, of:'


def example_tasks(domain: Domain) -> list[tuple[str, dict[str, Any]]]:
    """Return the domain's example tasks as questions with answers, and one that undoes a task."""
    tasks = [(question(task.instruction), answer(task)) for task in domain.examples.tasks]
    return [*tasks, *islice(_undo_examples(domain), 1)]


def system(job: str, domain: Domain, more_nodes: str = "", skills: str = "") -> Message:
    """Return the system message. Without `skills`, it lists those that no goal can ask for."""
    predicates, codes = predicates_text(domain), failure_codes_text(domain)
    text = job.format(description=domain.description)
    text += _FORMAT.format(predicates=predicates, codes=codes) + more_nodes
    if keys := rankable_quantities(domain):
        text += _EXTREMES.format(keys=" or ".join(keys))
    skills = skills or "\n".join(
        f"{signature(name, params)} {domain.skills[name].description}".strip()
        for name, params in direct_skills(domain).items()
    )
    if skills:
        text += _SKILLS + skills
    return Message(role="system", content=text)


def failure_codes_text(domain: Domain) -> str:
    """Return the domain's failure codes in brackets, if it has any."""
    return f" ({', '.join(domain.failure_codes)})" if domain.failure_codes else ""


def subtrees_text(subtrees: Mapping[str, Tree]) -> str:
    """Offer these subtrees as nodes, if there are any."""
    return "\n".join([_SUBTREES, *subtree_lines(subtrees), "\n"]) if subtrees else ""


def subtree_lines(subtrees: Mapping[str, Tree]) -> list[str]:
    """Return a line for each subtree, with what it does."""
    return [f"{signature(name, t.params)} {t.instruction}" for name, t in subtrees.items()]


def predicates_text(domain: Domain) -> str:
    """Return one line for each predicate, with its description."""
    return "\n".join(
        f"{signature(name, predicate.params)} {predicate.description}".strip()
        for name, predicate in domain.predicates.items()
    )


def skills_text(domain: Domain) -> str:
    """List every skill with what it needs and reports, for a model that writes steps."""
    return "\n".join(map(_skill_line, domain.skills.values()))


def question(instruction: str, last: PastTask | None = None) -> str:
    """Return the instruction, after what the last task changed if that is given."""
    asked = f"Instruction: {instruction}"
    if not last:
        return asked
    facts = [*(f"Before that: {x}" for x in last.before), *(f"Now: {x}" for x in last.after)]
    return "\n".join([f"{JUST_DONE} {last.instruction or 'a task'}", *facts, asked])


def correction(reply: str, reason: str) -> tuple[Message, Message]:
    """Return the messages that tell the model why its reply was rejected."""
    advice = "Write a corrected plan for the same instruction."
    return turn(reply, f"That plan was rejected: {reason}\n{advice}")


def turn(reply: str, response: str) -> tuple[Message, Message]:
    """Return the model's reply and our response to it as two messages."""
    said = reply if reply.strip() else "(nothing)"  # some servers reject an empty message
    return Message(role="assistant", content=said), Message(role="user", content=response)


def scene_text(scene: Scene, belief: Belief, shown: Set[str] | None = None) -> str:
    """Describe the things and the facts about them. `shown` leaves the other things out."""
    if shown is not None:
        true = frozenset(fact for fact in belief.true if shown >= set(fact.args))
        unknown = frozenset(fact for fact in belief.unknown if shown >= set(fact.args[:1]))
        belief = Belief(belief.exclusion, true, unknown)
    return things_text(scene, shown) + facts_text(scene, belief)  # what changes least is first


def more_things_text(scene: Scene, belief: Belief, more: Set[str]) -> str:
    """Describe things that an earlier description of the scene has left out."""
    things = (thing for thing in scene.things if thing in more)
    lines = [f"{thing}: {', '.join(scene.things[thing])}" for thing in things]
    lines += _naming_lines(scene, more)
    true = (fact for fact in belief.true if is_plain_fact(fact) and more & set(fact.args))
    lines += _fact_lines(true, scene)
    if unknown := [fact for fact in belief.unknown if more & set(fact.args[:1])]:
        lines.append("Unknown: " + ", ".join(_unknown(unknown, scene)))
    return "\n".join(["Also in this scene:", *lines, "\n"]) if more else ""


def things_text(scene: Scene, shown: Set[str] | None = None) -> str:
    """Return the scene's things by kind. With `shown`, the others are only counted."""
    kinds = defaultdict(list)
    for thing, labels in scene.things.items():
        for label in labels:
            kinds[label].append(thing)
    lines = ["New scene. Its things, by kind:"]
    for kind, things in kinds.items():
        if listed := [thing for thing in things if shown is None or thing in shown]:
            more = len(things) - len(listed)
            lines.append(f"{kind}: {', '.join(listed)}" + (f" and {more} more" if more else ""))
    lines += _naming_lines(scene, shown)
    lines += [f"{kind}: none seen yet, so they must be looked for" for kind in _findable(scene)]
    return "\n".join(lines) + "\n"


def facts_text(scene: Scene, belief: Belief) -> str:
    """Describe the belief, with the quantities that a condition may compare."""
    hints = (
        f"A condition may compare the {q.value} {signature(name, q.params)} {q.description}"
        for name, q in comparable(scene, belief).items()
    )
    return state_text(scene, belief, hints) + "\n\n"


def state_text(scene: Scene, belief: Belief, hints: Iterable[str] = ()) -> str:
    """List the true facts, the readings, the `hints` and what is unknown."""
    lines = ["True now:", *_fact_lines(filter(is_plain_fact, belief.true), scene)]
    lines += sorted(
        f"{reading} == {format_value(value)}" for reading, value in belief.readings.items()
    )
    lines += hints
    if belief.unknown:
        lines.append("Unknown: " + ", ".join(_unknown(belief.unknown, scene)))
    return "\n".join(lines)


def comparable(scene: Scene, belief: Belief) -> dict[str, Quantity]:
    """Return the numbers and texts that the robot has a reading of, or can get one of."""
    skills = scene.domain.skills.values()
    named = {clause.atom.predicate for s in skills for clause in (*s.senses, *s.effects)}
    named |= {reading.predicate for reading in belief.readings}
    return {
        name: quantity
        for name, quantity in scene.domain.quantities.items()
        if quantity.value != "pose" and (quantity.is_live or name in named)
    }


def direct_skills(domain: Domain) -> dict[str, Parameters]:
    """Return the parameters of the skills that no goal can ask for."""
    # Offered the other skills too, a small model starts to write steps.
    return {
        name: skill.params
        for name, skill in domain.skills.items()
        if not skill.effects or not all(isinstance(kind, str) for kind in skill.params.values())
    }


def answer(example: Example) -> dict[str, Any]:
    """Return the reply that an example shows."""
    return {"restatement": example.restatement, "plan": example.plan}


def example_scene(domain: Domain) -> tuple[Scene, Belief]:
    """Return the scene and the belief in which the domain's examples are set."""
    scene = Scene(domain, domain.examples.things)
    return scene, scene.belief(dict(map(scene.vocabulary.literal, domain.examples.facts)))


def example_situation(domain: Domain, library: Library | None = None) -> Situation:
    """Return the examples' scene as a situation, in which their plans can be read and expanded."""
    scene, belief = example_scene(domain)
    return Situation(scene, belief, library or Library(), Expander(scene))


def example_messages(
    domain: Domain, examples: Iterable[tuple[str, dict[str, Any]]]
) -> list[Message]:
    """Return questions with their answers as messages, after the examples' scene."""
    return as_messages(examples, scene_text(*example_scene(domain)))


def as_messages(examples: Iterable[tuple[str, Mapping[str, Any]]], lead: str = "") -> list[Message]:
    """Return questions with their answers as messages. `lead` comes before the first."""
    messages = []
    for asked, reply in examples:
        messages.append(Message(role="user", content=lead + asked))
        messages.append(Message(role="assistant", content=json.dumps(reply, ensure_ascii=False)))
        lead = ""
    return messages


def _undo_examples(domain: Domain) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield examples that refer to the last task, made from the tasks that change one fact."""
    scene, belief = example_scene(domain)
    for task in (task for task in domain.examples.tasks if task.plan.keys() == {"achieve"}):
        goal = scene.formula(parse_condition(task.plan["achieve"]))
        if isinstance(goal, Literal) and goal.value and is_plain_fact(goal.fact):
            for was in map(str, sorted(belief.true & belief.excluded_by(goal.fact))):
                asked = question("Undo that.", PastTask(task.instruction, (was,), (str(goal),)))
                restatement = f"Have it as it was before that: {was}."
                yield asked, {"restatement": restatement, "plan": {"achieve": was}}


def _naming_lines(scene: Scene, shown: Set[str] | None) -> Iterator[str]:
    for thing, naming in scene.namings.items():
        if shown is None or thing in shown:
            yield f"{thing} is: {'; '.join(filter(None, [*naming.aliases, naming.description]))}"


def _findable(scene: Scene) -> Iterable[str]:
    """Return the types of which the robot knows no thing, and may see some."""
    senses = (clause for skill in scene.domain.skills.values() for clause in skill.senses)
    sensed = (kind for clause in senses for kind in clause.variables.values())
    return dict.fromkeys(name for kind in sensed for name in scene.vocabulary.unseen(kind))


def _skill_line(skill: Skill) -> str:
    description = skill.description.replace("{", "").replace("}", "")
    text = f"{signature(skill.name, skill.params)}: {description}".rstrip(": ")
    if skill.requires:
        text += f". It needs {conjunction(list(skill.requires))}"
    if skill.senses:
        text += f". It reports {', '.join(str(clause.atom) for clause in skill.senses)}"
    return text


def signature(name: str, params: Parameters) -> str:
    """Return a name with its parameters, such as "pick(item)"."""
    return f"{name}({', '.join(params)})"


def _in_order(facts: Iterable[Fact], scene: Scene) -> list[Fact]:
    position = {thing: index for index, thing in enumerate(scene.things)}
    return sorted(facts, key=lambda f: (f.predicate, [position[a] for a in reversed(f.args)]))


def _fact_lines(facts: Iterable[Fact], scene: Scene) -> list[str]:
    """List facts. Those about two things share a line by the second: `at table: cup, coke`.

    Shown "coke at table", a small model copies that into its goals.
    """
    lines = defaultdict(list)
    for fact in _in_order(facts, scene):
        if len(fact.args) == 2:
            lines[f"{fact.predicate} {fact.args[1]}: "].append(fact.args[0])
        else:
            lines[""].append(str(fact))
    return [lead + ", ".join(entries) for lead, entries in lines.items()]


def _unknown(facts: Iterable[Fact], scene: Scene) -> Iterable[str]:
    return dict.fromkeys(
        f"{fact.predicate}({fact.args[0]}, ?)" if len(fact.args) > 1 else str(fact)
        for fact in _in_order(facts, scene)
    )
