#!/usr/bin/env bash
# Gates a build with only curl (7.76 or later) and jq, for an agent that the server can reach.
#
#   TILLPROOF_URL=… TILLPROOF_API_KEY=… ./curl.sh AGENT_NAME [SUITE]
#
# Exits as `tillproof run` does: 0 pass, 1 fail, 2 usage, 3 inconclusive, 4 refused or unreachable.
set -uo pipefail

if [ -z "${1:-}" ] || [ -z "${TILLPROOF_URL:-}" ] || [ -z "${TILLPROOF_API_KEY:-}" ]; then
  echo "Usage: TILLPROOF_URL=… TILLPROOF_API_KEY=… $0 AGENT_NAME [SUITE]" >&2
  exit 2
fi
answer=$(mktemp) run=
deadline=$((SECONDS + ${TIMEOUT_SECONDS:-1800}))

# Leaves the body in $answer: on standard output, curl would join those of its retries.
call() {
  curl --silent --show-error --fail-with-body --max-time 30 --retry 5 --retry-connrefused \
    --header "Authorization: Bearer $TILLPROOF_API_KEY" --output "$answer" \
    --write-out '%{http_code}' "${@:2}" "${TILLPROOF_URL%/}/api/v1$1"
}
api() {
  local status
  status=$(call "$@") && return
  jq '.detail' "$answer" >&2
  if [ "$status" = 422 ]; then exit 2; else exit 4; fi
}
tidy() {
  if [ -n "$run" ]; then call "/runs/$run/stop" --request POST --retry 0 >/dev/null; fi
  rm -f "$answer"
}
trap tidy EXIT
trap 'exit 3' INT TERM

api /agents --get --data-urlencode "name=$1"
agent=$(jq --raw-output '.data[0].id // empty' "$answer") || exit 4
[ -n "$agent" ] || { echo "There is no agent with that name." >&2; exit 2; }

launch=$(jq --null-input --arg agent_id "$agent" --arg suite "${2:-standard}" \
  --arg version "$(git rev-parse HEAD 2>/dev/null)" \
  '{$agent_id, $suite, $version} | with_entries(select(.value != ""))')
api /runs --header 'Content-Type: application/json' --data "$launch" \
  --header "Idempotency-Key: $(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
run=$(jq --raw-output .id "$answer")

until jq --exit-status '.status == "completed" or .status == "stopped"' "$answer" >/dev/null; do
  [ "$SECONDS" -lt "$deadline" ] || { echo "There was no verdict in time." >&2; exit 3; }
  sleep 1
  api "/runs/$run"
done
run=

jq --raw-output '(.results[] | "\(.verdict)\t\(.scenario)"), "\(.verdict): \(.url)"' "$answer"
case $(jq --raw-output .verdict "$answer") in
  PASS) exit 0 ;;
  FAIL) exit 1 ;;
  *) exit 3 ;;
esac
