#!/usr/bin/env bash
# Installs a build, moves the installation, and uses it as a user's project would.
# Usage: install_test.sh BUILD_FOLDER [options for configuring that project]
set -euo pipefail
example=$(dirname "$0")/example
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$1" --prefix "$scratch/first" >/dev/null
prefix="$scratch/moved here"
mv "$scratch/first" "$prefix"

cmake -S "$example" -B "$scratch/build" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" "${@:2}"
cmake --build "$scratch/build" --target compare_chips
"$scratch/build/compare_chips" | grep '^910b3 .* us$'

TIKSIM_CACHE=$scratch/cache "$prefix/bin/tiksim" run "$example/scale.cpp" --json |
  grep '"verified": true'
grep -rqF "$prefix/include/tiksim/tik.hpp" "$scratch/cache" --include='*.files'

TIKSIM_CACHE=$scratch/cache "$prefix/bin/tiksim" run \
  "$prefix/share/doc/tiksim/kernels/tutorial/axpy.asc" --json | grep '"program_status": 0'
test -s "$(echo "$prefix"/lib*/tiksim/prelude.h.gch)"

# The manual's pytest file, against the installed package alone.
page=$prefix/share/doc/tiksim/docs/python.md
mkdir "$scratch/project"
cd "$scratch/project"
awk '/^```/ { file = file ? "" : $2; next } file { print >file }' "$page"
TIKSIM_CACHE=$scratch/cache PYTHONPATH=$prefix/lib/python3/dist-packages \
  "${TIKSIM_PYTHON:-python3}" -m pytest -q
