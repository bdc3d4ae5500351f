#!/usr/bin/env bash
# The simulation of the core; docs/development.md describes it.
# Usage: test-simulation.sh [seeds] [mutants]    (default: both)
# SEEDS (10000) run from FIRST_SEED (1).
set -euo pipefail
cd "$(dirname "$0")/.."

SIMULATION=(cargo test --locked -p tregua-domain --test simulation)

main() {
  local part parts=("$@")
  (($#)) || parts=(seeds mutants)
  for part in "${parts[@]}"; do
    [[ $part =~ ^(seeds|mutants)$ ]] || fail "no part is called $part: use seeds or mutants."
  done
  for part in "${parts[@]}"; do
    "$part"
  done
}

fail() {
  echo "test-simulation: $*" >&2
  exit 1
}

seeds() {
  SEEDS=${SEEDS:-10000} "${SIMULATION[@]}" --profile simulation -- --nocapture no_story_breaks_a_guarantee
}

# Plants one bug at a time in a copy of the source. The seeds of `make test` must find each.
mutants() {
  # A folder of its own keeps the planted bugs out of other builds.
  TARGET=$(mkdir -p "${CARGO_TARGET_DIR:-target}" && cd "${CARGO_TARGET_DIR:-target}" && pwd)/mutants
  MISSED=0
  WORK=$(mktemp -d)
  trap 'rm -rf "$WORK"' EXIT
  git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -cf - |
    tar -xmf - -C "$WORK"

  plant 1 "a model's question is sent although its review failed" step/drafts.rs \
    'self.ask(party, line, wording)' \
    'self.ask(party, line, wording.or(sections.first().and_then(|it| Some(it.text()?.as_str()))))' \
    'if sections.iter().any(|section| section.persists(Category::Instruction)) {' 'if false {'
  plant 5 "each retry publishes a new event" step/delivery.rs \
    'seal.get_or_insert(offered)' 'seal.insert(offered)'
  plant 6 "a takeover passes for our own take" step/take.rs \
    'Explanation::Foreign => return self.taken_by_human(),' 'Explanation::Foreign => {}'
  plant 7 "the solvers are reminded only once a day" step/handoff.rs \
    'self.case.chase_at = Some(self.next_reminder(self.now));' \
    'self.case.chase_at = Some(self.now + LAPSED_REMINDER);'
  plant 7 "a case stays behind when the clock goes back" step/mod.rs \
    'case.follow_the_clock(now);' ''
  plant 8 "the alert waits for the take" step/revision.rs \
    'self.tell(&Notice::New);' 'if !self.rules.mediate { self.tell(&Notice::New); }'
  plant 9 "a stale reading asks" step/reply.rs \
    '_ if stale => Decision::Wait,' ''
  plant 9 "a dead socket passes for silence" step/outage.rs \
    'if self.context.behind { self.note_outage() }' 'if false { self.note_outage() }'
  plant 10 "an observer gets a whole message" wording/notice.rs \
    'Medium::Headline => heading,' 'Medium::Headline => format!("{heading}\n{body}"),'
  plant 11 "the classifier's word makes a buyer unpaid" decisions/policy.rs \
    'buyer.answers.chosen == Some(Choice::WillPay)' 'buyer.answers.seems_unpaid'
  plant 12 "a file that nobody read passes for checked" wording/brief/proof.rs \
    '.all(|file| shows_amount(file).is_some())' '.all(|file| shows_amount(file).is_some() || true)'
  ((MISSED == 0)) || fail "the simulation missed $MISSED of the planted bugs."
}

# plant GUARANTEE BUG FILE OLD NEW [OLD NEW]...
plant() {
  local guarantee=$1 bug=$2 name=$3 file=$WORK/shared/domain/src/$3 text verdict
  shift 3
  text=$(<"$file")
  while (($#)); do
    [[ $(grep -cF -- "$1" "$file") == 1 ]] || fail "$name no longer has \`$1\` exactly once. Update the bug."
    text=${text/"$1"/"$2"}
    shift 2
  done
  printf '%s\n' "$text" >"$file"

  in_copy --no-run 2>"$WORK/log" || { cat "$WORK/log" && fail "the core does not build when $bug."; }
  in_copy no_story_breaks_a_guarantee >"$WORK/log" 2>&1 || true
  if verdict=$(grep -m1 "^Seed [0-9]* breaks guarantee $guarantee:" "$WORK/log"); then
    echo "Caught: $bug. $verdict"
  else
    echo "MISSED: $bug. No seed breaks guarantee $guarantee."
    grep '^Seed ' "$WORK/log" || true
    MISSED=$((MISSED + 1))
  fi
  cp "shared/domain/src/$name" "$file"
}

in_copy() {
  (cd "$WORK" && unset SEEDS FIRST_SEED &&
    PROPTEST_MAX_SHRINK_ITERS=0 "${SIMULATION[@]}" --target-dir "$TARGET" "$@")
}

main "$@"
