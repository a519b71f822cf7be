"""Makes an entry point from tf2xla's `Config`, and parses feeds that state their types."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, did_you_mean, within
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.types import element_type
from tfg_dialect.model.interface import EntryPoint, Port, Role
from tfg_dialect.proto.schemas import Proto, message_class

__all__ = ["Config", "entry_from_config", "parse_feed"]

Config = message_class("tensorflow.tf2xla.Config")

_MAX_RANK = 254
_TYPE = re.compile(
    r"(?P<sizes>\*|(?:\?|-1|[0-9]{1,18})(?:x(?:\?|-1|[0-9]{1,18}))*)?(?:(?(sizes)x)(?P<dtype>.+))?"
)


def parse_feed(text: str) -> Port:
    """`x`, or `x:1=` and a type: `2x?xf32`, `*xf32` (any shape), `f32` (a scalar) or `2x3` (any element type)."""
    name, has_type, written = text.partition("=")
    if not has_type:
        return Port(TensorId.parse(name))
    spellings = {
        spelling: dtype for dtype in DType if dtype for spelling in (str(dtype), str(element_type(dtype)))
    }
    match = _TYPE.fullmatch(written.strip())
    if match is None or not match[0]:
        raise TfgError(f"feed '{text}': expected a type such as 1x?x3xf32 after '='")
    if match["dtype"] and match["dtype"] not in spellings:
        raise TfgError(
            f"feed '{text}': there is no type '{match['dtype']}'{did_you_mean(match['dtype'], spellings)}"
        )
    words = match["sizes"].split("x") if match["sizes"] else []
    shape = None if words == ["*"] else tuple(None if word in ("?", "-1") else int(word) for word in words)
    return Port(TensorId.parse(name.strip()), dtype=spellings.get(match["dtype"]), shape=shape)


def entry_from_config(config: Proto) -> EntryPoint:
    """The config's variables become targets, so that their nodes stay."""
    feeds, fetches = [], []
    for number, feed in enumerate(config.feed, start=1):
        with within(f"feed {number}"):
            feeds.append(Port(_tensor(feed.id), feed.name, _dtype(feed.type), _static_shape(feed.shape)))
    for number, fetch in enumerate(config.fetch, start=1):
        with within(f"fetch {number}"):
            fetches.append(Port(_tensor(fetch.id), fetch.name, _dtype(fetch.type)))
    _check_keys("feed", feeds)
    _check_keys("fetch", fetches)
    if not fetches:
        raise TfgError("the config has no fetch")
    variables: list[Port] = []
    for number, variable in enumerate(config.variable, start=1):
        with within(f"variable {number}"):
            sizes = [dim.size for dim in variable.shape.dim]
            shape = None if variable.shape.unknown_rank or min(sizes, default=0) < 0 else tuple(sizes)
            variables.append(
                Port(
                    TensorId(variable.node_name),
                    variable.name,
                    _dtype(variable.type),
                    shape,
                    variable.readonly,
                )
            )
    targets = tuple(port.tensor.node for port in variables)
    return EntryPoint("user", Role.USER, tuple(feeds), tuple(fetches), targets, variables=tuple(variables))


def _tensor(tensor_id: Proto) -> TensorId:
    if not tensor_id.node_name:
        raise TfgError("its node_name is empty")
    if tensor_id.output_index < 0:
        raise TfgError(f"its output_index is {tensor_id.output_index}, but cannot be negative")
    return TensorId(tensor_id.node_name, tensor_id.output_index)


def _dtype(number: int) -> DType | None:
    try:
        return DType(number).base or None
    except ValueError:
        raise TfgError(f"its type number {number} is not known") from None


def _static_shape(shape: Proto) -> tuple[int, ...]:
    sizes = tuple(dim.size for dim in shape.dim)
    if shape.unknown_rank or any(size < 0 for size in sizes):
        raise TfgError("its shape must be fully known")
    if len(sizes) > _MAX_RANK or math.prod(sizes) >= 2**63:
        raise TfgError(f"its shape has more than {_MAX_RANK} dimensions, or more than 2^63 elements")
    return sizes


def _check_keys(side: str, ports: Sequence[Port]) -> None:
    counts = Counter(port.key for port in ports if port.key)
    for key, count in counts.items():
        if count > 1:
            raise TfgError(f"the {side} name '{key}' is used {count} times")
        if f"{key}_data" in counts:
            raise TfgError(f"the {side} names '{key}' and '{key}_data' would clash in generated code")
