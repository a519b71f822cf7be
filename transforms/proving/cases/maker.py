"""Builds a case for a pattern from its leaves up. Each node is drawn again until its kernel accepts it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.names import NameScope, valid_node_name
from tfg_dialect.transforms.proving.cases.allowed import DTYPES, MAX_ELEMENTS, NoCase, runnable_ops
from tfg_dialect.transforms.proving.cases.case import ROOT, Case, CaseStep, Leaf, LeafKind
from tfg_dialect.transforms.proving.cases.choices import Choices, Place
from tfg_dialect.transforms.proving.cases.draft import Draft, Slot, Wanted
from tfg_dialect.transforms.proving.cases.hints import Hints
from tfg_dialect.transforms.proving.cases.shapes import Picker, index_value, operand_shape, shape_of_rank
from tfg_dialect.transforms.proving.cases.values import constant_value, filled_with, harmless_value
from tfg_dialect.transforms.rules.patterns import Pattern
from tfg_dialect.transforms.rules.rule import Rule
from tfg_dialect.transforms.rules.terms import Many, Term, Variable, leaves_of, names_in, parts_of

__all__ = ["make_case"]

_TRIES_PER_NODE, _MAX_ITEMS = 24, 17


def make_case(rule: Rule, pattern: Pattern, hints: Hints, choices: Choices) -> Case:
    """Raises `NoCase` if these choices lead to none."""
    return _Maker(rule, pattern, hints, choices).case()


class _Piece(NamedTuple):
    """A piece of the pattern at one place in the case."""

    pattern: Any
    place: Place
    items: tuple[tuple[Many, int], ...] = ()
    """The lists that it is in, with the number of the item."""


class _Maker:
    def __init__(self, rule: Rule, pattern: Pattern, hints: Hints, choices: Choices) -> None:
        self._rule, self._pattern, self._hints, self._choices = rule, pattern, hints, choices
        self._leaves: list[Leaf] = []
        self._steps: list[CaseStep] = []
        self._bound: dict[object, Any] = {}
        """What each variable, named op and shared term has become."""
        self._values: dict[TensorId, Any] = {}
        optional = sum(isinstance(part, Term) and part.is_optional for part in parts_of(pattern.roots))
        self._presence = (*[False] * optional, True)
        """A new case has about one optional node, since many would hardly ever fit together."""
        usual = [dtype for dtype in DTYPES if dtype in rule.claim.dtypes.get("", DTYPES)]
        self._dtype = choices.pick((), "type", usual or DTYPES, choices.prefer_first(usual, 0.4))

    def case(self) -> Case:
        roots = [*self._expanded(_Piece(None, ("roots",)), self._pattern.roots)]
        outputs = [
            self._term(root, Wanted(), is_root=True, is_first=not index) for index, root in enumerate(roots)
        ]
        decisions = dict(self._choices.decisions())
        return Case(self._pattern, tuple(self._leaves), tuple(self._steps), tuple(outputs), decisions)

    def _expanded(self, parent: _Piece, patterns: Sequence[Any]) -> Iterator[_Piece]:
        """Decides on the length of each list, and on each optional node."""
        for index, pattern in enumerate(patterns):
            place = (*parent.place, index)
            parts = [_Piece(pattern, place, parent.items)]
            if isinstance(pattern, Many):
                count = self._item_count(pattern, place, is_root=parent.pattern is None)
                parts = [
                    _Piece(pattern.item, (*place, n), (*parent.items, (pattern, n))) for n in range(count)
                ]
            for part in parts:
                while isinstance(part.pattern, Term) and part.pattern.is_optional:
                    if self._choices.pick((*part.place, "form"), "is there", (False, True), self._presence):
                        break
                    part = part._replace(pattern=part.pattern.operands[0], place=(*part.place, 0))
                yield part

    def _item_count(self, many: Many, place: Place, is_root: bool) -> int:
        """Mostly up to three, at times up to six, or a number of the rule's, or one more."""
        usual = [*range(max(many.at_least, is_root), max(many.at_least, 2) + 2)]
        hinted = {n + step for n in self._hints.integers for step in (0, 1)}
        longer = sorted(count for count in {4, 5, 6, *hinted} if usual[-1] < count <= _MAX_ITEMS)
        return self._choices.pick((*place, "form"), "items", [*usual * 3, *longer])

    def _key(self, part: _Piece, name: str) -> object:
        """A variable stands for one thing in each item of a list, unless the items share it."""
        return name, *(n for many, n in part.items if name in self._pattern.item_names[many])

    def _term_key(self, part: _Piece) -> object:
        """A term below the items of a list is made once if they share all its variables."""
        term, own = part.pattern, self._pattern.item_names
        return term.origin, *(n for many, n in part.items if many.item is term or own[many] & names_in(term))

    def _term(self, part: _Piece, wanted: Wanted, is_root: bool = False, is_first: bool = False) -> TensorId:
        term: Term = part.pattern
        key = self._term_key(part)
        if key not in self._bound:
            self._bound[key] = self._step(part, wanted, is_root, ROOT if is_first else "")
        step, draft = self._bound[key]
        if (port := draft.port(term)) is None:
            raise NoCase(f"{step.op_type} lacks the output that the pattern names")
        return TensorId(step.name, port)

    def _step(self, part: _Piece, wanted: Wanted, is_root: bool, name: str) -> tuple[CaseStep, Draft]:
        term, place, choices = part.pattern, part.place, self._choices
        operands = [*self._expanded(part, term.operands)]
        op_type, settings = self._bound.get(("op", term.op_label)) or (
            choices.pick((*place, "form"), "op", runnable_ops(term.op_types, len(operands))),
            None,
        )
        is_seen = term.takes_any_attributes(is_root and self._rule.sees_roots)
        start = Draft(
            op_type, len(operands), term, wanted, Picker(choices, place, "", self._hints), self._dtype
        )
        if (
            self._rule.commute
            and start.commutes
            and choices.pick((*place, "form"), "swapped", (False, False, True))
        ):
            operands.reverse()
        start.attrs |= settings or {}
        for index in start.order():
            if isinstance(operands[index].pattern, Term):
                needs = start.wanted_by(index, self._shapes(start, wanted))
                start.connect(index, tensor := self._term(operands[index], needs), self._values[tensor])

        problem, leaf_count, bound = "", len(self._leaves), dict(self._bound)
        for attempt in range(_TRIES_PER_NODE):
            draft = start.copy()
            try:
                self._complete(draft, part, operands, is_seen and settings is None)
                step = draft.run(name or self._fresh_name(term.label or op_type))
            except (TfgError, ValueError) as error:
                problem = str(error)
                blamed = {name for name in draft.attrs.keys() - start.attrs.keys() if f"'{name}'" in problem}
                choices.retry(place, 1 if blamed else 0.3 + attempt / 6, blamed if attempt % 8 < 7 else ())
                self._leaves[leaf_count:], self._bound = [], dict(bound)
                continue
            self._steps.append(step)
            self._values |= {TensorId(step.name, port): value for port, value in enumerate(step.outputs)}
            if term.op_label:
                self._bound["op", term.op_label] = op_type, draft.settings()
            return step, draft
        raise NoCase(problem)

    def _complete(self, draft: Draft, part: _Piece, operands: Sequence[_Piece], varies: bool) -> None:
        """Adds the leaves and the attributes. `varies` says whether attributes may leave their defaults."""

        def turn(index: int) -> tuple[bool, ...]:
            """Each operand is drawn to fit those before it."""
            pattern = operands[index].pattern
            is_constant = not isinstance(pattern, Variable) or pattern.is_constant
            return (
                self._leaf_key(operands[index]) not in self._bound,
                draft.slots[index].is_index,
                is_constant,
            )

        for index in sorted((index for index, tensor in enumerate(draft.inputs) if tensor is None), key=turn):
            tensor = self._leaf(operands[index], draft, index)
            draft.connect(index, tensor, self._values[tensor])
        variables = {name: v.name for name, v in part.pattern.attrs.items() if isinstance(v, Variable)}
        keys = {name: self._key(part, variable) for name, variable in variables.items()}
        draft.attrs |= {name: self._bound[key] for name, key in keys.items() if key in self._bound}
        draft.add_attributes(self._shapes(draft, draft.wanted), None if varies else variables)
        self._bound |= {key: draft.attrs[name] for name, key in keys.items() if name in draft.attrs}

    def _leaf_key(self, part: _Piece) -> object:
        name = part.pattern.name if isinstance(part.pattern, Variable) else None
        return name and self._key(part, name)

    def _shapes(self, draft: Draft, wanted: Wanted) -> list[tuple[int, ...]]:
        """Those that a new operand may have to fit. The node's first data operand is the likeliest."""
        own = [
            self._values[t]
            for t, slot in zip(draft.inputs, draft.slots, strict=True)
            if t and not slot.is_index
        ]
        return [
            *wanted.neighbors[-2:],
            *(value.shape for value in own[::-1] if isinstance(value, np.ndarray)),
        ]

    def _leaf(self, part: _Piece, draft: Draft, index: int) -> TensorId:
        if (key := self._leaf_key(part)) in self._bound:
            return self._bound[key]
        pick, pattern, slot = draft.picker(str(index)), part.pattern, draft.slots[index]
        dtype, shapes = draft.dtype_of(index), self._shapes(draft, draft.wanted)
        if not isinstance(pattern, Variable):
            kind = LeafKind.INDEX if slot.is_index else LeafKind.LITERAL
            if isinstance(pattern, list | tuple):
                elements = [filled_with(number, dtype, ()) for number in leaves_of(pattern)]
                return self._add(
                    Leaf("numbers", np.array(elements, dtype.numpy).reshape(np.shape(pattern)), kind, True)
                )
            shape = _index(pick, shapes, dtype, slot.ranks).shape if slot.is_index else _shape(pick, shapes)
            return self._add(Leaf("number", filled_with(pattern, dtype, shape), kind, True))
        leaf = self._variable(pattern, pick, slot, dtype, shapes, self._first_items_shape(part))
        self._bound[key] = leaf if isinstance(leaf, TensorId) else self._add(leaf)
        return self._bound[key]

    def _first_items_shape(self, part: _Piece) -> tuple[int, ...] | None:
        """In most lists each variable has one shape in all items, or a long list would hardly ever be valid."""
        if not part.items or not self._choices.pick((), "are items alike", (True, True, False)):
            return None
        first = part._replace(items=tuple((many, 0) for many, _ in part.items))
        tensor = self._bound.get(self._leaf_key(first))
        return None if tensor is None else self._values[tensor].shape

    def _variable(
        self,
        variable: Variable,
        pick: Picker,
        slot: Slot,
        dtype: DType,
        shapes: list[tuple[int, ...]],
        shape: tuple[int, ...] | None,
    ) -> Leaf | TensorId:
        kind = LeafKind.INDEX if slot.is_index else LeafKind.DATA
        sources = ("constant", "input", "repeated") if slot.is_index else ("input", "constant", "repeated")
        source = (
            "constant" if variable.is_constant else pick("source", sources, 0.5, (*sources[:1] * 3, *sources))
        )
        alike = [leaf for leaf in self._leaves if leaf.dtype is dtype and leaf.kind is kind]
        if source == "repeated" and alike:
            return TensorId(alike[-1].name, 0)
        # A rule often wants two constants to agree, such as the block shapes of an op and of its inverse.
        earlier = [leaf.value for leaf in alike if not slot.ranks or leaf.value.ndim in slot.ranks]
        if slot.is_index and earlier and pick("is like another", (False, False, True)):
            value = earlier[pick("other", range(len(earlier)))]
            return Leaf(variable.name, value, kind, source != "input", value.shape)
        if slot.is_index:
            value = _index(pick, shapes, dtype, slot.ranks)
            return Leaf(variable.name, value, kind, source != "input", value.shape)
        shape = _shape(pick, shapes) if shape is None else shape
        if slot.ranks and len(shape) not in slot.ranks:
            shape = shape_of_rank(pick, shapes, slot.ranks[0])
        if source == "constant":
            earlier = [leaf.value for leaf in alike if leaf.is_constant]
            return Leaf(variable.name, constant_value(pick, dtype, shape, earlier), kind, True)
        return Leaf(variable.name, harmless_value(dtype, shape), kind, False, _stated(pick, shape))

    def _fresh_name(self, hint: str) -> str:
        taken = [ROOT, *(node.name for node in (*self._steps, *self._leaves))]
        return NameScope(taken).fresh(valid_node_name(hint))

    def _add(self, leaf: Leaf) -> TensorId:
        leaf = leaf._replace(name=self._fresh_name(leaf.name))
        self._leaves.append(leaf)
        self._values[TensorId(leaf.name, 0)] = leaf.value
        return TensorId(leaf.name, 0)


def _shape(pick: Picker, shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
    shape = operand_shape(pick, shapes)
    if math.prod(filter(None, shape)) > MAX_ELEMENTS:
        raise ValueError("an operand is too large")
    return shape


def _index(pick: Picker, shapes: list[tuple[int, ...]], dtype: DType, ranks: Sequence[int]) -> Any:
    value = np.asarray(index_value(pick, shapes, ranks), np.int64).astype(dtype.numpy)
    if not value.size and pick.is_typical:
        raise ValueError("a list of axes or sizes is empty")
    return value


def _stated(pick: Picker, shape: tuple[int, ...]) -> tuple[int | None, ...] | None:
    """What a Placeholder says of its shape."""
    known = pick("known sizes", ("all", "none", "some", "not the rank"), first=0.3)
    if known == "some":
        return tuple(size if pick(f"knows size {n}", (True, False)) else None for n, size in enumerate(shape))
    return {"all": shape, "none": (None,) * len(shape)}.get(known)
