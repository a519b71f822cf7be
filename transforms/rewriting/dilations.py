"""Makes one convolution of the SpaceToBatchND, convolution and BatchToSpaceND that stand for a dilated one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import AddsBias, Elementwise, Identity
from tfg_dialect.ir.types import Shape, dtype_of, shape_of, tensor_type
from tfg_dialect.ir.uses import producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.ops.core.computing import cpu_refuses
from tfg_dialect.transforms.rewriting.block_margins import Margins
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["DilationFuser", "is_batch_to_space"]

_CONVOLUTIONS = "Conv2D", "Conv3D", "DepthwiseConv2dNative"
_MOST_FOLLOWERS = 12


def is_batch_to_space(node: NodeOp) -> bool:
    return node.op_type in ("BatchToSpaceND", "BatchToSpace")


@dataclass(frozen=True)
class _Chain:
    """A convolution over one axis is one over images of height 1, between an `expansion` and a Squeeze."""

    splitting: NodeOp
    expansion: NodeOp | None
    convolution: NodeOp
    followers: Sequence[NodeOp]
    """Those between the convolution and the `joining`, in order: the Squeeze, a bias, an activation."""
    joining: NodeOp

    @property
    def inner(self) -> list[NodeOp]:
        return [*filter(None, [self.expansion]), self.convolution, *self.followers]

    @property
    def rank(self) -> int:
        return len(self.convolution.attr("data_format"))

    @property
    def channel_axis(self) -> int:
        return self.convolution.attr("data_format").index("C")


class DilationFuser:
    """Edits one block.

    Args:
        body: Its editor.
        static_shape: What is sure of the shape of a value.
        for_cpu: Whether to write only what TensorFlow's plain CPU kernels can run.
    """

    def __init__(self, body: Body, static_shape: Callable[[SSAValue], Shape], *, for_cpu: bool) -> None:
        self._body, self._static_shape, self._for_cpu = body, static_shape, for_cpu
        self._margins = Margins(body, static_shape)
        self._analyses = analyses_of(body.module)

    def fuse_all(self) -> dict[NodeOp, str]:
        """Returns the convolutions that stay as they are, and why."""
        kept: dict[NodeOp, str] = {}
        for node in filter(is_batch_to_space, self._body.nodes):
            if chain := self._chain_to(node):
                try:
                    op_type, attrs = self._dilated(chain)
                except TfgError as error:
                    kept[chain.convolution] = str(error)
                else:
                    self._replace(chain, op_type, attrs)
        return kept

    def _source(self, node: NodeOp) -> NodeOp | None:
        """The node that gives its first input, if that may be computed in another way."""
        source = producer(node.inputs[0]) if node.inputs else None
        if source is None or source.parent is not self._body.block or self._body.is_fed(source):
            return None
        return source if self._analyses.get(Effects).is_pure(source) else None

    def _chain_to(self, joining: NodeOp) -> _Chain | None:
        if is_malformed(joining) or not self._analyses.get(Effects).is_pure(joining):
            return None
        followers, node = list[NodeOp](), self._source(joining)
        while node is not None and node.op_type not in _CONVOLUTIONS and len(followers) < _MOST_FOLLOWERS:
            followers.insert(0, node)
            node = self._source(node)
        if node is None or node.op_type not in _CONVOLUTIONS:
            return None
        before = self._source(node)
        expansion = before if before is not None and before.op_type == "ExpandDims" else None
        splitting = self._source(expansion) if expansion else before
        if splitting is None or splitting.op_type not in ("SpaceToBatchND", "SpaceToBatch"):
            return None
        return _Chain(splitting, expansion, node, followers, joining)

    def _dilated(self, chain: _Chain) -> tuple[str, dict[str, Any]]:
        """The op and the attributes of the new convolution. A `TfgError` says why there is none."""
        convolution = chain.convolution
        steps = {*convolution.attr("strides"), *convolution.attr("dilations")}
        if steps != {1} or convolution.attr("padding") != "VALID":
            raise TfgError("it has strides, dilations or padding of its own")
        for node in [convolution, *chain.followers]:
            if not node.outputs[0].has_one_use() or self._body.is_fetched(node.outputs[0]):
                raise TfgError(f"another node or a fetch uses the result of {node.describe()}")
        self._check_followers(chain)
        rates, margins = self._geometry(chain)
        attrs = {"dilations": rates, **self._padding(chain, rates, margins)}
        op_type, stated = convolution.op_type, convolution.attrs
        if not self._for_cpu or cpu_refuses(op_type, stated) or not cpu_refuses(op_type, {**stated, **attrs}):
            return op_type, attrs
        if op_type == "DepthwiseConv2dNative" and self._window(chain) is not None:
            return "Conv2D", attrs
        raise TfgError("TensorFlow's plain CPU kernel for it takes no dilations; see the option cpu")

    def _added_axis(self, chain: _Chain) -> int | None:
        if chain.expansion is None:
            return None
        axes = self._margins.integers(chain.expansion.inputs[1])
        if axes is None or len(axes) != 1 or axes[0] % chain.rank in (0, chain.channel_axis):
            raise TfgError(f"{chain.expansion.describe()} is not known to add a spatial axis")
        return axes[0] % chain.rank

    def _check_followers(self, chain: _Chain) -> None:
        added = self._added_axis(chain)
        for node in chain.followers:
            dropped = [axis % chain.rank for axis in node.attr("squeeze_dims", ())]
            if node.op_type == "Squeeze" and dropped == [added]:
                added = None
            elif not self._treats_pixels_alike(node, has_channels_first=chain.channel_axis == 1):
                raise TfgError(f"{node.describe()} stands between it and {chain.joining.describe()}")
        if added is not None:
            raise TfgError("its result has another rank than the image")

    def _treats_pixels_alike(self, node: NodeOp, *, has_channels_first: bool) -> bool:
        if node.has_trait(AddsBias):
            return (node.attr("data_format") == "NCHW") == has_channels_first
        if not (node.has_trait(Elementwise) or node.has_trait(Identity)):
            return False
        shapes = map(self._static_shape, node.inputs[1:])
        return all(shape is not None and len(shape) <= (0 if has_channels_first else 1) for shape in shapes)

    def _block(self, node: NodeOp) -> list[int] | None:
        size = node.attr("block_size")
        return self._margins.integers(node.inputs[1]) if size is None else [size, size]

    def _geometry(self, chain: _Chain) -> tuple[list[int], list[list[int]]]:
        """The rate and the margins of each axis of the convolution."""
        block = self._block(chain.splitting)
        if block is None or block != self._block(chain.joining) or min(block, default=0) < 1:
            raise TfgError("the block shapes before and after it are not known to be equal")
        margins = self._margins.between(chain.splitting.inputs[-1], chain.joining.inputs[-1])
        if margins is None or len(margins) != len(block):
            raise TfgError("the crops after it are not known to be a part of the paddings before it")
        axes = [(1, [0, 0]), *zip(block, margins, strict=True)]
        if (added := self._added_axis(chain)) is not None:
            axes.insert(added, axes[0])
        axes += [axes[0]] * (chain.rank - len(axes))
        if len(axes) != chain.rank or axes[chain.channel_axis] != axes[0]:
            raise TfgError("the block shape applies to its channel axis")
        return [rate for rate, _ in axes], [margin for _, margin in axes]

    def _window(self, chain: _Chain) -> list[int] | None:
        sizes = (self._static_shape(chain.convolution.inputs[1]) or ())[:-2]
        known = [size for size in sizes if size is not None]
        return known if len(known) == chain.rank - 2 else None

    def _padding(self, chain: _Chain, rates: Sequence[int], margins: list[list[int]]) -> dict[str, Any]:
        if not any(map(any, margins)):
            return {}
        spatial = [axis for axis in range(1, chain.rank) if axis != chain.channel_axis]
        if (window := self._window(chain)) is not None:
            totals = [(size - 1) * rates[axis] for size, axis in zip(window, spatial, strict=True)]
            if [margins[axis] for axis in spatial] == [[total // 2, total - total // 2] for total in totals]:
                return {"padding": "SAME"}
        if chain.convolution.op_type == "Conv3D":
            raise TfgError("it would need explicit paddings, which a Conv3D does not take")
        return {"padding": "EXPLICIT", "explicit_paddings": [size for pair in margins for size in pair]}

    def _replace(self, chain: _Chain, op_type: str, attrs: Mapping[str, Any]) -> None:
        body, splitting, joining = self._body, chain.splitting, chain.joining
        image = value = splitting.inputs[0]
        controls = [*splitting.control_inputs, *self._tokens_for(splitting.inputs[1:])]
        added = self._added_axis(chain)
        for node in chain.inner:
            added = None if node.op_type == "Squeeze" else added
            stated = shape_of(image if node is chain.expansion else joining.outputs[0])
            if stated is not None and added is not None:
                stated = (*stated[:added], 1, *stated[added:])
            is_convolution, operands = node is chain.convolution, node.inputs[1:]
            if is_convolution and op_type != node.op_type:
                operands = [self._grouped_filter(chain)]
            own = {key: a for key, a in node.explicit_attributes.items() if key != "_output_shapes"}
            copy = body.add(
                op_type if is_convolution else node.op_type,
                [value, *operands],
                {**own, **attrs} if is_convolution else own,
                name=f"{joining.node_name}/{node.op_type}",
                controls=[*controls, *node.control_inputs],
                device=node.device,
                before=joining,
                result_types=[tensor_type(dtype_of(node.outputs[0]), stated)],
            )
            value, controls = copy.outputs[0], []
        last, orphans = producer(value), [*map(producer, joining.inputs)]
        assert last is not None
        body.add_controls(last, self._tokens_for(joining.inputs[1:]))
        body.replace(joining, last)
        if op_type != chain.convolution.op_type:
            remark(
                last,
                "it is a grouped Conv2D, since TensorFlow's plain CPU kernel for a depthwise convolution "
                "takes no dilations; see the option cpu",
            )
        erase_orphans(body, self._analyses.get(Effects), orphans)

    def _tokens_for(self, dropped: Sequence[SSAValue]) -> list[SSAValue]:
        return self._analyses.get(Hazards).tokens_for(dropped, self._body)

    def _grouped_filter(self, chain: _Chain) -> SSAValue:
        """A depthwise filter, as that of a convolution with one input channel to a group."""
        convolution, filters = chain.convolution, chain.convolution.inputs[1]
        place: dict[str, Any] = {"device": convolution.device, "before": chain.joining}
        name, sizes = f"{convolution.node_name}/filter", [*(self._window(chain) or ()), 1, -1]
        controls = self._analyses.get(Hazards).frame_tokens(filters, self._body)
        shape = self._body.constant(
            np.array(sizes, np.int32), name=f"{name}/shape", controls=controls, **place
        )
        return self._body.add("Reshape", [filters, shape], name=name, **place).outputs[0]
