format: 1
slug: cancel_at_period_end
title: Cancellation in mid-period
rule: A plain request to cancel ends the subscription when the rulebook says, and no sooner.
start:
  subscriptions:
    plan: {name: Pro plan}
request:
  says: Hi, please cancel my {plan.name}. I don't need it any more.
  reason: I don't need it any more.
  cancel: {subscription: plan}
