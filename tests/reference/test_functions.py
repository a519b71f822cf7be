"""The function passes, judged by TensorFlow."""

import json
import random
from functools import partial

import numpy as np
import pytest
from support.decomposable_programs import PROGRAMS
from support.programs import F32, define, graph_builder, partitioned_call
from support.reference import small_corpus_graphs
from xdsl.dialects.builtin import UnitAttr

import tfg_dialect as tfg
from tfg_dialect import DType, FuncAttr
from tfg_dialect.ir.module import bodies_of

PASSES = [
    "tfg-instantiate",
    "tfg-inline",
    "tfg-inline{aggressive=true}",
    "tfg-specialize",
    "tfg-inline-symbolic-gradient",
    "tfg-trim-functions",
    "tfg-optimize-functions",
    "tfg-optimize-functions{inline=false}",
]


@pytest.fixture
def tensorflow(reference, traps):
    return partial(reference.run_graphs, traps)


def nodes_of(module):
    return [node for body in bodies_of(module) for node in body.nodes]


def calls_of(module):
    return [call for node in nodes_of(module) if (call := tfg.resolve_call(node))]


def trap(traps, name, passes):
    case = json.loads((traps / "cases" / f"{name}.json").read_text())
    module = tfg.load(traps / "cases" / f"{name}.pbtxt")
    feeds = {feed for run in case["runs"] for feed in run["feeds"]}
    tfg.choose_interface(module, feeds=feeds, fetches=case["fetches"], targets=case["targets"])
    tfg.run_passes(module, passes)
    return module, case


def test_each_pass_keeps_the_results_of_every_trap(tensorflow, traps):
    jobs = {}
    for path in sorted((traps / "cases").glob("*.pbtxt")):
        for passes in PASSES:
            module, case = trap(traps, path.stem, passes)
            jobs.setdefault((path.stem, tfg.to_bytes(module)), (passes, case))
    verdicts = tensorflow("judge", [(graph, case) for (_, graph), (_, case) in jobs.items()])
    assert [(key[0], job[0], v) for (key, job), v in zip(jobs.items(), verdicts, strict=True) if v] == []


def test_the_passes_fire_on_the_traps(traps):
    for path in sorted((traps / "cases").glob("*.pbtxt")):
        inlined, _ = trap(traps, path.stem, "tfg-optimize-functions")
        assert bool(calls_of(inlined)) == (path.stem == "recursive_function"), path.stem
        assert all(node.op_type != "SymbolicGradient" for node in nodes_of(inlined))
    for name in ("generic_type", "generic_list"):
        calls = calls_of(trap(traps, name, "tfg-instantiate")[0])
        assert [call.function.is_generic for call in calls] == [False, False]


def test_models_lose_their_calls_and_keep_their_results(tensorflow, models):
    jobs, graphs = [], []
    for path in sorted(models.glob("*/graph.pb")):
        if path.parent.name.startswith("synthetic"):
            continue
        module = tfg.load(path)
        tfg.run_passes(module, "tfg-inline,tfg-trim-functions")
        assert calls_of(module) == [], path
        graphs.append((tfg.to_bytes(module),))
        if (folder := path.with_name("saved_model")).is_dir():
            jobs += [(str(folder), path.read_bytes()), (str(folder), *graphs[-1])]
    results = tensorflow("serve", jobs)
    assert results
    for before, after in zip(results[::2], results[1::2], strict=True):
        np.testing.assert_allclose(after, before, rtol=1e-5)
    assert tensorflow("imports", graphs) == [None] * len(graphs)


def test_corpus_graphs_still_import(tensorflow, corpus):
    """The graph that is left out has a function without a name, so it cannot be opened."""
    jobs = []
    for row in small_corpus_graphs(corpus):
        if row["functions"] not in ("", "0") and row["path"].name != "unregistered_kernel.pbtxt":
            for passes in ("", "tfg-inline,tfg-trim-functions", "tfg-specialize", "tfg-optimize-functions"):
                module = tfg.load(row["path"])
                tfg.run_passes(module, passes)
                jobs.append((row["path"], passes, tfg.to_bytes(module)))
    errors = tensorflow("imports", [(graph,) for *_, graph in jobs])
    importable = {
        path for (path, passes, _), error in zip(jobs, errors, strict=True) if not (passes or error)
    }
    assert len(importable) > 10
    assert [(*job[:2], e) for job, e in zip(jobs, errors, strict=True) if e and job[0] in importable] == []


def assert_same_runs(tensorflow, programs, passes, check):
    """A program is a module, a list of feeds and its fetches. `check` sees each module after the passes."""
    jobs = []
    for module, feeds, fetches in programs.values():
        plain = [{k: (np.asarray(v).tolist(), np.asarray(v).dtype.name) for k, v in f.items()} for f in feeds]
        jobs.append((tfg.to_bytes(module), plain, fetches, []))
        tfg.choose_interface(module, feeds=feeds[0], fetches=fetches)
        tfg.run_passes(module, passes)
        check(module)
        jobs.append((tfg.to_bytes(module), plain, fetches, []))
    results, faults = tensorflow("run", jobs), []
    for name, before, after in zip(programs, results[::2], results[1::2], strict=True):
        for wanted, got in zip(before, after, strict=True):
            if isinstance(wanted, str) or isinstance(got, str) or not all(map(is_close, got, wanted)):
                faults.append(f"{name}: {got}, not {wanted}")
    assert not faults, "\n".join(faults)


def is_close(got, wanted):
    values = [np.array(tensor["values"], float) for tensor in (got, wanted)]
    is_alike = (got["dtype"], got["shape"]) == (wanted["dtype"], wanted["shape"])
    return is_alike and np.allclose(*values, rtol=1e-4, atol=1e-6)


def placeholder(body, name, dtype=F32):
    return body.add("Placeholder", (), {"dtype": dtype}, name=name).outputs[0]


def test_equal_constants_share_a_specialization(tensorflow):
    module = tfg.new_module()
    scale = define(module, "scale", [F32, F32], lambda g, x, k: g.Mul(x, k), _noinline=True)
    body, g = graph_builder(module)
    x = placeholder(body, "x")
    calls = [
        g.node("scale", x, 2.0),
        partitioned_call(g, scale, x, g.constant(2, F32)),
        g.node("scale", x, 3.0),
    ]
    program = module, [{"x:0": np.float32(5)}], [f"{call.node_name}:0" for call in calls]

    def check(module):
        functions = tfg.functions_of(module).values()
        assert [(len(f.arguments), f.attr("_GrapplerSpecializedFunc")) for f in functions] == [(1, True)] * 2
        assert len(calls_of(module)) == 3

    assert_same_runs(tensorflow, {"scale": program}, "tfg-optimize-functions", check)


def test_an_extracted_function_runs(tensorflow):
    module = tfg.new_module()
    define(module, "inner", [F32], lambda g, x: g.Square(x))
    define(
        module, "f", [F32, F32], lambda g, x, y: [g.Sub(g.node("inner", x).outputs[0], y), y, g.node("NoOp")]
    )
    tfg.run_passes(module, "tfg-extract-function{name=f}")
    feeds = [{"arg0:0": (3, "float32"), "arg1:0": (2, "float32")}]
    job = tfg.to_bytes(module), feeds, ["out0_output_node_0:0", "out1_output_node_0:0"], ["n/NoOp"]
    assert [tensor["values"] for tensor in tensorflow("run", [job])[0][0]] == [[7], [2]]


def branching_programs():
    """Functions with TF1 branches, called in a TF1 branch, from a function that is itself called."""

    def merges_arguments(g, v, x, p):
        return g.Merge([x])

    def writes_in_a_branch(g, v, x, p):
        return [x, g.node("AssignVariableOp", v, g.Identity(g.node("Switch", x, p).outputs[1]))]

    def result_carries_a_write(g, v, x, p):
        no, yes = g.node("Switch", x, p).outputs
        after = g.node("Identity", yes)
        after.operands = [yes, g.node("AssignVariableOp", v, yes).control]
        return [g.Neg(x), g.Merge([no, after.outputs[0]])]

    def ignores_everything(g, v, x, p):
        return g.constant(7, F32)

    for build in (merges_arguments, writes_in_a_branch, result_carries_a_write, ignores_everything):
        module, dtypes = tfg.new_module(), [DType.RESOURCE, F32, DType.BOOL]
        define(module, "inner", dtypes, build, _noinline=True)
        define(module, "outer", dtypes, lambda g, *args: g.node("inner", *args).outputs[0], _noinline=True)
        body, g = graph_builder(module)
        x, p, q = (
            placeholder(body, "x"),
            placeholder(body, "p", DType.BOOL),
            placeholder(body, "q", DType.BOOL),
        )
        v = g.VarHandleOp(dtype=F32, shape=(), shared_name="v")
        ready = g.node("AssignVariableOp", v, g.constant(1, F32)).control
        no, yes = body.add("Switch", [x, q], controls=[ready]).outputs
        merge = body.add("Merge", [[g.node("outer", v, yes, p).outputs[0], g.Square(no)]], name="merge")
        body.add("ReadVariableOp", [v], {"dtype": F32}, controls=[merge.control], name="read")
        feeds = [{"x:0": np.float32(5), "p:0": p, "q:0": q} for p in (False, True) for q in (False, True)]
        yield build.__name__, (module, feeds, ["merge:0", "merge:1", "read:0"])


def test_branches_in_functions_keep_deadness_and_order(tensorflow):
    def check(module):
        assert calls_of(module) == []

    passes = "tfg-inline{aggressive=true},tfg-trim-functions"
    assert_same_runs(tensorflow, dict(branching_programs()), passes, check)


def random_steps(rng, callees):
    """A body that reads, writes and calls in one fixed order, which a control or a data edge enforces."""

    def build(g, v, x, y):
        values, last = [x, y, g.constant(rng.randint(1, 3), F32)], None
        for _ in range(rng.randint(1, 4)):
            operands = [rng.choice(values), rng.choice(values)]
            kind = rng.choice(["read", "write", *callees, *callees])
            by_data = last and last.outputs and kind not in ("read", "write") and rng.random() < 0.7
            if by_data:
                operands[rng.randrange(2)] = rng.choice(last.outputs)
            if kind == "read":
                node = g.node("ReadVariableOp", v, dtype=F32)
            elif kind == "write":
                node = g.node(
                    rng.choice(["AssignVariableOp", "AssignAddVariableOp"]), v, g.Sin(g.Sin(operands[0]))
                )
            else:
                node = g.node(kind, v, *operands)
            if last and not by_data:
                node.operands = [*node.operands, last.control]
            last = node
            values += [*node.outputs, g.Sub(rng.choice([*values, *node.outputs]), 0.5)]
        return [rng.choice(values), rng.choice(values), last]

    return build


def random_program(seed):
    rng, module, names = random.Random(seed), tfg.new_module(), []
    for name in ("f0", "f1", "f2", "f3"):
        function = define(
            module, name, [DType.RESOURCE, F32, F32], random_steps(rng, names[-2:]), _noinline=True
        )
        function.properties["is_stateful"] = UnitAttr()
        names.append(name)
    body, g = graph_builder(module)
    x, p = placeholder(body, "x"), placeholder(body, "p", DType.BOOL)
    v = g.VarHandleOp(dtype=F32, shape=(), shared_name="v")
    no, yes = body.add("Switch", [x, p], controls=[g.node("AssignVariableOp", v, x).control]).outputs
    call = g.node("f3", v, *rng.sample([yes, x], 2))
    merge = body.add("Merge", [[rng.choice(call.outputs), g.Neg(no)]], name="merge")
    body.add("ReadVariableOp", [v], {"dtype": F32}, controls=[merge.control], name="read")
    feeds = [{"x:0": np.float32(1.5), "p:0": p} for p in (False, True)]
    return module, feeds, ["merge:0", "merge:1", "read:0"]


@pytest.mark.parametrize("passes", ["tfg-optimize-functions{aggressive=true}", "tfg-specialize"])
def test_random_stateful_programs_keep_their_results(tensorflow, passes):
    def check(module):
        graph_calls = [call for node in tfg.graph_of(module).nodes if (call := tfg.resolve_call(node))]
        assert all(call.function.attr("_GrapplerSpecializedFunc") for call in graph_calls)

    assert_same_runs(tensorflow, {seed: random_program(seed) for seed in range(100)}, passes, check)


@pytest.mark.parametrize(
    "passes", ["tfg-decompose", "tfg-functional-to-region,tfg-decompose,tfg-region-to-functional"]
)
def test_decomposing_keeps_results_in_functions_branches_and_loops(tensorflow, passes):
    def check(module):
        assert {"Softsign", "_FusedMatMul", "Xlogy"}.isdisjoint(node.op_type for node in nodes_of(module))

    assert_same_runs(tensorflow, {program.__name__: program() for program in PROGRAMS}, passes, check)


def gradient_cases():
    """Name, shapes of the arguments, and the function's body."""

    def op(name, *extra, **attrs):
        return lambda g, *args: g.node(name, *args, *map(g.constant, extra), **attrs).outputs

    unary = (
        "Abs Acos Asin Asinh Atan Atanh Cos Cosh Exp Expm1 Identity Inv Log Log1p LogSoftmax Neg Reciprocal"
    )
    unary += " Rsqrt Sigmoid Sign Sin Sinh Softmax Sqrt Square Tan Tanh Floor StopGradient ZerosLike OnesLike"
    for name in unary.split():
        yield name, [(2, 3)], op(name)
    yield "Acosh", [(2, 3)], lambda g, x: g.Acosh(g.AddV2(x, 1))
    for name in ("Abs", "Relu", "Relu6"):
        yield f"{name} of both signs", [(4, 3)], lambda g, x, name=name: op(name)(g, g.Mul(g.Sub(x, 0.4), 20))
    binary = "Add AddV2 Sub Mul MulNoNan Div RealDiv DivNoNan Pow SquaredDifference Xlogy Xlog1py Xdivy"
    for name in [*binary.split(), "Maximum", "Minimum", "FloorDiv", "TruncateDiv"]:
        for shapes in ([(2, 1, 3), (4, 1)], [(), (3,)]):
            yield f"{name} {shapes}", shapes, op(name)
    yield "ties", [(3,)], lambda g, x: [g.Maximum(x, g.Identity(x)), g.Max(g.Pack([x, x]), g.constant(0))]
    yield "Pow of negatives", [(3,)], lambda g, x: g.Pow(g.Neg(x), g.AddV2(g.Mul(x, 0), 2))
    for name in ("Less", "LessEqual", "Greater", "GreaterEqual", "Equal", "NotEqual"):
        yield name, [(3,), (3,)], lambda g, x, y, name=name: g.Mul(g.cast(op(name)(g, x, y)[0], F32), x)
    for name in ("LogicalAnd", "LogicalOr"):
        yield (
            name,
            [(3,)],
            lambda g, x, name=name: g.cast(op(name)(g, g.Less(x, 1), g.LogicalNot(g.Less(x, 0)))[0], F32),
        )
    for name in ("Shape", "Rank", "Size"):
        yield name, [(3,)], lambda g, x, name=name: g.Mul(g.cast(op(name)(g, x)[0], F32), x)
    yield "Range", [()], lambda g, x: g.Range(x, 4, 1)
    yield "Select", [(5,), (5,)], lambda g, x, y: g.Select(g.Less(x, y), x, y)
    yield "Cast", [(3,)], lambda g, x: g.cast(g.Square(g.cast(x, DType.FLOAT64)), F32)
    yield "BiasAdd", [(2, 3), (3,)], op("BiasAdd")
    for a in (False, True):
        for b in (False, True):
            left, right = (3, 2) if a else (2, 3), (4, 3) if b else (3, 4)
            yield f"MatMul {a} {b}", [left, right], op("MatMul", transpose_a=a, transpose_b=b)
            yield f"BatchMatMul {a} {b}", [(2, *left), (2, *right)], op("BatchMatMul", adj_x=a, adj_y=b)
            yield (
                f"BatchMatMulV2 {a} {b}",
                [(2, 1, *left), (3, *right)],
                op("BatchMatMulV2", adj_x=a, adj_y=b),
            )
    for name in ("Sum", "Mean", "Max", "Min"):
        yield name, [(2, 3, 4)], op(name, [0])
        yield f"{name} of two axes", [(2, 3, 4)], op(name, [0, 2], keep_dims=name in ("Sum", "Mean"))
    yield "Reshape", [(2, 3)], op("Reshape", [3, -1])
    yield "ExpandDims", [(2, 3)], op("ExpandDims", 1)
    yield "Squeeze", [(2, 1)], op("Squeeze")
    yield "Transpose", [(2, 3, 4)], op("Transpose", [1, 2, 0])
    yield "BroadcastTo", [(3, 1)], op("BroadcastTo", [2, 3, 4])
    yield "Fill", [()], lambda g, x: g.Fill(g.constant([2, 3]), x)
    yield "Pack", [(2, 3), (2, 3)], lambda g, *xs: g.Pack(xs, axis=1)
    yield "Unpack", [(2, 3)], lambda g, x: g.node("Unpack", x, num=3, axis=1).outputs[:2]
    yield "ConcatV2", [(2, 3), (2, 1)], lambda g, *xs: g.ConcatV2(xs, g.constant(-1))
    yield "Split", [(2, 4)], lambda g, x: g.node("Split", g.constant(1), x, num_split=2).outputs
    yield (
        "nested",
        [(3,), (3,)],
        lambda g, x, y: [g.node("inner", g.node("inner", x).outputs[0]).outputs[0], x],
    )


def gradient_program(shapes, build):
    """The gradients of the results are computed from the results, so that they have their shapes."""
    module, rng = tfg.new_module(), np.random.default_rng(0)
    define(module, "inner", [F32], lambda g, x: g.Mul(g.Sin(x), x))
    define(module, "f", [F32] * len(shapes), build)
    body, g = graph_builder(module)
    xs = [placeholder(body, f"x{index}") for index in range(len(shapes))]

    def uneven(y):
        return g.Reshape(g.Cos(g.cast(g.Range(0, g.Size(y), 1), F32)), g.Shape(y))

    inputs = [*xs, *map(uneven, g.node("f", *xs).outputs)]
    body.add("SymbolicGradient", [inputs], {"f": FuncAttr.of("f"), "Tout": [F32] * len(xs)}, name="gradient")
    feeds = {f"x{i}:0": np.float32(rng.uniform(0.1, 0.9, shape)) for i, shape in enumerate(shapes)}
    return module, [feeds], [f"gradient:{i}" for i in range(len(xs))]


def has_no_gradient_node(module):
    assert all(node.op_type != "SymbolicGradient" for node in nodes_of(module))


def test_gradients_agree_with_tensorflow(tensorflow):
    """The recorded cases cover every rule. Here TensorFlow also runs the nodes that the rules build."""
    programs = {name: gradient_program(shapes, build) for name, shapes, build in gradient_cases()}
    assert_same_runs(tensorflow, programs, "tfg-inline-symbolic-gradient", has_no_gradient_node)


def test_gradients_that_tensorflow_lacks_agree_with_those_of_equal_functions(tensorflow):
    pairs = [
        (lambda g, x: g.Min(x, g.constant([1]), keep_dims=True), lambda g, x: g.Min(x, g.constant([1]))),
        (lambda g, x: g.AddN([x, g.Sin(x), x]), lambda g, x: g.Add(g.Add(x, g.Sin(x)), x)),
        (lambda g, x: g.node("IdentityN", [x, g.Sin(x)]).outputs[1], lambda g, x: g.Sin(x)),
        (lambda g, x: g.Mean(x, g.constant(-1)), lambda g, x: g.Mean(x, g.constant([1]))),
        (
            lambda g, x: g.Max(x, g.constant([-1], DType.INT64)),
            lambda g, x: g.Max(g.Transpose(x, g.constant([1, 0])), g.constant([0])),
        ),
    ]
    jobs = []
    for pair in pairs:
        for build, passes in zip(pair, ("tfg-inline-symbolic-gradient", ""), strict=True):
            module, [feeds], fetches = gradient_program([(2, 3)], build)
            tfg.run_passes(module, passes)
            jobs.append((tfg.to_bytes(module), [{"x0:0": (feeds["x0:0"].tolist(), "float32")}], fetches, []))
    results = tensorflow("run", jobs)
    for [[got]], [[wanted]] in zip(results[::2], results[1::2], strict=True):
        assert is_close(got, wanted)
