"""The time and memory that large weights take, as whole processes. Prints a Markdown table."""

import argparse
import tempfile
from pathlib import Path

from measure import TFG_OPT, measure

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--reference", type=Path, required=True, help="the folder with tf-python")
args = parser.parse_args()


def write_model(folder: Path, count: int, width: int) -> float:
    """Returns the size of its weights in megabytes."""
    measure(
        args.reference / "tf-python", Path(__file__).with_name("large_weights_model.py"), folder, count, width
    )
    return count * width * width * 4 / 1e6


def report(work: str, megabytes: float, *arguments: object) -> None:
    cost = measure(TFG_OPT, *arguments)
    print(f"| {work} | {megabytes:.0f} MB | {cost} | {cost.megabytes / megabytes:.2f} |", flush=True)


print("| work | weights | tfg-opt | memory over weights |\n|---|---|---|---|")
with tempfile.TemporaryDirectory() as scratch:
    model, graph, frozen = Path(scratch, "model"), Path(scratch, "graph.pb"), Path(scratch, "frozen")
    size = write_model(model, count=30, width=3536)
    report("freezing and optimizing", size, model, "-p", "tfg-freeze,tfg-optimize", "-o", graph)
    report("round trip of a GraphDef", size, graph, "-o", graph)
    report("freezing into a SavedModel", size, model, "-p", "tfg-freeze", "-o", f"{frozen}/")
    report("round trip of a frozen SavedModel", size, frozen, "-o", frozen)
with tempfile.TemporaryDirectory() as scratch:
    model, graph, text = Path(scratch, "model"), Path(scratch, "graph.pb"), Path(scratch, "graph.mlir")
    size = write_model(model, count=1, width=7906)
    measure(TFG_OPT, model, "-p", "tfg-freeze", "-o", graph)
    report("writing one constant as text", size, graph, "-o", text)
    report("reading that text", size, text, "-o", graph)
