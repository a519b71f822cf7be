"""A lowered module as the text that other compilers read, and the saved values of its arguments."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp
from xdsl.ir import Operation
from xdsl.printer import Printer

from tfg_dialect.errors import TfgError, some_of
from tfg_dialect.forms.checked_form import INITIAL_VALUE, lowered_main, parameter_attributes
from tfg_dialect.ir.attributes import text_of
from tfg_dialect.ir.foreign import foreign_name
from tfg_dialect.ir.stock_attributes import adopt_attribute
from tfg_dialect.ir.tensor import Array, TensorAttr
from tfg_dialect.stablehlo.constant_text import hexadecimal

__all__ = ["argument_values", "module_pieces"]

_DIALECTS = frozenset({"stablehlo", "func"})


class _Printer(Printer):
    """Leaves large constants as arrays among its `pieces`, so that their text never has to be held whole."""

    def __init__(self) -> None:
        self.pieces: list[str | Array] = []
        super().__init__(stream=self)  # pyright: ignore[reportArgumentType]

    def write(self, text: str) -> None:
        self.pieces.append(text)

    def print_hexadecimal(self, array: Array) -> None:
        self.pieces.append(array)


def _main(module: ModuleOp) -> Operation:
    if (main := lowered_main(module)) is None:
        raise TfgError("the module is not lowered to StableHLO; run tfg-lower-to-stablehlo")
    return main


def module_pieces(module: ModuleOp) -> Iterator[bytes]:
    """The text in pieces, which are made as they are asked for. Any error is raised at once."""
    names = {foreign_name(op) for op in module.walk() if op is not module}
    if others := sorted(name for name in names if name.partition(".")[0] not in _DIALECTS):
        raise TfgError(f"the module holds ops that are not StableHLO's: {some_of(others)}")
    printer = _Printer()
    with _without_saved_values(_main(module)):
        printer.print_string("module ")
        printer.print_region(module.body)
    return _encoded([*printer.pieces, "\n"])


@contextmanager
def _without_saved_values(main: Operation) -> Iterator[None]:
    before, (arguments, _) = dict(main.properties), parameter_attributes(main)
    if arguments:
        kept = ({key: a for key, a in attributes.items() if key != INITIAL_VALUE} for attributes in arguments)
        main.properties["arg_attrs"] = ArrayAttr(map(DictionaryAttr, kept))
    try:
        yield
    finally:
        main.properties = before


def _encoded(pieces: list[str | Array]) -> Iterator[bytes]:
    texts: list[str] = []
    for piece in pieces:
        if isinstance(piece, str):
            texts.append(piece)
        else:
            yield "".join(texts).encode()
            texts.clear()
            yield from hexadecimal(piece)
    yield "".join(texts).encode()


def argument_values(module: ModuleOp) -> dict[str, Array]:
    """The weights and the saved variables, by the names of their arguments and in their order."""
    values: dict[str, Array] = {}
    for attributes in parameter_attributes(_main(module))[0]:
        if INITIAL_VALUE in attributes and isinstance(
            value := adopt_attribute(attributes[INITIAL_VALUE]), TensorAttr
        ):
            values[text_of(attributes.get("tfg.name"))] = value.numpy()
    return values
