"""Random CNNs compute the same in either layout, with no more Transposes than wrapping each op would take."""

import numpy as np
import pytest
from support.random_cnns import random_cnn

import tfg_dialect as tfg
from tfg_dialect.forms.checked_form import main_function
from tfg_dialect.ir.order import is_plainly_sorted
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import AddsBias, HasDataFormat
from tfg_dialect.ir.types import shape_of
from tfg_dialect.semantics.running.checking.exports import graph_around_main


def transposes_in(module):
    return sum(node.op_type == "Transpose" for node in nested_nodes(module))


def in_other_layout(module, to):
    kinds = [HasDataFormat, AddsBias] if to == "NHWC" else [HasDataFormat]
    nodes = [node for node in nested_nodes(module) if any(map(node.has_trait, kinds))]
    return [node for node in nodes if node.attr("data_format")[:2] == "NC" if to == "NHWC"] + [
        node for node in nodes if node.attr("data_format")[-1] == "C" if to == "NCHW"
    ]


def change_layout(module, to):
    most = transposes_in(module) + 2 * len(in_other_layout(module, to))
    tfg.run_passes(module, f"tfg-layout{{to={to}}}")
    tfg.verify(module)
    assert transposes_in(module) <= most
    assert all(node.has_trait(AddsBias) for node in in_other_layout(module, to))


def assert_same(found, expected):
    for a, b in zip(found, expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-3, strict=True)


def results(module, feeds, fetches):
    values = tfg.Interpreter(module).run(feeds=feeds, fetches=fetches)
    return [values[name] for name in fetches]


@pytest.mark.parametrize("seed", range(40))
def test_a_random_graph_keeps_its_results(seed):
    module, feeds, fetches = random_cnn(seed)
    expected = results(module, feeds, fetches)
    for to in ("NCHW", "NHWC")[:: 1 if seed % 2 else -1]:
        change_layout(module, to)
        assert_same(results(module, feeds, fetches), expected)


@pytest.mark.parametrize("seed", range(100, 110))
def test_the_checked_form_stays_sorted_and_typed(seed):
    module, feeds, fetches = random_cnn(seed)
    expected = results(module, feeds, fetches)
    tfg.run_passes(module, "tfg-to-checked-form{optimize=false}")
    for to in ("NCHW", "NHWC"):
        change_layout(module, to)
        main = main_function(module)
        assert is_plainly_sorted(list(main.block.ops))
        for value in (value for node in main.nodes for value in node.outputs if value.first_use):
            assert shape_of(value) is not None
        calls = [f"call:{index}" for index in range(len(fetches))]
        assert_same(results(graph_around_main(module), feeds, calls), expected)
