"""A bound value is the one that was typed, or there is an error."""

import numpy as np
import pytest
from support.protos import message

import tfg_dialect as tfg


def bound(dtype, typed):
    dtype = f'attr {{ key: "dtype" value {{ type: DT_{dtype} }} }}'
    module = tfg.from_proto(message(f'node {{ name: "net/x" op: "Placeholder" {dtype} }}'))
    tfg.run_passes(module, f"tfg-bind{{net/x={typed}}}")
    return tfg.Interpreter(module).run({}, ["net/x"])["net/x"].tolist()


@pytest.mark.parametrize(
    "text", ["007", "1.10", "1e5", "-0", "True", "null", "[CLS]", "[1,2]", "@home", "größe", r"C:\new"]
)
def test_strings_stay_as_typed(text):
    assert bound("STRING", text) == text.encode()


@pytest.mark.parametrize(
    ("dtype", "typed", "wanted"),
    [
        ("STRING", "007,1.10", [b"007", b"1.10"]),
        ("STRING", '["a b", "007"]', [b"a b", b"007"]),
        ("STRING", '"a,b"', b"a,b"),
        ("BOOL", "False", False),
        ("BOOL", "1", True),
        ("BOOL", "[TRUE,false]", [True, False]),
        ("INT32", "1e3", 1000),
        ("INT32", "[[1, 2], [3, 4]]", [[1, 2], [3, 4]]),
        ("INT64", "9007199254740993,1.0", [2**53 + 1, 1]),
        ("UINT64", "18446744073709551615", 2**64 - 1),
        ("FLOAT", "-inf", -np.inf),
        ("DOUBLE", "-1e-3", -0.001),
        ("DOUBLE", "-2E1,1e+3", [-20, 1000]),
        ("COMPLEX64", "1+2j", 1 + 2j),
    ],
)
def test_values(dtype, typed, wanted):
    assert bound(dtype, typed) == wanted


@pytest.mark.parametrize(
    ("dtype", "typed", "cause"),
    [
        ("FLOAT", "1e50", "'1e50' is not a valid float32"),
        ("FLOAT", "[1,-1e50]", "'-1e50' is not a valid float32"),
        ("FLOAT", "1e-60", "it is 0 as a float32"),
        ("FLOAT", "one", "'one' is not a valid float32"),
        ("HALF", "70000", "is not a valid float16"),
        ("BFLOAT16", "1e39", "is not a valid bfloat16"),
        ("DOUBLE", "1e999", "is not a valid float64"),
        ("COMPLEX64", "1e50j", "is not a valid complex64"),
        ("INT8", "128", "is not a valid int8"),
        ("UINT8", "-1", "is not a valid uint8"),
        ("INT32", "1.5", "is not a valid int32"),
        ("INT32", "nan", "is not a valid int32"),
        ("INT64", "9223372036854775808", "is not a valid int64"),
        ("BOOL", "2", "is not a valid bool"),
        ("INT32", "[[1],[2,3]]", "rows of equal length"),
        ("RESOURCE", "1", "cannot be given as text"),
        ("FLOAT", r"@C:\new\x.npy", r"C:\\new\\x.npy: cannot read it"),
    ],
)
def test_values_that_would_change(dtype, typed, cause):
    with pytest.raises(tfg.TfgError, match=cause):
        bound(dtype, typed)


def test_files(tmp_path):
    np.save(path := tmp_path / "two words.npy", [1.0, 1e50])
    assert bound("DOUBLE", f'"@{path}"') == [1.0, 1e50]
    with pytest.raises(tfg.TfgError, match=r"it holds 1e\+50, which cannot be represented as float32"):
        bound("FLOAT", f'"@{path}"')
