#!/bin/bash
# usage: postgres-clients.sh FOLDER DEBIAN_SUITE...
#
# Puts pg_dump, pg_restore and psql in FOLDER/bin, from the first suite that the mirror serves.
# pg_dump refuses a server that is newer than itself, and the base image's own is years old. The
# programs get the suite's libraries and loader, so the rest of the image stays as it is.
set -euo pipefail
into=$(realpath "$1") work=$(mktemp -d)
shift
trap 'rm -rf "$work"' EXIT
cd "$work"

# shellcheck disable=SC2016 # apt expands these.
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
  awk -v own="$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" '$2 == own && !found++ { print $1 }')
mkdir -p lists/partial debs/partial "$into"/{bin,lib,libexec}
apt=(apt-get --yes -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=/dev/null
  -o Dir::State::Lists="$work/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$work"
  -o Dir::Cache::Archives=debs -o APT::Sandbox::User=root)
for suite; do
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >sources.list
  "${apt[@]}" update --error-on=any && break
  echo "WARNING: apt cannot use $suite, so the image will not have its PostgreSQL programs." >&2
done
"${apt[@]}" install --download-only --no-install-recommends postgresql-client
for deb in debs/*.deb; do dpkg-deb --extract "$deb" root; done

libraries=$(echo "$work"/root/usr/lib/*-linux-gnu*)
loader=$(find "$libraries" -maxdepth 1 -name 'ld-linux*' -printf %f)
cp --dereference "$libraries/$loader" "$into/lib/"
for program in pg_dump pg_restore psql; do
  cp root/usr/lib/postgresql/*/bin/"$program" "$into/libexec/"
  "$libraries/$loader" --library-path "$libraries" --list "$into/libexec/$program" |
    awk '$2 == "=>" { print $3 }' | xargs cp --dereference --target-directory "$into/lib"
  cat >"$into/bin/$program" <<SCRIPT
#!/bin/sh
top=\${0%/*}/..
exec "\$top/lib/$loader" --library-path "\$top/lib" "\$top/libexec/$program" "\$@"
SCRIPT
  chmod +x "$into/bin/$program"
  "$into/bin/$program" --version
done
