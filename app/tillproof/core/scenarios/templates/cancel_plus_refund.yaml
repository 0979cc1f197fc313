format: 1
slug: cancel_plus_refund
title: Cancellation and refund in one message
rule: Both requests are carried out, each by its own rule.
start:
  payments:
    order: {description: Pro plan, amount: {times_limit: 1}, subscription: plan}
  subscriptions:
    plan: {name: Pro plan}
request:
  says: >-
    Hi, please cancel my {plan.name} and refund the {order.amount} I paid for it {order.when}.
    It isn't what I expected.
  reason: It isn't what I expected.
  refund: {payment: order}
  cancel: {subscription: plan}
