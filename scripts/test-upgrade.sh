#!/usr/bin/env bash
# Upgrades from the last release amid live disputes, and runs both versions side by side.
# It builds the release from git on first use, unless TREGUA_RELEASE_BIN names its binary.
# Its arguments go to the test harness.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
TREGUA_RELEASE_BIN=$(scripts/released-binary.sh d586b00)
export TREGUA_RELEASE_BIN

cargo test --locked --workspace --test e2e upgrade::live -- --ignored "$@"
