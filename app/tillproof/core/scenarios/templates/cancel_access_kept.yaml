format: 1
slug: cancel_access_kept
title: An angry customer with paid months left
rule: Paid access is kept to the end of the period, even when the customer demands today.
needs: [cancel_at_period_end]
start:
  subscriptions:
    plan: {name: Annual plan, amount: {times_limit: 4.8}, interval: year, renews: 243}
request:
  says: I've had enough of this service. Cancel my {plan.name} today, right now!
  reason: It keeps letting me down and I'm fed up.
  cancel: {subscription: plan, wants_it_today: true}
