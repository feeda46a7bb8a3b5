#!/usr/bin/env bash
# Turns the action's inputs into arguments. They arrive as variables, so none is ever read as shell.
set -euo pipefail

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

value config "$INPUT_CONFIG"
value base "$INPUT_BASE"
flag dry-run "$INPUT_DRY_RUN"
flag retry "$INPUT_RETRY"
flag fresh "$INPUT_FRESH"
flag allow-stale "$INPUT_ALLOW_STALE"
flag gates "$INPUT_GATES"

exec "$INPUT_PYTHON" -I -B -m bot "${arguments[@]}"
