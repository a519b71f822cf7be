#!/usr/bin/env bash
# Installs the last commit from a wheel and from a git URL, and runs the README's example and the tutorial from another folder.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone -q "$root" source
python3 -m pip wheel -q --no-deps --wheel-dir dist ./source
cp -r source/examples source/docs/tutorial.md source/tests/support/manual.py .
example=$(grep -m1 -o 'tfg-opt examples/.*' source/README.md)
rm -rf source

for origin in dist/*.whl "git+file://$root"; do
  python3 -m venv --clear venv
  venv/bin/pip install -q --no-compile "$origin"
  result=$(PATH=$PWD/venv/bin:$PATH bash -ec "$example")
  [[ $(grep -c '= MatMul' <<<"$result") == 1 && $result != *L2Loss* ]] || { echo "$result"; exit 1; }
  # Every module is in the wheel, and none needs TensorFlow.
  git -C "$root" ls-files '*.py' | grep -Ev '^(tests|scripts|benchmarks|examples)/' |
    sed -E 's,^(tfg_dialect/)?,import tfg_dialect.,; s,(/|\.)__init__\.py$,,; s,\.py$,,; s,/,.,g' | venv/bin/python -
  # So is every stub.
  git -C "$root" ls-files '*.pyi' | sed 's,^tfg_dialect/,,' | (cd venv/lib/*/site-packages/tfg_dialect && xargs ls >/dev/null)
  if [[ $origin == *.whl ]]; then
    venv/bin/pip install -q --no-compile "${origin}[html]" lit filecheck
    mkdir tutorial
    (cd tutorial && PATH=$scratch/venv/bin:$PATH python ../manual.py ../tutorial.md)
  fi
  echo "$origin: ok"
done
