"""The concrete functions that calls of generic ones run."""

from __future__ import annotations

from collections.abc import Hashable

from tfg_dialect.forms.instantiation import bind_attributes, body_placeholders, instantiate
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.semantics.analysis.calls import Call

__all__ = ["Instances"]


class Instances:
    """A cache of instantiated functions, keyed by name and by the attributes that matter.

    Release a function after editing it.
    """

    def __init__(self) -> None:
        self._parameters: dict[str, list[str]] = {}
        self._instances: dict[str, dict[Hashable, FuncOp]] = {}

    def __repr__(self) -> str:
        return f"<Instances: {len(self)} cached>"

    def __len__(self) -> int:
        return sum(map(len, self._instances.values()))

    def key(self, call: Call) -> Hashable:
        """Equal for each `call` that runs the same, whatever else it states and whether or not it omits defaults."""
        function, name = call.function, call.function.sym_name
        if not function.is_generic:
            return name
        if name not in self._parameters:
            self._parameters[name] = sorted({*function.signature.layout_attrs, *body_placeholders(function)})
        return name, *bind_attributes(function, self._parameters[name], call.attributes).values()

    def get(self, call: Call) -> FuncOp:
        """The function of `call` if it is concrete, else its shared instance. Do not edit that."""
        if not call.function.is_generic:
            return call.function
        key, known = self.key(call), self._instances.setdefault(call.function.sym_name, {})
        if key not in known:
            known[key] = instantiate(*call)
        return known[key]

    def release(self, name: str | None = None) -> None:
        """Forgets the instances of the function `name`, or of all."""
        for table in (self._parameters, self._instances):
            if name is None:
                table.clear()
            else:
                table.pop(name, None)
