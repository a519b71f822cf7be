"""Times whole processes, for the benchmarks beside this file."""

import os
import subprocess
import sysconfig
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

TFG_OPT = Path(sysconfig.get_path("scripts")) / "tfg-opt"


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure(*command: object) -> Cost:
    """The wall time and peak memory of one run."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.decode(errors='replace')}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


def side_by_side(ours: Sequence[object], theirs: Sequence[object], runs: int) -> tuple[Cost, Cost]:
    """The quickest run of each. They take turns, so that a busy moment slows both."""
    pairs = [(measure(*ours), measure(*theirs)) for _ in range(runs)]
    return min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
