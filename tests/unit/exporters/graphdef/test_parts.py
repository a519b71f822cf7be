"""Exporting one function, one node or one edge."""

import pytest
from support.programs import function_calling
from support.protos import message

import tfg_dialect as tfg
from tfg_dialect.proto.schemas import FunctionDefLibrary


def test_a_function_is_added_to_a_library_or_replaces_its_namesake():
    callee = 'function { signature { name: "g" output_arg { name: "out" type: DT_FLOAT } } }'
    library = message(callee, FunctionDefLibrary)
    tfg.add_to_library(function_calling("Neg", "first"), library)
    tfg.add_to_library(function_calling("g", "second"), library)
    with pytest.raises(tfg.TfgError, match="neither a known op nor a function"):
        tfg.add_to_library(function_calling("h", "third"), library)
    assert [function.signature.name for function in library.function] == ["g", "f"]
    assert dict(library.function[1].ret) == {"y": "call:out:0"}
    assert [(pair.function_name, pair.gradient_func) for pair in library.gradient] == [("f", "second")]


def test_one_node_and_one_value():
    function = function_calling("Neg", None)
    (node,) = function.nodes
    assert tfg.to_node_def(node).input == ["x"]
    assert tfg.to_node_def(node, lambda value: "renamed").input == ["renamed"]
    assert [*map(tfg.edge_name, [*function.block.args, *node.results])] == ["x", "^x", "call:y:0", "^call"]
