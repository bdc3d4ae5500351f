#!/usr/bin/env bash
# Tests Tregua against the real Mostro daemon and client through a real relay, then against the real
# Serbero. It installs them on first use.
# Arguments go to the test harness. TREGUA_BIN names a binary to test in place of a new build.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
MOSTROD_BIN=$(scripts/install-peer.sh --debug mostro@0.20.2)/mostrod
MOSTRO_CLI_BIN=$(scripts/install-peer.sh --debug mostro-cli@0.16.3)/mostro-cli
RELAY_BIN=$(scripts/install-peer.sh --debug nostr-rs-relay@0.8.12)/nostr-rs-relay
if [[ -z ${TREGUA_BIN:-} ]]; then
  TREGUA_BIN=$(cargo build --locked --bin tregua --message-format json-render-diagnostics |
    sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
fi
export MOSTROD_BIN MOSTRO_CLI_BIN RELAY_BIN TREGUA_BIN

cargo test --locked -p tregua-interop --features peers -- "$@"
scripts/test-serbero.sh "$@"
