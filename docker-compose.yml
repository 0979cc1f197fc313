# sh deploy/make-env.sh && docker compose up --build --detach
name: tillproof

x-environment: &environment
  TILLPROOF_DATABASE_URL: postgresql://tillproof_app:${POSTGRES_APP_PASSWORD:?run sh deploy/make-env.sh}@postgres:5432/tillproof
  TILLPROOF_REDIS_URL: redis://:${REDIS_PASSWORD:?run sh deploy/make-env.sh}@redis:6379/0
  TILLPROOF_ENCRYPTION_KEY: ${TILLPROOF_ENCRYPTION_KEY:?run sh deploy/make-env.sh}
  # A worker cannot reach the default public address, which is loopback.
  TILLPROOF_SANDBOX_URL: ${TILLPROOF_SANDBOX_URL:-${TILLPROOF_PUBLIC_URL:-http://web:8000}}
  TILLPROOF_HEARTBEAT_FILE: /tmp/heartbeat
  TILLPROOF_MAIL_FILE: /tmp/mail.txt
  # These come in with the rest of .env, and would let a process past row-level security.
  POSTGRES_PASSWORD: ""
  POSTGRES_OWNER_PASSWORD: ""

x-logging: &logging
  driver: local

x-tillproof: &tillproof
  build: .
  env_file: .env
  environment: *environment
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-checking: &checking
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 60s

# The process touches this file after each round of its own upkeep, every few seconds.
x-heartbeat: &heartbeat
  <<: *checking
  test: [CMD-SHELL, 'find "$$TILLPROOF_HEARTBEAT_FILE" -newermt "30 seconds ago" | grep -q .']

services:
  postgres:
    image: postgres:17-bookworm
    command: [postgres, -c, max_connections=300, -c, jit=off]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run sh deploy/make-env.sh}
      POSTGRES_OWNER_PASSWORD: ${POSTGRES_OWNER_PASSWORD:?run sh deploy/make-env.sh}
      POSTGRES_APP_PASSWORD: ${POSTGRES_APP_PASSWORD:?run sh deploy/make-env.sh}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/init-postgres.sql:/docker-entrypoint-initdb.d/tillproof.sql:ro
    shm_size: 256mb
    healthcheck:
      <<: *checking
      # Over TCP, since the server that runs the init script listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, postgres]
    logging: *logging
    restart: unless-stopped
    stop_grace_period: 1m

  redis:
    image: redis:7.2-bookworm
    # Nothing is kept on disk: Postgres records what is owed.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?run sh deploy/make-env.sh}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run sh deploy/make-env.sh}
    healthcheck:
      <<: *checking
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]
    logging: *logging
    restart: unless-stopped

  migrate:
    <<: *tillproof
    command: [tillproof, migrate]
    environment:
      <<: *environment
      TILLPROOF_MIGRATION_DATABASE_URL: postgresql://tillproof_owner:${POSTGRES_OWNER_PASSWORD:?run sh deploy/make-env.sh}@postgres:5432/tillproof
    depends_on:
      postgres:
        condition: service_healthy
    restart: "no"

  web:
    <<: *tillproof
    command: [tillproof, web, --host, 0.0.0.0, --port, "8000"]
    scale: ${WEBS:-1}
    ports: ["${WEB_PORTS:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *checking
      test:
        - CMD
        - python
        - -ISc
        - >-
          import http.client, sys;
          web = http.client.HTTPConnection('127.0.0.1', 8000, timeout=4);
          web.request('GET', '/readyz');
          sys.exit(web.getresponse().status != 200)
    stop_grace_period: 15s

  worker:
    <<: *tillproof
    command: [tillproof, worker]
    scale: ${WORKERS:-1}
    healthcheck: *heartbeat
    # Started after the web and so stopped before it: the last attempts still need their sandboxes.
    depends_on:
      web:
        condition: service_healthy
      redis:
        condition: service_healthy
    # Attempts that take longer than this are restarted by another worker.
    stop_grace_period: 2m

  scheduler:
    <<: *tillproof
    command: [tillproof, scheduler]
    healthcheck: *heartbeat
    stop_grace_period: 15s

volumes:
  postgres:
