#!/usr/bin/env bash
# Runs tests with the oldest protobuf, NumPy and ml_dtypes that pyproject.toml allows. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mapfile -t oldest < <(sed -nE 's/^ +"(protobuf|numpy|ml_dtypes)>=([0-9.]+),.*/\1==\2/p' pyproject.toml)
((${#oldest[@]} == 3))
# They come before the newer ones of the Python on the path, which has tfg-opt and pytest.
python -m pip install -q --no-deps --target "$scratch" "${oldest[@]}"
# JAX needs newer ones, so it must seem not to be installed. So does onnx, which only its own tests import.
echo 'raise ModuleNotFoundError("No module named jax")' >"$scratch/jax.py"
PYTHONPATH=$scratch python -m pytest -n 2 -q "$@"
