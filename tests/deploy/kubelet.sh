# shellcheck shell=bash
# The chart under a real kubelet, from the last release to a restore, while disputes go on.

readonly RELEASE=d586b00 RELEASE_IMAGE=tregua-test:release
readonly RECEIPT=services/tregua/src/commands/demo/receipt.png

test_kubelet() {
  need_cluster_tools
  need jq jq
  need openssl openssl
  need curl curl
  need ip iproute2
  need dnsmasq dnsmasq-base
  need mkfs.ext4 e2fsprogs
  need qemu-system-x86_64 qemu-system-x86
  stand_ins
  guest_images
  # Under emulation, debug builds cannot keep up with the disputes.
  TREGUA_BIN=$(binary --release)
  release_image
  prebuilt_image
  # shellcheck disable=SC2016 # The new shell expands it.
  WORK=$WORK TREGUA_BIN=$TREGUA_BIN unshare --net bash -euo pipefail -c \
    'for file in tests/deploy/{tools,images,cluster,kubernetes,kubelet}.sh; do source "$file"; done; in_own_network'
}

release_image() {
  local binary context=$WORK/release
  binary=$(scripts/released-binary.sh "$RELEASE" --release)
  mkdir -p "$context/target/release"
  git archive "$RELEASE" Dockerfile .dockerignore deploy | tar -C "$context" -x
  strip -o "$context/target/release/tregua" "$binary"
  build --build-arg RUNTIME_IMAGE --target prebuilt --tag "$RELEASE_IMAGE" "$context"
}

in_own_network() {
  local step
  CLUSTER=$WORK/kubelet
  mkdir "$CLUSTER"
  trap '(($? == 0)) || show_trouble; stop_background' EXIT
  start_cluster "$RELEASE_IMAGE" "$TREGUA_IMAGE" "$NATS_IMAGE" "$POSTGRES_IMAGE"
  for step in start_disputes install_release upgrade_from_release refuse_bad_config correct_config \
    scale_by_hand pass_helm_test back_up uninstall restore end_disputes fail_helm_test roll_back; do
    say "$step, at $SECONDS s"
    "$step"
  done
}

show_trouble() {
  tail -n 20 "$CLUSTER"/{machine,simulator}.log || true
  kubectl get pods || true
  kubectl logs --selector app.kubernetes.io/name=tregua --prefix --tail 10 --request-timeout 30s || true
  [[ -n ${TREGUA_KEEP_CLUSTER:-} ]] || return 0
  say "the cluster stays until you interrupt this. To look: KUBECONFIG=$KUBECONFIG nsenter --net --target $$"
  sleep infinity || true
} >&2

# The release takes a dispute at once, which leaves a trader with no text box unless notices are instant.
start_disputes() {
  background simulator "$TREGUA_BIN" simulate --listen "$HOST:7000" --files "$HOST:7001" \
    --every 60s --patience 20m --instant-notices --config "$CLUSTER/tregua.toml" --key "$CLUSTER/tregua.key"
  eventually "the simulator's key" test -s "$CLUSTER/tregua.key"
  sed -i 's|files-ca.pem|/etc/tregua-ca/&|' "$CLUSTER/tregua.toml"
  openssl rand -hex 24 | tr -d '\n' >"$CLUSTER/token"
  kubectl create secret generic own --from-file "$CLUSTER/tregua.key" --from-file "$CLUSTER/token"
  kubectl create configmap authorities --from-file "$CLUSTER/files-ca.pem"
}

# Prints the id of each dispute that has ended right, or of each with the given story.
right() { awk -v story="${1:-}" '$1 == "right" && (!story || $3 == story) { print $2 }' "$CLUSTER/simulator.log"; }

is_decided() { grep -q '^wrong' "$CLUSTER/simulator.log" || (($(right | wc -l) >= $1)); }

goes_on_mediating() {
  PATIENCE=900 eventually "another dispute to end" is_decided $(($(right | wc -l) + 1))
  ! grep '^wrong' "$CLUSTER/simulator.log" || fail "a dispute ended wrong"
}

# install_chart CHART IMAGE [OPTION]...
install_chart() {
  helm install tregua "$1" --wait --timeout 15m --values tests/deploy/emulated.yaml \
    --set-file "config=$CLUSTER/tregua.toml" --set "image.repository=${2%:*},image.tag=${2##*:}" \
    --set "nats.image=$NATS_IMAGE,postgresql.image=$POSTGRES_IMAGE" "${@:3}" >/dev/null
}

upgrade() { helm upgrade tregua "$CHART" --reuse-values --wait --timeout 15m "$@"; }

# refused WORDS COMMAND...: the command must fail, say these words, and leave the namespace as it was.
refused() {
  local before said
  before=$(installed)
  ! said=$("${@:2}" 2>&1) || fail "'${*:2}' was not refused"
  [[ $said == *"$1"* ]] || fail "'${*:2}' did not say '$1', but: $said"
  expect "the objects after '${*:2}'" "$before" "$(installed)"
}

# Each object, with the number of times that its spec has changed.
installed() {
  kubectl get deployments,statefulsets,replicasets,cronjobs,configmaps,networkpolicies --output json |
    jq -r '.items[] | select(.metadata.deletionTimestamp | not) | "\(.kind) \(.metadata.name) \(.metadata.generation)"'
}

sql() { kubectl exec tregua-postgresql-0 -- psql --username postgres --dbname tregua -Atc "$1"; }

schema() { sql 'SELECT max(version) FROM _sqlx_migrations'; }

ready() { kubectl get deployment "tregua-$1" --output 'jsonpath={.status.readyReplicas}'; }

install_release() {
  install_chart "$WORK/release/$CHART" "$RELEASE_IMAGE"
  expect "the release's schema" 5 "$(schema)"
  goes_on_mediating
  [[ -n $(right SendsAReceipt) ]] || goes_on_mediating
  right SendsAReceipt >"$CLUSTER/with-receipts"
}

upgrade_from_release() {
  local before
  before=$(passwords)
  upgrade --set "image.tag=${TREGUA_IMAGE##*:}" >/dev/null
  expect "the schema" "$(basename -a migrations/*.sql | awk '{ last = $0 + 0 } END { print last }')" "$(schema)"
  expect "ready readers" 1 "$(ready reader)"
  expect "passwords that the upgrade kept" true \
    "$(passwords | jq --argjson before "$before" 'contains($before)')"
  kubectl get configmap tregua-config >/dev/null || fail "the release's pods lost their config"
  goes_on_mediating
}

refuse_bad_config() {
  sed 's/quiet_period/quiet_peroid/' "$CLUSTER/tregua.toml" >"$CLUSTER/typo.toml"
  refused quiet_peroid upgrade --set-file "config=$CLUSTER/typo.toml"
}

# The corrected config names a folder that only this upgrade mounts, and the pods get a new account.
correct_config() {
  local earlier
  earlier=$(kubectl get deployment tregua-session --output 'jsonpath={..volumes[0].configMap.name}')
  kubectl create configmap catalogs --from-file prompts/catalogs/en.toml
  kubectl create --filename - <<<'{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "backups"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}'
  echo 'tregua = { prompts_dir = "/prompts" }' >>"$CLUSTER/tregua.toml"
  upgrade --set-file "config=$CLUSTER/tregua.toml" --values tests/deploy/later.yaml >/dev/null
  [[ $(kubectl exec deployment/tregua-session -- cat /etc/tregua/tregua.toml) == *prompts_dir* ]] ||
    fail "session lacks the corrected config"
  [[ $(kubectl get configmap "$earlier" --output yaml) == *quiet_period* ]] || fail "the earlier config is gone"
  goes_on_mediating
}

scale_by_hand() {
  kubectl scale deployment tregua-classifier --replicas 2
  upgrade --set roles.classifier.podLabels.after=scaling >/dev/null
  expect "ready classifiers" 2 "$(ready classifier)"
  refused "scale deployment tregua-classifier --replicas 3" upgrade --set roles.classifier.replicas=3
}

pass_helm_test() {
  helm test tregua --timeout 10m &>"$CLUSTER/test.log" || fail "$(<"$CLUSTER/test.log")"
  expect "roles that passed helm test" "${#ROLES[@]}" "$(helm status tregua --output json |
    jq '[.hooks[] | select(.kind == "Pod" and .last_run.phase == "Succeeded")] | length')"
  goes_on_mediating
}

has_no_roles() {
  [[ -z $(kubectl get pods --output name --selector "app.kubernetes.io/component in ($(IFS=, && echo "${ROLES[*]}"))") ]]
}

in_maintenance() { kubectl exec --stdin deployment/tregua-maintenance -- "$@"; }

back_up() {
  kubectl create job now --from cronjob/tregua-backup
  kubectl wait job/now --for condition=Complete --timeout 10m
  # Whatever the roles did after the backup would be done again after the restore.
  upgrade --set maintenance=true >/dev/null
  eventually "the roles to stop" has_no_roles
  in_maintenance sh -c 'test -s /backups/tregua-*.dump' </dev/null || fail "the CronJob left no backup"
  in_maintenance tregua backup - </dev/null >"$CLUSTER/tregua.dump"
  right >"$CLUSTER/ended-before"
}

leftovers() {
  kubectl get all,configmaps,secrets,networkpolicies,poddisruptionbudgets,serviceaccounts,persistentvolumeclaims \
    --selector app.kubernetes.io/instance=tregua --output name | sort | xargs
}

has_left() { [[ $(leftovers) == "$1" ]]; }

uninstall() {
  refuse_bad_config
  kubectl get job tregua-check-config
  helm uninstall tregua --wait --timeout 10m
  eventually "only the volumes and their passwords to be left" has_left \
    "persistentvolumeclaim/data-tregua-nats-0 persistentvolumeclaim/data-tregua-postgresql-0 secret/tregua-postgresql"
  kubectl delete persistentvolumeclaims,secrets --selector app.kubernetes.io/instance=tregua
}

restore() {
  install_chart "$CHART" "$TREGUA_IMAGE" --values tests/deploy/later.yaml --set maintenance=true
  expect "tables in the new database" 0 "$(sql "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'")"
  in_maintenance tregua restore - <"$CLUSTER/tregua.dump"
  upgrade --set maintenance=false >/dev/null
  open_old_cases
  goes_on_mediating
}

console() {
  curl --silent --show-error --fail --noproxy '*' --cookie "$CLUSTER/cookies" --cookie-jar "$CLUSTER/cookies" \
    "http://127.0.0.1:8480$1" "${@:2}"
}

open_old_cases() {
  local id file
  background console kubectl port-forward service/tregua-console 8480
  eventually "the console" console /login --data-urlencode "token@$CLUSTER/token"
  while read -r id; do
    [[ $(console "/disputes/$id") == *"$id"* ]] || fail "the console does not show $id"
  done <"$CLUSTER/ended-before"
  [[ -s $CLUSTER/with-receipts ]] || fail "the release stored no receipt"
  while read -r id; do
    file=$(console "/disputes/$id" | grep -o "/disputes/$id/files/[0-9a-z]*" | sed -n 1p) || fail "$id has no file"
    console "$file" | cmp - "$RECEIPT"
  done <"$CLUSTER/with-receipts"
}

has_ended() { grep -q 'disputes ended right' "$CLUSTER/simulator.log"; }

# The simulator opens no more, and finishes those that are open.
end_disputes() {
  kill -TERM "$(<"$CLUSTER/simulator.pid")"
  PATIENCE=1500 eventually "the open disputes to end" has_ended
  ! grep '^wrong' "$CLUSTER/simulator.log" || fail "a dispute ended wrong"
  expect "the stored disputes" "$(right | sort)" "$(sql 'SELECT id FROM disputes' | sort)"
  expect "dead letters" 0 "$(sql 'SELECT count(*) FROM dead_letters')"
  expect "NATS permission violations" 0 "$(kubectl logs tregua-nats-0 | grep -c Violation)"
  tail -n 1 "$CLUSTER/simulator.log" >&2
}

fail_helm_test() {
  kubectl scale deployment tregua-writer --replicas 0
  kubectl wait pods --selector app.kubernetes.io/component=writer --for delete --timeout 5m
  refused tregua-test-writer helm test tregua --timeout 10m --filter name=tregua-test-writer
}

# In the new installation, revision 2 ended the maintenance, and 3 is the one that is refused here.
roll_back() {
  refuse_bad_config
  refused quiet_peroid helm rollback tregua 3 --force-conflicts --timeout 15m
  helm rollback tregua 2 --force-conflicts --timeout 15m
  expect "writers" 1 "$(kubectl get deployment tregua-writer --output 'jsonpath={.spec.replicas}')"
}
