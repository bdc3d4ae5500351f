#!/usr/bin/env bash
# Sends a dispute through separate processes, a timer and a restart, and checks its trace through a
# real Jaeger's API. The first run installs Jaeger from conda-forge. That build is older than
# Jaeger's OTLP support, so tests/tracing/otlp_bridge.py stands in front of it.
# SCREENSHOT names a PNG file in which to save the trace's page; that needs Chromium.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/tregua/tracing"
servers=()

main() {
  mkdir -p "$CACHE"
  scripts/setup.sh
  [[ -x $CACHE/env/bin/jaeger-all-in-one ]] || install_jaeger
  "$CACHE/venv/bin/python" -c 'import opentelemetry.proto' 2>/dev/null || install_bridge
  trap 'kill "${servers[@]}" 2>/dev/null || true' EXIT
  start_servers
  JAEGER_URL=$jaeger JAEGER_OTLP_URL=$otlp "${CARGO:-cargo}" test --locked -p tregua --test e2e -- \
    --ignored --nocapture observing::jaeger_shows | tee "$CACHE/test.log"
  grep -q "ok. 1 passed" "$CACHE/test.log" || fail "the test did not run."
  [[ -z ${SCREENSHOT:-} ]] || screenshot "$(grep -o "$jaeger/trace/[0-9a-f]*" "$CACHE/test.log")"
}

fail() {
  echo "test-tracing: $*" >&2
  exit 1
}

install_jaeger() {
  command -v micromamba >/dev/null || fail "installing Jaeger needs micromamba."
  micromamba create -y -q -p "$CACHE/env" -c conda-forge jaeger-all-in-one=1.31
}

install_bridge() {
  python3 -m venv "$CACHE/venv" || fail "the bridge needs Python 3.10 or newer, with venv."
  "$CACHE/venv/bin/pip" install -q opentelemetry-proto
}

# Sets $jaeger and $otlp. Jaeger listens on every interface unless each of its ports is moved.
start_servers() {
  local query collector grpc bridge any=127.0.0.1:0
  read -r query collector grpc bridge < <(python3 -c 'import socket
print(*(held.getsockname()[1] for held in [socket.create_server(("127.0.0.1", 0)) for _ in range(4)]))')
  "$CACHE/env/bin/jaeger-all-in-one" --query.http-server.host-port "127.0.0.1:$query" \
    --collector.http-server.host-port "127.0.0.1:$collector" \
    --collector.grpc-server.host-port "127.0.0.1:$grpc" --query.grpc-server.host-port $any \
    --admin.http.host-port $any --http-server.host-port $any \
    --processor.jaeger-binary.server-host-port $any --processor.jaeger-compact.server-host-port $any \
    --processor.zipkin-compact.server-host-port $any >"$CACHE/jaeger.log" 2>&1 &
  servers+=($!)
  "$CACHE/venv/bin/python" tests/tracing/otlp_bridge.py "$bridge" "$collector" >"$CACHE/bridge.log" 2>&1 &
  servers+=($!)
  jaeger="http://127.0.0.1:$query" otlp="http://127.0.0.1:$bridge"
  for _ in {1..120}; do
    for server in "${servers[@]}"; do
      kill -0 "$server" 2>/dev/null || fail "Jaeger or its bridge stopped. See the logs in $CACHE."
    done
    curl -fs --noproxy '*' -o /dev/null "$jaeger/api/services" &&
      curl -fs --noproxy '*' -o /dev/null -d '' "$otlp/v1/traces" && return
    sleep 1
  done
  fail "Jaeger was not ready in two minutes. See the logs in $CACHE."
}

screenshot() {
  local options=(--headless --no-proxy-server --disable-background-networking --hide-scrollbars)
  # Chromium refuses to start as root with its sandbox on.
  ((EUID != 0)) || options+=(--no-sandbox)
  chromium "${options[@]}" --user-data-dir="$CACHE/chromium" --window-size=1500,2100 \
    --virtual-time-budget=15000 --screenshot="$SCREENSHOT" "$1" 2>"$CACHE/chromium.log" ||
    fail "Chromium took no screenshot. See $CACHE/chromium.log."
}

main
