"""tf2xla configs and typed feeds."""

import pytest
from support.protos import float_node, message, placeholder

import tfg_dialect as tfg
from tfg_dialect import DType, Port, TensorId
from tfg_dialect.importers.config import Config, parse_feed

GRAPH = placeholder("x") + float_node("y", "Neg", "x")
FETCH = 'fetch { id { node_name: "y" } }'


def feed(fields=""):
    return f'feed {{ id {{ node_name: "x" }} {fields} }}'


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (feed(), "no fetch"),
        ("feed {}" + FETCH, "feed 1: its node_name is empty"),
        ('fetch { id { node_name: "y" output_index: -1 } }', "fetch 1: its output_index is -1"),
        (feed("shape { dim { size: -1 } }") + FETCH, "must be fully known"),
        (feed("shape { unknown_rank: true }") + FETCH, "must be fully known"),
        (feed("shape {" + "dim { size: 4294967296 }" * 2 + "}") + FETCH, r"more than 2\^63"),
        (feed('name: "a"') * 2 + FETCH, "feed name 'a' is used 2 times"),
        (feed('name: "a"') + feed('name: "a_data"') + FETCH, "'a' and 'a_data' would clash"),
        ('fetch { id { node_name: "y" } name: "a" }' * 2, "fetch name 'a' is used 2 times"),
        ('fetch { id { node_name: "yy" } }', "did you mean 'y'"),
        (FETCH + 'variable { node_name: "v" }', "no node 'v'"),
    ],
)
def test_invalid_configs(config, expected):
    with pytest.raises(tfg.TfgError, match=expected):
        tfg.from_proto(message(GRAPH), config=message(config, Config))


def test_a_config_is_text_or_binary_and_joins_the_flags(tmp_path):
    text = feed('shape { dim { size: 3 } } name: "a" type: DT_FLOAT') + FETCH
    (tmp_path / "c.pbtxt").write_text(text)
    (tmp_path / "c.pb").write_bytes(message(text, Config).SerializeToString())
    for name in ("c.pbtxt", "c.pb"):
        (entry,) = tfg.interface_of(
            tfg.from_proto(message(GRAPH), config=tmp_path / name, targets=["x"])
        ).entries
        assert entry.feeds == (Port(TensorId("x"), "a", DType.FLOAT32, (3,)),)
        assert entry.roots == ["y", "x"]


@pytest.mark.parametrize(
    ("written", "dtype", "shape"),
    [
        ("1x224x3xf32", DType.FLOAT32, (1, 224, 3)),
        ("?x-1x0xcomplex64", DType.COMPLEX64, (None, None, 0)),
        ("*xstring", DType.STRING, None),
        ("i1", DType.BOOL, ()),
        ("2x3", None, (2, 3)),
    ],
)
def test_typed_feeds(written, dtype, shape):
    assert parse_feed(f"a/b:1={written}") == Port(TensorId("a/b", 1), "", dtype, shape)


@pytest.mark.parametrize("written", ["", "2x", "2xf33", "2f32", "-2xf32", "*x2xf32"])
def test_badly_typed_feeds(written):
    with pytest.raises(tfg.TfgError, match="feed 'x="):
        parse_feed(f"x={written}")
