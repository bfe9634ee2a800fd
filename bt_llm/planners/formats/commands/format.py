"""The format `commands`: its prompt, and its reply schema."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from bt_llm.language.domains import Domain, Example
from bt_llm.language.trees import Achieve, Tree
from bt_llm.llm.model import Message, ModelRequest
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.extremes import rankable_quantities
from bt_llm.planners.chat.replies import PlanData
from bt_llm.planners.chat.reply_schema import TEXT, Schema, array_of, matching, record, ref
from bt_llm.planners.formats.commands.examples import examples
from bt_llm.planners.formats.commands.grammar import line_pattern
from bt_llm.planners.formats.commands.lines import ON_FAILURE
from bt_llm.planners.formats.commands.verbs import CANNOT, offered_commands
from bt_llm.planners.formats.task import TaskFormat, offered_subtrees
from bt_llm.planners.understanding.focus import stands_alone
from bt_llm.planners.understanding.objections import (
    broken_rule,
    is_idle,
    misspelling,
    omissions,
    stray_choice,
)
from bt_llm.planners.understanding.questions import Questions
from bt_llm.reasoning.gate.verdict import Report

MAX_LINES = 12
_NO_COMMAND = "No command"  # how the examples restate what cannot be done
_EXTREMES = (
    " The one with the least or most is min(KIND, key=K) or max(KIND, key=K), where K is {}."
)
_JOB = """\
You translate what a user says into commands for a robot. {description}
{form} The restatement says in short English orders what the user wants done. Give all that the \
user wants and nothing else, in the order in which it must happen. The robot works out the other \
steps by itself.

Commands:
{commands}
{cannot}(wish) for what no command can do

Name each thing in English, as the user does, after "the", "that", "a", "any", "all" or a number. \
If the user only describes a thing or a need, describe it.{extremes}

Also:
COMMAND or COMMAND
{on_failure}: COMMAND
if FACT: COMMAND
else: COMMAND
never COMMAND
stop if FACT
wait until FACT, wait N seconds
whenever FACT: COMMAND, finally: COMMAND
repeat N times: COMMAND, repeat forever: COMMAND, for N seconds: COMMAND, within N seconds: COMMAND
Facts: {facts}"""


class Commands(TaskFormat):
    """The plan is a list of commands."""

    form = 'Reply in JSON: {"restatement": TEXT, "plan": [COMMAND, ...]}.'
    _plans: tuple[str, ...] = ()  # of the replies so far

    def request(self) -> ModelRequest:
        """All that depends on the world comes last, so the examples are read once for a domain."""
        domain = self.scene.domain
        library = self.task.situation.library
        shared = routines(offered_subtrees(prompt.example_situation(domain, library)))
        own = {name: tree for name, tree in self._routines.items() if name not in shared}
        preamble = [Message(role="system", content=_job(self.form, domain, shared))]
        for example in examples(domain):
            preamble.append(Message(role="user", content=_asked(example.instruction)))
            preamble.append(Message(role="assistant", content=self.written(example)))
        more = "".join(f"Another command: {line}\n" for line in prompt.subtree_lines(own))
        is_alone = stands_alone(self.task.instruction, self.scene)
        question = prompt.question(self.task.instruction) if is_alone else self.question
        return ModelRequest(tuple(preamble), more, question, self.schema())

    def written(self, example: Example) -> str:
        """Return the reply that an example shows."""
        return json.dumps(prompt.answer(example), ensure_ascii=False)

    def read(self, plan: PlanData) -> Report:
        """Return the gate's report, with a note on what the plan has no word of."""
        self._plans = (*self._plans, str(plan))
        tree = (report := super().read(plan)).tree
        # A model that is told of these makes up something to do with them, so the person is told.
        omitted = omissions(self.task.instruction, str(plan), tree, self.task.situation)
        notes = [f"Nothing is done about {thing}." for thing in omitted]
        tree = replace(tree, notes=(*tree.notes, *notes))
        # A model that is corrected insists, or writes any plan that passes.
        if self._plans[1:] and not (is_idle(report) and self._plans[0] == str(plan)):
            Questions(self.task.situation, self.task.choices).confirm(tree)
        return replace(report, tree=tree)

    def objection(self, accepted: Report, restatement: str) -> str | None:
        plan, situation = self._plans[-1], self.task.situation
        for thing in omissions(restatement, plan, accepted.tree, situation):
            return f"the restatement speaks of {thing}, and the plan does not"
        if _NO_COMMAND in restatement and f"{CANNOT}(" not in plan:
            return (
                f"a wish is left out. Give the command for it or, if there is none, {CANNOT}(...)"
            )
        return (
            misspelling(self.task.instruction, plan, self.scene)
            or stray_choice(restatement, plan)
            or broken_rule(accepted.tree, situation)
            or super().objection(accepted, restatement)
        )

    def schema(self) -> Schema:
        """Return the JSON Schema of the reply."""
        lines = ref("lines")
        readings = record(readings=array_of(lines, minItems=2, maxItems=2))
        return {
            **record(restatement=TEXT, plan={"anyOf": [lines, readings]}),
            "$defs": self.definitions(),
        }

    def definitions(self) -> Schema:
        """Define `lines` as a list of commands."""
        line = matching(f"^{self.line_pattern()}$")
        return {"lines": array_of(line, minItems=1, maxItems=MAX_LINES)}

    def line_pattern(self) -> str:
        """Return the pattern of a command."""
        subtrees = {name: tree.params for name, tree in self._routines.items()}
        return line_pattern(self.scene.domain, subtrees)

    @cached_property
    def _routines(self) -> dict[str, Tree]:
        return routines(self.subtrees)


def _asked(instruction: str) -> str:
    """An example may show the whole question that follows an earlier task."""
    return instruction if instruction.startswith(prompt.JUST_DONE) else prompt.question(instruction)


def _job(form: str, domain: Domain, subtrees: Mapping[str, Tree]) -> str:
    keys = " or ".join(rankable_quantities(domain))
    numbers = {name: each for name, each in domain.quantities.items() if each.value == "number"}
    facts = [prompt.signature(name, each.params) for name, each in domain.predicates.items()]
    facts += [f"{prompt.signature(name, each.params)} < N" for name, each in numbers.items()]
    return _JOB.format(
        form=form,
        description=domain.description,
        commands="\n".join([*command_lines(domain), *prompt.subtree_lines(subtrees)]),
        cannot=CANNOT,
        extremes=_EXTREMES.format(keys) if keys else "",
        on_failure=ON_FAILURE,
        facts=", ".join(facts),
    )


def command_lines(domain: Domain) -> Iterator[str]:
    """Yield a line for each command, with what it does."""
    for name, params in offered_commands(domain).items():
        if skill := domain.skills.get(name):
            description = skill.description.replace("{", "the ").replace("}", "")
        else:
            description = f"see that {domain.predicates[name].description or 'it is so'}"
        yield f"{prompt.signature(name, params)} {description}".strip()


def routines(subtrees: Mapping[str, Tree]) -> dict[str, Tree]:
    """Return the subtrees that say more than a command could, which one goal does not."""
    return {
        name: tree
        for name, tree in subtrees.items()
        if name.isidentifier() and not (tree.params and isinstance(tree.root, Achieve))
    }
