"""Warm runs of the interpreter beside TensorFlow's, and the time of the folding passes. Prints two tables."""

import argparse
import gc
import sys
import time
import timeit
from functools import partial
from pathlib import Path

import tfg_dialect as tfg
from tfg_dialect.semantics.running.interpreter import main_entry
from tfg_dialect.semantics.running.random_inputs import random_inputs

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.reference import Reference
from support.sessions import tensorflow_answers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--models", type=Path, required=True, help="the folder that make_models.py wrote")
parser.add_argument("--reference", type=Path, required=True, help="the folder with tf-python")
args = parser.parse_args()

frozen, jobs, seconds = sorted(args.models.glob("*/frozen.pb")), [], []
for path in frozen:
    module, fetches = tfg.load(path), path.with_name("fetches.txt").read_text().strip().split(",")
    interpreter = tfg.Interpreter(module)
    feeds = random_inputs(interpreter, main_entry(module))
    seconds.append(min(timeit.repeat(partial(interpreter.run, feeds, fetches), number=1, repeat=6)))
    jobs.append((path.read_bytes(), feeds, fetches))
print("| model | interpreter | TensorFlow | ratio |\n|---|---|---|---|")
answers = tensorflow_answers(Reference(args.reference), jobs, timed_runs=5)
for path, ours, (_, theirs) in zip(frozen, seconds, answers, strict=True):
    print(f"| {path.parent.name} | {ours * 1e3:.1f} ms | {theirs * 1e3:.1f} ms | {ours / theirs:.1f} |")

print(
    "\n| graph | tfg-shape-inference | tfg-constant-folding | nodes before | after |\n|---|---|---|---|---|"
)
for path in [*frozen, *sorted(args.models.glob("synthetic_*/graph.pb"))]:
    module, cells = tfg.load(path), []
    before = len(tfg.graph_of(module).nodes)
    for name in ("tfg-shape-inference", "tfg-constant-folding"):
        gc.collect()  # Otherwise a pass may pay for collecting the graph before this one.
        start = time.perf_counter()
        tfg.run_passes(module, name)
        cells.append(f"{time.perf_counter() - start:.2f} s")
    print(f"| {path.parent.name} | {' | '.join(cells)} | {before} | {len(tfg.graph_of(module).nodes)} |")
