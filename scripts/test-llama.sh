#!/usr/bin/env bash
# Runs the classifier and the core against a real llama.cpp server with a very small model. It
# proves the wire format and the handling of a poor model, not the quality of any model.
# The first run downloads llama.cpp, unless it is on PATH, and 270 MB of weights.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly MODEL=HuggingFaceTB/SmolLM2-135M-Instruct
readonly REVISION=12fd25f77366fa6b3b4b768ec3050bf629380bac
readonly CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/tregua/llama"
readonly WEIGHTS="$CACHE/$REVISION.gguf"
readonly LOG="$CACHE/server.log"
PATH="$PATH:$CACHE/env/bin"

main() {
  mkdir -p "$CACHE"
  command -v llama-server >/dev/null || install_server
  [[ -f $WEIGHTS ]] || make_weights
  start_server
  LLAMA_URL="$url/v1" "${CARGO:-cargo}" test --locked -p tregua-classifier --test classifier -- \
    --ignored --nocapture a_real_small_model | tee "$CACHE/test.log"
  grep -q "ok. 1 passed" "$CACHE/test.log" || fail "the test did not run."
}

fail() {
  echo "test-llama: $*" >&2
  exit 1
}

install_server() {
  command -v micromamba >/dev/null ||
    fail "there is no llama-server. Install llama.cpp, or micromamba so that this script can."
  micromamba create -y -q -p "$CACHE/env" -c conda-forge 'llama.cpp=*=cpu*'
}

make_weights() {
  python3 -m venv "$CACHE/venv" || fail "converting the model needs Python 3.10 or newer, with venv."
  "$CACHE/venv/bin/pip" install -q gguf==0.19.0 huggingface_hub safetensors
  "$CACHE/venv/bin/python" scripts/smollm_to_gguf.py "$MODEL" "$REVISION" "$WEIGHTS.part"
  mv "$WEIGHTS.part" "$WEIGHTS"
}

# Sets $url.
start_server() {
  local port
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  url="http://127.0.0.1:$port"
  llama-server --model "$WEIGHTS" --host 127.0.0.1 --port "$port" --ctx-size 4096 --parallel 1 \
    --threads 1 >"$LOG" 2>&1 &
  server=$!
  trap 'kill "$server" 2>/dev/null' EXIT
  for _ in {1..120}; do
    kill -0 "$server" 2>/dev/null || fail "llama-server stopped. See $LOG."
    curl -fs --noproxy '*' -o /dev/null "$url/health" && return
    sleep 1
  done
  fail "llama-server was not ready in two minutes. See $LOG."
}

main
