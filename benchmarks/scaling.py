"""How the processor time of each pass grows when a graph is ten times as large. Prints a Markdown table."""

import argparse
import gc
import logging
import math
import multiprocessing
import statistics
import time
from collections.abc import Callable
from contextlib import suppress

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block

import tfg_dialect as tfg
from tfg_dialect.api.pipeline import parse_passes
from tfg_dialect.transforms.infrastructure.registry import PASSES

F32 = tfg.DType.FLOAT32
OPTIONS = {"tfg-bind": "{x=1.0}", "tfg-extract-function": "{name=f0}"}
SHORTEST_SECONDS = 0.02
"""Below this at the larger size, a ratio would be noise."""
DOUBTFUL_RATIO = 12
"""A ratio above this is measured twice more, and the median stands."""


def chain(body: tfg.Body, x: tfg.NodeOp, size: int) -> list[tfg.NodeOp]:
    for index in range(size):
        x = body.add(("Identity", "Neg", "Neg", "Tanh")[index % 4], [x])
    return [x]


def many_users(body: tfg.Body, x: tfg.NodeOp, size: int) -> list[tfg.NodeOp]:
    shared = body.add("Identity", [x])
    level = [
        body.add(("Neg", "Identity")[index % 2], [shared], controls=[x.control]) for index in range(size)
    ]
    while len(level) > 1:
        level = [body.add("AddN", [level[start : start + 10]]) for start in range(0, len(level), 10)]
    return level


def many_inputs(body: tfg.Body, x: tfg.NodeOp, size: int) -> list[tfg.NodeOp]:
    inputs = [body.add("Identity", [x]) if index % 2 else body.constant(1.0, F32) for index in range(size)]
    waited_for = [body.add("NoOp").control for _ in range(size // 10)]
    return [body.add("AddN", [inputs], controls=waited_for)]


def many_functions(body: tfg.Body, x: tfg.NodeOp, size: int) -> list[tfg.NodeOp]:
    for index in range(size // 10):
        add_function(body.module, f"g{index}")
        x = body.add("PartitionedCall", [[x]], {"f": tfg.FuncAttr.of(f"g{index}"), "Tout": [F32]})
    return [x]


def many_regions(body: tfg.Body, x: tfg.NodeOp, size: int) -> list[tfg.NodeOp]:
    """A chain of conditionals, whose branches have something to merge, to fold and to simplify."""
    predicate, two = body.add("IsNan", [x]).outputs[0], body.constant(2.0, F32)
    for _ in range(size // 10):
        blocks, negated = [Block([tfg.YieldOp()]), Block([tfg.YieldOp()])], body.add("Neg", [x])
        branching = tfg.IfRegionOp.of([predicate], [tfg.tensor_type(F32)], blocks)
        branching.node_name = body.fresh_name("if")
        body.insert(branching)
        for block, first in zip(blocks, (x, negated), strict=True):
            region = tfg.RegionBody(block, body)
            terms = [region.add("Neg", [first]), region.add("Neg", [two])]
            product = region.add("Mul", terms)
            block.ops.last.operands = region.add("Identity", [product]).outputs
        x = branching
    return [x]


def add_function(module: ModuleOp, name: str) -> None:
    argument, result = (tfg.Parameter.of(key, tfg.tensor_type(F32)) for key in ("a", "r"))
    module.body.block.add_op(function := tfg.FuncOp(name, [argument], [result]))
    function.block.add_op(tfg.ReturnOp(tfg.Body(function).add("Tanh", function.argument_values).outputs))


def build(shape: Callable[..., list[tfg.NodeOp]], size: int) -> ModuleOp:
    module = tfg.new_module()
    body = tfg.Body(tfg.graph_of(module))
    x = body.add("Placeholder", attrs={"dtype": F32, "shape": ()}, name="x")
    body.add("Identity", shape(body, x, size), name="out")
    add_function(module, "f0")
    tfg.choose_interface(module, feeds=["x"], fetches=["out"])
    return module


def seconds(module: ModuleOp, pipeline: str) -> float:
    """NaN if the pass refuses. It runs in a child process, which is much quicker than on a clone."""
    result = multiprocessing.Value("d", math.nan)

    def run() -> None:
        passes = parse_passes(pipeline)
        tfg.verify(module)  # The child copies each page on first touch, which is no part of the pass.
        start = time.process_time()
        with suppress(tfg.TfgError):
            tfg.run_passes(module, passes)
            result.value = time.process_time() - start

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join()
    if child.exitcode:
        raise SystemExit(f"{pipeline} failed")
    return result.value


def growth(small: ModuleOp, large: ModuleOp, pipeline: str) -> tuple[float, float]:
    """The ratio, and the longer time. Small runs stand on both sides, since a machine's speed drifts."""
    first, longer, last = (seconds(module, pipeline) for module in (small, large, small))
    return 2 * longer / (first + last), longer


def cell(small: ModuleOp, large: ModuleOp, pipeline: str) -> str:
    ratio, longer = measured = growth(small, large, pipeline)
    if math.isnan(longer):
        return "refused"
    if ratio > DOUBTFUL_RATIO:
        ratio, longer = statistics.median([measured, *(growth(small, large, pipeline) for _ in range(2))])
    return f"{longer:.2f} s" + (f", {ratio:.1f} times" if longer > SHORTEST_SECONDS else "")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", type=int, default=100_000, help="nodes in the larger graphs")
parser.add_argument("passes", nargs="*", default=list(PASSES))
args = parser.parse_args()
logging.disable(logging.WARNING)
shapes = [chain, many_users, many_inputs, many_functions, many_regions]
graphs = [(build(shape, args.size // 10), build(shape, args.size)) for shape in shapes]
gc.disable()

print(
    f"| pass | {' | '.join(shape.__name__.replace('_', ' ') for shape in shapes)} |\n|{'---|' * (len(shapes) + 1)}"
)
for name in args.passes:
    pipeline = name + OPTIONS.get(name, "")
    for shape in shapes:  # What a pass loads on first use would flatter its ratios.
        with suppress(tfg.TfgError):
            tfg.run_passes(build(shape, 100), pipeline)
    cells = [cell(small, large, pipeline) for small, large in graphs]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
