"""Reads a value that a user typed, for a tensor of a known type."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from pathlib import Path

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, within
from tfg_dialect.file_kinds import refuse_other_file
from tfg_dialect.ir.tensor import Array

__all__ = ["read_value"]

_WORD = re.compile(r'("(?:\\.|[^"\\])*+")|[^\s,\[\]"]++')
_STRING_LIST = re.compile(r'\[[\[\s]*["\]]')
_BOOLEANS = {"false": "0", "true": "1"}


def read_value(text: str, dtype: DType) -> Array:
    """`text` is one value, a list in brackets, or `@file.npy`. Only rounding to a float may change a value."""
    if not (dtype.is_numeric or dtype == DType.STRING):
        raise TfgError(f"a {dtype} cannot be given as text")
    if text.startswith("@") and (dtype != DType.STRING or text.lower().endswith(".npy")):
        with within(text[1:]):
            return _converted(_load(Path(text[1:])), dtype)
    if dtype == DType.STRING:
        # `[CLS]` is one string. A list has quotes.
        words = _listed(text) if _STRING_LIST.match(text) else np.array(text, object)
        encoded = [word.encode(errors="surrogateescape") for word in words.flat]
        return np.array(encoded, object).reshape(words.shape)
    words = _listed(text) if text.startswith("[") else np.array(text, object)
    return np.array([_number(word, dtype) for word in words.flat], dtype.numpy).reshape(words.shape)


def _listed(text: str) -> Array:
    """The words of nested lists. They get quotes first, so that JSON's parser leaves them as they were typed."""
    try:
        words = np.array(json.loads(_WORD.sub(lambda word: word[1] or json.dumps(word[0]), text)), object)
        if all(isinstance(word, str) for word in words.flat):
            return words
    except (ValueError, RuntimeError):  # The latter if it is nested too deep.
        pass
    raise TfgError(f"'{text}' is not a list with rows of equal length, such as [[1, 2], [3, 4]]")


def _number(word: str, dtype: DType) -> Array:
    text = _BOOLEANS.get(word.lower(), word)
    try:
        if dtype.is_complex:
            given = complex(text)
        elif dtype.is_floating:
            given = float(text)
        else:
            given = Decimal(text)  # A float cannot hold every int64.
            if not -(2**63) <= given < 2**64 or given != int(given):
                raise ValueError
            given = int(given)
        value = _converted(np.array(given), dtype)
    except (ValueError, ArithmeticError, TfgError):
        raise TfgError(f"'{word}' is not a valid {dtype}") from None
    if np.isinf(value) and "inf" not in text.lower():
        raise TfgError(f"'{word}' is not a valid {dtype}")
    if value == 0 and re.match(r"[^eE]*[1-9]", text):
        raise TfgError(f"'{word}' is so small that it is 0 as a {dtype}")
    return value


def _load(path: Path) -> Array:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file)
    except OSError as error:
        raise TfgError(f"cannot read it: {error.strerror}") from None
    except MemoryError:
        raise
    except Exception:  # A damaged header raises whatever its parser does.
        refuse_other_file(path)
        raise TfgError("it is not a .npy file of numbers or strings") from None


def _converted(given: Array, dtype: DType) -> Array:
    kinds = "SU" if dtype == DType.STRING else "biufc" if dtype.is_complex else "biuf"
    if given.dtype.kind not in kinds:
        raise TfgError(f"it holds {given.dtype}, which cannot be converted to {dtype}")
    if dtype == DType.STRING:
        return given.astype(object)
    with np.errstate(all="ignore"):
        values = given.astype(dtype.numpy)
        is_rounded = dtype.is_inexact
        lost = np.isfinite(given) & ~np.isfinite(values) if is_rounded else values != given
    if lost.any():
        raise TfgError(f"it holds {given[lost][0]}, which cannot be represented as {dtype}")
    return values
