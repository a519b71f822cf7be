"""The commands' quicker way of defining dataclasses gives classes that behave as usual."""

import dataclasses

import pytest

from tfg_dialect.tools.shared_dataclass_code import share_dataclass_code


def test_a_frozen_class_compares_prints_and_refuses_changes(monkeypatch):
    monkeypatch.setattr(dataclasses, "exec", exec, raising=False)
    share_dataclass_code()
    first, second = (dataclasses.make_dataclass(name, ["x", "y"], frozen=True) for name in "AB")
    assert (repr(first(1, 2)), repr(second(1, [3]))) == ("A(x=1, y=2)", "B(x=1, y=[3])")
    assert first(1, 2) == first(1, 2) != second(1, 2) and len({first(1, 2), first(1, 2)}) == 1
    with pytest.raises(dataclasses.FrozenInstanceError, match="'x'"):
        second(1, 2).x = 3
    with pytest.raises(dataclasses.FrozenInstanceError, match="'y'"):
        del first(1, 2).y
