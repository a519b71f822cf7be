"""Control flow whose branches and loop bodies are regions, which may use the values around them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain, filterfalse
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from tfg_dialect.ir import hooks
from tfg_dialect.ir.attributes import RegionAttr, RegionInfo
from tfg_dialect.ir.node import NodeOp, nodes_in
from tfg_dialect.ir.ops import TerminatorOp
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.ir.types import CONTROL
from tfg_dialect.xdsl_internals import operands_of, ops_in

if TYPE_CHECKING:
    from xdsl.parser import Parser

__all__ = [
    "MAX_REGION_DEPTH",
    "REGION_CLASSES",
    "SEGMENT_SIZES",
    "CaseRegionOp",
    "ConditionOp",
    "ForRegionOp",
    "IfRegionOp",
    "LoopRegionOp",
    "RegionOp",
    "WhileRegionOp",
    "YieldOp",
    "block_of",
    "data_arguments",
    "loop_block",
    "nested_nodes",
    "region_depth",
    "terminator_of",
    "token_of",
]

MAX_REGION_DEPTH = 40
SEGMENT_SIZES = "operandSegmentSizes"
"""MLIR's generic form needs it. The types of the operands tell the same, so it is not stored."""


class YieldOp(TerminatorOp):
    """Ends a region: its `values`, then as `controls` the tokens of the nodes that must run."""

    name = "tfg.yield"

    def __init__(self, values: Sequence[SSAValue] = (), controls: Sequence[SSAValue] = ()) -> None:
        super().__init__(operands=[*values, *controls])

    @classmethod
    def create(cls, **parts: Any) -> Self:
        op = super().create(**parts)
        op.attributes.pop(SEGMENT_SIZES, None)
        return op

    @property
    def segment_sizes(self) -> list[int]:
        return [len(self.values), len(self.controls)]


class ConditionOp(YieldOp):
    """Ends the condition of a loop. Its values are the predicate, then the region's data arguments."""

    name = "tfg.condition"

    @property
    def segment_sizes(self) -> list[int]:
        return [1, len(self.values) - 1, len(self.controls)]


class RegionOp(NodeOp):
    """A node with regions. It waits for all that they capture, and is dead if any of that is.

    Node names are unique within each region, as they are within a function.
    """

    functional_type: ClassVar[str]
    """The op that does the same with functions."""
    leading: ClassVar[int]
    """How many inputs steer the op, before those that a loop carries."""
    function_keys: ClassVar[tuple[str, ...]]
    """The attributes of the functional op that name its functions. `call_keys` has their attributes."""
    call_keys: ClassVar[tuple[str, ...]]
    info_keys: ClassVar[tuple[str, ...]]

    @classmethod
    def of(
        cls,
        operands: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        blocks: Sequence[Block],
        attributes: Mapping[str, Attribute] = {},
    ) -> Self:
        """A new op with one region for each of `blocks`.

        Args:
            operands: The data inputs, then the control inputs.
            result_types: Those of the data results.
            attributes: By their keys in the IR.
        """
        op = cls((*result_types, CONTROL), dict(attributes))
        op.connect(operands)
        for block in blocks:
            op.add_region(Region(block))
        return op

    @classmethod
    def create(cls, **parts: Any) -> Self:
        op = super().create(**parts)
        op.attributes.pop(SEGMENT_SIZES, None)
        return op

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cast(Self, hooks.parse_op(cls, parser))

    @property
    def signature(self) -> Signature | None:
        return None

    @property
    def is_bundled(self) -> bool:
        return False

    @property
    def blocks(self) -> list[Block]:
        return [region.block for region in self.regions]

    @property
    def segment_sizes(self) -> list[int]:
        return []

    @property
    def captures(self) -> list[SSAValue]:
        """The values and tokens from outside that the regions use, in the order of their first uses."""
        ops = _ops_within(self)
        inside: set[SSAValue] = {value for op in ops for value in op.results}
        inside.update(value for block in {op.parent for op in ops} if block for value in block.args)
        used = chain.from_iterable(map(operands_of, ops))
        return [*dict.fromkeys(filterfalse(inside.__contains__, used))]

    @classmethod
    def per_region(cls, attributes: Mapping[str, Attribute], keys: Sequence[str]) -> list[Attribute | None]:
        """Reads from `attributes` those `keys` of which there is one for each region."""
        return [attributes.get(key) for key in keys]

    @classmethod
    def by_key(cls, keys: Sequence[str], values: Sequence[Attribute]) -> dict[str, Attribute]:
        """The reverse of `per_region`: the attributes that hold `values` under `keys`."""
        return dict(zip(keys, values, strict=True))

    @property
    def infos(self) -> list[RegionInfo]:
        """What each region remembers of the function that it was."""
        found = self.per_region(self.attributes, self.info_keys) or [None] * len(self.regions)
        return [info.data if isinstance(info, RegionAttr) else RegionInfo.of() for info in found]

    @property
    def call_attributes(self) -> list[Mapping[str, Attribute]]:
        found = self.per_region(self.attributes, self.call_keys) or [None] * len(self.regions)
        return [entry.data if isinstance(entry, DictionaryAttr) else {} for entry in found]


class IfRegionOp(RegionOp):
    """Runs its first region if its one input is true, and else its second."""

    name, op_type, functional_type, leading = "tfg.IfRegion", "IfRegion", "If", 1
    function_keys = ("then_branch", "else_branch")
    call_keys = ("then_attrs", "else_attrs")
    info_keys = ("then_region_attrs", "else_region_attrs")


class CaseRegionOp(RegionOp):
    """Runs the region that its one input numbers, or the last if there is no such region."""

    name, op_type, functional_type, leading = "tfg.CaseRegion", "CaseRegion", "Case", 1
    function_keys, call_keys, info_keys = ("branches",), ("branch_attrs",), ("region_attrs",)

    @classmethod
    def per_region(cls, attributes: Mapping[str, Attribute], keys: Sequence[str]) -> list[Attribute | None]:
        listed = attributes.get(keys[0])
        return [*listed.data] if isinstance(listed, ArrayAttr) else []

    @classmethod
    def by_key(cls, keys: Sequence[str], values: Sequence[Attribute]) -> dict[str, Attribute]:
        return {keys[0]: ArrayAttr(values)}


class LoopRegionOp(RegionOp):
    """Each block takes its data arguments, then one token for each."""

    @property
    def initial_values(self) -> tuple[SSAValue, ...]:
        return self.inputs[self.leading :]

    @property
    def body_block(self) -> Block:
        return self.regions[-1].block

    def carried(self, block: Block) -> tuple[BlockArgument, ...]:
        """The arguments of `block`, one of the loop's, that stand for `initial_values`."""
        return data_arguments(block)[bool(self.leading) :]

    @property
    def segment_sizes(self) -> list[int]:
        return [*[1] * self.leading, len(self.initial_values), len(self.control_inputs)]


class WhileRegionOp(LoopRegionOp):
    """Runs its second region, the body, as long as its first, the condition, gives true."""

    name, op_type, functional_type, leading = "tfg.WhileRegion", "WhileRegion", "While", 0
    function_keys = ("cond", "body")
    call_keys = ("cond_attrs", "body_attrs")
    info_keys = ("cond_region_attrs", "body_region_attrs")


class ForRegionOp(LoopRegionOp):
    """Its inputs start with the start, limit and step, and its block's arguments with the index."""

    name, op_type, functional_type, leading = "tfg.ForRegion", "ForRegion", "For", 3
    function_keys, call_keys, info_keys = ("body",), ("body_attrs",), ("region_attrs",)


def _variant(base: type[RegionOp], prefix: str) -> type[RegionOp]:
    op_type = prefix + base.op_type
    # TensorFlow has no StatefulIf: its If is the stateful one.
    functional = base.functional_type if prefix == "Stateful" else prefix + base.functional_type
    fields = {"name": f"tfg.{op_type}", "op_type": op_type, "functional_type": functional}
    return type(prefix + base.__name__, (base,), fields)


REGION_CLASSES: dict[str, type[RegionOp]] = {
    op_class.op_type.removesuffix("Region"): op_class
    for base in (IfRegionOp, CaseRegionOp, WhileRegionOp)
    for op_class in (base, _variant(base, "Stateless"), _variant(base, "Stateful"), ForRegionOp)
}
"""By the name of the functional op."""


def block_of(value: SSAValue) -> Block | None:
    return value.owner if isinstance(value.owner, Block) else value.owner.parent


def loop_block(types: Sequence[Attribute]) -> Block:
    return Block(arg_types=[*types, *[CONTROL] * len(types)])


def data_arguments(block: Block) -> tuple[BlockArgument, ...]:
    return block.args[: len(block.args) // 2]


def token_of(argument: BlockArgument) -> BlockArgument:
    """The control token of an argument of a function or a loop."""
    block = argument.block
    step = len(block.args) // 2 if isinstance(block.parent_op(), RegionOp) else 1
    return block.args[argument.index + step]


def terminator_of(block: Block) -> YieldOp:
    return cast(YieldOp, block.last_op)


def _ops_within(op: Operation) -> list[Operation]:
    """In the order of xDSL's `walk`, at a fraction of its cost."""
    ops: list[Operation] = []
    for region in op.regions:
        for block in region.blocks:
            for inner in ops_in(block):
                ops.append(inner)
                if inner.regions:
                    ops += _ops_within(inner)
    return ops


def nested_nodes(op: Operation) -> list[NodeOp]:
    """The nodes in `op`, a module, body or node, at any depth. Each comes after those that it holds."""
    nodes: list[NodeOp] = []
    for region in op.regions:
        for block in region.blocks:
            for inner in block.ops if isinstance(op, ModuleOp) else nodes_in(block):
                if inner.regions:
                    nodes += nested_nodes(inner)
                if isinstance(inner, NodeOp):
                    nodes.append(inner)
    return nodes


def region_depth(op: Operation) -> int:
    """How many region ops are around `op`."""
    depth, parent = 0, op.parent_op()
    while isinstance(parent, RegionOp):
        depth, parent = depth + 1, parent.parent_op()
    return depth
