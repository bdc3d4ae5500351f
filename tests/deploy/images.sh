# shellcheck shell=bash
# Tregua's image, and stand-ins for the public ones. Nothing is pulled.

export RUNTIME_IMAGE=tregua-stand-in/debian:local BUILDER_IMAGE=tregua-stand-in/rust:local
export NATS_IMAGE=tregua-stand-in/nats:local POSTGRES_IMAGE=tregua-stand-in/postgres:local
export JAEGER_IMAGE=tregua-stand-in/jaeger:local TREGUA_IMAGE=${TREGUA_TEST_IMAGE:-tregua-test:local}

# On the host's network, so that a build reaches the same package mirror as the host.
build() {
  docker build --force-rm --network host "$@" &>"$WORK/build.log" || fail "$(tail -n 40 "$WORK/build.log")"
}

debian_stand_in() {
  local mirror
  need_docker
  ! docker image inspect "$RUNTIME_IMAGE" &>/dev/null || return 0
  need debootstrap debootstrap
  # shellcheck disable=SC2016 # apt expands these.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
    awk '$2 ~ /^(bookworm|trixie|stable|sid)$/ && !found++ { print $1 }')
  [[ -n $mirror ]] || fail "apt's settings name no Debian mirror to make a base image from."
  say "making a Debian base image"
  debootstrap --variant=minbase bookworm "$WORK/debian" "$mirror" >/dev/null
  rm -rf "$WORK"/debian/{var/cache/apt,var/lib/apt/lists,usr/share/{doc,info,locale,man}}/*
  tar -C "$WORK/debian" -c . | docker import - "$RUNTIME_IMAGE" >/dev/null
}

stand_ins() {
  local context=$WORK/stand-ins name
  debian_stand_in
  scripts/setup.sh
  cp -rT tests/deploy/stand-ins "$context"
  cp "$(command -v nats-server)" "$context"
  for name in nats jaeger postgres; do
    build --build-arg DEBIAN_IMAGE="$RUNTIME_IMAGE" --target "$name" \
      --tag "tregua-stand-in/$name:local" "$context"
  done
}

prebuilt_image() {
  local context=$WORK/prebuilt
  debian_stand_in
  mkdir -p "$context/target/release"
  cp -r Dockerfile .dockerignore deploy "$context"
  strip -o "$context/target/release/tregua" "$(binary)"
  build --build-arg RUNTIME_IMAGE --target prebuilt --tag "$TREGUA_IMAGE" "$context"
}

source_image() {
  local context=$WORK/builder cargo_home=${CARGO_HOME:-$HOME/.cargo} sysroot
  debian_stand_in
  cargo fetch --locked
  sysroot=$(rustc --print sysroot)
  mkdir "$context"
  cp tests/deploy/stand-ins/builder.Dockerfile "$context/Dockerfile"
  tar -C / -cf "$context/rust.tar" "${sysroot#/}"/{bin,lib} "${cargo_home#/}/registry"
  [[ -z ${TREGUA_RELEASE_CACHE:-} ]] ||
    tar -C "$TREGUA_RELEASE_CACHE" -rf "$context/rust.tar" --transform 's|^|cache/|S' release
  build --build-arg DEBIAN_IMAGE="$RUNTIME_IMAGE" --build-arg CARGO_HOME="$cargo_home" \
    --build-arg SYSROOT="$sysroot" --tag "$BUILDER_IMAGE" "$context"
  docker build --force-rm --network host --build-arg RUNTIME_IMAGE --build-arg BUILDER_IMAGE \
    --tag "$TREGUA_IMAGE" .
  say "the image is $(docker images --format '{{.Size}}' "$TREGUA_IMAGE")"
}
