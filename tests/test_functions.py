"""The library for functions, and the cost of the passes in nodes."""

import pytest
from support.programs import F32, define, graph_builder

import tfg_dialect as tfg
from tfg_dialect import DType, FuncAttr, TensorAttr, TfgError
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.semantics.analysis.calls import resolve_reference
from tfg_dialect.transforms.rewriting.functions.backward import RULES
from tfg_dialect.transforms.rewriting.functions.inliner import Inliner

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


def stateful(module):
    def build(g, k, v, x):
        write = g.node("AssignVariableOp", v, x)
        after = g.node("Identity", k)
        after.operands = [k, write.control]
        return [after.outputs[0], g.Mul(k, x), x, g.node("NoOp")]

    return define(module, "f", [F32, DType.RESOURCE, F32], build)


def test_a_function_becomes_a_graph_and_comes_back():
    function = stateful(tfg.new_module())
    module = tfg.function_to_graph(function)
    tfg.verify(module)
    assert tfg.to_function_def(tfg.function_from_graph(module, function)) == tfg.to_function_def(function)

    body = tfg.Body(tfg.graph_of(module))
    body.add_controls(body.node("out2_output_node_0"), [body.value("^n/NoOp")])
    returned = tfg.to_function_def(tfg.function_from_graph(module, function)).ret
    assert (returned["out1"], returned["out2"]) == ("n/Mul:z:0", "out2_output_node_0:output:0")


def test_signature_edits():
    module = tfg.new_module()
    function = stateful(module)
    function.resource_ids = {1: 7}
    with pytest.raises(TfgError, match="is float32, not int32"):
        tfg.replace_inputs_with_constants(function, {0: TensorAttr.of(1)})
    with pytest.raises(TfgError, match="no output 3"):
        tfg.remove_outputs(function, [3])
    assert tfg.replace_inputs_with_constants(function, {0: TensorAttr.of(1.0)}) == {1: 0, 2: 1}
    assert tfg.remove_outputs(function, [0, 1]) == {2: 0}
    tfg.verify(module)
    proto = tfg.to_function_def(function)
    assert dict(proto.resource_arg_unique_id) == {0: 7}
    assert (proto.node_def[0].name, proto.node_def[0].op) == ("arg0", "Const")
    assert dict(proto.control_ret) == {"done3": "n/NoOp", "out0": "n/Identity"}


def test_a_branch_is_inlined_with_given_operands():
    module = tfg.new_module()
    define(module, "negate", [F32], lambda g, x: g.Neg(x))
    body, g = graph_builder(module)
    x, branch = g.Placeholder(dtype=F32), FuncAttr.of("negate")
    node = g.node("If", g.constant(True, DType.BOOL), [x], then_branch=branch, else_branch=branch, Tout=[F32])
    g.Abs(node.outputs[0])
    Inliner(module).inline(body, node, resolve_reference(module, branch), [x])
    tfg.run_passes(module, "tfg-trim-functions")
    assert [node.op_type for node in body.nodes] == ["Placeholder", "Const", "Neg", "Abs"]


def levels(depth, step, **attrs):
    module = tfg.new_module()
    define(module, "f0", [F32], lambda g, x: g.Neg(x))
    for level in range(depth):
        define(module, f"f{level + 1}", [F32], lambda g, x, inner=f"f{level}": step(g, inner, x), **attrs)
    body, g = graph_builder(module)
    g.node(f"f{depth}", g.Placeholder(dtype=F32))
    return module, body


def call_once(g, inner, x):
    return g.Sin(g.node(inner, x).outputs[0])


def test_a_long_chain_gives_a_linear_result():
    module, body = levels(1500, call_once)
    tfg.run_passes(module, "tfg-inline")
    assert len(body.nodes) == 1503
    assert sum(len(function.nodes) for function in tfg.functions_of(module).values()) == 3001
    assert max(len(node.node_name) for node in body.nodes) < 300


def test_a_doubling_program_is_refused_before_any_change():
    module, _ = levels(60, lambda g, inner, x: g.node(inner, g.node(inner, x).outputs[0]).outputs[0])
    before = tfg.to_bytes(module)
    with pytest.raises(TfgError, match="more than 1000000 nodes"):
        tfg.run_passes(module, "tfg-optimize-functions")
    assert tfg.to_bytes(module) == before


def test_a_gradient_rule_can_be_added(monkeypatch):
    monkeypatch.setitem(RULES, "Softplus", None)

    @tfg.gradient_rule("Softplus")
    def softplus(g, node, dy):
        return [g.Mul(dy, g.Sigmoid(node.inputs[0]))]

    module = tfg.new_module()
    define(module, "f", [F32], lambda g, x: g.Softplus(x))
    body, g = graph_builder(module)
    x = g.Placeholder(dtype=F32)
    g.SymbolicGradient([x, x], f="f", Tout=[F32])
    tfg.run_passes(module, "tfg-inline-symbolic-gradient")
    assert [node.op_type for node in body.nodes] == ["Placeholder", "Sigmoid", "Mul", "Identity"]
