"""Freezing and optimizing as whole processes, beside TensorFlow's freezer and Grappler. Prints a Markdown table."""

import argparse
import statistics
import tempfile
from pathlib import Path

from measure import TFG_OPT, side_by_side

import tfg_dialect as tfg


def node_count(path: Path) -> int:
    module = tfg.load(path)
    return sum(len(body.nodes) for body in [tfg.graph_of(module), *tfg.functions_of(module).values()])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--models", type=Path, required=True, help="the folder that make_models.py wrote")
parser.add_argument("--reference", type=Path, required=True, help="the folder with tf-python and peer.py")
args = parser.parse_args()
peer = [args.reference / "tf-python", args.reference / "peer.py"]

with tempfile.TemporaryDirectory() as scratch:
    jobs = {}
    for model in sorted(args.models.glob("*/saved_model")):
        mine, other = (Path(scratch, f"{model.parent.name}.{who}.pb") for who in ("ours", "peer"))
        commands = (
            [TFG_OPT, model, "-p", "tfg-freeze,tfg-optimize", "-o", mine],
            [*peer, "freeze", model, other],
        )
        jobs[model.parent.name] = mine, other, *side_by_side(*commands, runs=5)
    graph, mine, other = (
        args.models / "synthetic_10k/graph.pb",
        Path(scratch, "ours.pb"),
        Path(scratch, "peer.pb"),
    )
    commands = (
        [TFG_OPT, graph, "--fetches", "out", "-p", "tfg-optimize", "-o", mine],
        [*peer, "grappler", graph, other, "out"],
    )
    speedups = [theirs.seconds / ours.seconds for *_, ours, theirs in jobs.values()]
    jobs["synthetic_10k, optimizing only"] = mine, other, *side_by_side(*commands, runs=5)

    # Graphs are loaded only now, since a child's peak memory starts at that of this process.
    print(
        "| model | tfg-opt | TensorFlow | times faster | share of memory | nodes |\n|---|---|---|---|---|---|"
    )
    for name, (mine, other, ours, theirs) in jobs.items():
        ratios = f"{theirs.seconds / ours.seconds:.1f} | {ours.megabytes / theirs.megabytes:.2f}"
        print(f"| {name} | {ours} | {theirs} | {ratios} | {node_count(mine)} against {node_count(other)} |")
print(f"\nThe geometric mean for freezing is {statistics.geometric_mean(speedups):.1f} times faster.")
