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
  CLUSTER=$WORK/cluster NETWORK=tregua-test-$$-pods
  mkdir -p "$CLUSTER/settings"
  trap 'cluster_down $?' EXIT
  start_api_server 127.0.0.1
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

cluster_down() {
  local container
  for container in $(docker ps --all --quiet --filter "label=$NETWORK"); do
    (($1 == 0)) || docker logs --tail 15 "$container" >&2
    docker rm --force --volumes "$container" >/dev/null
  done
  docker network rm "$NETWORK" >/dev/null || true
  stop_background
}

render() { helm template tregua "$CHART" "${VALUES[@]}" "$@"; }

admit() {
  kubectl apply --server-side --dry-run=server --validate=strict --warnings-as-errors --filename -
}

check_admission() {
  helm lint --strict --quiet "$CHART" "${VALUES[@]}"
  # A test's pod is admitted only if these exist.
  kubectl create serviceaccount default >/dev/null
  kubectl create serviceaccount mediator >/dev/null
  kubectl create priorityclass mediation --value 1000 >/dev/null
  render | admit >/dev/null
  render --values tests/deploy/production.yaml --set nats.bundled=false,postgresql.bundled=false |
    admit >/dev/null
  render --set maintenance=true | admit >/dev/null
  [[ $(render | sed 's/runAsNonRoot: true/runAsNonRoot: false/' | admit 2>&1) == \
    *'would violate PodSecurity'* ]] || fail "the namespace does not hold pods to the restricted level"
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

# Runs a hook's pod, and reports its end as the Job controller would.
run_job() {
  local now
  eventually "the Job $1" kubectl get job "$1"
  expect "$1's exit code" 0 "$(docker wait "$(run_pod "job/$1")")"
  expect "classifiers before $1 has ended" 1 "$(replicas)"
  now=$(date -u +%FT%TZ)
  kubectl patch job "$1" --subresource status --type merge --patch "$(jq -n --arg now "$now" \
    '{status: {startTime: $now, completionTime: $now, succeeded: 1,
      conditions: [("SuccessCriteriaMet", "Complete") | {type: ., status: "True"}]}}')"
}

check_upgrade() {
  local before upgrade
  before=$(passwords)
  helm upgrade tregua "$CHART" "${VALUES[@]}" --set roles.classifier.replicas=4 >/dev/null &
  upgrade=$!
  run_job tregua-check-config
  run_job tregua-migrate
  wait "$upgrade"
  expect "classifiers after the upgrade" 4 "$(replicas)"
  [[ $(passwords) == "$before" ]] || fail "the upgrade changed the bundled servers' passwords"
}
