# shellcheck shell=bash
# An operator's life with the packages. Each step runs as root, in the container that
# scripts/test-packages.sh boots.

# shellcheck disable=SC2034 # That script reads it.
readonly STEPS=(install_package init_afresh init_for_the_simulator mediate read_a_receipt check_as_root
  share_the_environment reload feed_the_watchdog upgrade_package back_up_and_restore move_the_database
  change_the_key purge demo_from_the_tarball serve_from_the_tarball)

# says WORDS COMMAND...: the command must succeed, and print these words.
says() {
  local said
  said=$("${@:2}" 2>&1) || fail "'${*:2}' failed: $said"
  [[ $said == *"$1"* ]] || fail "'${*:2}' did not say '$1', but: $said"
}

# refuses WORDS COMMAND...: the command must fail, and print these words.
refuses() {
  local said
  ! said=$("${@:2}" 2>&1) || fail "'${*:2}' was not refused"
  [[ $said == *"$1"* ]] || fail "'${*:2}' did not say '$1', but: $said"
}

# Only the reading of the receipt gives the amount in this form.
plays_the_demo() { says 180000.00 "$@" demo; }

as_a_user() { runuser --user operator -- env --chdir /home/operator "$@"; }

unit() { systemctl show tregua --value --property "$1"; }

# Whether this run of the service has logged these words.
has_logged() { [[ $(journalctl "_SYSTEMD_INVOCATION_ID=$(unit InvocationID)") == *"$1"* ]]; }

serves() { eventually "the service to listen" has_logged "listening on"; }

# Prints the id of each dispute that has ended right, or of each with the given story.
right() { awk -v story="${1:-}" '$1 == "right" && (!story || $3 == story) { print $2 }' /srv/log; }

is_decided() { grep -q '^wrong' /srv/log || (($(right | wc -l) >= $1)); }

goes_on_mediating() {
  eventually "2 more disputes to end" is_decided $(($(right | wc -l) + 2))
  ! grep '^wrong' /srv/log || fail "a dispute ended wrong"
}

install_package() {
  says "sudo tregua init" apt-get install --yes --no-install-recommends /dist/*.deb
  apt-get satisfy --yes --no-install-recommends "$(dpkg-deb --field /dist/*.deb Recommends)" >/dev/null
  expect "the service before init" "inactive disabled" "$(unit ActiveState) $(unit UnitFileState)"
  says "doctor" zcat /usr/share/man/man1/tregua.1.gz
  says "tregua" bash -c 'source /usr/share/bash-completion/completions/tregua; complete -p tregua'
  says "Apache" cat /usr/share/doc/tregua/nats-server/copyright
  says "Tokio Contributors" zcat -f /usr/share/doc/tregua/library-licences.txt*
  # The manual says that Tregua does without Debian's own cluster.
  systemctl disable --now --quiet postgresql
  useradd --create-home --no-user-group operator
}

init_afresh() {
  umask 077
  says "sudo systemctl enable --now tregua" tregua init
  expect "the owners and modes" "root 644 root 600" "$(stat -c '%U %a' /etc/tregua/tregua.{toml,key} | xargs)"
  refuses "exists" tregua init
  says "Wrote own/tregua.toml" tregua init --config own/tregua.toml
  says "Wrote tregua.toml" as_a_user tregua init
  rm -r /etc/tregua/tregua.{toml,key} /home/operator/tregua.{toml,key} own
}

# The simulated node knows Tregua by a key of its own making, which `init` copies.
init_for_the_simulator() {
  local keys
  systemd-run --quiet --unit simulator --remain-after-exit --property StandardOutput=file:/srv/log \
    --property TimeoutStopSec=5m tregua simulate --config /srv/tregua.toml --key /srv/tregua.key \
    --files 127.0.0.1:7001 --every 15s --patience 5m
  eventually "the simulator" grep -q Waiting /srv/log
  mapfile -t keys < <(grep -oP 'pubkey = "\K\w+' /srv/tregua.toml)
  tregua init --key-file /srv/tregua.key --node "${keys[0]}" --relay ws://127.0.0.1:7000 --solver "${keys[1]}" >/dev/null
  install -m 644 /srv/files-ca.pem /etc/tregua
  sed -i "1i $(grep ^evidence /srv/tregua.toml)" /etc/tregua/tregua.toml
  says "/var/lib/tregua holds no database yet" tregua doctor --role session
}

mediate() {
  systemctl enable --now --quiet tregua
  goes_on_mediating
  expect "the NATS server" /usr/libexec/tregua/nats-server "$(pgrep -a nats-server | cut -d ' ' -f 2)"
  says $'NoNewPrivs:\t1\nSeccomp:\t2' cat "/proc/$(unit MainPID)/status"
  # systemd goes on without these mounts in a container that forbids them.
  says ro, findmnt --task "$(unit MainPID)" --output OPTIONS /
  says /var/lib/tregua findmnt --task "$(unit MainPID)" /var/lib/tregua
}

shows_the_amount() { [[ $(tregua disputes show "$(right SendsAReceipt | head -n 1)") == *180000.00* ]]; }

read_a_receipt() { eventually "the service to read the receipt" shows_the_amount; }

check_as_root() {
  says "the private server runs" tregua doctor --live
  says "Tregua is running on" tregua doctor --role session
  (cd /etc/tregua && says "the private server runs" tregua doctor --role session)
  refuses "with sudo" as_a_user tregua doctor
  expect "files that are not the service's" "" "$(find /var/lib/tregua ! -user tregua 2>/dev/null)"
}

share_the_environment() {
  local file=/etc/tregua/environment value
  umask 077
  for value in 'warn,tregua=debug' ' "warn,tregua=debug" ' "'warn,tregua=debug'"; do
    printf '# TREGUA_LOG="\n\nTREGUA_LOG =%s\n' "$value" >$file
    says '"warn,tregua=debug"' tregua doctor --config-only --json
  done
  says '"warn,tregua=trace"' env TREGUA_LOG=warn,tregua=trace tregua doctor --config-only --json
  printf 'TREGUA_LOG=warn,\\\ntregua=debug\n' >$file
  refuses "$file:1: " tregua doctor --config-only
  echo 'export TREGUA_LOG=warn' >$file
  refuses "$file:1: systemd ignores" tregua doctor --config-only
  rm $file
}

reload() {
  local before
  before=$(unit MainPID)
  sed -i 's/^# renotify_after = .*/renotify_after = "20m"/' /etc/tregua/tregua.toml
  systemctl reload tregua
  eventually "the reload" has_logged "reloaded the config"
  expect "the process after a reload" "$before" "$(unit MainPID)"
}

has_changed() { [[ $(unit "$1") != "$2" ]]; }

feed_the_watchdog() {
  for _ in 1 2; do
    PATIENCE=50 eventually "a report to the watchdog" \
      has_changed WatchdogTimestampMonotonic "$(unit WatchdogTimestampMonotonic)"
  done
  expect "restarts of a sound service" 0 "$(unit NRestarts)"
  kill -STOP "$(unit MainPID)"
  eventually "a frozen service to be restarted" has_changed NRestarts 0
  says "Watchdog timeout" journalctl --unit tregua
  serves
  goes_on_mediating
}

upgrade_package() {
  local before
  before=$(unit InvocationID)
  dpkg --install /dist/*.deb >/dev/null
  has_changed InvocationID "$before" || fail "an upgrade did not restart the service"
  goes_on_mediating
  systemctl stop simulator
  ! grep '^wrong' /srv/log || fail "a dispute ended wrong"
  tail -n 1 /srv/log >&2
}

holds_the_disputes() { says "$(right | head -n 1)" tregua disputes list --json; }

back_up_and_restore() {
  says "Wrote /var/backups/tregua/" tregua backup --dir /var/backups/tregua --keep 14
  refuses "ran as the user tregua" tregua backup /root/tregua.dump
  tregua backup - >/root/tregua.dump
  refuses "another Tregua" tregua restore /var/backups/tregua/*.dump
  systemctl stop tregua
  expect "the service's end" success "$(unit Result)"
  refuses "ran as the user tregua" tregua restore /root/tregua.dump
  says "Disputes restored" tregua restore --replace /var/backups/tregua/*.dump
  # As on a new server.
  rm -r /var/lib/tregua/{nats,postgres}
  says "Disputes restored" tregua restore - </root/tregua.dump
  systemctl start tregua
  serves
  holds_the_disputes
}

# The manual's steps for a new PostgreSQL, here with the same version.
move_the_database() {
  systemctl stop tregua
  tregua backup /var/lib/tregua/move.dump >/dev/null
  mv /var/lib/tregua/postgres{,.old}
  says "Disputes restored" tregua restore /var/lib/tregua/move.dump
  systemctl start tregua
  serves
  holds_the_disputes
}

change_the_key() {
  systemctl stop tregua
  openssl rand -hex 32 | tee /etc/tregua/tregua.key >/dev/null
  says "now belongs" tregua rekey
  systemctl start tregua
  serves
  expect "the key's mode" 600 "$(stat -c %a /etc/tregua/tregua.key)"
}

kept() { find /etc/tregua /var/lib/tregua /var/backups/tregua -type f -exec cksum {} + | sort; }

purge() {
  local before
  apt-get remove --yes tregua >/dev/null
  ! pgrep --list-name --uid tregua || fail "the service outlived its package"
  before=$(kept)
  [[ $before == *tregua.key* && $before == *PG_VERSION* && $before == *.dump* ]] ||
    fail "removing the package deleted the key, the data or a backup"
  apt-get purge --yes tregua >/dev/null
  [[ $(kept) == "$before" ]] || fail "purging the package changed the key, the data or a backup"
}

demo_from_the_tarball() {
  expect "copies of nats-server" "" "$(find / -xdev -name nats-server -type f)"
  as_a_user mkdir "my programs"
  as_a_user tar -xzf /dist/*.tar.gz -C "my programs"
  ln -s /home/operator/my\ programs/*/bin/tregua /home/operator/link
  plays_the_demo as_a_user ./link
}

# The unit as it is in the repository, on the data that the purge left.
serve_from_the_tarball() {
  tar -xzf /dist/*.tar.gz -C /usr/local --strip-components=1 --no-overwrite-dir --keep-directory-symlink
  systemctl enable --now --quiet tregua
  serves
  holds_the_disputes
}
