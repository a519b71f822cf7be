"""What the commands share: how they end, and the flags that say what to read."""

from __future__ import annotations

import argparse
import gc
import logging
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from tfg_dialect.api.formats import FORMATS
from tfg_dialect.api.loading import InterfaceOptions, load
from tfg_dialect.api.plugins import load_installed_plugins, load_plugin
from tfg_dialect.api.selection import Selection
from tfg_dialect.errors import LOG, OpBug
from tfg_dialect.tools.memory import limited_memory

__all__ = [
    "add_format_argument",
    "add_input_arguments",
    "add_model_arguments",
    "add_plugin_argument",
    "check_format",
    "file_name",
    "load_model",
    "load_plugins",
    "load_plugins_and_check_format",
    "names",
    "new_parser",
    "run_command",
    "selection_of",
    "whole_number",
]


def run_command(program: str, work: Callable[[], int | None], error_status: int = 1) -> NoReturn:
    """Exits with the status of `work`, or with `error_status` and a message in place of a traceback."""
    _replace_closed_streams()
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter(f"{program}: %(levelname)s: %(message)s"))
    logging.addLevelName(logging.DEBUG, "trace")
    logging.addLevelName(logging.INFO, "remark")
    logging.addLevelName(logging.WARNING, "warning")
    LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
    try:
        with limited_memory():
            status = work() or 0
        sys.stdout.flush()
    except BrokenPipeError:
        status = 141
    except (DiagnosticException, OpBug, OSError, MemoryError) as error:
        print(f"{program}: error: {str(error) or 'out of memory'}", file=sys.stderr)
        status = error_status
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again on exit.
    gc.freeze()  # Spares the last collection, which takes long on a large module.
    sys.exit(status)


def _replace_closed_streams() -> None:
    """Python has None for them. Messages may go nowhere, but writing a result must fail."""
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_RDONLY))
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")


def file_name(text: str) -> str:
    """An empty name, as from an unset variable, would stand for the current folder."""
    if not text:
        raise argparse.ArgumentTypeError("the name is empty")
    return text


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("it must be a whole number, 0 or more")
    return int(text)


def names(text: str) -> list[str]:
    """A comma-separated flag. An empty one names nothing."""
    return [name.strip() for name in text.split(",") if name.strip()]


def new_parser(program: str, usage: str, description: str, examples: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=program,
        usage=f"%(prog)s {usage}",
        description=description,
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add_format_argument(
    group: Any, text: str = "the model's format, as for tfg-opt (default: chosen by its name)"
) -> None:
    """Adds `-f`, whose value `check_format` checks later."""
    group.add_argument("-f", "--frontend", metavar="FORMAT", help=text)


def add_model_arguments(group: Any) -> None:
    """For a command that reads one model: its path, and `-f`."""
    group.add_argument("model", type=file_name, metavar="MODEL", help="a graph file or a SavedModel folder")
    add_format_argument(group)


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing the graph's inputs and outputs")
    listed = {"type": names, "action": "extend", "default": [], "metavar": "NAMES"}
    group.add_argument(
        "--feeds",
        help="the input tensors, such as a,b:1; add a shape or a type as in x=1x?x3xf32",
        **listed,
    )
    group.add_argument("--fetches", help="the output tensors, separated by commas", **listed)
    group.add_argument("--targets", help="nodes that are run for their side effects", **listed)
    group.add_argument(
        "--signature",
        action="append",
        metavar="NAME",
        help="use only this signature, or this function of a TF2 model; repeat the flag for several",
    )
    group.add_argument("--config", metavar="FILE", help="read the feeds and fetches from a tf2xla Config")
    group = parser.add_argument_group("loading the model")
    group.add_argument(
        "--checkpoint",
        metavar="PREFIX",
        help="the checkpoint with the values of the variables, such as train/model.ckpt-1000",
    )
    group.add_argument(
        "--tags", type=names, help="the tags of the SavedModel's MetaGraph to read, such as serve,gpu"
    )
    group.add_argument(
        "--op-list",
        action="append",
        default=[],
        metavar="FILE",
        help="read the signatures of custom ops from this OpList file",
    )
    add_plugin_argument(group)


def add_plugin_argument(group: Any) -> None:
    group.add_argument(
        "--load",
        action="append",
        default=[],
        metavar="PLUGIN",
        help="load a .py file or Python module that defines passes, rules, ops or formats",
    )


def load_plugins(args: argparse.Namespace) -> None:
    load_installed_plugins()
    for source in args.load:
        load_plugin(source)


def check_format(parser: argparse.ArgumentParser, name: str | None, flag: str = "-f/--frontend") -> None:
    """Call it after `load_plugins`. argparse's own `choices` would not know the formats of plugins."""
    if name is not None and name not in FORMATS:
        parser.error(f"argument {flag}: invalid choice: '{name}' (choose from {', '.join(FORMATS)})")


def load_plugins_and_check_format(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    """For the flags of `add_input_arguments` and `add_format_argument`. Call it before `load_model`."""
    load_plugins(args)
    check_format(parser, args.frontend)


def load_model(path: str, args: argparse.Namespace) -> ModuleOp:
    """Loads a model as `-f` and the flags of `add_input_arguments` say."""
    interface = {key: getattr(args, key) for key in InterfaceOptions.__optional_keys__}
    return load(
        path, args.frontend, tags=args.tags, op_lists=args.op_list, checkpoint=args.checkpoint, **interface
    )


def selection_of(args: argparse.Namespace) -> Selection:
    return Selection.of(args.feeds, args.fetches, args.targets, args.signature, args.config)
