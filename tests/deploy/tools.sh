# shellcheck shell=bash
# What every part of scripts/test-deploy.sh and scripts/test-packages.sh uses.

readonly TOOLS="${XDG_DATA_HOME:-$HOME/.local/share}/tregua/tools"
PATH=$TOOLS/deploy/bin:$TOOLS/bin:$PATH

say() { echo "$(basename "$0" .sh): $*" >&2; }

fail() {
  say "$@"
  exit 1
}

# need PROGRAM DEBIAN_PACKAGE
need() {
  command -v "$1" >/dev/null || { apt-get update -qq && apt-get install -y -qq "$2" >&2; } ||
    fail "$1 is missing. Install the $2 package."
}

need_docker() { docker info >/dev/null || fail "this part needs a running Docker engine."; }

need_cluster_tools() {
  [[ ! -x $TOOLS/deploy/bin/kubelet ]] || return 0
  command -v micromamba >/dev/null ||
    fail "micromamba is missing. It installs etcd, Kubernetes, Helm and Compose."
  micromamba create --yes --quiet --prefix "$TOOLS/deploy" --channel conda-forge \
    etcd kubernetes-{server,node,client}=1.34 kubernetes-helm=4.2 docker-compose
}

# binary [--release]: prints the path of TREGUA_BIN, or of a new build.
binary() {
  [[ -z ${TREGUA_BIN:-} ]] || { realpath -e "$TREGUA_BIN" && return; }
  cargo build --locked --bin tregua "$@" --message-format json-render-diagnostics |
    sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
}

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# eventually WHAT COMMAND...: polls for up to PATIENCE seconds, or five minutes.
eventually() {
  local what=$1 deadline=$((SECONDS + ${PATIENCE:-300}))
  shift
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || fail "timed out waiting for $what"
    sleep 1
  done
}

# expect WHAT WANTED FOUND
expect() { [[ $3 == "$2" ]] || fail "$1: wanted '$2', found '$3'"; }

# How many disputes the simulator in this container has seen end right.
ended_right() { docker logs "$1" 2>&1 | grep -c '^right' || true; }

has_ended_right() { (($(ended_right "$1") >= $2)); }

# mediates SIMULATOR COUNT: waits until that many more disputes have ended right.
mediates() {
  eventually "$2 more disputes to end right" has_ended_right "$1" $(($(ended_right "$1") + $2))
}

# Lets the simulator finish its open disputes. It fails if any dispute ever ended wrong.
settle() {
  docker stop --timeout 200 "$1" >/dev/null
  docker logs "$1" 2>&1 | grep -v '^right' >&2
  expect "the simulator's exit code" 0 "$(docker inspect --format '{{.State.ExitCode}}' "$1")"
}

# run_parts KNOWN [PART]...: runs test_PART for each, or for all the words of KNOWN, with a scratch folder in WORK.
run_parts() {
  local part known
  read -ra known <<<"$1"
  shift
  (($#)) || set -- "${known[@]}"
  for part; do
    [[ " ${known[*]} " == *" $part "* ]] || fail "there is no part '$part'. Choose from: ${known[*]}"
  done
  WORK=$(mktemp -d)
  trap 'rm -rf "$WORK"' EXIT
  for part; do
    say "== $part"
    ("test_$part")
    say "== $part passed"
  done
}
