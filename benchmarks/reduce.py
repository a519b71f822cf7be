"""Times finding and shrinking a wrong rule: python benchmarks/reduce.py MODEL. This file is also the plugin."""

import subprocess
import sys
import time

from tfg_dialect.rules import AddV2, Match, Neg, RulePass, Sub, Term, Value, rule, x, y


@rule(Neg(Neg(x)))
def double_negation(x: Value) -> Value:
    return x


@rule(AddV2(x, y))
def wrong_sum(x: Value, y: Value, match: Match) -> Term | None:
    return Sub(x, y) if match.constant(x) is None and match.constant(y) is None else None


class Planted(RulePass):
    name = "planted"
    rules = (double_negation, wrong_sum)


if __name__ == "__main__":
    for command in ("tfg-opt", "tfg-reduce"):
        start = time.perf_counter()
        flags = ["--load", __file__, "-p", "tfg-optimize,planted,tfg-cse", "--check"]
        subprocess.run([command, sys.argv[1], *flags], check=command == "tfg-reduce")
        print(f"{command}: {time.perf_counter() - start:.1f} s")
