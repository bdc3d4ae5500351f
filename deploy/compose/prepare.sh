#!/bin/bash
# Runs before the other services. It makes the passwords once, and gives each service a volume with
# only its own. It also copies in tregua.toml and tregua.key, which only their owner may read.
set -euo pipefail
cd /volumes

readonly ROLES=(ingest session classifier reply-gate writer reader sender console)

# It starts with a letter, as NATS would read a leading digit as a number.
password() { echo "p$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"; }

# A role that an upgrade adds gets its password here, and the others keep theirs.
make_nats_passwords() {
  local role name secret
  for role in "${ROLES[@]}"; do
    [[ ! -s $role/nats-url ]] || continue
    secret=$(password) name=${role//-/_}
    echo "export TREGUA_${name^^}_PASSWORD=$secret" >>nats/passwords
    echo "nats://$role:$secret@nats:4222?role=$role" >"$role/nats-url"
  done
}

make_secrets() {
  local role
  password >postgres/admin-password
  for role in session console; do
    password >"postgres/$role-password"
    echo "postgres://tregua_$role:$(<"postgres/$role-password")@postgres/tregua" >"$role/database-url"
  done
  password >console/console-token
}

copy_settings() {
  if grep -qs 'tregua simulate' config/tregua.toml; then
    echo "These volumes hold the demo's disputes. Remove them: docker compose --profile demo down --volumes" >&2
    exit 1
  fi
  cp /settings/tregua.toml config/
  cp /settings/tregua.key key/
}

# An older compose file has no volume for a newer role.
mkdir -p "${ROLES[@]}"
make_nats_passwords
[[ -e console/console-token ]] || make_secrets
[[ ! -e /settings/tregua.toml ]] || copy_settings
chown -R 65532:65532 "${ROLES[@]}" config key nats nats-data
chmod -R go= "${ROLES[@]}" config key nats
