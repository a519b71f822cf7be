#!/usr/bin/env bash
# Installs a wheel of this tree into a new environment, and prints the tables of docs/performance.md.
# Usage: benchmarks/run.sh MODELS REFERENCE [round_trip] [freeze] [scaling] [interpreter] [stablehlo]
# The last needs the zoo's folder in TFG_ZOO.
set -euo pipefail
models=$(realpath "$1") reference=$(realpath "$2")
zoo=${TFG_ZOO:+$(realpath "$TFG_ZOO")}
shift 2
[ $# -gt 0 ] || set -- round_trip freeze scaling interpreter ${zoo:+stablehlo}
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPYCACHEPREFIX PYTHONPATH
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install -q build
"$scratch/venv/bin/python" -m build -qq --outdir "$scratch/dist" .. >/dev/null
"$scratch/venv/bin/pip" install -q "$scratch"/dist/*.whl
for name in "$@"; do
  options=(--models "$models" --reference "$reference")
  [ "$name" != scaling ] || options=()
  [ "$name" != stablehlo ] || options=(--zoo "${zoo:?set TFG_ZOO}" --reference "$reference")
  printf '\n## %s\n\n' "$name"
  "$scratch/venv/bin/python" -B "$name.py" "${options[@]}"
done
