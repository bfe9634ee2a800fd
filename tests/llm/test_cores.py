"""How many threads the embedded model takes, on machines that are laid out in a folder."""

import os

import pytest

from bt_llm import Engine, InvalidInputError
from bt_llm.llm.embedded.cores import default_threads

PAIRS = {
    f"sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list": f"{n % 8},{n % 8 + 8}\n"
    for n in range(16)
}
VERSION_1 = {
    "proc/self/cgroup": "4:memory:/\n3:cpu,cpuacct:/docker/abc\n",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
}


def version_2(**limits):
    files = {f"sys/fs/cgroup/{k.replace('_', '/')}/cpu.max": v for k, v in limits.items()}
    return {"proc/self/cgroup": "0::/a/b\n", **files}


@pytest.mark.parametrize(
    ("allowed", "files", "threads"),
    [
        (range(2), {}, 2),
        (range(16), PAIRS, 7),
        ([0, 8], PAIRS, 1),
        ([0, 1, 2], PAIRS, 3),
        (range(16), version_2(a_b="max 100000\n"), 15),
        (range(16), version_2(a="250000 100000\n", a_b="max 100000\n"), 2),
        (range(16), version_2(a_b="50000 100000\n"), 1),
        (range(16), VERSION_1 | {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "300000\n"}, 3),
        (range(2), VERSION_1 | {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 2),
    ],
)
def test_the_default_keeps_to_affinity_and_quotas(allowed, files, threads, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(allowed), raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert default_threads(tmp_path) == threads


@pytest.mark.parametrize("threads", [0, -1, 1.5, True, "2", 513])
def test_a_wrong_number_of_threads_is_refused(threads):
    with pytest.raises(InvalidInputError, match="whole number from 1 to 512"):
        Engine(threads=threads)


def test_a_served_model_takes_no_threads(cli, server):
    code, _, error = cli("plan", "go", *server.flags, "--threads", 2)
    assert code == 2 and "this one is served" in error
