"""Exporting the zoo as whole processes, beside tf2onnx, and each file's time in ONNX Runtime. Prints a table."""

import argparse
import statistics
import subprocess
import tempfile
import timeit
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
from measure import TFG_OPT, Cost, measure

WITH_STRINGS = {"recommender", "text"}
ROUNDS, SECONDS_PER_ROUND = 40, 0.02

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--zoo", type=Path, required=True, help="the folder that make_zoo.py wrote")
parser.add_argument(
    "--reference", type=Path, required=True, help="the folder with tf-python and client-python"
)
parser.add_argument("--clients", type=Path, required=True, help="the folder into which tf2onnx is installed")
parser.add_argument("--runs", type=int, default=3, help="how often each command runs")
parser.add_argument("names", nargs="*", help="the models; by default, all without strings")
args = parser.parse_args()
peer = ["env", f"PYTHONPATH={args.clients}", args.reference / "tf-python", "-m", "tf2onnx.convert"]
client = [args.reference / "client-python", args.reference / "check_exported.py", "onnx"]


def is_right(folder: Path, file: Path) -> bool:
    return subprocess.run([*client, folder, file], capture_output=True).returncode == 0


def milliseconds(folder: Path, *files: Path) -> list[float]:
    """The quickest run of each. They take turns, on one thread, since idle sessions would keep other cores busy."""
    options, inputs = onnxruntime.SessionOptions(), dict(np.load(folder / "input.npz"))
    options.intra_op_num_threads = 1
    sessions = [onnxruntime.InferenceSession(file, options) for file in files]
    timers = [timeit.Timer(lambda session=session: session.run(None, inputs)) for session in sessions]
    count = max(round(SECONDS_PER_ROUND / min(timers[0].repeat(3, 1))), 1)
    rounds = [[min(timer.repeat(count, 1)) for timer in timers] for _ in range(ROUNDS)]
    return [1000 * min(times) for times in zip(*rounds, strict=True)]


def convert(model: Path, mine: Path, other: Path) -> tuple[Cost, Cost | None]:
    """The quickest run of each tool, or None if tf2onnx fails. They take turns."""
    ours, theirs = [], []
    for _ in range(args.runs):
        ours.append(measure(TFG_OPT, model, "-o", mine))
        with suppress(SystemExit):
            theirs.append(measure(*peer, "--saved-model", model, "--opset", 18, "--output", other))
    return min(ours), min(theirs, default=None)


names = args.names or sorted({path.parent.name for path in args.zoo.glob("*/saved_model")} - WITH_STRINGS)
print("| model | tfg-opt | tf2onnx | times faster | ours in ONNX Runtime | tf2onnx's | ratio |")
print("|---|---|---|---|---|---|---|")
speedups, ratios = {}, {}
with tempfile.TemporaryDirectory() as scratch:
    files = {name: (Path(scratch, f"{name}.onnx"), Path(scratch, f"{name}.peer.onnx")) for name in names}
    # These come first, since a command's peak memory starts at that of this process.
    costs = {name: convert(args.zoo / name / "saved_model", *files[name]) for name in names}
    for name, (ours, theirs) in costs.items():
        folder, (mine, other) = args.zoo / name, files[name]
        if not is_right(folder, mine):
            raise SystemExit(f"{name} does not give TensorFlow's answer")
        if theirs:
            speedups[name] = theirs.seconds / ours.seconds
        speeds = f"{theirs} | {speedups[name]:.1f}" if theirs else "fails | "
        if theirs and is_right(folder, other):
            our_run, their_run = milliseconds(folder, mine, other)
            ratios[name] = our_run / their_run
            runs = f"{our_run:.3f} ms | {their_run:.3f} ms | {ratios[name]:.2f}"
        else:
            runs = f"{milliseconds(folder, mine)[0]:.3f} ms | does not work | "
        print(f"| {name} | {ours} | {speeds} | {runs} |", flush=True)
mean = statistics.geometric_mean
print(
    f"\nAs geometric means, the export is {mean(speedups.values()):.1f} times faster, and"
    f" {mean(map(speedups.get, ratios)):.1f} times on the models for which tf2onnx's file works."
    f" Our files of those take {mean(ratios.values()):.2f} times as long."
)
