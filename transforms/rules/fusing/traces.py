"""Expands a decomposition for many types and attributes, to learn which graphs it can build."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import OpBug, TfgError
from tfg_dialect.ir.python_values import to_attribute, to_python
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.ops.core.computing import cpu_refuses
from tfg_dialect.semantics.ops.core.expansion import Expansion, expansion_of
from tfg_dialect.semantics.ops.core.faults import declared_dtypes
from tfg_dialect.semantics.ops.core.records import OpRecord

__all__ = ["Trace", "Tracer", "as_stored"]

_MAX_COMBINATIONS = 2048
_EXTRA_ITEMS = 3
"""A list of inputs or outputs is tried with up to so many more items than it must have."""
_TYPES = tuple(t for t in DType if not t.is_ref and (t.is_numeric or t in (DType.BOOL, DType.STRING)))
_PROBES: Mapping[str, Sequence[Any]] = {
    "int": (2, 3, 1, 0, -1),
    "float": (0.375, 3.0, 5.0, 1.0, 0.0),  # Every float type holds these exactly.
    "string": ("a", "b"),
    "shape": ((2, 3), (5,)),
    "list(int)": ((1,), (0, 2), (1, 2, 3, 1), (1, 3, 2, 1), (1, 2, 3, 2, 1), (1, 3, 2, 3, 1)),
    "list(float)": ((0.375,), (3.0, 5.0)),
}


class Trace(NamedTuple):
    """What the decomposition builds for these attributes. With `is_nested`, its steps are decomposed too."""

    attrs: Mapping[str, Any]
    is_nested: bool
    input_count: int
    expansion: Expansion

    @property
    def wiring(self) -> Hashable:
        """Is equal for traces that differ only in types, attributes and the values of constants."""
        steps = tuple((step.op_type, step.inputs, step.output_count) for step in self.expansion.steps)
        # String constants are kept apart, so that the pattern for the other types can spell out a 0.
        has_strings = any(step.attrs.get("dtype") is DType.STRING for step in self.expansion.steps)
        return self.input_count, steps, self.expansion.results, has_strings


def as_stored(value: Any, kind: str) -> Any:
    """The value as a node would hold it. A float keeps only 32 bits."""
    return to_python(to_attribute(value, kind))


class Tracer:
    """Traces one op. `stated` has all the values that some of its attributes may take."""

    def __init__(self, record: OpRecord, signature: Signature, stated: Mapping[str, Sequence[Any]]) -> None:
        assert record.decomposition is not None
        self.record, self.signature = record, signature
        self.choices: dict[str, list[Any]] = {}
        """The attributes with few values, which are tried in all combinations."""
        self.probes: dict[str, list[Any]] = {}
        """The others, with some values for each, which are varied one at a time."""
        self.refusal: Exception | None = None
        """Why the decomposition first failed."""
        for name, spec in signature.attrs.items():
            default = [] if spec.default is None else [to_python(spec.default)]
            if name in stated:
                table, values = self.choices, [*stated[name]]
            elif name not in record.decomposition.keywords and name not in signature.layout_attrs:
                table, values = self.choices, default
            elif few := self._few_values(name):
                table, values = self.choices, sorted(few, key=lambda value: value not in default)
            else:
                samples = record.sample_attrs.get(name, ())
                table, values = self.probes, [*default, *samples, *_PROBES.get(spec.kind, ())]
            if not values:
                raise TfgError(
                    f"attribute '{name}' cannot be inferred from its decomposition; list the values to try in `attrs`"
                )
            table[name] = [*{repr(v): v for v in (as_stored(v, spec.kind) for v in values)}.values()]

    def _few_values(self, name: str) -> Sequence[Any]:
        spec, inputs = self.signature.attrs[name], self.signature.inputs
        if spec.kind == "bool":
            return False, True
        if spec.kind == "type":
            dtypes = _TYPES if spec.allowed is None else to_python(spec.allowed)
            if self.record.types is None or not inputs or inputs[0].type_attr != name:
                return dtypes
            return [t for t in dtypes if not t.is_quantized and t.numpy in self.record.types]
        if spec.kind == "int" and name in self.signature.layout_attrs:
            return range(spec.minimum or 0, (spec.minimum or 0) + _EXTRA_ITEMS + 1)
        if spec.kind == "string" and spec.allowed is not None:
            return to_python(spec.allowed)
        return self.record.sample_attrs.get(name, ()) if spec.kind == "list(string)" else ()

    def trace(self, attrs: Mapping[str, Any], is_nested: bool) -> Trace | None:
        """None if such a node would not be valid or would not run, or if the decomposition does not cover it."""
        dtypes = declared_dtypes(self.signature.inputs, attrs) or ()
        try:
            if cpu_refuses(self.record.name, attrs):
                raise Unsupported("TensorFlow cannot run it on a CPU")
            expansion = expansion_of(self.record, self.signature, dtypes, attrs, lambda _: is_nested)
        except (Unsupported, KernelError, OpBug) as error:
            # Its author may never have meant it for a string, or for a scale of 0.
            self.refusal = self.refusal or error
            return None
        return Trace(attrs, is_nested, len(dtypes), expansion)

    def traces_by_wiring(self) -> list[list[Trace]]:
        if (count := math.prod(map(len, self.choices.values()))) > _MAX_COMBINATIONS:
            raise TfgError(f"its types and attributes have {count} combinations; list fewer in `attrs`")
        usual = {name: values[0] for name, values in self.probes.items()}
        combinations = product(*self.choices.values())
        pending = [{**dict(zip(self.choices, values, strict=True)), **usual} for values in combinations]
        groups: dict[Hashable, list[Trace]] = {}
        seen: set[str] = set()
        for start in pending:
            for attrs in self._variations(start):
                if (key := repr(attrs)) in seen:
                    continue
                seen.add(key)
                for trace in self._traces(attrs):
                    if trace.wiring not in groups:
                        pending.append(attrs)  # Each probe must be varied within each wiring.
                    groups.setdefault(trace.wiring, []).append(trace)
        if not groups:
            if isinstance(self.refusal, OpBug):
                raise self.refusal
            raise TfgError(f"none of its nodes can be decomposed and run: {self.refusal}")
        return [*groups.values()]

    def _variations(self, attrs: dict[str, Any]) -> Iterator[dict[str, Any]]:
        yield attrs
        for name, values in self.probes.items():
            yield from ({**attrs, name: value} for value in values)

    def _traces(self, attrs: Mapping[str, Any]) -> Iterator[Trace]:
        if (plain := self.trace(attrs, False)) is not None:
            yield plain
            if (nested := self.trace(attrs, True)) is not None and nested.wiring != plain.wiring:
                yield nested
