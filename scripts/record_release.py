"""Records a release's public surface, and files that it writes: `python scripts/record_release.py NAME`.

Run it with a Python in which that release is installed. It writes tests/compatibility/releases/NAME, which every
later version is tested against, so a folder that exists is never written again.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import ModuleOp

import tfg_dialect as tfg

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
sys.path.append(str(ROOT / "tests"))

from support.public_surface import public_surface  # noqa: E402

MATRIX = {"x": [[1.0, -2.0], [0.5, 3.0]]}
LOOP = {**MATRIX, "n": 3}

# A Neg with two inputs, which the importer lists in `tfg.malformed`.
MALFORMED = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "out" op: "Neg" input: ["x", "x"] attr { key: "T" value { type: DT_FLOAT } } }
"""
# TensorFlow refuses each node but the placeholders. The first release's verifier accepted them all.
INVALID = """
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (!f)
  %n, %c1 = Placeholder name("n") {dtype = i32} : () -> (!i)
  %a, %c2 = AddV2(%x, %n) name("mixed_types") {T = f32} : (!f, !i) -> (!f)
  %b, %c3 = Sqrt(%n) name("integer_root") {T = i32} : (!i) -> (!i)
  %c, %c4 = Conv2D(%x, %x) name("no_strides") {T = f32, padding = "SAME"} : (!f, !f) -> (!f)
  %d, %c5 = MatMul(%x, %x) name("misspelt") {T = f32, transpos_a = true} : (!f, !f) -> (!f)
}
"""


def example(name: str, passes: str = "", fetches: tuple[str, ...] = ()) -> ModuleOp:
    module = tfg.load(EXAMPLES / name, fetches=fetches)
    tfg.run_passes(module, passes)
    return module


def samples(folder: Path) -> Iterator[tuple[str, ModuleOp, dict[str, object] | None]]:
    """A file's name, its module, and inputs if it can run. A name with `generic_form` is printed in that form."""
    yield "dense.mlir", example("dense.pbtxt"), MATRIX
    yield "dense_generic_form.mlir", example("dense.pbtxt"), MATRIX
    yield "interface.mlir", example("dense.pbtxt", "tfg-cse,tfg-prune", ("out",)), MATRIX
    yield "lifted.mlir", example("dense.pbtxt", "tfg-lift-graph-to-func", ("out",)), None
    yield "regions.mlir", example("loop.mlir"), LOOP
    yield "regions_generic_form.mlir", example("loop.mlir"), LOOP
    yield "consolidated.mlir", example("loop.mlir", "tfg-region-to-functional,tfg-consolidate-attrs"), LOOP
    yield "generic_functions.mlir", example("functions.mlir"), MATRIX
    yield "generic_functions_generic_form.mlir", example("functions.mlir"), MATRIX
    yield "tagged_calls.mlir", example("functions.mlir", "tfg-lift-legacy-call"), MATRIX
    yield "loop.pb", example("loop.mlir"), LOOP
    yield "saved_model/", example("model", "tfg-optimize"), MATRIX
    yield "model.mlir", tfg.load(folder / "saved_model"), MATRIX

    (source := folder / "malformed.pbtxt").write_text(MALFORMED)
    yield "malformed.mlir", tfg.load(source), None
    source.unlink()
    yield "invalid_nodes.mlir", tfg.parse(INVALID), None

    tfg.load_plugin(EXAMPLES / "fuse_swish.py")
    yield "custom_op.mlir", example("dense.pbtxt", "tfg-cse,fuse-swish"), None


def outputs_of(module: ModuleOp, inputs: dict[str, object]) -> dict[str, object]:
    interpreter = tfg.Interpreter(module)
    interpreter.restore()
    return {name: np.asarray(values).tolist() for name, values in interpreter.run(inputs).items()}


def write_files(folder: Path) -> None:
    runs = {}
    (folder / "exported").mkdir()
    for name, module, inputs in samples(folder):
        if name.endswith(".mlir"):
            # `tfg.model` holds absolute paths, which the test fills in again.
            text = tfg.to_text(module, generic="generic_form" in name)
            (folder / name).write_text(text.replace(str(folder), "@FOLDER@"))
        else:
            tfg.save(module, f"{folder}/{name}")
        # Text keeps a tensor's values but not their encoding, so the export is that of the file.
        reopened = tfg.parse(text) if name.endswith(".mlir") else tfg.load(folder / name)
        (folder / "exported" / f"{Path(name).stem}.pb").write_bytes(tfg.to_bytes(reopened, "pb"))
        runs[name] = {"inputs": inputs, "outputs": inputs and outputs_of(module, inputs)}
    write_json(folder / "files.json", runs)


def write_json(path: Path, entries: dict[str, object]) -> None:
    """One entry to a line."""
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    release = ROOT / "tests/compatibility/releases" / sys.argv[1]
    release.mkdir()
    write_json(release / "surface.json", public_surface())
    write_files(release)
