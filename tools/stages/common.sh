# shellcheck shell=bash
# What the stages of tools/check share. They run from the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

build=$PWD/build-check
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# With the default of 256 MB, a sixth of the tests' time goes to faulting in fresh pages.
export ASAN_OPTIONS=${ASAN_OPTIONS:-quarantine_size_mb=16}

# The project's files that pass the given tests of find(1).
project_files() {
  find . \( -path ./.git -o -path ./.cache -o -path './build*' \) -prune -o -type f \( "$@" \) -printf '%P\n' | sort
}

cpp_files() { project_files -name '*.cpp' -o -name '*.hpp' -o -name '*.h' -o -name '*.ino'; }
c_files() { project_files -name '*.c'; }

# Parsing Catch2, nlohmann/json and the standard library costs more than most of our files do, for the compiler and
# clang-tidy alike. A unity build pays that once for many files.
configure() {
  cmake -S . -B "$build" -G Ninja --log-level=WARNING \
    -DCMAKE_CXX_COMPILER=g++ -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-Og -g1 -D_GLIBCXX_ASSERTIONS' \
    -DCMAKE_C_COMPILER=gcc -DCMAKE_C_FLAGS='-Og -g1' \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=72 -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=gold \
    -DLARDER_TESTS=ON -DLARDER_WERROR=ON -DLARDER_SANITIZE=address,undefined
}
