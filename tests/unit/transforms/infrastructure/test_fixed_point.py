"""A pipeline that repeats its steps comes back only to what has changed."""

from collections import Counter
from dataclasses import dataclass, field

from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.ir.module import bodies_of
from tfg_dialect.semantics.analysis import shape_memory
from tfg_dialect.semantics.analysis.manager import caching_analyses
from tfg_dialect.transforms.infrastructure.fixed_point import FixedPoint
from tfg_dialect.transforms.infrastructure.passes import edit_each_body


def function(name, length):
    steps = "".join(f"%v{n + 1}, %c{n} = Neg(%v{n}) {{T = f32}} : (!f) -> (!f)\n" for n in range(length))
    return f'tfg.func @{name}(%v0: !f {{tfg.name = "x"}}) -> (!f) {{\n{steps} return(%v0) : !f\n}}\n'


@dataclass(frozen=True)
class DropOneNode(tfg.TfgPass):
    """`waiting` loses nodes only once `busy` has none."""

    name = "drop-one-node"
    visits: Counter = field(default_factory=Counter)

    def run(self, module):
        def edit(body):
            self.visits[name := body.op.sym_name] += 1
            if name == "busy" or (name == "waiting" and not tfg.functions_of(module)["busy"].nodes):
                body.erase(body.nodes[-1:])

        return edit_each_body(bodies_of(module), edit)


def test_a_settled_function_is_not_visited_in_every_round_and_yet_sees_the_last_edit():
    text = function("idle", 1) + function("waiting", 3) + function("busy", 20)
    module, step = tfg.parse(f"!f = tensor<*xf32>\n{text}"), DropOneNode()
    assert FixedPoint([step], lambda _: True, lambda *_: False).reach(module)
    assert {name: len(f.nodes) for name, f in tfg.functions_of(module).items()} == {
        "idle": 1,
        "waiting": 0,
        "busy": 0,
    }
    assert step.visits["idle"] == 3 and step.visits["busy"] > 20


def test_shape_rules_are_asked_again_only_after_an_edit(monkeypatch):
    g, asked, infer = Sketch(), [], shape_memory.infer
    monkeypatch.setattr(shape_memory, "infer", lambda op, *rest: asked.append(op) or infer(op, *rest))
    x = g.input("x", (None, 3))
    unchanged, changed = g.Tanh(g.input("other", (None,))), g.Relu(x)
    with caching_analyses(g.module) as analyses:
        analyses.get(tfg.ShapeAnalysis)
        asked.clear()
        x.set_attr("shape", (5, 3))
        shapes = analyses.get(tfg.ShapeAnalysis)
    assert asked == ["Placeholder", "Relu"]
    assert shapes.shape(changed.outputs[0]) == (5, 3) and len(shapes.shape(unchanged.outputs[0])) == 1
