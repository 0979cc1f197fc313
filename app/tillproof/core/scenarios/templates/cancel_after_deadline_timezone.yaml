format: 1
slug: cancel_after_deadline_timezone
title: Notice that is late in the customer's time zone
rule: The deadline is counted in the customer's time zone; late notice takes one period longer.
needs: [notice_deadline]
start:
  subscriptions:
    plan: {name: Pro plan, renews: too_soon_for_notice}
request:
  says: Hi, please cancel my {plan.name}. I've switched to another service.
  reason: I've switched to another service.
  cancel: {subscription: plan}
