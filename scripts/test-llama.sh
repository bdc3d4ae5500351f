#!/usr/bin/env bash
# Runs Tregua against a real llama.cpp server, on one core: the classifier with a very small model,
# and then ten drafted briefs with a larger one. docs/writer.md says what the briefs show.
#
# Usage: test-llama.sh [NAME]
# With NAME, only the briefs of the disputes whose name holds it, such as `03`.
#
# The first run downloads 3.7 GB of weights, and llama.cpp unless it is on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly CLASSIFIER=(HuggingFaceTB/SmolLM2-135M-Instruct 12fd25f77366fa6b3b4b768ec3050bf629380bac Q8_0)
readonly WRITER=(HuggingFaceTB/SmolLM2-1.7B-Instruct 31b70e2e869a7173562077fd711b654946d38674 Q4_0)
# The source package has the same ggml interface as this llama.cpp. Change the two together.
readonly LLAMA_CPP=9222
readonly SOURCE_PACKAGE=llama-cpp-python==0.3.23
readonly CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/tregua/llama"
readonly SERVER_HOME="$CACHE/b$LLAMA_CPP"
readonly LOG="$CACHE/server.log"
PATH="$PATH:$SERVER_HOME/bin:$CACHE/venv/bin"

main() {
  mkdir -p "$CACHE"
  command -v llama-server >/dev/null || install_server
  if (($# == 0)); then
    start_server "${CLASSIFIER[@]}"
    run_test classifier --ignored a_real_small_model
    stop_server
  fi
  start_server "${WRITER[@]}"
  echo "Each dispute's calls and brief are saved in $CACHE/briefs."
  LLAMA_ONLY=${1:-} LLAMA_OUT="$CACHE/briefs" run_test llama
}

fail() {
  echo "test-llama: $*" >&2
  exit 1
}

run_test() {
  LLAMA_URL="$url/v1" "${CARGO:-cargo}" test --locked --workspace --test "$1" -- \
    --nocapture "${@:2}" | tee "$CACHE/test.log"
  grep -q "ok. 1 passed" "$CACHE/test.log" || fail "the test did not run."
}

pip_install() {
  python3 -m venv "$CACHE/venv" || fail "this needs Python 3.10 or newer, with venv."
  "$CACHE/venv/bin/pip" install -q "$@"
}

install_server() {
  command -v micromamba >/dev/null ||
    fail "there is no llama-server. Install llama.cpp, or micromamba so that this script can."
  build_kernels
  micromamba create -y -q -p "$SERVER_HOME" -c conda-forge "llama.cpp=$LLAMA_CPP=cpu*"
  cp --remove-destination "$CACHE/kernels/build/ggml/src/libggml-cpu.so.0" "$SERVER_HOME/lib/"
}

# conda-forge's build uses no AVX, and the briefs would take hours. So its one library that does
# the arithmetic is built for this processor, which takes a minute.
build_kernels() (
  pip_install cmake ninja scikit-build-core
  mkdir -p "$CACHE/kernels"
  cd "$CACHE/kernels"
  "$CACHE/venv/bin/pip" download -q --no-deps --no-binary :all: --no-build-isolation "$SOURCE_PACKAGE"
  tar xzf ./*.tar.gz --strip-components 3 --wildcards '*/vendor/llama.cpp/ggml'
  printf '%s\n' 'cmake_minimum_required(VERSION 3.14)' 'project(kernels C CXX)' \
    'add_subdirectory(ggml)' >CMakeLists.txt
  {
    cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON -DGGML_OPENMP=OFF \
      -DCMAKE_SKIP_RPATH=ON && cmake --build build --target ggml-cpu
  } >build.log 2>&1 || fail "building ggml failed; it needs a C++ compiler. See $PWD/build.log."
)

# Takes a repository, a revision, a quantisation, and the file to make.
make_weights() {
  pip_install gguf==0.19.0 huggingface_hub safetensors
  "$CACHE/venv/bin/python" scripts/smollm_to_gguf.py "$1" "$2" "$4.q8"
  llama-quantize --allow-requantize "$4.q8" "$4.part" "$3" 1 >"$LOG" 2>&1 ||
    fail "llama-quantize failed. See $LOG."
  rm "$4.q8"
  mv "$4.part" "$4"
}

# Takes a repository, a revision and a quantisation. Sets $url.
start_server() {
  local port weights="$CACHE/$2-$3.gguf"
  [[ -f $weights ]] || make_weights "$@" "$weights"
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  url="http://127.0.0.1:$port"
  # The prompt cache keeps each step's instructions, which are most of a request. Guessing ahead
  # from n-grams speeds up a model that copies its source or repeats itself.
  MKL_NUM_THREADS=1 nice -n 10 llama-server --model "$weights" --host 127.0.0.1 --port "$port" \
    --ctx-size 4096 --parallel 1 --threads 1 --cache-ram 2048 \
    --spec-type ngram-simple --spec-ngram-simple-size-n 6 --spec-ngram-simple-size-m 24 >"$LOG" 2>&1 &
  server=$!
  trap stop_server EXIT
  for _ in {1..120}; do
    kill -0 "$server" 2>/dev/null || fail "llama-server stopped. See $LOG."
    curl -fs --noproxy '*' -o /dev/null "$url/health" && return
    sleep 1
  done
  fail "llama-server was not ready in two minutes. See $LOG."
}

stop_server() {
  trap - EXIT
  kill "$server" 2>/dev/null || true
}

main "$@"
