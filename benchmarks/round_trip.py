"""Import and export as whole processes, beside TensorFlow's C++ TFG. Prints a Markdown table."""

import argparse
import tempfile
from pathlib import Path

from measure import TFG_OPT, measure, side_by_side

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--models", type=Path, required=True, help="the folder that make_models.py wrote")
parser.add_argument("--reference", type=Path, required=True, help="the folder with tf-reference")
args = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    output, text = Path(scratch, "out.pb"), Path(scratch, "synthetic_10k", "graph.mlir")
    text.parent.mkdir()
    measure(TFG_OPT, args.models / "synthetic_10k/graph.pb", "-o", text)
    seconds = {}
    print("| input | tfg-opt | C++ TFG | time ratio | memory ratio |\n|---|---|---|---|---|")
    for source in [*sorted(args.models.glob("*/graph.pb")), *args.models.glob("resnet50/frozen.pb"), text]:
        commands = ([tool, source, "-o", output] for tool in (TFG_OPT, args.reference / "tf-reference"))
        ours, theirs = side_by_side(*commands, runs=7)
        name = f"{source.parent.name}/{source.name}"
        seconds[name] = ours.seconds
        ratios = f"{ours.seconds / theirs.seconds:.2f} | {ours.megabytes / theirs.megabytes:.2f}"
        print(f"| {name} | {ours} | {theirs} | {ratios} |", flush=True)
growth = seconds["synthetic_100k/graph.pb"] / seconds["synthetic_10k/graph.pb"]
print(f"\nTen times the nodes take {growth:.1f} times as long.")
