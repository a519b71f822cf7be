"""How many Keras layers and frozen graphs give the right answer in ONNX Runtime, beside tf2onnx. Prints a table."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference
from tfg_dialect.semantics.running.onnx_runtime import OnnxProgram

TESTS = Path(__file__).parents[1] / "tests"
sys.path.append(str(TESTS))

from support.corpus_runs import frozen_runs  # noqa: E402
from support.reference import Reference  # noqa: E402
from support.trap_runs import feed  # noqa: E402

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--corpus", type=Path, required=True, help="the folder of real graphs")
parser.add_argument("--reference", type=Path, required=True, help="the folder with tf-python")
parser.add_argument("--clients", type=Path, required=True, help="the folder into which tf2onnx is installed")
args = parser.parse_args()


class Case(NamedTuple):
    name: str
    path: Path
    options: dict[str, Any]
    peer_flags: list[str]
    inputs: dict[str, Any]
    expected: list[Any]


def keras_layers() -> Iterator[Case]:
    folder = Reference(args.reference).written_by(TESTS / "support/keras_layers.py")
    for name, reason in json.loads((folder / "layers.json").read_text()).items():
        if not reason:
            model, given = folder / name / "model", np.load(folder / name / "input.npz")
            inputs = {key: x.astype(object) if x.dtype.kind == "S" else x for key, x in given.items()}
            expected = [x for _, x in sorted(np.load(folder / name / "infer.npz").items())]
            flags = ["--saved-model", str(model), "--signature_def", "infer"]
            yield Case(name, model, {"signature": "infer"}, flags, inputs, expected)


def frozen_graphs(scratch: Path) -> Iterator[Case]:
    for path, feeds, expected in frozen_runs(args.corpus):
        options = {"feeds": [feed(*item) for item in feeds.items()], "fetches": [*expected]}
        shaped = (f"{name}{list(np.shape(x) or '') or ''}".replace(" ", "") for name, x in feeds.items())
        if (graph := path).is_dir():  # Only in a GraphDef does tf2onnx take the names of tensors.
            tfg.save(tfg.load(path), graph := scratch / f"{path.name}.pb")
        flags = ["--graphdef", str(graph), "--inputs", ",".join(shaped), "--outputs", ",".join(expected)]
        yield Case(path.name, path, options, flags, feeds, [*expected.values()])


def agrees(case: Case, file: Path, *, keeps_ports: bool) -> bool:
    inputs = {key if keeps_ports else key.removesuffix(":0"): np.asarray(x) for key, x in case.inputs.items()}
    try:
        found = OnnxProgram(file).run(inputs)
    except tfg.TfgError:
        return False
    # Further outputs are the new values of variables, such as the state of a layer's random numbers.
    return len(found) >= len(case.expected) and not any(map(difference, case.expected, found))


def row(title: str, cases: list[Case], scratch: Path) -> str:
    ours, theirs = ([scratch / f"{title}-{side}{n}.onnx" for n in range(len(cases))] for side in "ab")
    for case, file in zip(cases, ours, strict=True):
        with suppress(tfg.TfgError):
            tfg.save(tfg.load(case.path, **case.options), file)
    jobs = [
        [*case.peer_flags, "--opset", "18", "--output", str(f)] for case, f in zip(cases, theirs, strict=True)
    ]
    (scratch / "jobs.json").write_text(json.dumps(jobs))
    peer = [args.reference / "tf-python", Path(__file__).with_name("onnx_peer.py"), scratch / "jobs.json"]
    subprocess.run(["env", f"PYTHONPATH={args.clients}", *peer], check=True, capture_output=True)
    cells = [title, len(cases)]
    for tool, files in ("tfg-opt", ours), ("tf2onnx", theirs):
        pairs = [*zip(cases, files, strict=True)]
        missed = {
            case.name: file for case, file in pairs if not agrees(case, file, keeps_ports=files is theirs)
        }
        print(f"{tool} misses:", *missed, file=sys.stderr)
        cells += [len(cases) - len(missed), sum(file.exists() for file in missed.values())]
    return f"| {' | '.join(map(str, cells))} |"


print(
    "| models | number | right with tfg-opt | written, but broken | right with tf2onnx | written, but broken |"
)
print("|---|---|---|---|---|---|")
with tempfile.TemporaryDirectory() as folder:
    print(row("Keras layers", [*keras_layers()], Path(folder)), flush=True)
    print(row("frozen graphs", [*frozen_graphs(Path(folder))], Path(folder)))
