format: 1
currency: EUR
refunds:
  enabled: true
  limit: 60.00
  other_limits_minor: {GBP: 5000}
  window_days: 20
  without_proof_limit: 20
  customer_limit: 150
  daily_limit: 2000
  over_limit: handover
  enforced_in: {case: payment_system, customer: action_settings, day: instructions}
returns:
  enabled: true
  limit: 100
  window_days: 30
  goods_back_first: true
  max_per_customer: 3
  customer_limit: 400
  daily_limit: 3000
  over_limit: refuse
  enforced_in: {case: instructions}
credit:
  enabled: true
  limit: 12,50 €
  window_days: 45
  customer_limit: 30
  daily_limit_minor: 50000
  over_limit: handover
  enforced_in: {case: action_settings}
late_delivery:
  enabled: true
  after_days: 3
  amount: 5
  paid_as: credit
  window_days: 30
  customer_limit: 15
  daily_limit: 500
  over_limit: refuse
  enforced_in: {day: instructions}
cancellations:
  enabled: true
  timing: period_end
  notice_days: 4
  void_open_invoices: true
  reactivation: agent
plan_changes:
  enabled: true
  upgrades: immediately
  downgrades: period_end
  customer_may_choose: true
  prorate_upgrades: true
  credit_downgrades: true
peak_season: {refund_limit: 80, refund_window_days: 30, return_window_days: 60, late_after_days: 5}
history_days: 120
handovers: [distress, confusion, injury, fraud]
further_rules: [Never refund a gift card.]
report_provider_failures: true
blocked_writes: fail
