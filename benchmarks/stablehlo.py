"""Lowering the zoo as whole processes, beside TensorFlow, and each result's time in XLA. Prints a Markdown table."""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from measure import TFG_OPT, measure, side_by_side

WITH_STRINGS, BEYOND_TENSORFLOW = ("recommender", "text"), ("detector",)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--zoo", type=Path, required=True, help="the folder that make_zoo.py wrote")
parser.add_argument(
    "--reference", type=Path, required=True, help="the folder with tf-python and client-python"
)
parser.add_argument("--runs", type=int, default=2, help="how often each command runs")
parser.add_argument("names", nargs="*", help="the models; by default, all without strings")
args = parser.parse_args()
peer = [args.reference / "tf-python", Path(__file__).with_name("stablehlo_peer.py")]
client = [args.reference / "client-python", args.reference / "check_exported.py", "xla"]


def milliseconds_in_xla(folder: Path, *files: Path) -> list[float]:
    """The quickest run of each module, which must give TensorFlow's answer. They take turns."""
    printed = [[subprocess.check_output([*client, folder, file]) for file in files] for _ in range(args.runs)]
    return [min(float(text.split()[0]) for text in texts) for texts in zip(*printed, strict=True)]


print("| model | tfg-opt | TensorFlow | times faster | ours in XLA | TensorFlow's in XLA | ratio |")
print("|---|---|---|---|---|---|---|")
speedups, ratios = [], []
with tempfile.TemporaryDirectory() as scratch:
    mine, other = Path(scratch, "ours.mlir"), Path(scratch, "peer.mlir")
    for folder in sorted(path.parent for path in args.zoo.glob("*/saved_model")):
        if folder.name in WITH_STRINGS or (args.names and folder.name not in args.names):
            continue
        model, inputs = folder / "saved_model", folder / "input.npz"
        feeds = ",".join(f"{key}={'x'.join(map(str, x.shape))}" for key, x in np.load(inputs).items())
        command = [TFG_OPT, model, "--feeds", feeds, "-t", "stablehlo", "-o", mine]
        if folder.name in BEYOND_TENSORFLOW:
            ours = min(measure(*command) for _ in range(args.runs))
            print(f"| {folder.name} | {ours} | fails | | {milliseconds_in_xla(folder, mine)[0]:.2f} ms | | |")
            continue
        ours, theirs = side_by_side(command, [*peer, model, inputs, other], args.runs)
        our_run, their_run = milliseconds_in_xla(folder, mine, other)
        speedups.append(theirs.seconds / ours.seconds)
        ratios.append(our_run / their_run)
        runs = f"{our_run:.2f} ms | {their_run:.2f} ms | {ratios[-1]:.2f}"
        print(f"| {folder.name} | {ours} | {theirs} | {speedups[-1]:.1f} | {runs} |", flush=True)
faster, ratio = map(statistics.geometric_mean, (speedups, ratios))
print(
    f"\nAs geometric means, lowering is {faster:.1f} times faster, and the results take {ratio:.2f} times as long."
)
