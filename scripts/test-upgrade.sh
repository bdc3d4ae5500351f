#!/usr/bin/env bash
# Upgrades from the last release amid live disputes, and runs both versions side by side.
# It builds the release from git on first use, unless TREGUA_RELEASE_BIN names its binary.
# Its arguments go to the test harness.
set -euo pipefail
cd "$(dirname "$0")/.."

release=d586b00
scripts/setup.sh

if [[ -z ${TREGUA_RELEASE_BIN:-} ]]; then
  folder=$(realpath -m "${CARGO_TARGET_DIR:-target}/release-$release")
  TREGUA_RELEASE_BIN=$folder/debug/tregua
  if [[ ! -x $TREGUA_RELEASE_BIN ]]; then
    if ! git cat-file -e "$release^{commit}"; then
      echo "test-upgrade: this clone lacks $release. Run git fetch --unshallow, or set TREGUA_RELEASE_BIN." >&2
      exit 1
    fi
    mkdir -p "$folder/source"
    git archive "$release" | tar -xf - -C "$folder/source"
    (cd "$folder/source" && cargo build --locked --bin tregua --target-dir "$folder")
  fi
fi
TREGUA_RELEASE_BIN=$(realpath -e "$TREGUA_RELEASE_BIN")
export TREGUA_RELEASE_BIN

cargo test --locked --workspace --test e2e upgrade::live -- --ignored "$@"
