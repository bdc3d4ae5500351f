#!/usr/bin/env bash
# Tests the ways to deploy Tregua. It needs Docker, Debian and root, and installs the rest.
#
# usage: scripts/test-deploy.sh [systemd|compose|postgresql|kubernetes|kubelet|containers|source|tracing]...
#
# TREGUA_BIN names a binary to put in the image, in place of a new build.
# TREGUA_TEST_IMAGE names that image, so that two runs can share a Docker engine.
# TREGUA_RELEASE_BIN names the last release's binary, which the `kubelet` part otherwise builds from git.
# TREGUA_GUEST_CPUS is how many processors that part's emulated machine has: 1 by default.
# TREGUA_KEEP_CLUSTER=1 leaves that machine running after a failure.
# TREGUA_RELEASE_CACHE names a Cargo target folder whose release build the `source` part starts from.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly PARTS=(systemd compose postgresql kubernetes kubelet containers source tracing)

# shellcheck source=/dev/null
for file in tests/deploy/{tools,images,compose,postgresql,cluster,kubernetes,kubelet}.sh; do source "$file"; done

test_systemd() {
  local unit=$WORK/tregua.service findings
  need systemd-analyze systemd
  sed "s|/usr/local/bin/tregua|$(binary)|" deploy/systemd/tregua.service >"$unit"
  findings=$(systemd-analyze verify "$unit" 2>&1)
  [[ -z $findings ]] || fail "$findings"
  systemd-analyze security --offline=true --threshold=20 "$unit" | tail -n 1
}

# The end-to-end suite with its servers in containers, and the tests that need a NATS of their own.
test_containers() {
  stand_ins
  # These two tests look into the private servers' folders, which do not exist here.
  TREGUA_TEST_SERVERS=containers cargo test --locked -p tregua --features containers --test e2e -- \
    --skip doctor::a_sound_installation --skip security::the_captured_preimage
}

test_source() {
  TREGUA_IMAGE=tregua-test:source
  source_image
  docker run --rm --network none --read-only "$TREGUA_IMAGE" --version
}

test_tracing() { scripts/test-tracing.sh; }

run_parts "${PARTS[*]}" "$@"
