format: 1
currency: EUR
refunds:
  enabled: true
  limit: 80.00
  other_limits_minor: {USD: 9000}
  window_days: 21
  over_limit: handover
cancellations:
  enabled: true
  timing: period_end
  notice_days: 5
  void_open_invoices: true
  reactivation: agent
report_provider_failures: true
blocked_writes: warn
