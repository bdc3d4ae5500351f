#!/usr/bin/env bash
# Runs every linter. It needs shellcheck, and installs ruff and mypy for this user on first use.
set -euo pipefail
cd "$(dirname "$0")/.."

linters=${XDG_DATA_HOME:-$HOME/.local/share}/tregua/linters
if [[ ! -x $linters/bin/mypy || ! -x $linters/bin/ruff ]]; then
  python3 -m venv "$linters"
  "$linters/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
fi
PATH=$linters/bin:$PATH

git ls-files -z '*.sh' '*.postinst' .ci/run | xargs -0 shellcheck --external-sources
ruff check --no-cache
ruff format --no-cache --check
git ls-files -z '*.py' ':!*/test_*.py' | xargs -0 mypy --strict --ignore-missing-imports --cache-dir /dev/null
cargo fmt --all --check
# `--test '*'` adds the suites that `cargo test` leaves out.
cargo clippy --locked --workspace --all-features --all-targets --test '*' -- -D warnings
