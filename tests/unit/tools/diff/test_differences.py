"""What tfg-diff finds, and how it words it."""

import numpy as np
import pytest
from support.commands import EXAMPLES, run
from support.sketch import Sketch

import tfg_dialect as tfg


@pytest.mark.parametrize("model", ["dense.pbtxt", "functions.mlir", "model"])
def test_formats_make_no_difference(model, tmp_path):
    tfg.save(tfg.load(EXAMPLES / model), tmp_path / "copy.pb")
    assert run("tfg-diff", EXAMPLES / model, tmp_path / "copy.pb").stdout == ""


@pytest.mark.parametrize(
    ("part", "shown"),
    [
        ('function { signature { name: "g" input_arg { name: "a" type: DT_RESOURCE } } '
         "resource_arg_unique_id { key: 0 value: @ } }", "(resource id)"),
        ('gradient { function_name: "Neg" gradient_func: "f@" }', "(gradient of Neg)"),
        ('registered_gradients { registered_op_type: "Mine" gradient_func: "f@" }', "(registered gradient Mine)"),
    ],
)  # fmt: skip
def test_differences_in_the_library(part, shown, tmp_path):
    files = [tmp_path / "1.pbtxt", tmp_path / "2.pbtxt"]
    functions = 'function { signature { name: "f1" } } function { signature { name: "f2" } }'
    for file in files:
        file.write_text(f"library {{ {functions} {part.replace('@', file.stem)} }}")
    done = run("tfg-diff", *files, check=False)
    assert done.returncode == 1 and shown in done.stdout


def test_differences(tmp_path):
    def graph(file, middle, weight, **options):
        g = Sketch()
        weights = g.body.constant(np.float32([*range(19), weight]), name="w")
        g.Mul(g.Neg(g.input("a"), name=middle), weights, name="out", **options)
        return g.saved(tmp_path / file)

    old, renamed = graph("old.pb", "m", 1), graph("renamed.pb", "n", 1)
    assert run("tfg-diff", old, renamed, check=False).stdout.splitlines() == [
        "graph", "  1 renamed: 1 Neg", "  = n = Neg", "      was 'm'",
    ]  # fmt: skip
    run("tfg-diff", old, renamed, "--ignore-names")
    done = run("tfg-diff", old, graph("new.mlir", "m", 1.5, device="/cpu:0"), check=False)
    assert done.returncode == 1
    assert "value: 1 of 20 elements differ, by up to 0.5" in done.stdout and '-> "/cpu:0"' in done.stdout
    assert run("tfg-diff", old, tmp_path / "absent.pb", check=False).returncode == 2


def with_one(size, position, value, dtype=np.float32):
    array = np.zeros(size, dtype)
    array[position] = value
    return array


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        (np.broadcast_to(np.float32(1), (2**20, 2**20)), np.broadcast_to(np.float32(3), (2**20, 2**20)),
         f"{2**40} of {2**40} elements differ, by up to 2; the first at [0, 0]: 1.0 -> 3.0"),
        (np.zeros((3, 2**19), np.int8), with_one((3, 2**19), (2, slice(5, None)), -7, np.int8),
         f"{2**19 - 5} of {3 * 2**19} elements differ, by up to 7; the first at [2, 5]: 0 -> -7"),
        (np.zeros(20, np.float32), with_one(20, 11, -0.0), "1 of 20 elements differ; the first at [11]: 0.0 -> -0.0"),
        (with_one(20, 3, np.nan), with_one(20, [3, 12], np.nan),
         "1 of 20 elements differ; the first at [12]: 0.0 -> nan"),
        (np.zeros(20, bool), with_one(20, 9, True, bool), "1 of 20 elements differ; the first at [9]: False -> True"),
        (np.array([b"a"] * 10, object), np.array([b"a"] * 9 + [b"b"], object),
         "1 of 10 elements differ; the first at [9]: b'a' -> b'b'"),
    ],
    ids=["splat", "blocks", "zeros", "nan", "bool", "string"],
)  # fmt: skip
def test_large_constants_say_where_they_differ(old, new, shown, tmp_path):
    files = [tmp_path / "old.pb", tmp_path / "new.pb"]
    for file, values in zip(files, (old, new), strict=True):
        (g := Sketch()).body.constant(values)
        g.saved(file)
    assert f"value: {shown}\n" in run("tfg-diff", *files, check=False).stdout


def test_a_renamed_function_pairs_up_through_its_caller(tmp_path):
    text = (EXAMPLES / "functions.mlir").read_text()
    (tmp_path / "new.mlir").write_text(text.replace("twice", "again_and_again").replace("negate", "flip"))
    lines = run(
        "tfg-diff", EXAMPLES / "functions.mlir", tmp_path / "new.mlir", check=False
    ).stdout.splitlines()
    assert lines[-2:] == ["function 'flip'", "  was 'negate'"] and "  was 'twice'" in lines


def test_a_difference_beyond_the_shown_text_is_called_one(tmp_path):
    for end in "ab":
        g = Sketch()
        g.NoOp(name="n", _note="x" * 400 + end)
        g.saved(tmp_path / f"{end}.pb")
    done = run("tfg-diff", tmp_path / "a.pb", tmp_path / "b.pb", check=False)
    assert "_note: differs beyond what is shown of" in done.stdout
