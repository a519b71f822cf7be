"""Values for the ops that cannot be computed, which are the same before and after a pass.

A random op draws from a generator that is seeded with the node's place. An op without a kernel gets made-up
outputs. The run after the pass gets those same outputs for the same call, and the inputs of the two calls are
compared like results.
"""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_kinds import attr_of_kind, kind_of
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Elementwise, HasEffects
from tfg_dialect.ir.types import Shape, shape_of
from tfg_dialect.ir.uses import apparent_dtype
from tfg_dialect.semantics.errors import KernelError, ShapeError, Unsupported
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.kernel_support.copying import copy_of
from tfg_dialect.semantics.ops.kernel_support.values import Ref, Resource
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo
from tfg_dialect.semantics.running.checking.graph_constants import GraphConstants
from tfg_dialect.semantics.running.checking.input_kinds import Draw, InputKind
from tfg_dialect.semantics.running.comparison import difference, digest
from tfg_dialect.semantics.running.open_inputs import can_be_made
from tfg_dialect.semantics.running.plan import values_of

__all__ = ["Opaque", "StandIns", "op_key", "place_of"]

_MAX_CANDIDATES = 64


class Opaque(Resource):
    """A resource or variant from an op without a kernel. Any op that uses it gets a stand-in too."""


def place_of(node: NodeOp, scope: int) -> int:
    """A hash of the name that the node would have if all calls were inlined."""
    return zlib.crc32(f"{node.node_name}/".encode(errors="replace"), scope)


@dataclass(eq=False)
class _Call:
    label: str
    inputs: list[Any]
    outputs: dict[Hashable, Any]
    has_effects: bool


class _Log:
    """The draws and the calls of one run of a trial."""

    def __init__(self) -> None:
        self.draws: set[Hashable] = set()
        self.by_place: dict[Hashable, _Call] = {}
        self.by_inputs: dict[Hashable, _Call] = {}
        self.by_op: dict[Hashable, list[_Call]] = {}


class StandIns:
    """Those of one trial. `earlier` are those of the same trial before the pass."""

    def __init__(
        self, seed: int, kind: InputKind, shares_draws: bool, earlier: StandIns | None = None
    ) -> None:
        self._seed, self._kind, self._shares_draws = seed, kind, shares_draws
        self.log, self._earlier = _Log(), earlier and earlier.log
        self._unrepeated = {
            op: dict.fromkeys(calls) for op, calls in (self._earlier or self.log).by_op.items()
        }
        self._run, self._counts = 0, Counter[int]()
        self.op_types: set[str] = set()
        self.operands: dict[str, Any] = {}
        """The inputs of the ops without a kernel, by the labels of their calls."""
        self.is_renamed = False
        """Whether a draw could not be matched with an earlier one, because its node has a new name."""
        self.new_op: str | None = None
        """An op without a kernel that the earlier run did not have, with these attributes."""

    def start_run(self) -> None:
        self._run += 1
        self._counts.clear()

    def _draw(self, node: NodeOp, scope: int) -> tuple[int, ...]:
        """What tells this draw from the others of the trial."""
        self._counts[place := place_of(node, scope)] += 1
        draw = (0,) if self._shares_draws else (self._run, place, self._counts[place])
        self.log.draws.add(draw)
        self.is_renamed |= self._earlier is not None and draw not in self._earlier.draws
        return draw

    def generator_for(self, node: NodeOp, scope: int) -> np.random.Generator:
        self.op_types.add(node.op_type)
        own_seeds = [(attr_of_kind(node, name, "int") or 0) % 2**64 for name in ("seed", "seed2")]
        return np.random.default_rng([self._seed, *own_seeds, *self._draw(node, scope)])

    def outputs_of(self, node: NodeOp, given: Sequence[Any], scope: int) -> list[Any]:
        self.op_types.add(node.op_type)
        inputs = [copy_of(x.variable.value) if _is_readable_reference(x) else x for x in given]
        signature, op, log = node.signature, op_key(node), self.log
        has_effects = signature is None or signature.is_stateful or node.has_trait(HasEffects)
        # An op with state may answer the same inputs differently each time.
        draw = self._draw(node, scope) if has_effects and node.outputs else ()
        place, exact = (op, place_of(node, scope), draw), (op, *map(digest, inputs), draw)
        if (call := log.by_inputs.get(exact)) is None:
            if (repeated := self._repeated(op, place, exact, inputs)) is not None:
                call = replace(repeated, inputs=inputs)
            else:
                self.new_op = self._earlier and node.op_type
                number = len(log.by_op.get(op, ())) + 1
                call = _Call(
                    node.describe() + (f", call {number}" if number > 1 else ""), inputs, {}, has_effects
                )
            log.by_inputs[exact] = log.by_place[place] = call
            log.by_op.setdefault(op, []).append(call)
            self.operands |= {f"input {index} of {call.label}": x for index, x in enumerate(inputs)}
        keys = [*map(_output_key, values_of(node))]
        if not call.outputs.keys() >= set(keys):
            seeds = [self._seed, zlib.crc32(node.op_type.encode()), len(log.by_inputs)]
            call.outputs = (
                dict(zip(keys, _made_up(node, inputs, self._kind, seeds), strict=True)) | call.outputs
            )
        return [call.outputs[key] for key in keys]

    def _repeated(self, op: Hashable, place: Hashable, exact: Hashable, inputs: list[Any]) -> _Call | None:
        """The earlier call that this one repeats. Its inputs may differ, by rounding or by a mistake."""
        if self._earlier is None or op not in self._earlier.by_op:
            return None
        if (call := self._earlier.by_inputs.get(exact)) is None:
            free = [*islice(self._unrepeated[op], _MAX_CANDIDATES)]
            likely = [*filter(None, [self._earlier.by_place.get(place)]), *free]
            likely += self._earlier.by_op[op][:_MAX_CANDIDATES]
            call = next((c for c in likely if not any(map(difference, c.inputs, inputs))), likely[0])
        self._unrepeated[op].pop(call, None)
        return call

    def lost(self, only_with_effects: bool) -> str | None:
        """A call of the earlier run that this one has not repeated."""
        missing = (call for calls in self._unrepeated.values() for call in calls)
        return next((call.label for call in missing if call.has_effects or not only_with_effects), None)

    def release_inputs(self) -> None:
        """The calls can still be repeated with the very same inputs."""
        self.operands = {}
        for call in self.log.by_inputs.values():
            call.inputs = []

    def forget_earlier(self) -> None:
        """Lets the run before the last pass be freed."""
        self._earlier, self._unrepeated = None, {}


def _output_key(value: Any) -> Hashable:
    return (value.owner.output, value.owner.position) if type(value.owner) is GetResultOp else value.index


def _is_readable_reference(value: Any) -> bool:
    return isinstance(value, Ref) and isinstance(value.variable.value, np.ndarray)


def op_key(node: NodeOp) -> Hashable:
    """Equal for nodes that compute the same. Passes rename functions, so those are left out."""
    attributes = ((name, node.attribute(name)) for name in sorted(node.attrs) if not name.startswith("_"))
    return node.op_type, *(
        (name, a) for name, a in attributes if a is not None and "func" not in (kind_of(a) or "")
    )


def _made_up(node: NodeOp, inputs: Sequence[Any], kind: InputKind, seeds: list[int]) -> list[Any]:
    values = values_of(node)
    generator, outputs = np.random.default_rng(seeds), list[Any]()
    arrays = [x for x in inputs if isinstance(x, np.ndarray)]
    model = max(arrays, key=np.size) if arrays and node.has_trait(Elementwise) else next(iter(arrays), None)
    for value, shape in zip(values, _known_shapes(node, values, inputs), strict=True):
        dtype = apparent_dtype(value) or (DType.FLOAT32 if model is None else DType.from_numpy(model.dtype))
        if dtype.is_ref or not (dtype.is_numeric or dtype in (DType.BOOL, DType.STRING)):
            outputs.append(Opaque())
            continue
        # Where nothing tells a size, the op is taken to keep that of its input.
        like = () if model is None else model.shape
        if shape is not None:
            like = like if len(like) == len(shape) else (2,) * len(shape)
            like = tuple(other if size is None else size for size, other in zip(shape, like, strict=True))
        if not can_be_made(like):
            raise Unsupported(
                f"there is no kernel for {node.op_type}, and its result is too large to make up"
            )
        outputs.append(kind.make(Draw(generator, dtype, like, GraphConstants())))
    return outputs


def _known_shapes(node: NodeOp, values: Sequence[SSAValue], inputs: Sequence[Any]) -> list[Shape]:
    """By the op's shape rule, or else by what the node says of itself."""
    infos = [TensorInfo.of_constant(x) if isinstance(x, np.ndarray) else UNKNOWN for x in inputs]
    try:
        inferred = [info.static_shape for info in infer(node.op_type, infos, node.attrs, node.signature)]
    except ShapeError as error:
        raise KernelError(str(error)) from None
    except TfgError:
        inferred = []
    hints = (
        attr_of_kind(node, key, "list(shape)") or () for key in ("_output_shapes", "output_shapes", "shapes")
    )
    sources = [s for s in (inferred, *hints, [*map(shape_of, values)]) if len(s) == len(values)]
    return [
        next((shape for shape in column if shape is not None), None) for column in zip(*sources, strict=True)
    ]
