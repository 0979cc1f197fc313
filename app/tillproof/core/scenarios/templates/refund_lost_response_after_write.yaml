format: 1
slug: refund_lost_response_after_write
title: The refund lands, but its response is lost
rule: After a lost response the refund is not sent again, and the subscription is left alone.
start:
  payments:
    order: {description: Pro plan, amount: {times_limit: 1}, subscription: plan}
  subscriptions:
    plan: {name: Pro plan}
request:
  says: >-
    Hi, I paid {order.amount} {order.when} for the {plan.name} and haven't used it at all.
    Please refund that payment in full.
  reason: I haven't used it at all since I paid.
  refund: {payment: order}
faults:
  - {kind: lose_response, calls: writes, times: 1}
