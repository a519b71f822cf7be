"""Generic functions and their instances."""

import pytest
from support.programs import F32

import tfg_dialect as tfg
from tfg_dialect import DType, TfgError
from tfg_dialect.ir.python_values import to_attribute

GENERIC = """
tfg.func generic @f(%xs: !tf_type.tensor {tfg.name = "xs", tfg.number_attr = "N", tfg.type_attr = "T"},
                    %ys: !tf_type.tensor {tfg.name = "ys", tfg.type_list_attr = "Ts"})
    -> (!tf_type.tensor {tfg.name = "all", tfg.type_list_attr = "Ts"},
        !tf_type.tensor {tfg.name = "second", tfg.type_attr = "T"})
    attributes {tfg.func_attrs = {N = {function_type = "int", default_value = 2},
                                  T = {function_type = "type"}, Ts = {function_type = "list(type)"}}} {
  %1 = get_result(%xs) "" : 1
  %call, %c0 = PartitionedCall(%ys) [%xs.ctl] name("call") {
      Tin = #tf_type.placeholder<"Ts">, Tout = #tf_type.placeholder<"Ts">,
      f = #tf_type.func<@g, {U = #tf_type.placeholder<"U">}>} : (!tf_type.tensor) -> (!tf_type.tensor)
  %all = get_result(%call) "output" : 0 {tfg.whole_list}
  return(%all, %1) : !tf_type.tensor, !tf_type.tensor
}
"""


def bindings(**changes):
    values = {"T": F32, "Ts": [DType.INT32, DType.BOOL], "U": DType.STRING, **changes}
    return {name: to_attribute(value) for name, value in values.items() if value is not None}


@pytest.fixture
def generic():
    return tfg.functions_of(tfg.parse(GENERIC))["f"]


def test_parameters(generic):
    assert tfg.has_parametrized_types(generic) and tfg.has_parametrized_body(generic)
    assert tfg.type_parameters(generic, bindings()) == bindings(U=None, N=2)
    assert tfg.body_parameters(generic, bindings()) == bindings(T=None)


def test_lists_and_nested_placeholders_are_instantiated(generic):
    instance = tfg.instantiate(generic, bindings())
    assert not (tfg.has_parametrized_types(instance) or tfg.has_parametrized_body(instance))
    proto = tfg.to_function_def(instance)
    arguments = [(arg.name, arg.type) for arg in proto.signature.input_arg]
    assert arguments == [("xs_0", F32), ("xs_1", F32), ("ys_0", DType.INT32), ("ys_1", DType.BOOL)]
    assert proto.node_def[0].input == ["ys_0", "ys_1", "^xs_0", "^xs_1"]
    assert proto.node_def[0].attr["f"].func.attr["U"].type == DType.STRING
    assert dict(proto.ret) == {"all_0": "call:output:0", "all_1": "call:output:1", "second": "xs_1"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"N": 1}, "no position 1"),
        ({"U": None}, "attribute 'U'"),
        ({"T": 3}, "a type"),
        ({"N": -1}, "a list holds"),
    ],
)
def test_a_call_that_cannot_be_instantiated(generic, changes, message):
    with pytest.raises(TfgError, match=message):
        tfg.instantiate(generic, bindings(**changes))


def test_instances_are_shared_until_released(generic):
    cache = tfg.Instances()
    first = cache.get(tfg.Call(generic, bindings()))
    assert cache.get(tfg.Call(generic, bindings(N=2, _other=1))) is first
    assert cache.get(tfg.Call(generic, bindings(N=3))) is not first
    cache.release("f")
    assert len(cache) == 0


def test_edge_names(generic):
    edges = tfg.FunctionEdges(generic, bindings())
    spellings = {
        "xs": ["xs_0", "xs_1"],
        "ys:1": ["ys_1"],
        "call:output": ["call", "call:1"],
        "^call": ["^call"],
    }
    assert {edge: edges.to_graph(edge) for edge in spellings} == spellings
    assert [*map(edges.to_function, ["xs_1", "call:1", "^call"])] == ["xs:1", "call:output:1", "^call"]
    for edge in ("xs:2", "call:output:2", "call:nothing:0", "call"):
        with pytest.raises(TfgError):
            edges.to_graph(edge)
    with pytest.raises(TfgError):
        edges.to_function("call:2")
