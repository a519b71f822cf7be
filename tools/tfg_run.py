"""The `tfg-run` command."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import LOG, within
from tfg_dialect.exporters.arrays import npz_bytes
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.model.interface import EntryPoint, stated_interface
from tfg_dialect.semantics.errors import KernelError
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.running.interpreter import (
    MAX_DEPTH,
    MAX_STEPS,
    Interpreter,
    main_entry,
    runnable_entries,
)
from tfg_dialect.semantics.running.random_inputs import random_inputs
from tfg_dialect.tools.array_files import (
    add_array_arguments,
    input_files,
    read_assets,
    read_inputs,
)
from tfg_dialect.tools.command import (
    add_input_arguments,
    add_model_arguments,
    file_name,
    load_model,
    load_plugins_and_check_format,
    names,
    new_parser,
    run_command,
)
from tfg_dialect.tools.output import output_path, protect_inputs, write_output

__all__ = ["main"]

_DESCRIPTION = """\
Runs a TensorFlow graph or SavedModel with NumPy, and prints or saves its
results. It does not need TensorFlow."""
_EXAMPLES = """\
examples:
  Run a SavedModel on an input of your own:
    tfg-run model/ --input features=x.npy
  Run a graph on generated inputs, and save one of its tensors:
    tfg-run graph.pb --random-inputs --fetches logits -o out.npz"""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    parser = new_parser(
        "tfg-run", "MODEL [--input NAME=FILE] [--random-inputs] [-o FILE] [options]", _DESCRIPTION, _EXAMPLES
    )
    files = parser.add_argument_group("input and output")
    add_model_arguments(files)
    files.add_argument(
        "-o",
        "--output",
        type=file_name,
        metavar="FILE",
        help="write the results to this .npz file instead of printing them",
    )
    values = parser.add_argument_group("values of the inputs")
    add_array_arguments(values)
    values.add_argument("--random-inputs", action="store_true", help="generate the inputs that are not given")
    running = parser.add_argument_group("running")
    running.add_argument(
        "--init",
        type=names,
        default=[],
        metavar="NAMES",
        help="run these nodes first, such as a variable initializer",
    )
    running.add_argument(
        "--max-steps",
        type=int,
        default=MAX_STEPS,
        metavar="N",
        help="fail after executing N nodes (default: %(default)s)",
    )
    running.add_argument(
        "--max-depth",
        type=int,
        default=MAX_DEPTH,
        metavar="N",
        help="fail if calls nest more than N deep (default: %(default)s)",
    )
    add_input_arguments(parser)
    args = parser.parse_args(arguments)
    if min(args.max_steps, args.max_depth) < 0:
        parser.error("--max-steps and --max-depth must be 0 or more")
    run_command("tfg-run", lambda: _run(parser, args))


def _run(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    load_plugins_and_check_format(parser, args)
    output = output_path(args.output or "-")
    protect_inputs(output, args.model, *input_files(args))
    assets, paths = read_assets(args.asset)
    inputs = read_inputs(args.input) | paths
    module = load_model(args.model, args)
    with within(args.model):
        interpreter = Interpreter(module, max_steps=args.max_steps, max_depth=args.max_depth, seed=args.seed)
        interpreter.allow_assets(assets)
        for error in interpreter.initialize().values():
            LOG.warning("restoring or initializing failed: %s", error)
        if args.init:
            # An initializer may take the path of a vocabulary. The other inputs may be keys that it does not know.
            known = {
                name: x for name, x in inputs.items() if interpreter.graph.find(TensorId.parse(name).node)
            }
            interpreter.run(known, targets=args.init)
        chosen = {entry.name for entry in stated_interface(module).entries if entry.is_chosen}
        if chosen:
            entries = [entry for entry in runnable_entries(module) if entry.name in chosen]
            results = _run_each(interpreter, entries, inputs, args)
        else:
            entry = main_entry(module)
            values = _values_of(interpreter, entry, inputs, args)
            results = {
                port.key or str(port.tensor): values[port.tensor.with_port()] for port in entry.fetches
            }
    if args.output is None:
        write_output(None, *(f"{name}: {_shown(value)}\n".encode() for name, value in results.items()))
    else:
        write_output(output, npz_bytes(results))


def _run_each(
    interpreter: Interpreter, entries: list[EntryPoint], inputs: dict[str, Any], args: argparse.Namespace
) -> dict[str, Any]:
    """Each signature gets the inputs that it has a key for, and its results are called `SIGNATURE/KEY`."""
    keys, results = {port.key for entry in entries for port in entry.feeds}, dict[str, Any]()
    for entry in entries:
        own = {port.key for port in entry.feeds}
        given = {name: array for name, array in inputs.items() if name in own or name not in keys}
        with within(f"signature '{entry.name}'"):
            values = _values_of(interpreter, entry, given, args)
        results |= {f"{entry.name}/{p.key}": values[p.tensor.with_port()] for p in entry.fetches}
    return results


def _values_of(
    interpreter: Interpreter, entry: EntryPoint, given: dict[str, Any], args: argparse.Namespace
) -> dict[str, Any]:
    """If the graph refuses the first generated inputs, others are searched for, as in a check."""
    drawn = random_inputs(interpreter, entry, given, args.seed) if args.random_inputs else {}
    if not drawn:
        return interpreter.run_entry(entry, given)
    start = SessionState()
    start.copy_variables_from(interpreter.state)
    try:
        return interpreter.run_entry(entry, given | drawn)
    except KernelError:
        # Most runs need not load the check.
        from tfg_dialect.semantics.running.checking.trial_maker import accepted_inputs

        interpreter.state.clear()
        interpreter.state.copy_variables_from(start)
        return interpreter.run_entry(entry, accepted_inputs(interpreter, entry, given, args.seed))


def _shown(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return f"a {type(value).__name__}"
    elements = np.array2string(value, threshold=24, precision=6)
    separator = "\n" if "\n" in elements else " "
    return f"{DType.from_numpy(value.dtype)}{list(value.shape)}{separator}{elements}"
