"""Whatever a GraphDef holds comes back, directly and through both forms of text."""

import numpy as np
import pytest
from support.commands import ROOT
from support.dtypes import NUMERIC
from support.protos import FLOAT, message

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.proto.schemas import FunctionDef, FunctionDefLibrary, GraphDef, encode

UNKNOWN_FIELD = b"\xc2\x3e\x03new"


def round_trips(module):
    return [module, *(tfg.parse(tfg.to_text(module, generic=generic)) for generic in (False, True))]


def assert_comes_back(graph_def):
    for module in round_trips(tfg.from_proto(graph_def)):
        assert encode(tfg.to_graph_def(module)) == encode(graph_def)
        assert encode(GraphDef.FromString(tfg.to_bytes(module))) == encode(graph_def)


def with_attr(value, key="a"):
    return message(f'node {{ name: "n" op: "Custom" attr {{ key: "{key}" value {{ {value} }} }} }}')


@pytest.mark.parametrize("dtype", NUMERIC, ids=str)
@pytest.mark.parametrize("shape", [(), (0, 2), (1,), (5, 20), (3, 70)], ids=str)
def test_tensors_keep_every_bit(dtype, shape):
    sub_byte = {"bool": 2, "int2": 4, "uint2": 4, "int4": 16, "uint4": 16, "float4_e2m1fn": 16}
    rng = np.random.default_rng(int(dtype))
    raw = rng.integers(0, sub_byte.get(str(dtype), 256), int(np.prod(shape)) * dtype.numpy.itemsize, np.uint8)
    values, module = raw.view(dtype.numpy).reshape(shape), tfg.new_module()
    tfg.Body(tfg.graph_of(module)).constant(values, dtype)
    for again in round_trips(module):
        (node,) = tfg.graph_of(tfg.from_proto(tfg.to_graph_def(again))).nodes
        assert (node.attr("dtype"), node.attr("value").shape) == (dtype, shape)
        assert node.attr("value").tobytes() == values.tobytes()


@pytest.mark.parametrize("dtype", [DType.UINT8, DType.BFLOAT16, DType.COMPLEX128], ids=str)
def test_large_weights_among_small_nodes_come_back(dtype):
    module, rng = tfg.new_module(), np.random.default_rng(0)
    body = tfg.Body(tfg.graph_of(module))
    for size in [2**14 - 16, 2**14, 2**14 + 16, *[32] * 130, 2**21 - 16, 2**21]:
        values = rng.integers(0, 256, size, np.uint8).view(dtype.numpy)
        node = body.constant(values[::-1], dtype, device="/cpu:0", controls=[body.add("NoOp").control])
        node.set_attr("zzz", size)
    assert encode(GraphDef.FromString(tfg.to_bytes(module))) == encode(tfg.to_graph_def(module))


@pytest.mark.parametrize(
    "bits", [0x7F800001, 0xFFC00123, 0x80000000, 1, 0x7F7FFFFF, 0x3DCCCCCD, 0x4B800000], ids=hex
)
def test_special_floats_keep_their_bits(bits):
    raw = bits.to_bytes(4, "little")
    graph_def = with_attr("tensor { dtype: DT_FLOAT tensor_shape { dim { size: 3 } } }")
    graph_def.node[0].attr["a"].tensor.MergeFromString(b"\x2a\x04" + raw)
    graph_def.node[0].attr["f"].MergeFromString(b"\x25" + raw)
    assert_comes_back(graph_def)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("dtype: DT_INT8 int_val: [1, -2]", [1, -2, -2]),
        ("dtype: DT_DOUBLE", [0, 0, 0]),
        ("dtype: DT_HALF half_val: 15360", [1, 1, 1]),
        ("dtype: DT_COMPLEX64 scomplex_val: [1, 2, 3, 4]", [1 + 2j, 3 + 4j, 3 + 4j]),
        ('dtype: DT_STRING string_val: ["a\\000", ""]', [b"a\0", b"", b""]),
        (r'dtype: DT_STRING tensor_content: "\001\000\002abc"', [b"a", b"", b"bc"]),
    ],
)
def test_short_encodings_mean_what_they_do_in_tensorflow(fields, expected):
    module = tfg.from_proto(with_attr(f"tensor {{ tensor_shape {{ dim {{ size: 3 }} }} {fields} }}"))
    for again in round_trips(module):
        assert tfg.graph_of(again).nodes[0].attr("a").tolist() == expected


@pytest.mark.parametrize(
    "value",
    [
        "",
        "list {}",
        f"list {{ type: {[0, *map(int, DType), *(int(dtype.ref) for dtype in DType if dtype)]} }}",
        "type: 77",
        'list { s: "a" i: 1 b: true }',
        'shape { dim { size: 2 name: "batch" } }',
        "shape { dim { size: -7 } }",
        'func { attr { key: "" value { placeholder: "T" } } }',
        'tensor { dtype: DT_VARIANT tensor_shape {} variant_val { type_name: "list" metadata: "\\001" } }',
        'tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } tensor_content: "odd" }',
        "tensor { dtype: DT_FLOAT tensor_shape { dim { size: -1 } } }",
        "tensor { dtype: DT_UINT8 tensor_shape { dim { size: 1099511627776 } } }",
        "tensor { dtype: DT_UINT8 tensor_shape { dim { size: 1099511627776 } } int_val: 0 }",
        "tensor { dtype: DT_UINT8 tensor_shape { dim { size: 1099511627776 } } int_val: [1, 2] }",
        "tensor { dtype: DT_QINT8 tensor_shape { dim { size: 2 } } int_val: [1, -2] }",
    ],
)
def test_attribute_values(value):
    assert_comes_back(with_attr(value))


@pytest.mark.parametrize(
    "key", ["_mlir_name", "_mlir_device", "_mlir_assigned_device", "tfg.attr.x", "sym_name", "é"]
)
def test_attribute_names(key):
    assert_comes_back(with_attr('s: "text"', key))


@pytest.mark.parametrize(
    "op", ["graph", "func", "return", "module", "node.x", "tfg.x", "a.b", 'q"é', "A>B", "name"]
)
def test_op_names(op):
    graph_def = GraphDef()
    graph_def.node.add(name="a:1", op=op)
    graph_def.node.add(name="b", op=op, input=["a:1:0", "^a:1"])
    assert_comes_back(graph_def)


@pytest.mark.parametrize(
    ("nodes", "functions"),
    [([], []), (["a"], []), (["a", "b"], ["f"]), (["a@b"], []), (["a"], ["f", "g"]), (["a", "b"], ["", "g"])],
)
def test_debug_info(nodes, functions):
    info = f"original_node_names: {nodes} original_func_names: {functions}"
    assert_comes_back(message(f'node {{ name: "n" op: "NoOp" experimental_debug_info {{ {info} }} }}'))


def test_a_default_that_only_the_text_states():
    stated = 'attr { key: "parallel_iterations" value { i: 10 } }'
    graph_def = message(f'node {{ name: "a" op: "While" }} node {{ name: "b" op: "While" {stated} }}')
    assert tfg.to_text(tfg.from_proto(graph_def)).count("parallel_iterations = 10") == 2
    assert_comes_back(graph_def)


def test_everything_about_functions():
    assert_comes_back(
        message(f"""
        version: 3 debug_info {{ files: "model.py" }}
        library {{
          function {{
            signature {{
              name: "f" summary: "s" description: "d" is_stateful: true is_commutative: true control_output: "z"
              attr {{ name: "b" type: "int" has_minimum: true default_value {{ i: 2 }} description: "unused" }}
              attr {{ name: "a" type: "type" allowed_values {{ list {{ type: DT_HALF }} }} }}
              input_arg {{ name: "v" type: DT_RESOURCE
                           handle_data {{ dtype: DT_FLOAT shape {{ dim {{ size: -1 }} }} }} }}
              input_arg {{ name: "w" type: DT_RESOURCE handle_data {{ dtype: DT_FLOAT }} description: "no shape" }}
              input_arg {{ name: "x" type: DT_FLOAT is_ref: true experimental_full_type {{ type_id: 4242 }} }}
              output_arg {{ name: "y" type: DT_FLOAT }}
            }}
            attr {{ key: "_noinline" value {{ b: true }} }}
            arg_attr {{ key: 0 value {{}} }}
            arg_attr {{ key: 2 value {{ attr {{ key: "_user_specified_name" value {{ s: "x" }} }} }} }}
            arg_attr {{ key: 9 value {{}} }}
            resource_arg_unique_id {{ key: 0 value: 4294967295 }}
            node_def {{ name: "x" op: "Neg" input: "x" {FLOAT} }}
            ret {{ key: "y" value: "x:y:0" }}
            ret {{ key: "stale" value: "gone" }}
            control_ret {{ key: "z" value: "x" }}
            control_ret {{ key: "undeclared" value: "x" }}
          }}
          function {{ signature {{ name: "g" }} }}
          gradient {{ function_name: "g" gradient_func: "f" }}
          gradient {{ function_name: "Relu" gradient_func: "g" }}
          gradient {{ function_name: "f" gradient_func: "missing" }}
          registered_gradients {{ gradient_func: "g" registered_op_type: "Custom" }}
        }}""")
    )


def test_fields_of_a_newer_tensorflow():
    graph_def = message('node { name: "n" op: "NoOp" attr { key: "a" value { i: 1 } } }')
    function = graph_def.library.function.add(
        signature={"name": "f", "input_arg": [{"name": "x", "type": 1}]}
    )
    node = graph_def.node[0]
    for part in [
        graph_def,
        graph_def.library,
        graph_def.versions,
        node,
        node.attr["a"],
        function,
        function.signature.input_arg[0],
    ]:
        part.MergeFromString(UNKNOWN_FIELD)
    assert_comes_back(graph_def)


@pytest.mark.parametrize("format", ["function", "function-text", "library", "library-text"])
def test_functions_without_a_graph(format, tmp_path):
    function = message('signature { name: "f" } node_def { name: "n" op: "NoOp" }', FunctionDef)
    given = function if format.startswith("function") else FunctionDefLibrary(function=[function])
    tfg.save(tfg.from_proto(given), tmp_path / "saved", format)
    assert tfg.to_function_def(tfg.functions_of(tfg.load(tmp_path / "saved", format))["f"]) == function


def test_a_graph_encoded_in_pieces_has_the_bytes_of_the_whole():
    module = tfg.load(ROOT / "examples/functions.mlir")
    body = tfg.Body(tfg.graph_of(module))
    for index in range(100):
        body.constant([index, -index])
    assert tfg.to_bytes(module) == tfg.to_graph_def(module).SerializeToString(deterministic=True)
