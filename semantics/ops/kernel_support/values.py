"""Run-time values other than arrays, such as variables and lists, and the state that outlives a run."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any, TypeAlias, TypeVar

import numpy as np
from xdsl.ir import Attribute

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.attribute_kinds import DEFAULT_CONTAINER
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import KernelError, MissingAsset

__all__ = [
    "Ref",
    "Resource",
    "RuntimeValue",
    "SessionState",
    "TensorList",
    "Variable",
    "dereference",
]


class Resource:
    """A mutable object. It is its own handle: aliases are the same Python object."""

    def copy(self) -> Resource:
        """One for another session. Arrays are shared, since no kernel writes into them."""
        clone = copy.copy(self)
        for name, part in vars(self).items():
            if isinstance(part, dict | list | set):
                setattr(clone, name, part.copy())
        return clone

    def contents(self) -> list[Any] | None:
        """What the check compares after a run, as arrays in a fixed order. None if there is nothing to compare."""
        return None


@dataclass(eq=False)
class Variable(Resource):
    """A kernel replaces `value` and never writes into it. The interpreter does, for a TF1 variable."""

    name: str
    value: Any = None
    declared_shape: Shape = None
    writes: int = 0
    owns_buffer: bool = False
    """Whether nothing outside the session holds `value`, so that it may be written into."""

    def read(self) -> Any:
        if self.value is None:
            raise KernelError(f"variable {self.name!r} is not initialized")
        return self.value

    def copy(self) -> Variable:
        self.owns_buffer = False
        return replace(self)


@dataclass(frozen=True)
class Ref:
    """A tensor of a reference type. It is read when its consumer runs."""

    variable: Variable


@dataclass(frozen=True, eq=False)
class TensorList:
    """An immutable list. An item that was never set is None."""

    dtype: DType
    element_shape: Shape
    items: tuple[Array | None, ...] = ()
    capacity: int | None = None


RuntimeValue: TypeAlias = Array | Resource | Ref | TensorList
_R = TypeVar("_R", bound=Resource)


def dereference(value: RuntimeValue) -> RuntimeValue:
    """The present value behind a `Ref`; any other value as it is."""
    return value.variable.read() if isinstance(value, Ref) else value


class SessionState:
    """The named resources of one session, and what its ops may take from outside."""

    def __init__(self, seed: int | None = None) -> None:
        self.generator = None if seed is None else np.random.default_rng(seed)
        """That of random ops, which are unsupported without one."""
        self.checkpoint: Path | None = None
        """The prefix that a restore op may read."""
        self.files: dict[bytes, bytes] = {}
        """What the graph has written, by path."""
        self.assets: dict[str, Path] = {}
        """The only files on disk that the graph may read. It finds one by its path here, or by its bare name."""
        self.call_function: Callable[[Attribute, Sequence[Any]], list[Any]] | None = None
        """Runs the function that an attribute names, for a kernel that takes one. The executor sets it."""
        self.is_elementwise: Callable[[Attribute], bool] | None = None
        """Whether such a function may be called on tensors in place of scalars."""
        self._resources: dict[tuple[str, str, str], Any] = {}

    def read_file(self, path: bytes) -> bytes:
        """The contents of a file that the graph wrote, or of an asset."""
        if path in self.files:
            return self.files[path]
        name = os.fsdecode(path)
        if (asset := self.assets.get(PureWindowsPath(name).name) or self.assets.get(name)) is None:
            raise MissingAsset(
                f"the file {name!r} is not an asset of the model; give it with --asset FILE, "
                "or with --asset NAME=FILE if a placeholder takes its path"
            )
        try:
            if asset.exists() and not asset.is_file():  # A pipe or a device may never end.
                raise KernelError(f"the asset '{asset}' is not a regular file")
            return asset.read_bytes()
        except OSError as error:
            raise KernelError(f"the asset '{asset}' cannot be read: {error.strerror}") from None

    def resource(self, kind: str, container: str, name: str, create: Callable[[], _R]) -> _R:
        """The resource of this kind and name, made on first use."""
        key = kind, container or DEFAULT_CONTAINER, name
        if key not in self._resources:
            self._resources[key] = create()
        return self._resources[key]

    def find(self, kind: str, container: str, name: str) -> Resource | None:
        """The resource of this kind and name, if something has made it."""
        return self._resources.get((kind, container or DEFAULT_CONTAINER, name))

    def remove(self, kind: str, container: str, name: str) -> Resource | None:
        return self._resources.pop((kind, container or DEFAULT_CONTAINER, name), None)

    def clear(self) -> None:
        self._resources.clear()
        self.files.clear()

    def copy_variables_from(self, other: SessionState) -> None:
        """Takes over its variables, tables and files. Later writes in either session do not show in the other."""
        self._resources |= {key: item.copy() for key, item in other._resources.items()}
        self.files |= other.files
        self.assets |= other.assets

    def resources(self) -> dict[str, Resource]:
        """All of them, by their kinds and names."""
        return {f"{kind} {name}": item for (kind, _, name), item in self._resources.items()}

    def variables(self) -> dict[str, Any]:
        """The present values of the variables that have one, by name."""
        return {variable.name: variable.value for variable in self._variables() if variable.value is not None}

    def write_counts(self) -> dict[str, int]:
        """How often each variable has been written, by name."""
        return {variable.name: variable.writes for variable in self._variables()}

    def _variables(self) -> list[Variable]:
        return [item for item in self._resources.values() if isinstance(item, Variable)]
