"""Expressions of ops. In a pattern their leaves are variables; in a replacement, values and numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from xdsl.ir import SSAValue
from xdsl.traits import OpTrait

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.op_traits import ops_with_trait
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.signatures import Layout
from tfg_dialect.ir.verifier.malformed import tolerated_attributes

__all__ = [
    "Many",
    "Op",
    "Operators",
    "Term",
    "Variable",
    "any_op",
    "const",
    "leaves_of",
    "like",
    "many",
    "names_in",
    "op",
    "parts_of",
    "var",
]


class Operators:
    """Python's arithmetic and ordering on terms, variables and values: `x * 2` is `Mul(x, 2)`."""

    __array_ufunc__ = None
    """Makes NumPy leave `array * x` to `x`."""

    def __add__(self, other: Any) -> Term:
        return _Operation(("AddV2", "Add"), (self, other), {})

    def __radd__(self, other: Any) -> Term:
        return _Operation(("AddV2", "Add"), (other, self), {})

    def __sub__(self, other: Any) -> Term:
        return _operation("Sub", self, other)

    def __rsub__(self, other: Any) -> Term:
        return _operation("Sub", other, self)

    def __mul__(self, other: Any) -> Term:
        return _operation("Mul", self, other)

    def __rmul__(self, other: Any) -> Term:
        return _operation("Mul", other, self)

    def __truediv__(self, other: Any) -> Term:
        return _operation("RealDiv", self, other)

    def __rtruediv__(self, other: Any) -> Term:
        return _operation("RealDiv", other, self)

    def __floordiv__(self, other: Any) -> Term:
        return _operation("FloorDiv", self, other)

    def __rfloordiv__(self, other: Any) -> Term:
        return _operation("FloorDiv", other, self)

    def __mod__(self, other: Any) -> Term:
        return _operation("FloorMod", self, other)

    def __rmod__(self, other: Any) -> Term:
        return _operation("FloorMod", other, self)

    def __pow__(self, other: Any) -> Term:
        return _operation("Pow", self, other)

    def __rpow__(self, other: Any) -> Term:
        return _operation("Pow", other, self)

    def __matmul__(self, other: Any) -> Term:
        return _operation("MatMul", self, other)

    def __rmatmul__(self, other: Any) -> Term:
        return _operation("MatMul", other, self)

    def __neg__(self) -> Term:
        return _operation("Neg", self)

    def __abs__(self) -> Term:
        return _operation("Abs", self)

    def __lt__(self, other: Any) -> Term:
        return _operation("Less", self, other)

    def __le__(self, other: Any) -> Term:
        return _operation("LessEqual", self, other)

    def __gt__(self, other: Any) -> Term:
        return _operation("Greater", self, other)

    def __ge__(self, other: Any) -> Term:
        return _operation("GreaterEqual", self, other)


@dataclass(frozen=True)
class Variable(Operators):
    name: str
    is_constant: bool = False

    def __repr__(self) -> str:
        return self.name


def var(name: str) -> Variable:
    """Matches any value, or any value of an attribute, and gives it to the rule's parameter `name`.

    Used twice, it must match the same twice.
    """
    return Variable(name)


def const(name: str) -> Variable:
    """Matches a constant, and gives its elements as an array to the rule's parameter `name`."""
    return Variable(name, is_constant=True)


@dataclass(frozen=True, eq=False, repr=False)
class Term(Operators):
    """One output of a node. Make one by calling an op.

    Args:
        op_types: The op, or in a pattern those that it may be.
        operands: Terms, variables or values. A number stands for a constant with that value throughout.
        attrs: The attributes, as Python values or variables.
        output: The name of an output and a position in it. Without a name, a position among all outputs.
        label: What `named` has set.
        is_exclusive: What `exclusive` has set.
        is_optional: What `optional` has set.
        op_label: What the op's `named` has set.
        origin: Is the same for the terms that those methods make of one another, which stand for one node.
    """

    op_types: tuple[str, ...]
    operands: tuple[Any, ...]
    attrs: Mapping[str, Any]
    output: tuple[str, int] | None = None
    label: str = ""
    is_exclusive: bool = False
    is_optional: bool = False
    op_label: str = ""
    origin: object = field(default_factory=object)

    def result(self, name: str | int, position: int = 0) -> Term:
        """Another output than the first: the one at `position` in the list `name`, or the one of that number."""
        return replace(self, output=(name, position) if isinstance(name, str) else ("", name))

    def named(self, label: str) -> Term:
        """In a pattern, gives the node itself to the rule's parameter `label`."""
        return replace(self, label=label)

    def exclusive(self) -> Term:
        """In a pattern, matches only a node that nothing outside the match uses, so that it goes with the rewrite."""
        return replace(self, is_exclusive=True)

    def optional(self) -> Term:
        """In a pattern, matches this node or, where there is none, what its first operand matches."""
        return replace(self, is_optional=True)

    def port(self, layout: Layout, output_count: int) -> int | None:
        """The number of the output that it names, in a node with this `layout` and `output_count`, or None."""
        name, position = self.output or ("", 0)
        ports = layout.output_indices.get(name, []) if name else range(output_count)
        return ports[position] if -len(ports) <= position < len(ports) else None

    def takes_any_attributes(self, is_seen: bool) -> bool:
        """Whether the rule can look at the node's attributes. `is_seen` says that it can through `match`."""
        return bool(is_seen or self.label or self.op_label)

    @property
    def op_to_build(self) -> str | None:
        """The op of a replacement's node. None if the term offers a choice."""
        return self.op_types[0] if len(self.op_types) == 1 else None

    def __repr__(self) -> str:
        name = self.op_label or self.op_to_build or "|".join(self.op_types)
        arguments = [*map(_brief, self.operands), *(f"{k}={_brief(v)}" for k, v in self.attrs.items())]
        output = f".result({self.output[0] or self.output[1]!r})" if self.output else ""
        return f"{name}({', '.join(arguments)}){output}{'.optional()' if self.is_optional else ''}"


def _brief(part: Any) -> str:
    if isinstance(part, SSAValue):
        return "<value>"
    return f"<array of shape {list(part.shape)}>" if getattr(part, "ndim", 0) else repr(part)


class _Operation(Term):
    """What an operator makes. `+` matches both of TensorFlow's ops for a sum, and builds the newer."""

    @property
    def op_to_build(self) -> str | None:
        return self.op_types[0]

    def __bool__(self) -> bool:
        raise TypeError(f"{self!r} is a node, not a condition; to read a constant, match it with const(name)")


def _operation(op_type: str, *operands: Any) -> Term:
    return _Operation((op_type,), operands, {})


@dataclass(frozen=True, eq=False, repr=False)
class Many:
    """What `many` makes."""

    item: Term | Variable
    same: frozenset[str]
    at_least: int

    def __repr__(self) -> str:
        return f"many({self.item!r})"


def many(item: Term | Variable | str, *, same: Variable | Iterable[Variable] = (), at_least: int = 1) -> Many:
    """Matches any number of a list's items, or as a whole pattern, all the nodes that share a value.

    Args:
        item: What each must match. A name stands for `var(name)`. The rule's parameters get a list for
            each of its variables and labels.
        same: The variables that must be the same for all items, and so are no lists. Those that the
            pattern also uses outside of a list are the same anyway, and so is a named op.
        at_least: The fewest items.
    """
    shared = [same] if isinstance(same, Variable) else same
    return Many(var(item) if isinstance(item, str) else item, frozenset(v.name for v in shared), at_least)


def parts_of(expression: Any, *, into_lists: bool = True) -> Iterator[Any]:
    """An expression and all below it, from left to right. A term that is used twice is entered once."""
    pending, seen = [expression], set[Term]()
    while pending:
        part = pending.pop()
        if isinstance(part, Term):
            if part in seen:
                continue
            seen.add(part)
            pending += reversed(part.operands)
        elif isinstance(part, list | tuple):
            pending += reversed(part)
        elif isinstance(part, Many) and into_lists:
            pending.append(part.item)
        yield part


def leaves_of(expression: Any) -> Iterator[Any]:
    """What an expression has at its ends, through ops and lists."""
    return (part for part in parts_of(expression) if not isinstance(part, Term | list | tuple))


def names_in(pattern: Any, *, into_lists: bool = True) -> set[str]:
    """The names of a pattern's variables and labels."""
    names: set[str] = set()
    for part in parts_of(pattern, into_lists=into_lists):
        if isinstance(part, Variable):
            names.add(part.name)
        elif isinstance(part, Term):
            names |= {part.label, part.op_label}
            names |= {value.name for value in part.attrs.values() if isinstance(value, Variable)}
    return names - {""}


@dataclass(frozen=True, repr=False)
class Op:
    """An op, or in a pattern a choice of ops. Calling it with inputs and attributes gives a `Term`.

    Args:
        op_types: Their names.
        attrs: The attributes that each of its nodes gets.
        label: What `named` has set.
    """

    op_types: tuple[str, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict, hash=False)
    label: str = ""

    def __call__(self, *operands: Any, **attrs: Any) -> Term:
        return Term(self.op_types, operands, {**self.attrs, **attrs}, op_label=self.label)

    def __or__(self, other: Op) -> Op:
        return Op(self.op_types + other.op_types)

    def named(self, label: str) -> Self:
        """In a pattern, each use matches the same op with the same attributes, whichever those are.

        The rule's parameter `label` gets an `Op` that builds more nodes like them.
        """
        return replace(self, label=label)

    def __repr__(self) -> str:
        return " | ".join(f"op.{name}" if name.isidentifier() else f"op[{name!r}]" for name in self.op_types)


def any_op(trait: type[OpTrait]) -> Op:
    """The choice of all the ops that have `trait` by now, such as `tfg_dialect.traits.Elementwise`."""
    return Op(tuple(ops_with_trait(trait)))


def like(node: NodeOp) -> Op:
    """The op of `node` with its attributes, except the types and lengths that new inputs will settle."""
    if not isinstance(node, NodeOp):
        raise TypeError("like() takes a node; give the pattern's term a label with .named()")
    if (signature := node.signature) is None:
        return Op((node.op_type,))
    names = signature.attrs.keys() - signature.input_attrs - set(tolerated_attributes(node))
    stated = {name: node.attribute(name) for name in signature.attrs if name in names}
    unusual = {k: v for k, v in stated.items() if v is not None and v != signature.defaults.get(k)}
    # A tensor stays an attribute, since an array cannot be compared with `==`.
    kinds = {name: signature.attrs[name].kind for name in unusual}
    return Op((node.op_type,), {k: v if "tensor" in kinds[k] else to_python(v) for k, v in unusual.items()})


class _Ops:
    """`op.Neg(x)`, `op["Addons>Gelu"](x)`, and in a pattern `(op.Add | op.AddV2)(x, y)`."""

    def __getitem__(self, op_type: str) -> Op:
        return Op((op_type,))

    def __getattr__(self, op_type: str) -> Op:
        if op_type.startswith("__"):
            raise AttributeError(op_type)
        return self[op_type]

    def __repr__(self) -> str:
        return "op"


op = _Ops()
