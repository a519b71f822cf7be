"""The zoo at the deployment level, beside what TensorFlow's freezer and Grappler leave. Prints a Markdown table."""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

import tfg_dialect as tfg
from tfg_dialect.semantics.running.interpreter import main_entry


def node_count(module: ModuleOp) -> int:
    return sum(isinstance(op, tfg.NodeOp) for op in module.walk())


def in_tensorflow(*arguments: object) -> str:
    command = [args.reference / "tf-python", *arguments]
    return subprocess.run([*map(str, command)], capture_output=True, text=True, check=True).stdout


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--zoo", type=Path, required=True, help="the folder that make_zoo.py wrote")
parser.add_argument("--reference", type=Path, required=True, help="the folder with tf-python and peer.py")
args = parser.parse_args()

ratios = []
print("| model | nodes | Grappler's | run | Grappler's | ratio |\n|---|---|---|---|---|---|")
for model in sorted(args.zoo.glob("*/saved_model")):
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours.pb"), Path(scratch, "peer.pb")
        module = tfg.load(model, signature="serving_default")
        tfg.run_passes(module, "tfg-freeze,tfg-optimize{level=deployment}")
        tfg.save(module, ours)
        in_tensorflow(args.reference / "peer.py", "freeze", model, theirs)
        entry = main_entry(module)
        ends = [
            {p.key: p.tensor.with_port() for p in entry.feeds},
            [p.tensor.with_port() for p in entry.fetches],
        ]
        timer, inputs = Path(__file__).with_name("deployment_peer.py"), model.with_name("input.npz")
        seconds = json.loads(in_tensorflow(timer, inputs, ours, theirs, json.dumps(ends)))
        cells = [model.parent.name, node_count(module), node_count(tfg.load(theirs))]
    if seconds is None:
        cells += ["", "does not run", ""]
    else:
        ratios.append(seconds[0] / seconds[1])
        cells += [*(f"{time * 1e3:.2f} ms" for time in seconds), f"{ratios[-1]:.2f}"]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
print(f"\nAs a geometric mean, a run takes {statistics.geometric_mean(ratios):.2f} times as long.")
