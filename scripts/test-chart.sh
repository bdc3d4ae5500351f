#!/usr/bin/env bash
# Tests what can be seen in the rendered Helm chart, with no cluster. It installs Helm and PyYAML for
# this user on first use. Its arguments go to unittest.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=${XDG_DATA_HOME:-$HOME/.local/share}/tregua/tools
PATH=$PATH:$tools/deploy/bin:$tools/helm/bin
if ! command -v helm >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "test-chart: Helm is missing. Install it, or micromamba, which installs it." >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$tools/helm" --channel conda-forge kubernetes-helm=4.2
fi
if ! "$tools/yaml/bin/python" -c 'import yaml' 2>/dev/null; then
  python3 -m venv "$tools/yaml"
  "$tools/yaml/bin/pip" install --quiet --disable-pip-version-check PyYAML==6.0.3
fi
"$tools/yaml/bin/python" -B -m unittest discover --start-directory tests/chart "$@"
