"""The node's memory and time for each task, over 5,000 tasks of which 20 wait at any time.

python -m benchmarks.ros.long_queue
"""

import re
import tempfile
import time
from collections import deque
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.ros.rig import Rig

_TASKS, _WAITING, _BLOCK = 5_000, 20, 1_000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Rig("kitchen", 10_000, folder)) as rig:
        while not rig.tasks(1):
            pass
        results, began = deque[Any](), time.perf_counter()
        for index in range(_TASKS + _WAITING):
            if index < _TASKS:
                goal = {"achieve": f"robot_at({('table', 'sink')[index % 2]})"}
                results.append(rig.answer(rig.send(goal), 60).get_result_async())
            if (ended := index + 1 - _WAITING) <= 0:
                continue
            if (result := rig.answer(results.popleft(), 60).result).status != "success":
                raise SystemExit(f"task {ended}: {result.reason}")
            if not ended % _BLOCK:
                began, seconds = time.perf_counter(), time.perf_counter() - began
                status = Path(f"/proc/{rig.server.pid}/status").read_text("utf-8")
                megabytes = int(re.findall(r"RssAnon:\s+(\d+)", status)[0]) / 1000
                each = 1000 * seconds / _BLOCK
                print(f"up to {ended}: {each:.1f} ms a task, {megabytes:.1f} MB", flush=True)


if __name__ == "__main__":
    main()
