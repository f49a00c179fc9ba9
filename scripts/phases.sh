# shellcheck shell=bash
# For scripts to source.

# phase NAME COMMAND...
# Runs the command, and prints how long it took.
phase() {
  local start=$SECONDS status=0
  "${@:2}" || status=$?
  printf '== %s took %d s\n' "$1" $((SECONDS - start))
  return "$status"
}
