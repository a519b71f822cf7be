"""Stacks, in which TensorFlow 1 loops keep values for their gradients."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.kernels.operands import scalar
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.values import Array, Resource, RuntimeValue, SessionState

__all__: list[str] = []


@dataclass(eq=False)
class Stack(Resource):
    capacity: int
    items: list[RuntimeValue] = field(default_factory=list)


@kernel("StackV2", exact=True)
def create_stack(capacity: Array, *, state: SessionState) -> Stack:
    return Stack(scalar(capacity))


@kernel("StackPushV2", exact=True, takes_handles=True)
def push(stack: Stack, item: RuntimeValue) -> RuntimeValue:
    require(len(stack.items) != stack.capacity, "the stack is full")
    stack.items.append(item)
    return item


@kernel("StackPopV2", exact=True, takes_handles=True)
def pop(stack: Stack) -> RuntimeValue:
    require(stack.items, "the stack is empty")
    return stack.items.pop()


@kernel("StackCloseV2", exact=True, takes_handles=True)
def close(stack: Stack) -> None:
    stack.items.clear()
