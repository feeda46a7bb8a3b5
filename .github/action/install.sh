#!/usr/bin/env bash
# Installs the locked dependencies into a private environment. The job's own Python and PATH stay as they are.
# -I, here and in run.sh, keeps the checkout's own modules from standing in for ours.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/python.sh"

fail() {
  echo "::error title=manifest-bot::$1"
  exit 2
}

if [ -n "$INPUT_REQUIREMENTS" ] && [ ! -f "$INPUT_REQUIREMENTS" ]; then
  fail "the input requirements must be the path of a file, from the top of the workspace"
fi

# The steps of a job share an environment if they ask for the same packages.
key=$({ echo "$here $INPUT_REQUIREMENTS" && cat -- "${INPUT_REQUIREMENTS:-/dev/null}"; } | cksum | cut -d' ' -f1)
venv=$RUNNER_TEMP/manifest-bot-$key
locked=(--require-hashes --no-deps --only-binary :all:)
# Nothing is compiled ahead: a run imports only some of these modules, and keeps what it compiles.
pip_options=(--quiet --disable-pip-version-check --no-compile --no-warn-script-location --root-user-action ignore)

pip_install() {
  "$PYTHON" -I -m pip --python "$venv/bin/python" install "${pip_options[@]}" "$@"
}

# uv reads none of pip's settings, and would go around a mirror that they name.
pip_has_a_mirror() {
  local user_settings=${XDG_CONFIG_HOME:-${HOME:-}/.config}
  local settings=(/etc/pip.conf /etc/xdg/pip/pip.conf ~/.pip/pip.conf "$user_settings/pip/pip.conf")
  [ -n "${PIP_INDEX_URL:-}" ] || grep -Eqs '^index[-_]url' "${settings[@]}" "${PIP_CONFIG_FILE:-/dev/null}"
}

# Fetching uv and installing with it takes less than installing with pip.
install_with_uv() {
  local uv
  if ! uv=$(command -v uv); then
    uv=$venv/installer/bin/uv
    "$PYTHON" -I -m pip install "${pip_options[@]}" "${locked[@]}" --no-cache-dir \
      --target "$venv/installer" --requirement "$here/installer.txt" || return
  fi
  # --no-config, since the checkout may have settings for uv of its own.
  "$uv" pip install --quiet --no-config --cache-dir "$venv/cache" --python "$venv/bin/python" "${locked[@]}" \
    --requirement "$here/requirements.txt"
}

if [ ! -e "$venv/ready" ]; then
  "$PYTHON" -I -m venv --clear --without-pip "$venv"
  if pip_has_a_mirror || ! install_with_uv; then
    echo "Installing with pip."
    pip_install "${locked[@]}" --requirement "$here/requirements.txt"
  fi
  if [ -n "$INPUT_REQUIREMENTS" ]; then
    # A plugin's packages may use the bot's, but not replace them.
    sed -n 's/^\([a-z].*\) \\$/\1/p' "$here/requirements.txt" >"$venv/constraints.txt"
    pip_install --constraint "$venv/constraints.txt" --requirement="$INPUT_REQUIREMENTS" || {
      cat "$venv/constraints.txt"
      fail "could not install the input requirements. They must allow the bot's own versions, which the log lists."
    }
  fi
  # A copy, so that its bytecode is kept here for the job's next step.
  cp -RL "$here/../../bot" "$venv"/lib/python3*/site-packages
  touch "$venv/ready"
fi
echo "python=$venv/bin/python" >>"$GITHUB_OUTPUT"
