"""The `tfg-prove` command."""

from __future__ import annotations

import argparse
import gc
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from tfg_dialect.api.loading import load
from tfg_dialect.api.pipeline import parse_passes
from tfg_dialect.api.proving import lit_test, rules_of_passes, rules_of_plugin
from tfg_dialect.errors import within
from tfg_dialect.tools.command import (
    add_plugin_argument,
    file_name,
    load_plugins,
    names,
    new_parser,
    run_command,
    whole_number,
)
from tfg_dialect.tools.output import write_output
from tfg_dialect.transforms.proving.prover import CASES, prove
from tfg_dialect.transforms.proving.replaying import replay
from tfg_dialect.transforms.proving.verdicts import Status, Verdict
from tfg_dialect.transforms.rules.finding import named_rules, pick_rules

__all__ = ["main"]

_DESCRIPTION = """\
Proves or refutes rewrite rules on small graphs that it builds from their
patterns. The exit status is 1 if a rule is refuted or never fires, 2 after
an error, and otherwise 0."""
_EXAMPLES = """\
examples:
  Prove your own rules, and save each counterexample as a test:
    tfg-prove my_rules.py --lit counterexamples/
  Prove one built-in rule:
    tfg-prove -p tfg-simplify-arithmetic --rules involution"""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    parser = new_parser("tfg-prove", "[FILE ...] [-p PASSES] [options]", _DESCRIPTION, _EXAMPLES)
    rules = parser.add_argument_group("choosing the rules")
    rules.add_argument(
        "files",
        nargs="*",
        type=file_name,
        metavar="FILE",
        help="a .py file or Python module that defines rules",
    )
    rules.add_argument(
        "-p",
        "--passes",
        action="append",
        default=[],
        help="prove the rules of these passes, such as tfg-optimize",
    )
    rules.add_argument(
        "--rules",
        type=names,
        action="extend",
        default=[],
        metavar="NAMES",
        help="prove only the rules with these names",
    )
    add_plugin_argument(rules)
    search = parser.add_argument_group("generating graphs")
    search.add_argument(
        "--cases",
        type=whole_number,
        default=CASES,
        metavar="N",
        help="try to make each rule fire on N random graphs (default: %(default)s)",
    )
    search.add_argument(
        "--seed",
        type=whole_number,
        default=0,
        metavar="N",
        help="the random seed for the graphs and their inputs (default: 0)",
    )
    mode = parser.add_argument_group("counterexamples").add_mutually_exclusive_group()
    mode.add_argument(
        "--lit",
        type=file_name,
        metavar="FOLDER",
        help="write each counterexample to this folder as a lit test",
    )
    mode.add_argument(
        "--replay",
        type=file_name,
        metavar="TEST",
        help="test the rules only on the graph of a test that --lit wrote",
    )
    args = parser.parse_args(arguments)
    if not args.files and not any(args.passes):
        parser.error("give a file of rules, or --passes NAME for built-in ones")
    if not args.cases:
        parser.error("--cases must be 1 or more")
    gc.enable()  # Unlike the other commands, this one builds and drops thousands of modules.
    run_command("tfg-prove", lambda: _run(args), error_status=2)


def _run(args: argparse.Namespace) -> int:
    load_plugins(args)
    found = [rule for file in args.files for rule in rules_of_plugin(file)]
    found += rules_of_passes([one for text in args.passes for one in parse_passes(text)])
    rules, counts = pick_rules(named_rules(found), args.rules), Counter[Status]()
    module = load(args.replay, "mlir") if args.replay else None
    for name, rule in rules.items():
        if module is None:
            verdict = replace(prove(rule, cases=args.cases, seed=args.seed), rule=name)
        else:
            with within(args.replay):
                verdict = replace(replay(rule, module), rule=name)
        print(verdict, flush=True)
        if args.lit and verdict.counterexample:
            print(f"  the lit test is {_write_test(verdict, args)}", flush=True)
        counts[verdict.status] += 1
    if len(rules) > 1:
        print(f"{len(rules)} rules: " + ", ".join(f"{counts[s]} {s}" for s in Status if counts[s]))
    return int(bool(counts[Status.REFUTED] or counts[Status.NEVER_FIRED]))


def _write_test(verdict: Verdict, args: argparse.Namespace) -> Path:
    def plugin(source: str) -> str | Path:
        return Path(source) if Path(source).is_file() else source

    arguments = [*map(plugin, args.files)]
    arguments += (word for source in args.load for word in ("--load", plugin(source)))
    arguments += (word for text in args.passes for word in ("--passes", text))
    folder = Path(args.lit)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (re.sub(r"\W", "_", verdict.rule) + ".mlir")
    write_output(path, lit_test(verdict, arguments, folder).encode())
    return path
