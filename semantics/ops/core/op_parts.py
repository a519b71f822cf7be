"""The functions that a record is made of, and whether their parameters fit an op's signature."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from tfg_dialect.errors import did_you_mean
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.semantics.errors import InvalidNode

__all__ = ["Arguments", "Part", "PartKind"]


class PartKind(Enum):
    KERNEL = "kernel"
    SHAPE_RULE = "shape rule"
    GRADIENT = "gradient rule"
    DECOMPOSITION = "decomposition"
    SMT = "SMT meaning"
    LOWERING = "lowering"
    ONNX_RULE = "ONNX rule"


_LEADING_PARAMETERS = {PartKind.GRADIENT: ("g", "node"), PartKind.DECOMPOSITION: ("g",)}
_OTHER_KEYWORDS = {
    PartKind.KERNEL: ("state", "node_name"),
    **dict.fromkeys((PartKind.LOWERING, PartKind.ONNX_RULE), ("result", "results")),
}


class Arguments(NamedTuple):
    """What an op's parts must agree with: the names of its inputs, outputs and attributes.

    The name of a list starts with `*`. Making this is much quicker than decoding a whole `Signature`.
    """

    op_name: str
    inputs: list[str]
    outputs: list[str]
    attrs: list[str]

    @staticmethod
    def of(source: Proto | Signature) -> Arguments:
        if isinstance(source, Signature):
            sides, attrs = (source.inputs, source.outputs), list(source.attrs)
        else:
            sides, attrs = (source.input_arg, source.output_arg), [attr.name for attr in source.attr]
        inputs, outputs = (
            [f"*{arg.name}" if arg.number_attr or arg.type_list_attr else arg.name for arg in side]
            for side in sides
        )
        return Arguments(source.name, inputs, outputs, attrs)


class _Parameters(NamedTuple):
    positional: Sequence[str]
    keywords: Sequence[str]
    optional: Collection[str]
    takes_more: bool

    @staticmethod
    def of(function: Callable[..., Any]) -> _Parameters:
        if inspect.isfunction(function) and inspect.isfunction(inner := inspect.unwrap(function)):
            # Every run registers hundreds of these, and their code is much quicker to ask.
            code = inner.__code__
            positional, rest = code.co_varnames[: code.co_argcount], code.co_varnames[code.co_argcount :]
            optional = [
                *positional[len(positional) - len(inner.__defaults__ or ()) :],
                *(inner.__kwdefaults__ or ()),
            ]
            return _Parameters(
                positional, rest[: code.co_kwonlyargcount], optional, bool(code.co_flags & inspect.CO_VARARGS)
            )
        found = inspect.signature(function).parameters.values()
        return _Parameters(
            [p.name for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)],
            [p.name for p in found if p.kind is p.KEYWORD_ONLY],
            [p.name for p in found if p.default is not p.empty],
            any(p.kind is p.VAR_POSITIONAL for p in found),
        )


class Part:
    """One of the functions of a record, such as its kernel. Keyword-only parameters receive attributes."""

    def __init__(self, kind: PartKind, function: Callable[..., Any]) -> None:
        self.kind, self.function = kind, function
        self._positional, self.keywords, optional, takes_more = _Parameters.of(function)
        self.required_keywords = frozenset(self.keywords).difference(optional)
        self._fewest = len([name for name in self._positional if name not in optional])
        self._most = math.inf if takes_more else len(self._positional)

    def __str__(self) -> str:
        return self.kind.value

    def pick(self, attrs: Mapping[str, Any]) -> dict[str, Any]:
        """Reads only the attributes that are asked for: others may be costly to decode."""
        picked = {name: attrs[name] for name in self.keywords if name in attrs}
        if len(picked) < len(self.keywords) and (missing := self.required_keywords - picked.keys()):
            raise InvalidNode(f"attribute {min(missing)!r} is missing")
        return picked

    def takes(self, count: int) -> bool:
        """Whether it can be called with so many inputs, or gradients of outputs."""
        return self._fewest <= len(_LEADING_PARAMETERS.get(self.kind, ())) + count <= self._most

    def misfits(self, op: Arguments) -> Iterator[str]:
        """The reasons why a valid node of this op cannot be handed to it."""
        names = op.outputs if self.kind is PartKind.GRADIENT else op.inputs
        leading = _LEADING_PARAMETERS.get(self.kind, ())
        single = sum(not name.startswith("*") for name in names)
        fits = self.takes(single) if single == len(names) else len(leading) + single <= self._most
        if not fits:
            is_gradient = self.kind is PartKind.GRADIENT
            given = [*leading, *(f"{name}_gradient" if is_gradient else name for name in names)]
            misplaced = [name for name in self._positional[len(given) :] if name in op.attrs]
            hint = f"; did you mean '*, {misplaced[0]}'?" if misplaced and not is_gradient else ""
            yield (
                f"the {self} of {op.op_name} takes ({', '.join(self._positional)}), "
                f"but will be given ({', '.join(given)}){hint}"
            )
        for name in self.foreign_keywords(op):
            if name in self.required_keywords:
                yield self.describe_foreign(name, op)

    def foreign_keywords(self, op: Arguments) -> list[str]:
        """Those that the op has no value for. Any node may have attributes that start with `_`."""
        if self.kind is PartKind.GRADIENT:
            return list(self.keywords)
        offered = _OTHER_KEYWORDS.get(self.kind, ())
        return [
            name for name in self.keywords if name not in op.attrs and name not in offered and name[0] != "_"
        ]

    def describe_foreign(self, keyword: str, op: Arguments) -> str:
        if self.kind is PartKind.GRADIENT:
            reason = f"a gradient rule gets no attributes; did you mean node.attr({keyword!r})?"
        else:
            reason = f"the op has no such attribute{did_you_mean(keyword, op.attrs)}"
        return f"the {self} of {op.op_name} asks for {keyword!r}, but {reason}"
