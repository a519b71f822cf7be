"""TensorFlow's graphs as an xDSL dialect. `__init__.pyi` lists the public API; see docs/api.md."""

import importlib
import sys

import lazy_loader

# Each name is loaded on first use: most programs need neither the kernels nor the gradients.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name in __all__:
        importlib.import_module(f"{__name__}.dialect")  # It gives the ops their text and their verifier.
    return _load(name)


if "IPython" in sys.modules:
    from tfg_dialect.notebook import register_display

    register_display()
