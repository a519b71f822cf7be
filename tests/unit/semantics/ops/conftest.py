import pytest

from tfg_dialect.semantics.ops.core.record_table import temporary_registrations


@pytest.fixture(autouse=True)
def registrations():
    """What a test registers does not outlive it."""
    with temporary_registrations():
        yield
