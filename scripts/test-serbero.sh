#!/usr/bin/env bash
# Tests the switch from the real Serbero, which it installs on first use.
# SERBERO_FIXTURE names a new file in which to keep the database that Serbero leaves.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
SERBERO_BIN=$(scripts/install-peer.sh --debug serbero@0.2.5)/serbero
export SERBERO_BIN

cargo test --locked -p tregua --test serbero -- "$@"
