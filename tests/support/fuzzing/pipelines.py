"""Random pipelines of all the passes that must keep a graph's results."""

import random
import re

from .generator.rounding import ROUNDED_SCOPE

REWRITING = [
    "cf-sink", "constant-folding", "cse", "decompose", "dedupe-hoist-constant",
    "eliminate-passthrough-iter-args", "fold-weights", "functional-to-region", "functionalize",
    "hoist-loop-invariants", "inline", "inline{aggressive=true}", "inline-symbolic-gradient",
    "optimize-functions", "propagate-const", "prune", "remapper", "remove-identities",
    "remove-unused-parameters", "simplify-arithmetic", "simplify-chains", "simplify-control-edges",
    "specialize", "tensor-list-const", "fix-list-shapes", "remove-dropout",
]  # fmt: skip
RESTATING = [
    "add-default-attrs", "clear-devices", "consolidate-attrs", "drop-unregistered-output-shapes",
    "instantiate", "lift-legacy-call", "name-compress", "prepare-attrs-export", "region-to-functional",
    "shape-inference", "strip-default-attrs", "toposort", "trim-functions",
]  # fmt: skip
LINEAR_OPS = {"MatMul", "Conv2D", "DepthwiseConv2dNative", "BatchMatMulV2", "Einsum"}


def random_pipeline(seed, nodes, available):
    """A list of passes, without those that a release lacks.

    Passes that change rounding may touch only the nodes whose results have a tolerance.
    """
    rng = random.Random(f"{seed}/pipeline")
    names = rng.choices(REWRITING * 3 + RESTATING, k=rng.randint(2, 6))
    if rng.random() < 0.4:
        names = names[: rng.choice([0, 0, 1, 2])]
        names.insert(rng.randint(0, len(names)), "optimize")
    if rng.random() < 0.2:
        names.insert(0, "functional-to-region")
    if rng.random() < 0.05:
        names.insert(rng.randint(0, len(names)), "lift-graph-to-func,tfg-lower-func-to-graph")
    names = [name for name in names if f"tfg-{re.split('[{,]', name)[0]}" in available]
    exact = {node.op for node in nodes if ROUNDED_SCOPE not in node.name and node.op[0].isupper()}
    exact -= {op for op in exact if "_" in op}  # Calls by name.
    safe = {"decompose": f"decompose{{keep={','.join(sorted(exact))}}}"}
    if exact & LINEAR_OPS:
        safe |= {"optimize": "optimize{fold-weights=false}", "fold-weights": "constant-folding"}
    return [f"tfg-{safe.get(name, name)}" for name in names]
