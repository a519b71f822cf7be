"""Remarks come once and briefly. Those of `tfg-optimize` say what the user can do."""

import logging

import pytest
from support.commands import EXAMPLES
from support.protos import FLOAT, float_node, message, placeholder

import tfg_dialect as tfg


@pytest.fixture
def remarks(caplog):
    def of(module, passes):
        caplog.clear()
        with caplog.at_level(logging.INFO, "tfg_dialect"):
            tfg.run_passes(module, passes)
        return caplog.messages

    return of


def inexact(count):
    value = 'attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 0.3 } } }'
    constant = f'node {{ name: "c" op: "Const" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} {value} }}'
    return tfg.from_proto(message(constant + "".join(float_node(f"t{n}", "Tanh", "c") for n in range(count))))


def switched(shape):
    flag = f'attr {{ key: "dtype" value {{ type: DT_BOOL }} }} attr {{ key: "shape" value {{ shape {{ {shape} }} }} }}'
    nodes = f"""
        {placeholder("x")}
        node {{ name: "net/flag" op: "Placeholder" {flag} }}
        node {{ name: "p" op: "Squeeze" input: "net/flag" attr {{ key: "T" value {{ type: DT_BOOL }} }} }}
        node {{ name: "s" op: "Switch" input: ["x", "p"] {FLOAT} }}
        {float_node("a", "Neg", "s:1")}
        node {{ name: "y" op: "Merge" input: ["s", "a"] {FLOAT} attr {{ key: "N" value {{ i: 2 }} }} }}
    """
    return tfg.from_proto(message(nodes), fetches=["y"])


def test_a_repeated_pass_does_not_repeat_itself(remarks):
    (remark,) = remarks(inexact(1), "tfg-constant-folding,tfg-constant-folding,tfg-optimize")
    assert remark == (
        "node 't0' (Tanh): not folded, to keep TensorFlow's rounding; "
        "see the option fast-math, or tfg-optimize{level=deployment}"
    )


def test_many_alike_are_one(remarks):
    (remark,) = remarks(inexact(50), "tfg-constant-folding")
    assert " and 49 more nodes: not folded" in remark


def test_a_flag_that_decides_a_branch_is_named_and_the_advice_works(remarks):
    (remark,) = remarks(module := switched(""), "tfg-optimize,tfg-optimize")
    assert remark.endswith("as in tfg-bind{net/flag=VALUE}")
    assert remarks(module, "tfg-bind{net/flag=True},tfg-optimize") == []
    assert "Switch" not in tfg.to_text(module)


def test_nothing_is_said_of_what_depends_on_the_data(remarks):
    assert remarks(switched("dim { size: -1 }"), "tfg-optimize") == []
    assert remarks(tfg.load(EXAMPLES / "loop.mlir"), "tfg-optimize") == []
