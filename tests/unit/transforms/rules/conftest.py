import pytest
from support.sketch import Sketch


@pytest.fixture
def g():
    return Sketch()
