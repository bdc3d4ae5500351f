#!/usr/bin/env bash
# Drives the console in real Chromium. TREGUA names a built binary; without it, one is built.
# SCREENSHOTS names a folder in which to save each page.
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

if [[ -z ${TREGUA:-} ]]; then
  cargo build --locked --bin tregua
  TREGUA="${CARGO_TARGET_DIR:-target}/debug/tregua"
fi
[[ -z ${SCREENSHOTS:-} ]] || mkdir -p "$SCREENSHOTS"
TREGUA=$TREGUA exec "$python" tests/browser/test_console.py
