# shellcheck shell=bash
# What the package tests share: a scratch folder, and a user's copy of Larder to put in it.
set -euo pipefail
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The whole tree, as a download has it, so that a tool which compiles too much is caught.
copy_larder_to() {
  mkdir -p "$1"
  tar -C "$checkout" --exclude='./build*' --exclude=./.git --exclude=./.cache --exclude=./larder-demo -c . | tar -C "$1" -x
}

fail() {
  echo "$1" >&2
  exit 1
}
