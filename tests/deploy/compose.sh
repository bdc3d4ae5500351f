# shellcheck shell=bash
# docker-compose.yml, on stand-in images.

test_compose() {
  need_cluster_tools
  need curl curl
  need jq jq
  stand_ins
  prebuilt_image
  export COMPOSE_PROJECT_NAME=tregua-test-$$ TREGUA_SETTINGS_DIR=$WORK/settings TREGUA_DEMO_EVERY=3s
  TREGUA_CONSOLE_PORT=$(free_port) JAEGER_PORT=$(free_port)
  export TREGUA_CONSOLE_PORT JAEGER_PORT
  export TREGUA_BACKUP_DIR=$WORK/backups TREGUA_BACKUP_EVERY=2s TREGUA_BACKUP_KEEP=2
  mkdir "$TREGUA_SETTINGS_DIR"
  trap 'compose_down $?' EXIT

  demo up --detach --no-build --wait
  local simulator
  simulator=$(demo ps --quiet simulator)
  mediates "$simulator" 3
  check_compose_doctor
  scale_to 4
  mediates "$simulator" 12
  eventually "four classifiers to be pulling work" are_pulling TREGUA_CLASSIFY 4
  scale_to 1
  mediates "$simulator" 6
  settle "$simulator"

  check_compose_confinement
  check_compose_console
  expect "NATS permission violations" 0 "$(demo logs nats | grep -c Violation)"
  (($(demo logs jaeger | grep -c 'POST /v1/traces'))) || fail "no span reached the collector"
  check_compose_backups
  check_compose_with_own_settings
}

compose() { docker-compose --progress quiet "$@"; }

demo() { compose --profile demo "$@"; }

compose_down() {
  local dispute
  if (($1)); then
    demo logs --tail 25
    for dispute in $(demo logs --no-log-prefix simulator | awk '$1 == "wrong" && n++ < 3 { print $2 }'); do
      demo logs | grep "$dispute" || true
      demo exec -T session tregua disputes show "$dispute" || true
    done
  fi >&2
  demo --profile backup down --volumes --timeout 1
}

scale_to() {
  say "scaling to $1"
  demo up --detach --no-build --no-recreate --wait --scale "classifier=$1" \
    --scale "reply-gate=$((($1 + 1) / 2))" --scale "session=$((($1 + 1) / 2))" \
    --scale "sender=$((($1 + 1) / 2))" --scale "ingest=$((($1 + 1) / 2))"
}

# are_pulling STREAM COUNT
are_pulling() {
  demo exec -T nats wget -q -O - 'http://127.0.0.1:8222/jsz?consumers=1' |
    jq --exit-status --arg stream "$1" --argjson count "$2" '.account_details[].stream_detail[]
      | select(.name == $stream) | .consumer_detail[0].num_waiting == $count'
}

check_compose_confinement() {
  local role holds
  while read -r role holds; do
    expect "$role's secrets" "$holds" \
      "$(demo exec -T "$role" find /run -type f -size +0 -printf '%f\n' </dev/null | sort | xargs)"
    expect "$role's user" 65532 "$(demo exec -T "$role" id -u </dev/null)"
  done <<'HOLDS'
ingest nats-url tregua.key
session database-url nats-url
classifier nats-url
reply-gate nats-url
writer nats-url
reader nats-url
sender nats-url tregua.key
console console-token database-url nats-url
HOLDS
  expect "the addresses of published ports" 127.0.0.1 \
    "$(demo ps --format json | jq -r '.Publishers[] | select(.PublishedPort > 0) | .URL' | sort -u)"
}

check_compose_console() {
  local page=http://127.0.0.1:$TREGUA_CONSOLE_PORT/disputes token url refusal
  token=$(demo exec -T console cat /run/secrets/console-token)
  [[ $(curl --silent --fail --noproxy '*' --header "Authorization: Bearer $token" "$page") == \
    *'href="/disputes/'* ]] || fail "the console lists no dispute"
  url=$(demo exec -T console cat /run/secrets/database-url)
  refusal=$(demo exec -T postgres psql "$url" --command 'DELETE FROM audit' 2>&1 || true)
  [[ $refusal == *'permission denied'* ]] || fail "the console's database user may write: $refusal"
}

check_compose_doctor() {
  local role report
  for role in ingest session classifier reply-gate writer reader sender console; do
    report=$(demo exec -T "$role" tregua doctor --role "$role" --live 2>&1) || fail "$role: $report"
  done
}

# has_lost FILE: whether the scheduled backups have replaced it.
has_lost() { [[ ! -e $1 ]]; }

check_compose_backups() {
  local files
  compose --profile backup up --detach --no-build backup
  eventually "a scheduled backup" compgen -G "$TREGUA_BACKUP_DIR/tregua-*.dump"
  files=("$TREGUA_BACKUP_DIR"/tregua-*.dump)
  eventually "the oldest backup to be deleted" has_lost "${files[0]}"
  compose --profile backup rm --stop --force backup backup-folder
  files=("$TREGUA_BACKUP_DIR"/tregua-*.dump)
  # It may have been stopped between a backup and the deletion that follows.
  ((${#files[@]} == 2 || ${#files[@]} == 3)) || fail "the backups that are kept: ${files[*]}"

  demo stop session
  compose run --rm -T database backup - >"$WORK/compose.dump"
  DISPUTES=$(demo exec -T postgres psql -U postgres tregua -Atc 'SELECT count(*) FROM disputes')
  expect "a scheduled backup's disputes" "{\"disputes\":$DISPUTES}" \
    "$(compose run --rm -T database restore - --replace --json <"${files[-1]}")"
}

# As an operator runs it: a config and a key that only their owner may read, and no demo.
check_compose_with_own_settings() {
  compose cp ingest:/run/key/tregua.key "$TREGUA_SETTINGS_DIR"
  compose exec -T ingest tail -n +2 /etc/tregua/tregua.toml >"$TREGUA_SETTINGS_DIR/tregua.toml"
  chmod 600 "$TREGUA_SETTINGS_DIR"/*
  [[ $(compose run --rm -T prepare 2>&1) == *"the demo's disputes"* ]] ||
    fail "real settings were put on the demo's volumes"
  demo down --volumes

  expect "the disputes restored into new volumes" "{\"disputes\":$DISPUTES}" \
    "$(compose run --rm -T database restore - --json <"$WORK/compose.dump")"
  compose up --detach --no-build
  compose up --detach --no-build --wait session classifier reply-gate writer reader console
  check_compose_console
  # With no relay it is not ready, but it has read its key.
  eventually "sender to start" compose exec -T sender bash -c 'tregua-ready | grep "nats: ok"'
  [[ $(demo run --rm -T simulator 2>&1) == *'may belong to a real installation'* ]] ||
    fail "the demo ran on a real installation's volumes"
}
