#!/bin/bash
# What the postgres image's entry point does on an empty data folder, as its manual describes it.
set -euo pipefail

if [[ $(id -u) == 0 ]]; then
  install --directory --owner postgres --mode 700 "$PGDATA"
  exec setpriv --reuid postgres --regid postgres --clear-groups "$0" "$@"
fi
if [[ ! -e $PGDATA/PG_VERSION ]]; then
  initdb --no-sync --encoding UTF8 --username postgres --auth-local trust \
    --auth-host scram-sha-256 --pwfile <(echo "${POSTGRES_PASSWORD:-$(<"$POSTGRES_PASSWORD_FILE")}")
  echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
  echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
  pg_ctl start --wait --options "-c listen_addresses=''"
  for script in /docker-entrypoint-initdb.d/*.sql; do
    [[ ! -e $script ]] || psql --username postgres --set ON_ERROR_STOP=1 --file "$script"
  done
  pg_ctl stop --wait
fi
exec "$@"
