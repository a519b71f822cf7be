"""A form of IR that is equal for modules that differ only in names and order."""

import hashlib
from collections import Counter

from xdsl.dialects.builtin import ArrayAttr

from tfg_dialect import FuncAttr, FuncOp, NodeOp, RegionOp, TensorAttr, dtype_of, functions_of
from tfg_dialect.ir.node import FAULT_MARKS
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.types import is_control

NAMES = {"_mlir_name", "_class", "tfg.name", "tfg.lifted_value_attr", "control_ret_attrs"}


class Canonical:
    """Each node becomes a hash of its op, attributes, result types and inputs; a callee counts by its content.

    `ignored` has attribute names, and may have "shapes", "controls", "copies" (Identities) and "nesting"
    (which region holds a node).
    """

    def __init__(self, module, ignored=()):
        self.functions, self.ignored = functions_of(module), {*NAMES, *FAULT_MARKS, *ignored}
        self.hashes, self.bodies, self.texts = {}, {}, {}

    def of(self, bodies):
        """Counts pairs of an op's name and a hash."""
        return Counter(item for body in bodies for item in self.body(body).elements())

    def body(self, body):
        if body not in self.bodies:
            self.bodies[body] = Counter()  # Stands for a recursive function within itself.
            self.bodies[body] = self.block(body.block, "")
            if isinstance(body, FuncOp):
                own = {
                    key: value
                    for key, value in body.attributes.items()
                    if key.startswith(("tf.", "tfg.regen"))
                }
                listed = [
                    (self.type(p.type), self.attributes(p.attributes)) for p in body.arguments + body.returns
                ]
                self.bodies[body]["func", hash((self.attributes(own), *listed))] += 1
        return self.bodies[body]

    def callee(self, name):
        return self.digest(self.body(self.functions[name])) if name in self.functions else name

    def digest(self, counts):
        return hash(frozenset(counts if "copies" in self.ignored else counts.items()))

    def ends_in(self, counts):
        return {item: n for item, n in counts.items() if item[0] in ("tfg.yield", "tfg.condition")}

    def type(self, type_):
        return dtype_of(type_) if "shapes" in self.ignored else self.attribute(type_)

    def attribute(self, attribute):
        if id(attribute) not in self.texts:
            if isinstance(attribute, FuncAttr):
                text = hash((self.callee(attribute.callee), self.attributes(attribute.attributes)))
            elif isinstance(attribute, ArrayAttr):
                text = tuple(map(self.attribute, attribute))
            elif isinstance(attribute, TensorAttr) and attribute.is_readable and attribute.dtype.is_numeric:
                array = attribute.numpy()
                content = array.tobytes() if array.size < 2**24 else array.flat[0].tobytes()
                text = attribute.dtype, array.shape, hashlib.md5(content).digest()
            else:
                text = str(attribute)
            self.texts[id(attribute)] = text, attribute
        return self.texts[id(attribute)][0]

    def attributes(self, attributes):
        return frozenset((key, self.attribute(a)) for key, a in attributes.items() if key not in self.ignored)

    def block(self, block, scope):
        self.hashes.update((a, hash((scope, a.index, self.type(a.type)))) for a in block.args)
        found = Counter()
        for op in topological_order(block):
            attributes, inner = {**op.properties, **op.attributes}, Counter()
            if isinstance(op, RegionOp):
                attributes = {
                    key: a for key, a in attributes.items() if key not in op.info_keys + op.call_keys
                }
                for index, nested in enumerate(op.blocks):
                    inner += self.block(nested, f"{scope}/{index}")
            if "copies" in self.ignored and op.name == "tfg.Identity":
                self.hashes[op.results[0]] = self.hashes.get(op.operands[0])
                continue
            controls = () if "controls" in self.ignored else filter(is_control, op.operands)
            digest = hash(
                (
                    self.callee(op.op_type) if isinstance(op, NodeOp) else op.name,
                    self.attributes(attributes),
                    tuple(self.hashes.get(value) for value in op.operands if not is_control(value)),
                    frozenset(map(self.hashes.get, controls)),
                    tuple(self.type(result.type) for result in op.results),
                    self.digest(self.ends_in(inner) if "nesting" in self.ignored else inner),
                )
            )
            self.hashes.update((result, hash((digest, result.index))) for result in op.results)
            found.update(inner)
            found[op.name, digest] += 1
        return found
