"""`bt-llm mcp`."""

import subprocess
import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing, redirect_stdout, suppress
from functools import partial
from subprocess import DEVNULL

from bt_llm.cli.engine import make_engine, state_of_one_command
from bt_llm.cli.inputs import library_for
from bt_llm.cli.output import Output
from bt_llm.cli.signals import terminate_on_hangup
from bt_llm.errors import require_extra
from bt_llm.mcp.manual import manual
from bt_llm.mcp.session import AgentSession
from bt_llm.reasoning.situation import Situation
from bt_llm.result import Result
from bt_llm.robots.catalog import SIMULATORS, load_world
from bt_llm.robots.simulator import Simulator
from bt_llm.web.document import page_html
from bt_llm.web.server import PageServer

_say = partial(print, file=sys.stderr, flush=True)  # standard output belongs to the protocol


def serve(options: Namespace, output: Output) -> Result:
    """Serve an agent until it goes away or a signal comes, and then stop the robot."""
    require_extra("mcp", "mcp", "this command")
    from bt_llm.mcp.server import Tools, make_server

    if not (options.replan or options.model or options.base_url):
        options.replan = "engine"  # and what the engine cannot mend goes back to the agent
    world = load_world(options.world, options.domain)
    start = Situation.at_start(world, library_for(options, world))
    simulator = Simulator(world, options.seed) if options.robot == "sim" else None
    is_simulated = options.robot in SIMULATORS
    terminate_on_hangup()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        with redirect_stdout(sys.stderr):
            state = stack.enter_context(state_of_one_command(options, _say))
            session = AgentSession(
                partial(make_engine, options, robot=simulator, state=state),
                start if is_simulated else start.without_robot_location(),
                simulator,
                is_simulated=is_simulated,
                has_a_page=options.page,
                log=options.log,
            )
            stack.enter_context(closing(session))
            if options.page:
                _serve_page(
                    stack.enter_context(PageServer(options.port, page_html(), session)), options
                )
        # Its reader cannot be interrupted, so it gets a thread, and a signal finds this one free.
        server = make_server(Tools(session, manual(start)))
        serving = threading.Thread(target=_until_gone, args=[server.run], daemon=True)
        serving.start()
        serving.join()
    return Result(status="success")


def _until_gone(run: Callable[[], None]) -> None:
    try:
        run()
    except Exception as error:  # the SDK groups them, and a broken pipe is the usual one
        with suppress(OSError):
            _say(f"The connection to the agent has ended: {getattr(error, 'exceptions', error)}")


def _serve_page(server: PageServer, options: Namespace) -> None:
    """The address lets its holder approve, so it goes to the person and never to the agent."""
    threading.Thread(target=server.serve_forever, daemon=True).start()
    _say(f"The page is at {server.url}")
    if not options.no_browser:
        # In a process of its own, since a browser may write to the standard output that it gets.
        command = [sys.executable, "-m", "webbrowser", server.url]
        subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
