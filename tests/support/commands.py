"""Runs the installed commands."""

import os
import resource
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
DENSE = EXAMPLES / "dense.pbtxt"
SCRIPTS = Path(sysconfig.get_path("scripts"))
TFG_OPT = SCRIPTS / "tfg-opt"


def run(*words, check=True, timeout=600, **options):
    """The finished process, with its output as text. This Python's scripts come first on the path."""
    environment = {
        **os.environ,
        "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
        **options.pop("env", {}),
    }
    done = subprocess.run(
        list(map(str, words)),
        capture_output=True,
        errors="replace",
        timeout=timeout,
        env=environment,
        **options,
    )
    assert not check or done.returncode == 0, (
        f"exit {done.returncode}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    )
    return done


def capped(*command, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    return run(
        *command, check=False, timeout=120, preexec_fn=cap, env={"OPENBLAS_NUM_THREADS": "1"}, **options
    )
