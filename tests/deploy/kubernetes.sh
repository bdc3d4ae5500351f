# shellcheck shell=bash
# The Helm chart, on a real API server. With no kubelet, run_pod.py starts its pods in Docker.

readonly CHART=deploy/helm/tregua
readonly ROLES=(ingest classifier reply-gate writer reader sender session console)

test_kubernetes() {
  need_cluster_tools
  need jq jq
  need openssl openssl
  stand_ins
  prebuilt_image
  CLUSTER=$WORK/cluster NETWORK=tregua-test-$$-pods SERVERS=()
  mkdir -p "$CLUSTER/settings"
  trap 'cluster_down $?' EXIT
  start_api_server
  docker network create --internal "$NETWORK" >/dev/null

  local simulator
  simulator=$(docker run --detach --label "$NETWORK" --network "$NETWORK" --user root \
    --network-alias simulator --no-healthcheck --volume "$CLUSTER/settings:/settings" \
    "$TREGUA_IMAGE" simulate --listen 0.0.0.0:7000 --url ws://simulator:7000 --every 5s \
    --config /settings/tregua.toml --key /settings/tregua.key)
  eventually "the simulator's key" test -s "$CLUSTER/settings/tregua.key"
  kubectl create secret generic own --from-file "$CLUSTER/settings/tregua.key" \
    --from-literal token="$(openssl rand -hex 24)" --from-literal api-key=unused
  VALUES=(
    --set-file "config=$CLUSTER/settings/tregua.toml"
    --set "image.repository=${TREGUA_IMAGE%:*},image.tag=${TREGUA_IMAGE##*:}"
    --set "secrets.privateKey.name=own,secrets.consoleToken.name=own,secrets.modelKey.name=own"
    --set "nats.bundled=true,nats.image=$NATS_IMAGE"
    --set "postgresql.bundled=true,postgresql.image=$POSTGRES_IMAGE"
  )

  check_admission
  check_wrong_values
  check_alerts
  helm install tregua "$CHART" "${VALUES[@]}"
  start_pods
  mediates "$simulator" 3
  check_secrets_and_policies
  check_keda_triggers
  check_upgrade
  mediates "$simulator" 3
  settle "$simulator"
  expect "NATS permission violations" 0 "$(docker logs "$NETWORK-tregua-nats" 2>&1 | grep -c Violation)"
}

start_api_server() {
  local client peer api token
  client=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port) api=$(free_port)
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$CLUSTER/tokens.csv"
  openssl genrsa -out "$CLUSTER/accounts.key" 2048
  etcd --data-dir "$CLUSTER/etcd" --unsafe-no-fsync --listen-client-urls "$client" \
    --advertise-client-urls "$client" --listen-peer-urls "$peer" \
    --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" &>"$CLUSTER/etcd.log" &
  SERVERS+=($!)
  kube-apiserver --etcd-servers "$client" --bind-address 127.0.0.1 --secure-port "$api" \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir "$CLUSTER/certs" \
    --token-auth-file "$CLUSTER/tokens.csv" --service-cluster-ip-range 10.96.0.0/16 \
    --service-account-issuer test --service-account-key-file "$CLUSTER/accounts.key" \
    --service-account-signing-key-file "$CLUSTER/accounts.key" &>"$CLUSTER/api.log" &
  SERVERS+=($!)

  export KUBECONFIG=$CLUSTER/kubeconfig
  {
    kubectl config set-cluster test --server "https://127.0.0.1:$api" \
      --certificate-authority "$CLUSTER/certs/apiserver.crt"
    kubectl config set-credentials test --token "$token"
    kubectl config set-context test --cluster test --user test --namespace tregua
    kubectl config use-context test
  } >/dev/null
  eventually "the API server" kubectl get --raw /readyz
  kubectl create namespace tregua
  # A workload draws only a warning, which check_admission takes as an error.
  kubectl label namespace tregua pod-security.kubernetes.io/{enforce,warn}=restricted
}

cluster_down() {
  local container
  for container in $(docker ps --all --quiet --filter "label=$NETWORK"); do
    (($1 == 0)) || docker logs --tail 15 "$container" >&2
    docker rm --force --volumes "$container" >/dev/null
  done
  docker network rm "$NETWORK" >/dev/null || true
  disown "${SERVERS[@]}"
  kill -KILL "${SERVERS[@]}"
}

render() { helm template tregua "$CHART" "${VALUES[@]}" "$@"; }

admit() {
  kubectl apply --server-side --dry-run=server --validate=strict --warnings-as-errors --filename -
}

check_admission() {
  helm lint --strict --quiet "$CHART" "${VALUES[@]}"
  render | admit >/dev/null
  render --values tests/deploy/production.yaml --set nats.bundled=false,postgresql.bundled=false |
    admit >/dev/null
  [[ $(render --set nats.bundled=false,nats.secret=older) != *tregua-reader* ]] ||
    fail "the reader would wait for a key that an older Secret lacks"
  [[ $(render | sed 's/runAsNonRoot: true/runAsNonRoot: false/' | admit 2>&1) == \
    *'would violate PodSecurity'* ]] || fail "the namespace does not hold pods to the restricted level"
}

check_wrong_values() {
  local wrong advice
  while read -r wrong advice; do
    [[ $(render --set "$wrong" 2>&1) == *"$advice"* ]] || fail "$wrong did not draw '$advice'"
  done <<'WRONG'
image.repository= set image.repository
secrets.privateKey.name= set secrets.privateKey.name
nats.secret=urls set one of nats.secret and nats.bundled
postgresql.bundled=false set one of postgresql.secret and postgresql.bundled
roles.console.autoscaler=keda console works no queue
roles.writer.autoscaler=hpa,roles.writer.replicas=9 raise roles.writer.maxReplicas
roles.clasifier.replicas=2 clasifier
defaults.replicas=0 replicas
secrets.alerts.variables={HOOK} set secrets.alerts.name
WRONG
}

# Only session gets the channels' secrets, and it gets out only if the config has a channel.
check_alerts() {
  local objects
  objects=$(render --set 'config=[[alerts]],secrets.alerts.name=phones,secrets.alerts.variables={HOOK}' |
    kubectl create --dry-run=client --output json --filename -)
  expect "who holds the alerts' secret" tregua-session "$(jq -r \
    'select(any(.spec.template.spec.containers[]?.env[]?; .name == "HOOK_FILE")) | .metadata.name' <<<"$objects")"
  expect "session's egress with alerts" 53,443,4222,5432 "$(jq -r \
    'select(.kind == "NetworkPolicy" and .metadata.name == "tregua-session")
      | [.spec.egress[].ports[].port] | unique | join(",")' <<<"$objects")"
}

run_pod() { tests/deploy/run_pod.py "$1" "$NETWORK" "$CLUSTER/volumes"; }

is_healthy() { [[ $(docker inspect --format '{{.State.Health.Status}}' "$NETWORK-tregua-$1") == healthy ]]; }

# Session comes late, so that the others start on a NATS with no streams.
start_pods() {
  local name
  for name in nats postgresql; do run_pod "statefulset/tregua-$name" >/dev/null; done
  for name in nats postgresql; do eventually "$name's probe" is_healthy "$name"; done
  for name in "${ROLES[@]}"; do run_pod "deployment/tregua-$name" >/dev/null; done
  for name in "${ROLES[@]}"; do eventually "$name's probes" is_healthy "$name"; done
}

check_secrets_and_policies() {
  local role ports holds
  while read -r role ports holds; do
    expect "$role's secrets" "$holds" "$(docker exec "$NETWORK-tregua-$role" ls /run/secrets/tregua | xargs)"
    expect "$role's egress" "$ports" "$(kubectl get networkpolicy "tregua-$role" -o json |
      jq -r '[.spec.egress[].ports[].port] | unique | join(",")')"
  done <<'HOLDS'
ingest 53,443,4222 nats-url private-key
session 53,4222,5432 database-url nats-url
classifier 53,443,4222 model-key nats-url
reply-gate 53,443,4222 model-key nats-url
writer 53,443,4222 model-key nats-url
reader 53,4222 nats-url
sender 53,443,4222 nats-url private-key
console 53,4222,5432 console-token database-url nats-url
HOLDS
}

# KEDA is not run. Its triggers must name exactly the consumers that NATS's monitoring port shows.
check_keda_triggers() {
  expect "KEDA's streams and consumers" \
    "$(docker exec "$NETWORK-tregua-nats" wget -q -O - 'http://tregua-nats:8222/jsz?consumers=1' |
      jq -r '.account_details[] | select(.name == "$G") | .stream_detail[].consumer_detail[]?
        | "\(.stream_name) \(.name)"' | sort)" \
    "$(render --set defaults.autoscaler=keda,roles.console.autoscaler=none |
      awk '$1 == "stream:" { stream = $2 } $1 == "consumer:" { print stream, $2 }' | sort)"
}

passwords() { kubectl get secret tregua-nats tregua-postgresql -o json | jq -c '[.items[].data]'; }

replicas() { kubectl get deployment tregua-classifier -o 'jsonpath={.spec.replicas}'; }

# The upgrade waits for its migration, whose end this reports as the Job controller would.
check_upgrade() {
  local before upgrade now
  before=$(passwords)
  helm upgrade tregua "$CHART" "${VALUES[@]}" --set roles.classifier.replicas=4 >/dev/null &
  upgrade=$!
  eventually "the migration's Job" kubectl get job tregua-migrate
  expect "the migration's exit code" 0 "$(docker wait "$(run_pod job/tregua-migrate)")"
  expect "classifiers before the migration has ended" 1 "$(replicas)"
  now=$(date -u +%FT%TZ)
  kubectl patch job tregua-migrate --subresource status --type merge --patch "$(jq -n --arg now "$now" \
    '{status: {startTime: $now, completionTime: $now, succeeded: 1,
      conditions: [("SuccessCriteriaMet", "Complete") | {type: ., status: "True"}]}}')"
  wait "$upgrade"
  expect "classifiers after the upgrade" 4 "$(replicas)"
  [[ $(passwords) == "$before" ]] || fail "the upgrade changed the bundled servers' passwords"
}
