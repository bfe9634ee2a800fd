"""The public names and signatures, one fact a line, so that an addition changes no line."""

import inspect
from importlib.metadata import distribution

from helpers import ROOT

import bt_llm
from bt_llm import robot_api, testing
from bt_llm.cli.main import EXIT_CODES
from bt_llm.cli.options import build_parsers

OPAQUE = {  # only these of their members are documented
    "Tree": ("instruction", "params"),
    "PlanRequest": ("instruction", "things", "facts", "check"),
}
NARROWED = {  # the same, but the signatures of these members count too
    "ModelReply": "text cut_off tokens",
    "ModelRequest": "of messages schema",
    "robot_api.Beliefs": (
        "world value reading location is_held effects senses location_retractions"
    ),
    "robot_api.DataFile": "__init__ source data read at pose validate",
    "robot_api.ExpiringReport": "__new__ until",
    "robot_api.Pose": "__init__ frame position orientation stamp data distance",
    "robot_api.Quantity": "params value range stale_after allows out_of_range",
    "robot_api.RemoteRobot": (
        "notes prepare receipt recover write_ahead setup connect rest tick close"
    ),
    "robot_api.Retraction": "of",
    "robot_api.SimulatedWorld": "__init__ world clock start observe true_facts is_true would_find",
    "robot_api.Template": "name quantity fill report",
}
MADE_BY_USERS = (
    "Engine",
    "Outcome",
    "SkillError",
    "robot_api.UnconfirmedStop",
    "robot_api.WorldView",
    "testing.ScriptedModel",
)
SHIPPED = {
    "domain": "bt_llm/robots/domains",
    "world": "bt_llm/robots/worlds",
    "bindings": "ros_bridge/bt_llm_ros/bt_llm_ros/bindings/shipped",
    "launch": "ros_bridge/bt_llm_ros/launch",
}


def surface():
    return {*_python(), *_command_line(), *_names(), *_ros()}


def _python():
    public = {name: getattr(bt_llm, name) for name in bt_llm.__all__}
    for prefix, module in (("robot_api", robot_api), ("testing", testing)):
        public |= {f"{prefix}.{name}": getattr(module, name) for name in module.__all__}
    for name, value in public.items():
        yield f"python {name}"
        if name in OPAQUE:
            yield from (f"python {name}.{key}" for key in _members(value) & {*OPAQUE[name]})
        elif name in NARROWED:
            yield from _narrowed_class(name, value)
        elif inspect.isclass(value):
            yield from _class(name, value)
        elif callable(value):
            yield from _parameters(name, value)


def _members(kind):
    return {*dir(kind), *(key for base in kind.__mro__ for key in inspect.get_annotations(base))}


def _narrowed_class(name, kind):
    if inspect.isabstract(kind):  # users inherit from it, so one more such method would break them
        yield f"python {name} needs just {', '.join(sorted(kind.__abstractmethods__))}"
    for key in _members(kind).intersection(NARROWED[name].split()):
        if inspect.isroutine(method := getattr(kind, key, None)):
            yield from _parameters(f"{name}.{key}", method)
        else:
            yield f"python {name}.{key}"


def _class(name, kind):
    if issubclass(kind, BaseException):
        yield from (f"python {name} is a {base.__name__}" for base in kind.__mro__[1:-2])
    if not getattr(kind, "_is_protocol", False):
        yield from (f"python {name}.{x}" for x in inspect.get_annotations(kind) if x[0] != "_")
    else:  # users implement these, so one more member would break them
        members = {*vars(kind), *inspect.get_annotations(kind)}
        yield f"python {name} needs just {', '.join(sorted(m for m in members if m[0] != '_'))}"
    for key, method in vars(kind).items():
        is_made_by_users = key == "__init__" and name in MADE_BY_USERS
        if inspect.isfunction(method) and (key[0] != "_" or is_made_by_users):
            yield from _parameters(f"{name}.{key}", method)
    yield from (f"python {name}.{key}" for key in ("__bool__", "__enter__") if key in vars(kind))


def _parameters(name, function):
    declared = inspect.signature(function).parameters.values()
    parameters = [each for each in declared if each.name not in ("self", "cls")]
    needed = (each.name for each in parameters if each.default is each.empty)
    yield f"python {name} requires ({', '.join(needed)})"
    for place, each in enumerate(parameters, 1):
        how = "by name" if each.kind is each.KEYWORD_ONLY else f"in place {place}"
        default = "" if each.default is each.empty or callable(each.default) else each.default
        yield f"python {name} takes {each.name} {how}" + f" = {default!r}" * (default != "")


def _command_line():
    yield from (f"exit code {code} for {status}" for status, code in EXIT_CODES.items())
    commands = build_parsers([])[1]
    shared = set.intersection(*(set(_arguments(parser)) for parser in commands.values()))
    yield from (f"every command takes {line}" for line in shared)
    for name, parser in commands.items():
        needed = (_title(each) for each in parser._actions if each.required)
        yield f"command {name} requires ({', '.join(needed)})"
        yield from (f"command {name} takes {line}" for line in set(_arguments(parser)) - shared)


def _title(action):
    return action.option_strings[-1] if action.option_strings else action.dest.upper()


def _arguments(parser):
    for action in parser._actions:
        for flag in action.option_strings or [_title(action)]:
            takes_value = bool(action.option_strings) and action.nargs != 0
            default = f" = {action.default}" * (action.default not in (None, []))
            yield flag + f" VALUE{default}" * takes_value
            yield from (f"{flag} {choice}" for choice in action.choices or ())


def _names():
    package = distribution("bt-llm")
    yield from (f"entry point {each.group} {each.name}" for each in package.entry_points)
    for kind, folder in SHIPPED.items():
        yield from (f"shipped {kind} {file.stem}" for file in (ROOT / folder).iterdir())
    for file in (ROOT / "trees").iterdir():
        yield f"shipped subtree {file.stem}({', '.join(bt_llm.load_tree(file).params)})"


def _ros():
    """Any change to an interface changes its hash, so each is one line."""
    for file in (ROOT / "ros_bridge/bt_llm_interfaces").glob("*/*.*"):
        lines = (" ".join(line.partition("#")[0].split()) for line in file.read_text().split("\n"))
        yield f"ros {file.name}: {'; '.join(filter(None, lines))}"
