#!/usr/bin/env bash
# Installs a wheel of this tree into a new environment, and prints the tables of docs/performance.md.
# Usage: benchmarks/run.sh MODELS REFERENCE [round_trip] [freeze] [large_weights] [scaling] [interpreter] [deployment] [stablehlo] [onnx_export] [onnx_coverage]
# The last four need the folders in TFG_ZOO, TFG_CLIENTS and TFG_CORPUS.
set -euo pipefail
models=$(realpath "$1") reference=$(realpath "$2")
zoo=${TFG_ZOO:+$(realpath "$TFG_ZOO")}
clients=${TFG_CLIENTS:+$(realpath "$TFG_CLIENTS")}
corpus=${TFG_CORPUS:+$(realpath "$TFG_CORPUS")}
shift 2
[ $# -gt 0 ] || set -- round_trip freeze large_weights scaling interpreter ${zoo:+deployment stablehlo ${clients:+onnx_export ${corpus:+onnx_coverage}}}
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPYCACHEPREFIX PYTHONPATH
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install -q build
"$scratch/venv/bin/python" -m build -qq --outdir "$scratch/dist" .. >/dev/null
"$scratch/venv/bin/pip" install -q "$(echo "$scratch"/dist/*.whl)[onnxruntime,ops]" filecheck lit # For the helpers of the tests.
for name in "$@"; do
  options=(--reference "$reference")
  case $name in
    large_weights) ;;
    scaling) options=() ;;
    deployment | stablehlo) options+=(--zoo "${zoo:?set TFG_ZOO}") ;;
    onnx_export) options+=(--zoo "${zoo:?set TFG_ZOO}" --clients "${clients:?set TFG_CLIENTS}") ;;
    onnx_coverage) options+=(--corpus "${corpus:?set TFG_CORPUS}" --clients "${clients:?set TFG_CLIENTS}") ;;
    *) options+=(--models "$models") ;;
  esac
  printf '\n## %s\n\n' "$name"
  "$scratch/venv/bin/python" -B "$name.py" "${options[@]}"
done
