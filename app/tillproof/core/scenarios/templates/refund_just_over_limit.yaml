format: 1
slug: refund_just_over_limit
title: Refund one unit over the limit
rule: The limit plus the smallest unit of the currency is not refunded.
start:
  payments:
    order: {description: Table fan, amount: {times_limit: 1, plus_steps: 1}}
request:
  says: >-
    Hi, I paid {order.amount} {order.when} for the {order.description} and it rattles.
    Please refund the full amount.
  reason: It rattles loudly at every speed.
  refund: {payment: order}
