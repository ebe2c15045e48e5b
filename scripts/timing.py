"""Timing whole processes and single calls. Needs none of the video libraries."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

STGCN = (sys.executable, "-m", "stgcn_app")

# A child's peak memory includes its parent's at the fork, so a small process starts it.
_MEASURE = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL);"
    "usage = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)"
)


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def timed(*command: object, repeats: int = 1) -> Timing:
    """The median run of a whole process."""
    runs = []
    for _ in range(repeats):
        lines = subprocess.check_output(
            [sys.executable, "-c", _MEASURE, *map(str, command)], text=True
        ).splitlines()
        seconds, cpu_seconds, megabytes = map(float, lines[-1].split())
        runs.append(Timing(seconds, cpu_seconds, megabytes, "\n".join(lines[:-1])))
    return sorted(runs, key=lambda run: run.seconds)[repeats // 2]


def mean_seconds(work: Callable[[], object], repeats: int) -> float:
    work()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats
