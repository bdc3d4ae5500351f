#!/usr/bin/env bash
# Benchmarks release builds of Tregua and of Serbero, which it installs on first use, in turn on the
# same work. Its arguments go to `tregua bench`.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh >&2
serbero=$(scripts/install-peer.sh serbero@0.2.5)/serbero

cargo run --locked --release --bin tregua -- bench "$@" -- "$serbero"
