"""Graphs that an older or a newer TensorFlow wrote."""

import pytest
from support.protos import message, placeholder

import tfg_dialect as tfg


@pytest.mark.parametrize(
    ("versions", "warns"),
    [
        ("min_consumer: 2475", True),
        ("bad_consumers: 2474", True),
        ("producer: 9999 min_consumer: 2474", False),
    ],
)
def test_a_graph_for_a_newer_reader_opens_with_a_warning(versions, warns, caplog):
    graph_def = message(f"{placeholder('x')} versions {{ {versions} }}")
    assert tfg.to_graph_def(tfg.from_proto(graph_def)) == graph_def
    assert ("excludes GraphDef version" in caplog.text) == warns


@pytest.mark.parametrize("is_newer", [False, True])
def test_text_says_when_it_leaves_out_fields(is_newer, caplog):
    graph_def = message('node { name: "n" op: "A" attr { key: "a" value { list { f: nan } } } }')
    graph_def.node[0].attr["a"].MergeFromString(b"\xf8\x07\x05" * is_newer)
    tfg.to_bytes(tfg.from_proto(graph_def), "pbtxt")
    assert ("are left out" in caplog.text) == is_newer


def test_a_function_from_before_version_12_is_refused_as_such():
    graph_def = message('library { function { signature { name: "f" output_arg { name: "y" type: 1 } } } }')
    graph_def.library.function[0].MergeFromString(b"\x12\x03\x0a\x01y")
    with pytest.raises(tfg.TfgError, match=r"function 'f'.*before GraphDef version 12"):
        tfg.from_proto(graph_def)
