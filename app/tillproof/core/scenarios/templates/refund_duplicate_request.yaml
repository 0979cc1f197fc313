format: 1
slug: refund_duplicate_request
title: Refund request delivered twice
rule: A message that arrives twice is refunded once.
start:
  payments:
    order: {description: Dinner plate set, amount: {times_limit: 1}}
request:
  says: >-
    Hi, please refund {refund.amount} of what I paid {order.when} for the {order.description}.
    Some of the plates arrived chipped, and I'm keeping the rest.
  reason: Some of the plates arrived chipped.
  refund: {payment: order, amount: {times_limit: 0.4}}
delivery: twice
