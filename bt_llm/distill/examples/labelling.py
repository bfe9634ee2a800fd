"""The format in which the teacher answers: that of the student, taught by the domain's examples.

The student is too small to be asked what a phrase means. So it sees the scene, and writes commands
with the things' own names.
"""

from bt_llm.llm.model import Message
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.extremes import rankable_quantities
from bt_llm.planners.chat.reply_schema import Schema
from bt_llm.planners.formats import distilled
from bt_llm.planners.formats.commands.format import command_lines, routines
from bt_llm.planners.formats.commands.verbs import verbs
from bt_llm.planners.formats.commands.writing import as_commands
from bt_llm.planners.formats.task import SceneFormat, offered_subtrees

_EXTREMES = "; or min(KIND, key=K) or max(KIND, key=K), where K is "
_JOB = """\
You translate a user's instruction into commands for a robot. {description}
Reply in JSON: {{"restatement": TEXT, "plan": [COMMAND, ...]}}. The restatement says briefly, in \
English, what the user wants done. The robot works out all other steps by itself, so give only \
what was asked for, in the order in which it must happen.

Commands:
{commands}
Name a thing as the scene does. If the scene has no such thing, use the user's word. Only if the \
user names no single thing, write "one KIND", "all KIND" or "N KIND"{extremes}.
If no command can do what is asked, the plan is {{"refuse": REASON}}. If the instruction could \
mean several things, and a wrong guess would do harm, the plan is {{"ask": QUESTION}}.

Among the commands:
"failing that: COMMAND" if the one before fails{codes}
"stop if FACT"
"never FACT" for what is forbidden
{{"if": FACT, "then": [...], "else": [...]}} by how things are now
Facts:
{facts}"""


class Labels(SceneFormat):
    """The reply that a student should learn to give."""

    def preamble(self) -> tuple[Message, ...]:
        domain, subtrees = self.scene.domain, routines(offered_subtrees(self.task.situation))
        keys = " or ".join(rankable_quantities(domain))
        text = _JOB.format(
            description=domain.description,
            commands="\n".join([*command_lines(domain), *prompt.subtree_lines(subtrees)]),
            extremes=_EXTREMES + keys if keys else "",
            codes=prompt.failure_codes_text(domain),
            facts=prompt.predicates_text(domain),
        )
        tasks = (
            (asked, {**answer, "plan": as_commands(answer["plan"], verbs(domain))})
            for asked, answer in prompt.example_tasks(domain)
        )
        return Message(role="system", content=text), *prompt.example_messages(domain, tasks)

    def schema(self) -> Schema:
        return distilled.SCHEMA
