"""Stacks, in which TensorFlow 1 loops keep values for their gradients."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.values import Resource, RuntimeValue, SessionState
from tfg_dialect.semantics.ops.shape_support.common_rules import no_outputs, one_item
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


@dataclass(eq=False)
class Stack(Resource):
    capacity: int
    items: list[RuntimeValue] = field(default_factory=list)


def create_stack(capacity: Array | None = None, *, state: SessionState) -> Stack:
    return Stack(-1 if capacity is None else scalar(capacity))


def create_stack_shape(*_: TensorInfo) -> SymbolicShape:
    return (2,)


define("StackV2", "Stack", kernel=create_stack, exact=True, shape=create_stack_shape)


def push(stack: Stack, item: RuntimeValue) -> RuntimeValue:
    require(len(stack.items) != stack.capacity, "the stack is full")
    stack.items.append(item)
    return item


def push_shape(stack: TensorInfo, item: TensorInfo) -> TensorInfo:
    return item


define("StackPushV2", "StackPush", kernel=push, exact=True, takes_handles=True, shape=push_shape)


def pop(stack: Stack) -> RuntimeValue:
    require(stack.items, "the stack is empty")
    return stack.items.pop()


define("StackPopV2", "StackPop", kernel=pop, exact=True, takes_handles=True, shape=one_item)


def close(stack: Stack) -> None:
    stack.items.clear()


define("StackCloseV2", "StackClose", kernel=close, exact=True, takes_handles=True, shape=no_outputs)
