#!/bin/sh
# Writes .env beside docker-compose.yml: .env.example, with a new secret after each bare "NAME=".
set -eu
cd "$(dirname "$0")/.."

if [ -e .env ]; then
  echo ".env exists already, and new secrets would lock you out of your data. Edit it instead." >&2
  exit 1
fi

umask 077
while IFS= read -r line; do
  case "$line" in
    \#*) ;;
    # 32 random bytes, in characters that need no escaping in a URL.
    *=) line="$line$(head -c 32 /dev/urandom | base64 | tr '+/' '-_' | tr -d '=')" ;;
  esac
  printf '%s\n' "$line"
done <.env.example >.env
echo "Wrote .env. Keep a copy of TILLPROOF_ENCRYPTION_KEY: a backup does not open without it."
