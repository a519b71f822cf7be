"""The two ways in which a graph can fail for `tfg-reduce`: in a pipeline, or in a command."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfg_dialect.api.pipeline import check_passes, run_pipeline
from tfg_dialect.api.saving import write
from tfg_dialect.api.verifying import verify
from tfg_dialect.errors import describe_failure
from tfg_dialect.formats import Format
from tfg_dialect.tools.memory import lift_memory_limit

__all__ = ["Failure", "command_failure", "pipeline_failure"]


class Failure(NamedTuple):
    kind: Hashable
    """A smaller graph must fail in the same kind of way, or the search drifts to another fault."""
    message: str


def pipeline_failure(
    module: ModuleOp, passes: Sequence[ModulePass], check: Mapping[str, Any] | None
) -> Failure | None:
    """`check` has the options of `check_passes`, if results are to be compared."""
    finished: list[ModulePass] = []

    def between(previous: ModulePass | None, module: ModuleOp, _: ModulePass | None) -> None:
        if previous is not None:
            finished.append(previous)
            verify(module)

    try:
        if check is None:
            run_pipeline(module.clone(), passes, between)
        else:
            check_passes(module.clone(), passes, between=between, **check)
    except Exception as error:
        message = describe_failure(error)
        return Failure((len(finished), type(error), type(error.__cause__)), message)
    return None


def command_failure(
    module: ModuleOp, words: Sequence[str], path: Path, format: Format, timeout: float
) -> Failure | None:
    """The graph's file stands for `{}` among the words, or else comes last. Not ending is a failure too."""
    write(module, path, format)
    words = words if any("{}" in word for word in words) else [*words, "{}"]
    with subprocess.Popen(
        [word.replace("{}", str(path)) for word in words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=lift_memory_limit if sys.platform == "linux" else None,  # The limit is for our own work.
    ) as process:
        try:
            output = process.communicate(timeout=timeout)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            return Failure("timeout", f"the command did not finish in {timeout:g} seconds")
        finally:
            if process.returncode is None:
                _stop(process)
    status = process.returncode
    return Failure(status, f"exit status {status}\n{output}".strip()) if status else None


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With whatever it started, where the system can tell."""
    if hasattr(os, "killpg"):
        os.killpg(process.pid, signal.SIGKILL)
    else:
        process.kill()
