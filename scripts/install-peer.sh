#!/usr/bin/env bash
# Installs a program that Tregua is tested against, from the crate registry into a per-user folder,
# and prints the folder that holds its binaries. TREGUA_PEERS_DIR moves the installation.
#
#   install-peer.sh [--debug] CRATE@VERSION
#
# --debug builds faster, and accepts any build of that version that is already there.
set -euo pipefail

readonly PEERS="${TREGUA_PEERS_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/tregua/peers}"

main() {
  local argument peer='' debug='' locked=--locked
  for argument; do
    case $argument in
      --debug) debug=--debug ;;
      [!-]*@?*) [[ -z $peer ]] || usage; peer=$argument ;;
      *) usage ;;
    esac
  done
  [[ -n $peer ]] || usage

  if [[ -z $debug ]] || ! installed "$peer"; then
    # The node and the relay compile .proto files.
    [[ $peer != mostro@* && $peer != nostr-rs-relay@* ]] || provide_protoc
    # The relay does not build with the versions in its own lock file.
    [[ $peer != nostr-rs-relay@* ]] || locked=''
    # Cargo does nothing if this very build is there.
    cargo install ${locked:+"$locked"} --root "$PEERS" ${debug:+"$debug"} "$peer" >&2
  fi
  (cd "$PEERS/bin" && pwd)
}

say() { echo "install-peer: $*" >&2; }

usage() {
  say "usage: install-peer.sh [--debug] CRATE@VERSION"
  exit 2
}

installed() {
  local programs program
  programs=$(cargo install --list --root "$PEERS" |
    awk -v crate="${1%@*} v${1#*@}:" '/^[^ ]/ { found = $0 == crate; next } found { print $1 }')
  [[ -n $programs ]] || return
  for program in $programs; do
    [[ -x $PEERS/bin/$program ]] || return
  done
}

provide_protoc() {
  have_protoc && return
  if command -v apt-get >/dev/null; then
    unpack_protoc
  elif command -v brew >/dev/null; then
    brew install protobuf >&2
  fi
  have_protoc && return
  say "protoc is missing. Install your system's package (protobuf-compiler or protobuf), or set PROTOC."
  exit 1
}

have_protoc() { "${PROTOC:-protoc}" --version >/dev/null 2>&1; }

# Unpacks the distribution's protoc into a scratch folder for this one build, with no sudo.
unpack_protoc() {
  local deb packages
  say "fetching protoc"
  mkdir -p "$PEERS"
  WORK=$(cd "$(mktemp -d "$PEERS/protoc.XXXXXX")" && pwd)
  trap 'rm -rf "$WORK"' EXIT
  mkdir -p "$WORK"/{lists/partial,cache}
  cat >"$WORK/apt.conf" <<CONF
#clear APT::Update;
Dir::State::Lists "$WORK/lists";
Dir::Cache "$WORK/cache";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
CONF
  apt-get -c "$WORK/apt.conf" -qq update >&2 || return 0
  read -ra packages <<<"$(apt-cache -c "$WORK/apt.conf" depends --recurse --important protobuf-compiler |
    awk '/^(protobuf-compiler|libproto|libabsl)/ { printf "%s ", $1 }')"
  (cd "$WORK" && apt-get -c "$WORK/apt.conf" -qq download "${packages[@]}" >&2) || return 0
  for deb in "$WORK"/*.deb; do
    dpkg-deb -x "$deb" "$WORK"
  done
  cat >"$WORK/protoc" <<WRAPPER
#!/bin/sh
LD_LIBRARY_PATH="$(echo "$WORK"/usr/lib/*-linux-*)" exec "$WORK/usr/bin/protoc" "\$@"
WRAPPER
  chmod +x "$WORK/protoc"
  export PROTOC=$WORK/protoc
}

main "$@"
