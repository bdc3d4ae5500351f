#!/usr/bin/env bash
# Draws the made-up receipts of tests/receipts, and scores `tregua receipt` on them. TREGUA names a
# built binary; without it, one is built.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
if [[ -z ${TREGUA:-} ]]; then
  cargo build --locked --bin tregua
  TREGUA="${CARGO_TARGET_DIR:-target}/debug/tregua"
fi

work=${CARGO_TARGET_DIR:-target}/receipts
python3 -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet --disable-pip-version-check -r tests/receipts/requirements.txt

status=0
for truth in tests/receipts/truth/*.jsonl; do
  name=$(basename "$truth" .jsonl)
  "$work/venv/bin/python" -B tests/receipts/generate.py "$work/$name" --set "$name"
  # The manual's figures are for these very receipts.
  cmp "$truth" "$work/$name/truth.jsonl"
  python3 tests/receipts/score.py "$TREGUA" "$work/$name" || status=1
done
exit "$status"
