#!/usr/bin/env bash
# Prints the path of a release's binary: TREGUA_RELEASE_BIN, or one built from git on first use.
#
# usage: scripts/released-binary.sh COMMIT [--release]
set -euo pipefail
cd "$(dirname "$0")/.."

release=$1
if [[ -z ${TREGUA_RELEASE_BIN:-} ]]; then
  folder=$(realpath -m "${CARGO_TARGET_DIR:-target}/release-$release")
  profile=${2:-debug}
  TREGUA_RELEASE_BIN=$folder/${profile#--}/tregua
  if [[ ! -x $TREGUA_RELEASE_BIN ]]; then
    if ! git cat-file -e "$release^{commit}"; then
      echo "This clone lacks $release. Run git fetch --unshallow, or set TREGUA_RELEASE_BIN." >&2
      exit 1
    fi
    mkdir -p "$folder/source"
    git archive "$release" | tar -xf - -C "$folder/source"
    (cd "$folder/source" && cargo build --locked --bin tregua --target-dir "$folder" "${@:2}")
  fi
fi
realpath -e "$TREGUA_RELEASE_BIN"
