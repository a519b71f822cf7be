"""The `tfg-reduce` command."""

from __future__ import annotations

import argparse
import gc
import logging
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfg_dialect.api.formats import FORMATS, MLIR, format_of
from tfg_dialect.api.pipeline import parse_passes
from tfg_dialect.api.saving import to_bytes
from tfg_dialect.errors import LOG, TfgError, within
from tfg_dialect.exporters.summary import size_line
from tfg_dialect.formats import Format
from tfg_dialect.tools.command import (
    add_input_arguments,
    add_model_arguments,
    load_model,
    load_plugins_and_check_format,
    new_parser,
    run_command,
)
from tfg_dialect.tools.output import output_path, protect_inputs, write_output
from tfg_dialect.tools.reduce.failures import Failure, command_failure, pipeline_failure
from tfg_dialect.tools.reduce.reducer import Reducer

__all__ = ["main"]

_FORMATS = ("mlir", "pb", "pbtxt")
_MAX_TIMEOUT = 1_000_000  # The system counts milliseconds in 32 bits.
_report = partial(print, "tfg-reduce:", file=sys.stderr)

_DESCRIPTION = """\
Shrinks a graph on which a pass pipeline or another command fails, to a small
graph that fails in the same way."""
_EXAMPLES = """\
examples:
  Find a small graph whose results a pipeline changes:
    tfg-reduce model/ -p tfg-freeze,tfg-optimize --check -o small.mlir
  Find a small graph on which another program fails. The graph's path replaces
  {}, or is appended to a command that has no {}:
    tfg-reduce graph.pb -o small.pb -- python convert.py {}"""


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    parser = new_parser(
        "tfg-reduce",
        "MODEL [-o OUTPUT] [options] (-p PASSES [--check] | -- COMMAND...)",
        _DESCRIPTION,
        _EXAMPLES,
    )
    files = parser.add_argument_group("input and output")
    add_model_arguments(files)
    files.add_argument(
        "-o",
        "--output",
        type=output_path,
        metavar="FILE",
        help="write the reduced graph to this file (default: standard output)",
    )
    files.add_argument(
        "-t",
        "--target",
        choices=_FORMATS,
        help="the format of the output, and of the graphs that COMMAND gets (default: chosen by the output's name)",
    )
    failure = parser.add_argument_group("the failure to preserve")
    failure.add_argument("-p", "--passes", help="the passes that fail on the model, as for tfg-opt")
    failure.add_argument(
        "--match",
        type=_pattern,
        metavar="REGEX",
        help="count a failure only if its message, or the output of COMMAND, contains this pattern",
    )
    failure.add_argument(
        "--timeout",
        type=float,
        default=300,
        metavar="SECONDS",
        help="stop a run of COMMAND after this long, and count it as a failure (default: %(default)s)",
    )
    checking = parser.add_argument_group("checking results, as with tfg-opt --check")
    checking.add_argument("--check", action="store_true", help="also count a changed result as a failure")
    checking.add_argument(
        "--strict", action="store_true", help="also try edge values such as NaN and empty tensors"
    )
    checking.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the random seed for generated inputs (default: 0)"
    )
    checking.add_argument(
        "--tolerance",
        type=float,
        metavar="X",
        help="the relative error allowed in floats (default: 1e-4 for float32)",
    )
    add_input_arguments(parser)
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words else len(words)
    args, command = parser.parse_args(words[:end]), words[end + 1 :]
    if bool(command) == bool(args.passes):
        parser.error("give either a pipeline with -p, or a command after --")
    if (args.check and command) or (
        not args.check and (args.strict or args.seed or args.tolerance is not None)
    ):
        parser.error("--check needs a pipeline, and --strict, --seed and --tolerance need --check")
    if not (args.seed >= 0 and (args.tolerance or 0) >= 0 and 0 < args.timeout <= _MAX_TIMEOUT):
        parser.error(
            f"--seed and --tolerance must be 0 or more, and --timeout above 0 and at most {_MAX_TIMEOUT}"
        )
    target = FORMATS[args.target] if args.target else format_of(args.output) if args.output else MLIR
    if target is None or target.name not in _FORMATS:
        parser.error(f"the output must be one of {', '.join(_FORMATS)}; give its format with -t")
    run_command("tfg-reduce", lambda: _run(args, command, _passes(parser, args), target))


def _passes(parser: argparse.ArgumentParser, args: argparse.Namespace) -> list[ModulePass]:
    load_plugins_and_check_format(parser, args)
    try:
        return parse_passes(args.passes or "")
    except TfgError as error:
        parser.error(str(error))


def _run(args: argparse.Namespace, command: list[str], passes: list[ModulePass], target: Format) -> int:
    if args.output is not None and not args.output.parent.is_dir():
        raise TfgError(f"there is no folder '{args.output.parent}'")
    protect_inputs(args.output, args.model)
    module = load_model(args.model, args)
    gc.enable()  # Every trial leaves a module behind.
    LOG.setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, within(args.model):
        if command:
            path = Path(folder, f"graph{target.suffixes[0]}")
            test = partial(command_failure, words=command, path=path, format=target, timeout=args.timeout)
        else:
            options = {"seed": args.seed, "tolerance": args.tolerance, "strict": args.strict}
            test = partial(pipeline_failure, passes=passes, check=options if args.check else None)
        reduced, status = _reduce(module, test, args.match)
    header = _run_line(args) if args.passes and target == MLIR else ""
    write_output(args.output, header.encode() + to_bytes(reduced, target.name))
    return status


def _reduce(
    module: ModuleOp, test: Callable[[ModuleOp], Failure | None], wanted: re.Pattern[str] | None
) -> tuple[ModuleOp, int]:
    if (first := test(module)) is None:
        raise TfgError("it does not fail, so there is nothing to reduce")
    if wanted and not wanted.search(first.message):
        raise TfgError(f"it fails, but not with '{wanted.pattern}': {first.message[-2000:]}")
    latest, status, before = first, 0, size_line(module)

    def fails(candidate: ModuleOp) -> bool:
        nonlocal latest
        found = test(candidate)
        if found is None or found.kind != first.kind or (wanted and not wanted.search(found.message)):
            return False
        latest = found
        if sys.stderr.isatty():
            print(f"\x1b[K{size_line(candidate)}", end="\r", file=sys.stderr)
        return True

    reducer = Reducer(module, fails)
    try:
        reducer.run()
    except KeyboardInterrupt:  # The smallest graph so far is still worth having.
        status = 130
    _report(f"{before} -> {size_line(reducer.best)} in {reducer.trials} trials")
    _report(f"it fails with: {latest.message[-2000:]}")
    return reducer.best, status


def _run_line(args: argparse.Namespace) -> str:
    """Makes the output a lit test that passes once the fault is mended. lit runs it in a folder of its own."""
    words = [f"--load={_from_output(plugin, args.output)}" for plugin in args.load]
    words += ["-p", shlex.quote(args.passes), *(["--check"] if args.check else [])]
    words += ["--strict"] if args.strict else []
    words += [f"--seed={args.seed}"] if args.seed else []
    words += [] if args.tolerance is None else [f"--tolerance={args.tolerance}"]
    return f"// RUN: tfg-opt %s {' '.join(words)}\n"


def _from_output(plugin: str, output: Path | None) -> str:
    if not Path(plugin).is_file():
        return shlex.quote(plugin)
    return f"%S/{shlex.quote(os.path.relpath(plugin, output.parent if output else None))}"
