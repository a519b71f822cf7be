"""The ops of other dialects parse as they do in xdsl-opt, alone and beside a graph."""

import pytest
from support.commands import run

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
