"""Exporting the zoo as whole processes, beside tf2onnx, and each file's time in ONNX Runtime. Prints a table."""

import argparse
import statistics
import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
import onnxruntime
from measure import TFG_OPT, measure

WITH_STRINGS = "recommender", "text"
ROUNDS, SECONDS_PER_ROUND = 40, 0.02

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--zoo", type=Path, required=True, help="the folder that make_zoo.py wrote")
parser.add_argument(
    "--reference", type=Path, required=True, help="the folder with tf-python and client-python"
)
parser.add_argument("--clients", type=Path, required=True, help="the folder into which tf2onnx is installed")
parser.add_argument("--runs", type=int, default=2, help="how often each command runs")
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


print("| model | tfg-opt | tf2onnx | times faster | ours in ONNX Runtime | tf2onnx's | ratio |")
print("|---|---|---|---|---|---|---|")
speedups, ratios = {}, {}
with tempfile.TemporaryDirectory() as scratch:
    mine, other = Path(scratch, "ours.onnx"), Path(scratch, "peer.onnx")
    for folder in sorted(path.parent for path in args.zoo.glob("*/saved_model")):
        name, model = folder.name, folder / "saved_model"
        if name in WITH_STRINGS or (args.names and name not in args.names):
            continue
        command = [*peer, "--saved-model", model, "--opset", 18, "--output", other]
        ours, theirs, does_peer_write = [], [], True
        for _ in range(args.runs):
            ours.append(measure(TFG_OPT, model, "-o", mine))
            try:
                theirs.append(measure(*command))
            except SystemExit:
                does_peer_write = False
        if not is_right(folder, mine):
            raise SystemExit(f"{name} does not give TensorFlow's answer")
        if does_peer_write:
            speedups[name] = min(theirs).seconds / min(ours).seconds
        speeds = f"{min(theirs)} | {speedups[name]:.1f}" if does_peer_write else "fails | "
        if does_peer_write and is_right(folder, other):
            our_run, their_run = milliseconds(folder, mine, other)
            ratios[name] = our_run / their_run
            runs = f"{our_run:.3f} ms | {their_run:.3f} ms | {ratios[name]:.2f}"
        else:
            runs = f"{milliseconds(folder, mine)[0]:.3f} ms | does not work | "
        print(f"| {name} | {min(ours)} | {speeds} | {runs} |", flush=True)
mean = statistics.geometric_mean
print(
    f"\nAs geometric means, the export is {mean(speedups.values()):.1f} times faster, and"
    f" {mean(map(speedups.get, ratios)):.1f} times on the models for which tf2onnx's file works."
    f" Our files of those take {mean(ratios.values()):.2f} times as long."
)
