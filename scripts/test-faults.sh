#!/usr/bin/env bash
# The fault suite; docs/reliability.md describes it.
# Usage: test-faults.sh [seeds] [recovery] [mutants]    (default: all three)
# SEEDS (20) runs from FIRST_SEED (1), each of DISPUTES (200), JOBS (2) at a time.
# TREGUA_BIN names a debug binary to test in place of a new build.
set -euo pipefail
cd "$(dirname "$0")/.."

main() {
  local part parts=("$@") failed=0
  (($#)) || parts=(seeds recovery mutants)
  for part in "${parts[@]}"; do
    [[ $part =~ ^(seeds|recovery|mutants)$ ]] || fail "no part is called $part: use seeds, recovery or mutants."
  done
  scripts/setup.sh
  WORK=$(mktemp -d)
  trap 'rm -rf "$WORK"' EXIT
  # Copies, so that a build during the run changes nothing under it.
  built=${TREGUA_BIN:-$(executable tregua)}
  cp "$built" "$WORK/tregua"
  built=$(executable suite)
  cp "$built" "$WORK/suite"
  export TREGUA_BIN=$WORK/tregua
  for part in "${parts[@]}"; do
    case $part in
      seeds) find_libfaketime && "$WORK/suite" full || failed=1 ;;
      recovery) "$WORK/suite" recovery || failed=1 ;;
      mutants) mutants ;;
    esac
  done
  return "$failed"
}

fail() {
  echo "test-faults: $*" >&2
  exit 1
}

# executable tregua|suite: builds both, with the libraries as `make test` has them, and prints one's path.
executable() {
  cargo build --locked --workspace --bin tregua --test suite --message-format json-render-diagnostics |
    sed -n 's|.*"executable":"\([^"]*/'"$1"'[^"/]*\)".*|\1|p'
}

# The system's, or else its package, unpacked for this run.
find_libfaketime() {
  local path
  [[ -z ${LIBFAKETIME:-} ]] || return 0
  if ! compgen -G '/usr/lib*/faketime' >/dev/null && ! compgen -G '/usr/lib/*/faketime' >/dev/null; then
    (cd "$WORK" && apt-get -qq -o "APT::Sandbox::User=$(id -un)" download libfaketime &&
      dpkg-deb -x libfaketime_*.deb .) || true
  fi
  for path in {,"$WORK"}/usr/{lib*,lib/*}/faketime/libfaketimeMT.so.1; do
    [[ -e $path ]] && export LIBFAKETIME=$path && return
  done
  fail "libfaketime is missing. Install your system's package, or set LIBFAKETIME to the library."
}

# Takes each safeguard out of a copy of the source. The checker must then find doubled messages.
mutants() {
  local target
  target=$(cargo metadata --no-deps --format-version 1 | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')
  mkdir -p "$WORK/source" "$WORK/target/debug/deps"
  # The dependencies need no second build.
  cp -a "$target"/debug/{build,.fingerprint} "$WORK/target/debug/"
  find "$target/debug/deps" \( -name 'lib*' -o -name '*.d' \) -exec cp -a -t "$WORK/target/debug/deps" {} +
  git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -cf - |
    tar -xmf - -C "$WORK/source"

  mutate shared/domain/src/step/delivery.rs 'seal.get_or_insert(offered)' 'seal.insert(offered)'
  expect_doubles "the stored seal"
  mutate shared/domain/src/step/delivery.rs 'seal.insert(offered)' 'seal.get_or_insert(offered)'

  mutate services/session/src/apply/steps.rs 'keys.iter().copied().any(is_in)' 'false'
  mutate shared/domain/src/step/party.rs 'known.event() == Some(event)' 'false'
  expect_doubles "the dedup"
}

# mutate FILE OLD NEW
mutate() {
  local file=$WORK/source/$1 text
  [[ $(grep -cF "$2" "$file") == 1 ]] || fail "$1 no longer has \`$2\` exactly once. Update the mutation."
  text=$(<"$file")
  printf '%s\n' "${text/"$2"/"$3"}" >"$file"
}

expect_doubles() {
  local mutant
  mutant=$(cd "$WORK/source" && CARGO_TARGET_DIR=$WORK/target executable tregua)
  echo "Without $1:"
  TREGUA_BIN=$mutant FIRST_SEED=3 SEEDS=1 DISPUTES=36 "$WORK/suite" short | tee "$WORK/verdict" &&
    fail "the checker passed a build without $1."
  grep -q '^  doubled: ' "$WORK/verdict" || fail "without $1 the run failed, but not for a doubled message."
  rm -rf "$(sed -n 's/^  [0-9]* findings; see //p' "$WORK/verdict")"
  echo "The checker caught it."
}

main "$@"
