#!/usr/bin/env bash
# Drives the console in real Chromium. SCREENSHOTS names a folder in which to save each page.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly PACKAGES="chromium chromium-driver python3-selenium"

fail() {
  echo "test-browser: $*" >&2
  exit 1
}

# A Python from a version manager does not see the system's packages.
find_python() {
  for python in python3 /usr/bin/python3; do
    "$python" -c 'import selenium' 2>/dev/null && return
  done
  return 1
}

command -v chromedriver >/dev/null || fail "chromedriver is missing. On Debian: apt-get install $PACKAGES"
find_python || fail "Selenium for Python is missing. On Debian: apt-get install $PACKAGES"

if [[ -n ${SCREENSHOTS:-} ]]; then
  mkdir -p "$SCREENSHOTS"
  SCREENSHOTS=$(realpath "$SCREENSHOTS")
fi
export PYTHONDONTWRITEBYTECODE=1
# This builds the binary too.
PYTHON=$python cargo test --locked --workspace --test e2e browser:: -- --ignored
TREGUA=${TREGUA:-${CARGO_TARGET_DIR:-target}/debug/tregua} exec "$python" tests/browser/test_console.py
