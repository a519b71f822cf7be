"""Makes the Placeholder that stands for a fed tensor."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Feedable
from tfg_dialect.ir.types import dtype_of, shape_of
from tfg_dialect.ir.uses import consuming_slots
from tfg_dialect.model.input_pipelines import pipeline_shape
from tfg_dialect.model.interface import Port

__all__ = ["add_placeholder", "fed_dtype", "fed_value"]


def fed_value(feed: Port, body: Body) -> SSAValue | None:
    """None for an output of an unknown op that no node uses."""
    outputs = body.node(feed.tensor.node).outputs
    return outputs[feed.tensor.port] if feed.tensor.port < len(outputs) else None


def fed_dtype(feed: Port, body: Body) -> DType:
    """By the producer, or as stated, or by a consumer. A `TfgError` says why no Placeholder can stand for it."""
    value = fed_value(feed, body)
    slots = [] if value is None else consuming_slots(value)
    if any(slot.is_ref for slot in slots):
        raise TfgError(
            f"feed '{feed.tensor}' is used as a reference to a variable, which a Placeholder is not"
        )
    known = [None if value is None else dtype_of(value), feed.dtype, *(slot.dtype for slot in slots)]
    if (dtype := next(filter(None, known), None)) is None:
        raise TfgError(f"the type of feed '{feed.tensor}' is not known; give it as in '{feed.tensor}=*xf32'")
    return dtype.base


def add_placeholder(feed: Port, body: Body, name: str, before: Operation | None = None) -> NodeOp:
    """Its shape is the feed's, or else what the graph states for the tensor."""
    node, value, shape = body.node(feed.tensor.node), fed_value(feed, body), feed.shape
    if shape is None and node.has_trait(Feedable):
        shape = declared_shape(node)
    if shape is None and value is not None:
        shape = shape_of(value)
    if shape is None and value is not None:
        shape = pipeline_shape(value)
    return body.add(
        "Placeholder", attrs={"dtype": fed_dtype(feed, body), "shape": shape}, name=name, before=before
    )
