"""The format `whole`: a tree with any of the nodes that a file may have. It suits large models."""

from dataclasses import replace

from bt_llm.language.conditions.vocabulary import Parameters
from bt_llm.llm.model import Message, ModelRequest
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.reply_schema import (
    COUNT,
    LAPS,
    Schema,
    array_of,
    enum,
    free_parameter,
    nested_nodes,
    record,
    ref,
    reply,
)
from bt_llm.planners.formats.task import SceneFormat

_JOB = """\
You turn a user's instruction into a plan for a robot. {description}
Reply in JSON: {{"restatement": TEXT, "plan": NODE}}. The restatement says briefly, in English, \
what the user asks for. Name only the goals that the user asked for: the robot works out \
all the steps by itself. If the instruction needs a thing that is not in the scene, or something \
that the robot cannot do, the plan is {{"refuse": REASON}}. If it could mean several things, and \
a wrong guess would do harm, the plan is {{"ask": QUESTION, "options": [ANSWER, ...]}}.
"""

_MORE_NODES = """
{"parallel": [NODE, ...], "need": N} at the same time, until that many have succeeded
{"invert": NODE} swap success and failure
{"achieve": CONDITION, "how": NODE} with your own steps
A sequence or fallback with "reactive": true starts from its first child on every tick. A repeat \
with "until": CONDITION ends once that is true. An each or choose takes a "where": CONDITION, and \
its thing is "$x" in args. known(FACT) is true once the robot knows either way.\
"""

_LEVELS = 6
_ANY_TIME = {"type": "number"}
_ANY_TEXT = {"type": "string"}  # names and conditions are free, since a loop may bind any


class WholeTree(SceneFormat):
    """The plan is a node of the tree format."""

    def preamble(self) -> tuple[Message, ...]:
        domain, nodes = self.scene.domain, prompt.TASK_NODES + _MORE_NODES
        system = prompt.system(_JOB, domain, nodes, prompt.skills_text(domain))
        return system, *prompt.example_messages(domain, prompt.example_tasks(domain))

    def request(self) -> ModelRequest:
        """The subtrees depend on the world, so they come after the examples."""
        request = super().request()
        return replace(request, scene=prompt.subtrees_text(self.subtrees) + request.scene)

    def schema(self) -> Schema:
        leaves = [
            record(achieve=_ANY_TEXT),
            record(check=_ANY_TEXT),
            record(wait={"anyOf": [_ANY_TIME, _ANY_TEXT]}),
            *(_call("do", name, skill.params) for name, skill in self.scene.domain.skills.items()),
            *(_call("subtree", name, tree.params) for name, tree in self.subtrees.items()),
        ]
        top, nodes = ref(f"node{_LEVELS}"), nested_nodes(leaves, _control_nodes, _LEVELS)
        return reply([top, record(never=_ANY_TEXT, child=top)], nodes, self.may_ask)


def _call(key: str, name: str, params: Parameters) -> Schema:
    args = record({param: free_parameter(kind) for param, kind in params.items()})
    return record({key: enum([name]), "args": args})


def _control_nodes(child: Schema) -> list[Schema]:
    text, children = _ANY_TEXT, array_of(child, minItems=1)
    decorators: list[Schema] = [
        {"stop_if": text},
        {"guard": text},
        {"retry": COUNT},
        {"repeat": LAPS},
        {"repeat": LAPS, "until": text},
        {"timeout": _ANY_TIME},
        {"for": _ANY_TIME},
        {"interrupt": text, "handler": child},
        {"finally": child},
        *({key: text, "in": text} for key in ("each", "choose")),
        *({key: text, "in": text, "where": text} for key in ("each", "choose")),
    ]
    forms: list[Schema] = [
        *({key: children} for key in ("sequence", "fallback", "parallel")),
        *({key: children, "reactive": {"type": "boolean"}} for key in ("sequence", "fallback")),
        {"parallel": children, "need": COUNT},
        {"invert": child},
        {"if": text, "then": child},
        {"if": text, "then": child, "else": child},
        {"achieve": text, "how": child},
        *({**head, "child": child} for head in decorators),
    ]
    return [ref("node0"), *map(record, forms)]
