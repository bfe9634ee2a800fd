"""How many threads the embedded model gets by default."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_FEW = 3  # of more cores than this, one is left to the robot's other programs


def default_threads(root: Path = Path("/")) -> int:
    """Return a thread for each physical core that the process may use, within any CPU quota.

    llama.cpp's own default counts the machine's cores, whatever a container allows.
    """
    cores = _allowed_cores(root)
    return max(1, math.floor(min([cores - (cores > _FEW), *_quotas(root)])))


def _allowed_cores(root: Path) -> int:
    if not hasattr(os, "sched_getaffinity"):
        return (os.cpu_count() or 2) // 2  # half are likely to be hyperthreads, or slow cores
    folder = root / "sys/devices/system/cpu"
    files = (folder / f"cpu{cpu}/topology/thread_siblings_list" for cpu in os.sched_getaffinity(0))
    return len({_text(file) or file for file in files})


def _quotas(root: Path) -> Iterator[float]:
    """Yield the limit, in cores, of each control group that holds the process and has one."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        for group in (Path(path), *Path(path).parents):
            folder = root / "sys/fs/cgroup" / controllers / group.relative_to("/")
            version_1 = (_text(folder / f"cpu.cfs_{name}_us") for name in ("quota", "period"))
            match (_text(folder / "cpu.max") or " ".join(version_1)).split():
                case [quota, period] if quota.isdecimal():
                    yield int(quota) / int(period)


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text()
    return ""
