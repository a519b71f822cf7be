"""The `tfg-diff` command."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import NoReturn

from tfg_dialect.exporters.pictures.diagram import diagrams_of
from tfg_dialect.exporters.pictures.page import comparison_page
from tfg_dialect.formats import FORMATS
from tfg_dialect.tools.command import add_input_arguments, file_name, load_model, run_command
from tfg_dialect.tools.diff.difference import compare
from tfg_dialect.tools.diff.difference_text import difference_text
from tfg_dialect.tools.output import output_path, protect_inputs, write_output

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    parser = argparse.ArgumentParser(
        prog="tfg-diff",
        description="Shows how two graphs differ. Exits with 0 if they do not, 1 if they do, and 2 on trouble.",
    )
    parser.add_argument("old", type=file_name)
    parser.add_argument("new", type=file_name)
    parser.add_argument(
        "-f", "--frontend", choices=list(FORMATS), metavar="FORMAT", help="the format of both"
    )
    parser.add_argument(
        "-t", "--target", choices=["text", "html"], help="the output's format, if not by its name"
    )
    parser.add_argument("-o", "--output", type=output_path, metavar="FILE")
    parser.add_argument("-q", "--quiet", action="store_true", help="give only the exit status")
    parser.add_argument(
        "--ignore-names", action="store_true", help="a node that was only renamed is the same"
    )
    parser.add_argument(
        "--limit", type=int, default=20, metavar="N", help="the most nodes to list for each kind of change"
    )
    add_input_arguments(parser)
    args = parser.parse_args(arguments)
    if args.limit < 0:
        parser.error("--limit takes a count from 0")
    run_command("tfg-diff", lambda: _run(args), error_status=2)


def _run(args: argparse.Namespace) -> int:
    protect_inputs(args.output, args.old, args.new)
    is_page = args.target == "html" if args.target else bool(args.output and args.output.suffix == ".html")
    old, new = (diagrams_of(load_model(path, args), with_shapes=is_page) for path in (args.old, args.new))
    comparisons = compare(old, new, args.ignore_names)
    if not args.quiet:
        text = comparison_page(comparisons) if is_page else difference_text(comparisons, args.limit)
        write_output(args.output, text.encode())
    return int(any(comparison.differs for comparison in comparisons))
