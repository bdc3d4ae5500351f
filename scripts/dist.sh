#!/usr/bin/env bash
# Puts a .tar.gz, a .deb and their checksums in dist/, for this machine's processor. They need a
# glibc as new as this machine's, so releases are made on Debian 12.
#
# TREGUA_BIN names a binary to pack, in place of a new release build.
# TREGUA_DIST names another folder than dist/.
set -euo pipefail
binary=${TREGUA_BIN:+$(realpath -e "$TREGUA_BIN")}
dist=${TREGUA_DIST:+$(realpath -m "$TREGUA_DIST")}
cd "$(dirname "$0")/.."
umask 022

main() {
  local version tarball deb
  if ! command -v dh >/dev/null || ! command -v help2man >/dev/null; then
    echo "dist: this needs Debian or Ubuntu, with the packages debhelper and help2man." >&2
    exit 1
  fi
  WORK=$(mktemp -d)
  trap 'rm -rf "$WORK"' EXIT
  export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}

  [[ -n $binary ]] || binary=$(release_build)
  version=$("$binary" --version)
  version=${version#tregua }
  tarball=tregua-$version-$(uname -m)-linux
  # Debian sorts 1.0.0~rc.1, and not 1.0.0-rc.1, before 1.0.0.
  version=${version//-/\~}
  deb=tregua_${version}_$(dpkg --print-architecture).deb

  lay_out "$WORK/$tarball"
  tar -C "$WORK" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
    -czf "$WORK/$tarball.tar.gz" "$tarball"
  make_deb "$WORK/$tarball" "$version"

  mkdir -p "${dist:=dist}"
  mv "$WORK/$tarball.tar.gz" "$WORK/$deb" "$dist"
  (cd "$dist" && sha256sum "$tarball.tar.gz" "$deb" | tee SHA256SUMS)
}

release_build() {
  cargo build --locked --release --bin tregua --message-format json-render-diagnostics |
    sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
}

# lay_out PREFIX: the files of both packages, as they would lie under /usr/local.
lay_out() {
  local tregua=$1/bin/tregua share=$1/share nats=$WORK/nats
  mkdir -p "$1/bin" "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d} \
    "$share"/{man/man1,doc/tregua/nats-server}
  strip -o "$tregua" "$binary"
  install -D -m 644 -t "$1/lib/systemd/system" deploy/systemd/tregua.service
  "$tregua" completions bash >"$share/bash-completion/completions/tregua"
  "$tregua" completions zsh >"$share/zsh/site-functions/_tregua"
  "$tregua" completions fish >"$share/fish/vendor_completions.d/tregua.fish"
  help2man --no-info --include deploy/man.h2m --output "$share/man/man1/tregua.1" "$tregua"
  cp -r --no-preserve=mode LICENSE README.md docs "$share/doc/tregua"
  library_licences >"$share/doc/tregua/library-licences.txt"

  # shared/servers/src/programs.rs looks for it here.
  scripts/setup.sh nats "$nats"
  install -D -t "$1/libexec/tregua" "$nats/usr/sbin/nats-server"
  install -m 644 -t "$share/doc/tregua/nats-server" \
    "$nats/usr/share/doc/nats-server/copyright" /usr/share/common-licenses/Apache-2.0
}

# Prints each crate that the binary is built from, with its licence and the notices that it ships.
library_licences() {
  local name version licence
  cargo tree --locked --package tregua --edges normal --prefix none --format '{p} {l}' |
    grep -v '^tregua' | sed 's/ (\*)$//; s/ (proc-macro)//' | sort -u |
    while read -r name version licence; do
      printf '\n======== %s %s: %s\n' "$name" "$version" "$licence"
      find "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}" -type f \
        -iregex '.*/\(licen[cs]e\|copying\|notice\)[^/]*' -print0 | sort -z | xargs -0r awk 'FNR == 1 { print "" } 1'
    done
}

# make_deb PREFIX VERSION: moves the prefix into a .deb in $WORK.
make_deb() (
  local source=$WORK/source maintainer
  maintainer=$(git log -1 --format='%an <%ae>')
  mkdir "$source"
  cp -r deploy/debian "$source"
  mv "$1" "$source/usr"
  cd "$source"

  sed 's|/usr/local/bin/|/usr/bin/|' usr/lib/systemd/system/tregua.service >debian/tregua.service
  rm -r usr/lib
  mv usr/share/zsh/{site-functions,vendor-completions}
  mv usr/share/doc/tregua/LICENSE debian/copyright
  printf '%s\n' '' "Beside this file, library-licences.txt has the licences of the libraries in the" \
    "program, and nats-server/ has that of /usr/libexec/tregua/nats-server." >>debian/copyright
  control=$(<debian/control)
  echo "${control/@MAINTAINER@/"$maintainer"}" >debian/control
  cat >debian/changelog <<CHANGELOG
tregua ($2) stable; urgency=medium

  * See docs/upgrading.md.

 -- $maintainer  $(date --utc --rfc-email --date "@$SOURCE_DATE_EPOCH")
CHANGELOG
  dpkg-buildpackage --build=binary --no-sign --no-pre-clean >"$WORK/deb.log" 2>&1 ||
    { cat "$WORK/deb.log" >&2 && exit 1; }
)

main
