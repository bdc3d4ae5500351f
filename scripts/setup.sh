#!/usr/bin/env bash
# Makes sure that a C compiler, nats-server, PostgreSQL, Tesseract and Poppler exist. Missing
# programs go into a per-user folder, so it needs no sudo. Tregua looks for them in the same places
# as this script (shared/servers/src/programs.rs, services/reader/src/tools.rs).
#
# `setup.sh nats FOLDER` only unpacks the distribution's nats-server package there, for dist.sh.
set -euo pipefail

readonly MIN_NATS=2.10.23
readonly MIN_POSTGRES=13
readonly TOOLS="${XDG_DATA_HOME:-$HOME/.local/share}/tregua/tools"

main() {
  if [[ ${1:-} == nats ]]; then
    unpack_nats "$2" || fail "no nats-server $MIN_NATS or newer was found on apt's mirror."
    return
  fi
  command -v "${CC:-cc}" >/dev/null ||
    fail "there is no C compiler, which the build needs. Install build-essential (Debian, Ubuntu)," \
      "gcc (Fedora, Arch) or run xcode-select --install (macOS)."
  have_nats || install_nats
  have_postgres || install_postgres
  have_reader || install_reader
}

say() { echo "setup: $*" >&2; }

fail() {
  say "$@"
  exit 1
}

# at_least MINIMUM PROGRAM: whether PROGRAM runs and reports that version or a later one.
at_least() {
  [[ -x $2 && $("$2" --version 2>/dev/null) =~ [0-9]+(\.[0-9]+)* ]] &&
    printf '%s\n' "$1" "${BASH_REMATCH[0]}" | sort -C -t. -k1,1n -k2,2n -k3,3n
}

have_nats() {
  local dir path
  IFS=: read -ra path <<<"$PATH"
  for dir in "${path[@]}" /usr/sbin /usr/local/bin /opt/homebrew/bin "$TOOLS/bin"; do
    at_least "$MIN_NATS" "$dir/nats-server" && return
  done
  return 1
}

have_postgres() {
  local dir path
  IFS=: read -ra path <<<"$PATH"
  for dir in "${path[@]}" /usr/lib/postgresql/*/bin /usr/pgsql-*/bin \
    /opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin; do
    [[ -x $dir/initdb ]] && at_least "$MIN_POSTGRES" "$dir/postgres" && return
  done
  unpacked_postgres_runs "$TOOLS/postgresql"
}

unpacked_postgres_runs() {
  local dir
  for dir in "$1"/usr/lib/postgresql/*/bin; do
    LD_LIBRARY_PATH="$1/libs" at_least "$MIN_POSTGRES" "$dir/postgres" &&
      LD_LIBRARY_PATH="$1/libs" at_least "$MIN_POSTGRES" "$dir/initdb" && return
  done
  return 1
}

have_reader() {
  { reads_pictures tesseract || unpacked reads_pictures "$TOOLS/reader" tesseract; } &&
    { reads_pdfs pdftotext || unpacked reads_pdfs "$TOOLS/reader" pdftotext; }
}

reads_pictures() { [[ $("$1" --list-langs 2>/dev/null | grep -cxE 'eng|spa|por') == 3 ]]; }

reads_pdfs() { [[ $("$1" -v 2>&1) == *Poppler* ]]; }

# unpacked CHECK TREE PROGRAM: runs the check on a program of an unpacked tree.
unpacked() { LD_LIBRARY_PATH="$2/libs" TESSDATA_PREFIX="$2/tessdata" "$1" "$2/usr/bin/$3"; }

install_nats() {
  if command -v apt-get >/dev/null; then
    prepare_apt
    if unpack_nats "$WORK/nats"; then
      mkdir -p "$TOOLS/bin"
      mv -f "$WORK/nats/usr/sbin/nats-server" "$TOOLS/bin/"
    fi
  elif command -v brew >/dev/null; then
    brew install nats-server
  fi
  have_nats || fail "nats-server $MIN_NATS or newer is missing. Install your system's package, or put" \
    "a release from https://github.com/nats-io/nats-server/releases on PATH or in $TOOLS/bin."
}

install_postgres() {
  if command -v apt-get >/dev/null; then
    unpack_postgres
  elif command -v brew >/dev/null; then
    brew install postgresql@17
  fi
  have_postgres || fail "PostgreSQL $MIN_POSTGRES or newer is missing. Install your system's server" \
    "package (postgresql or postgresql-server); see https://www.postgresql.org/download/."
}

# Tregua runs without these, so their absence is no failure.
install_reader() {
  if command -v apt-get >/dev/null; then
    unpack_reader
  elif command -v brew >/dev/null; then
    brew install tesseract tesseract-lang poppler || true
  fi
  have_reader || say "Tesseract (with English, Spanish and Portuguese) or Poppler is missing, so" \
    "receipts will not be checked. Install your system's packages."
}

# unpack_nats FOLDER. Older releases package a nats-server that is too old. A newer release's runs
# on them unchanged.
unpack_nats() {
  local mirror suite
  prepare_apt
  mirror=$(archives | awk '$2 !~ /-/ && !found++ { print $1 }')
  [[ -n $mirror ]] || return 1
  for suite in $NATS_SUITES; do
    say "fetching nats-server from $suite"
    use_archives <<<"$mirror $suite" || continue
    unpack "$1" nats-server || continue
    at_least "$MIN_NATS" "$1/usr/sbin/nats-server" && return
  done
  return 1
}

unpack_postgres() {
  local packages tree
  [[ -e /usr/share/zoneinfo/UTC ]] ||
    fail "PostgreSQL needs the system's time zones. Install the tzdata package."
  prepare_apt
  say "fetching PostgreSQL into $TOOLS"
  archives | use_archives || return 0
  tree=$WORK/postgresql
  read -ra packages <<<"$(postgres_packages | xargs)"
  unpack "$tree" "${packages[@]}" || return 0
  gather_libraries "$tree"
  rm -rf "$tree"/usr/lib/postgresql/*/lib/bitcode "$tree"/usr/share/{doc,locale,man}
  chmod -R a+rX "$tree"
  unpacked_postgres_runs "$tree" || return 0
  # An earlier install stays: a cluster needs the major version that made it.
  mkdir -p "$TOOLS/postgresql"
  cp -al --remove-destination "$tree/." "$TOOLS/postgresql/"
}

unpack_reader() {
  local packages tree
  local wanted=(tesseract-ocr tesseract-ocr-{eng,spa,por} poppler-utils)
  prepare_apt
  say "fetching Tesseract and Poppler into $TOOLS"
  archives | use_archives || return 0
  tree=$WORK/reader
  read -ra packages <<<"$(missing_libraries "${wanted[@]}" | xargs)"
  unpack "$tree" "${wanted[@]}" "${packages[@]}" || return 0
  gather_libraries "$tree"
  mv "$tree"/usr/share/tesseract-ocr/*/tessdata "$tree/"
  rm -rf "${tree:?}/usr/share"
  chmod -R a+rX "$tree"
  rm -rf "$TOOLS/reader"
  mv "$tree" "$TOOLS/reader"
}

gather_libraries() {
  mkdir "$1/libs"
  find "$1" -path '*/lib/*-linux-*/lib*.so*' -exec mv -t "$1/libs" {} +
}

# The server, its client programs for backups, and the libraries that this machine lacks. Its JIT is
# left out.
postgres_packages() {
  local server
  server=$(apt-cache -c "$WORK/apt.conf" depends postgresql |
    awk '$1 == "Depends:" && $2 ~ /^postgresql-[0-9]+$/ { print $2 }')
  echo "$server" "${server/-/-client-}"
  missing_libraries "$server"
}

# missing_libraries PACKAGE...
missing_libraries() {
  apt-get -c "$WORK/apt.conf" --simulate --no-install-recommends install "$@" |
    awk '$1 == "Inst" && $2 ~ /^lib/ && $2 !~ /^lib(c6|c-|llvm|z3)|perl/ { print $2 }'
}

# Sets up an apt that keeps its sources and state in a scratch folder and runs no system hook.
prepare_apt() {
  [[ -z ${WORK_READY:-} ]] || return 0
  local ubuntu
  ubuntu=$(os_release UBUNTU_CODENAME)
  if [[ -n $ubuntu ]]; then
    CODENAME=$ubuntu COMPONENTS="main universe" NATS_SUITES="resolute questing"
    KEYRING=/usr/share/keyrings/ubuntu-archive-keyring.gpg
  else
    CODENAME=$(os_release VERSION_CODENAME) COMPONENTS=main NATS_SUITES=trixie
    KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
  fi
  mkdir -p "$TOOLS"
  WORK=$(mktemp -d "$TOOLS/download.XXXXXX")
  trap 'rm -rf "$WORK"' EXIT
  mkdir -p "$WORK"/{lists/partial,cache,empty}
  cat >"$WORK/apt.conf" <<CONF
#clear APT::Update;
#clear APT::Default-Release;
Dir::Etc::SourceList "$WORK/sources.list";
Dir::Etc::SourceParts "$WORK/empty";
Dir::State::Lists "$WORK/lists";
Dir::Cache "$WORK/cache";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Acquire::Retries "3";
CONF
  WORK_READY=1
}

os_release() { sed -n "s/^$1=//p" /etc/os-release | tr -d '"'; }

# Prints "MIRROR SUITE" for each of the distribution's own archives in the machine's apt settings.
archives() {
  # shellcheck disable=SC2016 # apt expands these.
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
    awk -v own="^($CODENAME|stable|testing|unstable|sid)(-updates|-security)?\$" \
      '$2 ~ own && $3 == "main" && !seen[$0]++ { print $1, $2 }' |
    sort -s -k2,2
}

# Reads "MIRROR SUITE" lines and fetches their indexes, which the distribution must have signed.
use_archives() {
  local mirror suite
  while read -r mirror suite; do
    echo "deb [arch=$(dpkg --print-architecture) signed-by=$KEYRING] $mirror $suite $COMPONENTS"
  done >"$WORK/sources.list"
  apt-get -c "$WORK/apt.conf" -qq update
}

# unpack FOLDER PACKAGE...
unpack() {
  local into=$1 debs deb
  shift
  debs=$(mktemp -d "$WORK/debs.XXXXXX")
  (cd "$debs" && apt-get -c "$WORK/apt.conf" -qq download "$@") || return
  for deb in "$debs"/*.deb; do
    dpkg-deb -x "$deb" "$into" || return
  done
}

main "$@"
