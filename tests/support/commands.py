"""Runs the installed commands."""

import os
import resource
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

from support.warm_python import WarmPython

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
DENSE = EXAMPLES / "dense.pbtxt"
SCRIPTS = Path(sysconfig.get_path("scripts"))
TFG_OPT = SCRIPTS / "tfg-opt"

WARM_COMMANDS = ["tfg-opt", "tfg-run", "tfg-diff", "tfg-reduce", "tfg-prove", "xdsl-opt", "filecheck", "lit"]
# Of our own modules, only those that tfg-opt starts with. What it loads on first use is still loaded that way.
PRELOADED = ["tfg_dialect.tools.tfg_opt", "numpy", "filecheck.main", "lit.main", "lit.formats"]


@cache
def warm_commands():
    """A folder with the commands, and `warm-python`, as forks of one process."""
    # Each thread of OpenBLAS reserves memory, which would count against the limit of `capped`.
    python = WarmPython(sys.executable, PRELOADED, {**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    python.add_command("warm-python")
    for name in WARM_COMMANDS:
        python.add_command(name, SCRIPTS / name)
    return python.folder


def run(*words, check=True, timeout=600, cold=False, env=None, **options):
    """The finished process, with its output as text. This Python's scripts come first on the path.

    Commands that are called by name, also from a shell, are forked from a warm process. A test of how a process
    starts or ends says `cold`. So does `env`, since Python reads its variables when it starts.
    """
    folders = [SCRIPTS] if cold or env else [warm_commands(), SCRIPTS]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    done = subprocess.run(
        list(map(str, words)),
        capture_output=True,
        errors="replace",
        timeout=timeout,
        env={**os.environ, "PATH": path, **(env or {})},
        **options,
    )
    assert not check or done.returncode == 0, (
        f"exit {done.returncode}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    )
    return done


def capped(*command, **options):
    """Runs the command in 1 GiB of memory."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    return run(*command, check=False, timeout=120, preexec_fn=cap, **options)
