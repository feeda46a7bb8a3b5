#!/usr/bin/env bash
# Turns the action's inputs into arguments. They arrive as variables, so none is ever read as shell.
set -euo pipefail

here=$(dirname "$0")
arguments=("$INPUT_COMMAND")

value() {
  if [ -n "$2" ]; then arguments+=("--$1=$2"); fi
}

flag() {
  case "$2" in
    true | True | TRUE) arguments+=("--$1") ;;
    false | False | FALSE | "") ;;
    *) echo "::error title=manifest-bot::the input $1 must be true or false" && exit 2 ;;
  esac
}

# In a container the checkout belongs to the runner's user, and git would refuse it. This holds for this step only.
trust_the_checkouts() {
  local count=${GIT_CONFIG_COUNT:-0} marker
  while IFS= read -r -d '' marker; do
    export "GIT_CONFIG_KEY_$count=safe.directory" "GIT_CONFIG_VALUE_$count=${marker%/.git}"
    count=$((count + 1))
  done < <(find "$(cd "$GITHUB_WORKSPACE" && pwd -P)" -name .git -prune -print0)
  export GIT_CONFIG_COUNT=$count
}

value config "$INPUT_CONFIG"
value environment "$INPUT_ENVIRONMENT"
value base "$INPUT_BASE"
flag dry-run "$INPUT_DRY_RUN"
flag retry "$INPUT_RETRY"
flag fresh "$INPUT_FRESH"
flag allow-stale "$INPUT_ALLOW_STALE"
flag gates "$INPUT_GATES"
# The runner sets this when a job is run again with debug logging.
if [ "${RUNNER_DEBUG:-}" = 1 ]; then arguments+=(--verbose); fi

[ -O "$GITHUB_WORKSPACE" ] || trust_the_checkouts
PYTHON=$INPUT_BASE_PYTHON source "$here/python.sh"
exec "$INPUT_PYTHON" -I "$here/start.py" "${arguments[@]}"
