# shellcheck shell=bash
# The oldest and the newest PostgreSQL: backups in the image, and a private cluster's move.

readonly OLDEST_POSTGRES=13 NEWEST_POSTGRES=18

test_postgresql() {
  local major
  declare -gA PORT
  CLIENTS=()
  need jq jq
  prebuilt_image
  # The servers do not run as root, so their account must be able to reach them.
  chmod a+x "$WORK"
  trap stop_servers EXIT
  for major in "$OLDEST_POSTGRES" "$NEWEST_POSTGRES"; do start_server "$major"; done
  need_newest_clients
  # Any valid keys will do: nothing here reaches a relay.
  cat >"$WORK/tregua.toml" <<CONFIG
mostro.pubkey = "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"
mostro.relays = ["ws://127.0.0.1:$(free_port)"]
solvers = [{ pubkey = "c6047f9441ed7d6d3045406e95c07cd85c778e4b8cef3ca7abac09b95c709ee5", permission = "write" }]
CONFIG
  check_backups_across_versions
  check_move_to_newer_version

  mkdir "$WORK/empty"
  CLIENTS=(--volume "$WORK/empty:/opt/postgresql:ro")
  [[ $(in_image "$NEWEST_POSTGRES" doctor --role session 2>&1 </dev/null) == *'warning backup'* ]] ||
    fail "doctor does not say that there is no pg_dump"
}

as_server() { setpriv --reuid nobody --regid nogroup --clear-groups env --chdir / "$@"; }

# psql_on MAJOR USER DATABASE PSQL_ARGUMENT...
psql_on() {
  PGPASSWORD=$2 "$WORK/pg$1/bin/psql" --host 127.0.0.1 --port "${PORT[$1]}" --username "$2" \
    --dbname "$3" --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 "${@:4}"
}

# As a hosted server is: its administrator is no superuser. Each user's password is its name.
start_server() {
  local bin=$WORK/pg$1/bin data=$WORK/cluster$1
  micromamba create --yes --quiet --prefix "$WORK/pg$1" --channel conda-forge "postgresql=$1"
  PORT[$1]=$(free_port)
  install --directory --owner nobody "$data"
  echo postgres >"$WORK/password"
  as_server "$bin/initdb" --no-sync --encoding UTF8 --locale C --username postgres \
    --auth scram-sha-256 --pwfile "$WORK/password" "$data" >/dev/null
  as_server "$bin/pg_ctl" start --silent --pgdata "$data" --log "$data/log" \
    --options "-h 127.0.0.1 -p ${PORT[$1]} -k ''"
  psql_on "$1" postgres postgres --command "CREATE ROLE admin LOGIN CREATEDB CREATEROLE PASSWORD 'admin'"
  TREGUA_POSTGRES_SESSION_PASSWORD=tregua_session TREGUA_POSTGRES_CONSOLE_PASSWORD=tregua_console \
    psql_on "$1" admin postgres --file deploy/helm/tregua/files/postgres-users.sql
}

stop_servers() {
  local major
  for major in "${!PORT[@]}"; do
    as_server "$WORK/pg$major/bin/pg_ctl" stop --silent --mode immediate --pgdata "$WORK/cluster$major"
  done
}

need_newest_clients() {
  local found
  found=$(docker run --rm --network none --entrypoint pg_dump "$TREGUA_IMAGE" --version)
  [[ $found =~ [0-9]+ ]] && ((BASH_REMATCH[0] >= NEWEST_POSTGRES)) && return
  say "NOT TESTED: an image with its own pg_dump $NEWEST_POSTGRES. This build has $found."
  say "The same script now fetches the programs with this machine's apt, to be mounted over those."
  deploy/docker/postgres-clients.sh "$WORK/clients" forky >/dev/null
  CLIENTS=(--volume "$WORK/clients:/opt/postgresql:ro")
}

# in_image MAJOR ARGUMENT...
in_image() {
  docker run --rm --interactive --network host --read-only --ipc none --cap-drop ALL --log-driver none \
    --volume "$WORK/tregua.toml:/etc/tregua/tregua.toml:ro" "${CLIENTS[@]}" \
    --env "TREGUA_DATABASE_URL=postgres://tregua_session:tregua_session@localhost:${PORT[$1]}/tregua" \
    "$TREGUA_IMAGE" "${@:2}"
}

readonly FINGERPRINT="SELECT (SELECT count(*) || ' ' || md5(string_agg(state::text, '' ORDER BY id)) FROM disputes),
  (SELECT md5(string_agg(bytes, '' ORDER BY start)) FROM evidence_parts)"

check_backups_across_versions() {
  local old=$OLDEST_POSTGRES new=$NEWEST_POSTGRES original from to major
  psql_on "$old" tregua_session tregua --file tests/fixtures/0.1.0/database.sql >/dev/null
  # A file of 32 MB, in parts, is far more than the pipes between the programs hold.
  psql_on "$old" tregua_session tregua --command "INSERT INTO evidence_parts SELECT dispute_id, message_id, n,
    (SELECT string_agg(sha256((n || '.' || i)::bytea), '') FROM generate_series(1, 16384) i)
    FROM evidence_parts, generate_series(1, 64) n"
  original=$(psql_on "$old" tregua_console tregua --command "$FINGERPRINT")
  restores() {
    in_image "$1" restore - --replace "${@:3}" <"$2"
    expect "$2 on $1" "$original" "$(psql_on "$1" tregua_console tregua --command "$FINGERPRINT")"
  }

  in_image "$new" migrate </dev/null
  for major in "$old" "$new"; do
    # As version 0.1.0 made its backups.
    PGPASSWORD=postgres "$WORK/pg$major/bin/pg_dump" --no-owner --no-privileges --format custom \
      "postgres://postgres@127.0.0.1:${PORT[$old]}/tregua" >"$WORK/plain$major.dump"
  done
  restores "$new" "$WORK/plain$old.dump"
  restores "$old" "$WORK/plain$new.dump"
  for from in "$old" "$new"; do
    in_image "$from" backup - </dev/null >"$WORK/from$from.dump"
    for to in "$old" "$new"; do restores "$to" "$WORK/from$from.dump"; done
  done

  ! head --bytes 20M "$WORK/from$new.dump" | in_image "$old" restore - --replace ||
    fail "a cut-off backup was restored"
  expect "after a cut-off backup" "$original" "$(psql_on "$old" tregua_console tregua --command "$FINGERPRINT")"
  "$WORK/pg$new/bin/pg_restore" --file /dev/null "$WORK/from$old.dump" ||
    fail "pg_restore does not read a backup by itself"
}

# on_version MAJOR ARGUMENT...: on a system whose PostgreSQL is of that version.
on_version() {
  PATH=$WORK/pg$1/bin:$PATH "$WORK/prebuilt/target/release/tregua" "${@:2}" \
    --config "$WORK/tregua.toml" --data-dir "$WORK/data"
}

# The steps of "A new PostgreSQL" in docs/operating.md.
check_move_to_newer_version() {
  local old=$OLDEST_POSTGRES new=$NEWEST_POSTGRES before report
  on_version "$old" restore "$WORK/plain$old.dump"
  before=$(on_version "$old" disputes list --json | jq --compact-output '[.. | .id? | strings] | sort')
  [[ $before != '[]' ]] || fail "the private cluster lists no dispute"
  ! report=$(on_version "$new" doctor --role console 2>&1) || fail "doctor passed: $report"
  [[ $report == *"made by PostgreSQL $old, which is not installed"* ]] || fail "$report"

  on_version "$old" backup "$WORK/data/move.dump"
  mv "$WORK/data/postgres" "$WORK/data/postgres.old"
  on_version "$new" restore "$WORK/data/move.dump"
  report=$(on_version "$new" doctor --role console 2>&1) || fail "$report"
  [[ $report == *"holds a database of PostgreSQL $new"* ]] || fail "$report"
  expect "the disputes after the move" "$before" \
    "$(on_version "$new" disputes list --json | jq --compact-output '[.. | .id? | strings] | sort')"
}
