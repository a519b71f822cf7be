"""The rules in examples/ rewrite the zoo's models, which then still give TensorFlow's recorded answers."""

from collections import Counter

import numpy as np
import pytest
from support.commands import ROOT, run

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference


class Model:
    """One of the zoo's, frozen and optimized, in a file that `rewrite` replaces."""

    def __init__(self, folder, scratch):
        module = tfg.load(folder / "saved_model", signature="serving_default")
        tfg.run_passes(module, "tfg-freeze,tfg-optimize")
        (entry,) = tfg.interface_of(module).entries
        self.feeds = {
            port.tensor.with_port(): np.load(folder / "input.npz")[port.key] for port in entry.feeds
        }
        self.expected = {
            port.tensor.with_port(): np.load(folder / "expected.npz")[port.key] for port in entry.fetches
        }
        self.file = scratch / "model.pb"
        tfg.save(module, self.file)

    def ops(self):
        return Counter(node.op for node in tfg.to_graph_def(tfg.load(self.file)).node)

    def rewrite(self, example, passes):
        interface = ["--fetches", ",".join(self.expected)]
        run(
            "tfg-opt",
            self.file,
            "--load",
            ROOT / "examples" / example,
            *interface,
            "-p",
            passes,
            "-o",
            self.file,
        )

    def assert_tensorflow_agrees(self, reference, traps):
        feeds = {name: (array.tolist(), array.dtype.name) for name, array in self.feeds.items()}
        [[outputs]] = reference.run_graphs(
            traps, "run", [(self.file.read_bytes(), [feeds], [*self.expected], [])]
        )
        assert not isinstance(outputs, str), outputs
        for expected, output in zip(self.expected.values(), outputs, strict=True):
            assert (
                difference(expected, np.array(output["values"], output["dtype"]).reshape(output["shape"]))
                is None
            )


def test_each_attention_layer_gets_one_product(zoo, reference, traps, tmp_path):
    model = Model(zoo / "transformer", tmp_path)
    before = model.ops()
    model.rewrite("merge_qkv.py", "tfg-apply-rules")
    after = model.ops()
    assert (after["Split"] - before["Split"], before["BatchMatMulV2"] - after["BatchMatMulV2"]) == (12, 24)
    model.assert_tensorflow_agrees(reference, traps)


@pytest.mark.parametrize(("name", "count"), [("transformer", 24), ("convnext", 10)])
def test_each_layer_norm_is_fused(zoo, reference, traps, tmp_path, name, count):
    model = Model(zoo / name, tmp_path)
    before = model.ops()
    model.rewrite("fuse_layer_norm.py", "tfg-apply-rules")
    after = model.ops()
    assert (before["Rsqrt"], after["LayerNorm"], after["Rsqrt"], after["Square"]) == (count, count, 0, 0)

    ((fetch, expected),) = model.expected.items()
    np.savez(tmp_path / "in.npz", **model.feeds)
    plugin = ["--load", ROOT / "examples/fuse_layer_norm.py", "--fetches", fetch]
    run("tfg-run", model.file, *plugin, "--input", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
    assert [difference(expected, found) for found in np.load(tmp_path / "out.npz").values()] == [None]

    model.rewrite("fuse_layer_norm.py", "tfg-decompose{ops=LayerNorm}")
    model.assert_tensorflow_agrees(reference, traps)


@pytest.mark.parametrize("example", ["merge_qkv", "fuse_layer_norm", "fuse_swish", "erfc_as_erf"])
def test_the_prover_accepts_it(example):
    run("tfg-prove", ROOT / f"examples/{example}.py", "--cases", "30")
