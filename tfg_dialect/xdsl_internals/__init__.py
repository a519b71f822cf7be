"""Everything that this project uses of xDSL's private names.

Most of it is for speed: `[*operands_of(op)]` takes a quarter of the time of `[*op.operands]`. A test checks
that each name still exists in xDSL, since an override of a renamed method would silently not be called.
The subclasses of its parser and its walker have modules of their own, which converting a graph does not load.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Protocol

from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue, SSAValues, Use

if TYPE_CHECKING:
    from xdsl.parser import AttrParser
    from xdsl.printer import Printer

__all__ = [
    "TYPE_FIELD",
    "WIDE",
    "BlockObserver",
    "ObservedBlock",
    "append_new_ops",
    "connect_operands",
    "new_value_number",
    "next_token_text",
    "observe",
    "operands_of",
    "ops_in",
    "print_results",
    "resume_from",
    "set_block_arguments",
    "set_operand",
    "set_type",
    "successors_of",
    "type_of",
    "value_names_of",
]

TYPE_FIELD = "_type"
operands_of: Callable[[Operation], Sequence[SSAValue]] = attrgetter("_operands")
successors_of: Callable[[Operation], Sequence[Block]] = attrgetter("_successors")
type_of: Callable[[SSAValue], Attribute] = attrgetter(TYPE_FIELD)
WIDE = 64
"""An op with more operands than this holds them in a list."""


def set_type(value: SSAValue, type_: Attribute) -> None:
    """xDSL would make a new value, which every analysis that knows the old one would miss."""
    value._type = type_


def connect_operands(op: Operation, operands: Sequence[SSAValue]) -> None:
    """Sets the operands of an op that has none yet. Quicker than assigning to `operands`."""
    op._operands = SSAValues(operands)
    uses: list[Use] = []
    for index, operand in enumerate(operands):
        operand.add_use(use := Use(op, index))
        uses.append(use)
    op._operand_uses = tuple(uses)


class _WideOperands(list[SSAValue]):
    """Stands in for xDSL's tuple of operands, which is copied whole to change one."""

    @property
    def types(self) -> tuple[Attribute, ...]:
        return tuple(value.type for value in self)

    def __eq__(self, other: object) -> bool:
        return other == (*self,)

    def __hash__(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return hash((*self,))


def set_operand(user: Operation, index: int, value: SSAValue) -> None:
    """`user.operands[index] = value`, in constant time."""
    if len(user._operands) <= WIDE:
        operands = [*user._operands]
        operands[index].remove_use(user._operand_uses[index])
        operands[index] = value
        user._operands = SSAValues(operands)
    else:
        wide = user._operands if isinstance(user._operands, list) else _WideOperands(user._operands)
        wide[index].remove_use(user._operand_uses[index])
        wide[index] = value
        user._operands = wide  # pyright: ignore[reportAttributeAccessIssue]
    value.add_use(user._operand_uses[index])


def ops_in(block: Block) -> list[Operation]:
    """Follows the links itself, at a third of the cost of xDSL's iterator."""
    ops: list[Operation] = []
    op = block.first_op
    while op is not None:
        ops.append(op)
        op = op._next_op
    return ops


def append_new_ops(block: Block, ops: Iterable[Operation]) -> None:
    """`block.add_ops` for an importer's ops, which are in no block, without xDSL's search for a cycle at each."""
    assert type(block) is Block, "an observer would not be told"
    last = block.last_op
    for op in ops:
        op.parent, op._prev_op = block, last
        if last is None:
            block._first_op = op
        else:
            last._next_op = op
        last = op
    block._last_op = last


def set_block_arguments(block: Block, arguments: Iterable[BlockArgument]) -> None:
    """Keeps some of a block's arguments. Erasing the others one by one would renumber the rest each time."""
    block._args = tuple(arguments)
    for position, argument in enumerate(block.args):
        argument.index = position


class BlockObserver(Protocol):
    def attached(self, op: Operation) -> None: ...

    def detached(self, op: Operation) -> None: ...


class ObservedBlock(Block):
    """Tells its observer of every op that comes or goes, whoever moves it."""

    observer: Any
    listed_nodes: list[Any] | None = None
    """A cache for whoever lists its nodes. It is dropped at each change."""

    def split_before(self, b_first: Operation, *, arg_types: Iterable[Attribute] = ()) -> Block:
        tail = super().split_before(b_first, arg_types=arg_types)
        self.listed_nodes = None
        for op in tail.ops:
            self.observer.detached(op)
        return tail

    def _attach_op(self, operation: Operation) -> None:
        super()._attach_op(operation)
        self.listed_nodes = None
        self.observer.attached(operation)

    def detach_op(self, op: Operation) -> Operation:
        super().detach_op(op)
        self.listed_nodes = None
        self.observer.detached(op)
        return op


def observe(block: Block, observer: BlockObserver) -> None:
    """xDSL makes blocks itself when it parses or clones, so an existing block changes its class."""
    block.__class__ = ObservedBlock
    assert isinstance(block, ObservedBlock)
    block.observer = observer


def resume_from(parser: AttrParser, position: int) -> None:
    parser._resume_from(position)


def next_token_text(parser: AttrParser) -> str:
    return parser._current_token.text


def value_names_of(printer: Printer) -> dict[SSAValue, str]:
    return printer._ssa_values


def new_value_number(printer: Printer) -> str:
    return printer._get_new_valid_name_id()


def print_results(printer: Printer, op: Operation) -> None:
    printer._print_results(op)
