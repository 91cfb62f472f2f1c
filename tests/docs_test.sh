#!/usr/bin/env bash
# Runs the tiksim commands of the README and the docs, each page in a folder of its own.
# Usage: docs_test.sh BIN_FOLDER [--slow]
#
# A fenced block that names a file, as in ```cpp scale.cpp, is saved under that name. A command's
# comment may say "exits N", "needs ..." (it is skipped) or "slow" (it runs only with --slow).
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
PATH=$(realpath "$1"):$PATH
export TIKSIM_CACHE=$scratch/cache

# Saves a page's files, and prints its commands, one on a line.
commands_of() {
  awk '
    /^```/ { file = fenced ? "" : $2; shell = !fenced && $0 == "```sh"; fenced = !fenced; next }
    file { print >file; next }
    fenced ? !shell : !/^    / { next }
    { sub(/^ +/, ""); command = command $0 }
    sub(/\\$/, "", command) { next }
    command ~ /^(tiksim |cp |[a-z]+=)/ { print command }
    { command = "" }' "$1"
}

ran=0 failed=0
for page in "$root"/README*.md "$root"/docs/*.md; do
  cd "$(mktemp -d -p "$scratch")"
  cp -r "$root/kernels" "$root/tests" .
  mapfile -t commands < <(commands_of "$page")
  for command in "${commands[@]}"; do
    [[ $command == *'# needs'* || ($command == *'# slow'* && ${2:-} != --slow) ]] && continue
    expected=0 status=0 ran=$((ran + 1))
    [[ $command =~ \#\ exits\ ([0-9]) ]] && expected=${BASH_REMATCH[1]}
    eval "$command" >"$scratch/output" 2>&1 || status=$?
    ((status == expected)) && continue
    echo "${page#"$root"/}: $command gives status $status"
    tail "$scratch/output"
    failed=$((failed + 1))
  done
done
echo "$ran commands, of which $failed failed"
((ran > 0 && failed == 0))
