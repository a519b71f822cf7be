"""Runs random passes on random programs, and has TensorFlow compare the results. See docs/testing.md.

Run it with a Python that has TensorFlow. tfg-opt runs in another one, which --python names.
"""

import argparse
import multiprocessing
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.fuzzing.campaign import Campaign

JOURNAL = "outcomes.tsv"
GOOD_OUTCOMES = {"built", "same", "same, up to an error"}


def seeds_in(text: str) -> list[int]:
    ranges = [[int(number) for number in part.split(":")] for part in text.split(",")]
    return [seed for bounds in ranges for seed in (range(*bounds) if len(bounds) > 1 else bounds)]


def try_seeds(args: argparse.Namespace, seeds: list[int]) -> None:
    with tempfile.TemporaryDirectory() as scratch, closing(Campaign(args.python, scratch)) as campaign:
        for seed in seeds:
            if args.python is None:
                outcome, detail = "built" if campaign.program(seed) else "invalid", ""
            else:
                outcome, detail = campaign.try_seed(seed, args.passes, args.output, not args.no_reduce)
            with (args.output / JOURNAL).open("a") as journal:
                journal.write(f"{seed}\t{outcome}\t{detail}\n")
            if outcome not in GOOD_OUTCOMES:
                print(f"{seed}: {detail or outcome}", flush=True)


def outcomes_in(journal: Path) -> dict[int, str]:
    rows = [line.split("\t") for line in journal.read_text().splitlines()]
    return {int(seed): outcome for seed, outcome, _ in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=seeds_in, help="such as 0:1000, which leaves out 1000, or 7,12")
    parser.add_argument(
        "--python", help="a Python that has tfg-opt; without it, programs are only built and cached"
    )
    parser.add_argument("-p", "--passes", action="append", help="run these instead of a random pipeline")
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("build/fuzz"), help="the folder for failures"
    )
    parser.add_argument("-j", "--jobs", type=int, default=1, help="how many seeds to try at a time")
    parser.add_argument("--no-reduce", action="store_true", help="reduce only the pipeline of a failure")
    parser.add_argument(
        "--resume", action="store_true", help=f"skip the seeds that the folder's {JOURNAL} lists"
    )
    args = parser.parse_args()
    if args.python is not None:
        if (python := shutil.which(args.python)) is None:
            parser.error(f"cannot run {args.python}")
        args.python = Path(python).absolute()
    args.output.mkdir(parents=True, exist_ok=True)
    journal = args.output / JOURNAL
    journal.open("a" if args.resume else "w").close()
    left = sorted(set(args.seeds) - set(outcomes_in(journal)))
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("fork")) as pool:
        list(pool.map(partial(try_seeds, args), [left[start :: args.jobs] for start in range(args.jobs)]))
    counts = Counter(map(outcomes_in(journal).__getitem__, args.seeds))
    print(
        f"{len(args.seeds)} programs:", "; ".join(f"{count} {name}" for name, count in counts.most_common())
    )
    sys.exit(counts["different"] > 0)


if __name__ == "__main__":
    main()
