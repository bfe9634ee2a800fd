"""The command line's grammar."""

import argparse
from collections.abc import Mapping
from typing import Any, NoReturn

from bt_llm.errors import InvalidInputError
from bt_llm.language.names import short_list, unknown_name
from bt_llm.reasoning.search.effort import DEFAULT_SECONDS
from bt_llm.robots.catalog import DEFAULT_WORLD, default_world
from bt_llm.runtime.history.failed_actions import REPLAN_MODES

SUITES = ("household", "saycan", "obtea", "virtualhome", "tabletop", "faults")
_FORMATS = ("text", "svg", "mermaid", "dot", "xml", "pddl")
_STUDENT = "HuggingFaceTB/SmolLM2-360M-Instruct"
_ROBOTS = "sim, pyrobosim, tabletop or ros; default: %(default)s"
_WORLDS = f"a ROS robot needs one; default: the simulator's own, which is {DEFAULT_WORLD} for sim"
_PLANNERS = "tree (default), steps, progprompt, saycan, pop"
_MODELS = "a served model's name, a GGUF file, a hub reference or a folder from distill"
_REPLAN = "who may mend a failure; default: auto for tree, else off"
_ATTACH = "watch, approve and stop a running ros-serve; default: the node bt_llm"
_IMPORTED = "an XML file, and any others with its subtrees and models; or a PDDL domain and problem"
_JSON = "print one JSON object, and progress to standard error"
_SUMMARIES = {
    "run": "Plan if needed, then execute. With no task, prompt for instructions.",
    "plan": "Write the verified, expanded tree for an instruction.",
    "check": "Validate and verify a tree. With none, look for mistakes in a domain and a world.",
    "show": "Draw or export a tree.",
    "import": "Write a domain, a world and trees from BehaviorTree.CPP's XML, or from PDDL.",
    "mcp": "Serve the engine to an agent over the Model Context Protocol, on standard input.",
    "ui": "Plan, approve, run and watch tasks in a local page.",
    "replay": "Show a recorded run in a page.",
    "eval": "Measure a model and a planner, or recovery, on a suite of cases.",
    "distill": "Tune a small model for one domain, with --model as its teacher.",
    "ros-sim": "Serve a world as a ROS 2 robot.",
    "ros-serve": "Carry out the tasks that ROS 2 clients send, on a ROS 2 robot.",
    "ros-init": "Write a first domain, world and bindings for the ROS 2 robot that is running.",
    "ros-teach": "Store where the ROS 2 robot stands as a place.",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today could become ambiguous with the next option.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InvalidInputError(f"{message} (see {self.prog} --help)")


def parse(argv: list[str]) -> argparse.Namespace:
    """Return the options, or raise InvalidInputError with a hint at what was meant."""
    parser, commands = build_parsers(argv)
    if argv and not argv[0].startswith("-") and argv[0] not in commands:
        parser.error(unknown_name("command", argv[0], commands))
    ours = argv.index("--ros-args") if "--ros-args" in argv else len(argv)
    options, extra = parser.parse_known_args(argv[:ours])
    options.ros_args = argv[ours:]
    if extra:
        chosen = commands[options.command]
        if extra[0] == argv[0]:
            chosen.error("the command comes before its options")
        if not extra[0].startswith("-"):
            chosen.error(f"{extra[0]!r} is one argument too many; put an instruction in quotes")
        flag = extra[0].partition("=")[0]
        if takers := [name for name, each in commands.items() if flag in _flags(each)]:
            chosen.error(f"{flag} is no option of {options.command}, but of {short_list(takers)}")
        chosen.error(unknown_name("option", flag, _flags(chosen)))
    _check_robot_options(options, parser)
    return options


def build_parsers(argv: list[str]) -> tuple[_Parser, Mapping[str, _Parser]]:
    """Return the main parser, and the parser of each command."""
    parser = _Parser(
        prog="bt-llm", description="From an instruction to a checked behavior tree that runs."
    )
    parser.add_argument("--version", action="version", version=_version(argv))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _SUMMARIES.items():
        commands.add_parser(name, help=summary, description=summary)
    _add_options(parser, commands.choices)
    commands.choices["ros-serve"].set_defaults(robot="ros")
    return parser, commands.choices


def check_count(flag: str, value: int | None, most: int) -> None:
    """Raise if an option was given a number outside 1 to `most`."""
    if value is not None and not 0 < value <= most:
        raise InvalidInputError(f"{flag} takes a number from 1 to {most:,}")


def _add_options(parser: _Parser, commands: Mapping[str, _Parser]) -> None:
    """Add each argument to the commands that use it. The others get only its default."""

    def add(takers: str, flags: str, metavar: str, text: str | None, **more: Any) -> None:
        if metavar:  # a switch refuses this keyword
            more["metavar"] = metavar
        for name in takers.split():
            action = commands[name].add_argument(*flags.split(), help=text, **more)
        parser.set_defaults(**{action.dest: action.default})

    default, moving = "default: %(default)s", "run ui mcp ros-serve"
    planning, on_ros = f"{moving} plan eval", f"{moving} plan check ros-sim"
    switch, repeated = {"action": "store_true"}, {"action": "append", "default": []}
    in_a_world, with_a_model = f"{on_ros} eval distill", f"{planning} distill"
    add("run", "instruction", "", "what the robot should do, in quotes", nargs="?")
    add("run", "--tree", "FILE", "run this tree instead of planning one")
    add("run", "--step", "", "tick by hand", **switch)
    add("plan", "instruction", "", "what the robot should do, in quotes")
    add("plan", "--amend", "FILE", "the instruction is a change to this tree")
    add("show", "--format", "", "default: by -o's suffix, or text", choices=_FORMATS)
    add("ui", "--tree", "FILE", "open with this tree")
    add("replay", "--text", "", "print it instead", **switch)
    add("replay", "-o --output", "FILE", "write the page as one HTML file")
    add("replay", "file", "LOG", "a file that run --log wrote")
    add("eval", "suite", "", None, choices=SUITES)
    add("eval", "--data", "PATH", "the suite's cases")
    add("eval", "--split", "", "one half of the cases", choices=["development", "test"])
    add("eval", "--doubts", "FILE", "the cases whose labels are wrong, to count apart")
    add("eval", "--episodes", "N", "only the first N", type=int)
    add("eval", "--only", "NAME,...", "only these cases or groups")
    add("eval", "--out", "FOLDER", "for results and logs; default: eval-SUITE-PLANNER")
    add("distill", "--out", "FOLDER", "for the data and the model", required=True)
    add("distill", "--base", "", f"the student; {default}", default=_STUDENT)
    add("distill", "--examples", "N", default, type=int, default=8_000)
    add("distill", "--epochs", "N", default, type=int, default=1)
    add("distill", "--stage", "", "default: one after the other", choices=["data", "train"])
    add("ros-sim", "--speed", "", f"of time while a skill runs; {default}", type=float, default=10)
    add("mcp", "--page", "", "also serve the web page; a person approves there", **switch)
    add("ui replay mcp", "--port", "", "on loopback; default: a free one", type=int, default=0)
    add("ui replay mcp", "--no-browser", "", "only print the address", **switch)
    add(moving, "--log", "FILE", "record what happens, as JSON Lines")
    add("check", "file", "FILE", "a tree, in JSON, YAML or XML", nargs="?")
    add("show", "file", "FILE", "a tree, in JSON, YAML or XML; for pddl, also a domain or a world")
    add("show", "--world", "NAME|FILE", f"for pddl, or XML subtrees; default: {DEFAULT_WORLD}")
    add("show", "--domain", "NAME|FILE", "default: the one that the world names")
    add("import", "files", "FILE", _IMPORTED, nargs="+")
    add("import", "--domain", "NAME|FILE", "convert XML for this domain; default: write a new one")
    add("plan show", "-o --output", "FILE", "default: standard output", type=_file)
    add("run check ui show", "--arg", "NAME=VALUE", "a tree's parameter", **repeated)
    add(in_a_world, "--world", "NAME|FILE", _WORLDS)
    add(in_a_world, "--domain", "NAME|FILE", "default: the one that the world names")
    add(in_a_world, "--seed", "", "for the simulator's random faults", type=int, default=0)
    add(f"{planning} check", "--robot", "NAME", _ROBOTS, default="sim")
    add(on_ros, "--bindings", "NAME|FILE", "a ROS robot's interfaces; default: ros-sim's")
    add("ros-init import", "-o --output", "FOLDER", "default: this one", dest="folder", default=".")
    add("ros-teach", "place", "PLACE", "its name")
    add("ros-teach", "--type", "TYPE", "of a new place, such as charger; default: the most general")
    add("ros-teach", "--domain", "NAME|FILE", "default: the one that the world names")
    for flag in ("--world", "--bindings"):  # whose defaults are for this command alone
        file = f"{flag[2:]}.yaml"
        commands["ros-teach"].add_argument(flag, metavar="FILE", help=default, default=file)
    add("check", "--live", "", "try each binding on the ROS robot; nothing moves", **switch)
    add("ui", "--attach", "NODE", _ATTACH, nargs="?", const="bt_llm")
    add(moving, "--state", "FILE", "keep the belief and the tasks here, and go on from it")
    add(moving, "--no-state", "", "start from the world file, and keep nothing", **switch)
    add(
        f"{on_ros} ros-init ros-teach",
        "--ros-args",
        "...",
        "all that follows is for ROS",
        nargs="*",
    )
    add(planning, "--planner", "NAME", _PLANNERS, default="tree")
    add(planning, "--planner-option", "NAME=VALUE", "such as evaluator=off", type=_pair, **repeated)
    add(with_a_model, "--model", "", f"{_MODELS}; default: SmolLM3-3B")
    add(with_a_model, "--base-url", "URL", "an OpenAI-compatible server: http://host:8080/v1")
    add(with_a_model, "--model-timeout", "SECONDS", "the time for each reply", type=float)
    add(with_a_model, "--threads", "N", "for an embedded model; default: by the cores", type=int)
    add(f"{planning} check show import", "--subtrees", "FOLDER", "more of them", **repeated)
    add(f"{moving} eval", "--replan", "", _REPLAN, choices=REPLAN_MODES)
    thinking = f"the most for finding one goal's steps; {default}"
    add(
        f"{moving} plan check",
        "--planning-time",
        "SECONDS",
        thinking,
        type=float,
        default=DEFAULT_SECONDS,
    )
    add(moving, "--yes", "", "move a real robot without asking", **switch)
    add(moving, "--trusted-skills", "SKILL,...", "these need no approval", **repeated)
    add(moving, "--approval-timeout", "SECONDS", "after which the answer is no", type=float)
    add(" ".join(commands), "--json", "", _JSON, **switch)


def _check_robot_options(options: argparse.Namespace, parser: _Parser) -> None:
    """Refuse options that do not fit the robot, and fill in its default world."""
    if options.command == "ros-serve" and options.robot != "ros":
        parser.error("ros-serve drives the ROS robot; for a dry run, start ros-sim in its place")
    if options.live and options.robot != "ros":
        parser.error("--live goes with --robot ros")
    if options.no_state and options.state is not None:
        parser.error("give --state or --no-state, not both")
    if options.attach and (
        options.tree or options.world or options.log or options.state or options.yes
    ):
        parser.error("with --attach, ros-serve has the world, the tasks and the settings")
    if options.command == "check" and not (options.file or options.world):
        parser.error("check needs a tree's file, or --world to check that alone")
    if not 0 < options.planning_time < 1e6:
        parser.error("--planning-time is a number of seconds, above 0 and below 1,000,000")
    if options.attach or options.command in ("ros-init", "ros-teach", "import"):
        return
    if options.world is None:
        options.world = default_world("sim" if options.command == "ros-sim" else options.robot)
    is_ros = options.robot == "ros" or options.command == "ros-sim"
    if not is_ros and (options.bindings is not None or options.ros_args):
        parser.error("--bindings and --ros-args go with --robot ros")


def _flags(parser: _Parser) -> list[str]:
    return [flag for action in parser._actions for flag in action.option_strings]


def _version(argv: list[str]) -> str:
    if "--version" not in argv:
        return ""
    from importlib.metadata import version  # slow to import

    return version("bt-llm")


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("it takes NAME=VALUE")
    return name.strip(), value.strip()


def _file(name: str) -> str | None:
    return None if name == "-" else name
