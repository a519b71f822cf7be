"""Small graphs in few words."""

import tfg_dialect as tfg
from tfg_dialect.rules import RulePass


class Sketch:
    """`g.Neg(a, name="n")` adds a node. `g.input("a")` adds a float placeholder."""

    def __init__(self):
        self.module = tfg.new_module()
        self.body = tfg.Body(tfg.graph_of(self.module))

    def input(self, name, shape=(3, 3), dtype=tfg.DType.FLOAT32):
        return self.Placeholder(name=name, dtype=dtype, shape=shape)

    def __getattr__(self, op_type):
        def add(*inputs, name="", after=(), device="", **attrs):
            controls = [node.control for node in after]
            return self.body.add(op_type, inputs, attrs, name=name, controls=controls, device=device)

        return add

    def lines(self):
        return {node.name: " ".join([node.op, *node.input]) for node in tfg.to_graph_def(self.module).node}

    def saved(self, path):
        tfg.save(self.module, path)
        return path


def apply(g, *rules, **interface):
    """Applies rules to a sketch and returns its lines. Every rewrite is also run before and after."""
    if interface:
        tfg.choose_interface(g.module, **interface)
    report = tfg.check_passes(g.module, [type("Pass", (RulePass,), {"name": "pass", "rules": rules})()])
    assert report.checked
    return g.lines()


AWKWARD_NAMES = [
    'say "hi" \\N &lt;\\',
    "</script><img src=x onerror=document.title=1>",
    "<!--<script>",
    "größe 层",
    "@VIEWER@",
]


def awkward_graph():
    g = Sketch()
    node = first = g.input("in")
    for name in AWKWARD_NAMES:
        node = g.Neg(node, name=name, _note=name)
    g.Relu(node, name="out", after=[first])
    return g
