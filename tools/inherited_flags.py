"""Help texts for the arguments that `tfg-opt` inherits from xDSL's driver, and the groups that list them."""

from __future__ import annotations

import argparse
from typing import Any

__all__ = ["move_to_group"]

_HELP = {
    "input_file": "a graph file or a SavedModel folder (default: TFG text from standard input)",
    "output_file": "the file or folder to write (default: standard output)",
    "frontend": "the input's format (default: chosen by the input's name)",
    "target": "the output's format (default: chosen by the output's name, or else TFG text)",
    "passes": "the passes to run, in order and separated by commas; each pass is also a flag, such as --tfg-cse",
    "time_passes": "print how long each pass took",
    "print_op_generic": "print ops in MLIR's generic form",
    "print_no_properties": "print properties as if they were attributes, for older MLIR tools",
    "print_debuginfo": "print the source location of each op",
    "syntax_highlight": "color the text for a terminal",
    "allow_unregistered_dialect": "accept ops of dialects that are not installed",
    "no_implicit_module": "do not wrap the ops of the input in a module",
    "split_input_file": "split the input at each `// -----` line and process the pieces separately",
    "verify_diagnostics": "print an error of the verifier or a pass to standard output, and exit with 0",
    "parsing_diagnostics": "print a syntax error to standard output, and exit with 0",
    "print_between_passes": "print the IR to standard output after each pass except the last",
    "disable_verify": "do not verify TFG text after reading it, or the IR after each pass",
    "shrink": "for test-case reducers: exit with 0 only if a pass raises xDSL's ShrinkException",
    "version": "print the version of xDSL and exit",
}


def move_to_group(parser: argparse.ArgumentParser, group: Any, *destinations: str) -> None:
    """Makes `--help` list the inherited arguments with these `dest` names in `group`, with our help texts."""
    # argparse has no public way to list arguments or to move one.
    actions = {action.dest: action for action in parser._actions}  # noqa: SLF001
    listings = [other._group_actions for other in parser._action_groups]  # noqa: SLF001
    for destination in destinations:
        action = actions[destination]
        action.help = _HELP[destination]
        next(listing for listing in listings if action in listing).remove(action)
        group._group_actions.append(action)  # noqa: SLF001
