"""How the cost of the function passes grows. Prints a Markdown table of the time in the pass alone."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

import tfg_dialect as tfg
from tfg_dialect.api.pipeline import parse_passes, run_pipeline

FLOAT = tfg.tensor_type(tfg.DType.FLOAT32)


def add_function(module: ModuleOp, name: str, ops: list[str], noinline: bool = False) -> None:
    """A function that applies the ops or functions in turn."""
    function = tfg.FuncOp(name, [tfg.Parameter.of("x", FLOAT)], [tfg.Parameter.of("y", FLOAT)])
    function.set_attr("_noinline", noinline)
    module.body.block.add_op(function)
    body, value = tfg.Body(function), function.argument_values[0]
    for op in ops:
        value = body.add(op, [value]).outputs[0]
    function.block.add_op(tfg.ReturnOp([value]))


def calls(count: int) -> ModuleOp:
    module = tfg.new_module()
    add_function(module, "f", ["Neg", "Sin", "Abs"])
    body = tfg.Body(tfg.graph_of(module))
    last = body.add("Placeholder", attrs={"dtype": tfg.DType.FLOAT32})
    for _ in range(count):
        last = body.add("f", [last])
    return module


def calls_with_constants(count: int) -> ModuleOp:
    module = tfg.new_module()
    add_function(module, "f", ["Neg", "Sin", "Abs"], noinline=True)
    body = tfg.Body(tfg.graph_of(module))
    for index in range(count):
        body.add("f", [body.constant(float(index))])
    return module


def nest(depth: int, calls_per_level: int = 1, *, gradient: bool = False) -> ModuleOp:
    module = tfg.new_module()
    add_function(module, "f0", ["Neg"])
    for level in range(depth):
        add_function(module, f"f{level + 1}", [*[f"f{level}"] * calls_per_level, "Sin"])
    body = tfg.Body(tfg.graph_of(module))
    x = body.add("Placeholder", attrs={"dtype": tfg.DType.FLOAT32})
    if gradient:
        body.add("SymbolicGradient", [[x, x]], {"f": f"f{depth}", "Tout": [tfg.DType.FLOAT32]})
    else:
        body.add(f"f{depth}", [x])
    return module


def report(label: str, build: Callable[[], ModuleOp], passes: str) -> None:
    times, outcome = [], ""
    for _ in range(3):
        module, pipeline = build(), parse_passes(passes)
        start = time.process_time()
        try:
            run_pipeline(module, pipeline, lambda *_: None)
            bodies = [tfg.graph_of(module), *tfg.functions_of(module).values()]
            outcome = f"{sum(len(body.nodes) for body in bodies):,}"
        except tfg.TfgError:
            outcome = "refused"
        times.append(time.process_time() - start)
    print(f"| {label} | `{passes}` | {outcome} | {min(times):.2f} s |", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--models", type=Path, help="the folder that make_models.py wrote")
args = parser.parse_args()

INLINE = "tfg-inline,tfg-trim-functions"
print("| program | passes | nodes after | time |\n|---|---|---|---|")
for size in (1_000, 10_000):
    report(f"{size:,} calls", partial(calls, size), INLINE)
for size in (1_000, 10_000):
    report(
        f"{size:,} `_noinline` calls on constants",
        partial(calls_with_constants, size),
        "tfg-optimize-functions",
    )
for size in (200, 2_000):
    report(f"chain of {size:,} functions", partial(nest, size), INLINE)
for size in (200, 2_000):
    report(f"gradient of a chain of {size:,}", partial(nest, size, gradient=True), "tfg-optimize-functions")
report("60 levels that double", partial(nest, 60, 2), INLINE)
if args.models:
    report("ResNet-50", partial(tfg.load, args.models / "resnet50/graph.pb"), "tfg-optimize-functions")
