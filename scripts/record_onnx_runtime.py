"""Records which element types the CPU kernels of the installed ONNX Runtime take."""

import json
from collections import defaultdict
from pathlib import Path

import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

TARGET = Path(__file__).parents[1] / "exporters/onnx/runtime_kernels.json"
FIRST_OPSET = 14
RARE = "float8", "float4", "int4", "int2"


def kernels() -> dict[str, list[object]]:
    """For each op, the first and last opset of its kernels, and their types by the name of the constraint."""
    found = defaultdict(lambda: defaultdict(lambda: defaultdict(set)))
    for kernel in get_all_opkernel_def():
        first, last = kernel.version_range
        if kernel.provider == "CPUExecutionProvider" and not kernel.domain and last >= FIRST_OPSET:
            for constraint, types in kernel.type_constraints.items():
                names = {name[7:-1] for name in types if name.startswith("tensor(")}
                usual = {name for name in names if not any(part in name for part in RARE)}
                found[kernel.op_name][first, min(last, 99)][constraint] |= usual
    return {
        op: [
            [*opsets, {key: " ".join(sorted(names)) for key, names in sorted(types.items()) if names}]
            for opsets, types in sorted(versions.items())
        ]
        for op, versions in sorted(found.items())
    }


if __name__ == "__main__":
    entries = {"version": onnxruntime.__version__, **kernels()}
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n")
