"""The `tfg-diff` command."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import NoReturn

from tfg_dialect.exporters.pictures.diagram import diagrams_of
from tfg_dialect.exporters.pictures.page import comparison_page, page_diagrams
from tfg_dialect.tools.command import (
    add_format_argument,
    add_input_arguments,
    file_name,
    load_model,
    load_plugins_and_check_format,
    new_parser,
    run_command,
)
from tfg_dialect.tools.diff.difference import compare
from tfg_dialect.tools.diff.difference_text import difference_text
from tfg_dialect.tools.output import output_path, protect_inputs, write_output

__all__ = ["main"]

_DESCRIPTION = """\
Shows which nodes and functions differ between two graphs. The exit status is
0 if the graphs are the same, 1 if they differ, and 2 after an error."""
_EXAMPLES = """\
examples:
  List what a pipeline changed:
    tfg-diff before.pb after.pb
  Draw the changes on a web page:
    tfg-diff before.pb after.pb -o changes.html"""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    parser = new_parser("tfg-diff", "OLD NEW [-o FILE] [options]", _DESCRIPTION, _EXAMPLES)
    files = parser.add_argument_group("input and output")
    files.add_argument("old", type=file_name, metavar="OLD", help="the first graph file or SavedModel folder")
    files.add_argument(
        "new", type=file_name, metavar="NEW", help="the graph or SavedModel to compare with it"
    )
    add_format_argument(files, "the format of both inputs, as for tfg-opt (default: chosen by their names)")
    files.add_argument(
        "-o",
        "--output",
        type=output_path,
        metavar="FILE",
        help="the file to write (default: standard output)",
    )
    files.add_argument(
        "-t",
        "--target",
        choices=["text", "html"],
        help="the output's format (default: html for a .html file, or else text)",
    )
    report = parser.add_argument_group("what is reported")
    report.add_argument("-q", "--quiet", action="store_true", help="write nothing; only set the exit status")
    report.add_argument(
        "--ignore-names", action="store_true", help="treat a node that was only renamed as unchanged"
    )
    report.add_argument(
        "--limit",
        type=int,
        default=20,
        metavar="N",
        help="list at most N nodes for each kind of change (default: %(default)s)",
    )
    add_input_arguments(parser)
    args = parser.parse_args(arguments)
    if args.limit < 0:
        parser.error("--limit must be 0 or more")
    run_command("tfg-diff", lambda: _run(parser, args), error_status=2)


def _run(parser: argparse.ArgumentParser, args: argparse.Namespace) -> int:
    load_plugins_and_check_format(parser, args)
    protect_inputs(args.output, args.old, args.new)
    is_page = args.target == "html" if args.target else bool(args.output and args.output.suffix == ".html")
    modules = (load_model(path, args) for path in (args.old, args.new))
    old, new = (page_diagrams(m) if is_page else diagrams_of(m, with_shapes=False) for m in modules)
    comparisons = compare(old, new, args.ignore_names)
    if not args.quiet:
        if is_page:
            text = comparison_page(comparisons, str(args.old), str(args.new))
        else:
            text = difference_text(comparisons, args.limit)
        write_output(args.output, text.encode())
    return int(any(comparison.differs for comparison in comparisons))
