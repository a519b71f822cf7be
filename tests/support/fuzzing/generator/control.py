"""Steps with branches, loops, calls and gradients.

An op with a body orders the body's effects in one of two ways, or in both. Either they are control results, and the
op's token waits for them; or the data results wait for them. What follows relies only on the way that was chosen.
"""

from unittest import mock

import tensorflow as tf
from tensorflow.python.ops import cond_v2, gradients_util, while_v2

from .scope import COMMON_TYPES, Unfit, Value, add_node, eager, ints
from .tensors import predicate

v1 = tf.compat.v1


class _Bodies:
    """Builds the bodies of one op, which all give results like `models`."""

    def __init__(self, scope, op_types, *, is_function):
        if scope.depth >= 2:
            raise Unfit
        self.scope, self.op_types, self.is_function = scope, op_types, is_function
        self.models = [scope.pick() for _ in range(scope.rng.randint(1, 2))]
        self.ways = scope.rng.choice([{"token"}, {"data"}, {"token", "data"}]) if is_function else {"data"}
        self.has_effects = False

    def build(self, label, arguments=(), first=None):
        """The body's scope and results. Its effects wait for the tensor `first`."""
        values = [
            Value(t, m.example, f"{label}{m.key}") for t, m in zip(arguments, self.models, strict=False)
        ]
        inner = self.scope.child(label, values, is_function=self.is_function)
        inner.last = start = None if first is None else add_node("Identity", first).op
        inner.grow(inner.rng.randint(0, 3 - self.scope.depth))
        results = [inner.result_like(model).tensor for model in self.models]
        if values and inner.chance(0.3):
            results[-1] = values[-1].tensor
        if inner.last is start:
            inner.last = None
        else:
            self.has_effects = True
            if "token" in self.ways:
                graph = (
                    v1.get_default_graph()
                )  # A tf.function lists its stateful nodes itself, and only once.
                graph.control_outputs.append(
                    tf.group(inner.last) if graph._add_control_dependencies else inner.last
                )
            if "data" in self.ways:
                results[0] = inner.after(inner.last, results[0])
        return inner, results

    def start(self, build, carrier):
        """`build(carrier)` adds the op. It waits for the last effect, by a control edge or through `carrier`."""
        scope, last = self.scope, self.scope.last
        if last is None:
            return build(carrier)
        if not self.is_function or scope.chance(0.35):  # TF1 control flow drops control edges from outside.
            return build(scope.after(last, carrier))
        if scope.chance(0.3):
            last = tf.group(last, *scope.some_ops())
        results = build(carrier)
        # `control_dependencies` omits an edge that a data input implies, which it does not once the op is lowered.
        self._op()._add_control_input(last)
        return results

    def _op(self):
        return next(
            op for op in reversed(v1.get_default_graph().get_operations()) if op.type.endswith(self.op_types)
        )

    def finish(self, results):
        """Makes the op the last effect, if it has any, and gives its results as values."""
        if self.has_effects:
            if self.scope.rng.choice(sorted(self.ways)) == "data":
                self.scope.last = add_node("Identity", results[0]).op
            else:
                self.scope.last = self._op()
        values = [model.carried_by(result) for model, result in zip(self.models, results, strict=True)]
        return self.scope.rng.sample(values, self.scope.rng.randint(1, len(values)))


def _is_function(scope):
    return scope.in_function or scope.chance(scope.program.share_of_tf2)


def branch(scope):
    is_function = _is_function(scope)
    bodies, chosen = _Bodies(scope, ("If", "Case"), is_function=is_function), predicate(scope)
    branches = [lambda label=label: bodies.build(label)[1] for label in "abc"[: scope.rng.choice([2, 2, 3])]]
    if len(branches) == 2:
        cond = cond_v2.cond_v2 if is_function else v1.cond

        def build(tensor):
            return cond(tensor, *branches)
    else:
        chosen = scope.op(
            "Mul", scope.op("Cast", chosen, DstT=tf.int32), ints(scope.rng.choice([1, 1, 2, -1]))
        )

        def build(tensor):
            return cond_v2.indexed_case(tensor, branches) if is_function else v1.switch_case(tensor, branches)

    return bodies.finish(tf.nest.flatten(bodies.start(build, chosen.tensor)))


def loop(scope):
    is_function = _is_function(scope)
    bodies, trips = _Bodies(scope, "While", is_function=is_function), ints(scope.rng.choice([0, 1, 2, 2, 3]))
    limit = (scope.program.hidden(trips) if scope.chance(0.5) else scope.constant(trips)).tensor
    first = bodies.models[0]
    collects = first.dtype in COMMON_TYPES and scope.chance(0.25)
    rows = []
    if collects and is_function:
        rows = [add_node("EmptyTensorList", ints(first.shape), -1, element_dtype=first.dtype)]
    elif collects:
        rows = [tf.TensorArray(first.dtype, 0, dynamic_size=True, element_shape=first.shape)]

    def step(counter, carried, rows):
        inner, results = bodies.build("body", carried, counter)
        if is_function:
            rows = [add_node("TensorListPushBack", items, results[0]) for items in rows]
        else:
            rows = [items.write(counter, results[0]) for items in rows]
        # The next iteration's effects wait for its counter.
        return [
            inner.after(inner.last, counter + 1) if inner.last is not None else counter + 1,
            results,
            rows,
        ]

    def build(start):
        variables = [start, [model.tensor for model in bodies.models], rows]
        shapes = tf.nest.map_structure(lambda _: tf.TensorShape(None), variables)
        shapes[0] = tf.TensorShape([])
        run = while_v2.while_loop if is_function else v1.while_loop
        return run(lambda counter, *_: counter < limit, step, variables, shapes, scope.rng.choice([1, 10]))

    counter, results, rows = bodies.start(build, tf.constant(0))
    values = bodies.finish(results)
    if bodies.has_effects and not scope.last.type.endswith("While"):
        scope.last = add_node(
            "Identity", counter
        ).op  # Without an iteration, only this waits for what came before.
    if collects:
        [items] = rows
        stacked = (
            add_node("TensorListStack", items, -1, element_dtype=first.dtype)
            if is_function
            else items.stack()
        )
        values.append(scope.measured(stacked))
    return [*values, Value(counter, eager(trips))] if scope.chance(0.2) else values


def call(scope):
    bodies = _Bodies(scope, "PartitionedCall", is_function=True)
    attributes = {"_noinline": True} if scope.chance(0.25) else {}
    specs = [tf.TensorSpec(m.shape if scope.chance(0.4) else None, m.dtype) for m in bodies.models]

    @tf.function(input_signature=specs, autograph=False, experimental_attributes=attributes)
    def function(*arguments):
        return bodies.build("body", arguments, arguments[0])[1]

    values = []
    for arguments in [bodies.models, [scope.like(model) for model in bodies.models]][
        : scope.rng.choice([1, 1, 2])
    ]:
        first, *others = (value.tensor for value in arguments)
        results = bodies.start(lambda tensor, others=others: function(tensor, *others), first)
        values += bodies.finish(results)
    return values


def _pairwise_sum(tensors, name=None):
    """AddN adds first whichever input's buffer is free, so with three inputs its rounding is not determined."""
    first, *others = map(tf.convert_to_tensor, tensors)
    return add_node("AddN", [first, _pairwise_sum(others)]) if others else first


def gradient(scope):
    """Differentiates one new step, so that the gradient often passes through control flow."""
    if scope.depth and not scope.in_function:
        raise Unfit
    sources = [v for v in scope.values if v.dtype.is_floating and v.tensor.graph is v1.get_default_graph()]
    x = scope.choose(sources)
    x = Value(add_node("Identity", x.tensor), x.example, f"{x.key}'")
    scope.values.append(x)
    made = scope.rng.choice([branch, loop, call])(scope)
    y = scope.choose([value for value in made if value.dtype.is_floating])
    with mock.patch.object(gradients_util.math_ops, "add_n", _pairwise_sum):
        [slope] = v1.gradients(y.tensor, x.tensor, y.tensor)
    return made if slope is None else [y, x.carried_by(tf.convert_to_tensor(slope))]
