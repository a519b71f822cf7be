"""What has to change for a node to work on transposed tensors."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.transforms.rewriting.layout.permutations import Order

__all__ = ["Move"]


@dataclass
class Move:
    """Inputs and outputs go by their positions. Those that are not mentioned stay as they are."""

    inputs: dict[int, Order]
    """The order in which it takes each tensor."""
    outputs: dict[int, Order]
    """The order in which it then gives each."""
    attributes: dict[str, Any] = field(default_factory=dict)
    constants: dict[int, Any] = field(default_factory=dict)
    """New elements for constant inputs, such as axes."""
    per_axis: dict[int, Order] = field(default_factory=dict)
    """The inputs whose entries or rows are permuted, such as paddings."""
    unit_axes: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """Where inputs need further axes of size 1, to broadcast as they did."""
    sizes: Order = ()
    """The order in which a Shape then gives the sizes."""
    products: list[NodeOp] = field(default_factory=list)
    """The matrix products after a flattening Reshape, whose weights make up for the order of its input."""
