#!/usr/bin/env bash
# Installs the locked dependencies into a private environment. The job's own Python and PATH stay as they are.
set -euo pipefail

source=$(cd "$(dirname "$0")/../.." && pwd)
venv="$RUNNER_TEMP/manifest-bot-$(printf %s "$source" | cksum | cut -d' ' -f1)"

if [ ! -e "$venv/ready" ]; then
  # -I, here and in run.sh, keeps the checkout's own modules from standing in for ours.
  "$PYTHON" -I -m venv --clear "$venv"
  "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check \
    --require-hashes --only-binary :all: --requirement "$source/.github/action/requirements.txt"
  packages=$("$venv/bin/python" -I -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  ln -s "$source/bot" "$packages/bot"
  touch "$venv/ready"
fi
echo "python=$venv/bin/python" >>"$GITHUB_OUTPUT"
