"""Runs each line of standard input on one engine, and prints the seconds to its first action.

It uses the public API alone, so that `first_action` can run it on another release too.
"""

import json
import sys
import time

from bt_llm import Engine, Event


def main() -> None:
    starts: list[float] = []

    def on_event(event: Event) -> None:
        if event.kind == "action":
            starts.append(time.monotonic())

    with Engine(**json.loads(sys.argv[1]), on_event=on_event) as engine:
        for line in sys.stdin:
            starts.clear()
            began, result = time.monotonic(), engine.run(line)
            seconds = (starts[0] if starts else time.monotonic()) - began
            print(json.dumps([seconds, result.status, result.facts]), flush=True)


if __name__ == "__main__":
    main()
