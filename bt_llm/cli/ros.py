"""The commands for ROS 2. Each imports the bridge only when it is called."""

from argparse import Namespace
from contextlib import closing, suppress
from functools import partial

from bt_llm.cli.engine import make_engine, state_path
from bt_llm.cli.output import Output, new_paths, write_new_files
from bt_llm.errors import InvalidInputError, UnreachableError
from bt_llm.exchange.text import printable
from bt_llm.language.files.documents import write_text
from bt_llm.language.files.editing import with_entry
from bt_llm.language.names import normalize_name, short_list, unknown_name
from bt_llm.language.worlds import World
from bt_llm.result import Result
from bt_llm.robot_api import WorldView
from bt_llm.robots.catalog import load_world
from bt_llm_ros import make_robot, ros_imports

_MAX_SPEED = 10_000
_SERVED_APPROVAL_SECONDS = 300  # or a client that has gone would block the node for good
_FIRST_FILES = ("domain.yaml", "world.yaml", "bindings.yaml")
_NEXT_STEPS = """\
Wrote {files}. In that folder:
  1. Drive the robot to each place, and run:  bt-llm ros-teach PLACE{ros}
  2. List your items under `things` in world.yaml, and fill in any `constants` in bindings.yaml.
  3. See that each binding works:  bt-llm check --live {common}{ros}
  4. bt-llm run {common} "your instruction"{ros}"""


def simulate(options: Namespace, output: Output) -> Result:
    """Serve a simulated world as a ROS 2 robot, until it is interrupted."""
    if not 0 < options.speed <= _MAX_SPEED:
        raise InvalidInputError(f"--speed takes a number above 0, up to {_MAX_SPEED:,}")
    world = load_world(options.world, options.domain)
    with ros_imports():
        from bt_llm_ros.sim.command import simulate as serve_world
    settings = {"seed": options.seed, "speed": options.speed, "say": output.say}
    facts = serve_world(world, options.bindings, options.ros_args, **settings)
    return Result(status="success", facts=tuple(facts))


def serve(options: Namespace, output: Output) -> Result:
    """Run the tasks that ROS 2 clients send, until it is interrupted."""
    with ros_imports():
        from bt_llm_ros.server.tasks import TaskServer
    if options.approval_timeout is None:
        options.approval_timeout = _SERVED_APPROVAL_SECONDS
    world, state = load_world(options.world, options.domain), state_path(options, output.say)
    with closing(make_robot(world, options.seed, options.bindings, options.ros_args)) as robot:
        new_engine = partial(make_engine, options, log=options.log, robot=robot, state=state)
        server = TaskServer(robot, new_engine, output.say)
        with server.engine, suppress(KeyboardInterrupt):
            output.say(f"Serving {server.name}" + (f", with the state in {state}" if state else ""))
            server.run(keeps_state=bool(state))
    return Result(status="success", facts=server.engine.facts())


def init(options: Namespace, output: Output) -> Result:
    """Write a first domain, world and bindings for the robot that is running."""
    new_paths(options.folder, _FIRST_FILES)  # before the robot is listened to
    with ros_imports():
        from bt_llm_ros.link import Link
        from bt_llm_ros.setup.first_files import FirstFiles
        from bt_llm_ros.setup.survey import survey
    output.say("Listening to the robot...")
    with closing(Link("bt_llm_init", options.ros_args)) as link:
        found, namespace = survey(link), link.node.get_namespace()
    if not found.interfaces:
        raise UnreachableError(
            f"nothing runs in the namespace {namespace}; is ROS_DOMAIN_ID right?"
        )
    files = FirstFiles(found)
    paths = write_new_files(options.folder, files.texts())
    common = "--robot ros --world world.yaml --bindings bindings.yaml"
    ros = "".join(f" {each}" for each in options.ros_args)
    output.say(
        "\n".join(
            [*files.notes, _NEXT_STEPS.format(files=", ".join(paths), common=common, ros=ros)]
        )
    )
    output.fields["files"] = paths
    return Result(status="success")


def teach(options: Namespace, output: Output) -> Result:
    """Store the robot's pose as a place's in the bindings, and add a new place to the world."""
    with ros_imports():
        from bt_llm_ros.bindings.reader import load_frames
        from bt_llm_ros.link import Link
        from bt_llm_ros.setup.teaching import pose_entry, where_it_stands
    place, world = normalize_name(options.place.strip()), load_world(options.world, options.domain)
    if not (place and place.isprintable()):
        raise InvalidInputError(f"{place!r:.80} is no name")
    frames, edits = load_frames(options.bindings), dict[str, str]()
    known = WorldView(world)
    if options.type and place in known.places and options.type not in known.things[place]:
        raise InvalidInputError(f"{place} is no {options.type}; change that in {options.world}")
    if place not in known.places:
        if place in {**world.domain.things, **world.things}:
            raise InvalidInputError(f"{place} is in the world already, and is no place")
        edits[options.world] = with_entry(
            options.world, "things", place, _place_type(world, options.type, place)
        )
    with closing(Link("bt_llm_teach", options.ros_args)) as link:
        output.fields["pose"] = pose = pose_entry(where_it_stands(link, frames))
    # The pose first, since a place without one would stop every command.
    write_text(options.bindings, with_entry(options.bindings, "poses", place, pose))
    for path, text in edits.items():
        write_text(path, text)
    x, y = pose["position"]
    output.say(f"{place} is at x {x}, y {y}, yaw {pose['yaw']} in {pose['frame']}.")
    output.say(f"Stored in {' and '.join([options.bindings, *edits])}.")
    return Result(status="success")


def check_live(options: Namespace, output: Output) -> Result:
    """Print whether each binding works on the robot that is running."""
    with ros_imports():
        from bt_llm_ros.setup.live_check import check_live as check
    world = load_world(options.world, options.domain)
    with closing(make_robot(world, options.seed, options.bindings, options.ros_args)) as robot:
        findings = check(robot)
    output.fields["bindings"] = [finding._asdict() for finding in findings]
    for binding, interface, problem in findings:
        line = f"{'FAILS' if problem else 'works'}  {binding} ({interface})"
        output.write(printable(f"{line}: {problem}" if problem else line) + "\n", None)
    if robot.requires:
        output.say(f"The bindings leave out {short_list(robot.requires)}.")
    if failed := [finding.binding for finding in findings if finding.problem]:
        return Result(status="unreachable", reason=f"not working: {short_list(failed)}")
    return Result(status="success")


def _place_type(world: World, wanted: str | None, place: str) -> str:
    """Return the type of a new place, once the domain is known to allow it."""
    domain = world.domain
    if not (general := domain.vocabulary(world.things).place_type):
        raise InvalidInputError(f"the domain {domain.name} has no places")
    kinds = [name for name, above in domain.types.items() if general in above]
    if wanted and wanted not in kinds:
        raise InvalidInputError(unknown_name("type of place", wanted, kinds))
    domain.vocabulary({**world.things, place: (wanted or general,)})
    return wanted or general
