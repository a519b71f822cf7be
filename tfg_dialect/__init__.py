"""TensorFlow's graphs as an xDSL dialect. `__init__.pyi` lists the public API; see docs/api.md."""

import sys

import lazy_loader

# Each name is loaded on first use: most programs need neither the kernels nor the gradients.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if "IPython" in sys.modules:
    from tfg_dialect.notebook import register_display

    register_display()
