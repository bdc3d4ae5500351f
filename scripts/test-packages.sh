#!/usr/bin/env bash
# Tests what a release hands out. It needs Docker, Debian and root, and installs the rest.
#
# usage: scripts/test-packages.sh [workflow|packages|cargo]...
#
# TREGUA_BIN names a binary to pack, in place of a new debug build.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly PARTS=(workflow packages cargo)

# shellcheck source=/dev/null
for file in tests/deploy/{tools,images}.sh tests/packages/steps.sh; do source "$file"; done

test_workflow() {
  need shellcheck shellcheck
  [[ -x $TOOLS/actionlint/bin/actionlint ]] ||
    micromamba create --yes --quiet --prefix "$TOOLS/actionlint" --channel conda-forge actionlint
  "$TOOLS/actionlint/bin/actionlint" .github/workflows/*.yml
}

test_packages() {
  local step
  need dh debhelper
  need help2man help2man
  TREGUA_BIN=$(binary) TREGUA_DIST=$WORK/dist scripts/dist.sh
  (cd "$WORK/dist" && sha256sum --check --quiet SHA256SUMS)
  boot
  for step in "${STEPS[@]}"; do
    say "$step, at $SECONDS s"
    inside bash -euo pipefail -c "source /test/tools.sh; source /test/steps.sh; cd /root; $step"
  done
}

inside() { docker exec "$MACHINE" "$@"; }

# Starts Debian 12 under systemd, in a container with no network.
boot() {
  local depends
  # shellcheck disable=SC2016 # dpkg-deb expands these.
  depends=$(dpkg-deb --show --showformat '${Depends}, ${Recommends}' "$WORK"/dist/*.deb)
  debian_stand_in
  build --build-arg DEBIAN_IMAGE="$RUNTIME_IMAGE" --build-arg DEPENDS="$depends" \
    --tag tregua-test:systemd tests/packages
  mkdir "$WORK/test"
  cp tests/deploy/tools.sh tests/packages/steps.sh "$WORK/test"
  # systemd mounts file systems for the unit's sandbox, which Docker's AppArmor profile forbids.
  MACHINE=$(docker run --detach --network none --cgroupns private --cap-add SYS_ADMIN \
    --security-opt apparmor=unconfined --tmpfs /run --tmpfs /run/lock \
    --volume "$WORK/dist:/dist:ro" --volume "$WORK/test:/test:ro" tregua-test:systemd)
  trap '(($? == 0)) || inside journalctl --no-pager --lines 40 >&2 || true
    docker rm --force "$MACHINE" >/dev/null' EXIT
  grep -q "^0::.*$MACHINE" "/proc/$(docker inspect --format '{{.State.Pid}}' "$MACHINE")/cgroup" ||
    fail "Docker gave the container no cgroup v2 of its own, so systemd would change this machine's."
  inside touch /may-boot
  eventually "systemd to start" inside systemctl is-active multi-user.target
}

# A release build of the last commit.
test_cargo() {
  scripts/setup.sh
  cargo install --locked --git "file://$PWD" --rev "$(git rev-parse HEAD)" --root "$WORK/cargo" tregua
  cd "$WORK"
  plays_the_demo cargo/bin/tregua
}

run_parts "${PARTS[*]}" "$@"
