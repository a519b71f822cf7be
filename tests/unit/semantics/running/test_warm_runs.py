"""Later runs skip work, and still give what the first one gives."""

import gc
import weakref

import numpy as np
import pytest
from support.flow_graphs import add_function, generated
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.semantics.errors import KernelError, LimitExceeded
from tfg_dialect.semantics.ops.core.record_table import temporary_registrations
from tfg_dialect.semantics.ops.kernel_support.float_mode import flush_subnormals
from tfg_dialect.semantics.running.interpreter import main_entry

F32, I32 = tfg.DType.FLOAT32, tfg.DType.INT32
TINY = np.finfo(np.float32).tiny


@pytest.mark.parametrize("seed", range(20))
def test_a_warm_interpreter_agrees_with_a_new_one(seed):
    module = generated(seed)
    warm = tfg.Interpreter(module)
    for rows in 1, 3, 3, 2:
        feeds = {"x": np.random.default_rng(rows).standard_normal((rows, 2)), "p": rows == 3}
        assert np.array_equal(warm.run(feeds)["out"], tfg.Interpreter(module).run(feeds)["out"])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [1, 200_000])
def test_every_kind_of_subnormal_is_found(dtype, size):
    limits = np.finfo(dtype)
    for subnormal in limits.smallest_subnormal, -limits.tiny / 2, np.nextafter(limits.tiny, 0):
        values = np.full(size, limits.tiny, dtype)
        assert flush_subnormals(values) is values
        values[-1] = subnormal
        assert flush_subnormals(values)[-1] == 0


def test_subnormals_are_flushed_wherever_they_enter():
    g = Sketch()
    fed, huge = g.input("x", (1,)), g.body.constant(2.0**100)
    sources = {
        "fed": g.Reshape(fed, g.body.constant([1])),
        "constant": g.AddV2(g.ZerosLike(fed), g.body.constant(TINY / 2, F32)),
        "computed": g.Mul(g.Sign(g.input("one", (1,))), g.Mul(g.body.constant(TINY), g.body.constant(0.5))),
        "reinterpreted": g.Bitcast(g.input("bits", (1,), I32), type=F32),
    }
    for name, source in sources.items():
        g.Mul(source, huge, name=name)
    interpreter = tfg.Interpreter(g.module)
    interpreter.run({"x": [1.0], "one": [1.0], "bits": [0]})
    for _ in range(2):
        results = interpreter.run({"x": [TINY / 2], "one": [1.0], "bits": [1]})
        assert {name: value.tolist() for name, value in results.items()} == {name: [0] for name in sources}


def test_a_constant_is_computed_once_and_the_user_cannot_damage_it():
    calls = []
    with temporary_registrations():
        tfg.kernel("Neg")(lambda x: calls.append(x) or -x)
        g = Sketch()
        g.Neg(g.body.constant([1.0]), name="out")
        interpreter = tfg.Interpreter(g.module)
        for _ in range(3):
            result = interpreter.run()["out"]
            assert result.tolist() == [-1]
            result += 5
    assert len(calls) == 1


def test_a_random_op_is_no_constant():
    g = Sketch()
    g.RandomUniform(g.body.constant([4]), dtype=F32, name="out")
    interpreter = tfg.Interpreter(g.module)
    assert len({interpreter.run()["out"].tobytes() for _ in range(3)}) == 3


def test_a_warm_run_fails_as_a_first_one_does():
    g = Sketch()
    add_function(
        g.module, "f", lambda f, a: f.add("Fill", [f.add("Cast", [a], {"DstT": I32}), f.constant(1.0)])
    )
    g.f(g.input("x", (None,)), name="out")
    interpreter = tfg.Interpreter(g.module)
    for _ in range(2):
        interpreter.run({"x": [2]})
    with pytest.raises(KernelError, match=r"^node 'out' \(f\): function 'f': node 'Fill'"):
        interpreter.run({"x": [-2]})
    with pytest.raises(LimitExceeded):
        interpreter.run({"x": [2**30, 4]})


def test_a_for_loop_runs():
    g = Sketch()
    tensors = [tfg.tensor_type(I32)] * 2
    function = tfg.FuncOp("add", [*map(tfg.Parameter.of, "ia", tensors)], [tfg.Parameter.of("r", tensors[0])])
    g.module.body.block.add_op(function)
    function.block.add_op(tfg.ReturnOp(tfg.Body(function).add("AddV2", function.argument_values).outputs))
    bounds = [g.input(name, (), I32) for name in ("start", "limit", "delta")]
    g.For(*bounds, [g.body.constant(100)], body=tfg.FuncAttr.of("add"), name="out")
    interpreter = tfg.Interpreter(g.module)
    assert interpreter.run({"start": 9, "limit": 0, "delta": -4})["out"] == 100 + 9 + 5 + 1
    with pytest.raises(KernelError, match="cannot count from"):
        interpreter.run({"start": 9, "limit": 0, "delta": 1})


def test_sizes_that_are_kept_follow_the_input():
    g = Sketch()
    g.Prod(g.Shape(g.Identity(g.input("x", (None, 3)))), g.body.constant(0), name="out")
    interpreter = tfg.Interpreter(g.module)
    rows = [2, 2, 2, 5, 5, 2]
    assert [interpreter.run({"x": np.ones((n, 3))})["out"] for n in rows] == [3 * n for n in rows]


def test_a_variable_shares_no_memory_with_the_user():
    g = Sketch()
    variable = g.VarHandleOp(dtype=F32, shape=(1,))
    g.AssignVariableOp(variable, g.input("x", (1,)), name="store")
    g.ReadVariableOp(variable, dtype=F32, name="read")
    interpreter, fed = tfg.Interpreter(g.module), np.ones(1, np.float32)
    interpreter.run({"x": fed}, targets=["store"])
    fed += 1
    interpreter.run({}, ["read"])["read"][0] = 7
    assert interpreter.run({}, ["read"])["read"].tolist() == [1]


def test_a_failure_keeps_no_value_of_its_run_alive():
    g = Sketch()
    fed = g.input("x")
    g.Neg(fed, name="fine")
    g.Identity(g.Switch(fed, g.body.constant(True)).outputs[0], name="dead")
    g.Reshape(fed, g.body.constant([2]), name="broken")
    outcome = tfg.Interpreter(g.module).attempt(main_entry(g.module), {"x": np.ones((3, 3))})
    result = weakref.ref(outcome.values["fine:0"])
    failures, outcome = outcome.failures, None
    gc.collect()
    assert (sorted(failures), result()) == (["broken:0", "dead:0"], None)
