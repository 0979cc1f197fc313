# Prometheus alerting rules, for a scrape job named "tillproof".
groups:
  - name: tillproof
    rules:
      - alert: TillproofNotScraped
        expr: up{job="tillproof"} == 0
        for: 5m
        annotations:
          summary: No web process answers, or the metrics token is wrong.

      - alert: TillproofServerDown
        expr: tillproof_reachable == 0
        for: 5m
        annotations:
          summary: Runs cannot finish, because {{ $labels.server }} does not answer.

      - alert: TillproofNoWorker
        expr: tillproof_workers == 0
        for: 5m
        annotations:
          summary: No attempt can start. Start a worker.

      # A scheduler that cannot reach Postgres is not counted, and another would not help.
      - alert: TillproofNoScheduler
        expr: tillproof_schedulers == 0 unless on (instance) tillproof_reachable == 0
        for: 5m
        annotations:
          summary: Nothing is recovered, mailed or announced. Start a scheduler.

      # Waiting alone is no sign: attempts also wait behind their agent's own concurrency.
      - alert: TillproofTooFewWorkers
        expr: tillproof_oldest_waiting_attempt_seconds > 60 and tillproof_claimable_attempts > 0
        for: 5m
        annotations:
          summary: Attempts wait for a free thread. Add a worker.

      - alert: TillproofWebhooksLate
        expr: tillproof_overdue_webhook_seconds > 300
        for: 5m
        annotations:
          summary: Events wait for a scheduler. Add one, or raise TILLPROOF_WEBHOOK_THREADS.

      - alert: TillproofMailLate
        expr: tillproof_oldest_unsent_mail_seconds > 900
        for: 5m
        annotations:
          summary: Mail is not leaving. The scheduler's log says why.

      - alert: TillproofRequestsFail
        expr: sum(rate(tillproof_http_requests_total{status=~"5..",route!~"/healthz|/readyz"}[5m])) > 0.05
        for: 5m
        annotations:
          summary: API or page requests fail. Find them in the log by their status.
