"""The ops of other dialects parse as they do in xdsl-opt, alone, beside a graph and among its nodes."""

import re

import numpy as np
import pytest
from support.commands import run
from support.mixed_modules import GRAPH, MIXED

import tfg_dialect as tfg
from tfg_dialect.api.formats import PROTO_FORMATS
from tfg_dialect.ir.foreign import foreign_ops

CASES = {
    "tensor": "%0 = arith.constant dense<[0.5, 2.0]> : tensor<2xf64>",
    "vector": "%0 = arith.constant dense<[1, 2]> : vector<2xi32>",
    "index": "%0 = arith.constant dense<[[1, 2]]> : tensor<1x2xindex>",
    "alias": '#c = dense<1.5> : tensor<2xf32>\n%0 = "arith.constant"() <{value = #c}> : () -> tensor<2xf32>',
    "argument": "func.func private @f(i32 {a = dense<1> : vector<2xi8>})",
    "resource": "%0 = arith.constant dense_resource<blob> : tensor<1xf32>\n"
    '{-# dialect_resources: { builtin: { blob: "0x040000000000803F" } } #-}',
}


@pytest.mark.parametrize("name", CASES)
def test_alone(name):
    ours, theirs = (run(command, input=CASES[name]).stdout.strip() for command in ("tfg-opt", "xdsl-opt"))
    assert ours == theirs.removeprefix("builtin.")


def test_beside_a_graph():
    value = "value = dense<1.500000e+00> : tensor<2xf32>"
    text = f"""
        %0 = "arith.constant"() <{{{value}}}> : () -> tensor<2xf32>
        tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {{
          %c:2 = Const name("c") {{dtype = f32, {value}}} : () -> (tensor<*xf32>)
        }}
        %1 = "arith.constant"() <{{{value}}}> : () -> tensor<2xf32>
    """
    printed = run("tfg-opt", input=text).stdout
    assert printed.count("arith.constant dense<1.500000e+00>") == 2
    assert f"{{dtype = f32, {value}}}" in printed


@pytest.mark.parametrize("name", MIXED)
def test_mixed_text_comes_back(name):
    text = tfg.to_text(module := tfg.parse(MIXED[name]))
    generic = tfg.to_text(module, generic=True)
    assert [tfg.to_text(tfg.parse(form)) for form in (text, generic)] == [text, text]
    assert run("tfg-opt", input=text).stdout == text
    for flags in ([], ["--print-op-generic"]):
        assert tfg.to_text(tfg.parse(run("xdsl-opt", *flags, input=text).stdout)) == text


def test_an_alias_serves_a_node_and_a_foreign_op():
    module = tfg.parse(f"""
        #one = dense<1.0> : tensor<2xf32>
        #both = [#one]
        #index = dense<1> : vector<2xindex>
        {GRAPH} {{
          %c:2 = Const name("c") {{dtype = f32, value = #one}} : () -> (tensor<2xf32>)
          %0 = "arith.constant"() <{{value = #one}}> {{listed = #both}} : () -> tensor<2xf32>
          %1 = arith.constant #index
        }}""")
    node, first, _ = tfg.graph_of(module).block.ops
    assert node.attr("value").tolist() == [1, 1]
    assert first.attributes["listed"].data == (first.value,)


def test_a_function_may_have_the_name_of_the_cast():
    call = '%y:2 = tfg.unrealized_conversion_cast name("y") : () -> (tensor<*xf32>)'
    module = tfg.parse(tfg.to_text(tfg.parse(f"{GRAPH} {{ {call} }}")))
    assert [node.node_name for node in tfg.graph_of(module).nodes] == ["y"]


OBSTACLES = {
    "unordered": "the graph holds arith.addf",
    "calls": "function 'f' holds arith.constant",
    "loop": "the graph holds arith.constant",
    "beside": "the module holds func.func",
}


@pytest.mark.parametrize("name", OBSTACLES)
def test_an_export_names_the_op_and_writes_nothing(name, tmp_path):
    module = tfg.parse(MIXED[name])
    for format in PROTO_FORMATS:
        with pytest.raises(tfg.TfgError, match=f"{OBSTACLES[name]}, which is not a TensorFlow op"):
            tfg.save(module, tmp_path / "out", format.name)
    with pytest.raises(tfg.TfgError, match=OBSTACLES[name]):
        tfg.to_graph_def(module)
    assert not [*tmp_path.iterdir()]


def test_a_function_alone_is_not_exported_either():
    with pytest.raises(tfg.TfgError, match=OBSTACLES["calls"]):
        tfg.to_function_def(tfg.functions_of(tfg.parse(MIXED["calls"]))["f"])


@pytest.mark.parametrize("name", MIXED)
def test_views_show_them(name):
    module = tfg.parse(MIXED[name])
    for format in ("summary", "dot"):
        shown = tfg.to_bytes(module, format).decode()
        assert all(op.name in shown for op in foreign_ops(module))
    assert tfg.to_bytes(module, "html")


@pytest.mark.parametrize("name", ["unordered", "beside"])
def test_a_difference_within_one_is_found(name, tmp_path):
    (tmp_path / "old.mlir").write_text(MIXED[name])
    (tmp_path / "same.mlir").write_text(MIXED[name].replace("%Placeholder", "%renamed"))
    (tmp_path / "new.mlir").write_text(MIXED[name].replace("dense<1.0>", "dense<2.0>"))
    run("tfg-diff", "old.mlir", "same.mlir", cwd=tmp_path)
    assert run("tfg-diff", "old.mlir", "new.mlir", cwd=tmp_path, check=False).returncode == 1


@pytest.mark.parametrize("name", sorted(MIXED.keys() - {"beside", "loop"}))
def test_what_depends_on_one_goes_unchecked(name):
    report = tfg.check_passes(tfg.parse(MIXED[name]), "tfg-optimize")
    assert report.unchecked and not report.checked and not report.stand_ins


def test_running_and_reducing_name_the_op(tmp_path):
    (source := tmp_path / "in.mlir").write_text(MIXED["calls"])
    np.save(tmp_path / "x.npy", np.ones(2, np.float32))
    for command in (["tfg-run", source, "--input", "x=x.npy"], ["tfg-reduce", source, "--", "false"]):
        done = run(*command, check=False, cwd=tmp_path)
        assert done.returncode and "Traceback" not in done.stderr
        assert re.search(r"arith\.|test\.op", done.stderr), done.stderr
